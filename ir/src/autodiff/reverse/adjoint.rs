//! Adjoints, and their sums.
//!
//! A value that the kernel computed and then did not use may be infinite, and zero times that is a NaN. So
//! an adjoint carries the condition under which its value was used, and counts only where that holds.

use std::collections::BTreeMap;

use super::conditions::either;
use crate::autodiff::partials::{Partial, masked};
use crate::ir::*;

#[derive(Clone, Copy)]
pub(super) struct Adjoint {
    value: Value,
    /// Where it counts, if not everywhere.
    is_live: Option<Value>,
    /// Whether `value` is known to be zero elsewhere.
    is_masked: bool,
}

impl Adjoint {
    /// One that is zero wherever it is not live.
    pub fn new(value: Value, is_live: Option<Value>) -> Self {
        Self {
            value,
            is_live,
            is_masked: true,
        }
    }

    /// The number that it stands for.
    pub fn number(self, b: &mut Builder) -> Value {
        masked(b, self.value, self.is_live.filter(|_| !self.is_masked))
    }

    /// What it passes on to an operand, whose derivatives have this type.
    pub fn through(self, b: &mut Builder, partial: Partial, ty: Type) -> Self {
        let value = partial.apply(b, self.value, ty);
        let is_live = match (self.is_live, partial.when) {
            (Some(own), Some(when)) => Some(b.and(own, when)),
            (own, when) => own.or(when),
        };
        Self {
            value,
            is_live,
            is_masked: self.is_masked && value == self.value && partial.when.is_none(),
        }
    }

    fn plus(self, b: &mut Builder, other: Self) -> Self {
        let (is_live, is_same) = match (self.is_live, other.is_live) {
            (Some(own), Some(theirs)) if own != theirs => {
                let either = either(b, [own, theirs]);
                (Some(either.condition), either.is_same)
            }
            (own, theirs) => (
                own.and(theirs),
                [own, theirs].map(|it| it == own.and(theirs)),
            ),
        };
        // A term that counts wherever the sum does can wait for the sum's mask.
        let [own, theirs] =
            [(self, is_same[0]), (other, is_same[1])].map(|(term, is_same)| match is_same {
                true => term,
                false => Self::new(term.number(b), is_live),
            });
        Self {
            value: b.add(own.value, theirs.value),
            is_live,
            is_masked: own.is_masked && theirs.is_masked,
        }
    }

    /// The two values by which a construct hands it over.
    fn to_pair(adjoint: Option<Self>, b: &mut Builder, ty: Type) -> [Value; 2] {
        match adjoint {
            Some(it) => [it.number(b), it.is_live.unwrap_or_else(|| b.constant(true))],
            None => [b.constant(Scalar::zero(ty)), b.constant(false)],
        }
    }
}

/// The adjoint so far of each value of the source that has one.
#[derive(Clone, Default)]
pub(super) struct Adjoints(BTreeMap<Value, Adjoint>);

impl Adjoints {
    pub fn add(&mut self, b: &mut Builder, value: Value, adjoint: Adjoint) {
        let sum = self
            .0
            .get(&value)
            .map_or(adjoint, |so_far| so_far.plus(b, adjoint));
        self.0.insert(value, sum);
    }

    pub fn take(&mut self, value: Value) -> Option<Adjoint> {
        self.0.remove(&value)
    }

    /// Takes those of these values, whose derivatives have these types, for a construct to hand over.
    pub fn hand_over(&mut self, b: &mut Builder, values: &[(Value, Type)]) -> Values {
        values
            .iter()
            .flat_map(|&(value, ty)| Adjoint::to_pair(self.take(value), b, ty))
            .collect()
    }

    /// Adds what was handed over.
    pub fn receive(&mut self, b: &mut Builder, values: &[(Value, Type)], handed: &[Value]) {
        for (&(value, _), pair) in values.iter().zip(handed.chunks(2)) {
            self.add(b, value, Adjoint::new(pair[0], Some(pair[1])));
        }
    }
}
