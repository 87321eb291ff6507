//! The state of one function as it is printed: its text, its registers, and what stands for each value.

use std::fmt::{Arguments, Write};

use gridlane_ir::ir::*;

use super::address::Addresses;
use super::asynchronous;
use super::legalise::Legal;
use super::register::{Class, Operand, Register, name};
use super::subroutine::Subroutine;
use super::target::Target;
use crate::emit::workarounds::Hazards;

/// Writes an instruction.
macro_rules! emit {
    ($printer:expr, $($text:tt)*) => {
        $printer.statement(format_args!($($text)*))
    };
}

/// Writes an instruction whose first operand is a new register of a class, and gives that.
macro_rules! compute {
    ($printer:expr, $class:expr, $opcode:literal, $($operands:tt)*) => {{
        let result = $printer.temporary($class);
        $printer.statement(format_args!("{} {result}, {}", format_args!($opcode), format_args!($($operands)*)));
        result
    }};
}
pub(super) use {compute, emit};

pub(super) struct Printer<'a> {
    pub kernel: &'a Kernel,
    pub target: Target,
    pub definitions: HandleMap<Value, Expr>,
    pub estimates: &'a HandleSet<Value>,
    pub hazards: Hazards,
    pub addresses: Addresses,
    /// The results of each enclosing label.
    pub targets: HandleMap<Label, &'a [Value]>,
    pub maps: Vec<TensorMap>,
    /// The results of a `BeginProducts` that can have their operands' registers.
    pub in_place: HandleSet<Value>,
    /// Those that it calls.
    pub subroutines: Vec<Subroutine>,
    /// In a subroutine, the registers of its parameters. A kernel's are among the launch's words.
    pub arguments: Option<Vec<String>>,
    /// A zero that the assembler cannot see, and another that a loop may seem to change.
    pub hidden_zero: Register,
    pub changing_zero: Register,
    registers: HandleMap<Value, Register>,
    /// How many registers each class has.
    counts: [u32; Class::ALL.len()],
    text: String,
    /// What comes after the function's end.
    rare_text: String,
}

impl<'a> Printer<'a> {
    pub fn new(Legal { kernel, estimates }: &'a Legal, target: Target) -> Self {
        let [hidden_zero, changing_zero] = [0, 1].map(|number| Register {
            class: Class::B32,
            number,
        });
        let mut printer = Self {
            kernel,
            target,
            definitions: kernel.definitions(),
            estimates,
            hazards: Hazards::find(kernel),
            addresses: Addresses::new(kernel),
            targets: HandleMap::new(),
            maps: Vec::new(),
            in_place: asynchronous::handed_in_place(kernel),
            subroutines: Vec::new(),
            arguments: None,
            hidden_zero,
            changing_zero,
            registers: HandleMap::new(),
            counts: Class::ALL.map(|class| if class == Class::B32 { 2 } else { 0 }),
            text: String::new(),
            rare_text: String::new(),
        };
        if printer.hazards.needs_hidden_zero() {
            // A native group is one row of threads.
            let depth = compute!(printer, Class::B32, "mov.u32", "%ntid.z");
            emit!(printer, "sub.u32 {hidden_zero}, {depth}, 1");
            emit!(printer, "mov.b32 {changing_zero}, {hidden_zero}");
        }
        printer
    }

    /// The function's body, in its braces.
    pub fn into_body(self) -> String {
        let mut body = "{\n".to_owned();
        for (class, count) in Class::ALL.into_iter().zip(self.counts) {
            if count > 0 {
                _ = writeln!(body, "  .reg .{class} {}<{count}>;", class.prefix());
            }
        }
        body + &self.text + "  ret;\n" + &self.rare_text + "}\n"
    }

    /// Puts what `print` writes after the function's end. It must begin with a label and end with a jump.
    pub fn out_of_line<T>(&mut self, print: impl FnOnce(&mut Self) -> T) -> T {
        let usual = std::mem::take(&mut self.text);
        let result = print(self);
        self.rare_text += &std::mem::replace(&mut self.text, usual);
        result
    }

    pub fn statement(&mut self, text: Arguments<'_>) {
        _ = writeln!(self.text, "  {text};");
    }

    pub fn place_label(&mut self, label: &str) {
        _ = writeln!(self.text, "{label}:");
    }

    pub fn temporary(&mut self, class: Class) -> Register {
        let number = self.counts[class as usize];
        self.counts[class as usize] += 1;
        Register { class, number }
    }

    /// The register that holds a value, or is to.
    pub fn register(&mut self, value: Value) -> Register {
        if let Some(&known) = self.registers.get(value) {
            return known;
        }
        let register = self.temporary(Class::of(self.kernel.ty(value)));
        self.registers.insert(value, register);
        register
    }

    /// Lets a value take over the register of one that is not needed again.
    pub fn take_over(&mut self, value: Value, register: Register) {
        self.registers.insert(value, register);
    }

    /// Whether the instruction that computes a value has been printed.
    pub fn is_defined(&self, value: Value) -> bool {
        self.registers.contains(value)
    }

    pub fn registers(&mut self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.register(value)).collect()
    }

    /// The value's constant, if instructions take it as an immediate.
    pub fn immediate(&self, value: Value) -> Option<Scalar> {
        let is_number = |it: &Scalar| it.ty().is_int() || it.ty().is_float();
        self.definitions.constant(value).filter(is_number)
    }

    pub fn operand(&mut self, value: Value) -> Operand {
        match self.immediate(value) {
            Some(scalar) => Operand::Immediate(scalar),
            None => Operand::Register(self.register(value)),
        }
    }

    /// A value, for an instruction that takes no immediate.
    pub fn in_register(&mut self, value: Value) -> Register {
        match self.operand(value) {
            Operand::Register(register) => register,
            immediate @ Operand::Immediate(scalar) => {
                let (class, ty) = (Class::of(scalar.ty()), name(scalar.ty()));
                compute!(self, class, "mov.{ty}", "{immediate}")
            }
        }
    }

    pub fn in_registers(&mut self, values: &[Value]) -> Vec<Register> {
        values
            .iter()
            .map(|&value| self.in_register(value))
            .collect()
    }

    /// The low 32 bits of an integer.
    pub fn low_half(&mut self, value: Value) -> Operand {
        match self.operand(value) {
            Operand::Immediate(scalar) => Operand::Immediate((scalar.as_int() as u32).into()),
            Operand::Register(wide) if wide.class == Class::B64 => {
                Operand::Register(compute!(self, Class::B32, "cvt.u32.u64", "{wide}"))
            }
            narrow @ Operand::Register(_) => narrow,
        }
    }

    pub fn thread(&mut self) -> Register {
        compute!(self, Class::B32, "mov.u32", "%tid.x")
    }
}
