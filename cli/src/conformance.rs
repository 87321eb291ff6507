//! `gridlane conformance`

use std::io::Write;
use std::process::ExitCode;

use gridlane::{AnyDevice, CheckDevice, Device};
use gridlane_conformance::{Outcome, Report, Suite, always_widening, random};
use indicatif::{ProgressBar, ProgressIterator, ProgressStyle};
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
    /// On a GPU, widen even small launches, as large ones are
    #[arg(long)]
    widen: bool,
    /// Compare this many random kernels with the interpreter, in place of the cases
    #[arg(long, value_name = "COUNT", conflicts_with_all = ["filter", "json"])]
    random: Option<u64>,
    /// The first random kernel's seed
    #[arg(long, default_value_t = 0, requires = "random")]
    seed: u64,
}

pub fn run(options: &Options, out: &mut impl Write) -> crate::Outcome {
    let mut device = options
        .device
        .as_deref()
        .map_or_else(gridlane::default_device, gridlane::open_device)?;
    if options.widen {
        device = always_widening(&device);
    }
    if let Some(count) = options.random {
        return run_random(device, options.seed, count, out);
    }
    let filter = options.filter.as_deref().unwrap_or_default();
    let suite = Suite::new().filter(filter);
    if suite.cases().is_empty() {
        return Err(format!("no case has `{filter}` in its name").into());
    }
    let bar = progress_bar(suite.cases().len() as u64)?;
    let report = suite.run(&device, |case, _| {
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

fn run_random(
    device: AnyDevice,
    first_seed: u64,
    count: u64,
    out: &mut impl Write,
) -> crate::Outcome {
    let reference =
        CheckDevice::with_subgroup_size(device.info().subgroup_size).unwrap_or_default();
    writeln!(out, "{device}")?;
    let bar = progress_bar(count)?;
    let seeds = (0..count)
        .map(|n| first_seed.wrapping_add(n))
        .progress_with(bar.clone());
    let difference = random::compare(&[device], &reference.to_any(), seeds).err();
    bar.finish_and_clear();
    let Some(difference) = difference else {
        writeln!(out, "{count} passed, 0 failed, 0 skipped")?;
        return Ok(ExitCode::SUCCESS);
    };
    let passed = difference.seed().wrapping_sub(first_seed);
    writeln!(
        out,
        "{difference}\n{passed} passed, 1 failed, {} skipped",
        count - passed - 1
    )?;
    Ok(ExitCode::FAILURE)
}

/// It is drawn on standard error, and only on a terminal.
fn progress_bar(len: u64) -> Result<ProgressBar, indicatif::style::TemplateError> {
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
