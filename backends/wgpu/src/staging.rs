//! Buffers that carry bytes to and from the host.

use std::sync::mpsc;

use wgpu::{BufferUsages, MapMode};

use crate::errors::{Failure, checked};

pub fn new_buffer(
    device: &wgpu::Device,
    size: u64,
    usage: BufferUsages,
) -> Result<wgpu::Buffer, Failure> {
    checked(device, || {
        Ok(device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("gridlane"),
            size,
            usage,
            mapped_at_creation: false,
        }))
    })
}

/// A buffer that the host either reads or writes. It is mapped only while it does.
pub struct Staging(pub wgpu::Buffer);

impl Staging {
    pub fn to_host(device: &wgpu::Device, bytes: u64) -> Result<Self, Failure> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        new_buffer(device, bytes, usage).map(Self)
    }

    pub fn to_device(device: &wgpu::Device, bytes: u64) -> Result<Self, Failure> {
        let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        new_buffer(device, bytes, usage).map(Self)
    }

    /// Reads from `start` on. `wait` polls the device until the copy has run.
    pub fn read(
        &self,
        start: usize,
        to: &mut [u8],
        wait: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let bytes = self.map(MapMode::Read, start + to.len(), wait)?;
        to.copy_from_slice(&bytes.get_mapped_range().map_err(Failure::other)?[start..][..to.len()]);
        self.0.unmap();
        Ok(())
    }

    /// Writes whole words at the start. `wait` polls the device until the last copy from it has run.
    pub fn write(
        &self,
        from: &[u8],
        wait: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let bytes = self.map(MapMode::Write, from.len(), wait)?;
        (bytes.get_mapped_range_mut().map_err(Failure::other)?).copy_from_slice(from);
        self.0.unmap();
        Ok(())
    }

    /// Maps the words that hold the first `len` bytes.
    fn map(
        &self,
        mode: MapMode,
        len: usize,
        wait: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<wgpu::BufferSlice<'_>, Failure> {
        let end = (len as u64).next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        let (bytes, (sender, mapped)) = (self.0.slice(..end), mpsc::channel());
        bytes.map_async(mode, move |outcome| _ = sender.send(outcome));
        wait()?;
        (mapped.recv().map_err(Failure::other)?).map_err(Failure::other)?;
        Ok(bytes)
    }
}
