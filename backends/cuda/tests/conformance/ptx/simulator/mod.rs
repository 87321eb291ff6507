//! A device that runs the text of our PTX, by the rules of NVIDIA's manual.
//!
//! It knows only the instructions that we print, and shares no code with the printer or the IR. Where the
//! manual leaves something open it is unkind: memory and registers start as junk, a copy happens as late
//! as it may, and `neg` loses a NaN's bits. It shows what the PTX means, and nothing of what an assembler
//! or a GPU makes of that.

mod arithmetic;
mod engine;
mod group;
mod parse;
mod thread;
mod warp;

use gridlane_core::backend::{Dispatch, Handle, Kernel, Transfer, host};
use gridlane_core::{AnyDevice, Device, DeviceInfo, DeviceKind, Result};
use gridlane_cuda::SmTarget;
use gridlane_driver::tensor_map;

use self::parse::Module;

#[derive(Clone)]
pub struct Simulator {
    target: SmTarget,
    info: DeviceInfo,
}

impl Simulator {
    pub fn new(target: SmTarget) -> Self {
        let mut info = target.info();
        info.id = format!("simulated {target}");
        info.kind = DeviceKind::SoftwareGpu;
        info.limits.memory_bytes = host::memory_bytes().unwrap_or(info.limits.memory_bytes);
        Self { target, info }
    }
}

// SAFETY: the host's helpers and the simulator do all the work, before returning. It touches the memory
// that the PTX says, which is what these tests are to show to be right.
unsafe impl Device for Simulator {
    fn info(&self) -> &DeviceInfo {
        &self.info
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

    fn compile(&self, kernel: &Kernel) -> Result<Handle> {
        let source = self.target.ptx(kernel)?;
        Ok(Handle::new(Module::parse(
            &source.text,
            source.dynamic_shared_bytes,
        )))
    }

    unsafe fn launch(
        &self,
        _stream: &Handle,
        program: &Handle,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        let module = program.get::<Module>()?;
        let mut params = Vec::new();
        for &binding in dispatch.buffers() {
            params.extend((host::pointer(binding)?.expose_provenance() as u64).to_le_bytes());
        }
        params.extend(dispatch.words().iter().flat_map(|word| word.to_le_bytes()));
        for (buffer, map) in tensor_map::of_kernel(dispatch.kernel().ir()) {
            let address = host::pointer(dispatch.buffers()[buffer])?.expose_provenance() as u64;
            let [rows, cols, pitch] = map.dimensions.map(|it| it.among(dispatch.words()));
            params.resize(params.len().next_multiple_of(64), 0);
            params.extend(engine::encode([
                address,
                rows,
                cols,
                pitch,
                map.element.bytes(),
                map.box_shape[0].into(),
                map.box_shape[1].into(),
                map.is_swizzled().into(),
            ]));
        }
        assert_eq!(params.len(), module.param_bytes);
        assert_eq!(dispatch.kernel().threads(), Some(module.threads));
        let [width, height, depth] = dispatch.grid();
        for z in 0..depth {
            for y in 0..height {
                (0..width).for_each(|x| group::run(module, &params, [x, y, z]));
            }
        }
        Ok(())
    }
}
