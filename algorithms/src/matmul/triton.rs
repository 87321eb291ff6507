//! The matmul cost model of Triton's kernels, on any GPU's [`Figures`].
//!
//! It is for those who tune a product of their own, and it is the baseline that
//! [`estimate_matmul`](super::estimate_matmul) is measured against. It keeps Triton's constants,
//! which describe an A100, and its mixing of binary with decimal units.

use gridlane_core::{Figure, Figures};

/// What the model knows of a GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gpu {
    units: f64,
    gigabytes: f64,
    teraflops: f64,
}

/// A configuration of a tiled product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate {
    /// Its tile's `[m, n, k]`.
    pub tile: [usize; 3],
    /// Among how many workgroups the shared axis is split.
    pub split: usize,
    /// The subgroups of a workgroup.
    pub subgroups: usize,
    /// How many steps shared memory holds.
    pub stages: usize,
}

/// The parts of an estimate, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The arithmetic.
    pub compute: f64,
    /// Reading the factors, which overlaps it.
    pub load: f64,
    /// Writing the result.
    pub store: f64,
}

impl Candidate {
    /// A candidate with these fields.
    pub fn new(tile: [usize; 3], split: usize, subgroups: usize, stages: usize) -> Self {
        Self {
            tile,
            split,
            subgroups,
            stages,
        }
    }
}

impl From<super::Config> for Candidate {
    fn from(config: super::Config) -> Self {
        let [rows, cols] = config.tile();
        Self::new(
            [rows, cols, config.depth],
            config.split,
            config.subgroup_count(),
            2,
        )
    }
}

impl Estimate {
    /// The whole time, in milliseconds.
    pub fn total(self) -> f64 {
        self.compute.max(self.load) + self.store
    }
}

impl Gpu {
    /// A GPU with so many compute units, GB/s and TFLOP/s.
    pub fn new(units: usize, gigabytes: f64, teraflops: f64) -> Self {
        Self {
            units: units as f64,
            gigabytes,
            teraflops,
        }
    }

    /// A device at one of its peaks, such as `figures.matrix.f16`, if all that is known.
    pub fn of(figures: &Figures, peak: Option<Figure>) -> Option<Self> {
        let units = figures.compute_units?.value as usize;
        Some(Self::new(
            units,
            figures.bandwidth?.value / 1e9,
            peak?.value / 1e12,
        ))
    }

    /// Triton's `estimate_matmul_time`, for a product of `[m, k]` by `[k, n]`.
    pub fn estimate(
        self,
        shape: [usize; 3],
        element_bytes: usize,
        candidate: Candidate,
    ) -> Estimate {
        const MEBI: f64 = (1 << 20) as f64;
        let ([m, n, k], [rows, cols, _]) = (
            shape.map(|it| it as f64),
            candidate.tile.map(|it| it as f64),
        );
        let (bytes, split) = (element_bytes as f64, candidate.split as f64);
        let (down, across) = ((m / rows).ceil(), (n / cols).ceil());
        let (groups, m, n) = (down * across * split, m.max(rows), n.max(cols));

        let busy = groups * candidate.subgroups.min(4) as f64 / (4.0 * self.units);
        let compute = 2.0 * m * n * k / (1024.0 * MEBI) / (self.teraflops * busy.min(1.0));

        // 32 groups reach most of the bandwidth. Four fifths of what is read again hit the cache.
        let share =
            0.95 * (groups / 32.0).min(1.0) + 0.05 * ((groups - 32.0) / 76.0).clamp(0.0, 1.0);
        let bandwidth = self.gigabytes * share * MEBI;
        let (first, again) = (
            bytes * k * (m + n),
            bytes * k * (m * (across - 1.0) + n * (down - 1.0)),
        );
        let load = (first + 0.2 * again + 0.8 * again / 4.0) / bandwidth;

        let zeroed = if candidate.split > 1 {
            2.0 * m * n
        } else {
            0.0
        };
        let store = (bytes * m * n * split + zeroed) / (0.6 * bandwidth);
        Estimate {
            compute,
            load,
            store,
        }
    }
}

/// Triton's `early_config_prune` for a GPU that copies in the background. It drops what does not fit
/// in shared memory, and of those that differ only in their stages keeps the two that best hide a
/// load of 300 clocks.
pub fn prune(candidates: &[Candidate], element_bytes: usize, shared_bytes: u64) -> Vec<Candidate> {
    let fits = |it: &&Candidate| {
        let [rows, cols, depth] = it.tile.map(|extent| extent as f64);
        (rows + cols) * depth * it.stages as f64 * element_bytes as f64 <= shared_bytes as f64
    };
    let score = |it: &Candidate| {
        let volume: f64 = it.tile.iter().map(|&extent| extent as f64).product();
        let spare = it.stages as f64 - 300.0 / (8.0 * volume / 2048.0 / it.subgroups.min(4) as f64);
        if spare < 0.0 { 10.0 - spare } else { spare }
    };
    let family = |it: &Candidate| (it.tile, it.split, it.subgroups);
    let mut fitting: Vec<Candidate> = candidates.iter().filter(fits).copied().collect();
    fitting.sort_by(|a, b| {
        family(a)
            .cmp(&family(b))
            .then(score(a).total_cmp(&score(b)))
    });
    let families = fitting.chunk_by(|a, b| family(a) == family(b));
    families
        .flat_map(|family| family.iter().take(2))
        .copied()
        .collect()
}
