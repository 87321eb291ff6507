//! How fast a device can be: what its driver reports, and the peaks that follow from that.

mod table;

use std::fmt;

use crate::DeviceInfo;

/// A number, and where it came from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// In the unit that its field names.
    pub value: f64,
    /// Where it came from.
    pub provenance: Provenance,
}

/// Where a [`Figure`] came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provenance {
    /// The driver or the operating system reports it.
    Reported,
    /// It is the same for the whole architecture.
    Architecture,
    /// It is the product of reported figures and the architecture's rate for each clock.
    Computed,
    /// A kernel reached it.
    Measured,
}

/// A device's units, clocks, caches and peak rates. A figure that is not known is absent.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// NVIDIA's multiprocessors, AMD's compute units, or the host's threads.
    pub compute_units: Option<Figure>,
    /// Their highest clock, in Hz.
    pub clock: Option<Figure>,
    /// The memory's clock, in Hz.
    pub memory_clock: Option<Figure>,
    /// The memory's bandwidth, in bytes a second.
    pub bandwidth: Option<Figure>,
    /// The size of the L2 cache, in bytes. On a GPU of several dies it is one die's.
    pub l2_bytes: Option<Figure>,
    /// The size of the cache beyond that, in bytes.
    pub l3_bytes: Option<Figure>,
    /// The size of a line of the L1 cache, in bytes.
    pub line_bytes: Option<Figure>,
    /// The peaks of the vector units, with packed or dual-issued instructions where there are any.
    pub vector: Peaks,
    /// The peaks of the matrix units, for dense matrices. Halves accumulate in `f32`.
    pub matrix: Peaks,
}

/// Operations a second for each type. A fused multiply-add counts as two.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its type")]
pub struct Peaks {
    pub f16: Option<Figure>,
    pub bf16: Option<Figure>,
    /// NVIDIA's `f32` with a 10-bit significand.
    pub tf32: Option<Figure>,
    pub f32: Option<Figure>,
    pub f64: Option<Figure>,
}

impl Figure {
    /// A figure, unless the value is 0, which is how drivers say that they do not know.
    #[doc(hidden)]
    pub fn known(value: f64, provenance: Provenance) -> Option<Self> {
        (value > 0.0).then_some(Self { value, provenance })
    }
}

impl Figures {
    /// The figures of the device that says this of itself.
    pub fn of(info: &DeviceInfo) -> Self {
        let hardware = &info.hardware;
        let units = f64::from(hardware.compute_units);
        let clock = 1e3 * f64::from(hardware.clock_khz);
        let memory_clock = 1e3 * f64::from(hardware.memory_clock_khz);
        let reported = |value| Figure::known(value, Provenance::Reported);
        let computed = |value| Figure::known(value, Provenance::Computed);

        let row = table::find(&info.target, &info.name).unwrap_or_default();
        let peaks = |rates: table::Rates| {
            let [f16, bf16, tf32, f32, f64] =
                rates.map(|rate| computed(units * clock * f64::from(rate)));
            Peaks {
                f16,
                bf16,
                tf32,
                f32,
                f64,
            }
        };
        let bus_bytes = f64::from(hardware.memory_bus_bits) / 8.0;
        let line_bytes = Figure::known(row.line_bytes.into(), Provenance::Architecture);
        Self {
            compute_units: reported(units),
            clock: reported(clock),
            memory_clock: reported(memory_clock),
            bandwidth: computed(f64::from(row.transfers) * memory_clock * bus_bytes),
            l2_bytes: reported(hardware.l2_bytes as f64),
            l3_bytes: reported(hardware.l3_bytes as f64),
            line_bytes: reported(hardware.line_bytes.into()).or(line_bytes),
            vector: peaks(row.vector),
            matrix: peaks(row.matrix),
        }
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reported => "reported",
            Self::Architecture => "architecture",
            Self::Computed => "computed",
            Self::Measured => "measured",
        })
    }
}

#[cfg(test)]
mod tests;
