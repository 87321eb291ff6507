//! Prints a kernel that is lowered for a GPU as WGSL, in the form that naga reads.
//!
//! `cells` first gives each memory the one type that WGSL wants of it. `statement`, `access` and
//! `expr` then print the code, and `library` adds the `gl_` functions that it calls.

mod access;
mod cells;
mod expr;
mod library;
mod series;
mod statement;

use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, rewrite};
use gridlane_ir::passes::unroll::{Trips, unroll_fully};

use cells::Forms;

/// The optional parts of WGSL that a shader may use. The default is none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// `i64` and `u64`. Without them each is a pair of `u32`s, and a kernel must use neither `f64`
    /// nor 64-bit atomics.
    pub int64: bool,
    /// `atomic<f32>` in storage buffers.
    pub float_atomics: bool,
    /// Whether a store to one component of a vector leaves the others alone, as in SPIR-V. WGSL
    /// itself lets it rewrite them all.
    pub component_stores: bool,
    /// Whether `fma` rounds once, which lets it refine a quotient or a root.
    pub fused_fma: bool,
    /// How many storage buffers may be bound. With some to spare, a buffer may be bound twice.
    pub storage_bindings: usize,
    /// `u16` in memory, which needs no atomics to store to.
    #[doc(hidden)]
    pub int16: bool,
    /// Whether `pack2x16float` and its inverse convert as IEEE 754 says.
    #[doc(hidden)]
    pub exact_packing: bool,
}

/// A printed kernel.
pub struct Module {
    pub text: String,
    pub bindings: Vec<StorageBinding>,
    /// The size of the uniform buffer. It holds a zero, the launch's words and its buffers' offsets.
    pub argument_bytes: usize,
}

/// One storage buffer of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StorageBinding {
    /// Which of a dispatch's buffers it is.
    pub buffer: usize,
    /// Whether it is declared `read_write`.
    pub writable: bool,
}

/// The low and the high half of a parameter's word. A zero comes first, for the library.
fn argument(param: usize) -> [String; 2] {
    let word = 1 + param;
    [["x", "y"], ["z", "w"]][word % 2].map(|half| format!("gl_arguments[{}].{half}", word / 2))
}

/// Prints a lowered kernel. Each buffer is reached through the binding of its entry in `homes`.
pub fn emit(
    kernel: &Kernel,
    threads: u32,
    subgroup_size: usize,
    target: Target,
    homes: &[usize],
) -> Module {
    let (kernel, forms) = cells::lower(&rewrite(kernel, &mut Unroll), target, homes);
    let mut printer = Printer {
        kernel: &kernel,
        target,
        subgroup_size,
        definitions: kernel.definitions(),
        forms,
        enclosing: Vec::new(),
        has_global_accesses: false,
        text: String::new(),
        depth: 0,
    };
    let has_short_cells = |(id, _)| printer.forms.get(id).is_some_and(|it| it.cell == Type::U16);
    if kernel.header.memories.iter().any(has_short_cells) {
        printer.line("enable wgpu_int16;");
    }
    let vectors = (1 + kernel.header.params.len()).div_ceil(2);
    printer.line(&format!(
        "@group(0) @binding(0) var<uniform> gl_arguments: array<vec4<u32>, {vectors}>;"
    ));
    let bindings = printer.declare_memories();
    printer.entry_point(threads);
    Module {
        text: library::link(printer.text, target),
        bindings,
        argument_bytes: 16 * vectors,
    }
}

/// Unrolls the short loops that coarsening leaves. On an H200 that gains a stencil a tenth.
struct Unroll;

impl Pass for Unroll {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        unroll_fully(r, self, inst, Trips::Constant).unwrap_or_else(|| r.copy(self, inst))
    }
}

struct Printer<'a> {
    kernel: &'a Kernel,
    target: Target,
    /// With 1, the shader uses no subgroup operation.
    subgroup_size: usize,
    definitions: HandleMap<Value, Expr>,
    forms: Forms,
    /// The blocks and loops around the next line, outermost first.
    enclosing: Vec<&'a Inst>,
    /// Whether writable global memory may have been accessed by the time that the next line runs.
    has_global_accesses: bool,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("  ", self.depth));
        self.text.extend([line, "\n"]);
    }

    fn braces(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    fn entry_point(&mut self, threads: u32) {
        let kernel = self.kernel;
        let votes = |inst: &Inst| {
            matches!(
                inst.op,
                Op::Collective {
                    scope: Scope::Workgroup,
                    ..
                }
            )
        };
        let mut inputs = vec![
            "@builtin(local_invocation_index) thread: u32",
            "@builtin(workgroup_id) group: vec3<u32>",
        ];
        let has_lanes = |inst: &Inst| {
            matches!(
                inst.op,
                Op::Collective {
                    scope: Scope::Subgroup,
                    ..
                }
            )
        };
        if self.subgroup_size > 1 && kernel.body.any(&has_lanes) {
            inputs.push("@builtin(subgroup_invocation_id) lane: u32");
        }
        self.line(&format!("\n@compute @workgroup_size({threads})"));
        self.braces(&format!("fn main({})", inputs.join(", ")), |this| {
            if kernel.body.any(&votes) {
                this.line("gl_clear_vote();");
            }
            this.region(&kernel.body, &[]);
        });
    }
}
