//! The code generator for x86-64 with AVX2, FMA, F16C and BMI2.
//!
//! After [`allocate`] has placed the registers, each instruction is translated on its own. A few
//! machine registers are kept back, for operands that turn out to be in memory.

mod allocate;
mod assembler;
mod scalar;
mod vector;

use iced_x86::Register::{
    R8, R9, R10, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, YMM0, YMM1, YMM2, YMM3,
    YMM4, YMM5, YMM6, YMM7, YMM8, YMM9, YMM10, YMM11, YMM12, YMM13, YMM14, YMM15,
};
use iced_x86::{Code, OpKind, Register};
use memmap2::MmapMut;

use self::allocate::{Place, allocate};
use self::assembler::{Assembler, Operand, is_vector};
use crate::abi::{self, Entry};
use crate::generator::{Executable, Failure};
use crate::lir::{self, Address, Function, Inst, Label, Op, Reg, Target};

const VECTOR_BYTES: usize = 32;

/// What this generator offers.
pub const TARGET: Target = Target {
    vector_bytes: VECTOR_BYTES,
    vector_registers: VECTOR_REGISTERS.len(),
    masked_moves: true,
    half_floats: true,
};

/// Holds the address of the scratch memory.
const SCRATCH: Register = RBX;
/// Those that a call may change come first. `RAX`, `RDX` and `R11` are kept back.
const SCALAR_REGISTERS: [Register; 11] = [RCX, RSI, RDI, R8, R9, R10, RBP, R12, R13, R14, R15];
const CALLER_SAVED: usize = 6;
const VECTOR_REGISTERS: [Register; 14] = [
    YMM0, YMM1, YMM2, YMM3, YMM4, YMM5, YMM6, YMM7, YMM8, YMM9, YMM10, YMM11, YMM12, YMM13,
];
const SPARE_VECTORS: [Register; 2] = [YMM14, YMM15];

/// Whether this processor can run the code.
pub fn is_supported() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("f16c")
        && is_x86_feature_detected!("bmi2")
}

/// Translates a function that uses `scratch_bytes` of the scratch memory for itself.
pub fn compile(mut function: Function, scratch_bytes: usize) -> Result<Executable, Failure> {
    let mut pool = vector::fixed_constants();
    let allocation = allocate(&mut function, scratch_bytes, &mut pool);
    lir::lay_out(&mut function);

    let mut emitter = Emitter {
        asm: Assembler::new(pool, function.labels + 1),
        places: allocation.places,
        host_call: Label(function.labels),
        spare_constant: None,
        function: &function,
    };
    let start = emitter.asm.position();
    emitter.prologue();
    function.insts.iter().for_each(|&inst| emitter.inst(inst));
    let scratch_bytes = emitter.host_call(allocation.spills_end);
    let bytes = emitter.asm.finish()?;

    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(&bytes);
    let pages = pages.make_exec()?;
    // SAFETY: the code at `start` keeps the convention of `Entry`.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(pages[start..].as_ptr()) };
    Ok(Executable {
        entry,
        scratch_bytes,
        _pages: Box::new(pages),
    })
}

struct Emitter<'a> {
    asm: Assembler,
    function: &'a Function,
    places: Vec<Place>,
    /// The routine that serves the request whose number is in `RAX`.
    host_call: Label,
    /// The constant that the last spare vector still holds.
    spare_constant: Option<Reg>,
}

/// The frame.
impl Emitter<'_> {
    fn callee_saved() -> impl DoubleEndedIterator<Item = Register> {
        SCALAR_REGISTERS[CALLER_SAVED..]
            .iter()
            .copied()
            .chain([SCRATCH])
    }

    /// Spills go to the scratch memory, so there is no stack frame to align or to probe.
    fn prologue(&mut self) {
        for register in Self::callee_saved() {
            self.asm.emit(Code::Push_r64, &[register.into()]);
        }
        self.move_scalar(SCRATCH.into(), RDI.into());
    }

    fn epilogue(&mut self) {
        for register in Self::callee_saved().rev() {
            self.asm.emit(Code::Pop_r64, &[register.into()]);
        }
        self.asm.emit(Code::VEX_Vzeroupper, &[]);
        self.asm.emit(Code::Retnq, &[]);
    }

    /// Writes the routine that calls the host and keeps every register, in the scratch memory from
    /// `start` on. Gives the end of what it uses.
    fn host_call(&mut self, start: usize) -> usize {
        self.asm.bind(self.host_call);
        let kept = VECTOR_REGISTERS
            .iter()
            .chain(&SCALAR_REGISTERS[..CALLER_SAVED]);
        let slot = |at: usize| Operand::at(SCRATCH, (start + at * VECTOR_BYTES) as i32);
        for (at, &register) in kept.clone().enumerate() {
            self.move_any(is_vector(register), slot(at), register.into());
        }
        self.asm.emit(Code::VEX_Vzeroupper, &[]);
        self.move_scalar(RDI.into(), SCRATCH.into());
        self.move_scalar(RSI.into(), RAX.into());
        // Two return addresses and six pushes leave the stack aligned to 16 bytes.
        self.asm
            .emit(Code::Call_rm64, &[Operand::at(SCRATCH, abi::SERVE_OFFSET)]);
        for (at, &register) in kept.clone().enumerate() {
            self.move_any(is_vector(register), register.into(), slot(at));
        }
        self.asm.emit(Code::Retnq, &[]);
        start + kept.count() * VECTOR_BYTES
    }
}

/// Instructions and their operands.
impl Emitter<'_> {
    fn inst(&mut self, inst: Inst) {
        if matches!(inst, Inst::Label(_) | Inst::Call { .. }) {
            self.spare_constant = None;
        }
        match inst {
            Inst::Set(result, op) => self.set(result, op),
            Inst::Store { bytes, to, value } if self.is_vector(value) => {
                self.store_vector(bytes, to, value);
            }
            Inst::Store { bytes, to, value } => self.store_scalar(bytes, to, value),
            Inst::StoreMasked {
                lane,
                to,
                value,
                mask,
            } => self.store_masked(lane, to, value, mask),
            Inst::Atomic {
                op,
                bytes,
                old,
                at,
                value,
            } => self.atomic(op, bytes, old, at, value),
            Inst::Prefetch(at) => {
                let at = self.address(at);
                self.asm.emit(Code::Prefetcht0_m8, &[at]);
            }
            Inst::Call { request } => {
                self.move_scalar(RAX.into(), immediate(request.into()));
                self.asm.jump(Code::Call_rel32_64, self.host_call);
            }
            Inst::Label(label) => self.asm.bind(label),
            Inst::Jump(to) => self.asm.jump(Code::Jmp_rel32_64, to),
            Inst::Branch(condition, to) => {
                let flags = self.compare(condition);
                self.asm.jump(flags.jump, to);
            }
            Inst::Return => self.epilogue(),
            Inst::Enter(_) | Inst::Leave => {}
        }
    }

    fn set(&mut self, result: Reg, op: Op) {
        let (vector, home) = (self.is_vector(result), self.operand(result));
        let spare = if vector { SPARE_VECTORS[0] } else { RAX };
        let to = if let Operand::Register(register) = home {
            register
        } else {
            spare
        };
        let computed = match op {
            Op::Copy(source) => self.in_register(source, to),
            _ if vector => self.vector(to, op),
            _ => self.scalar(to, op),
        };
        self.move_any(vector, home, computed.into());
    }

    fn is_vector(&self, reg: Reg) -> bool {
        self.function.regs[reg.index()].is_vector()
    }

    /// Where a register is. For a deferred load, this may overwrite `RAX` and `RDX`.
    fn operand(&mut self, reg: Reg) -> Operand {
        match self.places[reg.index()] {
            Place::Register(register) => register.into(),
            Place::Spilled(offset) => Operand::at(SCRATCH, offset),
            Place::Unloaded(address) => self.address(address),
            Place::Immediate(value) => immediate(value),
            Place::Pooled(offset) => Operand::Pooled(offset),
            // The encoder refuses this, which makes it an error rather than wrong code.
            Place::Unused => Register::None.into(),
        }
    }

    /// The machine register that holds `reg`, after moving it to `spare` if it has none.
    fn in_register(&mut self, reg: Reg, spare: Register) -> Register {
        match self.operand(reg) {
            Operand::Register(register) => register,
            elsewhere => {
                self.move_any(is_vector(spare), spare.into(), elsewhere);
                spare
            }
        }
    }

    fn lives_in(&self, reg: Reg, register: Register) -> bool {
        matches!(self.places[reg.index()], Place::Register(home) if home == register)
    }

    /// May overwrite `RAX` and `RDX`.
    fn address(
        &mut self,
        Address {
            base,
            index,
            offset,
        }: Address,
    ) -> Operand {
        let base = self.in_register(base, RAX);
        match index {
            Some((index, scale)) => Operand::Memory {
                base,
                index: self.in_register(index, RDX),
                scale,
                offset,
            },
            None => Operand::at(base, offset),
        }
    }

    /// At least one side is a register.
    fn move_any(&mut self, vector: bool, to: Operand, from: Operand) {
        match to {
            _ if !vector => self.move_scalar(to, from),
            _ if to == from => {}
            Operand::Register(_) => self.asm.emit(Code::VEX_Vmovups_ymm_ymmm256, &[to, from]),
            _ => self.asm.emit(Code::VEX_Vmovups_ymmm256_ymm, &[to, from]),
        }
    }

    /// At least one side is a register. The flags stay as they are.
    fn move_scalar(&mut self, to: Operand, from: Operand) {
        let code = match (to, from) {
            _ if to == from => return,
            (_, Operand::Immediate(OpKind::Immediate64, _)) => Code::Mov_r64_imm64,
            (_, Operand::Immediate(..)) => Code::Mov_rm64_imm32,
            (Operand::Register(_), _) => Code::Mov_r64_rm64,
            _ => Code::Mov_rm64_r64,
        };
        self.asm.emit(code, &[to, from]);
    }
}

fn immediate(value: i64) -> Operand {
    let short = i32::try_from(value).is_ok();
    Operand::Immediate(
        if short {
            OpKind::Immediate32to64
        } else {
            OpKind::Immediate64
        },
        value,
    )
}
