//! The code generator for Arm, RISC-V and older x86-64: Cranelift, with 128-bit vectors.
//!
//! Each virtual register becomes one of Cranelift's variables, an `i64` or an `i32x4`. Its
//! optimiser stays off: the code is already optimised, and it would only move values to where they
//! spill.

mod scalar;
mod vector;

use std::sync::{LazyLock, Mutex, PoisonError};

use cranelift_codegen::ir::types::{I32X4, I64};
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use gridlane_ir::ir::eval;

use crate::abi::{self, Entry};
use crate::generator::{Executable, Failure};
use crate::lir::{self, Address, Content, Function, Inst, Op, Reg, Target};

/// What this generator offers.
pub const TARGET: Target = Target {
    vector_bytes: 16,
    vector_registers: if cfg!(target_arch = "x86_64") { 15 } else { 30 },
    masked_moves: false,
    half_floats: false,
    permutes_pairs: false,
    gathers: false,
};

/// An access that may be unaligned, and never traps.
const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();

/// This processor, if Cranelift can use its vector unit.
static ISA: LazyLock<Option<OwnedTargetIsa>> = LazyLock::new(|| {
    let mut flags = settings::builder();
    let verifies = if cfg!(debug_assertions) {
        "true"
    } else {
        "false"
    };
    for (name, value) in [
        ("opt_level", "none"),
        ("enable_verifier", verifies),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).ok()?;
    }
    let isa = cranelift_native::builder()
        .ok()?
        .finish(settings::Flags::new(flags))
        .ok()?;
    let lacks_vectors = |flag: &settings::Value| {
        matches!(flag.name, "has_v" | "has_sse42") && flag.as_bool() == Some(false)
    };
    (cfg!(target_endian = "little") && !isa.isa_flags().iter().any(lacks_vectors)).then_some(isa)
});

/// Whether this processor can run the code.
pub fn is_supported() -> bool {
    ISA.is_some()
}

/// The pages of one function.
struct Pages(Mutex<Option<JITModule>>);

impl Drop for Pages {
    fn drop(&mut self) {
        if let Some(module) = self
            .0
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
        {
            // SAFETY: the only pointer to the code is in the `Executable` that is being dropped.
            unsafe { module.free_memory() };
        }
    }
}

/// Translates a function that uses `scratch_bytes` of the scratch memory.
pub fn compile(mut function: Function, scratch_bytes: usize) -> Result<Executable, Failure> {
    lir::lay_out(&mut function);
    let isa = ISA
        .clone()
        .ok_or("Cranelift does not serve this processor")?;
    let convention = if cfg!(target_arch = "x86_64") {
        CallConv::SystemV
    } else {
        isa.default_call_conv()
    };
    let signature = |params| Signature {
        params: vec![AbiParam::new(I64); params],
        ..Signature::new(convention)
    };

    let mut jit = JITBuilder::with_isa(isa.clone(), default_libcall_names());
    jit.symbol("fmaf", fma_f32 as *const u8)
        .symbol("fma", fma_f64 as *const u8);
    let mut pages = Pages(Mutex::new(None));
    let module = pages
        .0
        .get_mut()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(JITModule::new(jit));
    let mut context = module.make_context();
    context.func.signature = signature(1);
    let mut variables = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut context.func, &mut variables);
    Translator::new(&mut b, &function, signature(2)).translate();
    b.seal_all_blocks();
    b.finalize(isa.frontend_config());

    let id = module.declare_anonymous_function(&context.func.signature)?;
    module.define_function(id, &mut context)?;
    module.finalize_definitions()?;
    // SAFETY: the function was given the signature and the convention of `Entry`.
    let entry =
        unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
    Ok(Executable {
        entry,
        scratch_bytes,
        _pages: Box::new(pages),
    })
}

// Cranelift calls these on a processor with no fused multiply-add.
extern "C" fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    eval::fma(a.into(), b.into(), c.into()).as_float() as f32
}

extern "C" fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    eval::fma(a.into(), b.into(), c.into()).as_float()
}

struct Translator<'a, 'f> {
    b: &'a mut FunctionBuilder<'f>,
    function: &'a Function,
    variables: Vec<Variable>,
    /// One for each label.
    blocks: Vec<Block>,
    scratch: Value,
    /// The signature of the host's function that serves requests.
    serve: Signature,
}

impl<'a, 'f> Translator<'a, 'f> {
    fn new(b: &'a mut FunctionBuilder<'f>, function: &'a Function, serve: Signature) -> Self {
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        let ty = |content: &Content| if content.is_vector() { I32X4 } else { I64 };
        Self {
            variables: function
                .regs
                .iter()
                .map(|content| b.declare_var(ty(content)))
                .collect(),
            blocks: (0..function.labels).map(|_| b.create_block()).collect(),
            scratch: b.block_params(entry)[0],
            b,
            function,
            serve,
        }
    }

    fn translate(mut self) {
        let mut falls_through = true;
        for &inst in &self.function.insts {
            if let Inst::Label(label) = inst {
                if falls_through {
                    self.b.ins().jump(self.blocks[label.0], &[]);
                }
                self.b.switch_to_block(self.blocks[label.0]);
            }
            self.inst(inst);
            falls_through = !matches!(inst, Inst::Jump(_) | Inst::Return);
        }
    }

    fn inst(&mut self, inst: Inst) {
        match inst {
            Inst::Set(result, op) => {
                let value = match op {
                    Op::Copy(source) => self.get(source),
                    _ if self.is_vector(result) => self.vector(op),
                    _ => self.scalar(op),
                };
                self.b.def_var(self.variables[result.index()], value);
            }
            Inst::AddTo { bytes, to, value } => {
                let (old, value) = (
                    self.load(scalar::integer(bytes), to),
                    self.low_bytes(value, bytes),
                );
                let (new, (base, offset)) = (self.b.ins().iadd(old, value), self.address(to));
                self.b.ins().store(ACCESS, new, base, offset);
            }
            Inst::Store { bytes, to, value } => {
                let (value, (base, offset)) = (self.low_bytes(value, bytes), self.address(to));
                self.b.ins().store(ACCESS, value, base, offset);
            }
            Inst::Atomic {
                op,
                bytes,
                old,
                at,
                value,
            } => {
                let found = self.atomic(op, bytes, at, value);
                self.b.def_var(self.variables[old.index()], found);
            }
            Inst::Call { request } => {
                let signature = self.b.import_signature(self.serve.clone());
                let serve = self
                    .b
                    .ins()
                    .load(I64, ACCESS, self.scratch, abi::SERVE_OFFSET);
                let request = self.b.ins().iconst(I64, i64::from(request));
                self.b
                    .ins()
                    .call_indirect(signature, serve, &[self.scratch, request]);
            }
            Inst::Jump(to) => _ = self.b.ins().jump(self.blocks[to.0], &[]),
            Inst::Branch(condition, to) => {
                let (holds, next) = (self.condition(condition), self.b.create_block());
                self.b.ins().brif(holds, self.blocks[to.0], &[], next, &[]);
                self.b.seal_block(next);
                self.b.switch_to_block(next);
            }
            Inst::Return => _ = self.b.ins().return_(&[]),
            Inst::StoreMasked { .. } => unreachable!("the target has no masked moves"),
            Inst::Prefetch(_) | Inst::Label(_) | Inst::Enter(_) | Inst::Leave => {}
        }
    }

    fn is_vector(&self, reg: Reg) -> bool {
        self.function.regs[reg.index()].is_vector()
    }

    fn get(&mut self, reg: Reg) -> Value {
        match &self.function.regs[reg.index()] {
            Content::Scalar | Content::Vector => self.b.use_var(self.variables[reg.index()]),
            Content::Int(value) => self.b.ins().iconst(I64, *value),
            Content::Lanes(lanes) => self.constant(lanes),
            Content::Scratch => self.scratch,
        }
    }

    /// A pointer, and an offset from it.
    fn address(
        &mut self,
        Address {
            base,
            index,
            offset,
        }: Address,
    ) -> (Value, i32) {
        let base = self.get(base);
        let Some((index, scale)) = index else {
            return (base, offset);
        };
        let (index, shift) = (
            self.get(index),
            self.b.ins().iconst(I64, i64::from(scale.ilog2())),
        );
        let distance = self.b.ins().ishl(index, shift);
        (self.b.ins().iadd(base, distance), offset)
    }
}
