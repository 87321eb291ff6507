//! What a device says of itself.

#[allow(missing_docs, reason = "the accessors' names say it all")]
pub mod layout;

use std::fmt;

use serde::{Deserialize, Serialize};

/// The widest access that a GPU makes.
pub const VECTOR_BYTES: u64 = 16;

/// A device's name, limits and supported types.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What `open_device` takes, such as `cuda:0`. Two devices of one back end are the same device
    /// if their ids are equal.
    pub id: String,
    /// The maker's name for it.
    pub name: String,
    /// What its code is built for, such as `sm_90`.
    pub target: String,
    /// What sort of processor it is.
    pub kind: DeviceKind,
    /// The number of lanes in a subgroup: a power of two, 64 at most.
    pub subgroup_size: usize,
    /// What multiplies matrix fragments, if not its ordinary arithmetic.
    pub matrix_unit: Option<MatrixUnit>,
    /// How large things may be.
    pub limits: Limits,
    /// The optional types and operations that it has.
    pub features: Vec<Feature>,
    /// How far the runtime prepares a kernel for it.
    pub strategy: Strategy,
    /// For a GPU, how many work-items keep it busy even if each thread runs several.
    pub saturation: u64,
    /// What its `Figures` are computed from.
    pub hardware: Hardware,
    /// Whether it has Hopper's copy engine, and its back end passes the tensor maps that a kernel needs.
    #[doc(hidden)]
    pub has_copy_engine: bool,
    /// Whether it adds a vector of `f32`s to global memory with one atomic.
    #[doc(hidden)]
    pub has_vector_updates: bool,
    /// Whether a subgroup can wait at a barrier without the rest of its workgroup.
    #[doc(hidden)]
    pub has_subgroup_barrier: bool,
    /// For testing the compiler: kernels get arbitrary schedules, and not the fastest.
    #[doc(hidden)]
    pub explores_schedules: bool,
}

impl DeviceInfo {
    /// For a back end: a device with every feature and the default limits, to be adjusted.
    pub fn new(id: impl Into<String>, name: impl Into<String>, kind: DeviceKind) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            target: String::new(),
            kind,
            subgroup_size: 32,
            matrix_unit: None,
            saturation: 1 << 20,
            hardware: Hardware::default(),
            has_copy_engine: false,
            has_vector_updates: false,
            has_subgroup_barrier: false,
            explores_schedules: false,
            limits: Limits::default(),
            features: Feature::ALL.to_vec(),
            strategy: match kind {
                DeviceKind::Cpu => Strategy::Host,
                DeviceKind::Interpreter => Strategy::Verbatim,
                _ => Strategy::Gpu,
            },
        }
    }

    /// Whether it has an optional type or operation.
    pub fn supports(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether its code is built for one of NVIDIA's architectures.
    #[doc(hidden)]
    pub fn is_nvidia(&self) -> bool {
        self.target.starts_with("sm_")
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id, self.name)
    }
}

/// What a driver reports of a device's hardware. Each is 0 if it is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hardware {
    /// NVIDIA's multiprocessors, AMD's compute units, or the host's threads.
    pub compute_units: u32,
    /// Their highest clock.
    pub clock_khz: u32,
    /// The memory's highest clock.
    pub memory_clock_khz: u32,
    /// The width of the memory's bus.
    pub memory_bus_bits: u32,
    /// The size of the L2 cache.
    pub l2_bytes: u64,
    /// The size of the cache beyond that.
    pub l3_bytes: u64,
    /// The size of a line of the L1 cache.
    pub line_bytes: u32,
    /// The size of the widest vector that a CPU's code uses.
    pub vector_bytes: u32,
}

/// What sort of processor a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// A GPU's interface, played in software.
    SoftwareGpu,
    /// The host's processor, running compiled code.
    Cpu,
    /// The host's processor, interpreting.
    Interpreter,
}

/// How far the runtime prepares a kernel for a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// Not at all: every check stays.
    Verbatim,
    /// It is optimised, and still describes one work-item. A launch is never split.
    Host,
    /// It is optimised and mapped to a grid of hardware threads.
    Gpu,
}

/// A family of matrix instructions. Each has one for `i8`. Fragments of the types that it lacks
/// use ordinary arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum MatrixUnit {
    /// NVIDIA's tensor cores from sm_80 on, for `f16`, `bf16` and `f64`. These GPUs also copy
    /// tiles in the background.
    Ampere,
    /// Those of sm_90, which can also multiply by a factor in shared memory.
    Hopper,
    /// MFMA on gfx908, for `f16` and `f32`.
    Cdna1,
    /// MFMA from gfx90a on, for all four floats.
    Cdna2,
    /// WMMA on gfx11, for `f16` and `bf16`.
    Rdna3,
    /// WMMA on gfx12, for `f16` and `bf16`.
    Rdna4,
}

impl MatrixUnit {
    /// The size of the subgroups that it works for.
    pub fn lanes(self) -> u64 {
        match self {
            Self::Cdna1 | Self::Cdna2 => 64,
            Self::Ampere | Self::Hopper | Self::Rdna3 | Self::Rdna4 => 32,
        }
    }
}

/// All that the front end knows of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subgroups {
    /// How many lanes each has.
    pub size: u64,
    /// What multiplies their fragments.
    pub unit: Option<MatrixUnit>,
}

impl Subgroups {
    /// Those of a device.
    pub fn of(info: &DeviceInfo) -> Self {
        let size = info.subgroup_size as u64;
        // Hopper's fragments are Ampere's. Only its instructions differ, and lowering chooses those.
        let unit = info.matrix_unit.map(|unit| match unit {
            MatrixUnit::Hopper => MatrixUnit::Ampere,
            other => other,
        });
        Self {
            size,
            unit: unit.filter(|unit| unit.lanes() == size),
        }
    }
}

impl Default for Subgroups {
    fn default() -> Self {
        Self {
            size: 32,
            unit: None,
        }
    }
}

/// How large things may be on a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most work-items in a workgroup.
    pub workgroup_len: usize,
    /// The most shared memory for a workgroup, in bytes.
    pub shared_bytes: u64,
    /// The size of its memory, in bytes.
    pub memory_bytes: u64,
    /// The size of the largest array, in bytes.
    pub array_bytes: u64,
    /// The most bytes of arguments for a launch; each array, extent, stride and scalar takes 8.
    pub argument_bytes: usize,
    /// The most groups along x, y and z of one native launch. Larger launches are split.
    pub grid: [u32; 3],
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            workgroup_len: 1024,
            shared_bytes: 48 << 10,
            memory_bytes: isize::MAX as u64,
            array_bytes: isize::MAX as u64,
            argument_bytes: 4096,
            grid: [i32::MAX as u32, 65535, 65535],
        }
    }
}

/// A type or an operation that not every device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// `f16`
    F16,
    /// `bf16`
    Bf16,
    /// `f64`
    F64,
    /// Atomic operations on 64-bit types.
    Atomics64,
    /// The `subgroup::` functions.
    Subgroups,
    /// `+ - * /` and `sqrt` round as IEEE 754 says, and subnormals, infinities and NaN are kept.
    IeeeFloats,
}

impl Feature {
    /// Every feature.
    pub const ALL: &[Self] = &[
        Self::F16,
        Self::Bf16,
        Self::F64,
        Self::Atomics64,
        Self::Subgroups,
        Self::IeeeFloats,
    ];
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F64 => "f64",
            Self::Atomics64 => "64-bit atomics",
            Self::Subgroups => "subgroups",
            Self::IeeeFloats => "IEEE floats",
        })
    }
}
