//! The work-item functions, shared memory, the collectives, and the standard library's few.

use gridlane_ir::ir::{self, BinaryOp, Collective, CompareOp, Input, Scope, Values};

use super::place::Extent;
use super::storage::Access;
use super::ty::{Kind, Ty, Value};
use super::{Lowered, Lowerer};
use crate::describe::{ElementType, Intrinsic, Quantity, Shuffle};

impl Quantity {
    fn input(self) -> fn(usize) -> Input {
        match self {
            Self::GlobalIndex => Input::GlobalIndex,
            Self::LocalIndex => Input::LocalIndex,
            Self::GroupIndex => Input::GroupIndex,
            Self::RangeShape => Input::RangeShape,
            Self::WorkgroupShape => Input::WorkgroupShape,
            Self::GroupCount => Input::GroupCount,
        }
    }
}

impl Lowerer {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: &Intrinsic,
        name: &str,
        arguments: Vec<Value>,
    ) -> Lowered {
        let result = match (intrinsic, &arguments[..]) {
            (&Intrinsic::Total(quantity), []) => self.total(quantity),
            (&Intrinsic::PerAxis(quantity, axes), []) => {
                return self.per_axis(quantity, axes, name);
            }
            (Intrinsic::Shared(element), [shape]) => return self.shared(element, shape),
            (Intrinsic::Barrier, []) => {
                self.accesses.push(Access::Effect);
                self.b.barrier();
                return Ok(Value::unit());
            }
            (Intrinsic::SubgroupBarrier, []) => {
                self.accesses.push(Access::Effect);
                self.b.push(gridlane_ir::ir::Op::SubgroupBarrier, &[]);
                return Ok(Value::unit());
            }
            (Intrinsic::SubgroupSize, []) => self.b.input(Input::SubgroupSize),
            (Intrinsic::SubgroupId, []) => self.b.input(Input::SubgroupId),
            (Intrinsic::SubgroupCount, []) => {
                let (items, size) = (
                    self.total(Quantity::WorkgroupShape),
                    self.b.input(Input::SubgroupSize),
                );
                let last = self.binary_imm(BinaryOp::Sub, items, 1);
                let last_id = self.binary(BinaryOp::Div, last, size);
                self.binary_imm(BinaryOp::Add, last_id, 1)
            }
            (Intrinsic::Lane, []) => self.lane(),
            (&Intrinsic::Shuffle(scope, shuffle), [value, operand]) => {
                let operand = self.usize(operand.clone())?;
                return Ok(self.shuffle(scope, shuffle, value, operand));
            }
            (&Intrinsic::Collective(scope, op), [value]) => {
                return self.collective(scope, op, value.clone());
            }
            (Intrinsic::Peers, [value]) => return self.peers(value.clone()),
            (Intrinsic::PresentLanes, []) => {
                self.accesses.push(Access::Effect);
                let is_present = self.b.constant(true);
                let lanes = self.ballot(is_present);
                self.cast(ir::Type::U64, lanes)
            }
            (Intrinsic::CopyTile, _) => return self.copy_tile(&arguments),
            (&Intrinsic::Fragment(op, fragment), _) => {
                return self.fragment_call(op, fragment, &arguments);
            }
            (&Intrinsic::Derivative { mode, with_value }, [f, x, direction @ ..]) => {
                let (derivative, value) = self.derivative(mode, f, x, direction.first())?;
                return Ok(if with_value {
                    Value::tuple([value, derivative])
                } else {
                    derivative
                });
            }
            (Intrinsic::StopGradient, [x]) => return Ok(self.linearised(x, &[])),
            (Intrinsic::WithGradient, [value, x, gradient]) => {
                return self.with_gradient(value, x, gradient);
            }
            (Intrinsic::Min | Intrinsic::Max, [a, b]) => {
                let is_max = matches!(intrinsic, Intrinsic::Max);
                return match a.ty {
                    Ty::Scalar(ty, _) if ty.is_int() => {
                        self.number_method(if is_max { "max" } else { "min" }, arguments)
                    }
                    _ => self.extreme(is_max, a.clone(), b.clone()),
                };
            }
            (Intrinsic::Swap, [a, b]) => {
                let (a, b) = (self.pointee(a)?, self.pointee(b)?);
                return self.swap(&a, &b);
            }
            (Intrinsic::Replace, [place, new]) => {
                let place = self.pointee(place)?;
                let old = self.load(&place)?;
                return self.store(&place, new.clone()).map(|()| old);
            }
            (Intrinsic::Take, [place]) => {
                let place = self.pointee(place)?;
                let (new, old) = (self.default_value(&place.ty)?, self.load(&place)?);
                return self.store(&place, new).map(|()| old);
            }
            (&Intrinsic::Source(source), _) => return self.source(source, arguments),
            (&Intrinsic::FromFn(len), [closure]) => return self.array_from_fn(len as u64, closure),
            (Intrinsic::AsAtomic, [number]) => {
                let mut place = self.pointee(number)?;
                place.ty = self.atomic(&place.ty)?;
                return Ok(self.borrow(&place));
            }
            (Intrinsic::Bf16FromF64, [value]) => {
                let value = self.scalar_of(ir::Type::F64, value.clone())?;
                self.bf16_from_f64(value)
            }
            (Intrinsic::GlamConstructor(ty), _) => {
                let mut fields = arguments.iter().cloned();
                return self.literal(ty, "", |_| fields.next());
            }
            (&Intrinsic::SizeOf(size), []) => self.b.constant(size),
            _ => return self.malformed(),
        };
        Ok(self.scalar(result))
    }

    fn total(&mut self, quantity: Quantity) -> ir::Value {
        match quantity {
            Quantity::GlobalIndex if self.start.is_some() && self.b.header.rank == 1 => {
                self.inputs(quantity)[0]
            }
            Quantity::GlobalIndex => self.b.row_major(Input::GlobalIndex, Input::RangeShape),
            Quantity::LocalIndex => self.b.row_major(Input::LocalIndex, Input::WorkgroupShape),
            Quantity::GroupIndex => self.b.row_major(Input::GroupIndex, Input::GroupCount),
            shape => {
                let extents = self.inputs(shape);
                self.product(&extents)
            }
        }
    }

    fn inputs(&mut self, quantity: Quantity) -> Values {
        let rank = self.b.header.rank;
        let start = self
            .start
            .clone()
            .filter(|_| matches!(quantity, Quantity::GlobalIndex));
        let input = |axis| {
            let input = self.b.input(quantity.input()(axis));
            start
                .as_ref()
                .map_or(input, |start| self.b.add(input, start[axis]))
        };
        (0..rank).map(input).collect()
    }

    /// `item / size` in a form that shows it to be uniform in a subgroup, if it is `local_id()` or
    /// `global_id()` over `subgroup::size()`.
    pub(super) fn subgroup_number(
        &mut self,
        item: ir::Value,
        size: ir::Value,
    ) -> Option<ir::Value> {
        let input = |value| match self.b.definition(value)? {
            ir::Expr::Input(input) => Some(input),
            _ => None,
        };
        if input(size)? != Input::SubgroupSize || self.b.header.rank != 1 {
            return None;
        }
        match (input(item)?, self.b.header.workgroup.as_deref()) {
            (Input::LocalIndex(0), _) => Some(self.b.input(Input::SubgroupId)),
            // A subgroup would straddle two quotients unless each group starts with a whole one.
            (Input::GlobalIndex(0), Some(&[len]))
                if (len as u64).is_multiple_of(self.subgroups.size) =>
            {
                let (len, group) = (self.b.constant(len), self.b.input(Input::GroupIndex(0)));
                let (count, own) = (
                    self.binary(BinaryOp::Div, len, size),
                    self.b.input(Input::SubgroupId),
                );
                let before = self.binary(BinaryOp::Mul, group, count);
                Some(self.binary(BinaryOp::Add, before, own))
            }
            _ => None,
        }
    }

    fn per_axis(&mut self, quantity: Quantity, axes: usize, name: &str) -> Lowered {
        let rank = self.b.header.rank;
        if axes != rank {
            return self.refuse(format!(
                "`{name}()` has rank {axes} here, but the launch's range has rank {rank}; launch a \
                 range of rank {axes}"
            ));
        }
        let inputs = self.inputs(quantity);
        self.array_of_scalars(&inputs)
    }

    pub(super) fn product(&mut self, factors: &[ir::Value]) -> ir::Value {
        let product = factors
            .iter()
            .copied()
            .reduce(|a, b| self.binary(BinaryOp::Mul, a, b));
        product.unwrap_or_else(|| self.b.constant(1u64))
    }

    fn shared(&mut self, element: &ElementType, shape: &Value) -> Lowered {
        let ty = self.element(element)?;
        let extents = &shape.scalars;
        if extents.len() > ir::MAX_RANK
            || extents
                .iter()
                .any(|&extent| self.b.ty(extent) != ir::Type::U64)
        {
            return self.refuse(format!(
                "shared memory has at most {} dimensions",
                ir::MAX_RANK
            ));
        }
        // The product saturates, so that a shape which overflows is too large for any device.
        let mut len = self.b.constant(1u64);
        let mut strides = Values::new();
        for &extent in extents.iter().rev() {
            strides.insert(0, len);
            len = self.saturating(BinaryOp::Mul, len, extent);
        }
        self.accesses.push(Access::Effect);
        let memory = self.b.shared(
            &format!("the shared memory of {}", self.b.loc),
            ty.size(),
            len,
        );
        let fixed: Option<Vec<u64>> = extents.iter().map(|&extent| self.known(extent)).collect();
        self.b.header.memories[memory].shape = fixed.unwrap_or_default();
        let extent = match shape.ty {
            Ty::Scalar(..) => Extent::Slice(extents[0]),
            _ => Extent::View {
                shape: extents.clone(),
                strides,
            },
        };
        let place = self.memory_place(memory, ty, extent);
        Ok(self.pointer_to(&place, true))
    }

    fn lane(&mut self) -> ir::Value {
        let (item, size) = (
            self.total(Quantity::LocalIndex),
            self.b.input(Input::SubgroupSize),
        );
        self.binary(BinaryOp::Rem, item, size)
    }

    fn shuffle(
        &mut self,
        scope: Scope,
        shuffle: Shuffle,
        value: &Value,
        operand: ir::Value,
    ) -> Value {
        let source = match shuffle {
            Shuffle::From => operand,
            Shuffle::Xor => {
                let lane = self.lane();
                self.binary(BinaryOp::Xor, lane, operand)
            }
            Shuffle::Up | Shuffle::Down => {
                // A huge distance must name an absent lane, not wrap around to a present one.
                let (lane, size) = (self.lane(), self.b.input(Input::SubgroupSize));
                let distance = self.binary(BinaryOp::Min, operand, size);
                self.binary(
                    if let Shuffle::Up = shuffle {
                        BinaryOp::Sub
                    } else {
                        BinaryOp::Add
                    },
                    lane,
                    distance,
                )
            }
        };
        self.accesses.push(Access::Effect);
        let exchange = |&scalar: &ir::Value| {
            self.b
                .collective(scope, Collective::Shuffle, &[scalar, source])
        };
        Value {
            ty: value.ty.clone(),
            scalars: value.scalars.iter().map(exchange).collect(),
        }
    }

    fn collective(&mut self, scope: Scope, op: Collective, value: Value) -> Lowered {
        let value = self.as_scalar(value)?;
        let wide = self.promote_half(value);
        self.accesses.push(Access::Effect);
        if op == Collective::Ballot {
            let lanes = self.ballot(wide);
            return Ok(Value::record(Kind::Mask, vec![self.scalar(lanes)]));
        }
        let result = self.b.collective(scope, op, &[wide]);
        let result = self.cast(self.b.ty(value), result);
        Ok(self.scalar(result))
    }

    /// A mask's bits, in a `u32` if that holds them all.
    fn ballot(&mut self, vote: ir::Value) -> ir::Value {
        let lanes = self
            .b
            .collective(Scope::Subgroup, Collective::Ballot, &[vote]);
        match self.subgroups.size {
            ..=32 => self.cast(ir::Type::U32, lanes),
            _ => lanes,
        }
    }

    /// A ballot for each bit strikes out the lanes that differ in it.
    fn peers(&mut self, value: Value) -> Lowered {
        let value = self.as_scalar(value)?;
        let (bits, word) = (self.b.ty(value).bits(), self.b.to_word(value));
        let word = if bits <= 32 {
            self.cast(ir::Type::U32, word)
        } else {
            word
        };
        self.accesses.push(Access::Effect);
        let is_present = self.b.constant(true);
        let present = self.ballot(is_present);
        let mut others = self.b.int_like(present, 0);
        for bit in 0..bits {
            // NVIDIA's compiler would spend three more instructions on a test for a set bit.
            let own = self.binary_imm(BinaryOp::And, word, 1 << bit);
            let is_clear = self.compare_imm(CompareOp::Eq, own, 0);
            let clear = self.ballot(is_clear);
            let set = self.not(clear);
            let unlike = self.select(is_clear, set, clear);
            others = self.binary(BinaryOp::Or, others, unlike);
        }
        let alike = self.not(others);
        let peers = self.binary(BinaryOp::And, present, alike);
        Ok(Value::record(Kind::Mask, vec![self.scalar(peers)]))
    }

    pub(super) fn mask_method(
        &mut self,
        name: &str,
        mask: &Value,
        arguments: Vec<Value>,
    ) -> Lowered {
        let bits = mask.scalars[0];
        let number = match (name, &arguments[..]) {
            ("count", []) => self.unary(ir::UnaryOp::CountOnes, bits),
            ("lowest_lane", []) => self.unary(ir::UnaryOp::TrailingZeros, bits),
            ("count_below", [lane]) => {
                let bit = self.bit_of_lane(bits, lane)?;
                let earlier = self.binary_imm(BinaryOp::Sub, bit, 1);
                let below = self.binary(BinaryOp::And, bits, earlier);
                self.unary(ir::UnaryOp::CountOnes, below)
            }
            ("contains", [lane]) => {
                let bit = self.bit_of_lane(bits, lane)?;
                let held = self.binary(BinaryOp::And, bits, bit);
                let is_held = self.compare_imm(CompareOp::Ne, held, 0);
                return Ok(self.scalar(is_held));
            }
            _ => return self.malformed(),
        };
        let number = self.cast(ir::Type::U64, number);
        Ok(self.scalar(number))
    }

    /// What stands for a lane in a mask like this one: 0 for one that is past its end.
    fn bit_of_lane(&mut self, mask: ir::Value, lane: &Value) -> Lowered<ir::Value> {
        let (ty, lane) = (self.b.ty(mask), self.usize(lane.clone())?);
        let exists = self.compare_imm(CompareOp::Lt, lane, ty.bits().into());
        let (one, lane) = (self.cast(ty, exists), self.cast(ty, lane));
        Ok(self.binary(BinaryOp::Shl, one, lane))
    }

    fn array_from_fn(&mut self, len: u64, closure: &Value) -> Lowered {
        self.check_copyable(&Ty::Array(Ty::USIZE.into(), len))?;
        let (closure, mut elements) = (self.keeping_state(closure.clone())?, Vec::new());
        for position in 0..len {
            let position = self.b.constant(position);
            elements.push(self.apply(closure.clone(), vec![self.scalar(position)])?);
        }
        self.array(elements)
    }
}
