//! What a configuration costs, from the device's figures.
//!
//! Unlike [`super::triton`]'s, this model pads the product to whole tiles, counts the rounds of
//! workgroups that each compute unit runs, and charges for steps, launches and splits. Its constants
//! were fitted to products of `f16` and `f32` on an H200, by least squares on the logarithm of the
//! time, with most weight on the fastest configurations of each shape. Times are in clocks.

use std::time::Duration;

use gridlane_core::lang::Float;
use gridlane_core::{DeviceInfo, Figures};

use super::config::{Config, copies_in_background};

/// The share of the memory's bandwidth that a product reaches, and a pass that adds parts or copies a factor.
const MEMORY_EFFICIENCY: f64 = 0.79;
const PASS_EFFICIENCY: f64 = 0.55;
/// How many bytes cost a compute unit one clock that nothing hides.
const FRAGMENT_BYTES: f64 = 314.0;
const COPY_BYTES: f64 = 110.0;
/// Likewise for the elements of the result, whatever their size.
const STORED_ELEMENTS: f64 = 7.4;
/// On average, this many of a compute unit's subgroups wait for an earlier instruction's result.
const STALLED_SUBGROUPS: f64 = 2.1;
/// The share of their time that steps take if both factors lie with their shared axis first.
const DEPTH_FIRST: f64 = 0.86;
/// On Hopper, the share of the peak that warpgroups reach, the bytes that the copy engine moves in a
/// clock, and those that it pads.
const WARPGROUP_EFFICIENCY: f64 = 0.93;
const ENGINE_BYTES: f64 = 62.0;
const PADDED_BYTES: f64 = 29.0;
/// The wait at each barrier, for a copy from the cache and from memory, and at a group's two ends.
const BARRIER: f64 = 226.0;
const CACHE_LATENCY: f64 = 550.0;
const MEMORY_LATENCY: f64 = 1560.0;
const GROUP_LATENCY: f64 = 1580.0;
/// The seconds that the launch adds, and each further one.
const LAUNCH: f64 = 1.3e-6;
const FURTHER_LAUNCH: f64 = 2.4e-6;
/// The compiler gives a pipelined loop at most this many stages, and stops short of that until a compute
/// unit has that many subgroups.
const MAX_STAGES: usize = 8;
const ENOUGH_SUBGROUPS: usize = 12;
/// The subgroups that a compute unit runs at once.
const SCHEDULERS: usize = 4;
/// A step of `f32`s is thousands of instructions. A deeper one is slow to compile, and outgrows their cache.
const MAX_SINGLES_DEPTH: usize = 32;
/// Splitting is not tried beyond this many workgroups for each compute unit.
const MAX_SPLIT_GROUPS: usize = 16;

/// How long a product of `[m, k]` by `[k, n]` takes in a configuration, if the device's figures are
/// known. The model is meant for ranking; on the H200 that it was fitted to, it is typically a tenth off.
pub fn estimate_matmul<T: Float>(
    info: &DeviceInfo,
    shape: [usize; 3],
    config: Config,
) -> Option<Duration> {
    let [m, n, k] = shape;
    let model = Model::new::<T>(info).filter(|_| config.fits::<T>(info))?;
    Duration::try_from_secs_f64(model.seconds([1, m, n, k], config)).ok()
}

/// Each configuration that is worth trying on `[batch, m, n, k]`, with its time in seconds, from the
/// least up. A device whose figures are unknown is taken for a small GPU.
pub fn estimates<T: Float>(info: &DeviceInfo, shape: [usize; 4]) -> Vec<(Config, f64)> {
    let model = Model::new::<T>(info).unwrap_or_else(|| Model::nominal::<T>(info));
    let worthy = Config::all::<T>(info).into_iter();
    let worthy = worthy.filter(|&config| model.is_worth_trying(shape, config));
    let mut all: Vec<_> = worthy.map(|it| (it, model.seconds(shape, it))).collect();
    all.sort_by(|(_, a), (_, b)| a.total_cmp(b));
    all
}

/// A device, and the type that it multiplies.
struct Model<'a> {
    info: &'a DeviceInfo,
    element_bytes: usize,
    units: f64,
    /// In Hz.
    clock: f64,
    /// Bytes a clock, for the whole device.
    bandwidth: f64,
    cache_bytes: f64,
    /// Operations a clock, for one compute unit.
    peak: f64,
}

impl<'a> Model<'a> {
    fn new<T: Float>(info: &'a DeviceInfo) -> Option<Self> {
        let figures = Figures::of(info);
        let (units, clock) = (figures.compute_units?.value, figures.clock?.value);
        // Without a matrix unit, halves are multiplied as `f32`s.
        let (matrix, vector) = match size_of::<T>() {
            8 => (figures.matrix.f64, figures.vector.f64),
            4 => (figures.matrix.f32, figures.vector.f32),
            _ => (figures.matrix.f16, figures.vector.f32),
        };
        let matrix = matrix.filter(|_| info.matrix_unit.is_some());
        Some(Self {
            info,
            element_bytes: size_of::<T>(),
            units,
            clock,
            bandwidth: figures.bandwidth?.value / clock,
            cache_bytes: figures
                .l3_bytes
                .or(figures.l2_bytes)
                .map_or(0.0, |bytes| bytes.value),
            peak: matrix.or(vector)?.value / units / clock,
        })
    }

    fn nominal<T: Float>(info: &'a DeviceInfo) -> Self {
        Self {
            info,
            element_bytes: size_of::<T>(),
            units: 32.0,
            clock: 2e9,
            bandwidth: 200.0,
            cache_bytes: 4e6,
            peak: 256.0,
        }
    }

    fn is_worth_trying(&self, [batch, m, n, k]: [usize; 4], config: Config) -> bool {
        let groups = tiles([batch, m, n], config) * config.split as f64;
        let has_work = config.split <= k / config.depth;
        let is_split_well =
            config.split == 1 || has_work && groups <= MAX_SPLIT_GROUPS as f64 * self.units;
        is_split_well && (self.element_bytes != 4 || config.depth <= MAX_SINGLES_DEPTH)
    }

    fn seconds(&self, shape @ [batch, m, n, k]: [usize; 4], config: Config) -> f64 {
        let (parts, steps) = config.parts_and_steps(k);
        let groups = tiles([batch, m, n], config) * parts as f64;
        let [batch, m, n, k] = shape.map(|extent| extent as f64);
        let (bytes, sum_bytes) = (self.element_bytes as f64, self.element_bytes.max(4) as f64);

        // What the cache cannot keep from the last launch comes from memory when it is first read.
        let factors = batch * (m + n) * k * bytes;
        let missed = if 1.5 * factors > self.cache_bytes {
            factors
        } else {
            0.0
        };
        let copied = (groups * steps as f64 * self.step_bytes(config)).max(1.0);
        let latency = CACHE_LATENCY + (missed / copied).min(1.0) * (MEMORY_LATENCY - CACHE_LATENCY);

        let [rows, cols] = config.tile().map(|extent| extent as f64);
        let padded = ((rows - m).max(0.0) + (cols - n).max(0.0)) * config.depth as f64 * bytes;
        let (resident, lead) = self.residence(config);
        let round = |together: f64| {
            let step = match config.is_in_strips() {
                true => together * self.step_of_warpgroups(config, padded),
                false => self.step_of_subgroups(config, together),
            };
            steps as f64 * step.max(latency / lead)
                + rows.min(m) * cols / STORED_ELEMENTS
                + GROUP_LATENCY
        };
        let each = (groups / self.units).ceil();
        let last = Some(each % resident).filter(|&left| left > 0.0);
        let rounds = (each / resident).floor() * round(resident) + last.map_or(0.0, round);

        // The lesser of the two is not wholly hidden.
        let traffic = (missed + batch * m * n * bytes) / (MEMORY_EFFICIENCY * self.bandwidth);
        let mut seconds = LAUNCH + (rounds.powi(4) + traffic.powi(4)).powf(0.25) / self.clock;
        let pass =
            |bytes: f64| FURTHER_LAUNCH + bytes / (PASS_EFFICIENCY * self.bandwidth * self.clock);
        if parts > 1 {
            seconds += pass(parts as f64 * batch * m * n * sum_bytes);
        }
        if config.wants_depth_first(self.info, self.element_bytes) {
            seconds += pass(2.0 * batch * m * k * bytes);
        }
        seconds
    }

    /// What a workgroup copies for each step.
    fn step_bytes(&self, config: Config) -> f64 {
        let [rows, cols] = config.tile();
        ((rows + cols) * config.depth * self.element_bytes) as f64
    }

    fn arithmetic(&self, config: Config) -> f64 {
        let [rows, cols] = config.tile();
        (2 * rows * cols * config.depth) as f64 / self.peak
    }

    /// How long a compute unit takes over a step of one group. Its two units mostly work side by side.
    fn step_of_warpgroups(&self, config: Config, padded_bytes: f64) -> f64 {
        let copying = self.step_bytes(config) / ENGINE_BYTES + padded_bytes / PADDED_BYTES;
        copying.hypot(self.arithmetic(config) / WARPGROUP_EFFICIENCY)
    }

    /// How long a compute unit takes over one step of each of the groups that it runs together.
    fn step_of_subgroups(&self, config: Config, together: f64) -> f64 {
        let ([down, across], subgroups) = (config.fragment, config.subgroup_count());
        let read = subgroups * (down + across) * config.depth * self.element_bytes;
        let mut work = self.arithmetic(config)
            + read as f64 / FRAGMENT_BYTES
            + self.step_bytes(config) / COPY_BYTES;
        if config.wants_depth_first(self.info, self.element_bytes) {
            work *= DEPTH_FIRST;
        }
        // A group with fewer subgroups than there are schedulers leaves some of them idle.
        let issuing = work * together.max(SCHEDULERS.div_ceil(subgroups) as f64);
        let running = (together * subgroups as f64).max(SCHEDULERS as f64);
        issuing * (1.0 + STALLED_SUBGROUPS / running) + BARRIER
    }

    /// How many workgroups a compute unit holds, and by how many steps their copies lead.
    fn residence(&self, config: Config) -> (f64, f64) {
        let (sums, subgroups) = (
            config.sum_words(self.element_bytes, self.info.subgroup_size),
            config.subgroup_count(),
        );
        let (registers, least_stages) = match config.is_in_strips() {
            true => (sums + 26, 3),
            false => (sums * 13 / 10 + 50, 2),
        };
        // A compute unit has 2048 registers for each lane of a subgroup, on both makers' GPUs.
        let by_registers = 2048 / (registers * subgroups);
        let steps = self.info.limits.shared_bytes as usize
            / config.shared_bytes(self.info, self.element_bytes);
        if !copies_in_background(self.info) {
            return (by_registers.min(steps).clamp(1, 16) as f64, 1.0);
        }
        let wanted = by_registers.min(ENOUGH_SUBGROUPS.div_ceil(subgroups));
        let resident = wanted.min(steps / least_stages).max(1);
        let stages = (steps / resident).clamp(least_stages, MAX_STAGES);
        (resident as f64, (stages + 1 - least_stages) as f64)
    }
}

fn tiles([batch, m, n]: [usize; 3], config: Config) -> f64 {
    let [rows, cols] = config.tile();
    batch as f64 * m.div_ceil(rows) as f64 * n.div_ceil(cols) as f64
}
