//! NVIDIA's run-time compiler.

use std::ffi::{OsString, c_int};
use std::fmt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use gridlane_core::backend::{Binary, cache};
use gridlane_core::{Error, Result};
use gridlane_driver::{Compiled, Output, Rtc, functions};
use libloading::Library;

use crate::{SmTarget, search};

/// The generated source does not compile with earlier releases.
const OLDEST_MAJOR: i32 = 12;
/// NVRTC 13 dropped the architectures before this one.
const OLDEST_TARGET_OF_13: SmTarget = SmTarget(75);

functions! {
    struct Architectures {
        fn nvrtcGetNumSupportedArchs(*mut c_int);
        fn nvrtcGetSupportedArchs(*mut c_int);
    }
}

pub struct Nvrtc {
    /// Its major and minor version.
    pub release: (i32, i32),
    rtc: Rtc,
    log: Output,
    cubin: Output,
    ptx: Output,
    /// Its version, and what else tells one build from another.
    identity: String,
    supported: Vec<SmTarget>,
    /// The options that only save time.
    shortcuts: Vec<&'static str>,
}

/// What the code has to run on.
#[derive(Clone, Copy)]
pub struct Needs {
    pub target: SmTarget,
    /// That of the newest CUDA that the driver runs, if the code is to be loaded.
    pub driver_major: Option<i32>,
}

impl Needs {
    /// The newest major release that can serve.
    fn best_major(self) -> i32 {
        match self.driver_major == Some(12) || self.target < OLDEST_TARGET_OF_13 {
            true => 12,
            false => 13,
        }
    }

    fn cure(self) -> String {
        let major = self.best_major();
        let wheel = match major {
            12 => "nvidia-cuda-nvrtc-cu12",
            _ => "nvidia-cuda-nvrtc",
        };
        format!(
            "Install NVRTC {major} with `pip install {wheel}`, `conda install cuda-nvrtc={major}` \
             or the CUDA toolkit, or set {} to its path",
            search::OVERRIDE
        )
    }
}

/// What NVRTC is asked to make.
#[derive(Debug, PartialEq)]
enum Architecture {
    /// Machine code, which any driver of NVRTC's major version loads, even an older one.
    Cubin(SmTarget),
    /// For a GPU that NVRTC does not know: PTX, which the driver compiles.
    Ptx(SmTarget),
}

impl Nvrtc {
    /// The first one that suits. Two GPUs of one process may need different releases.
    pub fn get(needs: Needs) -> Result<&'static Self, String> {
        static IN_USE: Mutex<Vec<&Nvrtc>> = Mutex::new(Vec::new());
        if search::is_switched_off() {
            return Err(format!("{} is `off`", search::OVERRIDE));
        }
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = in_use.iter().find(|known| known.check(needs).is_ok()) {
            return Ok(known);
        }
        let found = Box::leak(Box::new(Self::find(needs)?));
        Ok(in_use.push_mut(found))
    }

    fn find(needs: Needs) -> Result<Self, String> {
        let is_path = |value: &OsString| !(value.is_empty() || value.eq_ignore_ascii_case("on"));
        let variable = |name: &str| std::env::var_os(name).filter(is_path);
        let mut refusals = Vec::new();
        for path in search::candidates(needs.best_major(), &variable) {
            let loaded = Self::load(&path);
            let is_there = loaded.is_ok() || path.is_file();
            match loaded.and_then(|nvrtc| nvrtc.check(needs).map(|()| nvrtc)) {
                Ok(nvrtc) => return Ok(nvrtc),
                Err(why) if is_there => {
                    refusals.push(format!("{} is no use: {why}", path.display()));
                }
                Err(_) => {}
            }
        }
        let problem = match variable(search::OVERRIDE) {
            _ if !refusals.is_empty() => refusals.join("; "),
            Some(path) => format!(
                "NVRTC is not at {}, where {} points",
                path.display(),
                search::OVERRIDE
            ),
            None => "NVRTC, NVIDIA's run-time compiler, was not found".to_owned(),
        };
        Err(format!("{problem}. {}", needs.cure()))
    }

    fn check(&self, needs: Needs) -> Result<(), String> {
        let (major, minor) = self.release;
        let flaw = match needs.driver_major {
            _ if major < OLDEST_MAJOR => "is too old".to_owned(),
            // A driver loads the code of its own major release and of older ones.
            Some(driver) if major > driver => {
                format!("is newer than the driver, which runs CUDA {driver}")
            }
            _ => return self.architecture(needs.target).map(drop),
        };
        Err(format!("NVRTC {major}.{minor} {flaw}"))
    }

    fn load(path: &Path) -> Result<Self, String> {
        let open = |path: &Path| {
            // SAFETY: loading NVRTC runs only NVIDIA's initialisers.
            unsafe { Library::new(path) }.map(|library| &*Box::leak(Box::new(library)))
        };
        let library = open(path).map_err(|why| why.to_string())?;
        let symbol = |field| match field {
            "version" => "nvrtcVersion",
            "create" => "nvrtcCreateProgram",
            "destroy" => "nvrtcDestroyProgram",
            _ => "nvrtcCompileProgram",
        };
        // SAFETY: the signatures are those of nvrtc.h.
        let (rtc, architectures, log, cubin, ptx) = unsafe {
            (
                Rtc::load(library, symbol)?,
                Architectures::load(library, |name| name)?,
                Output::named(library, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog")?,
                Output::named(library, "nvrtcGetCUBINSize", "nvrtcGetCUBIN")?,
                Output::named(library, "nvrtcGetPTXSize", "nvrtcGetPTX")?,
            )
        };
        let (major, minor) = rtc.major_minor().ok_or("it does not tell its version")?;
        // NVRTC loads its other half by name, which fails if its folder is not on the loader's path.
        _ = open(&path.with_file_name(search::builtins_name(major, minor)));

        let mut count = 0;
        // SAFETY: `count` is there to be written.
        unsafe { (architectures.nvrtcGetNumSupportedArchs)(&mut count) };
        let mut supported = vec![0; count.try_into().unwrap_or(0)];
        // SAFETY: there is room for as many as it said.
        let status = (count > 0)
            .then(|| unsafe { (architectures.nvrtcGetSupportedArchs)(supported.as_mut_ptr()) });
        if status != Some(0) {
            return Err("it does not list its architectures".to_owned());
        }
        let supported = supported
            .into_iter()
            .map(|number| SmTarget(number.unsigned_abs()))
            .collect();
        // NVRTC does not tell its patch level, but the size of its file does.
        let size = std::fs::metadata(path).map_or(0, |metadata| metadata.len());
        Ok(Self {
            release: (major, minor),
            rtc,
            log,
            cubin,
            ptx,
            identity: format!("NVRTC {major}.{minor} {size}"),
            supported,
            shortcuts: shortcuts(major, minor),
        })
    }

    fn architecture(&self, target: SmTarget) -> Result<Architecture, String> {
        let (major, minor) = self.release;
        choose_architecture(&self.supported, target)
            .ok_or_else(|| format!("NVRTC {major}.{minor} no longer compiles for {target}"))
    }

    fn options(&self, kernel: &str, target: SmTarget) -> Result<(String, &Output)> {
        Ok(
            match self
                .architecture(target)
                .map_err(|why| Error::compile(kernel, why))?
            {
                // A cubin runs on no other architecture anyway, and `wgmma` needs the suffix.
                Architecture::Cubin(SmTarget(90)) => {
                    ("--gpu-architecture=sm_90a".to_owned(), &self.cubin)
                }
                Architecture::Cubin(target) => {
                    (format!("--gpu-architecture={target}"), &self.cubin)
                }
                Architecture::Ptx(target) => (
                    format!("--gpu-architecture=compute_{}", target.0),
                    &self.ptx,
                ),
            },
        )
    }

    fn run(
        &self,
        kernel: &str,
        source: &str,
        options: &[&str],
        output: &Output,
    ) -> Result<Compiled> {
        let options = [options, &self.shortcuts].concat();
        // SAFETY: all the tables are of one library.
        unsafe { self.rtc.run(kernel, source, &options, &self.log, output) }
    }

    /// The kernel's code, from the disk cache if it is there.
    pub fn cached(&self, kernel: &str, source: &str, target: SmTarget) -> Result<Vec<u8>> {
        let (architecture, output) = self.options(kernel, target)?;
        let compile = || Ok(self.run(kernel, source, &[&architecture], output)?.code);
        cache::compiled(&[&self.identity, &architecture, source], compile)
    }

    /// The kernel's code, with the assembler's report.
    pub fn measured(&self, kernel: &str, source: &str, target: SmTarget) -> Result<Binary> {
        let (architecture, output) = self.options(kernel, target)?;
        let Compiled { code, log } = self.run(
            kernel,
            source,
            &[&architecture, "--ptxas-options=-v"],
            output,
        )?;
        Ok(with_report(code, &log))
    }
}

/// Machine code, with what the assembler's log says of it.
pub fn with_report(code: Vec<u8>, log: &str) -> Binary {
    let before = |unit: &str| log.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
    Binary::new(code, before(" registers"), before(" bytes spill stores"))
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = self.release;
        write!(f, "NVRTC {major}.{minor}")
    }
}

impl SmTarget {
    /// Compiles a kernel's source afresh, and reports what it uses.
    pub fn compile(self, kernel: &str, source: &str) -> Result<Binary> {
        let unavailable = |reason| Error::unavailable(self.to_string(), reason);
        let needs = Needs {
            target: self,
            driver_major: None,
        };
        Nvrtc::get(needs)
            .map_err(unavailable)?
            .measured(kernel, source, self)
    }
}

/// We use none of the declarations that `--minimal` leaves out, and have a cache of our own.
fn shortcuts(major: i32, minor: i32) -> Vec<&'static str> {
    let since = [((12, 4), "--minimal"), ((12, 9), "--no-cache")];
    let known = since.iter().filter(|(first, _)| (major, minor) >= *first);
    known.map(|(_, option)| *option).collect()
}

fn choose_architecture(supported: &[SmTarget], target: SmTarget) -> Option<Architecture> {
    let nearest = supported
        .iter()
        .copied()
        .filter(|&known| known <= target)
        .max()?;
    Some(if nearest == target {
        Architecture::Cubin(target)
    } else {
        Architecture::Ptx(nearest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_gpu_gets_a_cubin_and_a_newer_one_gets_ptx() {
        let choose = |target| choose_architecture(&[75, 80, 90].map(SmTarget), SmTarget(target));
        assert_eq!(choose(80), Some(Architecture::Cubin(SmTarget(80))));
        assert_eq!(choose(120), Some(Architecture::Ptx(SmTarget(90))));
        assert_eq!(choose(70), None);
    }
}
