//! Times plain kernels beside their peers, and checks every output.
//!
//! `benches/README.md` lists the options, and tells how to add a kernel.

mod case;
mod compare;
mod cuda;
mod data;
mod dump;
mod gradients;
mod job;
mod kernels;
mod measure;
mod multiversion;
mod options;
mod overhead;
mod peer;
mod pocl;
mod race;
mod random;
mod report;
mod sets;
mod starts;
mod sweep;
mod table;
mod transfers;

use std::process::ExitCode;
use std::time::Instant;

use gridlane::prelude::*;

use case::Case;
use data::Memory;
use measure::Peers;
use options::Options;
use report::{Role, Row};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            eprintln!("error: {why}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let options = Options::parse(std::env::args().skip(1))?;
    let cases = options.select(Case::all());
    let failed = match &options.dump {
        Some(folder) => dump::write(&cases, folder, options.times_gradients)?,
        None if options.times_starts => starts::measure(&cases, options.device.as_deref())?,
        None if options.times_gradients => gradients::measure(&cases, &options)?,
        None => measure_all(&cases, &options)?,
    };
    if failed.is_empty() {
        Ok(())
    } else {
        Err(format!("these failed: {}", failed.join(", ")).into())
    }
}

/// Gives the names of what failed.
fn measure_all(cases: &[Case], options: &Options) -> Result<Vec<String>> {
    let start = Instant::now();
    let device = match &options.device {
        Some(name) => open_device(name)?,
        None => default_device()?,
    };
    println!(
        "{device}, with {} threads on the host",
        rayon::current_num_threads()
    );
    let (mut memory, peers) = match cuda::ordinal(&device) {
        Some(ordinal) if !options.is_small => (
            Memory::shared_with_cuda(CudaDevice::new(ordinal)?),
            Peers::cuda(ordinal, &device.info().target, cases)?,
        ),
        _ => (Memory::mirrored(device), Peers::host()),
    };

    let second = options.versus.as_deref().map(cuda::open).transpose()?;
    let mut second = second.map(Memory::mirrored);

    let mut rows = Vec::new();
    for case in cases {
        let row = Row {
            case: *case,
            outcome: measure::measure(case, &mut memory, second.as_mut(), &peers, options),
        };
        table::print_progress(&row);
        rows.push(row);
    }
    let failed_rows = rows.iter().filter(|row| !row.failures().is_empty());
    let mut failed: Vec<String> = failed_rows.map(|row| row.case.name()).collect();
    if options.is_small {
        return Ok(failed);
    }

    let mut attempt = |name: &str, measure: &dyn Fn() -> Result<()>| {
        if let Some(Err(why)) = options.wants(name).then(measure) {
            println!("{name} FAILED: {why}");
            failed.push(name.to_owned());
        }
    };
    let (device, cuda) = (memory.device(), peers.driver());
    attempt(options::LAUNCH, &|| overhead::measure(&memory, cuda));
    if let Some(cuda) = cuda {
        attempt(options::TRANSFERS, &|| transfers::measure(device, cuda));
    }
    let versus = second.map(|_| Role::Versus);
    table::print(&rows, &[peers.roles(), versus.as_slice()].concat());
    println!("The run took {:.0?}.", start.elapsed());
    Ok(failed)
}
