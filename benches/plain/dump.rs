//! Writes each kernel's code for an H100 into a folder, and compiles its peers. It needs no GPU.

use std::fs;
use std::path::Path;

use gridlane::{CpuDevice, Device, Inspection};
use rayon::prelude::*;

use crate::case::{Case, Sizes};
use crate::data::Memory;
use crate::job::{AnyJob, Version};
use crate::peer::{Argument, Peer};
use crate::{Result, cuda};

const TARGET: &str = "sm_90";

/// Lets a `static_assert` compare a kernel's parameters with a letter for each.
const SIGNATURES: &str = r#"
template <class T> constexpr char letter = '?';
template <class T> constexpr char letter<T*> = 'p';
template <> constexpr char letter<int> = 'i';
template <> constexpr char letter<unsigned> = 'i';
template <> constexpr char letter<float> = 'f';
template <> constexpr char letter<double> = 'd';

template <class... T> __device__ constexpr bool takes(void (*)(T...), const char* letters) {
  return ((letter<T> == *letters++) && ...) && !*letters;
}
"#;

/// What a case gives, before anything is compiled.
struct Inspected {
    ours: Vec<(Version, Inspection)>,
    /// The peers' source, followed by an assertion for each launch.
    peers: String,
}

/// Gives the names of the cases that failed.
pub fn write(cases: &[Case], folder: &Path, with_gradients: bool) -> Result<Vec<String>> {
    fs::create_dir_all(folder).map_err(|why| format!("{}: {why}", folder.display()))?;
    // The arrays are large, so the cases take turns. Only the compiles are in parallel.
    let mut memory = Memory::unfilled(CpuDevice::new().to_any());
    let inspect = |case: &Case| {
        case.with_job(&mut memory, Sizes::Gpu, |job, _| {
            inspect(case, job, with_gradients)
        })
    };
    let inspected: Vec<Result<Inspected>> = cases.iter().map(inspect).collect();
    let failure = |(case, inspected): (&Case, Result<Inspected>)| {
        let name = case.name();
        let outcome = inspected.and_then(|it| write_files(&it, folder, &name.replace('/', "_")));
        match &outcome {
            Ok(()) => println!("{name}: ok"),
            Err(why) => println!("{name}: FAILED: {why}"),
        }
        outcome.is_err().then_some(name)
    };
    Ok(cases
        .par_iter()
        .zip(inspected)
        .filter_map(failure)
        .collect())
}

fn inspect(case: &Case, job: &dyn AnyJob, with_gradient: bool) -> Result<Inspected> {
    let mut versions = job.versions();
    if with_gradient && job.differentiate(None)?.is_some() {
        versions.push(Version::Gradient);
    }
    let inspect = |version| Ok((version, job.inspect(version, TARGET)?));
    let peers = job.terms().plain.iter().chain(&job.terms().tuned);
    let assertions: String = peers.map(assertion).collect();
    Ok(Inspected {
        ours: versions.into_iter().map(inspect).collect::<Result<_>>()?,
        peers: [case.cuda, SIGNATURES, &assertions].concat(),
    })
}

/// C++ that compiles only if the peer exists and takes its arguments.
fn assertion(peer: &Peer) -> String {
    let letter = |argument: &Argument| match argument {
        Argument::Output(_) | Argument::DeviceArray(_) | Argument::HostArray(_) => 'p',
        Argument::Int(_) | Argument::LaunchNumber => 'i',
        Argument::Float(_) => 'f',
        Argument::Double(_) => 'd',
    };
    let letters: String = peer.arguments.iter().map(letter).collect();
    let (name, grid, block) = (peer.name, peer.grid(), peer.block);
    format!(
        "\n// It runs on {grid:?} blocks of {block:?}.\n\
         static_assert(takes(decltype(&{name})(), \"{letters}\"), \
         \"{name} is given other arguments than it declares\");\n"
    )
}

fn write_files(inspected: &Inspected, folder: &Path, name: &str) -> Result<()> {
    for (version, inspection) in &inspected.ours {
        let stem = match version {
            Version::AsWritten => name.to_owned(),
            Version::Reassociated => format!("{name}.reassociated"),
            Version::Gradient => format!("{name}.gradient"),
        };
        let path = |extension| folder.join(format!("{stem}.{extension}"));
        fs::write(path("txt"), inspection.to_string())?;
        fs::write(path("ir"), inspection.ir())?;
        fs::write(path("cu"), inspection.source()?)?;
        fs::write(path("cubin"), inspection.binary()?.code)?;
    }
    let path = |extension| folder.join(format!("{name}.peers.{extension}"));
    fs::write(path("cu"), &inspected.peers)?;
    Ok(fs::write(
        path("cubin"),
        cuda::compile(&inspected.peers, TARGET)?.code,
    )?)
}
