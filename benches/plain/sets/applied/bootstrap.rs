//! The bootstrap of a correlation: each replicate draws its own sample, with replacement.

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("bootstrap.cu"), run));

#[device]
#[inline(always)]
fn resampled_correlation(pairs: &[[f64; 2]], replicate: usize, seed: u32) -> f64 {
    let n = pairs.len();
    let (mut sx, mut sy, mut sxx, mut sxy, mut syy) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for draw in 0..n {
        let random = mix((replicate * n + draw) as u32, seed);
        let [x, y] = pairs[((u64::from(random) * n as u64) >> 32) as usize];
        sx += x;
        sy += y;
        sxx += x * x;
        sxy += x * y;
        syy += y * y;
    }
    let n = n as f64;
    (n * sxy - sx * sy) / ((n * sxx - sx * sx) * (n * syy - sy * sy)).sqrt()
}

#[kernel]
fn bootstrap(correlations: &mut [f64], pairs: &[[f64; 2]], seed: u32) {
    correlations[global_id()] = resampled_correlation(pairs, global_id(), seed);
}

multiversion!(
    fn with_rayon(correlations: &mut [f64], pairs: &[[f64; 2]], seed: u32) {
        let chunks = correlations.par_chunks_mut(64).enumerate();
        chunks.for_each(|(chunk, correlations)| {
            for (replicate, correlation) in (64 * chunk..).zip(correlations) {
                *correlation = resampled_correlation(pairs, replicate, seed);
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let (replicates, n) = (bench.size(250_000, 16_000, 200), bench.size(1500, 1500, 90));
    let seed = 7u32;
    let pairs = bench.array(n, |i| {
        let [x, noise] = [1, 2].map(|seed| f64::from(unit(i, seed)) - 0.5);
        [x, 0.6 * x + 0.8 * noise]
    })?;
    let args: Arguments = &[&OUTPUT, &pairs, &seed, &n, &replicates];
    let job = Job::new(bench.zeros(replicates)?, |correlations, it| {
        it.launch(bootstrap(correlations, &*pairs, seed), replicates)
    })
    .rayon(|correlations, _| with_rayon(correlations, pairs.host(), seed))
    .plain(Peer::new("bootstrap_plain", &[replicates], LINE, args))
    .within(Tolerance::f64(1e-13, 0.0));
    bench.run(job)
}
