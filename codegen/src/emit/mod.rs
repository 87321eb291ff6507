//! Prints a kernel that is lowered for a GPU as CUDA or HIP C++.
//!
//! The code is the same for both. It calls a few `gl_` functions, which each dialect's prelude
//! defines, and includes no header, since headers take longer to compile than most kernels. The
//! user's own names and texts never reach it, but for the ASCII letters of the kernel's name.

mod assembly;
mod asynchronous;
mod convergence;
mod dialect;
mod expr;
mod memories;
mod outline;
pub mod ptx;
mod tile;
pub mod wgsl;
pub mod workarounds;

pub use dialect::Dialect;

use std::fmt::Write;

use gridlane_ir::analysis::def_use::DefUse;
use gridlane_ir::analysis::loops::{CountedExit, Loop, is_loop};
use gridlane_ir::ir::*;

use crate::gpu::{NativeGroup, is_pipelined};
use expr::c_type;
use memories::{Layout, Place};
use workarounds::Workarounds;

/// The source of a kernel, and what a back end needs to know to launch it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// The whole translation unit.
    pub text: String,
    /// The name of its `extern "C"` entry point.
    pub entry: String,
    /// The shared memory that the launch must provide.
    pub dynamic_shared_bytes: u32,
}

impl Source {
    #[doc(hidden)]
    pub fn new(text: String, entry: String, dynamic_shared_bytes: u32) -> Self {
        Self {
            text,
            entry,
            dynamic_shared_bytes,
        }
    }
}

/// Prints a lowered kernel. The `mapped` buffers may be in the host's memory.
pub fn emit(kernel: &Kernel, group: NativeGroup, mapped: &[usize], dialect: Dialect) -> Source {
    let mut indexes = Vec::new();
    kernel
        .body
        .walk(&mut |inst| indexes.extend(inst.op.access().map(|(_, index)| index)));
    let mut printer = Printer {
        kernel,
        dialect,
        definitions: kernel.definitions(),
        feeds_index: DefUse::new(kernel, |inst| matches!(inst.op, Op::Eval(_))).closure(indexes),
        hidden_tests: match dialect {
            Dialect::Cuda => convergence::hidden_tests(kernel),
            Dialect::Hip => HandleSet::default(),
        },
        targets: HandleMap::new(),
        maps: kernel.tensor_maps(),
        workarounds: Workarounds::find(kernel, mapped, dialect),
        calls: outline::calls(kernel, dialect),
        paired: HandleMap::new(),
        declarations: Vec::new(),
        text: String::new(),
        depth: 1,
    };
    let dynamic_shared_bytes = printer.memories();
    for statement in printer.workarounds.prologue.clone() {
        printer.line(statement);
    }
    printer.insts(&kernel.body, &[]);
    let mut maps = String::new();
    for map in printer.maps.clone() {
        printer.declare("struct alignas(64) gl_map { u64 at[16]; };\n".to_owned());
        let name = asynchronous::map_name(&printer.maps, &map);
        _ = write!(maps, ", const __grid_constant__ gl_map {name}");
    }

    let entry = entry_point(&kernel.header.name);
    let text = format!(
        "{}{}\n{}struct gl_words {{ u64 at[{}]; }};\n\nGL_KERNEL({}) {entry}({}gl_words words{maps}) {{\n{}}}\n",
        dialect.prelude(),
        if kernel.header.strict_float {
            dialect.strict_float()
        } else {
            ""
        },
        printer.declarations.concat(),
        kernel.header.params.len(),
        launch_bounds(kernel, group, dialect),
        pointer_params(kernel),
        printer.text,
    );
    Source::new(text, entry, dynamic_shared_bytes)
}

/// The name under which drivers and their profilers know a kernel.
pub fn entry_point(kernel: &str) -> String {
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    let name: String = kernel.chars().filter(is_plain).take(64).collect();
    format!("kernel_{name}")
}

/// NVIDIA's assembler saves registers for the sake of full occupancy, even by issuing loads one after
/// another, unless it is told how many resident groups will do. A kernel that needs many may instead
/// take a few too many for its second group.
fn resident_groups(kernel: &Kernel, group: NativeGroup) -> Option<u32> {
    let is_unrolled = |inst: &Inst| {
        inst.op
            .label()
            .is_some_and(|label| kernel.labels[label].is_unrolled())
    };
    (group.resident == 2 || kernel.body.any(&is_unrolled) || is_pipelined(kernel))
        .then_some(group.resident)
}

fn launch_bounds(kernel: &Kernel, group: NativeGroup, dialect: Dialect) -> String {
    match resident_groups(kernel, group).filter(|_| dialect == Dialect::Cuda) {
        Some(resident) => format!("{}, {resident}", group.threads),
        None => group.threads.to_string(),
    }
}

/// A `u32` index as a value and a small constant, whose sum is the same if the value is read as signed.
fn rest_and_step(
    index: Value,
    kernel: &Kernel,
    definitions: &HandleMap<Value, Expr>,
) -> Option<(Value, i32)> {
    let &Expr::Binary(BinaryOp::Add, rest, step) = definitions.get(index)? else {
        return None;
    };
    let step = definitions.constant(step)?.bits() as i32;
    let is_small = u64::from(step.unsigned_abs()) < (1 << 31) - MAX_NARROW;
    (kernel.ty(index) == Type::U32 && is_small).then_some((rest, step))
}

fn pointer_params(kernel: &Kernel) -> String {
    // A compiler may keep what it read through a `restrict` pointer across a barrier.
    let synchronizes = kernel.body.any(&|inst| inst.op.synchronizes());
    let param = |(id, memory): (MemoryId, &Memory)| match memory.is_read_only() {
        true => format!("const u8* __restrict__ {id}, "),
        false if synchronizes => format!("u8* {id}, "),
        false => format!("u8* __restrict__ {id}, "),
    };
    kernel.header.buffers().map(param).collect()
}

fn collective(scope: Scope, op: Collective, operands: &[String]) -> String {
    match (scope, op, operands) {
        (Scope::Subgroup, Collective::Shuffle, [value, lane]) => {
            format!("gl_shuffle({value}, (u32){lane})")
        }
        (Scope::Subgroup, Collective::ShuffleWithin(lanes), [value, mask]) => {
            format!("gl_shuffle_within({value}, (u32){mask}, {lanes})")
        }
        (Scope::Subgroup, Collective::Ballot, [vote]) => format!("gl_ballot({vote})"),
        (Scope::Workgroup, Collective::Reduce(Combine::Any), [vote]) => {
            format!("gl_barrier_any({vote})")
        }
        _ => unreachable!("lowering leaves no {op:?} of a {scope:?}"),
    }
}

struct Printer<'a> {
    kernel: &'a Kernel,
    dialect: Dialect,
    definitions: HandleMap<Value, Expr>,
    feeds_index: HandleSet<Value>,
    hidden_tests: HandleSet<InstId>,
    /// The results of each enclosing label.
    targets: HandleMap<Label, &'a [Value]>,
    maps: Vec<TensorMap>,
    workarounds: Workarounds,
    /// The expressions that are computed out of line.
    calls: HandleSet<Value>,
    /// The variables that already hold some sines and cosines.
    paired: HandleMap<Value, String>,
    /// The library functions that must be declared first.
    declarations: Vec<String>,
    text: String,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = 2 * self.depth);
    }

    fn declare(&mut self, declaration: String) {
        if !self.declarations.contains(&declaration) {
            self.declarations.push(declaration);
        }
    }

    fn define(&mut self, value: Value, init: &str) {
        self.line(&format!(
            "{} {value} = {init};",
            c_type(self.kernel.ty(value))
        ));
    }

    /// Declares the shared and private memories, and gives how much of the shared is dynamic.
    fn memories(&mut self) -> u32 {
        let static_bytes = self.dialect.static_shared_bytes();
        let layout = Layout::new(self.kernel, static_bytes);
        match layout.dynamic_alignment {
            Some(memories::ALIGNMENT) => self.line("extern GL_SHARED u8 gl_dynamic[];"),
            Some(bytes) => self.line(&format!(
                "extern __shared__ __align__({bytes}) u8 gl_dynamic[];"
            )),
            None => {}
        }
        for (id, place) in layout.places {
            match place {
                Place::Buffer => {}
                Place::Nowhere => self.line(&format!("u8* {id} = 0;")),
                Place::Dynamic(offset) => self.line(&format!("u8* {id} = gl_dynamic + {offset};")),
                Place::Shared(bytes) => self.line(&format!("GL_SHARED u8 {id}[{bytes}];")),
                Place::Private(bytes) => self.line(&format!("alignas(16) u8 {id}[{bytes}];")),
            }
        }
        layout.dynamic_bytes
    }

    fn insts(&mut self, region: &'a Region, yields_to: &[Value]) {
        for (position, inst) in region.insts.iter().enumerate() {
            self.pair_sine_and_cosine(inst, &region.insts[position..]);
            self.inst(inst);
        }
        let receivers = region
            .exit
            .target
            .map_or(yields_to, |label| self.targets[label]);
        let moves: Vec<_> = receivers
            .iter()
            .zip(&region.exit.values)
            .filter(|(to, from)| to != from)
            .collect();
        // A loop may hand its parameters to each other, so those are read before any is written.
        for (to, from) in moves.iter().filter(|(_, from)| receivers.contains(from)) {
            self.line(&format!("auto next_{to} = {from};"));
        }
        for (to, from) in moves {
            let from = if receivers.contains(from) {
                format!("next_{to}")
            } else {
                self.operand(*from)
            };
            self.line(&format!("{to} = {from};"));
        }
        if let Some(label) = region.exit.target {
            self.line(&format!("goto {label};"));
        }
    }

    fn braces(&mut self, head: &str, region: &'a Region, yields_to: &[Value]) {
        self.line(&format!("{head}{{"));
        self.depth += 1;
        self.insts(region, yields_to);
        self.depth -= 1;
        self.line("}");
    }

    fn construct(&mut self, inst: &'a Inst) {
        for &result in &inst.results {
            self.line(&format!("{} {result};", c_type(self.kernel.ty(result))));
        }
        if let Some(label) = inst.op.label() {
            self.targets.insert(label, &inst.results);
        }
        match &inst.op {
            Op::If {
                cond,
                then,
                otherwise,
            } => {
                let mut cond = self.operand(*cond);
                if self.hidden_tests.contains(inst.id) {
                    cond = format!("gl_opaque((u32){cond})");
                }
                self.braces(&format!("if ({cond}) "), then, &inst.results);
                if !(otherwise.insts.is_empty() && otherwise.yields() && inst.results.is_empty()) {
                    self.braces("else ", otherwise, &inst.results);
                }
            }
            Op::Loop {
                label,
                params,
                init,
                body,
            } => {
                for (&param, &init) in params.iter().zip(init) {
                    self.define(param, &self.operand(init));
                }
                // A nest that is left here is not worth unrolling, though its trips may be constant.
                if self.kernel.labels[*label].unroll == Unroll::By(1) || body.any(&is_loop) {
                    self.line("#pragma unroll 1");
                }
                let head = if self.is_well_behaved(inst) {
                    "for (;;) "
                } else {
                    "for (;; gl_spin()) "
                };
                self.braces(head, body, params);
            }
            op => self.braces("", op.regions()[0], &inst.results),
        }
        if let Some(label) = inst.op.label() {
            self.line(&format!("{label}:;"));
        }
    }

    /// Whether a loop has an effect, or is sure to end. C++ assumes that a loop with no effect ends, and
    /// would run on into what follows one that does not.
    fn is_well_behaved(&self, inst: &Inst) -> bool {
        let Some(of_loop) = Loop::of(inst, self.kernel, &self.definitions) else {
            return true;
        };
        let counts_up = |exit: CountedExit<'_>| {
            !exit.is_inclusive && of_loop.constant(exit.counter.step).is_some()
        };
        let has_effect =
            |inst: &Inst| inst.op.synchronizes() || matches!(inst.op, Op::Atomic { .. });
        of_loop.hints().is_finite
            || of_loop.counted_exit().is_some_and(counts_up)
            || of_loop.body.insts.iter().any(has_effect)
    }

    fn inst(&mut self, inst: &'a Inst) {
        let operands = self.operands(inst);
        let call = match &inst.op {
            Op::Tile { op, .. } => return self.tile(inst, *op, &operands),
            Op::Eval(Expr::Const(_)) => return,
            Op::Eval(_) if let Some(name) = self.paired.get(inst.result()) => name.clone(),
            Op::Eval(expr) if self.calls.contains(inst.result()) => {
                self.outlined(inst.result(), *expr, &operands)
            }
            Op::Eval(expr) => self.mended_expr(inst.result(), *expr, &operands),
            Op::Load { memory, .. } => return self.load(inst, *memory),
            Op::Store { values, .. } if values.len() == 1 => {
                format!("*{} = {}", self.address(inst), operands[1])
            }
            Op::Store { .. } => {
                let vector = self.vector_type(inst);
                format!(
                    "*({vector}*){} = {vector}{{{{{}}}}}",
                    self.address(inst),
                    operands[1..].join(", ")
                )
            }
            Op::Atomic { .. } if inst.results.len() > 1 => {
                let (address, values) = (self.address(inst), operands[1..].join(", "));
                return self.line(&format!("gl_add_vector({address}, {values});"));
            }
            Op::Atomic { op, .. } => self.atomic(inst, *op, &operands[1..]),
            Op::Barrier => "gl_barrier()".to_owned(),
            Op::SubgroupBarrier => "gl_subgroup_barrier()".to_owned(),
            Op::Collective { scope, op, .. } => collective(*scope, *op, &operands),
            Op::If { .. } | Op::Block { .. } | Op::Loop { .. } => return self.construct(inst),
            op @ (Op::Allocate { .. }
            | Op::Check { .. }
            | Op::Fault { .. }
            | Op::Print { .. }
            | Op::NoOverflow(_)
            | Op::Linearised(_)
            | Op::Get(_)
            | Op::Set(..)) => unreachable!("lowering removes {op:?}"),
        };
        match inst.results.first() {
            Some(&result) => self.define(result, &call),
            None => self.line(&format!("{call};")),
        }
    }

    fn vector_type(&self, inst: &Inst) -> String {
        format!(
            "gl_vector<{}, {}>",
            c_type(self.kernel.ty(inst.accessed()[0])),
            inst.accessed().len()
        )
    }

    /// A pointer to what an access touches. A small constant is added to the pointer, not to the
    /// index, so that it ends up in the instruction.
    fn address(&self, inst: &Inst) -> String {
        let Some((memory, index)) = inst.op.access() else {
            return String::new();
        };
        let ty = self.kernel.ty(inst.accessed()[0]);
        let base = format!("({}*){memory}", c_type(ty));
        if self.kernel.ty(index) == Type::U64 {
            return format!("({base} + {})", self.operand(index));
        }
        if let Some((rest, step)) = rest_and_step(index, self.kernel, &self.definitions) {
            return format!("({base} + (i32){} + {step})", self.operand(rest));
        }
        format!("({base} + (i32){})", self.operand(index))
    }

    fn load(&mut self, inst: &Inst, memory: MemoryId) {
        let (first, address) = (inst.result(), self.address(inst));
        let is_vector = inst.results.len() > 1;
        if is_vector {
            self.line(&format!(
                "auto vector_{first} = *({}*){address};",
                self.vector_type(inst)
            ));
        }
        let memory = &self.kernel.header.memories[memory];
        let may_race = !memory.is_read_only() && memory.space != Space::Private;
        for (lane, &result) in inst.results.iter().enumerate() {
            let value = if is_vector {
                format!("vector_{first}.at[{lane}]")
            } else {
                format!("*{address}")
            };
            // The compiler must not load an index again after it is checked: a race could change it.
            let is_opaque = may_race && self.feeds_index.contains(result);
            self.define(
                result,
                &if is_opaque {
                    format!("gl_opaque({value})")
                } else {
                    value
                },
            );
        }
    }

    fn atomic(&mut self, inst: &Inst, op: AtomicOp, operands: &[String]) -> String {
        let ty = self.kernel.ty(inst.accessed()[0]);
        let (name, native) = match op {
            AtomicOp::Load => ("load", ty.unsigned()),
            AtomicOp::Store => ("store", ty.unsigned()),
            AtomicOp::Swap => ("swap", ty.unsigned()),
            AtomicOp::CompareSwap => ("compare_swap", ty.unsigned()),
            AtomicOp::Update(BinaryOp::Min) => ("min", ty),
            AtomicOp::Update(BinaryOp::Max) => ("max", ty),
            AtomicOp::Update(BinaryOp::And) => ("and", ty.unsigned()),
            AtomicOp::Update(BinaryOp::Or) => ("or", ty.unsigned()),
            AtomicOp::Update(BinaryOp::Xor) => ("xor", ty.unsigned()),
            AtomicOp::Update(BinaryOp::Add) if ty.is_float() => ("add", ty),
            AtomicOp::Update(BinaryOp::Add) => ("add", ty.unsigned()),
            AtomicOp::Update(op) => unreachable!("lowering leaves no atomic {op:?}"),
        };
        let replacements = &self.workarounds.replacements;
        let function = match inst.results.first().and_then(|&it| replacements.get(it)) {
            Some(&helper) => self.helper(helper).to_owned(),
            None => format!("gl_atomic_{name}"),
        };
        let native = c_type(native);
        let operands: String = operands
            .iter()
            .map(|operand| format!(", gl_bits<{native}>({operand})"))
            .collect();
        let call = format!("{function}(({native}*){}{operands})", self.address(inst));
        if op == AtomicOp::Store {
            call
        } else {
            format!("gl_bits<{}>({call})", c_type(ty))
        }
    }
}
