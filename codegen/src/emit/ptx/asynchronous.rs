//! Copies in the background, and Hopper's products.
//!
//! The assembler makes each product wait for the one before if any instruction, even a move, touches a sum
//! while the matrix unit has it. So sums keep their registers from the fence to the wait, and round a loop.

use gridlane_ir::ir::*;

use super::address::Address;
use super::printer::{Printer, compute, emit};
use super::register::{Class, Register, vector};
use super::{Printed, unsupported};
use crate::emit::asynchronous::{self, map_name};

/// The results of each `BeginProducts` whose operands are needed for nothing else afterwards.
pub(super) fn handed_in_place(kernel: &Kernel) -> HandleSet<Value> {
    let mut found = HandleSet::default();
    if kernel.multiplies_by_warpgroups() {
        find_in_place(&kernel.body, &[], &mut found);
    }
    found
}

/// A value from outside the region may be needed when it runs again.
fn find_in_place(region: &Region, params: &[Value], found: &mut HandleSet<Value>) {
    let mut own = HandleSet::from_iter(params.iter().copied());
    for inst in &region.insts {
        if !matches!(inst.op, Op::Eval(Expr::Const(_))) {
            own.extend(inst.results.iter().copied());
        }
    }
    let mut needed = HandleSet::from_iter(region.exit.values.iter().copied());
    for inst in region.insts.iter().rev() {
        if inst.op.tile() == Some(TileOp::BeginProducts) {
            for (operand, &result) in inst.op.operands().into_iter().zip(&inst.results) {
                found.extend((needed.insert(operand) && own.contains(operand)).then_some(result));
            }
        }
        inst.walk(&mut |inner| needed.extend(inner.reads()));
        let params = match &inst.op {
            Op::Loop { params, .. } => &params[..],
            _ => &[],
        };
        for inner in inst.op.regions() {
            find_in_place(inner, params, found);
        }
    }
}

fn ordering(op: TileOp) -> Printed<String> {
    asynchronous::ordering(op).map_or_else(|| unsupported(op), Ok)
}

impl Printer<'_> {
    pub(super) fn asynchronous(&mut self, inst: &Inst, op: TileOp, operands: &[Value]) -> Printed {
        let statement = match op {
            TileOp::CopyRun(route, len) => self.copy_run(route, len, operands),
            TileOp::InitBarrier(memory) => {
                asynchronous::init_barrier(&self.address(memory, Type::U64, operands[0]))
            }
            TileOp::ExpectBytes(memory, bytes) => {
                asynchronous::expect_bytes(&self.address(memory, Type::U64, operands[0]), bytes)
            }
            TileOp::AwaitBytes(memory) => {
                let (barrier, phase) = (
                    self.address(memory, Type::U64, operands[0]),
                    self.operand(operands[1]),
                );
                let is_done = self.temporary(Class::Predicate);
                self.place_label(&format!("${}_again", inst.id));
                emit!(
                    self,
                    "{}",
                    asynchronous::try_barrier([&is_done, &barrier, &phase])
                );
                format!("@!{is_done} bra ${}_again", inst.id)
            }
            TileOp::CopyBox(copy) => self.copy_box(copy, operands),
            TileOp::MultiplyShared(product) => {
                self.multiply_shared(product, operands, &inst.results)?
            }
            TileOp::BeginProducts => {
                self.hand_to_unit(operands, &inst.results);
                ordering(op)?
            }
            _ => {
                self.pass_on(operands, &inst.results);
                ordering(op)?
            }
        };
        emit!(self, "{statement}");
        Ok(())
    }

    fn copy_run(&mut self, route: Route, len: u64, operands: &[Value]) -> String {
        let (to, bytes) = (
            self.address(route.to, route.element, operands[0]),
            route.element.bytes(),
        );
        // A run of which nothing is read may be out of bounds, so no other access may start from it.
        let from = match self.immediate(operands[2]) {
            Some(count) if count.bits() > 0 => self.address(route.from, route.element, operands[1]),
            _ => Address {
                base: self.element(route.from, bytes, operands[1]),
                offset: 0,
            },
        };
        let count = self.operand(operands[2]);
        let read = compute!(self, Class::B32, "mul.lo.u32", "{count}, {bytes}");
        asynchronous::copy_run(len * bytes, [&to, &from, &read])
    }

    fn copy_box(&mut self, copy: BoxCopy, operands: &[Value]) -> String {
        let to = self.address(copy.to, copy.map.element, operands[0]);
        let barrier = self.address(copy.barriers, Type::U64, operands[1]);
        let name = map_name(&self.maps, &copy.map);
        let param = compute!(self, Class::B64, "mov.u64", "{name}");
        let map = compute!(self, Class::B64, "cvta.param.u64", "{param}");
        let [col, row, vectors] = [2, 3, 4].map(|at| self.in_register(operands[at]));
        asynchronous::copy_box([&to, &barrier, &map], [&col, &row, &vectors])
    }

    /// Each word of a left factor that the assembler might overwrite gets a copy that it cannot see through.
    fn hand_to_unit(&mut self, operands: &[Value], results: &[Value]) {
        let is_kept = |it: &Value| self.hazards.kept_factors.contains(&(results[0], *it));
        let (kept, zero) = (
            Vec::from_iter(operands.iter().map(is_kept)),
            self.changing_zero,
        );
        if kept.contains(&true) {
            emit!(self, "mul.lo.u32 {zero}, {zero}, {zero}");
        }
        for ((&from, &to), is_kept) in operands.iter().zip(results).zip(kept) {
            let from = self.in_register(from);
            let register = match (is_kept, self.in_place.contains(to)) {
                (true, _) => compute!(self, Class::B32, "xor.b32", "{from}, {zero}"),
                (_, true) => from,
                _ => compute!(self, Class::B32, "mov.b32", "{from}"),
            };
            self.take_over(to, register);
        }
    }

    /// Sums that the unit has stay in their registers.
    fn pass_on(&mut self, sums: &[Value], results: &[Value]) {
        for (&from, &to) in sums.iter().zip(results) {
            let register = self.in_register(from);
            self.take_over(to, register);
        }
    }

    fn multiply_shared(
        &mut self,
        product: SharedProduct,
        operands: &[Value],
        results: &[Value],
    ) -> Printed<String> {
        let (factors, sums) = operands.split_at(product.factor_operands());
        let left = match product.left {
            Some(factor) => self
                .descriptor(factor, product.element, factors[1])?
                .to_string(),
            None => vector(&self.in_registers(&factors[1..])),
        };
        let right = self.descriptor(product.right, product.element, factors[0])?;
        let adds = !asynchronous::are_zeros(sums, &self.definitions);
        if adds {
            self.pass_on(sums, results);
        }
        let sums = vector(&self.registers(results));
        Ok(asynchronous::multiply(
            product,
            results.len(),
            adds,
            [&sums, &left, &right],
        ))
    }

    /// Those of one factor differ by constants, so they share all else. No sum can overflow its field,
    /// since it is the address of a part of the factor.
    fn descriptor(
        &mut self,
        factor: SharedFactor,
        element: Type,
        index: Value,
    ) -> Printed<Register> {
        let Some(rest) = asynchronous::descriptor(factor).filter(|_| self.target.has_wgmma())
        else {
            return unsupported(factor);
        };
        let Address { base, offset } = self.address(factor.memory, element, index);
        let vectors = compute!(self, Class::B32, "shr.s32", "{base}, 4");
        let low = compute!(
            self,
            Class::B32,
            "add.s32",
            "{vectors}, {}",
            i64::from(rest as u32) + offset / 16
        );
        let wide = compute!(self, Class::B64, "cvt.u64.u32", "{low}");
        Ok(compute!(
            self,
            Class::B64,
            "or.b64",
            "{wide}, {:#x}",
            rest >> 32 << 32
        ))
    }
}
