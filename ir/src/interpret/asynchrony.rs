//! Work that one instruction starts and another waits for.
//!
//! The interpreter is as unkind as the hardware may be. A copy spoils its destination at once, and
//! delivers only when it is awaited. A product reads its factors again when it is awaited.

use std::collections::{HashMap, VecDeque};

use super::memory::{Cell, JUNK};
use super::{Group, Monitor};
use crate::ir::*;
use crate::{Error, Result};

/// Places in shared memory, each with its bits.
pub(super) type Contents = Vec<(Cell, u64)>;

/// Work in batches, which are awaited from the oldest on.
#[derive(Default)]
struct Batches {
    open: Contents,
    closed: VecDeque<Contents>,
}

impl Batches {
    fn commit(&mut self) {
        self.closed.push_back(std::mem::take(&mut self.open));
    }

    fn take_all_but(&mut self, pending: u8) -> Contents {
        let done = self.closed.len().saturating_sub(pending.into());
        self.closed.drain(..done).flatten().collect()
    }

    fn is_idle(&self) -> bool {
        self.open.is_empty() && self.closed.iter().all(Vec::is_empty)
    }
}

/// A transaction barrier.
#[derive(Default)]
struct Barrier {
    phase: u64,
    expected_bytes: Vec<u32>,
    arriving: Contents,
}

/// What a workgroup has started.
#[derive(Default)]
pub(super) struct InFlight {
    /// By item: what its runs are to write.
    runs: HashMap<usize, Batches>,
    /// By the first item of each subgroup: what its products have read.
    products: HashMap<usize, Batches>,
    barriers: HashMap<(MemoryId, u64), Barrier>,
}

impl<M: Monitor> Group<'_, M> {
    /// The error for lowered code that breaks a rule of these instructions.
    fn misuse(&self, what: &str) -> Error {
        Error::Race(format!("in kernel `{}`, {what}", self.kernel.header.name))
    }

    fn spoil(&mut self, contents: &Contents, item: usize, loc: Loc) -> Result<()> {
        let junk = |&(cell, _): &(Cell, u64)| self.write(cell, JUNK & cell.1.mask(), item, loc);
        contents.iter().try_for_each(junk)
    }

    pub(super) fn start_run(&mut self, contents: Contents, item: usize, loc: Loc) -> Result<()> {
        self.spoil(&contents, item, loc)?;
        let batches = self.in_flight.runs.entry(item).or_default();
        batches.open.extend(contents);
        Ok(())
    }

    pub(super) fn commit_runs(&mut self, item: usize) {
        self.in_flight.runs.entry(item).or_default().commit();
    }

    pub(super) fn await_runs(&mut self, pending: u8, item: usize, loc: Loc) -> Result<()> {
        let batches = self.in_flight.runs.entry(item).or_default();
        let mut arrived = batches.take_all_but(pending).into_iter();
        arrived.try_for_each(|(cell, bits)| self.write(cell, bits, item, loc))
    }

    pub(super) fn init_barrier(&mut self, place: (MemoryId, u64)) -> Result<()> {
        match self.in_flight.barriers.insert(place, Barrier::default()) {
            Some(_) => Err(self.misuse("a transaction barrier is set up twice")),
            None => Ok(()),
        }
    }

    fn barrier(&mut self, place: (MemoryId, u64)) -> Result<&mut Barrier> {
        if !self.in_flight.barriers.contains_key(&place) {
            return Err(self.misuse("a transaction barrier is used before it is set up"));
        }
        Ok(self.in_flight.barriers.entry(place).or_default())
    }

    pub(super) fn expect_bytes(&mut self, place: (MemoryId, u64), bytes: u32) -> Result<()> {
        self.barrier(place)?.expected_bytes.push(bytes);
        Ok(())
    }

    pub(super) fn start_box(
        &mut self,
        place: (MemoryId, u64),
        contents: Contents,
        item: usize,
        loc: Loc,
    ) -> Result<()> {
        self.spoil(&contents, item, loc)?;
        self.barrier(place)?.arriving.extend(contents);
        Ok(())
    }

    pub(super) fn await_bytes(&mut self, place: (MemoryId, u64), parity: u64) -> Result<()> {
        let barrier = self.barrier(place)?;
        if barrier.phase % 2 != parity {
            return Ok(());
        }
        barrier.phase += 1;
        let expected = std::mem::take(&mut barrier.expected_bytes);
        let arrived = std::mem::take(&mut barrier.arriving);
        let bytes: u64 = arrived.iter().map(|((_, ty, _), _)| ty.bytes()).sum();
        if expected != [bytes as u32] {
            return Err(self.misuse("a transaction barrier does not get the bytes that it expects"));
        }
        for (cell, bits) in arrived {
            self.deliver(cell, bits);
        }
        Ok(())
    }

    pub(super) fn start_product(&mut self, factors: Contents, first_lane: usize) {
        let batches = self.in_flight.products.entry(first_lane).or_default();
        batches.open.extend(factors);
    }

    pub(super) fn commit_products(&mut self, first_lane: usize) {
        self.in_flight
            .products
            .entry(first_lane)
            .or_default()
            .commit();
    }

    pub(super) fn await_products(
        &mut self,
        pending: u8,
        first_lane: usize,
        loc: Loc,
    ) -> Result<()> {
        let batches = self.in_flight.products.entry(first_lane).or_default();
        for (cell, bits) in batches.take_all_but(pending) {
            if self.read(cell, first_lane, loc)? != bits {
                return Err(self.misuse("a factor changes while its product runs"));
            }
        }
        Ok(())
    }

    /// Another group may be given this one's shared memory as soon as it ends.
    pub(super) fn check_nothing_in_flight(&self) -> Result<()> {
        let InFlight {
            runs,
            products,
            barriers,
        } = &self.in_flight;
        let is_idle = runs.values().chain(products.values()).all(Batches::is_idle)
            && barriers.values().all(|it| it.arriving.is_empty());
        match is_idle || self.faulted {
            true => Ok(()),
            false => Err(self.misuse("a workgroup ends before a copy or a product does")),
        }
    }
}
