//! What a variant relies on, and when one launch's variant is right for another.

use gridlane_ir::analysis::ranges::Facts;
use gridlane_ir::ir::{Handle, HandleSet, MemoryId};
use gridlane_ir::target::DeviceInfo;

use crate::gpu::{Assumptions, AssumptionsClass};
use crate::schedule::Choice;

/// All that a variant relies on.
///
/// The keys of one class form a lattice: a key that claims less serves more launches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub(super) facts: Facts,
    /// The buffers that a `u32` index cannot span.
    pub(super) large: HandleSet<MemoryId>,
    pub(super) has_partial_groups: bool,
    /// On a GPU, the stronger facts of the groups that lie wholly within the range.
    pub(super) interior: Option<Facts>,
    pub(super) assumptions: Assumptions,
    pub(super) choice: Choice,
    /// On a GPU, as in [`Variant`](super::Variant).
    pub(super) mapped_atomics: Vec<usize>,
}

/// What two launches must agree in to share a variant.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Class {
    large: HandleSet<MemoryId>,
    assumptions: AssumptionsClass,
    choice: Choice,
    mapped_atomics: Vec<usize>,
}

impl Key {
    pub(super) fn class(&self, info: &DeviceInfo) -> Class {
        Class {
            large: self.large.clone(),
            assumptions: self.assumptions.class(info),
            choice: self.choice.clone(),
            mapped_atomics: self.mapped_atomics.clone(),
        }
    }

    fn interior_facts(&self) -> &Facts {
        self.interior.as_ref().unwrap_or(&self.facts)
    }

    /// Whether all that this claims holds of a launch of its class.
    pub(super) fn serves(&self, launch: &Self) -> bool {
        implies(&launch.facts, &self.facts)
            && implies(launch.interior_facts(), self.interior_facts())
            && (self.has_partial_groups || !launch.has_partial_groups)
            && self.assumptions.hold_of(&launch.assumptions)
    }

    /// The strongest key that serves both, which are of one class.
    pub(super) fn join(self, other: &Self) -> Self {
        let has_interior = self.interior.is_some() || other.interior.is_some();
        Self {
            facts: join(&self.facts, &other.facts),
            has_partial_groups: self.has_partial_groups || other.has_partial_groups,
            interior: has_interior.then(|| join(self.interior_facts(), other.interior_facts())),
            assumptions: self.assumptions.join(&other.assumptions),
            ..self
        }
    }

    /// Ranks the keys that serve a launch: the least is likely to run it fastest.
    pub(super) fn distance(&self, launch: &Self) -> impl Ord + use<> {
        let facts = self.interior_facts();
        (
            facts.doubtful.iter().count() as isize - facts.fitting.iter().count() as isize,
            self.assumptions.distance(&launch.assumptions),
        )
    }
}

fn implies(strong: &Facts, weak: &Facts) -> bool {
    join(strong, weak) == *weak
}

/// What holds in both.
fn join(a: &Facts, b: &Facts) -> Facts {
    Facts {
        doubtful: union(&a.doubtful, &b.doubtful),
        fitting: intersection(&a.fitting, &b.fitting),
        always: intersection(&a.always, &b.always),
        never: intersection(&a.never, &b.never),
        short_remainders: intersection(&a.short_remainders, &b.short_remainders),
        plain_loops: intersection(&a.plain_loops, &b.plain_loops),
    }
}

fn union<H: Handle>(a: &HandleSet<H>, b: &HandleSet<H>) -> HandleSet<H> {
    a.iter().chain(b.iter()).collect()
}

fn intersection<H: Handle>(a: &HandleSet<H>, b: &HandleSet<H>) -> HandleSet<H> {
    a.iter().filter(|&handle| b.contains(handle)).collect()
}
