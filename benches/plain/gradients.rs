//! Times reverse mode, with respect to all of a kernel's arrays of floats, beside the kernel itself.

use std::cell::Cell;
use std::time::Duration;

use gridlane::DeviceKind;
use gridlane::prelude::*;
use gridlane_codegen::schedule::Choice;

use crate::case::{Case, Sizes};
use crate::data::Memory;
use crate::job::{AnyJob, Launcher, Version};
use crate::options::Options;
use crate::race::{on_device, race};
use crate::sweep::sweep;
use crate::{Result, cuda};

/// A kernel whose loop outgrows a tape tries the next, as its fault advises.
const TAPES: [Option<u32>; 3] = [None, Some(1024), Some(4096)];

/// Gives the names of the cases that failed for any cause but a refusal or a full tape. At small sizes it
/// compares with finite differences, and times nothing.
pub fn measure(cases: &[Case], options: &Options) -> Result<Vec<String>> {
    let device = options
        .device
        .as_deref()
        .map_or_else(default_device, open_device)?;
    let sizes = match device.info().kind {
        _ if options.is_small => Sizes::Small,
        DeviceKind::Cpu => Sizes::Cpu,
        _ => Sizes::Gpu,
    };
    let mut memory = match cuda::ordinal(&device) {
        Some(ordinal) => Memory::shared_with_cuda(CudaDevice::new(ordinal)?),
        None => Memory::mirrored(device),
    };
    let (mut ratios, mut failed) = (Vec::new(), Vec::new());
    for case in cases.iter().filter(|case| case.name() == case.kernel()) {
        let outcome = case.with_job(&mut memory, sizes, |job, memory| {
            let Some(inputs) = differentiate(job, memory.device())? else {
                return Ok("it does not take floats to floats".to_owned());
            };
            job.reset()?;
            if options.is_small {
                let check = |name: &String| Ok(format!("{name} {:.0e}", job.check_gradient(name)?));
                let errors = inputs.iter().map(check).collect::<Result<Vec<_>>>()?;
                return Ok(errors.join(", "));
            }
            let [own, reverse] = times(job, memory.device())?;
            if options.sweeps {
                let (name, launches) = (case.name() + "+gradient", Cell::new(0));
                sweep(&name, job, Version::Gradient, memory.device(), &launches)?;
            }
            let ratio = ratios.push_mut(reverse / own);
            Ok(format!(
                "{:.3} ms, and {ratio:.2} times that in reverse",
                1e3 * own
            ))
        });
        match outcome.map_err(|why| why.to_string()) {
            Ok(text) => println!("{}: {text}", case.name()),
            Err(why) if why.contains("differentiated") || why.contains("tape") => {
                println!("{}: {why}", case.name())
            }
            Err(why) => println!("{}: FAILED: {why}", failed.push_mut(case.name())),
        }
    }
    if !ratios.is_empty() {
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!(
            "On {}, the geometric mean of {} is {mean:.2}.",
            memory.device(),
            ratios.len()
        );
    }
    Ok(failed)
}

/// Gives the job a gradient with a tape that is long enough, and the names of its inputs.
fn differentiate(job: &dyn AnyJob, device: &AnyDevice) -> Result<Option<Vec<String>>> {
    let attempt = |tape| -> Result<_> {
        job.reset()?;
        let inputs = job.differentiate(tape)?;
        if inputs.is_some() {
            job.launch(Version::Gradient, &Launcher::new(Choice::Best, 1))?;
            device.synchronize()?;
        }
        Ok(inputs)
    };
    let [shorter @ .., longest] = TAPES;
    let is_full = |outcome: &Result<_>| {
        let why = outcome.as_ref().err();
        why.is_some_and(|why| why.to_string().contains("the tape has room"))
    };
    let mut outcomes = shorter.into_iter().map(attempt);
    outcomes
        .find(|it| !is_full(it))
        .unwrap_or_else(|| attempt(longest))
}

/// The kernel's time and its gradient's, in seconds.
fn times(job: &dyn AnyJob, device: &AnyDevice) -> Result<[f64; 2]> {
    let [own, mut gradient] = [Version::AsWritten, Version::Gradient].map(|version| {
        on_device(device, move || {
            job.launch(version, &Launcher::new(Choice::Best, 1))
        })
    });
    // Each run uses up the outputs' gradients.
    let reverse = Box::new(|runs| {
        let seeded = |_| job.seed().and_then(|()| gradient(1));
        (0..runs).map(seeded).sum::<Result<Duration>>()
    });
    let times = race(&mut [own, reverse])?;
    device.synchronize()?;
    Ok([times[0], times[1]])
}
