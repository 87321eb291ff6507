//! NVIDIA's architectures, for compiling with or without such a GPU.

use std::fmt;

use gridlane_core::backend::{Kernel, MatrixUnit, Source};
use gridlane_core::{DeviceInfo, DeviceKind, Result};

/// A compute capability, as ten times the major number plus the minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SmTarget(pub(crate) u32);

impl SmTarget {
    /// Reads a name such as `sm_90`.
    pub fn parse(name: &str) -> Option<Self> {
        name.strip_prefix("sm_")?
            .parse()
            .ok()
            .filter(|number| (50..1000).contains(number))
            .map(Self)
    }

    /// A kernel's PTX for this architecture.
    pub fn ptx(self, kernel: &Kernel) -> Result<Source> {
        kernel.ptx(self.0)
    }

    /// What a GPU of this architecture is like, as far as that tells.
    pub fn info(self) -> DeviceInfo {
        let mut info = DeviceInfo::new(self.to_string(), "an NVIDIA GPU", DeviceKind::DiscreteGpu);
        info.target = self.to_string();
        let shared_kib = match self.0 {
            90..120 => 227,
            80 | 87 => 163,
            86.. => 99,
            75 => 64,
            70 | 72 => 96,
            _ => 48,
        };
        info.limits.shared_bytes = shared_kib << 10;
        info.matrix_unit = match self.0 {
            90 => Some(MatrixUnit::Hopper),
            80.. => Some(MatrixUnit::Ampere),
            _ => None,
        };
        info.has_copy_engine = self.0 == 90;
        info.has_vector_updates = self.0 >= 90;
        info.has_subgroup_barrier = true;
        info
    }
}

impl fmt::Display for SmTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}
