//! What is remembered of each place in memory, which is enough to find any race on it.
//!
//! Two accesses are ordered if one item made both, or if a barrier of their common workgroup or subgroup
//! lies between them. Groups run one after another, so one clock serves, which ticks at each barrier of
//! a workgroup and each new group. Within a tick, each subgroup counts its own barriers.

use std::collections::HashMap;
use std::num::NonZeroU64;

use gridlane_ir::interpret::AccessKind;

/// An access that is remembered.
#[derive(Clone, Copy)]
pub struct Witness {
    pub item: u64,
    pub time: NonZeroU64,
    pub subgroup: u16,
    /// How many barriers its subgroup had passed at that time.
    pub phase: u32,
    /// Its line, as a position in the checker's list.
    pub line: u32,
}

/// An access that is about to happen.
#[derive(Clone, Copy)]
pub struct Now {
    pub witness: Witness,
    /// When its workgroup started.
    pub group_start: NonZeroU64,
}

impl Now {
    fn is_of_another_group(self, earlier: Witness) -> bool {
        earlier.time < self.group_start
    }

    /// Whether no barrier of this item's subgroup could order the two.
    fn is_out_of_reach(self, earlier: Witness) -> bool {
        let Witness { time, subgroup, .. } = self.witness;
        self.is_of_another_group(earlier) || earlier.time == time && earlier.subgroup != subgroup
    }

    fn is_in_phase(self, earlier: Witness) -> bool {
        (earlier.time, earlier.phase) == (self.witness.time, self.witness.phase)
    }

    fn is_unordered(self, earlier: Witness) -> bool {
        self.is_out_of_reach(earlier)
            || self.is_in_phase(earlier) && earlier.item != self.witness.item
    }
}

/// Two accesses of a kind. If any earlier one is unordered with a later access, one of these is.
#[derive(Clone, Copy, Default)]
struct Pair([Option<Witness>; 2]);

impl Pair {
    fn note(&mut self, now: Now) {
        match self.0 {
            [Some(first), _] if now.is_out_of_reach(first) => self.0[1] = Some(now.witness),
            [_, Some(second)] if now.is_out_of_reach(second) => {}
            [Some(first), _] if now.is_unordered(first) => self.0[1] = Some(now.witness),
            [Some(first), _] if now.is_in_phase(first) => {}
            _ => self.0 = [Some(now.witness), None],
        }
    }

    fn unordered(&self, now: Now) -> Option<Witness> {
        self.0
            .into_iter()
            .flatten()
            .find(|&earlier| now.is_unordered(earlier))
    }
}

/// The history of one scalar.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    reads: Pair,
    atomics: Pair,
    /// The stores of `stored`, the latest value.
    writes: Pair,
    stored: u64,
    /// A store of the value before it.
    overwritten: Option<Witness>,
}

/// What an earlier access did.
pub type Verb = &'static str;

impl Cell {
    pub fn is_unwritten(&self) -> bool {
        self.writes.0[0].is_none() && self.atomics.0[0].is_none()
    }

    /// Remembers an access, or gives an earlier one that it races with.
    pub fn access(&mut self, kind: AccessKind, now: Now) -> Result<(), (Verb, Witness)> {
        let against =
            |verb, earlier: Option<Witness>| earlier.map_or(Ok(()), |earlier| Err((verb, earlier)));
        if kind != AccessKind::Write(self.stored) {
            against("writes", self.writes.unordered(now))?;
        }
        against(
            "writes",
            self.overwritten
                .filter(|&earlier| now.is_unordered(earlier)),
        )?;
        if kind != AccessKind::Read {
            against("reads", self.reads.unordered(now))?;
        }
        if kind != AccessKind::Atomic {
            against("atomically updates", self.atomics.unordered(now))?;
        }
        match kind {
            AccessKind::Read => self.reads.note(now),
            AccessKind::Atomic => self.atomics.note(now),
            AccessKind::Write(bits) => {
                if std::mem::replace(&mut self.stored, bits) != bits {
                    self.overwritten = std::mem::take(&mut self.writes).0[0];
                }
                self.writes.note(now);
            }
        }
        Ok(())
    }
}

const PAGE_CELLS: u64 = 256;

/// The cells of one memory. Only the pages that are touched exist.
#[derive(Default)]
pub struct Shadow {
    pages: HashMap<(u64, u64), Box<[Cell]>>,
}

impl Shadow {
    /// The cell of the scalar of this size at this byte offset.
    pub fn cell(&mut self, offset: u64, size: u64) -> &mut Cell {
        let index = offset / size;
        let page = self.pages.entry((size, index / PAGE_CELLS));
        &mut page.or_insert_with(|| vec![Cell::default(); PAGE_CELLS as usize].into())
            [(index % PAGE_CELLS) as usize]
    }
}
