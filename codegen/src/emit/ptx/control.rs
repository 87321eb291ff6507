//! Regions as labels and branches, and the instructions at which threads meet.

use gridlane_ir::analysis::loops::is_loop;
use gridlane_ir::ir::*;

use super::printer::{Printer, compute, emit};
use super::register::{Class, Operand, Register, name};
use super::subroutine::Subroutine;
use super::{Printed, unsupported};
use crate::gpu::reports_fault;

/// The most instructions in an arm that the assembler is likely to predicate.
const SHORT_ARM: usize = 14;
/// The mask of a whole warp.
const ALL_LANES: u32 = u32::MAX;

impl<'a> Printer<'a> {
    /// Prints a region. If it yields, control goes on after it, with the values in `yields_to`.
    pub(super) fn region(&mut self, region: &'a Region, yields_to: &[Value]) -> Printed {
        let scope = self.addresses.enter();
        region.insts.iter().try_for_each(|inst| self.inst(inst))?;
        self.addresses.leave(scope);
        let Exit { target, values, .. } = &*region.exit;
        self.hand_over(
            target.map_or(yields_to, |label| self.targets[label]),
            values,
        );
        if let Some(label) = target {
            emit!(self, "bra ${label}");
        }
        Ok(())
    }

    fn hand_over(&mut self, receivers: &[Value], values: &[Value]) {
        let (mut moves, written) = (Vec::new(), self.registers(receivers));
        for (&to, &from) in written.iter().zip(values) {
            let (ty, mut source) = (name(self.kernel.ty(from)), self.operand(from));
            match source {
                Operand::Register(from) if from == to => continue,
                // A loop may hand its parameters to each other, so those are read before any is written.
                Operand::Register(from) if written.contains(&from) => {
                    source = Operand::Register(compute!(self, to.class, "mov.{ty}", "{source}"));
                }
                _ => {}
            }
            moves.push((ty, to, source));
        }
        for (ty, to, source) in moves {
            emit!(self, "mov.{ty} {to}, {source}");
        }
    }

    fn inst(&mut self, inst: &'a Inst) -> Printed {
        if let Some(label) = inst.op.label() {
            self.targets.insert(label, &inst.results);
        }
        match &inst.op {
            Op::Eval(_) if self.is_defined(inst.result()) => {}
            Op::Eval(expr) => self.expr(inst.result(), *expr)?,
            Op::Load { memory, index } => self.load(*memory, *index, &inst.results)?,
            Op::Store {
                memory,
                index,
                values,
            } => self.store(*memory, *index, values)?,
            Op::Atomic {
                op,
                memory,
                index,
                operands,
            } => self.atomic(inst, *op, (*memory, *index), operands)?,
            Op::Barrier => emit!(self, "bar.sync 0"),
            Op::SubgroupBarrier => emit!(self, "bar.warp.sync {ALL_LANES:#x}"),
            Op::Collective {
                scope,
                op,
                operands,
            } => self.collective(inst.result(), *scope, *op, operands)?,
            Op::Tile { op, operands } => self.tile(inst, *op, operands)?,
            Op::If {
                cond,
                then,
                otherwise,
            } => self.branch(inst, *cond, then, otherwise)?,
            Op::Block { body, .. } => self.region(body, &inst.results)?,
            Op::Loop {
                label,
                params,
                init,
                body,
            } => {
                self.hand_over(params, init);
                self.place_label(&format!("${label}_head"));
                // A nest that is left here is not worth unrolling, though its trips may be constant.
                if self.kernel.labels[*label].unroll == Unroll::By(1) || body.any(&is_loop) {
                    emit!(self, ".pragma \"nounroll\"");
                }
                self.region(body, params)?;
                if body.yields() {
                    emit!(self, "bra ${label}_head");
                }
            }
            op @ (Op::Allocate { .. }
            | Op::Check { .. }
            | Op::Fault { .. }
            | Op::Print { .. }
            | Op::NoOverflow(_)
            | Op::Linearised(_)
            | Op::Get(_)
            | Op::Set(..)) => return unsupported(op),
        }
        if let Some(label) = inst.op.label() {
            self.place_label(&format!("${label}"));
        }
        Ok(())
    }

    fn branch(
        &mut self,
        inst: &'a Inst,
        cond: Value,
        then: &'a Region,
        otherwise: &'a Region,
    ) -> Printed {
        let (cond, id) = (self.register(cond), inst.id);
        // A jump that is taken costs more than one that is not.
        if self.is_rare(then) {
            emit!(self, "@{cond} bra ${id}_then");
            self.out_of_line(|printer| {
                printer.place_label(&format!("${id}_then"));
                printer.region(then, &inst.results)?;
                if then.yields() {
                    emit!(printer, "bra ${id}_end");
                }
                Ok(())
            })?;
            self.region(otherwise, &inst.results)?;
            self.place_label(&format!("${id}_end"));
            return Ok(());
        }
        // What an empty arm gives is put in place first, and the assembler then needs no second register for it.
        // But beside the products of warpgroups, which need their registers in blocks, that makes it spill.
        let may_go_first = inst.results.is_empty() || !self.target.has_wgmma();
        let has_else = !(otherwise.insts.is_empty() && otherwise.yields() && may_go_first);
        if !has_else {
            self.region(otherwise, &inst.results)?;
        }
        // A long arm would hold a register for each from its start.
        for arm in [then, otherwise]
            .into_iter()
            .filter(|arm| arm.insts.len() <= SHORT_ARM)
        {
            self.anticipate_addresses(arm)?;
        }
        emit!(self, "@!{cond} bra ${id}_else");
        self.region(then, &inst.results)?;
        if has_else && then.yields() {
            emit!(self, "bra ${id}_end");
        }
        self.place_label(&format!("${id}_else"));
        if has_else {
            self.region(otherwise, &inst.results)?;
            self.place_label(&format!("${id}_end"));
        }
        Ok(())
    }

    /// Whether an arm starts to report a fault, or only calls a function for its rare operands.
    fn is_rare(&self, arm: &Region) -> bool {
        let calls = |inst: &Inst| match inst.op {
            Op::Eval(expr) => Subroutine::of(expr, self.kernel.ty(inst.result())).is_some(),
            _ => false,
        };
        reports_fault(self.kernel, arm) || matches!(&arm.insts[..], [only] if calls(only))
    }

    fn collective(
        &mut self,
        result: Value,
        scope: Scope,
        op: Collective,
        operands: &[Value],
    ) -> Printed {
        let result = self.register(result);
        let is_word = result.class == Class::B32;
        match (scope, op, operands) {
            (Scope::Subgroup, Collective::Shuffle, &[value, lane]) if is_word => {
                let (value, lane) = (self.in_register(value), self.low_half(lane));
                emit!(
                    self,
                    "shfl.sync.idx.b32 {result}, {value}, {lane}, 31, {ALL_LANES:#x}"
                );
            }
            (Scope::Subgroup, Collective::ShuffleWithin(lanes), &[value, mask]) if is_word => {
                let (value, mask) = (self.in_register(value), self.low_half(mask));
                let members = self.cluster(lanes.into());
                emit!(
                    self,
                    "shfl.sync.bfly.b32 {result}, {value}, {mask}, 31, {members}"
                );
            }
            (Scope::Subgroup, Collective::Ballot, &[vote]) => {
                let vote = self.register(vote);
                let votes = compute!(
                    self,
                    Class::B32,
                    "vote.sync.ballot.b32",
                    "{vote}, {ALL_LANES:#x}"
                );
                emit!(self, "cvt.u64.u32 {result}, {votes}");
            }
            (Scope::Workgroup, Collective::Reduce(Combine::Any), &[vote]) => {
                let vote = self.register(vote);
                emit!(self, "bar.red.or.pred {result}, 0, {vote}");
            }
            _ => return unsupported((scope, op)),
        }
        Ok(())
    }

    /// The mask of the aligned run of this many lanes that the thread is in.
    fn cluster(&mut self, lanes: u32) -> Register {
        let (thread, others) = (self.thread(), 32 - lanes);
        let first = compute!(self, Class::B32, "and.b32", "{thread}, {others}");
        compute!(
            self,
            Class::B32,
            "shl.b32",
            "{:#x}, {first}",
            ALL_LANES >> others
        )
    }
}
