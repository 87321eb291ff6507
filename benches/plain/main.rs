//! Times plain kernels beside their peers, and checks every output.
//!
//! ```text
//! cargo bench --bench plain [-- [--explain] [NAME]...]
//! ```
//!
//! It runs on the default device. The peers are CUDA C++ on an NVIDIA GPU, and elsewhere rayon and,
//! if it is installed, PoCL.

mod cuda;
mod jobs;
mod kernels;
mod loops;
mod measure;
mod overhead;
mod pocl;
mod table;
mod transfers;

use measure::Bench;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|arg| arg.starts_with("--"));
    let is_wanted =
        |job: &str| names.is_empty() || names.iter().any(|name| job.contains(name.as_str()));
    let device = gridlane::default_device()?;
    println!(
        "{device}, with {} threads on the host",
        rayon::current_num_threads()
    );

    let cuda = device
        .info()
        .id
        .starts_with("cuda")
        .then(|| cuda::Cuda::new(device.info()))
        .transpose()?;
    let no_pocl = |why: &_| println!("PoCL is left out: {why}");
    let pocl = cuda
        .is_none()
        .then(pocl::Pocl::new)
        .and_then(|pocl| pocl.inspect_err(no_pocl).ok());
    let peers: &[&str] = if cuda.is_some() {
        &["plain CUDA", "tuned CUDA"]
    } else if pocl.is_some() {
        &["rayon", "PoCL"]
    } else {
        &["rayon"]
    };
    let explains = flags.iter().any(|flag| flag == "--explain");
    let mut bench = Bench {
        device,
        cuda,
        pocl,
        explains,
        name: "",
        rows: Vec::new(),
    };
    for (name, run) in jobs::JOBS.iter().filter(|(name, _)| is_wanted(name)) {
        bench.name = name;
        run(&mut bench).map_err(|why| format!("{name}: {why}"))?;
    }
    table::print(&bench.rows, peers);
    if is_wanted("launch") {
        overhead::measure(&bench)?;
    }
    match bench.cuda.as_ref().filter(|_| is_wanted("transfers")) {
        Some(cuda) => transfers::measure(&bench.device, cuda),
        None => Ok(()),
    }
}
