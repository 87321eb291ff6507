//! A kernel's pipelines.
//!
//! wgpu does not let a dispatch bind one buffer twice if it writes to it, as the two halves of a
//! `split_at_mut` would. Such arguments share a binding, which takes a shader of its own.

use std::sync::{Arc, Mutex};

use gridlane_core::backend::{Kernel, wgsl};
use gridlane_core::{Error, Result};
use smallvec::SmallVec;

use crate::errors::checked;
use crate::gpu::Gpu;
use crate::lock;

/// For each of a dispatch's buffers, the first that is the same allocation.
type Homes = SmallVec<[usize; 12]>;

pub struct Program {
    /// For a dispatch whose buffers all differ.
    usual: Arc<Pipeline>,
    shared: Mutex<Vec<(Homes, Arc<Pipeline>)>>,
}

pub struct Pipeline {
    pub shader: wgsl::Shader,
    pub layout: wgpu::BindGroupLayout,
    pub native: wgpu::ComputePipeline,
}

impl Program {
    pub fn new(gpu: &Gpu, kernel: &Kernel) -> Result<Self> {
        Ok(Self {
            usual: Arc::new(Pipeline::new(gpu, kernel, &[])?),
            shared: Mutex::default(),
        })
    }

    /// The pipeline for a dispatch of these buffers.
    pub fn pipeline(
        &self,
        gpu: &Gpu,
        kernel: &Kernel,
        buffers: &[&wgpu::Buffer],
    ) -> Result<Arc<Pipeline>> {
        let bindings = &self.usual.shader.bindings;
        let count = |buffer| buffers.iter().filter(|&&other| other == buffer).count();
        if !(bindings.iter()).any(|at| at.writable && count(buffers[at.buffer]) > 1) {
            return Ok(self.usual.clone());
        }
        let home = |buffer| buffers.iter().position(|other| other == buffer);
        let homes: Homes = buffers.iter().filter_map(home).collect();
        let mut shared = lock(&self.shared);
        if let Some((_, pipeline)) = shared.iter().find(|(known, _)| *known == homes) {
            return Ok(pipeline.clone());
        }
        let build = || Pipeline::new(gpu, kernel, &homes);
        let pipeline = Arc::new(gridlane_core::backend::stack::run(build)?);
        shared.push((homes, pipeline.clone()));
        Ok(pipeline)
    }
}

impl Pipeline {
    fn new(gpu: &Gpu, kernel: &Kernel, homes: &[usize]) -> Result<Self> {
        let (device, shader) = (&gpu.device, kernel.wgsl(gpu.target, homes)?);
        let most = device.limits().max_storage_buffers_per_shader_stage as usize;
        if shader.bindings.len() > most {
            let what = format!(
                "the number of arrays of kernel `{}` on {}, with one for faults and one for prints \
                 if it has any,",
                kernel.name(),
                gpu.info
            );
            return Err(Error::limit(
                what,
                shader.bindings.len() as u128,
                most as u128,
            ));
        }
        let label = Some(kernel.name());
        let mut log = String::new();
        let build = || {
            let source = wgpu::ShaderSource::Wgsl(shader.text.as_str().into());
            let descriptor = wgpu::ShaderModuleDescriptor { label, source };
            let checks = wgpu::ShaderRuntimeChecks {
                force_loop_bounding: false,
                ..wgpu::ShaderRuntimeChecks::checked()
            };
            // SAFETY: every loop of a `Shader` ends, and all the other checks stay.
            let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
            let layout = bind_group_layout(device, &shader);
            // The error that wgpu raises only says that there is a log.
            let messages = pollster::block_on(module.get_compilation_info()).messages;
            log.extend(messages.into_iter().map(|message| message.message));
            let native = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&pipeline_layout(device, &layout)),
                module: &module,
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    // The kernel zeroes what it may read.
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            });
            Ok((layout, native))
        };
        let (layout, native) = checked(device, build)
            .map_err(|why| Error::compile(kernel.name(), with_cure(format!("{log}{why}"))))?;
        // Metal's size was measured on another shader.
        let (needed, given) = (gpu.info.subgroup_size, native.get_subgroup_size());
        if let Some(given) = given.filter(|&given| (given as usize) < needed)
            && shader.text.contains("subgroup_invocation_id")
        {
            let reason = format!("the driver gave it subgroups of {given} lanes, not {needed}");
            return Err(Error::compile(kernel.name(), reason));
        }
        Ok(Self {
            shader,
            layout,
            native,
        })
    }
}

/// wgpu falls back to Direct3D's old compiler, which refuses some barriers that are in loops.
fn with_cure(log: String) -> String {
    match log.contains("FXC") {
        true => {
            log + "\nPut Microsoft's dxcompiler.dll beside the program, or set WGPU_BACKEND=vulkan"
        }
        false => log,
    }
}

fn bind_group_layout(device: &wgpu::Device, shader: &wgsl::Shader) -> wgpu::BindGroupLayout {
    let storage = |at: &wgsl::StorageBinding| wgpu::BufferBindingType::Storage {
        read_only: !at.writable,
    };
    let arrays = shader.bindings.iter().map(storage);
    let types = std::iter::once(wgpu::BufferBindingType::Uniform).chain(arrays);
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty,
            // Launches that differ only in their arguments then share a bind group.
            has_dynamic_offset: ty == wgpu::BufferBindingType::Uniform,
            min_binding_size: None,
        },
        count: None,
    };
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &(0..).zip(types).map(entry).collect::<Vec<_>>(),
    })
}

fn pipeline_layout(device: &wgpu::Device, group: &wgpu::BindGroupLayout) -> wgpu::PipelineLayout {
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(group)],
        ..Default::default()
    })
}
