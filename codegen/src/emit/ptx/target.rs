//! The architecture and the version that a module declares.

use std::fmt;

use gridlane_ir::ir::*;

/// The architectures that add something that we use, or that change what code means, each with the
/// oldest version of PTX that serves. A driver compiles PTX for any later GPU too.
const ARCHITECTURES: [(u32, &str); 6] = [
    // `shfl.sync` and `vote.sync` need 6.0.
    (50, "6.0"),
    // Atomic addition of `f64`s.
    (60, "6.0"),
    // The threads of a warp are scheduled independently, and 16 bits have a compare-and-swap.
    (70, "6.3"),
    // The oldest that CUDA 13 knows.
    (75, "6.3"),
    // `bf16`, `cp.async` and the tensor cores' shapes that we use.
    (80, "7.0"),
    // A larger product of `f64`s.
    (90, "7.8"),
];

#[derive(Clone, Copy)]
pub(super) struct Target {
    /// The compute capability whose instructions may be used.
    pub sm: u32,
    version: &'static str,
    /// Whether it is `sm_90a`, which has `wgmma` and runs on no later GPU.
    is_specific: bool,
}

impl Target {
    pub fn new(gpu: u32, kernel: &Kernel) -> Self {
        let newest = ARCHITECTURES.into_iter().rfind(|&(sm, _)| sm <= gpu);
        let (sm, version) = newest.unwrap_or(ARCHITECTURES[0]);
        let is_specific = gpu == 90 && kernel.multiplies_by_warpgroups();
        let is_asynchronous = is_specific || !kernel.tensor_maps().is_empty();
        let is_vector =
            |inst: &Inst| matches!(inst.op, Op::Atomic { .. }) && inst.results.len() > 1;
        let version = match is_asynchronous {
            _ if kernel.body.any(&is_vector) => "8.1",
            true => "8.0",
            false => version,
        };
        Self {
            sm,
            version,
            is_specific,
        }
    }

    pub fn has_wgmma(self) -> bool {
        self.is_specific
    }
}

/// The start of a module.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.is_specific { "a" } else { "" };
        writeln!(f, ".version {}", self.version)?;
        writeln!(f, ".target sm_{}{suffix}", self.sm)?;
        writeln!(f, ".address_size 64")
    }
}
