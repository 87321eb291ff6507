//! The size of the subgroups that kernels see.
//!
//! The driver picks a size for each shader. Any of them holds whole subgroups of the least, so kernels
//! get that.

use wgpu::{AdapterInfo, Features};

use crate::errors::Failure;
use crate::quirks::Quirks;
use crate::word_shader::WordShader;

/// A shader's ballots are of one word.
const MAX_SIZE: u32 = 32;
/// Intel's compiler goes down to this for a shader that needs many registers.
const LEAST_OF_INTEL: u32 = 8;

pub fn size(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    adapter: &AdapterInfo,
) -> Result<usize, Failure> {
    let least = if !device.features().contains(Features::SUBGROUP) {
        1
    } else if !Quirks::of(adapter).misstates_subgroups {
        adapter.subgroup_min_size
    } else if adapter.name.contains("Intel") {
        measure(device, queue)?.min(LEAST_OF_INTEL)
    } else {
        measure(device, queue)?
    };
    Ok(1 << least.clamp(1, MAX_SIZE).ilog2())
}

/// The size that a small shader gets.
fn measure(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<u32, Failure> {
    let main = "(@builtin(subgroup_size) size: u32) { word = size; }";
    WordShader::new(device, main)?.run(device, queue)
}
