//! The driver's compiler of PTX.
//!
//! PTX is loaded as a library, since threads can compile libraries side by side. With driver 580, eight threads
//! that load modules are no faster than one.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::ptr::{null, null_mut, without_provenance_mut};
use std::time::SystemTime;

use cudarc::driver::sys::{CUjit_option as JitOption, CUjitInputType};
use gridlane_driver::{Module, Raw, Status, functions};

use crate::driver::Driver;

const LOG_BYTES: usize = 16 << 10;
/// The options that give a log's buffer and its size.
const ERRORS: [JitOption; 2] = [
    JitOption::CU_JIT_ERROR_LOG_BUFFER,
    JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
];
const REPORT: [JitOption; 2] = [
    JitOption::CU_JIT_INFO_LOG_BUFFER,
    JitOption::CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
];

functions! {
    /// The calls that take PTX.
    pub struct Jit {
        fn cuLibraryLoadData(*mut Raw, *const c_void, *mut JitOption, *mut Raw, c_uint, Raw, *mut Raw, c_uint);
        fn cuLibraryGetModule(*mut Raw, Raw);
        fn cuLibraryUnload(Raw);
        fn cuModuleLoadDataEx(*mut Raw, *const c_void, c_uint, *mut JitOption, *mut Raw);
        fn cuLinkCreate_v2(c_uint, *mut JitOption, *mut Raw, *mut Raw);
        fn cuLinkAddData_v2(
            Raw, CUjitInputType, *const c_void, usize, *const c_char, c_uint, *mut JitOption, *mut Raw
        );
        fn cuLinkComplete(Raw, *mut *const u8, *mut usize);
        fn cuLinkDestroy(Raw);
    }
}

impl Driver {
    /// Compiles PTX for the current context. What the compiler objects to goes in `log`.
    ///
    /// # Safety
    ///
    /// The text ends in a NUL.
    pub unsafe fn load_ptx(&self, text: &[u8], log: &mut String) -> Result<Module, Status> {
        let (jit, start) = (&self.jit, text.as_ptr().cast());
        let (mut library, mut raw) = (null_mut(), null_mut());
        // SAFETY: the caller's promise. There are no options, and a library that is unloaded is not used again.
        unsafe {
            let mut status = (jit.cuLibraryLoadData)(
                &mut library,
                start,
                null_mut(),
                null_mut(),
                0,
                null_mut(),
                null_mut(),
                0,
            );
            if status == 0 {
                status = (jit.cuLibraryGetModule)(&mut raw, library);
                if status == 0 {
                    return Ok(Module {
                        raw,
                        owner: library,
                        unload: jit.cuLibraryUnload,
                    });
                }
                (jit.cuLibraryUnload)(library);
            }
            // A library may be compiled again for a later context, so it cannot be given a log.
            *log += self.log_of(text, ERRORS).trim_end();
            Err(status)
        }
    }

    /// Compiles PTX only for one of the compiler's logs.
    ///
    /// # Safety
    ///
    /// The text ends in a NUL.
    unsafe fn log_of(&self, text: &[u8], [buffer, size]: [JitOption; 2]) -> String {
        let (mut log, mut module) = (vec![0u8; LOG_BYTES], null_mut());
        let mut options = [buffer, size, JitOption::CU_JIT_LOG_VERBOSE];
        // A number stands in the place of a pointer. The last byte is left as a terminator.
        let [room, verbose] = [LOG_BYTES - 1, 1].map(without_provenance_mut);
        let mut values = [log.as_mut_ptr().cast(), room, verbose];
        let (count, start) = (options.len() as c_uint, text.as_ptr().cast());
        // SAFETY: the caller's promise. Each option has its value, and the log has the room that they say.
        unsafe {
            let load = self.jit.cuModuleLoadDataEx;
            if load(
                &mut module,
                start,
                count,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            ) == 0
            {
                (self.api.unload_module)(module);
            }
        }
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        log.to_string_lossy().into_owned()
    }

    /// A cubin of PTX for a GPU, and the assembler's report on the code that a launch gets.
    ///
    /// Only the driver's linker gives out a cubin. Its code is relocatable, and may take a few more registers.
    pub fn assemble(&self, ordinal: usize, ptx: &str) -> Result<(Vec<u8>, String), String> {
        let check = |status| self.check("assemble the kernel", status);
        check(self.make_current(&self.primary_context(ordinal)?))?;
        // There is no report on a text that the driver has cached.
        let text = format!("{ptx}// {:?}\n\0", SystemTime::now());
        let (jit, start, kind) = (
            &self.jit,
            text.as_ptr().cast(),
            CUjitInputType::CU_JIT_INPUT_PTX,
        );
        let (mut link, mut code, mut len, name) = (null_mut(), null(), 0, c"kernel".as_ptr());
        // SAFETY: the text ends in a NUL. The code is the link's, and is copied before that is destroyed.
        unsafe {
            check((jit.cuLinkCreate_v2)(0, null_mut(), null_mut(), &mut link))?;
            let added = (jit.cuLinkAddData_v2)(
                link,
                kind,
                start,
                text.len(),
                name,
                0,
                null_mut(),
                null_mut(),
            );
            let linked = check(added)
                .and_then(|()| check((jit.cuLinkComplete)(link, &mut code, &mut len)))
                .map(|()| std::slice::from_raw_parts(code, len).to_vec());
            (jit.cuLinkDestroy)(link);
            Ok((linked?, self.log_of(text.as_bytes(), REPORT)))
        }
    }
}
