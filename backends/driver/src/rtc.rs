//! Calls a run-time compiler.

use std::ffi::{CString, c_char, c_int};
use std::ptr::{null, null_mut};

use gridlane_core::{Error, Result};

use crate::{Raw, functions};

functions! {
    /// The calls that compile a program.
    pub struct Rtc {
        fn version(*mut c_int, *mut c_int);
        fn create(*mut Raw, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char);
        fn destroy(*mut Raw);
        fn compile(Raw, c_int, *const *const c_char);
    }
}

functions! {
    /// The calls that fetch one of a program's outputs, such as its log or its code.
    pub struct Output {
        fn size(Raw, *mut usize);
        fn get(Raw, *mut c_char);
    }
}

/// What a compiler gives.
pub struct Compiled {
    /// A module's image.
    pub code: Vec<u8>,
    /// What it said.
    pub log: String,
}

impl Output {
    /// Finds the pair whose functions have these names.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    pub unsafe fn named(
        library: &'static libloading::Library,
        size: &'static str,
        get: &'static str,
    ) -> Result<Self, String> {
        // SAFETY: the caller's promise.
        unsafe { Self::load(library, |field| if field == "size" { size } else { get }) }
    }

    /// # Safety
    ///
    /// The program is this library's.
    unsafe fn fetch(&self, program: Raw) -> Option<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the caller's promise.
        (unsafe { (self.size)(program, &mut size) } == 0).then_some(())?;
        // One version of hiprtc writes a terminator that it does not count.
        let mut bytes = vec![0u8; size + 1];
        // SAFETY: there is room for the size that it gave.
        (size == 0 || unsafe { (self.get)(program, bytes.as_mut_ptr().cast()) } == 0)
            .then_some(())?;
        bytes.truncate(size);
        Some(bytes)
    }
}

impl Rtc {
    /// The compiler's major and minor version.
    pub fn major_minor(&self) -> Option<(i32, i32)> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both are there to be written.
        (unsafe { (self.version)(&mut major, &mut minor) } == 0).then_some((major, minor))
    }

    /// Compiles a kernel's source.
    ///
    /// # Safety
    ///
    /// `log` and `code` are of this table's library.
    pub unsafe fn run(
        &self,
        kernel: &str,
        source: &str,
        options: &[&str],
        log: &Output,
        code: &Output,
    ) -> Result<Compiled> {
        let c_string = |text: &str| {
            CString::new(text).map_err(|_| Error::compile(kernel, "the source holds a NUL"))
        };
        let source = c_string(source)?;
        let options = options
            .iter()
            .copied()
            .map(c_string)
            .collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let mut program = null_mut();
        // SAFETY: the strings outlive the program, which is used only between its making and its end.
        let (status, log, code) = unsafe {
            let status = (self.create)(
                &mut program,
                source.as_ptr(),
                c"kernel.cu".as_ptr(),
                0,
                null(),
                null(),
            );
            if status != 0 {
                return Err(Error::compile(
                    kernel,
                    format!("the compiler did not start (error {status})"),
                ));
            }
            let status = (self.compile)(program, options.len() as c_int, options.as_ptr());
            let outputs = (
                status,
                log.fetch(program),
                (status == 0).then(|| code.fetch(program)).flatten(),
            );
            (self.destroy)(&mut program);
            outputs
        };
        let log = String::from_utf8_lossy(&log.unwrap_or_default())
            .trim_end_matches(['\0', '\n'])
            .to_owned();
        match code.filter(|code| !code.is_empty()) {
            Some(code) => Ok(Compiled { code, log }),
            None => Err(Error::compile(kernel, format!("{log}\n(error {status})"))),
        }
    }
}
