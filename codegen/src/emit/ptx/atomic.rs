//! Atomic accesses.

use gridlane_ir::ir::*;

use super::address::Address;
use super::printer::{Printer, compute, emit};
use super::register::{Class, Register, stored_name, vector};
use super::{Printed, unsupported};

impl Printer<'_> {
    /// By default an atomic is relaxed, and its scope is the whole GPU. A volatile access is relaxed too.
    pub(super) fn atomic(
        &mut self,
        inst: &Inst,
        op: AtomicOp,
        (memory, index): (MemoryId, Value),
        operands: &[Value],
    ) -> Printed {
        use BinaryOp::*;
        let ty = self.kernel.ty(inst.accessed()[0]);
        let (space, address) = (self.space(memory), self.address(memory, ty, index));
        let (class, operands) = (Class::of(ty), self.in_registers(operands));
        if ty.bits() < 32 {
            return self.narrow_atomic(inst, op, (space, address), &operands);
        }
        if let width @ 2.. = inst.results.len() {
            emit!(
                self,
                "red.global.add.v{width}.{ty} {address}, {}",
                vector(&operands)
            );
            return Ok(());
        }
        let operands = String::from_iter(operands.iter().map(|it| format!(", {it}")));
        let operation = match op {
            AtomicOp::Load => {
                let result = self.register(inst.result());
                emit!(self, "ld.volatile.{space}.{class} {result}, {address}");
                return Ok(());
            }
            AtomicOp::Store => {
                emit!(self, "st.volatile.{space}.{class} {address}{operands}");
                return Ok(());
            }
            AtomicOp::Swap => format!("exch.{class}"),
            AtomicOp::CompareSwap => format!("cas.{class}"),
            AtomicOp::Update(Add) if ty.is_float() => format!("add.{ty}"),
            AtomicOp::Update(Add) => format!("add.{}", ty.unsigned()),
            AtomicOp::Update(Min) if ty.is_int() => format!("min.{}", stored_name(ty)),
            AtomicOp::Update(Max) if ty.is_int() => format!("max.{}", stored_name(ty)),
            AtomicOp::Update(And) => format!("and.{class}"),
            AtomicOp::Update(Or) => format!("or.{class}"),
            AtomicOp::Update(Xor) => format!("xor.{class}"),
            AtomicOp::Update(_) => return unsupported((op, ty)),
        };
        let result = self.register(inst.result());
        emit!(
            self,
            "atom.{space}.{operation} {result}, {address}{operands}"
        );
        Ok(())
    }

    fn narrow_atomic(
        &mut self,
        inst: &Inst,
        op: AtomicOp,
        (space, address): (&str, Address),
        operands: &[Register],
    ) -> Printed {
        match (op, self.kernel.ty(inst.accessed()[0]), operands) {
            (AtomicOp::Load, Type::U16, []) => {
                let result = self.register(inst.result());
                emit!(self, "ld.volatile.{space}.u16 {result}, {address}");
            }
            (AtomicOp::CompareSwap, Type::U16, &[expected, new]) if self.target.sm >= 70 => {
                let [expected, new] =
                    [expected, new].map(|it| compute!(self, Class::B16, "cvt.u16.u32", "{it}"));
                let old = compute!(
                    self,
                    Class::B16,
                    "atom.{space}.cas.b16",
                    "{address}, {expected}, {new}"
                );
                let result = self.register(inst.result());
                emit!(self, "cvt.u32.u16 {result}, {old}");
            }
            (AtomicOp::CompareSwap, Type::U16, &[expected, new]) => {
                self.swap_within_word(inst, (space, address), expected, new);
            }
            (_, ty, _) => return unsupported((op, ty)),
        }
        Ok(())
    }

    /// A compare-and-swap of 16 bits, by those of the word around them. It tries again if only the other
    /// half has changed.
    fn swap_within_word(
        &mut self,
        inst: &Inst,
        (space, Address { base, offset }): (&str, Address),
        expected: Register,
        new: Register,
    ) {
        let (class, id, result) = (base.class, inst.id, self.register(inst.result()));
        let bits = if class == Class::B64 { 64 } else { 32 };
        let address = compute!(self, class, "add.s{bits}", "{base}, {offset}");
        let word = compute!(self, class, "and.{class}", "{address}, -4");
        let low = compute!(self, Class::B32, "cvt.u32.u{bits}", "{address}");
        let bytes = compute!(self, Class::B32, "and.b32", "{low}, 2");
        let shift = compute!(self, Class::B32, "shl.b32", "{bytes}, 3");
        let change = compute!(self, Class::B32, "xor.b32", "{expected}, {new}");
        let change = compute!(self, Class::B32, "shl.b32", "{change}, {shift}");
        let old = compute!(self, Class::B32, "ld.volatile.{space}.b32", "[{word}]");

        self.place_label(&format!("${id}_retry"));
        emit!(self, "bfe.u32 {result}, {old}, {shift}, 16");
        let matches = compute!(
            self,
            Class::Predicate,
            "setp.eq.u32",
            "{result}, {expected}"
        );
        emit!(self, "@!{matches} bra ${id}_end");
        let changed = compute!(self, Class::B32, "xor.b32", "{old}, {change}");
        let seen = compute!(
            self,
            Class::B32,
            "atom.{space}.cas.b32",
            "[{word}], {old}, {changed}"
        );
        let is_stored = compute!(self, Class::Predicate, "setp.eq.u32", "{seen}, {old}");
        emit!(self, "mov.b32 {old}, {seen}");
        emit!(self, "@!{is_stored} bra ${id}_retry");
        self.place_label(&format!("${id}_end"));
    }
}
