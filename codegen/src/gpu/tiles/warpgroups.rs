//! On Hopper, lets each four subgroups, a *warpgroup*, multiply factors that stay in shared memory. Only
//! that instruction reaches the speed of its tensor cores.
//!
//! ```text
//! x = tile load left m2, 1024 * subgroup, 64          sums = tile begin_products, sums
//! y = tile load right m3, 0, 64                 =>    sums = tile multiply_shared m3 left m2, ..., sums
//! sums = tile multiply, x, y, sums                    ...                      ; for each 16 of the depth
//!                                                     sums = tile await_products 0, sums
//! ```
//!
//! The four must load the right factor from one place. The left one stays too if they load 16 rows each,
//! in order. The factors are read later than they were, so nothing in between may change memory.

use gridlane_ir::analysis::uniformity::{Loads, Uniformity};
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, rewrite};
use gridlane_ir::target::MatrixUnit;
use gridlane_ir::target::layout::{Instruction, Operand, Order};
use gridlane_ir::tile::fragment::tiles_of;

use super::offsets::Offsets;
use super::{changes_memory, swizzle};
use crate::gpu::grid;

/// The threads of a subgroup, and of a warpgroup.
const LANES: usize = 32;
pub const THREADS: usize = 128;
/// A tile has this many rows and columns.
const TILE: u32 = 16;

/// Rewrites a kernel whose threads are a multiple of [`THREADS`].
pub fn select(kernel: &Kernel, threads: usize) -> Kernel {
    let mut survey = Survey {
        definitions: kernel.definitions(),
        uniformity: Uniformity::new(kernel, Loads::MayRace),
        pitches: swizzle::pitches(kernel),
        offsets: Offsets::new(kernel, threads),
        found: HandleMap::new(),
    };
    survey.region(&kernel.body);
    rewrite(kernel, &mut Select(survey.found))
}

/// A factor that can stay where it is.
#[derive(Clone, Copy)]
struct InPlace {
    factor: SharedFactor,
    start: Value,
    /// How far its index moves for a tile along the shared axis, and along the other.
    deeper: u32,
    further: u32,
}

struct Survey {
    definitions: HandleMap<Value, Expr>,
    uniformity: Uniformity,
    pitches: HandleMap<MemoryId, u32>,
    offsets: Offsets,
    /// The right factor of each such product, and perhaps the left.
    found: HandleMap<InstId, (InPlace, Option<InPlace>)>,
}

impl Survey {
    fn region(&mut self, region: &Region) {
        let mut loads = Vec::<&Inst>::new();
        for inst in &region.insts {
            match &inst.op {
                Op::Tile {
                    op: TileOp::Load(_),
                    ..
                } => loads.push(inst),
                Op::Tile {
                    op: TileOp::Multiply(product),
                    operands,
                } if product.element.is_half() && self.uniformity.control(inst).is_uniform() => {
                    let [down, across, depth] = product.tiles;
                    let (left, rest) = operands.split_at(4 * down * depth);
                    let mut in_place = |operand, tiles, words: &[Value]| {
                        let load = loads.iter().find(|load| *load.results == *words)?;
                        self.in_place(load, (operand, product.element, tiles))
                    };
                    let right =
                        in_place(Operand::Right, [depth, across], &rest[..4 * depth * across]);
                    let left = in_place(Operand::Left, [1, depth], left);
                    if let Some(right) = right {
                        self.found.insert(inst.id, (right, left));
                    }
                }
                op => {
                    op.regions().into_iter().for_each(|it| self.region(it));
                    if inst.any(&changes_memory) {
                        loads.clear();
                    }
                }
            }
        }
    }

    /// The factor of a load, if it is of the `wanted` kind and lies as the instruction demands.
    fn in_place(&mut self, load: &Inst, wanted: (Operand, Type, [usize; 2])) -> Option<InPlace> {
        let Some(TileOp::Load(stored)) = load.op.tile() else {
            return None;
        };
        let (operands, is_left) = (load.op.operands(), stored.operand == Operand::Left);
        let pitch = self.definitions.constant(operands[1])?.bits() as u32;
        let is_swizzled = self.pitches.get(stored.memory) == Some(&pitch);
        (is_swizzled && (stored.operand, stored.element, stored.tiles) == wanted).then_some(())?;
        let offset = self.offsets.of(operands[0], Order::PERIOD * pitch)?;
        let mut factors = offset.periods.iter().flat_map(|(factors, _)| factors);
        factors
            .all(|&it| self.uniformity.of(it).is_uniform())
            .then_some(())?;

        let is_depth_first = stored.is_transposed == is_left;
        let (deeper, further, alignment) = match is_depth_first {
            true => (TILE * pitch, TILE, Order::SLAB_WIDTH),
            false => (TILE, TILE * pitch, TILE),
        };
        // The columns of the memory that the warpgroup reads.
        let width = match is_left && is_depth_first {
            true => Order::SLAB_WIDTH,
            false => TILE * stored.tiles[usize::from(!stored.is_transposed)] as u32,
        };
        let suits = |starts: &[u32]| {
            let (row, col) = (starts[0] / pitch, starts[0] % pitch);
            let expected =
                |thread| starts[0] + u32::from(is_left) * further * (thread / LANES) as u32;
            row.is_multiple_of(Order::PERIOD)
                && (col | width).is_multiple_of(alignment)
                && col + width <= pitch
                && starts.iter().copied().eq((0..THREADS).map(expected))
        };
        let starts = Vec::from_iter(offset.rests());
        starts.chunks(THREADS).all(suits).then_some(InPlace {
            factor: SharedFactor {
                memory: stored.memory,
                order: Order::Rows(pitch),
                is_depth_first,
            },
            start: operands[0],
            deeper,
            further,
        })
    }
}

/// The loads are left for dead code's removal.
struct Select(HandleMap<InstId, (InPlace, Option<InPlace>)>);

impl Pass for Select {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let (Some((right, left)), Some(TileOp::Multiply(whole))) =
            (self.0.remove(inst.id), inst.op.tile())
        else {
            return r.copy(self, inst);
        };
        let instruction = Instruction::native(MatrixUnit::Ampere, whole.element);
        let instruction = instruction.expect("the unit multiplies halves");
        let (operands, [_, across, depth]) = (r.values(&inst.op.operands()), whole.tiles);
        let [left_tiles, _, sums] = tiles_of(&instruction, whole.tiles, &operands);
        let copied = |factor: InPlace| InPlace {
            start: r.value(factor.start),
            ..factor
        };
        let strip = Strip {
            element: whole.element,
            right: copied(right),
            left: left.map(copied),
            depth: depth as u32,
        };
        let strips = left_tiles.chunks(depth).zip(sums.chunks(across));
        let multiply = |(words, sums): (&[&[Value]], &[&[Value]])| {
            strip.multiply(&mut r.b, &words.concat(), &sums.concat())
        };
        strips.flat_map(multiply).collect()
    }
}

/// The product of 16 rows of each subgroup's left factor.
struct Strip {
    element: Type,
    right: InPlace,
    left: Option<InPlace>,
    depth: u32,
}

impl Strip {
    /// `words` are the registers of the left factor.
    fn multiply(&self, b: &mut Builder, words: &[Value], sums: &[Value]) -> Values {
        let types = vec![Type::F32; sums.len()];
        // The instruction can do without sums that start as zeros.
        let are_zeros = sums.iter().all(|&it| b.as_const(it) == Some(0f32.into()));
        let words = if self.left.is_some() { &[] } else { words };
        let handed = [words, if are_zeros { &[] } else { sums }].concat();
        let handed_types = Vec::from_iter(handed.iter().map(|&it| b.ty(it)));
        let handed = b.tile(TileOp::BeginProducts, &handed, &handed_types);
        let (words, handed_sums) = handed.split_at(words.len());
        let mut sums = Values::from_slice(if are_zeros { sums } else { handed_sums });

        let op = TileOp::MultiplyShared(SharedProduct {
            element: self.element,
            right: self.right.factor,
            left: self.left.map(|it| it.factor),
        });
        for k in 0..self.depth {
            let mut operands =
                vec![b.binary_imm(BinaryOp::Add, self.right.start, k * self.right.deeper)];
            match self.left {
                Some(left) => {
                    let start = start_of_warpgroup(b, left);
                    operands.push(b.binary_imm(BinaryOp::Add, start, k * left.deeper));
                }
                None => operands.extend(&words[4 * k as usize..][..4]),
            }
            operands.extend(sums);
            sums = b.tile(op, &operands, &types);
        }
        b.tile(TileOp::CommitProducts, &[], &[]);
        b.tile(TileOp::AwaitProducts(0), &sums, &types)
    }
}

/// Where the first subgroup of the four has its rows of a left factor.
fn start_of_warpgroup(b: &mut Builder, left: InPlace) -> Value {
    let thread = grid::thread(b);
    let within = b.binary_imm(BinaryOp::Rem, thread, THREADS as u32);
    let subgroup = b.binary_imm(BinaryOp::Div, within, LANES as u32);
    let distance = b.binary_imm(BinaryOp::Mul, subgroup, left.further);
    b.sub(left.start, distance)
}

/// The number of the thread's warpgroup. The shuffle changes nothing, but lets the assembler keep what
/// follows from it in the registers that a subgroup shares, where the instruction wants its addresses.
pub(super) fn number(b: &mut Builder) -> Value {
    let (thread, first_lane) = (grid::thread(b), b.constant(0u64));
    let number = b.binary_imm(BinaryOp::Div, thread, THREADS as u32);
    b.collective(Scope::Subgroup, Collective::Shuffle, &[number, first_lane])
}
