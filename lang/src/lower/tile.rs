//! Matrix fragments and `workgroup::copy`. This checks their arguments, and [`gridlane_ir::tile`] writes
//! their code.

use gridlane_ir::ir::Type::{BF16, F16, F32, F64, I8};
use gridlane_ir::ir::{self, Collective, Scope, Space, Values};
use gridlane_ir::target::layout::Operand;
use gridlane_ir::tile::Matrix;
use gridlane_ir::tile::copy::Call;
use gridlane_ir::tile::fragment::{Fragment, Held, Presence};

use super::place::Extent;
use super::storage::{Access, Root};
use super::ty::{Kind, Ty, Value};
use super::{Lowered, Lowerer};
use crate::describe::FragmentOp;

/// The most rows or columns of a fragment. No matrix unit has a larger instruction.
const MAX_EXTENT: u64 = 256;

impl Lowerer {
    pub(super) fn fragment_call(
        &mut self,
        op: FragmentOp,
        fragment: Fragment,
        arguments: &[Value],
    ) -> Lowered {
        if !fragment.shape.iter().all(|n| (1..=MAX_EXTENT).contains(n)) {
            return self.refuse(format!(
                "a fragment has from 1 to {MAX_EXTENT} rows and columns"
            ));
        }
        if !matches!(fragment.element, F16 | BF16 | F32 | F64 | I8) {
            return self.malformed();
        }
        self.accesses.push(Access::Effect);
        let held = Held::new(fragment, self.subgroups);
        let is_own = |value: &Value| fragment_of(value) == Some(fragment);
        let is_accumulator = fragment.operand == Operand::Accumulator;
        let column = Fragment {
            shape: [fragment.shape[0], 1],
            ..fragment
        };
        let scalars = match (op, arguments) {
            (FragmentOp::Zeros, []) => held.zeros(&mut self.b),
            (FragmentOp::Load | FragmentOp::LoadTransposed, [view, corner]) => {
                let (mut from, corner) = (self.matrix(view, Access::Read)?, self.pair(corner)?);
                if op == FragmentOp::LoadTransposed {
                    from = from.transposed();
                }
                held.load(&mut self.b, &from, corner)
            }
            (FragmentOp::MulAdd, [left, right, sums]) if is_accumulator && is_own(sums) => {
                self.mul_add(fragment, [left, right, sums])?
            }
            (FragmentOp::Map, [own, f]) if is_own(own) => {
                let elements = held.unpack(&mut self.b, &own.scalars);
                let mapped = self.map_slots(&held, &[&elements], f)?;
                held.pack(&mut self.b, &mapped)
            }
            (FragmentOp::Zip, [sums, others, f])
                if is_accumulator && is_own(sums) && is_own(others) =>
            {
                self.map_slots(&held, &[&sums.scalars, &others.scalars], f)?
            }
            (FragmentOp::ZipRows, [sums, others, f])
                if is_accumulator && is_own(sums) && fragment_of(others) == Some(column) =>
            {
                let column = Held::new(column, self.subgroups);
                let others = held.spread(&mut self.b, &column, &others.scalars);
                self.map_slots(&held, &[&sums.scalars, &others], f)?
            }
            (FragmentOp::ReduceRows, [sums, op])
                if let Some(
                    from @ Fragment {
                        shape: [rows, _], ..
                    },
                ) = fragment_of(sums)
                    && is_accumulator
                    && fragment
                        == (Fragment {
                            shape: [rows, 1],
                            ..from
                        }) =>
            {
                self.reduce_rows(&Held::new(from, self.subgroups), &held, &sums.scalars, op)?
            }
            (FragmentOp::Convert, [from])
                if let Some(source) = fragment_of(from)
                    && source.shape == fragment.shape =>
            {
                let source = Held::new(source, self.subgroups);
                let elements = source.unpack(&mut self.b, &from.scalars);
                let elements = held.take_from(&mut self.b, &source, &elements);
                held.pack(&mut self.b, &elements)
            }
            (FragmentOp::Store, [view, corner, sums]) if is_accumulator && is_own(sums) => {
                let (to, corner) = (self.matrix(view, Access::Write)?, self.pair(corner)?);
                held.store(&mut self.b, &to, corner, &sums.scalars);
                return Ok(Value::unit());
            }
            _ => return self.malformed(),
        };
        let fields = scalars.iter().map(|&scalar| self.scalar(scalar)).collect();
        Ok(Value::record(Kind::Fragment(fragment), fields))
    }

    fn mul_add(&mut self, sums: Fragment, operands: [&Value; 3]) -> Lowered<Values> {
        let Some(Fragment {
            shape: [_, depth], ..
        }) = fragment_of(operands[0])
        else {
            return self.malformed();
        };
        let [rows, cols] = sums.shape;
        let factor = |operand, shape| Fragment {
            operand,
            shape,
            ..sums
        };
        let left = factor(Operand::Left, [rows, depth]);
        let right = factor(Operand::Right, [depth, cols]);
        if operands.map(fragment_of) != [left, right, sums].map(Some) {
            return self.malformed();
        }
        let scalars = operands.map(|operand| &operand.scalars[..]);
        Ok(Held::new(left, self.subgroups).mul_add(&mut self.b, cols, scalars))
    }

    /// Calls `f` with each slot's position, and with what each of the `operands` has there.
    fn map_slots(&mut self, held: &Held, operands: &[&[ir::Value]], f: &Value) -> Lowered<Values> {
        let mut mapped = Values::new();
        for (slot, (position, presence)) in held.positions(&mut self.b).into_iter().enumerate() {
            let mut arguments = vec![self.array_of_scalars(&position)?];
            arguments.extend(operands.iter().map(|operand| self.scalar(operand[slot])));
            mapped.push(self.apply_if_present(presence, f, arguments, operands[0][slot])?);
        }
        Ok(mapped)
    }

    fn reduce_rows(
        &mut self,
        held: &Held,
        column: &Held,
        sums: &[ir::Value],
        op: &Value,
    ) -> Lowered<Values> {
        let (positions, mut totals) = (held.positions(&mut self.b), column.zeros(&mut self.b));
        let combine = |this: &mut Self, presence, total, next| {
            let arguments = vec![this.scalar(total), this.scalar(next)];
            this.apply_if_present(presence, op, arguments, total)
        };
        for (total, row) in totals.iter_mut().zip(held.rows(&mut self.b, column)) {
            let Some(row) = row else { continue };
            *total = sums[row.slots[0]];
            for &slot in &row.slots[1..] {
                *total = combine(self, positions[slot].1, *total, sums[slot])?;
            }
            for round in row.rounds {
                let (scope, operands) = (Scope::Subgroup, [*total, round.partner]);
                let theirs = self.b.collective(scope, Collective::Shuffle, &operands);
                *total = combine(self, round.presence, *total, theirs)?;
            }
        }
        Ok(totals)
    }

    /// The closure's result, or else `padding`. Users' code never sees padding, on which it could fault.
    fn apply_if_present(
        &mut self,
        presence: Presence,
        closure: &Value,
        arguments: Vec<Value>,
        padding: ir::Value,
    ) -> Lowered<ir::Value> {
        let ty = self.b.ty(padding);
        let apply = |this: &mut Self| {
            let result = this.apply(closure.clone(), arguments)?;
            let result = this.scalar_of(ty, result)?;
            Ok(this.scalar(result))
        };
        let result = match presence {
            Presence::Never => return Ok(padding),
            Presence::Always => apply(self)?,
            Presence::When(is_inside) => {
                let inside = self.region(apply)?;
                let outside = self.region(|this| Ok(this.scalar(padding)))?;
                self.join(is_inside, inside, outside)?
            }
        };
        self.scalar_of(ty, result)
    }

    pub(super) fn copy_tile(&mut self, arguments: &[Value]) -> Lowered {
        let [to, to_corner, from, from_corner, shape] = arguments else {
            return self.malformed();
        };
        let copy = Call {
            to: self.matrix(to, Access::Write)?,
            to_corner: self.pair(to_corner)?,
            from: self.matrix(from, Access::Read)?,
            from_corner: self.pair(from_corner)?,
            shape: self.pair(shape)?,
        };
        if self.b.header.memories[copy.to.memory].space != Space::Shared {
            return self.refuse("`workgroup::copy` copies to shared memory only");
        }
        if copy.to.ty != copy.from.ty {
            return self.malformed();
        }
        self.accesses.push(Access::Effect);
        copy.write(&mut self.b, self.subgroups);
        Ok(Value::unit())
    }

    fn matrix(&mut self, view: &Value, access: fn(usize) -> Access) -> Lowered<Matrix> {
        let place = self.pointee(view)?;
        let place = self.follow(place)?;
        if place.tag.is_some() {
            return self.refuse(
                "a tile's view cannot be chosen at run time; put the tiles in one view, and choose \
                 the corner",
            );
        }
        self.note(access, &place);
        match (&self.roots[place.root], &place.ty, &place.extent) {
            (&Root::Memory(memory), &Ty::Scalar(ty, _), Extent::View { shape, strides })
                if shape.len() == 2 && ty != ir::Type::Bool =>
            {
                let across = match self.b.header.memories[memory].space {
                    Space::Shared => self.shared_tile_stride(&place)?,
                    _ => strides[1],
                };
                Ok(Matrix {
                    memory,
                    ty,
                    start: self.index_in_units(&place.address, 0, ty.bytes()),
                    shape: [shape[0], shape[1]],
                    strides: [strides[0], across],
                })
            }
            _ => self.malformed(),
        }
    }

    fn pair(&mut self, value: &Value) -> Lowered<[ir::Value; 2]> {
        match &value.parts()[..] {
            [row, col] => Ok([self.usize(row.clone())?, self.usize(col.clone())?]),
            _ => self.malformed(),
        }
    }
}

fn fragment_of(value: &Value) -> Option<Fragment> {
    match value.ty.kind()? {
        Kind::Fragment(fragment) => Some(fragment),
        _ => None,
    }
}
