//! Prints the results.

use rayon::prelude::*;

use crate::job::Version;
use crate::report::{Measurement, Ours, Role, Row};

/// A kernel is behind its peer below this ratio.
const BEHIND: f64 = 0.9;

/// One line for a kernel that has just run, with each contestant's time.
pub fn print_progress(row: &Row) {
    let (kernel, failures) = (row.case.kernel(), row.failures());
    print!("{}:", row.case.name());
    if let Some(measurement) = row.measurement().filter(|it| !it.ours[0].seconds.is_nan()) {
        for ours in &measurement.ours {
            print!(" {}{:.4} ms,", prefix(ours), ours.seconds * 1e3);
        }
        for peer in &measurement.theirs {
            let name = peer.name.trim_start_matches(kernel).trim_start_matches('_');
            print!(" {name} {:.4},", peer.seconds * 1e3);
        }
    }
    println!(" {}", if failures.is_empty() { "ok" } else { "FAILED" });
    failures.iter().for_each(|why| println!("    {why}"));
}

fn prefix(ours: &Ours) -> &'static str {
    match ours.version {
        Version::AsWritten => "",
        Version::Reassociated => "reassociated ",
        Version::Gradient => "gradient ",
    }
}

/// A line for each kernel, and then the means of each set and of all.
pub fn print(rows: &[Row], roles: &[Role]) {
    if rows.is_empty() {
        return;
    }
    print!("\n{:18}{:>9}", "kernel", "ms");
    roles.iter().for_each(|role| print!("{:>12}", role.name()));
    println!("{:>10}{:>6}{:>7}", "first, ms", "regs", "spills");
    // Counting a kernel's registers compiles it again.
    let lines: Vec<String> = rows.par_iter().map(|row| lines(row, rows, roles)).collect();
    println!("{}", lines.concat());

    let sets: Vec<&[Row]> = rows.chunk_by(|a, b| a.case.set() == b.case.set()).collect();
    for set in &sets {
        summarise(set[0].case.set(), set, roles);
    }
    if sets.len() > 1 {
        summarise("all", rows, roles);
    }
}

fn lines(row: &Row, all: &[Row], roles: &[Role]) -> String {
    let name = row.case.name();
    let Some(measurement) = row.measurement() else {
        return format!("{name:18}   FAILED\n");
    };
    let line = |ours: &Ours| {
        let label = match ours.version {
            Version::AsWritten => &name,
            Version::Reassociated => "  reassociated",
            Version::Gradient => "  gradient",
        };
        let ratio = |&role| {
            cell(
                measurement.ratio(ours, role).map(|it| format!("{it:.2}")),
                12,
            )
        };
        let binary = ours.inspection.binary().ok();
        let line = format!(
            "{label:18}{:9.4}{}{:10.0}{}{}  {}",
            ours.seconds * 1e3,
            roles.iter().map(ratio).collect::<String>(),
            ours.first_launch.as_secs_f64() * 1e3,
            cell(binary.as_ref().and_then(|it| it.registers), 6),
            cell(binary.as_ref().and_then(|it| it.spilled_bytes), 7),
            notes(row, measurement, ours, all).join(", "),
        );
        format!("{}\n", line.trim_end())
    };
    measurement.ours.iter().map(line).collect()
}

fn cell(value: Option<impl ToString>, width: usize) -> String {
    format!(
        "{:>width$}",
        value.map_or(String::new(), |it| it.to_string())
    )
}

fn notes(row: &Row, measurement: &Measurement, ours: &Ours, all: &[Row]) -> Vec<String> {
    let mut notes = Vec::new();
    if !measurement.failures.is_empty() {
        notes.push("FAILED".to_owned());
    }
    if let Some((rate, unit)) = measurement.rate(ours) {
        let digits = if rate < 10.0 { 3 } else { 1 };
        notes.push(format!("{rate:.digits$} {unit}"));
        if row.case.is_awkward()
            && let Some(round) = round_rate(row, ours.version, all)
        {
            notes.push(format!("{:.2} of round", rate / round));
        }
    }
    notes
}

/// The rate of the same kernel at its round size.
fn round_rate(row: &Row, version: Version, all: &[Row]) -> Option<f64> {
    let round = all
        .iter()
        .find(|it| it.case.name() == row.case.kernel())?
        .measurement()?;
    Some(round.rate(round.version(version)?)?.0)
}

fn summarise(title: &str, rows: &[Row], roles: &[Role]) {
    let mut ours = rows
        .iter()
        .filter_map(Row::measurement)
        .flat_map(|it| &it.ours);
    let has_second = ours.any(|ours| ours.version == Version::Reassociated);
    for &role in roles.iter().filter(|&&role| role != Role::Unscheduled) {
        print_mean(title, rows, role, Version::AsWritten);
        if has_second {
            print_mean(
                &format!("{title}, reassociated"),
                rows,
                role,
                Version::Reassociated,
            );
        }
    }
}

fn print_mean(title: &str, rows: &[Row], role: Role, version: Version) {
    let ratio = |row: &Row| {
        let measurement = row.measurement()?;
        Some((
            measurement.ratio(measurement.version(version)?, role)?,
            row.case.kernel(),
        ))
    };
    let round = rows.iter().filter(|row| !row.case.is_awkward());
    let ratios: Vec<(f64, &str)> = round.filter_map(ratio).collect();
    let Some((least, worst)) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
        return;
    };
    let count = ratios.len();
    let mean = (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / count as f64).exp();
    let behind = ratios.iter().filter(|(ratio, _)| *ratio < BEHIND).count();
    println!(
        "{title}: geometric mean {mean:.2} times {}, worst {least:.2} ({worst}), \
         {behind} of {count} under {BEHIND}",
        role.name()
    );
}
