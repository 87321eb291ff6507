//! `gridlane conformance`

use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZero;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use gridlane::{AnyDevice, CheckDevice, Device};
use gridlane_conformance::random::derivatives::Counts;
use gridlane_conformance::{Outcome, Report, Suite, always_widening, random, threads};
use indicatif::style::TemplateError;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the cases whose names hold this text
    filter: Option<String>,
    /// The device, such as `cpu` or `cuda:1` [default: the default device]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Print the outcome of each case as JSON
    #[arg(long)]
    json: bool,
    /// On a GPU, give every launch a schedule at random, however small it is
    #[arg(long)]
    widen: bool,
    /// Compare this many random kernels with the interpreter, in place of the cases
    #[arg(long, value_name = "COUNT", conflicts_with_all = ["filter", "json"])]
    random: Option<u64>,
    /// Check the derivatives of random kernels against each other and against finite differences
    #[arg(long, requires = "random")]
    derivatives: bool,
    /// The first random kernel's seed
    #[arg(long, default_value_t = 0, requires = "random")]
    seed: u64,
    /// How many threads check at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

pub fn run(options: &Options, out: &mut impl Write) -> crate::output::Outcome {
    let mut device = options
        .device
        .as_deref()
        .map_or_else(gridlane::default_device, gridlane::open_device)?;
    if options.widen {
        device = always_widening(&device);
    }
    let cores = || std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
    let jobs = options.jobs.unwrap_or_else(cores);
    if let Some(count) = options.random {
        let seeds = Seeds {
            first: options.seed,
            count,
            jobs,
        };
        return match options.derivatives {
            true => run_derivatives(&device, seeds, out),
            false => run_random(device, seeds, out),
        };
    }
    let filter = options.filter.as_deref().unwrap_or_default();
    let suite = Suite::new().filter(filter);
    if suite.cases().is_empty() {
        return Err(format!("no case has `{filter}` in its name").into());
    }
    let bar = progress_bar(suite.cases().len() as u64)?;
    let report = suite.run_on_threads(&device, jobs, |case, _| {
        bar.set_message(case.name().to_owned());
        bar.inc(1);
    });
    bar.finish_and_clear();

    if options.json {
        writeln!(out, "{:#}", to_json(&device, &report))?;
    } else {
        writeln!(out, "{device}")?;
        for (case, outcome) in report
            .outcomes()
            .iter()
            .filter(|(_, outcome)| *outcome != Outcome::Passed)
        {
            writeln!(out, "{}: {outcome}", case.name())?;
        }
        writeln!(out, "{report}")?;
    }
    Ok(if report.failed() == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// The random kernels to check, and how many at once.
#[derive(Clone, Copy)]
struct Seeds {
    first: u64,
    count: u64,
    jobs: NonZero<usize>,
}

impl Seeds {
    /// What those that passed gave, and the failures, in the order of their seeds. After a failure, only the
    /// kernels that have started are finished.
    fn check<T: Send, E: Send>(
        self,
        check: impl Fn(u64) -> Result<T, E> + Sync,
    ) -> Result<(Vec<T>, Vec<E>), TemplateError> {
        let bar = progress_bar(self.count)?;
        let outcomes = Mutex::new((Vec::new(), BTreeMap::new()));
        let so_far = || outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        let seeds = (0..self.count)
            .map(|n| self.first.wrapping_add(n))
            .take_while(|_| so_far().1.is_empty());
        threads::for_each(self.jobs, seeds, |seed| {
            match check(seed) {
                Ok(passed) => so_far().0.push(passed),
                Err(failure) => _ = so_far().1.insert(seed, failure),
            }
            bar.inc(1);
        });
        bar.finish_and_clear();
        let (passed, failures) = std::mem::take(&mut *so_far());
        Ok((passed, failures.into_values().collect()))
    }
}

fn run_derivatives(
    device: &AnyDevice,
    seeds: Seeds,
    out: &mut impl Write,
) -> crate::output::Outcome {
    let (counts, failures) = seeds.check(|seed| random::derivatives::check(device, [seed]))?;
    if let Some(failure) = failures.into_iter().next() {
        return Err(failure.into());
    }
    let total = |count: fn(&Counts) -> usize| counts.iter().map(count).sum::<usize>();
    let (agreed, refused) = (total(|it| it.agreed), total(|it| it.refused));
    let near_a_kink = total(|it| it.near_a_kink);
    writeln!(out, "{agreed} passed, {refused} refused")?;
    if near_a_kink > 0 {
        writeln!(
            out,
            "Of those that passed, {near_a_kink} had a kink too near for finite differences"
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

fn run_random(device: AnyDevice, seeds: Seeds, out: &mut impl Write) -> crate::output::Outcome {
    let reference =
        CheckDevice::with_subgroup_size(device.info().subgroup_size).unwrap_or_default();
    writeln!(out, "{device}")?;
    let (devices, reference) = ([device], reference.to_any());
    let (agreed, differences) =
        seeds.check(|seed| random::compare(&devices, &reference, [seed]))?;
    for difference in &differences {
        writeln!(out, "{difference}")?;
    }
    let (passed, failed) = (agreed.len() as u64, differences.len() as u64);
    let skipped = seeds.count - passed - failed;
    writeln!(out, "{passed} passed, {failed} failed, {skipped} skipped")?;
    Ok(if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// It is drawn on standard error, and only on a terminal.
fn progress_bar(len: u64) -> Result<ProgressBar, TemplateError> {
    Ok(
        ProgressBar::new(len).with_style(ProgressStyle::with_template(
            "{bar:30} {pos}/{len} {wide_msg}",
        )?),
    )
}

fn to_json(device: &AnyDevice, report: &Report) -> serde_json::Value {
    let cases = report.outcomes().iter().map(|(case, outcome)| {
        let (outcome, reason) = match outcome {
            Outcome::Passed => ("passed", None),
            Outcome::Skipped(capability) => ("skipped", Some(capability.to_string())),
            Outcome::KnownFailure(reason) => ("known failure", Some(reason.to_string())),
            failure => ("failed", Some(failure.to_string())),
        };
        json!({ "name": case.name(), "outcome": outcome, "reason": reason })
    });
    json!({
        "device": { "id": device.info().id, "name": device.info().name },
        "passed": report.passed(),
        "failed": report.failed(),
        "skipped": report.skipped(),
        "cases": cases.collect::<Vec<_>>(),
    })
}
