//! AMD's rocprofv3. It reads one pass of counters in each run of a program.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gridlane_core::Result;

use super::Tool;
use super::table::{Row, Table, read_text};
use crate::dispatch::{Dispatch, SECONDS};
use crate::{DeviceReport, failure};

const COUNTERS: &str = "counter_collection.csv";
const TRACE: &str = "kernel_trace.csv";
const AGENTS: &str = "agent_info.csv";

/// It may put its files in a folder for the host, and in that one for the pass.
const MAX_DEPTH: usize = 4;

const POWER_LEVEL: &str = "every counter reads 0. On RDNA 3 and 4 they do at the default power \
    level: run `amd-smi set --perf-level STABLE_STD` as root";

pub struct Rocprof;

impl Tool for Rocprof {
    fn home(&self) -> (&'static str, &'static str) {
        ("rocprofv3", "/opt/rocm/bin")
    }

    fn arguments(&self, counters: &[&str], kernels: &str, folder: &Path) -> Vec<OsString> {
        let kernels = format!(r"^({kernels})(\.kd)?$");
        let options = [
            "--output-format",
            "csv",
            "--kernel-include-regex",
            &kernels,
            "-o",
            "out",
            "-d",
        ];
        let words = [&["--pmc"], counters, &options].concat();
        words
            .into_iter()
            .map(OsString::from)
            .chain([folder.into(), "--".into()])
            .collect()
    }

    fn read(&self, folder: &Path) -> Result<Vec<Dispatch>> {
        let mut dispatches = Vec::new();
        for path in files(folder, COUNTERS)? {
            dispatches.extend(read_dispatches(&path)?);
        }
        dispatches.sort_by_key(|dispatch| dispatch.start);
        if dispatches.is_empty() {
            return Err(failure("rocprofv3 wrote no counters"));
        }
        check_power_level(&dispatches).map(|()| dispatches)
    }
}

/// A clock that never ticked means that no counter did.
fn check_power_level(dispatches: &[Dispatch]) -> Result<()> {
    let is_still = |dispatch: &Dispatch| dispatch.counters.get("GRBM_COUNT") == Some(&0.0);
    match !dispatches.is_empty() && dispatches.iter().all(is_still) {
        true => Err(failure(POWER_LEVEL)),
        false => Ok(()),
    }
}

/// The files at or under a path whose names end so, in order.
fn files(path: &Path, suffix: &str) -> Result<Vec<PathBuf>> {
    let cannot = |why| failure(format!("{}: {why}", path.display()));
    path.metadata().map_err(cannot)?;
    let mut found = vec![path.to_owned()];
    for _ in 0..MAX_DEPTH {
        for folder in found
            .extract_if(.., |path| path.is_dir())
            .collect::<Vec<_>>()
        {
            for entry in folder.read_dir().map_err(cannot)? {
                found.push(entry.map_err(cannot)?.path());
            }
        }
    }
    found.retain(|path| path.to_string_lossy().ends_with(suffix));
    found.sort();
    Ok(found)
}

/// The dispatches of each pass, from one file or from a folder of them. None of it is empty.
pub fn read_passes(path: &Path) -> Result<Vec<Vec<Dispatch>>> {
    let mut found = match path.is_dir() {
        true => files(path, COUNTERS)?,
        false => vec![path.to_owned()],
    };
    if found.is_empty() {
        found = files(path, TRACE)?;
    }
    if found.is_empty() {
        let path = path.display();
        return Err(failure(format!("{path} has no CSV files of rocprofv3")));
    }
    let mut sources = BTreeMap::new();
    let read = |file: &PathBuf| {
        let dispatches = read_dispatches(file)?;
        check_power_level(&dispatches)?;
        let names = dispatches.iter().flat_map(|it| it.counters.keys().cloned());
        match sources.insert(BTreeSet::from_iter(names), file.display().to_string()) {
            None => Ok(dispatches),
            Some(other) => Err(failure(format!(
                "{other} and {} measure the same things, so they are of two processes or two \
                 runs: read one at a time",
                file.display()
            ))),
        }
    };
    found.iter().map(read).collect()
}

/// Reads a file of counters, which has a row for each dispatch and counter, or a trace, which has
/// one for each dispatch.
fn read_dispatches(path: &Path) -> Result<Vec<Dispatch>> {
    let table = Table::parse(path, &read_text(path)?)?;
    let id = if table.has("Dispatch_Id") {
        "Dispatch_Id"
    } else {
        "Correlation_Id"
    };
    let has_counters = table.has("Counter_Name") || path.to_string_lossy().ends_with(COUNTERS);
    let mut dispatches = BTreeMap::<u64, Dispatch>::new();
    for row in table.rows()? {
        let timed = timed_dispatch(row)?;
        let dispatch = dispatches.entry(row.number(id)?).or_insert(timed);
        if has_counters {
            let counter = dispatch
                .counters
                .entry(row.text("Counter_Name")?.to_owned());
            *counter.or_default() += row.number::<f64>("Counter_Value")?;
        }
    }
    Ok(dispatches.into_values().collect())
}

fn timed_dispatch(row: Row<'_>) -> Result<Dispatch> {
    // These are beyond what a float holds exactly.
    let (start, end): (u64, u64) = (
        row.number("Start_Timestamp")?,
        row.number_or_prefix("End_Timestamp")?,
    );
    let nanoseconds = end
        .checked_sub(start)
        .ok_or_else(|| row.error("it ends before it starts, or the file is cut short"))?;
    let name = row.text("Kernel_Name")?;
    Ok(Dispatch {
        kernel: name
            .trim_end_matches(" [clone .kd]")
            .trim_end_matches(".kd")
            .to_owned(),
        agent: row.text("Agent_Id").unwrap_or_default().to_owned(),
        start,
        counters: [(SECONDS.to_owned(), nanoseconds as f64 / 1e9)].into(),
    })
}

/// The GPU of a dispatch, by the file of agents in a folder or beside a file. It is the first, if
/// `agent` names none.
pub fn read_gpu(path: &Path, agent: &str) -> Result<DeviceReport> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let found = match name.strip_suffix(COUNTERS).or(name.strip_suffix(TRACE)) {
        Some(prefix) => vec![path.with_file_name(format!("{prefix}{AGENTS}"))],
        None => files(path, AGENTS)?,
    };
    let Some(path) = found.iter().find(|path| path.is_file()) else {
        return Ok(DeviceReport::default());
    };
    let table = Table::parse(path, &read_text(path)?)?;
    let (mut gpus, mut position) = (Vec::new(), 0);
    for row in table.rows()? {
        if row.text("Agent_Type")? != "GPU" {
            continue;
        }
        // Releases and options differ in how they write it.
        let node = row.text("Logical_Node_Id")?;
        if agent.trim_start_matches("Agent ") == node || agent == format!("GPU {}", gpus.len()) {
            position = gpus.len();
        }
        gpus.push(DeviceReport {
            id: format!("agent {node}"),
            name: row.text("Product_Name")?.to_owned(),
            target: row.text("Name")?.to_owned(),
            compute_units: Some(row.number::<u32>("Cu_Count")?.into()),
            ..DeviceReport::default()
        });
    }
    let none = || failure(format!("{}: it lists no GPU", path.display()));
    gpus.into_iter().nth(position).ok_or_else(none)
}
