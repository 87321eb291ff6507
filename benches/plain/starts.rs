//! Times each kernel's first launch, from the call until its code is loaded.

use std::time::{Duration, Instant};

use gridlane::prelude::*;
use gridlane_codegen::schedule::Choice;
use gridlane_conformance::{Double, Idle};
use gridlane_cuda::SmTarget;

use crate::case::{Case, Sizes};
use crate::data::Memory;
use crate::job::{Launcher, Version};
use crate::{Result, cuda};

/// Gives the names of the cases that failed. `device` may be an architecture such as `sm_90`.
pub fn measure(cases: &[Case], device: Option<&str>) -> Result<Vec<String>> {
    let device = match (device, device.and_then(SmTarget::parse)) {
        (_, Some(target)) => only_compiling(target),
        (Some(name), None) => cuda::open(name)?,
        (None, _) => default_device()?,
    };
    let mut memory = Memory::unfilled(device);
    let (mut times, mut failed) = (Vec::new(), Vec::new());
    for case in cases {
        match first_launch(case, &mut memory) {
            Ok(time) => times.push((time, case.name())),
            Err(why) => println!("{}: FAILED: {why}", failed.push_mut(case.name())),
        }
    }
    times.sort();
    for (time, name) in &times {
        println!("{name:20} {:8.2} ms", time.as_secs_f64() * 1e3);
    }
    if let (Some((median, _)), Some((most, _))) = (times.get(times.len() / 2), times.last()) {
        println!(
            "On {}, the median is {median:.2?} and the longest {most:.2?}.",
            memory.device()
        );
    }
    Ok(failed)
}

fn first_launch(case: &Case, memory: &mut Memory) -> Result<Duration> {
    case.with_job(memory, Sizes::Gpu, |job, memory| {
        memory.device().synchronize()?;
        let start = Instant::now();
        // The inputs are zeros, which a kernel need not be able to run on.
        let launch = || job.launch(Version::AsWritten, &Launcher::new(Choice::Best, 1));
        gridlane::precompile(memory.device(), launch)?;
        Ok(start.elapsed())
    })
}

/// A device that does all that CUDA's does with a new kernel, but for handing it to the driver.
fn only_compiling(target: SmTarget) -> AnyDevice {
    let double = Double::new(&Idle::new(target.info()), "compiling");
    double
        .watching(move |kernel| target.ptx(kernel).map(drop))
        .to_any()
}
