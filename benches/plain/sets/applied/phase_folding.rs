//! Seeks the periods of variable stars, by folding each light curve at many trial frequencies.

use crate::sets::prelude::*;

inventory::submit!(Case::new(
    module_path!(),
    include_str!("phase_folding.cu"),
    run
));

const BINS: usize = 10;
/// The spacing of the trial frequencies, in cycles a day.
const STEP: f64 = 2.5e-4;

/// Stellingwerf's statistic: the variance within bins of phase, over the whole variance.
#[device]
#[inline(always)]
fn dispersion(days: &[f64], magnitudes: &[f32], frequency: f64) -> f32 {
    let mut sums = [0f32; BINS];
    let mut counts = [0u32; BINS];
    let mut squares = 0.0;
    for (day, &magnitude) in days.iter().zip(magnitudes) {
        let bin = ((day * frequency).fract() * BINS as f64) as usize;
        sums[bin] += magnitude;
        counts[bin] += 1;
        squares += magnitude * magnitude;
    }
    let (mut total, mut explained, mut filled) = (0.0, 0.0, 0);
    for (&sum, &count) in sums.iter().zip(&counts) {
        if count > 0 {
            total += sum;
            explained += sum * sum / count as f32;
            filled += 1;
        }
    }
    let n = days.len();
    let within = (squares - explained) / (n - filled) as f32;
    within * (n - 1) as f32 / (squares - total * total / n as f32)
}

/// A star's observations run from its start to the next star's.
#[kernel]
fn phase_folding(scores: &mut View<f32, 2>, days: &[f64], magnitudes: &[f32], starts: &[u32]) {
    let [star, trial] = global_index();
    let (start, end) = (starts[star] as usize, starts[star + 1] as usize);
    let frequency = (trial + 1) as f64 * STEP;
    scores[[star, trial]] = dispersion(&days[start..end], &magnitudes[start..end], frequency);
}

multiversion!(
    fn with_rayon(
        scores: &mut [f32],
        days: &[f64],
        magnitudes: &[f32],
        starts: &[u32],
        trials: usize,
    ) {
        let stars = scores.par_chunks_mut(trials).zip(starts.par_windows(2));
        stars.for_each(|(scores, bounds)| {
            let (start, end) = (bounds[0] as usize, bounds[1] as usize);
            let (days, magnitudes) = (&days[start..end], &magnitudes[start..end]);
            for (trial, score) in scores.iter_mut().enumerate() {
                *score = dispersion(days, magnitudes, (trial + 1) as f64 * STEP);
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let (stars, trials) = (bench.size(96, 12, 3), bench.size(16_000, 8000, 200));
    let start = |star: usize| 250 * star + mix(star as u32, 1) as usize % 100;
    let star_of = |i: usize| i / 250 - usize::from(i >= 250 && i < start(i / 250));
    // A visit about every fourth night, at any hour.
    let day = |i: usize| 4.0 * (i.abs_diff(start(star_of(i))) as f64 + f64::from(unit(i, 2)));
    let starts = bench.array(stars + 1, |star| start(star) as u32)?;
    let days = bench.array(start(stars), day)?;
    let magnitudes = bench.array(start(stars), |i| {
        let phase = (day(i) * f64::from(0.1 + 1.8 * unit(star_of(i), 3))).fract() as f32;
        0.8 * (phase - 0.5) + 0.2 * (unit(i, 4) - 0.5)
    })?;
    let args: Arguments = &[&OUTPUT, &days, &magnitudes, &starts, &stars, &trials];
    let job = Job::new(bench.zeros([stars, trials])?, |scores, it| {
        let launch = phase_folding(scores, &*days, &*magnitudes, &*starts);
        it.launch(launch, [stars, trials])
    })
    .rayon(|scores, _| {
        with_rayon(
            scores,
            days.host(),
            magnitudes.host(),
            starts.host(),
            trials,
        )
    })
    .plain(Peer::new(
        "phase_folding_plain",
        &[trials, stars],
        LINE,
        args,
    ))
    // Rounding may put an observation in the next bin.
    .within(Tolerance::f32(1e-5, 1e-5).except(1e-4));
    bench.run(job)
}
