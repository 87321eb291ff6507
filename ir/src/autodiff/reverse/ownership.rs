//! Finds the memories in which each scalar is accessed by one item only, so that the sweep can change their
//! shadows with no atomic.
//!
//! That holds if every access puts the item's position in the same place: for a view, along the same axes and
//! with the same offset; for a slice, as the same multiple of its number, with offsets that stay within that. A counter that
//! starts at the position and strides over all the items is as good as the position.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::affine::{Polynomial, Polynomials};
use crate::analysis::def_use::DefUse;
use crate::analysis::loops::Loop;
use crate::autodiff::Variable;
use crate::autodiff::graph::{Cells, cells_of};
use crate::ir::*;

pub(super) fn owned_cells(kernel: &Kernel, variables: &[Variable]) -> BTreeSet<Cells> {
    let mut accesses = BTreeMap::<Cells, Vec<Value>>::new();
    kernel.body.walk(&mut |inst| {
        if let (Some(cells), Some((_, index))) = (cells_of(kernel, inst), inst.op.access()) {
            accesses.entry(cells).or_default().push(index);
        }
    });
    let wanted = DefUse::of_expressions(kernel).closure(accesses.values().flatten().copied());
    let analysis = Analysis::new(kernel);
    let polynomials = Polynomials::new(kernel, &wanted);

    let is_apart = |id| {
        let mut variables = variables.iter();
        variables.any(
            |it| matches!(*it, Variable::Buffer { memory, may_overlap: false, .. } if memory == id),
        )
    };
    accesses.retain(|&(memory, _), indexes| {
        let indexes: Vec<Polynomial> = indexes.iter().map(|&it| polynomials.of(it)).collect();
        match kernel.header.memories[memory].space {
            Space::Shared => {
                analysis.owns_in_slice(&indexes, Input::LocalIndex, Input::WorkgroupShape)
            }
            _ => {
                is_apart(memory)
                    && (analysis.owns_in_view(&indexes)
                        || analysis.owns_in_slice(&indexes, Input::GlobalIndex, Input::RangeShape))
            }
        }
    });
    accesses.into_keys().collect()
}

struct Analysis<'a> {
    kernel: &'a Kernel,
    /// The inputs, and the counters that stand for one.
    inputs: HandleMap<Value, Input>,
}

/// A sum of products of inputs, with the constant under the empty product.
type Sum = BTreeMap<Vec<Input>, u64>;

impl<'a> Analysis<'a> {
    fn new(kernel: &'a Kernel) -> Self {
        let (definitions, mut inputs) = (kernel.definitions(), HandleMap::new());
        kernel.body.walk(&mut |inst| {
            if let Op::Eval(Expr::Input(input)) = inst.op {
                inputs.insert(inst.result(), input);
            }
            let Some(of_loop) = Loop::of(inst, kernel, &definitions) else {
                return;
            };
            for counter in of_loop
                .params
                .iter()
                .filter_map(|&it| of_loop.induction(it))
            {
                if let (Some(&Expr::Input(start)), Some(&step)) = (
                    definitions.get(counter.start),
                    definitions.get(counter.step),
                ) && strides_over_all(&kernel.header, start, step)
                {
                    inputs.insert(counter.variable, start);
                }
            }
        });
        Self { kernel, inputs }
    }

    fn input(&self, value: Value) -> Option<Input> {
        self.inputs.get(value).copied()
    }

    fn stride(&self, value: Value) -> Option<usize> {
        match self.input(value)? {
            Input::Param(index) if self.kernel.header.params[index].role == Role::Stride => {
                Some(index)
            }
            _ => None,
        }
    }

    /// The index along each axis, by the axis's stride, where that is a sum of inputs.
    fn axes(&self, index: &Polynomial) -> Option<BTreeMap<usize, Option<Sum>>> {
        let mut axes = BTreeMap::new();
        for (product, &coefficient) in &index.terms {
            let position = product.iter().position(|&it| self.stride(it).is_some())?;
            let others = product.iter().enumerate().filter(|&(at, _)| at != position);
            let inputs: Option<Vec<Input>> = others.map(|(_, &it)| self.input(it)).collect();
            let sum: &mut Option<Sum> = axes
                .entry(self.stride(product[position])?)
                .or_insert(Some(Sum::new()));
            *sum = sum
                .take()
                .zip(inputs)
                .and_then(|(sum, inputs)| with_term(sum, inputs, coefficient));
        }
        Some(axes)
    }

    fn owns_in_view(&self, indexes: &[Polynomial]) -> bool {
        let Some(all) = indexes
            .iter()
            .map(|it| self.axes(it))
            .collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        let Some(first) = all.first() else {
            return false;
        };
        let has_axis_of = |position: Input| {
            let mut sums = first
                .iter()
                .filter_map(|(stride, sum)| Some((stride, sum.as_ref()?)));
            sums.any(|(stride, sum)| {
                multiple_of(sum, &[vec![position]]).is_some()
                    && all
                        .iter()
                        .all(|other| other.get(stride) == first.get(stride))
            })
        };
        (0..self.kernel.header.rank).all(|axis| {
            has_axis_of(Input::GlobalIndex(axis))
                || has_axis_of(Input::GroupIndex(axis)) && has_axis_of(Input::LocalIndex(axis))
        })
    }

    /// The item's number is that of its `position` in row-major order, within `shape`.
    fn owns_in_slice(
        &self,
        indexes: &[Polynomial],
        position: fn(usize) -> Input,
        shape: fn(usize) -> Input,
    ) -> bool {
        let sum = |index: &Polynomial| {
            index
                .terms
                .iter()
                .try_fold(Sum::new(), |sum, (product, &coefficient)| {
                    let inputs = product
                        .iter()
                        .map(|&it| self.input(it).filter(|_| self.stride(it).is_none()));
                    with_term(sum, inputs.collect::<Option<_>>()?, coefficient)
                })
        };
        let Some(first) = indexes.first().and_then(sum) else {
            return false;
        };
        let rank = self.kernel.header.rank;
        let of_axis = |axis| {
            sorted(
                (axis + 1..rank)
                    .map(shape)
                    .chain([position(axis)])
                    .collect(),
            )
        };
        let number: Vec<Vec<Input>> = (0..rank).map(of_axis).collect();
        let step = multiple_of(&first, &number);
        let offsets = || indexes.iter().map(|it| it.constant as i64);
        let spread = offsets()
            .max()
            .zip(offsets().min())
            .map_or(0, |(high, low)| high.abs_diff(low));
        indexes.iter().all(|it| sum(it).as_ref() == Some(&first))
            && step.is_some_and(|step| spread < step)
    }
}

/// Whether the counters of two items that start at their positions, and take this step, never meet. Along
/// any axis but the first, they would run on into the next row of a slice.
fn strides_over_all(header: &Header, start: Input, step: Expr) -> bool {
    match (start, step) {
        (Input::GlobalIndex(0), Expr::Input(Input::RangeShape(0)))
        | (Input::LocalIndex(0), Expr::Input(Input::WorkgroupShape(0))) => true,
        (Input::LocalIndex(0), Expr::Const(step)) => {
            header.workgroup.iter().flatten().next() == Some(&(step.bits() as usize))
        }
        _ => false,
    }
}

/// Gives nothing if two counters that stand for one input are both in the sum.
fn with_term(mut sum: Sum, product: Vec<Input>, coefficient: u64) -> Option<Sum> {
    sum.insert(sorted(product), coefficient)
        .is_none()
        .then_some(sum)
}

fn sorted(mut product: Vec<Input>) -> Vec<Input> {
    product.sort();
    product
}

/// If the sum is one multiple of all these products, plus what is the same for all items: that multiple.
fn multiple_of(sum: &Sum, products: &[Vec<Input>]) -> Option<u64> {
    /// A greater one might wrap two items round to one element.
    const MAX_STEP: u64 = 1 << 20;
    let is_common = |input: &Input| matches!(input, Input::Param(_) | Input::RangeShape(_));
    let has_no_other = sum
        .keys()
        .all(|product| products.contains(product) || product.iter().all(is_common));
    let multiple = sum.get(products.first()?)?;
    let is_one = products.iter().all(|it| sum.get(it) == Some(multiple));
    let step = (*multiple as i64).unsigned_abs();
    (has_no_other && is_one && step <= MAX_STEP).then_some(step)
}
