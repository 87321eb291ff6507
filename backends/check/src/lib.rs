//! The checking back end of gridlane: the reference interpreter, watching for races.

mod checker;
mod element;
#[cfg(test)]
mod pipelines;
mod shadow;

use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use gridlane_core::backend::{Dispatch, Handle, Kernel, Strategy, Transfer, host};
use gridlane_core::{AnyDevice, Device, DeviceInfo, DeviceKind, Error, Result};
use gridlane_ir::ir::Chain;

use checker::Checker;

/// Runs any kernel, unoptimised, and finds what other devices would let pass.
///
/// `launch` returns a race as [`Error::Race`], and a spin-wait as [`Error::Fault`]. Integer overflow,
/// and a partial workgroup's read of shared memory that nothing wrote, each give one warning for each
/// line on standard error. It can also [stop at a NaN](Self::stopping_at_nan).
#[derive(Clone)]
pub struct CheckDevice(Arc<Inner>);

struct Inner {
    info: DeviceInfo,
    stops_at_nan: bool,
    warnings: Mutex<Vec<Warning>>,
}

/// Something that a kernel did which is defined, but seldom meant.
struct Warning {
    /// What and where. It is given once.
    subject: String,
    /// Which item did it first.
    detail: String,
    /// How that item came to the line.
    chain: Chain,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}){}", self.subject, self.detail, self.chain)
    }
}

fn info(id: &str, subgroup_size: usize) -> DeviceInfo {
    let mut info = DeviceInfo::new(id, "checking interpreter", DeviceKind::Interpreter);
    info.target = "interpreter".to_owned();
    info.subgroup_size = subgroup_size;
    (info.has_subgroup_barrier, info.has_vector_updates) = (true, true);
    // The most that any GPU has, so that whatever runs elsewhere can be checked.
    info.limits.shared_bytes = 256 << 10;
    info.limits.memory_bytes = host::memory_bytes().unwrap_or(info.limits.memory_bytes);
    info
}

impl CheckDevice {
    /// The device `check`, whose subgroups have 32 lanes.
    pub fn new() -> Self {
        static DEVICE: LazyLock<CheckDevice> =
            LazyLock::new(|| CheckDevice::with_info(info("check", 32), false));
        DEVICE.clone()
    }

    /// The device `check` or `check:64`, whose subgroups have 32 or 64 lanes.
    pub fn with_subgroup_size(lanes: usize) -> Result<Self> {
        static WIDE: LazyLock<CheckDevice> =
            LazyLock::new(|| CheckDevice::with_info(info("check:64", 64), false));
        match lanes {
            32 => Ok(Self::new()),
            64 => Ok(WIDE.clone()),
            _ => Err(Error::unavailable(
                format!("check:{lanes}"),
                "its subgroups have 32 or 64 lanes",
            )),
        }
    }

    /// The device `check:nan` or `check:64:nan`, whose subgroups are as large as this one's. It is
    /// another device, with arrays of its own.
    ///
    /// It traces each NaN and infinity that arithmetic makes. When one is stored in an array or cast to
    /// an integer, `launch` returns an [`Error::Fault`] with the line, the item and the operands of
    /// the operation that made it.
    pub fn stopping_at_nan(&self) -> Self {
        static NARROW: LazyLock<CheckDevice> =
            LazyLock::new(|| CheckDevice::with_info(info("check:nan", 32), true));
        static WIDE: LazyLock<CheckDevice> =
            LazyLock::new(|| CheckDevice::with_info(info("check:64:nan", 64), true));
        match self.0.info.subgroup_size {
            64 => WIDE.clone(),
            _ => NARROW.clone(),
        }
    }

    /// A device that interprets kernels as the compiler leaves them for another kind of device, to
    /// test the compiler. `adjust` may change its limits.
    #[doc(hidden)]
    pub fn playing(id: &str, strategy: Strategy, adjust: impl FnOnce(&mut DeviceInfo)) -> Self {
        let mut info = info(id, 32);
        info.strategy = strategy;
        adjust(&mut info);
        Self::with_info(info, false)
    }

    fn with_info(info: DeviceInfo, stops_at_nan: bool) -> Self {
        Self(Arc::new(Inner {
            info,
            stops_at_nan,
            warnings: Mutex::default(),
        }))
    }

    /// The warnings that it has given in this process.
    pub fn warnings(&self) -> Vec<String> {
        self.0
            .warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .map(Warning::to_string)
            .collect()
    }

    fn warn(&self, warning: Warning) {
        let mut given = self
            .0
            .warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if given
            .iter()
            .all(|earlier| earlier.subject != warning.subject)
        {
            gridlane_core::backend::warn(&warning);
            given.push(warning);
        }
    }
}

impl Default for CheckDevice {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for CheckDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CheckDevice").field(&self.0.info.id).finish()
    }
}

// SAFETY: the host's helpers and the reference interpreter do all the work, before returning.
unsafe impl Device for CheckDevice {
    fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    fn to_any(&self) -> AnyDevice {
        AnyDevice::new(self.clone())
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        Ok(host::allocate(bytes))
    }

    unsafe fn transfer(&self, _stream: &Handle, transfer: Transfer<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { host::transfer(transfer) }
    }

    fn compile(&self, _kernel: &Kernel) -> Result<Handle> {
        Ok(Handle::new(()))
    }

    unsafe fn launch(
        &self,
        _stream: &Handle,
        _program: &Handle,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        let mut checker = Checker::new(dispatch, self.0.stops_at_nan);
        // SAFETY: the caller's promise.
        let outcome = unsafe { host::interpret(dispatch, &mut checker, None) };
        checker
            .warnings
            .into_iter()
            .for_each(|warning| self.warn(warning));
        outcome
    }
}
