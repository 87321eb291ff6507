//! Checks that a kernel is well formed: scopes, types and sizes.
//!
//! Divergence is [`crate::analysis::uniformity`]'s business, and bounds are the builder's.

use super::*;
use crate::{Error, Result};

/// Checks all that the passes and the back ends take for granted.
pub fn validate(kernel: &Kernel) -> Result<()> {
    check(kernel, true)
}

/// As [`validate`], but for the limits on size, which a kernel may pass on its way through a pipeline.
pub fn validate_form(kernel: &Kernel) -> Result<()> {
    check(kernel, false)
}

fn check(kernel: &Kernel, has_limits: bool) -> Result<()> {
    let mut validator = Validator {
        kernel,
        in_scope: HandleMap::new(),
        defined: HandleMap::new(),
        labels: HandleMap::new(),
        ids: HandleSet::default(),
        loc: Loc::default(),
        size: 0,
        has_limits,
    };
    let outcome = validator
        .header()
        .and_then(|()| validator.region(&kernel.body, &[], 0));
    outcome.map_err(|reason| Error::refused(&kernel.header.name, validator.loc, reason))
}

type Outcome = std::result::Result<(), String>;

fn require(holds: bool, what: &str) -> Outcome {
    if holds {
        Ok(())
    } else {
        Err(format!("its IR is malformed: {what}"))
    }
}

struct Validator<'a> {
    kernel: &'a Kernel,
    in_scope: HandleMap<Value, ()>,
    defined: HandleMap<Value, ()>,
    /// What a break to each enclosing label hands over.
    labels: HandleMap<Label, Vec<Type>>,
    ids: HandleSet<InstId>,
    loc: Loc,
    size: u64,
    has_limits: bool,
}

impl Validator<'_> {
    fn limit(&self, what: &str, found: u64, most: u64) -> Outcome {
        if found <= most || !self.has_limits {
            Ok(())
        } else {
            Err(format!("it exceeds the limit of {most} {what}"))
        }
    }

    fn header(&self) -> Outcome {
        let header = &self.kernel.header;
        require(
            (1..=MAX_RANK).contains(&header.rank),
            "the rank is out of range",
        )?;
        let private = header
            .memories
            .iter()
            .filter(|(_, memory)| memory.space == Space::Private);
        let bytes = private.fold(0, |sum: u64, (_, memory)| {
            sum.saturating_add(memory.bytes())
        });
        self.limit(
            "bytes of local arrays for each work-item",
            bytes,
            MAX_PRIVATE_BYTES,
        )
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.kernel.ty(value)).collect()
    }

    fn define(&mut self, values: &[Value]) -> Outcome {
        for &value in values {
            let known = self.kernel.values.get(value).is_some();
            require(
                known && self.defined.insert(value, ()).is_none(),
                "a value is defined twice",
            )?;
            self.in_scope.insert(value, ());
        }
        Ok(())
    }

    fn forget(&mut self, values: &[Value]) {
        for &value in values {
            self.in_scope.remove(value);
        }
    }

    fn uses(&self, values: &[Value]) -> Outcome {
        match values.iter().find(|&&value| !self.in_scope.contains(value)) {
            Some(value) => require(false, &format!("{value} is not in scope")),
            None => Ok(()),
        }
    }

    fn region(&mut self, region: &Region, yields: &[Type], depth: usize) -> Outcome {
        self.limit("levels of nesting", depth as u64, MAX_DEPTH as u64)?;
        for inst in &region.insts {
            self.loc = inst.loc;
            self.size += 1;
            self.limit("instructions", self.size, MAX_INSTRUCTIONS as u64)?;
            require(self.ids.insert(inst.id), "two instructions have one id")?;
            self.uses(&inst.op.operands())?;
            self.inst(inst, depth)?;
            self.define(&inst.results)?;
        }
        self.uses(&region.exit.values)?;
        let expected = match region.exit.target {
            Some(label) => self.labels.get(label).map(Vec::as_slice),
            None => Some(yields),
        };
        let handed = self.types(&region.exit.values);
        require(
            expected == Some(&handed),
            "a region's exit does not suit its target",
        )?;
        region
            .insts
            .iter()
            .for_each(|inst| self.forget(&inst.results));
        Ok(())
    }

    fn inst(&mut self, inst: &Inst, depth: usize) -> Outcome {
        let results = self.types(&inst.results);
        if let Some(label) = inst.op.label() {
            let fresh = self.labels.insert(label, results.clone()).is_none();
            require(fresh, "a label is used twice")?;
            require(
                self.kernel.labels.get(label).is_some(),
                "a label is unknown",
            )?;
        }
        match &inst.op {
            Op::If {
                cond,
                then,
                otherwise,
            } => {
                require(
                    self.kernel.ty(*cond) == Type::Bool,
                    "a condition is not a bool",
                )?;
                self.region(then, &results, depth + 1)?;
                self.region(otherwise, &results, depth + 1)?;
            }
            Op::Block { body, .. } => self.region(body, &results, depth + 1)?,
            Op::Loop {
                params, init, body, ..
            } => {
                self.define(params)?;
                let state = self.types(params);
                require(
                    state == self.types(init),
                    "a loop starts with the wrong types",
                )?;
                self.region(body, &state, depth + 1)?;
                self.forget(params);
            }
            op => self.leaf(op, &results)?,
        }
        if let Some(label) = inst.op.label() {
            self.labels.remove(label);
        }
        Ok(())
    }

    fn leaf(&self, op: &Op, results: &[Type]) -> Outcome {
        let operands = self.types(&op.operands());
        let well_typed = match (op, &operands[..]) {
            (Op::Eval(expr), _) => {
                let ty = || expr.ty(&self.kernel.header.params, |value| self.kernel.ty(value));
                self.accepts(*expr, &operands) && results == [ty()]
            }
            (Op::Load { memory, .. }, [index]) => self.accesses(*memory, *index, results, false),
            (Op::Store { memory, .. }, [index, values @ ..]) => {
                results.is_empty() && self.accesses(*memory, *index, values, true)
            }
            (Op::Atomic { op, memory, .. }, [index, values @ ..]) => {
                self.space(*memory) != Some(Space::Private)
                    && atomic_type(*op, values, results)
                        .is_some_and(|ty| self.accesses(*memory, *index, &[ty], true))
            }
            (Op::Allocate { memory, .. }, [Type::U64]) => {
                self.space(*memory) == Some(Space::Shared)
            }
            (Op::Collective { scope, op, .. }, _) => {
                collective_type(*scope, *op, &operands).is_some_and(|ty| results == [ty])
            }
            (Op::Check { message, .. }, [Type::Bool, values @ ..])
            | (Op::Fault { message, .. }, [Type::Bool, Type::U64, values @ ..]) => {
                self.limit(
                    "values in a panic's message",
                    values.len() as u64,
                    MAX_FAULT_VALUES as u64,
                )?;
                self.shows(*message, values)
            }
            (Op::Print { message, .. }, values) => {
                self.limit(
                    "values in one print",
                    values.len() as u64,
                    MAX_PRINT_VALUES as u64,
                )?;
                self.shows(*message, values)
            }
            (Op::Tile { op, .. }, _) => {
                let is_shared = |memory| self.space(memory) == Some(Space::Shared);
                op.accepts(&operands, results) && op.shared().into_iter().all(is_shared)
            }
            (Op::NoOverflow(_), [ty]) => ty.is_int(),
            (Op::Linearised(_), &[ty, ref pairs @ ..]) => {
                let is_float = |ty: &Type| ty.is_float() || ty.is_half();
                results == [ty] && pairs.len() % 2 == 0 && operands.iter().all(is_float)
            }
            (Op::Barrier | Op::SubgroupBarrier, _) => true,
            _ => false,
        };
        if well_typed {
            Ok(())
        } else {
            require(false, &format!("{op:?} on {operands:?} gives {results:?}"))
        }
    }

    fn space(&self, memory: MemoryId) -> Option<Space> {
        Some(self.kernel.header.memories.get(memory)?.space)
    }

    fn accesses(&self, memory: MemoryId, index: Type, values: &[Type], writes: bool) -> bool {
        let (Some(memory), Some(&ty)) = (self.kernel.header.memories.get(memory), values.first())
        else {
            return false;
        };
        matches!(index, Type::U64 | Type::U32)
            && values.iter().all(|&other| other == ty)
            && ty != Type::Bool
            && memory.element_bytes.is_multiple_of(ty.bytes())
            && !(writes && memory.is_read_only())
    }

    fn shows(&self, message: MessageId, values: &[Type]) -> bool {
        let message = self.kernel.header.messages.get(message);
        message.is_some_and(|message| message.types().eq(values.iter().copied()))
    }

    fn accepts(&self, expr: Expr, operands: &[Type]) -> bool {
        let header = &self.kernel.header;
        match (expr, operands) {
            (Expr::Input(Input::Param(index)), _) => index < header.params.len(),
            (
                Expr::Input(
                    Input::GlobalIndex(axis)
                    | Input::LocalIndex(axis)
                    | Input::GroupIndex(axis)
                    | Input::RangeShape(axis)
                    | Input::WorkgroupShape(axis)
                    | Input::GroupCount(axis),
                ),
                _,
            ) => axis < header.rank,
            (Expr::Const(_) | Expr::Input(_), _) => true,
            (Expr::Select(..), &[cond, a, b]) => cond == Type::Bool && a == b,
            (_, [first, rest @ ..]) if rest.iter().any(|ty| ty != first) => false,
            (Expr::Unary(op, _), &[ty]) => unary_accepts(op, ty),
            (Expr::Binary(op, ..), &[ty, _]) => binary_accepts(op, ty),
            (Expr::Compare(..), &[ty, _]) => !ty.is_half(),
            (Expr::Fma(..) | Expr::Math(..) | Expr::Math2(..), &[ty, ..]) => ty.is_float(),
            (Expr::Cast(to, _), &[from]) => match (from, to) {
                (_, Type::Bool) => false,
                (Type::Bool, _) => to.is_int(),
                _ if from.is_half() => to == Type::F32,
                _ => !to.is_half() || from == Type::F32,
            },
            (Expr::Bitcast(to, _), &[from]) => to.bits() == from.bits(),
            _ => false,
        }
    }
}

fn unary_accepts(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Neg => ty.is_int() || ty.is_float(),
        Not => ty.is_int() || ty == Type::Bool,
        Abs => ty.is_signed() || ty.is_float(),
        Sqrt | Floor | Ceil | Trunc | Round | RoundEven => ty.is_float(),
        CountOnes | LeadingZeros | TrailingZeros | ReverseBits => ty.is_int(),
    }
}

fn binary_accepts(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Div | Rem | Min | Max => ty.is_int() || ty.is_float(),
        And | Or | Xor => ty.is_int() || ty == Type::Bool,
        MulHigh | Shl | Shr => ty.is_int(),
        CopySign => ty.is_float(),
    }
}

/// The type that a well-formed atomic accesses.
fn atomic_type(op: AtomicOp, operands: &[Type], results: &[Type]) -> Option<Type> {
    use BinaryOp::*;
    let ty = *operands.first().or(results.first())?;
    let counts = match op {
        AtomicOp::Load => (0, 1),
        AtomicOp::Store => (1, 0),
        AtomicOp::CompareSwap => (2, 1),
        AtomicOp::Update(Add) if ty == Type::F32 && matches!(operands.len(), 2 | 4) => {
            (operands.len(), operands.len())
        }
        AtomicOp::Swap | AtomicOp::Update(Add | Sub | Min | Max) => (1, 1),
        AtomicOp::Update(And | Or | Xor) if ty.is_int() => (1, 1),
        AtomicOp::Update(_) => return None,
    };
    let one_type = operands.iter().chain(results).all(|&other| other == ty);
    let is_native =
        ty.bits() >= 32 || ty == Type::U16 && matches!(op, AtomicOp::Load | AtomicOp::CompareSwap);
    (one_type && is_native && counts == (operands.len(), results.len())).then_some(ty)
}

/// The type that a well-formed collective gives.
fn collective_type(scope: Scope, op: Collective, operands: &[Type]) -> Option<Type> {
    match (op, operands) {
        (Collective::Reduce(combine), &[ty]) if binary_accepts(combine.binary(), ty) => {
            (matches!(combine, Combine::Any | Combine::All) == (ty == Type::Bool)).then_some(ty)
        }
        (Collective::InclusiveSum | Collective::ExclusiveSum, &[ty]) => {
            binary_accepts(BinaryOp::Add, ty).then_some(ty)
        }
        (Collective::Shuffle, &[ty, Type::U64]) => Some(ty),
        (Collective::ShuffleWithin(_), [Type::U32, Type::U64]) if scope == Scope::Subgroup => {
            Some(Type::U32)
        }
        (Collective::Ballot, [Type::Bool]) if scope == Scope::Subgroup => Some(Type::U64),
        _ => None,
    }
}
