//! Finds adapters, opens them, and says what a device can do in gridlane's terms.

use std::sync::LazyLock;

use gridlane_core::backend::{host, wgsl};
use gridlane_core::{DeviceInfo, DeviceKind, Feature};
use wgpu::{AdapterInfo, DeviceType, Features};

/// What kernels and events can make use of.
const USEFUL: Features = Features::SHADER_INT64
    .union(Features::SHADER_I16)
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::SUBGROUP)
    .union(Features::COMPUTE_PIPELINE_SUBGROUP_SIZE)
    .union(Features::TIMESTAMP_QUERY);

/// The pool rounds a large size up to a multiple of this, and the result must still be bindable.
const SIZE_STEP: u64 = 2 << 20;

/// The adapters, the best first.
pub fn all() -> &'static [wgpu::Adapter] {
    static ADAPTERS: LazyLock<Vec<wgpu::Adapter>> = LazyLock::new(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // A debug build would otherwise load the driver's validation layer.
        descriptor.flags = wgpu::InstanceFlags::empty();
        if wgpu::Instance::enabled_backend_features().is_empty() {
            return Vec::new();
        }
        let instance = wgpu::Instance::new(descriptor.with_env());
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        adapters.sort_by_key(|adapter| match kind(adapter.get_info().device_type) {
            DeviceKind::DiscreteGpu => 0,
            DeviceKind::IntegratedGpu => 1,
            _ => 2,
        });
        adapters
    });
    &ADAPTERS
}

fn kind(device_type: DeviceType) -> DeviceKind {
    match device_type {
        DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
        DeviceType::Cpu => DeviceKind::SoftwareGpu,
        _ => DeviceKind::IntegratedGpu,
    }
}

pub fn is_hardware(adapter: &wgpu::Adapter) -> bool {
    kind(adapter.get_info().device_type) != DeviceKind::SoftwareGpu
}

pub fn open(ordinal: usize) -> Result<(wgpu::Device, wgpu::Queue), String> {
    let adapter = all().get(ordinal).ok_or_else(|| match all().len() {
        0 => "no Vulkan, Metal or Direct3D 12 adapter was found. Install the GPU's driver; on \
              Debian, libvulkan1 and mesa-vulkan-drivers"
            .to_owned(),
        count => format!("the last adapter is `wgpu:{}`", count - 1),
    })?;
    let request = adapter.request_device(&wgpu::DeviceDescriptor {
        label: Some("gridlane"),
        required_features: adapter.features() & USEFUL,
        required_limits: adapter.limits(),
        ..Default::default()
    });
    pollster::block_on(request).map_err(|why| why.to_string())
}

pub fn target(device: &wgpu::Device, adapter: &AdapterInfo) -> wgsl::Target {
    let mut target = wgsl::Target::default();
    target.int64 = device.features().contains(Features::SHADER_INT64);
    // naga's 16-bit integers are new, and only their SPIR-V is tested.
    target.int16 = device.features().contains(Features::SHADER_I16)
        && adapter.backend == wgpu::Backend::Vulkan;
    target.float_atomics = device.features().contains(Features::SHADER_FLOAT32_ATOMIC);
    target.component_stores = adapter.backend == wgpu::Backend::Vulkan;
    target.fused_fma = adapter.device_type != DeviceType::Cpu;
    target.storage_bindings = device.limits().max_storage_buffers_per_shader_stage as usize;
    target
}

/// All but the size of its subgroups.
pub fn describe(id: String, device: &wgpu::Device, adapter: &AdapterInfo) -> DeviceInfo {
    let limits = device.limits();
    let mut info = DeviceInfo::new(id, &adapter.name, kind(adapter.device_type));
    info.target = format!("wgsl on {}", adapter.backend);
    let needs = |feature| match feature {
        Feature::F16 | Feature::Bf16 => Some(Features::empty()),
        Feature::F64 => Some(Features::SHADER_INT64 | Features::SHADER_F64),
        Feature::Atomics64 => Some(Features::SHADER_INT64 | Features::SHADER_INT64_ATOMIC_ALL_OPS),
        Feature::Subgroups => Some(Features::SUBGROUP),
        _ => None,
    };
    let has = |needed| device.features().contains(needed);
    (info.features).retain(|&feature| needs(feature).is_some_and(has));

    let threads = limits.max_compute_invocations_per_workgroup;
    info.limits.workgroup_len = threads.min(limits.max_compute_workgroup_size_x) as usize;
    info.limits.shared_bytes = u64::from(limits.max_compute_workgroup_storage_size)
        .saturating_sub(wgsl::Shader::OWN_SHARED_BYTES);
    let bindable = limits.max_storage_buffer_binding_size;
    let largest = bindable.min(limits.max_buffer_size).min(u32::MAX.into());
    info.limits.array_bytes = largest - largest % SIZE_STEP;
    let memory_bytes = vulkan_memory_bytes(device).or_else(host::memory_bytes);
    info.limits.memory_bytes = memory_bytes.unwrap_or(info.limits.memory_bytes);
    info.limits.grid = [limits.max_compute_workgroups_per_dimension; 3];
    info
}

/// The size of the largest heap on the device, which wgpu does not tell.
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
fn vulkan_memory_bytes(device: &wgpu::Device) -> Option<u64> {
    const DEVICE_LOCAL: u32 = 1;
    // SAFETY: the handles are the device's own, and are only queried.
    let properties = unsafe {
        let device = device.as_hal::<wgpu::hal::api::Vulkan>()?;
        let instance = device.shared_instance().raw_instance();
        instance.get_physical_device_memory_properties(device.raw_physical_device())
    };
    let heaps = properties.memory_heaps_as_slice().iter();
    let local = heaps.filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0);
    local.map(|heap| heap.size).max()
}

#[cfg(not(any(windows, target_os = "linux", target_os = "android")))]
fn vulkan_memory_bytes(_: &wgpu::Device) -> Option<u64> {
    None
}
