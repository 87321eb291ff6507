//! Swizzling: keeps the shared memory that NVIDIA's fragments are loaded from in the
//! [order](Order::Swizzled) that spreads a column over the banks.
//!
//! ```text
//! store m2[64 * row + col], v0    =>    store m2[64 * row + (col ^ row % 8 * 8)], v0
//! ```
//!
//! Rows of a power of two bytes would all start in one bank, and padding them slows the copies that
//! fill them. Every access of the memory is changed alike, and none is wider than the vectors that move.

use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter};
use gridlane_ir::target::VECTOR_BYTES;
use gridlane_ir::target::layout::Order;

use super::offsets::{FAR, Offset, Offsets, Terms};
use super::warpgroups;

const HALF_BYTES: u32 = 2;

/// For each memory that is to be swizzled, the halves of a row. Rows that are narrower than a slab count
/// together as one.
pub fn pitches(kernel: &Kernel) -> HandleMap<MemoryId, u32> {
    let (definitions, mut seen) = (kernel.definitions(), Vec::new());
    let of_order = |order| match order {
        Order::Rows(pitch) => pitch,
        Order::Swizzled(_) => 0,
    };
    kernel.body.walk(&mut |inst| match inst.op.tile() {
        Some(TileOp::Load(factor)) => {
            let pitch = definitions.constant(inst.op.operands()[1]);
            seen.push((factor.memory, pitch.map_or(0, |it| it.bits() as u32)));
        }
        Some(TileOp::LoadRows(rows)) => seen.push((rows.memory, rows.pitch)),
        // The engine swizzles only slabs. A pitch of 0 agrees with none, so any other box keeps its memory plain.
        Some(TileOp::CopyBox(BoxCopy { to, map, .. })) => {
            let [rows, cols] = map.box_shape;
            let is_slab = map.element.is_half()
                && cols == Order::SLAB_WIDTH
                && rows.is_multiple_of(Order::PERIOD);
            seen.push((to, if is_slab { of_order(map.order) } else { 0 }));
        }
        Some(TileOp::MultiplyShared(product)) => {
            let factors = [product.right].into_iter().chain(product.left);
            seen.extend(factors.map(|it| (it.memory, of_order(it.order))));
        }
        _ => {}
    });
    let mut pitches = HandleMap::new();
    for &(memory, pitch) in &seen {
        let row = pitch.max(Order::SLAB_WIDTH);
        let period = u64::from(row) * u64::from(Order::PERIOD * HALF_BYTES);
        let agrees = |&(other, theirs): &(MemoryId, u32)| {
            other != memory || theirs.is_power_of_two() && theirs.max(Order::SLAB_WIDTH) == row
        };
        if seen.iter().all(agrees)
            && kernel.header.memories[memory]
                .bytes()
                .is_multiple_of(period)
        {
            pitches.insert(memory, row);
        }
    }
    pitches
}

/// Rewrites a kernel that runs on this many threads.
pub fn swizzle(kernel: &Kernel, threads: usize) -> Kernel {
    let mut r = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    let mut pass = Swizzle {
        pitches: pitches(kernel),
        offsets: Offsets::new(kernel, threads),
        warpgroup: kernel
            .multiplies_by_warpgroups()
            .then(|| warpgroups::number(&mut r.b)),
    };
    r.inline(&mut pass, &kernel.body);
    r.b.finish()
}

/// A swizzled memory, in units of the type that it is accessed as.
#[derive(Clone, Copy)]
struct Slabs {
    pitch: u32,
    width: u32,
    vector: u32,
    /// From one slab to the next.
    distance: u32,
}

impl Slabs {
    fn place(self, index: u32) -> u32 {
        let (row, col) = (index / self.pitch, index % self.pitch);
        let within = (col % self.width) ^ (row % Order::PERIOD * self.vector);
        col / self.width * self.distance + row * self.width + within
    }

    /// The same, as code.
    fn write_place(self, b: &mut Builder, index: Value) -> Value {
        use BinaryOp::*;
        let row = b.binary_imm(Div, index, self.pitch);
        let phase = b.binary_imm(Rem, row, Order::PERIOD);
        let permutation = b.binary_imm(Mul, phase, self.vector);
        if self.pitch == self.width {
            return b.binary(Xor, index, permutation);
        }
        let [col, within] = [self.pitch, self.width].map(|extent| b.binary_imm(Rem, index, extent));
        let slab = b.binary_imm(Div, col, self.width);
        let across = b.binary_imm(Mul, slab, self.distance);
        let down = b.binary_imm(Mul, row, self.width);
        let (start, within) = (b.add(across, down), b.binary(Xor, within, permutation));
        b.add(start, within)
    }

    /// The first warpgroup's place and the step to the next, if those give every thread's.
    fn by_warpgroup(self, offset: &Offset) -> Option<(u32, u32)> {
        let places = Vec::from_iter(offset.rests().map(|rest| self.place(rest)));
        let second = places.get(warpgroups::THREADS).unwrap_or(&places[0]);
        let (first, step) = (places[0], second.checked_sub(places[0])?);
        let numbers = (0..places.len()).map(|thread| (thread / warpgroups::THREADS) as u32);
        let expected = numbers.map(|number| first.wrapping_add(step.wrapping_mul(number)));
        expected.eq(places).then_some((first, step))
    }

    /// The bits to flip in the place of the thread's own part, and the number to add then, if that gives
    /// every thread's place. Accesses that differ by constants can then share most of their work.
    fn shortcut(self, offset: &Offset) -> Option<(u32, u32)> {
        let of_constant = self.place(Some(offset.constant).filter(|&it| it < FAR)?);
        let is_right = |&(flipped, added): &(u32, u32)| {
            let mut threads = offset.by_thread.iter().zip(offset.rests());
            threads.all(|(&own, rest)| {
                own < FAR && (self.place(own) ^ flipped) + added == self.place(rest)
            })
        };
        let ways = [0, of_constant % self.width].map(|flipped| (flipped, of_constant - flipped));
        ways.into_iter().find(is_right)
    }
}

struct Swizzle {
    pitches: HandleMap<MemoryId, u32>,
    offsets: Offsets,
    /// The number of the thread's warpgroup, if the kernel has those.
    warpgroup: Option<Value>,
}

impl Swizzle {
    fn slabs(&self, header: &Header, memory: MemoryId, bytes: u32) -> Option<Slabs> {
        let (pitch, all) = (*self.pitches.get(memory)?, header.memories[memory].bytes());
        let [pitch, width] = [pitch, Order::SLAB_WIDTH].map(|halves| halves * HALF_BYTES / bytes);
        Some(Slabs {
            pitch,
            width,
            vector: VECTOR_BYTES as u32 / bytes,
            distance: all as u32 / bytes / pitch * width,
        })
    }

    fn index(&mut self, r: &mut Rewriter<'_>, slabs: Slabs, old: Value) -> Value {
        let Some(offset) = self.offsets.of(old, Order::PERIOD * slabs.pitch) else {
            let index = r.b.cast(Type::U32, r.value(old));
            return slabs.write_place(&mut r.b, index);
        };
        // Whole periods of rows only become shorter. Their sum may be negative.
        let [periods, own] = [&offset.periods, &offset.own].map(|terms| sum(r, terms));
        let b = &mut r.b;
        let signed = b.bitcast(Type::I32, periods);
        let down = b.binary_imm(BinaryOp::Shr, signed, (slabs.pitch / slabs.width).ilog2());
        let down = b.bitcast(Type::U32, down);
        if let (Some(warpgroup), Some((first, step))) =
            (self.warpgroup, slabs.by_warpgroup(&offset))
        {
            let own = b.binary_imm(BinaryOp::Mul, warpgroup, step);
            let place = b.add(down, own);
            return b.binary_imm(BinaryOp::Add, place, first);
        }
        let (own, (flipped, added)) = match slabs.shortcut(&offset) {
            Some(way) => (own, way),
            None => (b.binary_imm(BinaryOp::Add, own, offset.constant), (0, 0)),
        };
        let within = slabs.write_place(b, own);
        let within = b.binary_imm(BinaryOp::Xor, within, flipped);
        let place = b.add(down, within);
        b.binary_imm(BinaryOp::Add, place, added)
    }
}

fn sum(r: &mut Rewriter<'_>, terms: &Terms) -> Value {
    let mut sum = r.b.constant(0u32);
    for (factors, coefficient) in terms {
        let mut product = r.b.constant(*coefficient);
        for &factor in factors {
            let factor = r.b.cast(Type::U32, r.value(factor));
            product = r.b.mul(product, factor);
        }
        sum = r.b.add(sum, product);
    }
    sum
}

impl Pass for Swizzle {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let (memories, bytes) = match (inst.op.tile(), inst.op.access()) {
            (Some(op), _) => (op.shared().to_vec(), HALF_BYTES),
            (_, Some((memory, _))) => {
                (vec![memory], r.source.ty(inst.accessed()[0]).bytes() as u32)
            }
            _ => return r.copy(self, inst),
        };
        let (header, mut op) = (&r.source.header, r.leaf(&inst.op));
        let indexes = op.operands_mut().into_iter().zip(inst.op.operands());
        for (memory, (new, old)) in memories.into_iter().zip(indexes) {
            if let Some(slabs) = self.slabs(header, memory, bytes) {
                *new = self.index(r, slabs, old);
            }
        }
        let reorder = |memory, order: &mut Order| {
            if let Some(slabs) = self.slabs(header, memory, HALF_BYTES) {
                *order = Order::Swizzled(slabs.distance);
            }
        };
        match &mut op {
            Op::Tile {
                op: TileOp::CopyBox(copy),
                ..
            } => reorder(copy.to, &mut copy.map.order),
            Op::Tile {
                op: TileOp::MultiplyShared(SharedProduct { right, left, .. }),
                ..
            } => {
                for factor in [right].into_iter().chain(left) {
                    reorder(factor.memory, &mut factor.order);
                }
            }
            _ => {}
        }
        r.b.push(op, &r.types(&inst.results))
    }
}
