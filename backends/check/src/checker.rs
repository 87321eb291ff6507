//! Watches one launch, and words what it finds.

use std::collections::HashMap;
use std::num::NonZeroU64;

use gridlane_core::backend::Dispatch;
use gridlane_core::{Error, Result};
use gridlane_ir::interpret::{Access, AccessKind, Escape, Monitor, Origin};
use gridlane_ir::ir::{Arena, Header, Loc, MemoryId, Space};

use crate::shadow::{Now, Shadow, Verb, Witness};
use crate::{Warning, element};

pub struct Checker<'a> {
    header: &'a Header,
    range: &'a [u64],
    words: &'a [u64],
    stops_at_nan: bool,
    shadows: Arena<MemoryId, Shadow>,
    lines: Lines,
    time: NonZeroU64,
    group_start: NonZeroU64,
    /// How many barriers of its own each subgroup has passed since the workgroup's last.
    phases: Vec<u32>,
    group_is_partial: bool,
    warned: Vec<(Loc, &'static str)>,
    pub warnings: Vec<Warning>,
}

/// Numbers the locations of accesses, since a shadow has no room for them whole.
#[derive(Default)]
struct Lines {
    locs: Vec<Loc>,
    numbers: HashMap<Loc, u32>,
    /// All the items of a group make an access in turn, so most are at the line of the one before.
    latest: u32,
}

impl Lines {
    fn number(&mut self, loc: Loc) -> u32 {
        if self.locs.get(self.latest as usize) != Some(&loc) {
            self.latest = *self.numbers.entry(loc).or_insert_with(|| {
                self.locs.push(loc);
                self.locs.len() as u32 - 1
            });
        }
        self.latest
    }
}

impl<'a> Checker<'a> {
    pub fn new(dispatch: &Dispatch<'a>, stops_at_nan: bool) -> Self {
        let header = &dispatch.kernel().ir().header;
        let mut shadows = Arena::default();
        for _ in header.memories.iter() {
            shadows.push(Shadow::default());
        }
        Self {
            header,
            range: dispatch.range(),
            words: dispatch.words(),
            stops_at_nan,
            shadows,
            lines: Lines::default(),
            time: NonZeroU64::MIN,
            group_start: NonZeroU64::MIN,
            phases: Vec::new(),
            group_is_partial: false,
            warned: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn item(&self, position: u64) -> String {
        format!(
            "work-item {:?}",
            gridlane_ir::shape::unravel(position, self.range)
        )
    }

    fn warn(&mut self, loc: Loc, what: &'static str, item: u64) {
        if !self.warned.contains(&(loc.without_call(), what)) {
            self.warned.push((loc.without_call(), what));
            let subject = format!("kernel `{}` at {loc}: {what}", self.header.name);
            self.warnings.push(Warning {
                subject,
                detail: self.item(item),
                chain: self.header.calls.chain(loc),
            });
        }
    }

    fn race(&self, access: Access, (verb, earlier): (Verb, Witness)) -> Error {
        let element = element::describe(self.header, self.words, access.memory, access.offset);
        let earlier_loc = self.lines.locs[earlier.line as usize];
        let later_verb = match access.kind {
            AccessKind::Read => "reads",
            AccessKind::Write(_) => "writes",
            AccessKind::Atomic => "atomically updates",
        };
        let why = if earlier.time < self.group_start {
            "They are in different workgroups, which nothing orders: use atomics, or two launches"
        } else if !self.phases.is_empty() && usize::from(earlier.subgroup) != access.subgroup {
            "They are in different subgroups, and no barrier of the workgroup lies between them"
        } else {
            "No barrier lies between them"
        };
        let mut text = format!(
            "race in kernel `{}` on {element}: {} {verb} it at {earlier_loc}, and {} {later_verb} it at {}. {why}",
            self.header.name,
            self.item(earlier.item),
            self.item(access.item),
            access.loc,
        );
        for (item, loc) in [(earlier.item, earlier_loc), (access.item, access.loc)] {
            let chain = self.header.calls.chain(loc);
            if !chain.0.is_empty() {
                text += &format!("\nThe access of {} is{chain}", self.item(item));
            }
        }
        Error::Race(text)
    }
}

impl Monitor for Checker<'_> {
    fn start_group(&mut self, is_partial: bool) {
        self.barrier();
        (self.group_start, self.group_is_partial) = (self.time, is_partial);
        for (id, memory) in self.header.memories.iter() {
            if memory.space == Space::Shared {
                self.allocate(id);
            }
        }
    }

    fn barrier(&mut self) {
        self.time = self.time.saturating_add(1);
        self.phases.clear();
    }

    fn subgroup_barrier(&mut self, subgroup: usize) {
        self.phases.resize(self.phases.len().max(subgroup + 1), 0);
        self.phases[subgroup] = self.phases[subgroup].saturating_add(1);
    }

    fn allocate(&mut self, memory: MemoryId) {
        self.shadows[memory] = Shadow::default();
    }

    fn access(&mut self, access: Access) -> Result<()> {
        let memory = &self.header.memories[access.memory];
        if memory.is_read_only() {
            return Ok(());
        }
        let witness = Witness {
            item: access.item,
            time: self.time,
            subgroup: access.subgroup as u16,
            phase: self.phases.get(access.subgroup).map_or(0, |&it| it),
            line: self.lines.number(access.loc),
        };
        let cell = self.shadows[access.memory].cell(access.offset, access.ty.bytes());
        let reads_zeros =
            access.kind == AccessKind::Read && memory.space == Space::Shared && cell.is_unwritten();
        let outcome = cell.access(
            access.kind,
            Now {
                witness,
                group_start: self.group_start,
            },
        );
        if reads_zeros && self.group_is_partial && !memory.is_shadow {
            let what = "a partial workgroup reads shared memory that nothing wrote, and gets zero. \
                        If its absent items should have written it, use `whole_groups`";
            self.warn(access.loc, what, access.item);
        }
        outcome.map_err(|earlier| self.race(access, earlier))
    }

    fn overflow(&mut self, item: u64, loc: Loc) {
        // The library's sums are documented to wrap, and the user could not change them anyway.
        if !self.header.is_in_library(loc) {
            let what = "integer overflow, which wraps. If that is meant, use a `wrapping_` method";
            self.warn(loc, what, item);
        }
    }

    fn traces_non_finite(&self) -> bool {
        self.stops_at_nan
    }

    fn non_finite(&mut self, origin: &Origin, escape: Escape, loc: Loc) -> Result<()> {
        let fate = match escape {
            Escape::Stored(memory, offset) => {
                let element = element::describe(self.header, self.words, memory, offset);
                format!("reaches {element}")
            }
            Escape::Cast(ty) => format!("is cast to `{ty}`"),
        };
        let item = gridlane_ir::shape::unravel(origin.item, self.range);
        let text = format!("{origin}, which {fate} at {loc}");
        Err(Error::Fault(
            self.header.fault(origin.loc, &item, text).into(),
        ))
    }
}
