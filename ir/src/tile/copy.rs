//! Shares the copy of a tile among the items of a workgroup.
//!
//! Neighbouring items take neighbouring *runs* of the source, of 16 bytes where its strides allow.

use super::{Matrix, either, gather, saturating_sub, workgroup_len};
use crate::ir::*;
use crate::passes::rewrite::one;
use crate::target::{Subgroups, VECTOR_BYTES};

/// A copy of up to this many turns is written without a loop, if its size is known.
const MAX_UNROLLED_TURNS: u64 = 32;

/// One call of `workgroup::copy`. `to` has a stride of 1 along its rows.
pub struct Call {
    pub to: Matrix,
    pub to_corner: [Value; 2],
    pub from: Matrix,
    pub from_corner: [Value; 2],
    pub shape: [Value; 2],
}

impl Call {
    pub fn write(&self, b: &mut Builder, subgroups: Subgroups) {
        let Self { to, from, .. } = *self;
        let arguments = [self.to_corner, self.from_corner, self.shape];
        gather(b, Scope::Workgroup, arguments.as_flattened());
        to.check_contains(b, self.to_corner, self.shape);
        let mut copy = Copy {
            route: Route {
                to: to.memory,
                from: from.memory,
                element: to.ty,
            },
            start: to.index(b, self.to_corner),
            pitch: to.strides[0],
            shape: self.shape,
            from,
            corner: self.from_corner,
            is_whole: b.constant(false),
            is_short: b.constant(false),
        };
        if subgroups.unit.is_none() || !b.header.memories[from.memory].is_read_only() {
            return copy.write_by_elements(b, subgroups);
        }
        copy.is_whole = from.contains(b, self.from_corner, self.shape);
        copy.is_short = is_short(b, &from);
        let operands = copy.operands(b);
        b.tile(TileOp::Copy(copy.route), &operands, &[]);
    }
}

/// Whether a matrix's indexes fit in a `u32`, and neither its extents nor the stride of its rows is 0.
fn is_short(b: &mut Builder, matrix: &Matrix) -> Value {
    let [rows, cols] = matrix.shape;
    let numbers = [matrix.index(b, matrix.shape), rows, cols, matrix.strides[0]];
    numbers.into_iter().fold(b.constant(true), |all, number| {
        let less = b.binary_imm(BinaryOp::Sub, number, 1);
        let fits = b.compare_imm(CompareOp::Lt, less, MAX_NARROW);
        b.and(all, fits)
    })
}

/// The operands of a [`TileOp::Copy`], in their order.
#[derive(Clone, Copy)]
pub struct Copy {
    pub route: Route,
    /// The index to copy to, and the distance between the rows there.
    pub start: Value,
    pub pitch: Value,
    pub shape: [Value; 2],
    pub from: Matrix,
    pub corner: [Value; 2],
    /// Two conditions that a launch's facts may settle: that the matrix has all of the tile, and that
    /// the matrix is not empty and has `u32` indexes. Code may rely on either if it is a constant.
    pub is_whole: Value,
    pub is_short: Value,
}

/// How a copy is shared out.
#[derive(Clone, Copy)]
pub struct Sharing {
    /// This item's number, and how many there are. Positions in the tile have their type.
    pub item: Value,
    pub items: Value,
    /// Neighbouring items take runs along this axis.
    pub axis: usize,
    pub len: u64,
}

/// The index to copy to, the index to copy from, and how many elements to read.
pub type Run = [Value; 3];

impl Copy {
    /// The copy that an instruction makes, if it does.
    pub fn made_by(inst: &Inst) -> Option<Self> {
        match &inst.op {
            Op::Tile {
                op: TileOp::Copy(route),
                operands,
            } => Some(Self::of(*route, operands)),
            _ => None,
        }
    }

    pub fn of(route: Route, operands: &[Value]) -> Self {
        let pair = |at: usize| [operands[at], operands[at + 1]];
        Self {
            route,
            start: operands[0],
            pitch: operands[1],
            shape: pair(2),
            from: Matrix {
                memory: route.from,
                ty: route.element,
                start: operands[4],
                shape: pair(5),
                strides: pair(7),
            },
            corner: pair(9),
            is_whole: operands[11],
            is_short: operands[12],
        }
    }

    fn operands(&self, b: &mut Builder) -> Values {
        let shared = [self.start, self.pitch, self.shape[0], self.shape[1]];
        let mut operands = Values::from_iter(shared.map(|it| b.cast(Type::U32, it)));
        operands.push(self.from.start);
        operands.extend([self.from.shape, self.from.strides, self.corner].concat());
        operands.extend([self.is_whole, self.is_short]);
        operands
    }

    /// For a kernel that is yet to be specialised, which leaves one of these branches.
    fn write_by_elements(&self, b: &mut Builder, subgroups: Subgroups) {
        // A narrower subgroup is a CPU's vector, whose lanes already lie side by side.
        let vector = match subgroups.size {
            32.. => VECTOR_BYTES / self.route.element.bytes(),
            _ => 1,
        };
        let is_row_major = b.compare_imm(CompareOp::Eq, self.from.strides[1], 1);
        let rest = b.binary_imm(BinaryOp::Rem, self.shape[1], vector);
        let is_in_vectors = b.compare_imm(CompareOp::Eq, rest, 0);
        let item = b.row_major(Input::LocalIndex, Input::WorkgroupShape);
        let items = workgroup_len(b);
        let runs = |axis, len| {
            let sharing = Sharing {
                item,
                items,
                axis,
                len,
            };
            move |b: &mut Builder| {
                self.for_each_run(b, sharing, |b, run| copy_run(b, self.route, len, run));
            }
        };
        let rows = |b: &mut Builder| either(b, is_in_vectors, runs(1, vector), runs(1, 1));
        either(b, is_row_major, rows, runs(0, 1));
    }

    /// Writes what the item does with each of its runs.
    pub fn for_each_run(
        &self,
        b: &mut Builder,
        sharing: Sharing,
        each: impl Fn(&mut Builder, Run),
    ) {
        let turn = |b: &mut Builder, first| self.with_run(b, sharing, first, &each);
        if let Some(turns) = self.turns(b, sharing) {
            return turns.into_iter().for_each(|first| turn(b, first));
        }
        let (zero, total) = (b.int_like(sharing.item, 0), self.run_count(b, sharing));
        b.for_range(zero, total, sharing.items, turn);
    }

    /// The number of the first run of each turn, if they are known and few.
    fn turns(&self, b: &mut Builder, sharing: Sharing) -> Option<Values> {
        let total = self.run_count(b, sharing);
        let (total, items) = (b.as_const(total)?.bits(), b.as_const(sharing.items)?.bits());
        let firsts = (0..total).step_by(items as usize);
        let constant = |first: u64| b.int_like(sharing.item, first.into());
        (total <= MAX_UNROLLED_TURNS * items).then(|| firsts.map(constant).collect())
    }

    fn run_count(&self, b: &mut Builder, Sharing { axis, len, .. }: Sharing) -> Value {
        let along = b.binary_imm(BinaryOp::Div, self.shape[axis], len);
        b.mul(along, self.shape[1 - axis])
    }

    /// Writes what the item does with its run, if it has one in the turn that starts with run `first`.
    pub fn with_run(
        &self,
        b: &mut Builder,
        sharing: Sharing,
        first: Value,
        each: impl FnOnce(&mut Builder, Run),
    ) {
        let total = self.run_count(b, sharing);
        let left = b.sub(total, first);
        let is_full = b.compare(CompareOp::Le, sharing.items, left);
        let is_early = b.compare(CompareOp::Lt, sharing.item, left);
        let has_run = b.binary(BinaryOp::Or, is_full, is_early);
        let write = |b: &mut Builder| {
            let run = self.run(b, sharing, first);
            each(b, run);
        };
        match b.as_const(has_run) == Some(true.into()) {
            true => write(b),
            false => b.when(has_run, write),
        }
    }

    fn run(&self, b: &mut Builder, sharing: Sharing, first: Value) -> Run {
        // The turns share all of an index but its last term.
        let parts = self.position(b, sharing, first);
        let to = parts.into_iter().fold(self.start, |index, [row, col]| {
            let down = b.mul(row, self.pitch);
            let offset = b.add(down, col);
            b.add(index, offset)
        });

        // Where the matrix ends, the index may wrap, but nothing is read there.
        let ty = match b.as_const(self.is_short) == Some(true.into()) {
            true => Type::U32,
            false => Type::U64,
        };
        let mut narrowed = self.from;
        narrowed.start = b.cast(ty, narrowed.start);
        narrowed.strides = narrowed.strides.map(|stride| b.cast(ty, stride));
        let corner = self.corner.map(|it| b.cast(ty, it));
        let from = parts
            .into_iter()
            .fold(narrowed.index(b, corner), |index, part| {
                let part = part.map(|it| b.cast(ty, it));
                let offset = narrowed.offset(b, part);
                b.add(index, offset)
            });
        let position = [0, 1].map(|axis| b.add(parts[0][axis], parts[1][axis]));
        [to, from, self.count(b, position, sharing.len)]
    }

    /// The position of a run in the tile, as the sum of the item's part and the turn's.
    fn position(&self, b: &mut Builder, sharing: Sharing, first: Value) -> [[Value; 2]; 2] {
        let Sharing { axis, len, .. } = sharing;
        let (zero, along) = (
            b.int_like(first, 0),
            b.binary_imm(BinaryOp::Div, self.shape[axis], len),
        );
        // Where the items cover whole lines, each keeps its place in the line from turn to turn.
        let rest = b.binary(BinaryOp::Rem, sharing.items, along);
        let covers_lines = b.compare_imm(CompareOp::Eq, rest, 0);
        let (whole, part) = (
            b.select(covers_lines, first, zero),
            b.select(covers_lines, zero, first),
        );
        let run = b.add(sharing.item, part);
        let [skipped, line] = [whole, run].map(|runs| b.binary(BinaryOp::Div, runs, along));
        let within = b.binary(BinaryOp::Rem, run, along);
        let (mut of_item, mut of_turn) = ([line; 2], [skipped; 2]);
        of_item[axis] = b.binary_imm(BinaryOp::Mul, within, len);
        of_turn[axis] = zero;
        [of_item, of_turn]
    }

    /// How many elements of a run the matrix has.
    fn count(&self, b: &mut Builder, position: [Value; 2], len: u64) -> Value {
        let [none, all] = [0, len].map(|count| b.int_like(position[0], count.into()));
        if b.as_const(self.is_whole) == Some(true.into()) {
            return all;
        }
        let [rows, cols] = self.from.room(b, self.corner).map(|room| match b.ty(all) {
            Type::U64 => room,
            ty => {
                let room = b.binary_imm(BinaryOp::Min, room, MAX_NARROW);
                b.cast(ty, room)
            }
        });
        let has_row = b.compare(CompareOp::Lt, position[0], rows);
        let left = saturating_sub(b, cols, position[1]);
        let has_all = b.compare(CompareOp::Le, all, left);
        let in_row = b.select(has_all, all, left);
        b.select(has_row, in_row, none)
    }
}

/// What [`TileOp::CopyRun`] does, by ordinary loads and stores.
pub fn copy_run(b: &mut Builder, route: Route, len: u64, run @ [to, ..]: Run) {
    let elements = load_run(b, route, len, run, |_, elements| elements);
    store_run(b, route, to, &elements);
}

/// Loads a run, and gives what `pack` makes of its elements.
pub fn load_run(
    b: &mut Builder,
    route: Route,
    len: u64,
    [_, from, count]: Run,
    pack: impl Fn(&mut Builder, Values) -> Values,
) -> Values {
    let load = |b: &mut Builder, offset: u64| {
        let index = b.binary_imm(BinaryOp::Add, from, offset);
        b.load(route.element, route.from, index)
    };
    let load_or_zero = |b: &mut Builder, offset: u64| {
        let position = b.int_like(count, offset.into());
        let exists = b.compare(CompareOp::Lt, position, count);
        b.when_or_zeros(exists, |b| one(load(b, offset)))[0]
    };
    let loaded = |b: &mut Builder, is_whole| {
        let element = |offset| match is_whole {
            true => load(b, offset),
            false => load_or_zero(b, offset),
        };
        let elements = (0..len).map(element).collect();
        pack(b, elements)
    };
    if len == 1 {
        return loaded(b, false);
    }
    let is_whole = b.compare_imm(CompareOp::Eq, count, len);
    let [whole, part] = [true, false].map(|is_whole| {
        b.open();
        let values = loaded(b, is_whole);
        b.close(values)
    });
    b.push_if(is_whole, whole, part)
}

pub fn store_run(b: &mut Builder, route: Route, to: Value, elements: &[Value]) {
    for (offset, &element) in (0u64..).zip(elements) {
        let index = b.binary_imm(BinaryOp::Add, to, offset);
        b.store(route.to, index, element);
    }
}
