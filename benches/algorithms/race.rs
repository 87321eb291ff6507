//! Times contestants in turns, so that a change of clock speed or of load hits them alike.

use std::time::{Duration, Instant};

use gridlane::prelude::*;

use crate::Result;

/// Times this many runs of something.
pub type Contestant<'a> = &'a mut dyn FnMut(u32) -> Result<Duration>;

/// Another library's way to do a job.
pub trait Peer<T> {
    fn time(&mut self, runs: u32) -> Result<Duration>;
    fn output(&self) -> Result<Vec<T>>;
}

/// A peer on the host. `reset` comes before each run, and is not timed.
pub struct OnHost<'a, T> {
    pub out: Vec<T>,
    pub reset: &'a dyn Fn(&mut [T]),
    pub run: &'a dyn Fn(&mut [T]),
}

impl<T: Clone> Peer<T> for OnHost<'_, T> {
    fn time(&mut self, runs: u32) -> Result<Duration> {
        let run = |_| {
            (self.reset)(&mut self.out);
            let start = Instant::now();
            (self.run)(&mut self.out);
            start.elapsed()
        };
        Ok((0..runs).map(run).sum())
    }

    fn output(&self) -> Result<Vec<T>> {
        Ok(self.out.clone())
    }
}

/// The device's time for some runs.
pub fn on_device(
    device: &AnyDevice,
    runs: u32,
    mut run: impl FnMut() -> gridlane::Result<()>,
) -> Result<Duration> {
    let start = Event::now(device)?;
    (0..runs).try_for_each(|_| run())?;
    Ok(Event::now(device)?.elapsed_since(&start)?)
}

/// For each contestant, the seconds that one run took in each round, from the least up.
pub fn race(
    contestants: &mut [Contestant<'_>],
    rounds: usize,
    turn: Duration,
) -> Result<Vec<Vec<f64>>> {
    let mut turns = Vec::new();
    for contestant in contestants.iter_mut() {
        contestant(1)?;
        turns.push(turn.div_duration_f64(contestant(1)?).clamp(1.0, 1000.0) as u32);
    }
    let mut times = vec![Vec::new(); contestants.len()];
    for _ in 0..rounds {
        for ((contestant, &runs), times) in contestants.iter_mut().zip(&turns).zip(&mut times) {
            times.push(contestant(runs)?.as_secs_f64() / f64::from(runs));
        }
    }
    times
        .iter_mut()
        .for_each(|times| times.sort_by(f64::total_cmp));
    Ok(times)
}
