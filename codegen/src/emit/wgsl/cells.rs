//! Makes each memory an array of one type, its *cell*, since WGSL cannot view a buffer as two
//! types. It has none of 8 bits, and only some devices have one of 16.
//!
//! ```text
//! store m0[v0], v1: u8       =>    v2 = v0 + offset
//!                                  v3 = v2 % 4 * 8
//!                                  atomic and m0[v2 / 4], !(0xff << v3) | v1 << v3
//!                                  atomic or m0[v2 / 4], v1 << v3
//! ```
//!
//! A buffer is bound whole, so each gets a parameter for its offset in bytes, after the launch's
//! words. No binding is larger than 4 GiB, so every index becomes a `u32`.

use gridlane_ir::ir::*;
use gridlane_ir::passes::dead_code;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, one, rewrite};

use super::Target;
use crate::gpu::update_by_swapping;

/// WGSL's longest vector.
const MAX_LANES: usize = 4;

/// How a memory is declared.
#[derive(Clone, Copy)]
pub struct Form {
    pub cell: Type,
    pub is_atomic: bool,
    /// How many cells make one element of the array, which is a vector if there are several.
    pub lanes: usize,
    pub is_written: bool,
    /// Whether its vectors are bound again as single cells, for the loads of less than one. On an
    /// H200 that gains a stencil a twentieth. Only a buffer that is not written may be bound twice.
    pub has_twin: bool,
}

/// The form of each memory that is accessed.
pub type Forms = HandleMap<MemoryId, Form>;

/// Rewrites every access in terms of cells. A buffer's accesses go to its entry in `homes`.
pub fn lower(kernel: &Kernel, target: Target, homes: &[usize]) -> (Kernel, Forms) {
    let buffers: Vec<MemoryId> = kernel.header.buffers().map(|(id, _)| id).collect();
    let mut home_of = HandleMap::new();
    for (id, memory) in kernel.header.memories.iter() {
        let home = match memory.space {
            Space::Global { buffer, .. } => homes.get(buffer).and_then(|&home| buffers.get(home)),
            _ => None,
        };
        home_of.insert(id, home.copied().unwrap_or(id));
    }
    let mut pass = Cells {
        forms: forms(kernel, target, &home_of),
        home_of,
        first_offset: kernel.header.params.len(),
    };
    let mut kernel = rewrite(kernel, &mut FloatAdds(&pass));
    let offset = Param {
        ty: Type::U32,
        role: Role::Scalar,
    };
    (kernel.header.params).extend(std::iter::repeat_n(offset, buffers.len()));
    let mut kernel = rewrite(&kernel, &mut pass);
    dead_code::remove(&mut kernel);
    (kernel, pass.forms)
}

fn forms(kernel: &Kernel, target: Target, home_of: &HandleMap<MemoryId, MemoryId>) -> Forms {
    let mut accesses = vec![Vec::new(); kernel.header.memories.len()];
    kernel.body.walk(&mut |inst| {
        if let Some((memory, _)) = inst.op.access() {
            accesses[home_of[memory].index()].push(inst);
        }
    });
    let mut forms = Forms::new();
    for ((id, memory), accesses) in kernel.header.memories.iter().zip(accesses) {
        if !accesses.is_empty() {
            forms.insert(id, form(kernel, target, memory.space, &accesses));
        }
    }
    forms
}

fn form(kernel: &Kernel, target: Target, space: Space, accesses: &[&Inst]) -> Form {
    let ty = |inst: &Inst| kernel.ty(inst.accessed()[0]);
    let bytes = |inst: &Inst| ty(inst).bytes() as usize * inst.accessed().len();
    let atomic_op = |inst: &Inst| match inst.op {
        Op::Atomic { op, .. } => Some(op),
        _ => None,
    };
    let is_store = |inst: &&&Inst| matches!(inst.op, Op::Store { .. });
    let narrowest_store = accesses
        .iter()
        .filter(is_store)
        .map(|inst| bytes(inst))
        .min();
    let widest = accesses.iter().map(|inst| bytes(inst)).max().unwrap_or(0);
    // The language has atomics only in arrays of one number.
    let atomic = accesses.iter().find(|inst| atomic_op(inst).is_some());
    let has_native_floats = target.float_atomics
        && space != Space::Shared
        && (accesses.iter())
            .all(|inst| ty(inst) == Type::F32 && atomic_op(inst) != Some(AtomicOp::CompareSwap));
    // Other threads may be storing to the rest of a cell.
    let is_contended = space != Space::Private;
    let cell = match atomic.map(|inst| ty(inst)) {
        None if target.int16 && is_contended && narrowest_store == Some(2) => Type::U16,
        None | Some(Type::U16) => Type::U32,
        Some(ty) if ty.is_int() || has_native_floats => ty,
        Some(ty) => ty.unsigned(),
    };

    let cell_bytes = cell.bytes() as usize;
    let shares_cells = is_contended && narrowest_store.is_some_and(|bytes| bytes < cell_bytes);
    let is_atomic = atomic.is_some() || shares_cells;
    let keeps_neighbours = target.component_stores || narrowest_store.is_none_or(|n| n == widest);
    let has_vectors = !is_atomic && space != Space::Private && keeps_neighbours;
    let is_written = is_atomic || narrowest_store.is_some();
    let can_bind_twice = !is_written
        && matches!(space, Space::Global { .. })
        && 2 * kernel.header.buffers().count() <= target.storage_bindings;
    Form {
        cell,
        is_atomic,
        lanes: match has_vectors {
            true => widest.div_ceil(cell_bytes).min(MAX_LANES),
            false => 1,
        },
        is_written,
        has_twin: can_bind_twice && widest > 4 && accesses.iter().any(|inst| bytes(inst) < widest),
    }
}

/// Turns the atomic additions of floats into loops, where the cells are integers.
struct FloatAdds<'a>(&'a Cells);

impl Pass for FloatAdds<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let Cells { forms, home_of, .. } = self.0;
        match inst.op {
            Op::Atomic {
                op: AtomicOp::Update(op),
                memory,
                index,
                ref operands,
            } if r.source.ty(operands[0]).is_float() && forms[home_of[memory]].cell.is_int() => {
                let (index, operand) = (r.value(index), r.value(operands[0]));
                one(update_by_swapping(&mut r.b, op, memory, index, operand))
            }
            _ => r.copy(self, inst),
        }
    }
}

struct Cells {
    forms: Forms,
    home_of: HandleMap<MemoryId, MemoryId>,
    first_offset: usize,
}

impl Pass for Cells {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let Some((memory, index)) = inst.op.access() else {
            return r.copy(self, inst);
        };
        let (ty, index) = (r.source.ty(inst.accessed()[0]), r.value(index));
        let operands = r.values(&inst.op.operands()[1..]);
        let place = self.place(&mut r.b, memory, ty, index);
        match inst.op {
            Op::Load { .. } => place.load(&mut r.b, inst.results.len()),
            Op::Atomic { op, .. } => place.atomic(&mut r.b, op, &operands),
            _ => {
                place.store(&mut r.b, &operands);
                Values::new()
            }
        }
    }
}

impl Cells {
    fn place(&self, b: &mut Builder, memory: MemoryId, ty: Type, index: Value) -> Address {
        let home = self.home_of[memory];
        let form = self.forms[home];
        let mut position = b.cast(Type::U32, index);
        if let Space::Global { buffer, .. } = b.header.memories[memory].space {
            let offset = b.input(Input::Param(self.first_offset + buffer));
            let offset = b.binary_imm(BinaryOp::Shr, offset, ty.bytes().ilog2());
            position = b.add(position, offset);
        }
        let per_cell = (form.cell.bytes() / ty.bytes()).max(1);
        let first = b.binary_imm(BinaryOp::Shr, position, per_cell.ilog2());
        let within = b.binary_imm(BinaryOp::And, position, per_cell - 1);
        Address {
            memory: home,
            form,
            ty,
            first: b.binary_imm(BinaryOp::Mul, first, ty.bytes().div_ceil(form.cell.bytes())),
            shift: b.binary_imm(BinaryOp::Mul, within, 8 * ty.bytes()),
        }
    }
}

/// Where an access of values of type `ty` starts.
struct Address {
    memory: MemoryId,
    form: Form,
    ty: Type,
    /// The index of the first cell.
    first: Value,
    /// The position of the first value within that cell, in bits.
    shift: Value,
}

impl Address {
    /// Whether this many values are less than a cell.
    fn is_partial(&self, count: usize) -> bool {
        count as u64 * self.ty.bytes() < self.form.cell.bytes()
    }

    fn load_cells(&self, b: &mut Builder, count: usize) -> Values {
        let (memory, mut cells) = (self.memory, Values::new());
        for types in vec![self.form.cell; count].chunks(MAX_LANES) {
            let index = b.binary_imm(BinaryOp::Add, self.first, cells.len() as u64);
            cells.extend(b.push(Op::Load { memory, index }, types));
        }
        cells
    }

    fn store_cells(&self, b: &mut Builder, cells: &[Value]) {
        for (start, cells) in (0u64..).step_by(MAX_LANES).zip(cells.chunks(MAX_LANES)) {
            let store = Op::Store {
                memory: self.memory,
                index: b.binary_imm(BinaryOp::Add, self.first, start),
                values: retyped(b, cells, self.form.cell),
            };
            b.push(store, &[]);
        }
    }

    fn load(&self, b: &mut Builder, count: usize) -> Values {
        let cell = self.form.cell;
        let cell_count = (count as u64 * self.ty.bytes()).div_ceil(cell.bytes());
        let cells = self.load_cells(b, cell_count as usize);
        let mut cells = retyped(b, &cells, cell.unsigned());
        if self.is_partial(count) {
            let shift = b.cast(cell.unsigned(), self.shift);
            cells[0] = b.binary(BinaryOp::Shr, cells[0], shift);
        }
        let bits = regrouped(b, &cells, self.ty.unsigned());
        retyped(b, &bits[..count], self.ty)
    }

    fn store(&self, b: &mut Builder, values: &[Value]) {
        let unit = self.form.cell.unsigned();
        let bits = retyped(b, values, self.ty.unsigned());
        let cells = regrouped(b, &bits, unit);
        if !self.is_partial(values.len()) {
            return self.store_cells(b, &cells);
        }
        let width = 8 * self.ty.bytes() * values.len() as u64;
        let ones = b.constant(Scalar::from_bits(unit, (1 << width) - 1));
        let shift = b.cast(unit, self.shift);
        let [field, set] = [ones, cells[0]].map(|bits| b.binary(BinaryOp::Shl, bits, shift));
        // Only the bits that end as 0 are cleared, so items that store one value never undo it.
        let others = b.not(field);
        let kept = b.binary(BinaryOp::Or, others, set);
        if self.form.is_atomic {
            for (op, bits) in [(BinaryOp::And, kept), (BinaryOp::Or, set)] {
                let operand = b.bitcast(self.form.cell, bits);
                b.atomic(AtomicOp::Update(op), self.memory, self.first, &[operand]);
            }
        } else {
            let old = self.load_cells(b, 1)[0];
            let cleared = b.and(old, kept);
            let new = b.binary(BinaryOp::Or, cleared, set);
            self.store_cells(b, &[new]);
        }
    }

    fn atomic(&self, b: &mut Builder, op: AtomicOp, operands: &[Value]) -> Values {
        if self.is_partial(1) {
            return one(self.partial_atomic(b, operands));
        }
        let atomic = Op::Atomic {
            op,
            memory: self.memory,
            index: self.first,
            operands: retyped(b, operands, self.form.cell),
        };
        let results = &[self.form.cell][..usize::from(op != AtomicOp::Store)];
        let old = b.push(atomic, results);
        retyped(b, &old, self.ty)
    }

    /// A compare-and-swap of a part of a cell, or with no operands a load of it.
    fn partial_atomic(&self, b: &mut Builder, operands: &[Value]) -> Value {
        let part = |b: &mut Builder, cell| {
            let shifted = b.binary(BinaryOp::Shr, cell, self.shift);
            b.cast(self.ty, shifted)
        };
        let old = match *operands {
            [expected, new] => {
                b.change_by_swapping(Type::U32, self.memory, self.first, |b, old| {
                    let found = part(b, old);
                    let is_expected = b.compare(CompareOp::Eq, found, expected);
                    let [expected, new] = [expected, new].map(|bits| b.cast(Type::U32, bits));
                    let flipped = b.binary(BinaryOp::Xor, expected, new);
                    let flipped = b.binary(BinaryOp::Shl, flipped, self.shift);
                    let changed = b.binary(BinaryOp::Xor, old, flipped);
                    b.select(is_expected, changed, old)
                })
            }
            _ => b.atomic_load(Type::U32, self.memory, self.first),
        };
        part(b, old)
    }
}

/// The same bits as another type of the same size. A `bool` is a byte.
fn retyped(b: &mut Builder, values: &[Value], to: Type) -> Values {
    let retype = |&value: &Value| match (b.ty(value), to) {
        (Type::Bool, _) => b.cast(to, value),
        (_, Type::Bool) => b.compare_imm(CompareOp::Ne, value, 0),
        _ => b.bitcast(to, value),
    };
    values.iter().map(retype).collect()
}

/// The same bits, lowest first, cut or joined into unsigned integers of another width.
fn regrouped(b: &mut Builder, values: &[Value], to: Type) -> Values {
    let from = b.ty(values[0]);
    let mut results = Values::new();
    if to.bits() <= from.bits() {
        for &whole in values {
            for shift in (0..from.bits()).step_by(to.bits() as usize) {
                let shifted = b.binary_imm(BinaryOp::Shr, whole, shift);
                results.push(b.cast(to, shifted));
            }
        }
        return results;
    }
    for parts in values.chunks((to.bits() / from.bits()) as usize) {
        let mut whole = b.constant(Scalar::zero(to));
        for (position, &part) in (0..).zip(parts) {
            let wide = b.cast(to, part);
            let shifted = b.binary_imm(BinaryOp::Shl, wide, position * from.bits());
            whole = b.binary(BinaryOp::Or, whole, shifted);
        }
        results.push(whole);
    }
    results
}
