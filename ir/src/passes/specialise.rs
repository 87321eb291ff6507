//! Fixes what a launch settles before compiling: the workgroup, the subgroup size, `#[constant]`
//! arguments and unit strides. The lengths of shared memory follow from these.
//!
//! ```text
//! v0 = workgroup_shape 0           v0 = 128
//! allocate m1, v0            =>    allocate m1, v0      ; m1 now has 128 elements
//! ```

use serde::{Deserialize, Serialize};

use super::rewrite::{Pass, Rewriter, one, rewrite};
use crate::ir::*;
use crate::{Error, Result};

/// What is fixed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constants {
    /// The workgroup's shape.
    pub workgroup: Vec<usize>,
    /// The device's subgroup size.
    pub subgroup_size: usize,
    /// For each parameter, its bits if they are fixed.
    pub params: Vec<Option<u64>>,
}

/// Specialises a kernel. It is refused if a length of shared memory is not settled by this.
pub fn specialise(kernel: &Kernel, constants: &Constants) -> Result<Kernel> {
    let definitions = kernel.definitions();
    let mut kernel = rewrite(
        kernel,
        &mut Specialise {
            constants,
            definitions,
        },
    );
    // A length may be worked out by a branch or a loop, which only simplifying removes.
    let lens =
        shared_lens(&kernel).or_else(|_| shared_lens(&super::simplify::simplify(&kernel)))?;
    for (memory, len) in lens {
        let known = &mut kernel.header.memories[memory].len;
        *known = len.max(*known);
    }
    Ok(kernel)
}

fn shared_lens(kernel: &Kernel) -> Result<Vec<(MemoryId, u64)>> {
    let definitions = kernel.definitions();
    let mut lens = Vec::new();
    kernel.body.walk(&mut |inst| {
        if let Op::Allocate { memory, len } = inst.op {
            lens.push(match definitions.get(len) {
                Some(Expr::Const(len)) => Ok((memory, len.bits())),
                _ => Err(Error::refused(
                    &kernel.header.name,
                    inst.loc,
                    "the shape of shared memory must come from constants, `#[constant]` parameters \
                     or the workgroup's size. Mark the parameter `#[constant]`",
                )),
            });
        }
    });
    lens.into_iter().collect()
}

struct Specialise<'a> {
    constants: &'a Constants,
    definitions: HandleMap<Value, Expr>,
}

impl Pass for Specialise<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        match inst.op {
            Op::Eval(Expr::Input(input)) => one(self.input(&mut r.b, input)),
            Op::Tile {
                op: TileOp::AssertUniform(_),
                ..
            } => Values::new(),
            // Folding turns `x - 1` into a sum that wraps, so the mark gets an unfolded copy.
            Op::NoOverflow(marked) if let Some(expr) = self.definitions.get(marked) => {
                let copy = Op::Eval(expr.map(|operand| r.value(operand)));
                let copy = r.b.push(copy, &[r.source.ty(marked)])[0];
                r.b.push(Op::NoOverflow(copy), &[])
            }
            _ => r.copy(self, inst),
        }
    }
}

impl Specialise<'_> {
    fn input(&self, b: &mut Builder, input: Input) -> Value {
        let Constants {
            workgroup,
            subgroup_size,
            params,
        } = self.constants;
        match input {
            Input::Param(index) if let Some(bits) = params[index] => {
                b.constant(Scalar::from_bits(b.header.params[index].ty, bits))
            }
            Input::WorkgroupShape(axis) => b.constant(workgroup[axis]),
            Input::SubgroupSize => b.constant(*subgroup_size),
            Input::LocalIndex(axis) if workgroup[axis] == 1 => b.constant(0u64),
            Input::SubgroupId => {
                let local_id = row_major(b, workgroup, |b, input| self.input(b, input));
                b.binary_imm(BinaryOp::Div, local_id, *subgroup_size as u64)
            }
            _ => b.input(input),
        }
    }
}

/// The item's row-major position in a workgroup of this shape.
pub fn local_id(b: &mut Builder, workgroup: &[usize]) -> Value {
    row_major(b, workgroup, Builder::input)
}

fn row_major(
    b: &mut Builder,
    workgroup: &[usize],
    input: impl Fn(&mut Builder, Input) -> Value,
) -> Value {
    let mut position = b.constant(0u64);
    for (axis, &extent) in workgroup.iter().enumerate() {
        let outer = b.binary_imm(BinaryOp::Mul, position, extent as u64);
        let inner = input(b, Input::LocalIndex(axis));
        position = b.add(outer, inner);
    }
    position
}
