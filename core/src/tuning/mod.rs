//! Finds the fastest of several ways to do the same work, and remembers it.

mod launch;
mod result;
mod schedules;
mod search;
mod stored;
mod table;
mod trial;

pub use result::{Trial, Tuning};

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::Location;

use self::search::{Search, size_class};
use self::table::Tunings;
use self::trial::Outputs;
use crate::backend::Device;
use crate::runtime::commands::{self, CommandList};
use crate::{Recording, Result};

/// Does some work once, with the candidate that is fastest on this device.
///
/// A candidate is any value: a `#[constant]`, a workgroup's shape, or a tuple of them. `work`
/// queues launches for it, as in [`Recording::capture`].
///
/// The first call times each candidate on copies of the arrays that it writes. It skips one that
/// cannot run, that faults, or whose output is not that of the first to run. Floats may differ by
/// what another order of summation would explain.
///
/// The result serves all later calls whose `sizes` round up to the same powers of two, in this
/// process and, through the disk cache, in later ones. So each candidate must suit all such sizes.
/// A call whose work launches other kernels, or with other constants, gets a result of its own.
///
/// # Errors
///
/// Returns the first candidate's error if none can run, and else the fastest one's.
#[track_caller]
pub fn tune<C: fmt::Debug + Hash, F: FnMut(&C) -> Result<()>>(
    device: &(impl Device + ?Sized),
    sizes: &[usize],
    candidates: &[C],
    mut work: F,
) -> Result<Tuning> {
    let context = device.to_any().0;
    let classes = || sizes.iter().map(|&size| size_class(size as u64));
    let mut key = DefaultHasher::new();
    (Location::caller(), std::any::type_name::<F>(), candidates).hash(&mut key);
    classes().for_each(|class| class.hash(&mut key));
    let (call, tunings) = (key.finish(), Tunings::of(context));
    let mut capture = |index: usize| CommandList::capture(context, || work(&candidates[index]));

    // One closure may launch other kernels at each call, and only capturing it tells which.
    for winner in tunings.winners(call) {
        if let Ok(list) = capture(winner)
            && let Some(tuning) = tunings.result(call, winner, stored::signature(&list))
        {
            return Recording::run_once(list).map(|()| tuning);
        }
    }

    let search = Search {
        context,
        case: format!("{:?}", classes().collect::<Vec<_>>()),
        labels: candidates.iter().map(|it| format!("{it:?}")).collect(),
        outputs: Outputs::MayDiffer,
    };
    let subject = commands::suspended(|| search.subject(&mut capture))?;
    if let Some((tuning, signatures)) = search.load(&subject)
        && let Ok(list) = capture(tuning.best)
        && let signature = stored::signature(&list)
        && signatures
            .get(tuning.best)
            .is_none_or(|&it| it == signature)
    {
        tunings.keep(call, signature, &tuning);
        return Recording::run_once(list).map(|()| tuning);
    }
    let (tuning, signatures) = commands::suspended(|| search.measure(&subject, &mut capture))?;
    tunings.keep(call, signatures[tuning.best], &tuning);
    work(&candidates[tuning.best]).map(|()| tuning)
}
