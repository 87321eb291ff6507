//! AMD's processors, and what each can do.

use std::fmt;
use std::str::FromStr;

use gridlane_core::backend::MatrixUnit;
use gridlane_core::{DeviceInfo, DeviceKind, Error, Result};

/// An AMD target id: a processor, and the features that are set on or off.
///
/// ```
/// # use gridlane_rocm::GfxTarget;
/// let gpu: GfxTarget = "gfx90a:sramecc+:xnack-".parse()?;
/// assert!(gpu.has_mfma() && gpu.wave_size() == 64);
/// assert!("gfx90a".parse::<GfxTarget>()?.runs_on(gpu));
/// # Ok::<(), gridlane_core::Error>(())
/// ```
///
/// A processor that is newer than gridlane parses too, and is taken to have no matrix instructions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GfxTarget {
    /// The digits of the name, read as hexadecimal. For a generic target, its oldest member's.
    chip: u16,
    generic: Option<&'static Generic>,
    sramecc: Option<bool>,
    xnack: Option<bool>,
}

/// A generation of AMD's GPU architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GfxFamily {
    /// gfx6 to gfx9, up to Vega.
    Gcn,
    /// gfx908
    Cdna1,
    /// gfx90a
    Cdna2,
    /// gfx942
    Cdna3,
    /// gfx950
    Cdna4,
    /// gfx101x
    Rdna1,
    /// gfx103x
    Rdna2,
    /// gfx110x and gfx115x
    Rdna3,
    /// gfx120x
    Rdna4,
}

/// A target whose code runs on several processors.
#[derive(PartialEq, Eq, Hash)]
struct Generic {
    name: &'static str,
    members: &'static [u16],
}

#[rustfmt::skip]
const GENERICS: &[Generic] = &[
    Generic { name: "gfx9-generic", members: &[0x900, 0x902, 0x904, 0x906, 0x909, 0x90c] },
    Generic { name: "gfx9-4-generic", members: &[0x942, 0x950] },
    Generic { name: "gfx10-1-generic", members: &[0x1010, 0x1011, 0x1012, 0x1013] },
    Generic { name: "gfx10-3-generic", members: &[0x1030, 0x1031, 0x1032, 0x1033, 0x1034, 0x1035, 0x1036] },
    Generic { name: "gfx11-generic", members: &[0x1100, 0x1101, 0x1102, 0x1103, 0x1150, 0x1151, 0x1152, 0x1153] },
    Generic { name: "gfx12-generic", members: &[0x1200, 0x1201] },
];

impl GfxTarget {
    /// The processor of this version, as the kernel's driver numbers them.
    pub(crate) fn from_version(major: u64, minor: u64, stepping: u64) -> Option<Self> {
        let name = format!("gfx{major}{minor:x}{stepping:x}");
        Self::from_processor(&name).filter(|_| minor < 16 && stepping < 16)
    }

    fn from_processor(name: &str) -> Option<Self> {
        let generic = GENERICS.iter().find(|generic| generic.name == name);
        let chip = match generic {
            Some(generic) => generic.members[0],
            None => {
                let digits = name.strip_prefix("gfx")?;
                // The major version is decimal, and only the stepping has ever been a letter.
                let (b"6" | b"7" | b"8" | b"9" | [b'1'..=b'9', b'0'..=b'9'], [b'0'..=b'9', _]) =
                    digits.as_bytes().split_last_chunk()?
                else {
                    return None;
                };
                u16::from_str_radix(digits, 16).ok()?
            }
        };
        Some(Self {
            chip,
            generic,
            sramecc: None,
            xnack: None,
        })
    }

    /// The same target with no feature set, such as `gfx90a`.
    pub fn processor(self) -> Self {
        Self {
            sramecc: None,
            xnack: None,
            ..self
        }
    }

    /// Whether error correction of on-chip memory is on, if the id says.
    pub fn sramecc(self) -> Option<bool> {
        self.sramecc
    }

    /// Whether a memory access is retried after a page fault, if the id says.
    pub fn xnack(self) -> Option<bool> {
        self.xnack
    }

    /// Sets that feature, if the processor has it.
    pub(crate) fn with_sramecc(self, is_on: bool) -> Self {
        Self {
            sramecc: self.has_sramecc().then_some(is_on),
            ..self
        }
    }

    fn has_sramecc(self) -> bool {
        self.chip == 0x906 || self.has_mfma()
    }

    fn has_xnack(self) -> bool {
        matches!(self.chip, 0x801 | 0x810 | 0x900..=0x1013)
    }

    /// Whether it stands for several processors, as `gfx11-generic` does.
    pub fn is_generic(self) -> bool {
        self.generic.is_some()
    }

    /// Whether a code object for this target loads on a GPU. A feature that the code leaves out
    /// may be either way.
    pub fn runs_on(self, gpu: Self) -> bool {
        let covers = |generic: &Generic| !gpu.is_generic() && generic.members.contains(&gpu.chip);
        let agrees = |code: Option<bool>, gpu| code.is_none() || code == gpu;
        (self.processor() == gpu.processor() || self.generic.is_some_and(covers))
            && agrees(self.sramecc, gpu.sramecc)
            && agrees(self.xnack, gpu.xnack)
    }

    /// Its generation, unless it is newer than gridlane.
    pub fn family(self) -> Option<GfxFamily> {
        Some(match self.chip {
            0x600..=0x602 | 0x700..=0x705 | 0x801..=0x805 | 0x810 => GfxFamily::Gcn,
            0x900 | 0x902 | 0x904 | 0x906 | 0x909 | 0x90c => GfxFamily::Gcn,
            0x908 => GfxFamily::Cdna1,
            0x90a => GfxFamily::Cdna2,
            0x940..=0x942 => GfxFamily::Cdna3,
            0x950 => GfxFamily::Cdna4,
            0x1010..=0x1013 => GfxFamily::Rdna1,
            0x1030..=0x1036 => GfxFamily::Rdna2,
            0x1100..=0x1103 | 0x1150..=0x1153 => GfxFamily::Rdna3,
            0x1200 | 0x1201 => GfxFamily::Rdna4,
            _ => return None,
        })
    }

    /// The number of lanes in a wave, as HIP compiles for it.
    pub fn wave_size(self) -> usize {
        if self.chip < 0x1000 { 64 } else { 32 }
    }

    /// The most shared memory (LDS) for a workgroup, in bytes.
    pub fn shared_bytes(self) -> u64 {
        match self.chip {
            ..0x700 => 32 << 10,
            0x950 => 160 << 10,
            _ => 64 << 10,
        }
    }

    /// Whether it has CDNA's matrix instructions, MFMA, which are also called XDLOPS.
    pub fn has_mfma(self) -> bool {
        use GfxFamily::*;
        matches!(self.family(), Some(Cdna1 | Cdna2 | Cdna3 | Cdna4))
    }

    /// Whether it has RDNA's matrix instructions, WMMA.
    pub fn has_wmma(self) -> bool {
        matches!(self.family(), Some(GfxFamily::Rdna3 | GfxFamily::Rdna4))
    }

    fn matrix_unit(self) -> Option<MatrixUnit> {
        use GfxFamily::*;
        match self.family()? {
            Cdna1 => Some(MatrixUnit::Cdna1),
            Cdna2 | Cdna3 | Cdna4 => Some(MatrixUnit::Cdna2),
            Rdna3 => Some(MatrixUnit::Rdna3),
            Rdna4 => Some(MatrixUnit::Rdna4),
            Gcn | Rdna1 | Rdna2 => None,
        }
    }

    /// Whether the processor is only ever part of an APU.
    pub(crate) fn is_integrated(self) -> bool {
        let is_gcn_apu = matches!(self.chip, 0x700 | 0x801 | 0x810 | 0x902 | 0x909 | 0x90c);
        is_gcn_apu
            || matches!(
                self.chip,
                0x1013 | 0x1033 | 0x1035 | 0x1036 | 0x1103 | 0x1150..=0x1153
            )
    }

    /// A release of HIP from which hiprtc is certain to know it. Earlier ones may as well.
    pub(crate) fn known_since(self) -> Option<(u32, u32)> {
        match self.chip {
            _ if self.is_generic() => None,
            0x803 | 0x900 | 0x906 | 0x908 | 0x90a | 0x1030 => Some((5, 0)),
            0x902 | 0x90c | 0x942 | 0x1010..=0x1012 | 0x1031..=0x1036 | 0x1100..=0x1103 => {
                Some((6, 0))
            }
            0x1150 | 0x1151 | 0x1200 | 0x1201 => Some((6, 3)),
            0x950 => Some((6, 4)),
            0x1152 | 0x1153 | 0x1250 => Some((7, 2)),
            _ => None,
        }
    }

    /// What a GPU of this target is like, as far as that tells.
    #[doc(hidden)]
    pub fn info(self) -> DeviceInfo {
        let mut info = DeviceInfo::new(self.to_string(), "an AMD GPU", DeviceKind::DiscreteGpu);
        info.target = self.to_string();
        info.subgroup_size = self.wave_size();
        info.matrix_unit = self.matrix_unit();
        info.has_subgroup_barrier = true;
        info.limits.shared_bytes = self.shared_bytes();
        // HIP counts a grid in threads, with 32 bits for each axis.
        info.limits.grid[0] = u32::MAX / info.limits.workgroup_len as u32;
        info
    }
}

impl FromStr for GfxTarget {
    type Err = Error;

    /// Reads a target id in any letter case, with or without `amdgcn-amd-amdhsa--` before it.
    fn from_str(id: &str) -> Result<Self> {
        let invalid = |why: &str| {
            let shown: String = id.chars().take(60).flat_map(char::escape_debug).collect();
            Error::InvalidArgument(format!("`{shown}` is not an AMD target: {why}"))
        };
        let lower = id.trim().to_ascii_lowercase();
        let mut parts = lower.trim_start_matches("amdgcn-amd-amdhsa--").split(':');
        let mut target = parts
            .next()
            .and_then(Self::from_processor)
            .ok_or_else(|| invalid("one looks like `gfx1100` or `gfx90a:xnack-`"))?;
        for feature in parts {
            let (name, is_present, setting) = match feature {
                "sramecc+" | "sramecc-" => ("sramecc", target.has_sramecc(), &mut target.sramecc),
                "xnack+" | "xnack-" => ("xnack", target.has_xnack(), &mut target.xnack),
                _ => {
                    return Err(invalid(
                        "a feature is `sramecc` or `xnack`, and then `+` or `-`",
                    ));
                }
            };
            if setting.replace(feature.ends_with('+')).is_some() {
                return Err(invalid(&format!("it sets {name} twice")));
            }
            if !is_present && target.family().is_some() {
                return Err(invalid(&format!("{} has no {name}", target.processor())));
            }
        }
        Ok(target)
    }
}

impl fmt::Display for GfxTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.generic {
            Some(generic) => f.write_str(generic.name)?,
            None => write!(f, "gfx{:x}", self.chip)?,
        }
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(is_on) = setting {
                write!(f, ":{name}{}", if is_on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for GfxTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
