//! How a GPU cuts attention up. Hopper's choices were timed, and the others come from counting
//! registers and shared memory.

use std::any::TypeId;

use gridlane_core::DeviceInfo;
use gridlane_core::backend::MatrixUnit;
use gridlane_core::lang::{Float, bf16};

use crate::matmul::padding;

/// The widths of head that have a kernel. Others are padded to the next.
const DIMS: [usize; 4] = [32, 64, 128, 256];
/// Up to this many queries, a small workgroup leaves room for more of them on a compute unit.
const FEW_QUERIES: usize = 64;
/// The keys are split until each compute unit has this many workgroups, or a part has that many keys.
const GROUPS_EACH: usize = 3;
const LEAST_KEYS: usize = 256;
/// The compute units of a device that does not tell.
const NOMINAL_UNITS: usize = 32;

#[derive(Clone, Copy)]
pub struct Tiling {
    pub subgroups: usize,
    /// The queries of a subgroup.
    pub rows: usize,
    /// The keys of a step.
    pub keys: usize,
    pub dim: usize,
    /// What each row in shared memory is longer than `dim` by.
    pub padding: usize,
}

impl Tiling {
    /// There is none unless a matrix unit multiplies `T`s, and the tiles fit.
    pub fn choose<T: Float>(info: &DeviceInfo, queries: usize, dim: usize) -> Option<Self> {
        use MatrixUnit::*;
        let is_bf16 = TypeId::of::<T>() == TypeId::of::<bf16>();
        let unit = info.matrix_unit.filter(|&unit| {
            size_of::<T>() == 2
                && unit.lanes() as usize == info.subgroup_size
                && !(unit == Cdna1 && is_bf16)
        })?;
        let dim = DIMS.into_iter().find(|&padded| padded >= dim)?;
        let (subgroups, rows, keys) = match (unit, dim, queries > FEW_QUERIES) {
            // Hopper multiplies strips of 16 rows by a factor that stays in shared memory.
            (Hopper, 64, true) => (8, 16, 128),
            (Hopper, 64.., true) => (8, 16, 64),
            // Elsewhere each subgroup loads the keys and the values, so it should use them twice.
            (Ampere | Hopper, ..=128, true) | (Cdna1 | Cdna2, ..=64, true) => (4, 32, 64),
            // RDNA has too few registers for more.
            (Rdna3 | Rdna4, 128, true) => (8, 16, 32),
            (Rdna3 | Rdna4, 128, false) => (4, 16, 32),
            (Rdna3 | Rdna4, 256, _) => return None,
            (Hopper, ..) | (_, ..=128, _) => (4, 16, 64),
            (Ampere, ..) => (4, 16, 32),
            _ => (2, 16, 32),
        };
        let tiling = Self {
            subgroups,
            rows,
            keys,
            dim,
            padding: padding(info, size_of::<T>()),
        };
        let shared = (tiling.queries() + 2 * keys) * (dim + tiling.padding) * size_of::<T>();
        let fits = shared as u64 <= info.limits.shared_bytes
            && subgroups * info.subgroup_size <= info.limits.workgroup_len;
        fits.then_some(tiling)
    }

    /// The queries of a workgroup.
    pub fn queries(self) -> usize {
        self.subgroups * self.rows
    }

    /// How many keys a workgroup takes, if this many `groups` cover the queries.
    pub fn keys_each(self, info: &DeviceInfo, groups: usize, keys: usize) -> usize {
        let units = match info.hardware.compute_units {
            0 => NOMINAL_UNITS,
            units => units as usize,
        };
        let parts = match groups < units {
            true => (GROUPS_EACH * units / groups).min(keys / LEAST_KEYS).max(1),
            false => 1,
        };
        keys.div_ceil(parts).next_multiple_of(self.keys)
    }
}
