//! The CUDA driver.
//!
//! cudarc names the constants. The calls go through our own tables, because cudarc's panic when a
//! function is missing, return an enum that lacks newer drivers' codes, and are linked in whichever way
//! the final program chooses.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use cudarc::driver::sys::{CUdevice_attribute as Attribute, CUfunction_attribute};
use gridlane_core::{DeviceInfo, DeviceKind};
use gridlane_driver::tensor_map::{Encoded, Matrices};
use gridlane_driver::{Address, Api, Raw, Status, functions};
use libloading::Library;

use crate::SmTarget;
use crate::jit::Jit;

const CURE: &str = "Install NVIDIA's driver, version 525 or later";

/// The driver installs the first. The second is for a system that has only that link.
const LIBRARY_NAMES: &[&str] = match cfg!(windows) {
    true => &["nvcuda.dll"],
    false => &["libcuda.so.1", "libcuda.so"],
};

functions! {
    /// The calls that HIP does not share.
    struct Setup {
        fn cuInit(c_uint);
        fn cuDriverGetVersion(*mut c_int);
        fn cuGetErrorString(Status, *mut *const c_char);
        fn cuDeviceGetCount(*mut c_int);
        fn cuDeviceGet(*mut c_int, c_int);
        fn cuDeviceGetName(*mut c_char, c_int, c_int);
        fn cuDeviceGetAttribute(*mut c_int, Attribute, c_int);
        fn cuDeviceTotalMem_v2(*mut usize, c_int);
        fn cuDevicePrimaryCtxRetain(*mut Raw, c_int);
        fn cuCtxSetCurrent(Raw);
        fn cuCtxEnablePeerAccess(Raw, c_uint);
        fn cuMemcpyPeerAsync(Address, Raw, Address, Raw, usize, Raw);
        fn cuFuncSetAttribute(Raw, CUfunction_attribute, c_int);
        fn cuTensorMapEncodeTiled(
            *mut Encoded, c_uint, c_uint, Address, *const u64, *const u64, *const u32, *const u32,
            c_uint, c_uint, c_uint, c_uint
        );
    }
}

fn symbol(field: &'static str) -> &'static str {
    match field {
        "allocate" => "cuMemAlloc_v2",
        "free" => "cuMemFree_v2",
        "upload" => "cuMemcpyHtoDAsync_v2",
        "download" => "cuMemcpyDtoHAsync_v2",
        "copy" => "cuMemcpyAsync",
        "set_bytes" => "cuMemsetD8Async",
        "load_module" => "cuModuleLoadData",
        "unload_module" => "cuModuleUnload",
        "get_function" => "cuModuleGetFunction",
        "launch" => "cuLaunchKernel",
        "create_stream" => "cuStreamCreateWithPriority",
        "destroy_stream" => "cuStreamDestroy_v2",
        "finish_stream" => "cuStreamSynchronize",
        "stream_wait" => "cuStreamWaitEvent",
        "create_event" => "cuEventCreate",
        "destroy_event" => "cuEventDestroy_v2",
        "record_event" => "cuEventRecord",
        "finish_event" => "cuEventSynchronize",
        "elapsed_ms" => "cuEventElapsedTime",
        "allocate_pinned" => "cuMemHostAlloc",
        "free_pinned" => "cuMemFreeHost",
        "allocate_unified" => "cuMemAllocManaged",
        "begin_capture" => "cuStreamBeginCapture_v2",
        "end_capture" => "cuStreamEndCapture",
        "capture_status" => "cuStreamIsCapturing",
        "exchange_capture_mode" => "cuThreadExchangeStreamCaptureMode",
        "destroy_graph" => "cuGraphDestroy",
        "instantiate" => "cuGraphInstantiateWithFlags",
        "destroy_instance" => "cuGraphExecDestroy",
        "launch_instance" => "cuGraphLaunch",
        named_as_it_is => named_as_it_is,
    }
}

/// A device's primary context, the one that other CUDA libraries use too. It is never released.
pub struct Context(pub Raw);

// SAFETY: a context may be current on any number of threads.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// What the driver says of a GPU.
pub struct Description {
    pub target: SmTarget,
    pub info: DeviceInfo,
    pub has_unified_memory: bool,
}

/// The driver, initialised.
pub struct Driver {
    pub api: Api,
    pub jit: Jit,
    setup: Setup,
    pub count: usize,
    /// That of the newest CUDA that it runs.
    /// The major and the minor version of the newest CUDA that it runs.
    pub release: (i32, i32),
}

impl Driver {
    pub fn get() -> Result<&'static Self, String> {
        static DRIVER: LazyLock<Result<Driver, String>> = LazyLock::new(Driver::load);
        DRIVER.as_ref().map_err(String::clone)
    }

    fn load() -> Result<Self, String> {
        // SAFETY: loading the driver runs only NVIDIA's initialisers.
        let open = |name: &&str| unsafe { Library::new(*name) }.ok();
        let Some(library) = LIBRARY_NAMES.iter().find_map(open) else {
            return Err(format!("the CUDA driver's library was not found. {CURE}"));
        };
        let library = &*Box::leak(Box::new(library));
        // SAFETY: the signatures are those of cuda.h.
        let (api, jit, setup) = unsafe {
            (
                Api::load(library, symbol),
                Jit::load(library, symbol),
                Setup::load(library, symbol),
            )
        };
        let too_old = |why| format!("the CUDA driver is too old: {why}. {CURE}");
        let mut driver = Self {
            api: api.map_err(too_old)?,
            jit: jit.map_err(too_old)?,
            setup: setup.map_err(too_old)?,
            count: 0,
            release: (0, 0),
        };
        let (mut count, mut version) = (0, 0);
        // SAFETY: each pointer is to something that is there to be written.
        unsafe {
            driver.check("start", (driver.setup.cuInit)(0)).map_err(|why| {
                format!("{why}. See that `nvidia-smi` lists the GPU, and that CUDA_VISIBLE_DEVICES does not hide it")
            })?;
            driver.check(
                "count its GPUs",
                (driver.setup.cuDeviceGetCount)(&mut count),
            )?;
            driver.check(
                "tell its version",
                (driver.setup.cuDriverGetVersion)(&mut version),
            )?;
        }
        driver.count = count.try_into().unwrap_or(0);
        driver.release = (version / 1000, version % 1000 / 10);
        if driver.release.0 < 12 {
            return Err(format!(
                "the driver runs CUDA {} only, and 12 is needed. {CURE}",
                driver.release.0
            ));
        }
        Ok(driver)
    }

    pub fn describe(&self, status: Status) -> String {
        let mut text = null();
        // SAFETY: `text` is there to be written.
        if unsafe { (self.setup.cuGetErrorString)(status, &mut text) } != 0 || text.is_null() {
            return "an unknown error".to_owned();
        }
        // SAFETY: the driver gave a static C string.
        unsafe { CStr::from_ptr(text) }
            .to_string_lossy()
            .into_owned()
    }

    pub fn check(&self, what: &str, status: Status) -> Result<(), String> {
        match status {
            0 => Ok(()),
            _ => Err(format!(
                "the CUDA driver could not {what}: {} (error {status})",
                self.describe(status)
            )),
        }
    }

    fn device(&self, ordinal: usize) -> Result<c_int, String> {
        if ordinal >= self.count {
            return Err(format!(
                "the CUDA driver shows {} GPUs, numbered from 0",
                self.count
            ));
        }
        let mut device = 0;
        // SAFETY: `device` is there to be written.
        self.check("find the GPU", unsafe {
            (self.setup.cuDeviceGet)(&mut device, ordinal as c_int)
        })?;
        Ok(device)
    }

    pub fn describe_device(&self, ordinal: usize) -> Result<Description, String> {
        let device = self.device(ordinal)?;
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: `value` is there to be written.
            let status =
                unsafe { (self.setup.cuDeviceGetAttribute)(&mut value, attribute, device) };
            self.check("describe the GPU", status)
                .map(|()| value.unsigned_abs())
        };
        let (mut name, mut memory) = ([0u8; 256], 0);
        // SAFETY: both are there to be written, and the name's last byte stays 0.
        unsafe {
            self.check(
                "name the GPU",
                (self.setup.cuDeviceGetName)(name.as_mut_ptr().cast(), 255, device),
            )?;
            self.check(
                "size the GPU's memory",
                (self.setup.cuDeviceTotalMem_v2)(&mut memory, device),
            )?;
        }
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let target = SmTarget(
            10 * major + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        );

        let mut info = target.info();
        info.name = CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        if attribute(Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0 {
            info.kind = DeviceKind::IntegratedGpu;
        }
        info.limits.memory_bytes = memory as u64;
        info.limits.shared_bytes =
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?.into();
        let units = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let resident = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        info.saturation = 3 * u64::from(units) * u64::from(resident);

        let optional = |name| attribute(name).unwrap_or(0);
        let hardware = &mut info.hardware;
        hardware.compute_units = units;
        hardware.clock_khz = optional(Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
        hardware.memory_clock_khz = optional(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
        hardware.memory_bus_bits = optional(Attribute::CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
        hardware.l2_bytes = optional(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE).into();
        let concurrent = optional(Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
        Ok(Description {
            target,
            info,
            has_unified_memory: concurrent != 0,
        })
    }

    pub fn primary_context(&self, ordinal: usize) -> Result<Context, String> {
        let (device, mut context) = (self.device(ordinal)?, null_mut());
        // SAFETY: `context` is there to be written.
        self.check("open the GPU", unsafe {
            (self.setup.cuDevicePrimaryCtxRetain)(&mut context, device)
        })?;
        Ok(Context(context))
    }

    #[inline]
    pub fn make_current(&self, context: &Context) -> Status {
        // SAFETY: the context is never released.
        unsafe { (self.setup.cuCtxSetCurrent)(context.0) }
    }

    /// # Safety
    ///
    /// Each address is of its context, with room for the bytes. The first is current, and has the stream.
    pub unsafe fn copy_between(
        &self,
        [(ours, to), (theirs, from)]: [(&Context, Address); 2],
        bytes: usize,
        stream: Raw,
    ) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            // It fails if that is done already, or if the GPUs have no link; the driver then stages.
            (self.setup.cuCtxEnablePeerAccess)(theirs.0, 0);
            (self.setup.cuMemcpyPeerAsync)(to, ours.0, from, theirs.0, bytes, stream)
        }
    }

    /// The third axis steps by 16 bytes, so that a kernel can choose where its matrix starts.
    pub fn encode_map(&self, matrices: Matrices, encoded: &mut Encoded) -> Status {
        use cudarc::driver::sys::*;
        let ([rows, cols], [box_rows, box_cols]) = (matrices.shape, matrices.box_shape);
        // The engine only moves bits, so any type of the right size serves.
        let element = match matrices.element_bytes {
            1 => CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT8,
            2 => CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT16,
            4 => CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT32,
            _ => CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT64,
        };
        let swizzle = match matrices.is_swizzled {
            true => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_128B,
            false => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_NONE,
        };
        // SAFETY: each list is as long as three axes demand. The driver only computes, and checks the numbers.
        unsafe {
            (self.setup.cuTensorMapEncodeTiled)(
                encoded,
                element as c_uint,
                3,
                matrices.address,
                [cols, rows, 1 << 31].as_ptr(),
                [matrices.row_bytes, 16].as_ptr(),
                [box_cols, box_rows, 1].as_ptr(),
                [1; 3].as_ptr(),
                CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE as c_uint,
                swizzle as c_uint,
                CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B as c_uint,
                CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE as c_uint,
            )
        }
    }

    /// # Safety
    ///
    /// The function is loaded.
    pub unsafe fn allow_shared(&self, function: Raw, bytes: u32) -> Status {
        let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the caller's promise.
        unsafe { (self.setup.cuFuncSetAttribute)(function, attribute, bytes as c_int) }
    }
}
