//! Finds a result on disk, or measures and stores it.

use std::time::Duration;

use super::result::{Trial, Tuning};
use super::stored;
use super::trial::{Judge, Outputs};
use crate::backend::cache;
use crate::runtime::commands::CommandList;
use crate::runtime::device::Context;
use crate::{Error, Result, probe};

/// The sizes that round up to one power of two share a result.
pub fn size_class(size: u64) -> u64 {
    size.checked_next_power_of_two().unwrap_or(u64::MAX)
}

/// Gives the work of the candidate at a position.
type Capture<'a> = dyn FnMut(usize) -> Result<CommandList> + 'a;

pub struct Search {
    pub context: &'static Context,
    /// The size class, and whatever else the result is kept apart by.
    pub case: String,
    pub labels: Vec<String>,
    pub outputs: Outputs,
}

/// Which kernels a search is about: those of the first candidate that compiles.
pub struct Subject {
    kernels: String,
    fingerprint: u64,
}

impl Search {
    /// Finds the result on disk, or else tries each candidate.
    pub fn run(self, capture: &mut Capture<'_>) -> Result<Tuning> {
        let subject = self.subject(capture)?;
        let (tuning, _) = self
            .load(&subject)
            .map_or_else(|| self.measure(&subject, capture), Ok)?;
        Ok(tuning)
    }

    pub fn subject(&self, capture: &mut Capture<'_>) -> Result<Subject> {
        let mut first_error = None;
        let mut try_capture =
            |index| capture(index).map_err(|why| _ = first_error.get_or_insert(why));
        let Some(first) = (0..self.labels.len()).find_map(|index| try_capture(index).ok()) else {
            let none = || Error::InvalidArgument("there are no candidates to tune".to_owned());
            return Err(first_error.unwrap_or_else(none));
        };
        let (kernels, fingerprint) = stored::identify(&first);
        Ok(Subject {
            kernels,
            fingerprint,
        })
    }

    fn with_disk_key<T>(&self, subject: &Subject, act: impl FnOnce(&[&str]) -> T) -> T {
        let (info, labels) = (self.context.info(), self.labels.join("\n"));
        act(&[
            "tuning",
            &info.name,
            &info.target,
            &subject.kernels,
            &self.case,
            &labels,
        ])
    }

    /// The result on disk, with its candidates' signatures if it has them.
    pub fn load(&self, subject: &Subject) -> Option<(Tuning, Vec<u64>)> {
        let text = self.with_disk_key(subject, cache::load)?;
        let stored = stored::decode(&text, &self.labels)?;
        let tuning =
            Tuning::of(stored.trials).filter(|_| stored.fingerprint == subject.fingerprint)?;
        Some((tuning, stored.signatures))
    }

    /// Tries each candidate, and stores the result. It gives their signatures too.
    pub fn measure(
        &self,
        subject: &Subject,
        capture: &mut Capture<'_>,
    ) -> Result<(Tuning, Vec<u64>)> {
        let (mut judge, mut signatures) = (Judge::new(self.outputs), vec![0; self.labels.len()]);
        let outcomes = (0..self.labels.len()).map(|index| {
            let list = capture(index)?;
            signatures[index] = stored::signature(&list);
            probe::paused(|| judge.time(list))
        });
        let outcomes: Vec<_> = outcomes.collect();
        let trial = |(candidate, outcome): (&String, &Result<Duration>)| Trial {
            candidate: candidate.clone(),
            outcome: outcome.clone().map_err(|why| stored::one_line(&why)),
        };
        let Some(tuning) = Tuning::of(self.labels.iter().zip(&outcomes).map(trial).collect())
        else {
            let first_error = outcomes.into_iter().find_map(Result::err);
            return Err(first_error.expect("there is a candidate, and it has no time"));
        };
        let (kernels, device) = (&subject.kernels, &self.context.info().id);
        tracing::debug!(kernels, device, "tuned\n{tuning}");
        let text = stored::encode(subject.fingerprint, &tuning.trials, &signatures);
        self.with_disk_key(subject, |key| cache::store(key, text.as_bytes()));
        Ok((tuning, signatures))
    }
}
