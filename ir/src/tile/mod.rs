//! The code behind matrix fragments and `workgroup::copy`.
//!
//! How many scalars a lane holds of a fragment depends on the device, so the front end is told the
//! device's [`Subgroups`](crate::target::Subgroups) and writes each lane's part straight away. Most of that is ordinary IR.
//! Only a device with a matrix unit is ever handed an [`Op::Tile`], which stands for a whole copy, load or product.

pub mod access;
pub mod copy;
pub mod exchange;
pub mod fragment;

use crate::ir::*;

/// A view of rank 2 whose elements are numbers.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub memory: MemoryId,
    pub ty: Type,
    /// The index of its first element.
    pub start: Value,
    pub shape: [Value; 2],
    pub strides: [Value; 2],
}

impl Matrix {
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// The index of an element.
    fn index(&self, b: &mut Builder, position: [Value; 2]) -> Value {
        let offset = self.offset(b, position);
        b.add(self.start, offset)
    }

    /// How far an index moves for these rows and columns.
    fn offset(&self, b: &mut Builder, position: [Value; 2]) -> Value {
        let [down, across] = [0, 1].map(|axis| b.mul(position[axis], self.strides[axis]));
        b.add(down, across)
    }

    /// How many rows and columns it has from `corner` on.
    fn room(&self, b: &mut Builder, corner: [Value; 2]) -> [Value; 2] {
        [0, 1].map(|axis| saturating_sub(b, self.shape[axis], corner[axis]))
    }

    /// Whether it has all of a tile.
    fn contains(&self, b: &mut Builder, corner: [Value; 2], shape: [Value; 2]) -> Value {
        let room = self.room(b, corner);
        let [rows, cols] = [0, 1].map(|axis| b.compare(CompareOp::Le, shape[axis], room[axis]));
        b.and(rows, cols)
    }

    /// Faults unless it has all of a tile.
    fn check_contains(&self, b: &mut Builder, corner: [Value; 2], shape: [Value; 2]) {
        let ok = self.contains(b, corner, shape);
        let text = "tile out of bounds: the shape is [{}, {}] but the tile is [{}, {}] at [{}, {}]";
        let values = [self.shape, shape, corner];
        b.check_within(vec![self.memory], ok, text, values.as_flattened());
    }
}

fn saturating_sub(b: &mut Builder, x: Value, y: Value) -> Value {
    let less = b.binary(BinaryOp::Min, x, y);
    b.binary(BinaryOp::Sub, x, less)
}

fn workgroup_len(b: &mut Builder) -> Value {
    (0..b.header.rank).fold(b.constant(1u64), |len, axis| {
        let extent = b.input(Input::WorkgroupShape(axis));
        b.mul(len, extent)
    })
}

/// Demands that all the items of a scope are there to do their part, with the same `values`.
fn gather(b: &mut Builder, scope: Scope, values: &[Value]) {
    b.tile(TileOp::AssertUniform(scope), values, &[]);
    let mut rest = b.constant(0u64);
    for axis in 0..b.header.rank {
        let [range, group] = [Input::RangeShape, Input::WorkgroupShape].map(|of| b.input(of(axis)));
        let ragged = b.binary(BinaryOp::Rem, range, group);
        rest = b.binary(BinaryOp::Or, rest, ragged);
    }
    let is_whole = b.compare_imm(CompareOp::Eq, rest, 0);
    let text = "tiles and fragments need full workgroups: use `whole_groups` or `launch_groups`";
    b.check(is_whole, text, &[]);
    if scope == Scope::Subgroup {
        let (len, size) = (workgroup_len(b), b.input(Input::SubgroupSize));
        let rest = b.binary(BinaryOp::Rem, len, size);
        let is_whole = b.compare_imm(CompareOp::Eq, rest, 0);
        let text = "fragments need full subgroups, but a workgroup has {} items and a subgroup {}";
        b.check(is_whole, text, &[len, size]);
    }
}

/// Appends an `if` with no results.
fn either(
    b: &mut Builder,
    cond: Value,
    then: impl FnOnce(&mut Builder),
    otherwise: impl FnOnce(&mut Builder),
) {
    b.open();
    then(b);
    let then = b.close([]);
    b.open();
    otherwise(b);
    let otherwise = b.close([]);
    b.push_if(cond, then, otherwise);
}
