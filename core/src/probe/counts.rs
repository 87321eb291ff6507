//! Counts arithmetic and memory traffic, a subgroup at a time, as the interpreter runs.

use std::collections::HashMap;

use gridlane_codegen::compile::Variant;
use gridlane_ir::interpret::{Access, Monitor};
use gridlane_ir::ir::{
    BinaryOp, BoxCopy, Chain, Expr, Inst, Loc, MemoryId, Op, Product, Space, TileOp, UnaryOp,
};
use gridlane_ir::target::layout::{Instruction, Operand};

use crate::{Error, Result};

/// Shared memory has this many banks, each a word of 4 bytes wide, on every GPU that we know.
const BANKS: usize = 32;
/// A group that runs more instructions of single items than this is given up on.
const MAX_INSTRUCTIONS: u64 = 400_000_000;

/// What a line did to one array, or in arithmetic, when one chain of calls reached it.
pub struct Line {
    pub loc: Loc,
    pub chain: Chain,
    /// The buffer's name, or `shared`. It is empty for arithmetic.
    pub array: String,
    pub counts: Counts,
}

/// What some code did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// A fused multiply-add is 2, and any other arithmetic or math function of floats is 1.
    pub flops: f64,
    /// The bytes of global memory that threads asked to load.
    pub loaded: f64,
    /// The bytes that they stored, or updated atomically.
    pub stored: f64,
    /// The distinct bytes in each subgroup's accesses.
    pub used: f64,
    /// The bytes of the sectors that hold those.
    pub moved: f64,
    /// Subgroups' accesses to shared memory.
    pub shared_accesses: f64,
    /// The extra passes that those took, because two words were in one bank.
    pub bank_conflicts: f64,
}

impl Counts {
    /// The fields, in order.
    pub fn to_array(self) -> [f64; 7] {
        [
            self.flops,
            self.loaded,
            self.stored,
            self.used,
            self.moved,
            self.shared_accesses,
            self.bank_conflicts,
        ]
    }

    /// The inverse of [`Self::to_array`].
    pub fn from_array(fields: [f64; 7]) -> Self {
        let [
            flops,
            loaded,
            stored,
            used,
            moved,
            shared_accesses,
            bank_conflicts,
        ] = fields;
        Self {
            flops,
            loaded,
            stored,
            used,
            moved,
            shared_accesses,
            bank_conflicts,
        }
    }
}

pub struct Counter<'a> {
    kernel: &'a Variant,
    /// Where each of the user's buffers starts in its allocation.
    offsets: Vec<u64>,
    sector_bytes: u64,
    lines: HashMap<(Loc, Option<MemoryId>), Counts>,
    pub instructions: u64,
    /// The instruction that is running, if it is an access, and each thread's address so far.
    request: Option<Transaction>,
    addresses: Vec<(usize, u64)>,
}

#[derive(Clone, Copy)]
struct Transaction {
    loc: Loc,
    memory: MemoryId,
    is_shared: bool,
    is_load: bool,
    /// How many bytes each thread touches.
    width: u64,
    start: u64,
}

impl<'a> Counter<'a> {
    pub fn new(kernel: &'a Variant, offsets: Vec<u64>, sector_bytes: u64) -> Self {
        Self {
            kernel,
            offsets,
            sector_bytes,
            lines: HashMap::new(),
            instructions: 0,
            request: None,
            addresses: Vec::new(),
        }
    }

    pub fn finish(mut self, scale: f64) -> Vec<Line> {
        self.close_request();
        let header = &self.kernel.ir.header;
        let name = |id| match &header.memories[id] {
            memory if memory.is_global() => memory.name.clone(),
            _ => "shared".to_owned(),
        };
        let line = |((loc, memory), counts): ((Loc, Option<MemoryId>), Counts)| Line {
            loc,
            chain: header.calls.chain(loc),
            array: memory.map(name).unwrap_or_default(),
            counts: Counts::from_array(counts.to_array().map(|count| count * scale)),
        };
        self.lines.into_iter().map(line).collect()
    }

    fn request(&self, inst: &Inst) -> Option<Transaction> {
        let ir = &self.kernel.ir;
        let (memory, width) = match inst.op.tile() {
            Some(TileOp::CopyRun(route, len)) => (route.from, len * route.element.bytes()),
            // Its rows are taken to follow each other, which is as good for the sectors that they fill.
            Some(TileOp::CopyBox(BoxCopy { map, .. })) => (map.memory, map.box_bytes().into()),
            _ => (
                inst.op.access()?.0,
                inst.accessed().iter().map(|&it| ir.ty(it).bytes()).sum(),
            ),
        };
        let space = ir.header.memories[memory].space;
        let start = match space {
            // Tables and logs are not the user's traffic.
            Space::Global { buffer, .. } => *self.offsets.get(buffer)?,
            Space::Shared => 0,
            Space::Private => return None,
        };
        Some(Transaction {
            loc: inst.loc,
            is_shared: space == Space::Shared,
            is_load: matches!(inst.op, Op::Load { .. } | Op::Tile { .. }),
            memory,
            width,
            start,
        })
    }

    fn close_request(&mut self) {
        let Some(request) = self.request.take() else {
            return;
        };
        let Transaction { loc, width, .. } = request;
        let counts = self.lines.entry((loc, Some(request.memory))).or_default();
        let size = self.kernel.subgroup_size;
        for subgroup in self.addresses.chunk_by(|a, b| a.0 / size == b.0 / size) {
            if request.is_shared {
                counts.shared_accesses += 1.0;
                counts.bank_conflicts += bank_conflicts(subgroup, width) as f64;
                continue;
            }
            let total = match request.is_load {
                true => &mut counts.loaded,
                false => &mut counts.stored,
            };
            *total += (subgroup.len() as u64 * width) as f64;
            let bytes = |unit| (units(subgroup, width, unit).len() as u64 * unit) as f64;
            counts.used += bytes(1);
            counts.moved += bytes(self.sector_bytes);
        }
        self.addresses.clear();
    }
}

/// The distinct aligned units of this size that the accesses touch.
fn units(accesses: &[(usize, u64)], width: u64, unit: u64) -> Vec<u64> {
    let touched = |&(_, address): &(usize, u64)| address / unit..=(address + width - 1) / unit;
    let mut units: Vec<u64> = accesses.iter().flat_map(touched).collect();
    units.sort_unstable();
    units.dedup();
    units
}

/// One pass serves a word from each bank, to as many neighbouring threads as that can satisfy.
fn bank_conflicts(subgroup: &[(usize, u64)], width: u64) -> usize {
    let together = (BANKS / width.div_ceil(4) as usize).max(1);
    let extra_passes = |threads| {
        let mut depths = [0; BANKS];
        for word in units(threads, width, 4) {
            depths[word as usize % BANKS] += 1;
        }
        depths.into_iter().max().unwrap_or(1) - 1
    };
    let passes = subgroup.chunk_by(|a, b| a.0 / together == b.0 / together);
    passes.map(extra_passes).sum()
}

/// The operations of one thread.
fn flops(kernel: &Variant, inst: &Inst) -> u64 {
    use BinaryOp::{Add, Div, Mul, Rem, Sub};
    match inst.op {
        Op::Eval(_) if !kernel.ir.ty(inst.result()).is_float() => 0,
        Op::Eval(Expr::Fma(..)) => 2,
        Op::Eval(Expr::Binary(Add | Sub | Mul | Div | Rem, ..)) => 1,
        Op::Eval(Expr::Unary(UnaryOp::Sqrt, _) | Expr::Math(..) | Expr::Math2(..)) => 1,
        Op::Tile {
            op: TileOp::Multiply(Product { unit, element, .. }),
            ..
        } => {
            let depth = |it: Instruction| it.layout(Operand::Left).shape()[1];
            2 * Instruction::native(unit, element).map_or(0, depth) * inst.results.len() as u64
        }
        Op::Tile {
            op: TileOp::MultiplyShared(_),
            ..
        } => 2 * (16 * inst.results.len()) as u64,
        _ => 0,
    }
}

impl Monitor for Counter<'_> {
    fn execute(&mut self, inst: &Inst, items: usize) -> Result<()> {
        self.close_request();
        self.request = self.request(inst);
        if let each @ 1.. = flops(self.kernel, inst) {
            let counts = self.lines.entry((inst.loc, None));
            counts.or_default().flops += (each * items as u64) as f64;
        }
        self.instructions += items as u64;
        match self.instructions <= MAX_INSTRUCTIONS {
            true => Ok(()),
            false => Err(Error::limit(
                "the number of instructions in one workgroup",
                self.instructions.into(),
                MAX_INSTRUCTIONS.into(),
            )),
        }
    }

    fn access(&mut self, access: Access) -> Result<()> {
        let thread = (access.item % u64::from(self.kernel.threads().unwrap_or(1))) as usize;
        // A vector comes as several accesses of one thread, of which the first tells all.
        let is_first = self.addresses.last().is_none_or(|last| last.0 != thread);
        if let Some(request) = self
            .request
            .filter(|it| is_first && it.memory == access.memory)
        {
            self.addresses.push((thread, request.start + access.offset));
        }
        Ok(())
    }
}
