//! Shaders of the back end's own, in which one thread updates one word.

use wgpu::BufferUsages;

use crate::errors::Failure;
use crate::staging::{Staging, new_buffer};

const WORD_BYTES: u64 = 4;

pub struct WordShader {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    word: wgpu::Buffer,
}

impl WordShader {
    /// `main` is the entry point, from its parameters on. It sees `word`, a `u32` that starts as 0.
    pub fn new(device: &wgpu::Device, main: &str) -> Result<Self, Failure> {
        let text = format!(
            "@group(0) @binding(0) var<storage, read_write> word: u32;
             @compute @workgroup_size(1) fn main{main}"
        );
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(text.into()),
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let word = new_buffer(device, WORD_BYTES, usage)?;
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: word.as_entire_binding(),
            }],
        });
        Ok(Self {
            pipeline,
            bindings,
            word,
        })
    }

    pub fn dispatch(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }

    /// Runs it now, and gives the word.
    pub fn run(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<u32, Failure> {
        let mut encoder = device.create_command_encoder(&Default::default());
        self.dispatch(&mut encoder.begin_compute_pass(&Default::default()));
        let staging = self.download(device, &mut encoder)?;
        queue.submit([encoder.finish()]);
        let wait = || device.poll(wgpu::PollType::wait_indefinitely());
        let mut word = [0; WORD_BYTES as usize];
        staging.read(0, &mut word, || wait().map(drop).map_err(Failure::other))?;
        Ok(u32::from_le_bytes(word))
    }

    /// Copies the word to where the host can read it.
    pub fn download(
        &self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<Staging, Failure> {
        let staging = Staging::to_host(device, WORD_BYTES)?;
        encoder.copy_buffer_to_buffer(&self.word, 0, &staging.0, 0, WORD_BYTES);
        Ok(staging)
    }
}
