//! Finds and opens devices. This is the one place that names the back ends.

use std::sync::Once;

use crate::inspect::Toolchain;
use crate::{AnyDevice, CheckDevice, CpuDevice, Device, DeviceKind, Error, Result};

/// How to find one back end's devices.
struct Backend {
    name: &'static str,
    /// Opens the device with this number, or the back end's default.
    open: fn(Option<usize>) -> Result<AnyDevice>,
    /// How many numbered devices it has, whether or not they open.
    count: fn() -> usize,
    /// Whether this machine has such a GPU, even one that cannot be used.
    has_gpu: fn() -> bool,
    /// How to compile for the architecture of this name, if it is one of this back end's.
    toolchain: fn(&str) -> Result<Option<Toolchain>>,
}

/// In order of preference.
const BACKENDS: &[Backend] = &[
    #[cfg(feature = "cuda")]
    Backend {
        name: "cuda",
        open: |ordinal| Ok(crate::CudaDevice::new(ordinal.unwrap_or(0))?.to_any()),
        count: crate::CudaDevice::count,
        has_gpu: crate::CudaDevice::is_present,
        toolchain: |name| {
            Ok(
                gridlane_cuda::SmTarget::parse(name).map(|target| Toolchain {
                    info: target.info(),
                    dialect: crate::backend::Dialect::Cuda,
                    compile: Box::new(move |kernel, source| target.compile(kernel, &source.text)),
                }),
            )
        },
    },
    #[cfg(feature = "rocm")]
    Backend {
        name: "rocm",
        open: |ordinal| {
            Ok(ordinal
                .map_or_else(crate::ROCDevice, crate::RocmDevice::new)?
                .to_any())
        },
        count: crate::RocmDevice::count,
        has_gpu: crate::RocmDevice::is_present,
        toolchain: |name| {
            if !name.starts_with("gfx") {
                return Ok(None);
            }
            let target: crate::rocm::GfxTarget = name.parse()?;
            Ok(Some(Toolchain {
                info: target.info(),
                dialect: crate::backend::Dialect::Hip,
                compile: Box::new(move |kernel, source| target.compile(kernel, &source.text)),
            }))
        },
    },
    #[cfg(feature = "wgpu")]
    Backend {
        name: "wgpu",
        open: |ordinal| Ok(crate::WgpuDevice::new(ordinal.unwrap_or(0))?.to_any()),
        count: crate::WgpuDevice::count,
        has_gpu: crate::WgpuDevice::is_present,
        toolchain: |_| Ok(None),
    },
    Backend {
        name: "cpu",
        open: |number| match number {
            None | Some(0) => Ok(CpuDevice::new().to_any()),
            Some(number) => Err(Error::unavailable(
                format!("cpu:{number}"),
                "the one CPU device is `cpu`",
            )),
        },
        count: || 0,
        has_gpu: || false,
        toolchain: |_| Ok(None),
    },
    Backend {
        name: "check",
        open: |lanes| Ok(CheckDevice::with_subgroup_size(lanes.unwrap_or(32))?.to_any()),
        count: || 0,
        has_gpu: || false,
        toolchain: |_| Ok(None),
    },
];

impl Backend {
    /// Each of its devices, or why it has none.
    fn devices(&self) -> Vec<Result<AnyDevice>> {
        match (self.count)() {
            0 => vec![(self.open)(None)],
            count => (0..count).map(Some).map(self.open).collect(),
        }
    }
}

/// How to compile for a GPU architecture, if the name is one.
pub(crate) fn toolchain(name: &str) -> Result<Option<Toolchain>> {
    let name = name.trim().to_ascii_lowercase();
    BACKENDS
        .iter()
        .find_map(|backend| (backend.toolchain)(&name).transpose())
        .transpose()
}

/// Each back end's devices, with the reason for each that cannot be used.
#[doc(hidden)]
pub fn survey() -> Vec<Result<AnyDevice>> {
    BACKENDS.iter().flat_map(Backend::devices).collect()
}

/// Every device that can be used, the GPUs first.
pub fn devices() -> Vec<AnyDevice> {
    survey().into_iter().flatten().collect()
}

/// Opens a device by its name, in any letter case: `cpu`, `check`, `cuda`, `cuda:1` and so on.
///
/// # Errors
///
/// If the device cannot be used, the error says why and what to install.
pub fn open_device(name: &str) -> Result<AnyDevice> {
    let lower = name.trim().to_ascii_lowercase();
    let (kind, number) = match lower.split_once(':') {
        Some((kind, number)) => (kind, Some(number)),
        None => (&*lower, None),
    };
    let Some(backend) = BACKENDS.iter().find(|backend| backend.name == kind) else {
        let names: Vec<_> = BACKENDS.iter().map(|backend| backend.name).collect();
        let reason = format!(
            "there is no such device. The names are {}; a GPU's may end in `:n`",
            names.join(", ")
        );
        return Err(Error::unavailable(name, reason));
    };
    let not_a_number = |_| {
        Error::unavailable(
            name,
            format!("a number must follow the colon, as in `{kind}:0`"),
        )
    };
    (backend.open)(number.map(str::parse).transpose().map_err(not_a_number)?)
}

/// The device that `GRIDLANE_DEVICE` names, or else the best one: a discrete GPU, an integrated
/// GPU, or the CPU.
///
/// A GPU that is there but cannot be used gives one warning, which says what to install.
///
/// # Errors
///
/// A device that is named but cannot be opened is an error; no other is used in its place.
pub fn default_device() -> Result<AnyDevice> {
    if let Some(name) = std::env::var_os("GRIDLANE_DEVICE").filter(|name| !name.is_empty()) {
        return open_device(&name.to_string_lossy());
    }
    let mut integrated = None;
    for backend in BACKENDS.iter().filter(|backend| (backend.has_gpu)()) {
        for ordinal in 0..(backend.count)().max(1) {
            match (backend.open)(Some(ordinal)) {
                Ok(device) if device.info().kind == DeviceKind::DiscreteGpu => return Ok(device),
                Ok(device) if device.info().kind == DeviceKind::IntegratedGpu => {
                    _ = integrated.get_or_insert(device)
                }
                Ok(_) => {}
                Err(why) => {
                    static WARNED: Once = Once::new();
                    WARNED.call_once(|| {
                        crate::backend::warn(&format_args!("a GPU is left unused: {why}"))
                    });
                }
            }
        }
    }
    integrated.map_or_else(|| open_device("cpu"), Ok)
}
