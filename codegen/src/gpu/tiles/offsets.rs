//! Takes an index of shared memory apart: into whole periods of the swizzle, what depends on the thread
//! alone, and a constant. The second is simply computed for every thread.

use gridlane_ir::analysis::affine::Polynomials;
use gridlane_ir::analysis::def_use::DefUse;
use gridlane_ir::analysis::local::LocalValues;
use gridlane_ir::ir::*;

/// The most expressions to look at.
const FUEL: usize = 4000;
/// No index comes near this, so a part that does has wrapped round.
pub const FAR: u32 = 1 << 30;

/// Products of values, each with its coefficient.
pub type Terms = Vec<(Values, u32)>;

/// The sum of its parts is the index, modulo 2^32.
pub struct Offset {
    pub periods: Terms,
    pub own: Terms,
    /// The sum of `own` in each thread.
    pub by_thread: Vec<u32>,
    pub constant: u32,
}

impl Offset {
    /// The index in each thread, less the periods.
    pub fn rests(&self) -> impl Iterator<Item = u32> {
        let each = self.by_thread.iter();
        each.map(|own| own.wrapping_add(self.constant))
    }
}

pub struct Offsets {
    polynomials: Polynomials,
    locals: LocalValues,
    threads: usize,
}

impl Offsets {
    pub fn new(kernel: &Kernel, threads: usize) -> Self {
        let mut indexes = Vec::new();
        kernel.body.walk(&mut |inst| match &inst.op {
            Op::Tile { op, operands } => indexes.extend(&operands[..op.shared().len()]),
            op => {
                let is_shared = |&(it, _): &_| kernel.header.memories[it].space == Space::Shared;
                indexes.extend(op.access().filter(is_shared).map(|(_, index)| index));
            }
        });
        let wanted = DefUse::of_expressions(kernel).closure(indexes);
        Self {
            polynomials: Polynomials::new(kernel, &wanted),
            locals: LocalValues::new(kernel, &[1, 1, threads], FUEL),
            threads,
        }
    }

    /// The parts of an index, if it has only these, and if the periods are all that can wrap round.
    pub fn of(&mut self, index: Value, period: u32) -> Option<Offset> {
        let sum = self.polynomials.of(index);
        let mut offset = Offset {
            periods: Terms::new(),
            own: Terms::new(),
            by_thread: vec![0; self.threads],
            constant: sum.constant as u32,
        };
        for (factors, coefficient) in sum.terms {
            let coefficient = coefficient as u32;
            let known: Option<Vec<_>> = factors.iter().map(|&it| self.locals.get(it)).collect();
            let Some(known) = known else {
                coefficient.is_multiple_of(period).then_some(())?;
                offset.periods.push((factors, coefficient));
                continue;
            };
            for (thread, sum) in offset.by_thread.iter_mut().enumerate() {
                let factors = known.iter().map(|each| each[thread].bits() as u32);
                *sum = sum.wrapping_add(factors.fold(coefficient, u32::wrapping_mul));
            }
            offset.own.push((factors, coefficient));
        }
        let is_near = offset.rests().all(|rest| rest < FAR);
        is_near.then_some(offset)
    }
}
