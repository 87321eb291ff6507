//! Times the algorithms beside their peers, and checks every output against the peer's.
//!
//! ```text
//! cargo bench --bench algorithms [-- NAME...]
//! cargo bench --bench algorithms -- --search [f32]
//! ```
//!
//! It runs on the default device. On an NVIDIA GPU the peers are CUB, cuBLAS and cuBLASLt, which need nvcc,
//! cuFFT, cuDNN through PyTorch, and Triton. Elsewhere they are rayon, a plain loop, and the crates matrixmultiply and rustfft.
//! The peer of a stencil's gradient is JAX, on either.

mod attention;
mod cuda;
mod cufft;
mod derivatives;
mod fft;
mod jobs;
mod products;
mod python;
mod race;
mod search;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|arg| arg.starts_with("--"));
    let device = gridlane::default_device()?;
    println!(
        "{device}, with {} threads on the host",
        rayon::current_num_threads()
    );
    if flags.iter().any(|flag| flag == "--search") {
        return match names.iter().any(|name| name == "f32") {
            true => search::search::<f32>(&device),
            false => search::search::<gridlane::lang::f16>(&device),
        };
    }
    let bench = jobs::Bench::new(device);
    println!(
        "{:44}{:>9}{:>12}{:>12}{:>8}",
        "job", "unit", "gridlane", "peer", "ratio"
    );
    for (name, job) in jobs::JOBS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            job(&bench, name).map_err(|why| format!("{name}: {why}"))?;
        }
    }
    Ok(())
}
