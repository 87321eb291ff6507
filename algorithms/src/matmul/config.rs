//! The family of tile configurations.

use std::fmt;

use gridlane_core::DeviceInfo;
use gridlane_core::backend::MatrixUnit;
use gridlane_core::lang::Float;

use crate::tile::{VECTOR_BYTES, is_serial};

/// One way for a GPU to cut a product up. [`Config::all`] lists those that a device can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    pub(super) fragment: [usize; 2],
    pub(super) subgroups: [usize; 2],
    pub(super) depth: usize,
    pub(super) split: usize,
}

/// A subgroup's fragment, and how many of those make a tile.
const SHAPES: [([usize; 2], [usize; 2]); 16] = [
    ([16, 256], [8, 1]),
    ([16, 256], [4, 1]),
    ([16, 128], [8, 1]),
    ([16, 128], [4, 1]),
    ([16, 64], [8, 1]),
    ([16, 64], [4, 1]),
    ([64, 64], [2, 4]),
    ([64, 64], [2, 2]),
    ([32, 64], [4, 2]),
    ([32, 64], [4, 1]),
    ([32, 32], [2, 4]),
    ([32, 32], [2, 2]),
    ([32, 32], [1, 4]),
    ([16, 32], [4, 1]),
    ([16, 32], [1, 4]),
    ([16, 32], [2, 1]),
];
/// The depth of a step, in bytes.
const DEPTH_BYTES: [usize; 3] = [64, 128, 256];
const SPLITS: [usize; 8] = [1, 2, 3, 4, 8, 16, 32, 64];

pub(super) fn copies_in_background(info: &DeviceInfo) -> bool {
    matches!(
        info.matrix_unit,
        Some(MatrixUnit::Ampere | MatrixUnit::Hopper)
    )
}

/// The most 32-bit registers that a lane may spend on its sums. Copies that are not made in the
/// background need registers too.
fn max_sum_words(info: &DeviceInfo) -> usize {
    if copies_in_background(info) { 128 } else { 64 }
}

/// What each row of a tile in shared memory is padded by, so that rows start in different banks.
/// On NVIDIA's matrix units the compiler sees to that for halves.
pub(crate) fn padding(info: &DeviceInfo, element_bytes: usize) -> usize {
    match info.matrix_unit {
        Some(MatrixUnit::Ampere | MatrixUnit::Hopper) if element_bytes == 2 => 0,
        _ => (VECTOR_BYTES / element_bytes).max(4),
    }
}

impl Config {
    /// Every configuration that the device can run on `T`s. A CPU has none, and nor has a GPU without
    /// subgroups: these multiply packed strips instead.
    pub fn all<T: Float>(info: &DeviceInfo) -> Vec<Self> {
        let mut all = Vec::new();
        for (fragment, subgroups) in SHAPES {
            for bytes in DEPTH_BYTES {
                all.extend(SPLITS.map(|split| Self {
                    fragment,
                    subgroups,
                    depth: bytes / size_of::<T>(),
                    split,
                }));
            }
        }
        all.retain(|config| !is_serial(info) && config.fits::<T>(info));
        all
    }

    /// The rows and columns of the result that a workgroup computes.
    pub fn tile(self) -> [usize; 2] {
        [0, 1].map(|axis| self.fragment[axis] * self.subgroups[axis])
    }

    /// The rows and columns of the result that a subgroup computes.
    pub fn fragment(self) -> [usize; 2] {
        self.fragment
    }

    /// How far along the shared axis each step goes.
    pub fn depth(self) -> usize {
        self.depth
    }

    /// Among how many workgroups the shared axis is split, at most. A second launch adds their sums.
    pub fn split(self) -> usize {
        self.split
    }

    /// Its tiling alone.
    pub(super) fn unsplit(self) -> Self {
        Self { split: 1, ..self }
    }

    /// Into how many parts it splits a shared axis of this length, and the steps of each.
    pub(super) fn parts_and_steps(self, k: usize) -> (usize, usize) {
        let steps = k.div_ceil(self.depth).max(1);
        let each = steps.div_ceil(self.split);
        (steps.div_ceil(each), each)
    }

    pub(super) fn subgroup_count(self) -> usize {
        self.subgroups[0] * self.subgroups[1]
    }

    /// A step of each factor, whichever way they lie.
    pub(super) fn shared_bytes(self, info: &DeviceInfo, element_bytes: usize) -> usize {
        let padded =
            |side: usize| side * self.depth + side.max(self.depth) * padding(info, element_bytes);
        element_bytes * self.tile().map(padded).iter().sum::<usize>()
    }

    /// The 32-bit registers that a lane spends on its sums.
    pub(super) fn sum_words(self, element_bytes: usize, lanes: usize) -> usize {
        self.fragment[0] * self.fragment[1] / lanes * element_bytes.div_ceil(4)
    }

    /// Whether its fragments are the strips that Hopper multiplies in shared memory.
    pub(super) fn is_in_strips(self) -> bool {
        self.fragment[0] == 16 && self.fragment[1] >= 64
    }

    /// Whether both factors are to be copied if they do not lie with their shared axis first. Lanes that
    /// multiply by themselves are a sixth faster so, which repays the copies where the largest tiles do.
    pub(super) fn wants_depth_first(self, info: &DeviceInfo, element_bytes: usize) -> bool {
        copies_in_background(info) && element_bytes == 4 && self.fragment == [64, 64]
    }

    pub(super) fn fits<T: Float>(self, info: &DeviceInfo) -> bool {
        let has_strips =
            info.matrix_unit == Some(MatrixUnit::Hopper) && size_of::<T>() == 2 && self.depth >= 64;
        (has_strips || !self.is_in_strips())
            && DEPTH_BYTES.contains(&(self.depth * size_of::<T>()))
            && 2 * self.shared_bytes(info, size_of::<T>()) as u64 <= info.limits.shared_bytes
            && self.subgroup_count() * info.subgroup_size <= info.limits.workgroup_len
            && self.sum_words(size_of::<T>(), info.subgroup_size) <= max_sum_words(info)
    }
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([rows, cols], [down, across], Self { depth, split, .. }) =
            (self.tile(), self.fragment, self);
        write!(f, "{rows}x{cols}x{depth} by {down}x{across} split {split}")
    }
}
