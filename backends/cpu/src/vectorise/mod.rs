//! SPMD vectorisation, as in ISPC: turns what one work-item does into vector code for many. It is
//! right because items may run in any order between two barriers, and so also in lockstep.
//!
//! The items of a row run in *chunks* of 8 to 64 lanes. A value that is the same in all lanes, or
//! that grows by a constant from lane to lane, stays one scalar ([`shape`]); that is what makes an
//! access a plain vector move.
//!
//! ```text
//! if i < n {                     for each run of chunks over which `i < n` does not change:
//!     a[i] = s * b[i]      =>        if i < n { for each chunk { a[i..i+16] = s * b[i..i+16] } }
//! }                              for any other chunk:
//!                                    mask = [i..i+16] < n;  if any(mask) { masked moves }
//! ```
//!
//! So each parallel region is written twice ([`rows`]): once for the long runs in which every lane
//! is present and every guard on the position holds for all or for none ([`runs`]), and once with
//! masks, for the chunks in between. [`width`] decides how many lanes each has.

mod arithmetic;
mod atomic;
mod combining;
mod control;
mod convert;
mod cost;
mod deferred;
mod host;
mod interleaved;
mod lanes;
mod memory;
mod packed;
mod rows;
mod runs;
mod scalar;
mod shape;
mod shuffle;
mod subgroup;
mod value;
mod width;

use gridlane_core::{Error, Result};
use gridlane_ir::abi::WordLayout;
use gridlane_ir::analysis::def_use::count_reads;
use gridlane_ir::ir::{
    self, CompareOp, Expr, Handle, HandleMap, Input, MAX_RANK, MemoryId, Space, Type, Value,
};

use self::control::{Destination, Frame};
use self::shape::{Shape, Shapes};
use self::value::{Form, Wide};
use crate::abi::{self, Request};
use crate::lir::{Builder, Function, Op, Reg, ScalarOp, Target};
use crate::prepare::Prepared;

pub use self::cost::{Survey, prefers_wider};

/// The alignment of the scratch memory, and of what is in it.
pub const SCRATCH_ALIGN: usize = 64;

/// The most scratch memory for a group's shared arrays, local arrays and kept values.
const MAX_MEMORY_BYTES: usize = 256 << 20;

/// The part of a schedule that the vectoriser carries out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// What the code generator offers.
    pub target: Target,
    /// Whether each contiguous access prefetches for a later chunk.
    pub prefetches: bool,
    /// Whether scattered loads use [`Op::Gather`].
    pub hardware_gathers: bool,
    /// Whether the items between runs go one at a time, and not under a mask.
    pub scalar_edges: bool,
}

impl Options {
    /// The plain ones.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            prefetches: false,
            hardware_gathers: false,
            scalar_edges: false,
        }
    }
}

/// A kernel as vector code.
pub struct Vectorised {
    /// The code.
    pub function: Function,
    /// What it may ask of the host.
    pub requests: Vec<Request>,
    /// How much scratch memory it uses.
    pub scratch_bytes: usize,
    /// The most items that it runs side by side.
    pub lanes: usize,
}

/// Vectorises a kernel for a code generator.
pub fn vectorise(prepared: &Prepared, options: Options) -> Result<Vectorised> {
    let (kernel, target) = (&prepared.kernel, options.target);
    let layout = WordLayout::of(&kernel.header);
    let words_offset = abi::ARGUMENTS_OFFSET + 8 * kernel.header.buffers().count();
    let (offsets, staging) = lay_out_memories(kernel, words_offset + 8 * layout.count());
    let (caches, staging) = combining::lay_out_caches(prepared, staging);
    if staging > MAX_MEMORY_BYTES {
        let reason = format!(
            "a workgroup's arrays and the values that cross its barriers take {staging} bytes, but \
             the limit is {MAX_MEMORY_BYTES}; use a smaller workgroup"
        );
        return Err(Error::compile(&kernel.header.name, reason));
    }
    let mut b = Builder::new(target);
    let zero = b.int(0);
    let mut vectoriser = Vectoriser {
        prepared,
        kernel,
        target,
        options,
        most_lanes: 1,
        definitions: kernel.definitions(),
        reads: count_reads(kernel),
        streams: memory::streams(prepared),
        words_offset,
        offsets,
        caches,
        staging,
        scratch_bytes: staging,
        requests: Vec::new(),
        values: HandleMap::new(),
        shapes: Shapes::default(),
        group: [zero; MAX_RANK],
        item: [zero; MAX_RANK],
        chunk: Chunk {
            lanes: b.vector_lanes(),
            offset: zero,
        },
        frames: Vec::new(),
        destinations: HandleMap::new(),
        b,
    };
    vectoriser.task();
    Ok(Vectorised {
        function: vectoriser.b.finish(),
        requests: vectoriser.requests,
        scratch_bytes: vectoriser.scratch_bytes.next_multiple_of(SCRATCH_ALIGN),
        lanes: vectoriser.most_lanes,
    })
}

/// Places the shared and private memories that the kernel uses, from `start` on. Gives their
/// offsets and their end.
fn lay_out_memories(kernel: &ir::Kernel, start: usize) -> (HandleMap<MemoryId, usize>, usize) {
    // A chunk that straddles either end of a memory is read whole, so there is a margin.
    let margin = abi::COLUMN_BYTES;
    let mut offsets = HandleMap::new();
    let mut end = (start + margin).next_multiple_of(SCRATCH_ALIGN);
    kernel.body.walk(&mut |inst| {
        let Some((id, _)) = inst.op.access() else {
            return;
        };
        let memory = &kernel.header.memories[id];
        if !matches!(memory.space, Space::Global { .. }) && !offsets.contains(id) {
            offsets.insert(id, end);
            end += (memory.bytes() as usize).next_multiple_of(SCRATCH_ALIGN);
        }
    });
    (offsets, end + margin)
}

/// The items that the code being written runs side by side.
#[derive(Clone, Copy)]
struct Chunk {
    lanes: usize,
    /// How many items of its run come before it.
    offset: Reg,
}

struct Vectoriser<'a> {
    prepared: &'a Prepared,
    kernel: &'a ir::Kernel,
    target: Target,
    options: Options,
    /// The most items that any chunk so far has.
    most_lanes: usize,
    definitions: HandleMap<Value, Expr>,
    /// How often each value is read.
    reads: Vec<usize>,
    streams: Vec<MemoryId>,
    b: Builder,
    requests: Vec<Request>,

    // Offsets in the scratch memory.
    words_offset: usize,
    offsets: HandleMap<MemoryId, usize>,
    /// The [`combining`] cache of each memory whose updates are deferred.
    caches: HandleMap<MemoryId, usize>,
    /// The top of a stack of vectors that are being taken apart.
    staging: usize,
    scratch_bytes: usize,

    /// The position of the workgroup.
    group: [Reg; MAX_RANK],
    /// The position of the run's first item: in its group, or in the range if there are no groups.
    item: [Reg; MAX_RANK],
    chunk: Chunk,
    shapes: Shapes,
    values: HandleMap<Value, Wide>,
    frames: Vec<Frame>,
    destinations: HandleMap<ir::Label, Destination>,
}

impl Vectoriser<'_> {
    /// What stands for a value of the kernel.
    fn value(&mut self, value: Value) -> Wide {
        match self.values.get(value) {
            Some(known) => known.clone(),
            None => self.eval(value, self.definitions[value]),
        }
    }

    fn inst(&mut self, inst: &ir::Inst) {
        let result = match inst.op {
            // A bounds check needs only the ends of its chunk, so this waits for another reader.
            ir::Op::Eval(expr) if self.shapes.compares_affine(inst.result(), expr) => {
                self.values.remove(inst.result());
                None
            }
            ir::Op::Eval(expr) => Some(self.eval(inst.result(), expr)),
            ir::Op::If { .. } | ir::Op::Block { .. } | ir::Op::Loop { .. } => {
                return self.construct(inst);
            }
            ir::Op::Check {
                ok,
                message,
                ref values,
            } => return self.check(ok, message, values),
            ir::Op::Load { memory, .. } | ir::Op::Store { memory, .. }
                if let Some(record) = self.prepared.records.get(inst.id)
                    && self.shapes.of(record.index).is_scattered() =>
            {
                match inst.op {
                    _ if inst.id != record.leader => {}
                    ir::Op::Load { .. } => self.load_record(memory, record),
                    _ => self.store_record(memory, record),
                }
                None
            }
            _ => self.effect(inst),
        };
        if let Some(result) = result {
            self.values.insert(inst.result(), result);
        }
    }

    fn effect(&mut self, inst: &ir::Inst) -> Option<Wide> {
        let operands: Vec<Wide> = inst.op.operands().iter().map(|&v| self.value(v)).collect();
        let result = inst.results.first().map(|&result| self.kernel.ty(result));
        match inst.op {
            ir::Op::Load { memory, .. } => return Some(self.load(result?, memory, &operands[0])),
            ir::Op::Atomic { op, memory, .. } => {
                let result = result.filter(|_| self.reads[inst.result().index()] > 0);
                return self.atomic(op, memory, &operands, result);
            }
            ir::Op::Collective { op, .. } => return Some(self.collective(op, &operands)),
            ir::Op::Store { memory, .. } => self.store(memory, &operands[0], &operands[1]),
            ir::Op::Allocate { memory, .. } => self.fill_with_zeros(memory),
            ir::Op::Print { message, .. } => self.print(message, &operands),
            // It only tells the analyses of a fact.
            ir::Op::NoOverflow(_) => {}
            // The lanes run in step, and no access has been moved past it.
            ir::Op::SubgroupBarrier => {}
            ref op => unreachable!("{op:?} does not reach the vectoriser"),
        }
        None
    }

    fn eval(&mut self, result: Value, expr: Expr) -> Wide {
        let ty = self.kernel.ty(result);
        let operands: Vec<Wide> = expr.operands().iter().map(|&v| self.value(v)).collect();
        self.compute(expr, &operands, ty, self.shapes.of(result))
    }

    /// Computes an expression whose result has this type and shape.
    fn compute(&mut self, expr: Expr, operands: &[Wide], ty: Type, shape: Shape) -> Wide {
        let has_floats = ty.is_float() || operands.iter().any(|operand| operand.ty.is_float());
        match (expr, shape) {
            (Expr::Const(scalar), _) => self.constant(scalar),
            (Expr::Input(input), _) => self.input(input, ty, shape),
            _ if self.is_left_to_host(expr, operands, ty) => self.host_eval(expr, operands, ty),
            (_, Shape::Affine(stride)) if !has_floats => {
                let base = self.scalar_expr(expr, operands, ty);
                Wide {
                    ty,
                    form: Form::Affine { base, stride },
                }
            }
            (Expr::Compare(op @ (CompareOp::Lt | CompareOp::Le), ..), Shape::Affine(_)) => {
                self.compare_uniform_floats(op, &operands[0], &operands[1])
            }
            // Equal operations on equal parts are merged, so a uniform float costs one vector.
            (_, Shape::Affine(_)) => {
                let parts = self.vector_expr(expr, operands, ty);
                self.first_lane(parts[0], ty)
            }
            (_, Shape::Varying) => self
                .packed_expr(expr, operands, ty)
                .unwrap_or_else(|| Wide::varying(ty, self.vector_expr(expr, operands, ty))),
        }
    }

    fn input(&mut self, input: Input, ty: Type, shape: Shape) -> Wide {
        let base = match input {
            // The lane's number starts again in each chunk.
            Input::Lane => {
                let zero = self.b.int(0);
                self.b.scalar(ScalarOp::Sub, zero, self.chunk.offset)
            }
            Input::GlobalIndex(axis) | Input::LocalIndex(axis) => self.item[axis],
            Input::GroupIndex(axis) => self.group[axis],
            _ => {
                let word = WordLayout::of(&self.kernel.header).word_of(input);
                let word = word.expect("a specialised kernel has no other inputs");
                let bits = self.argument(self.words_offset + 8 * word);
                return self.uniform_from_bits(bits, ty);
            }
        };
        let stride = if shape == Shape::UNIFORM { 0 } else { 1 };
        Wide {
            ty,
            form: Form::Affine { base, stride },
        }
    }

    fn argument(&mut self, offset: usize) -> Reg {
        self.b.op(Op::Argument(offset as i32))
    }
}
