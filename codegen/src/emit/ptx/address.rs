//! Addresses, as a register and a constant offset.
//!
//! An instruction adds its offset for nothing. So an access whose index differs from an earlier one's by
//! a constant takes that one's register, and the assembler drops the code of its own index. One that
//! differs by a stride steps from there, in one instruction: straight-line strength reduction.
//!
//! A `u32` index that is in bounds is at most [`MAX_NARROW`]. So if indexes are read as signed, a small
//! difference from one such, or any between two, is the same as in wrapping arithmetic.

use std::fmt;

use gridlane_ir::analysis::affine::{Polynomial, Polynomials};
use gridlane_ir::analysis::def_use::DefUse;
use gridlane_ir::ir::*;

use super::Printed;
use super::printer::{Printer, compute};
use super::register::{Class, Operand, Register};
use crate::emit::rest_and_step;

/// The machine's instructions have 24 bits for an offset.
const MAX_OFFSET: u64 = 1 << 23;
/// How many of a memory's latest addresses a new one may start from.
const LOOK_BACK: usize = 32;
/// The depth of the deepest index that is computed before the branch that needs it.
const MAX_SPECULATED: u32 = 3;

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Register,
    pub offset: i64,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            0 => write!(f, "[{}]", self.base),
            offset => write!(f, "[{}+{offset}]", self.base),
        }
    }
}

/// An address that every path to this place has computed.
struct Anchor {
    memory: MemoryId,
    /// The types of the element and of the index.
    types: [Type; 2],
    index: Polynomial,
    address: Address,
    /// Whether it has been accessed, and so is in bounds.
    is_accessed: bool,
}

/// The way from an anchor to another element.
struct Route {
    /// With the constant part of the way in its offset.
    start: Address,
    /// The rest of the way, in elements: a multiple of a value.
    stride: Option<(i32, Value)>,
}

pub(super) struct Addresses {
    /// Where each memory starts. An address in shared memory has 32 bits.
    pub starts: HandleMap<MemoryId, Register>,
    indexes: Polynomials,
    anchors: Vec<Anchor>,
}

impl Addresses {
    pub fn new(kernel: &Kernel) -> Self {
        let mut indexes = Vec::new();
        kernel.body.walk(&mut |inst| match &inst.op {
            Op::Tile { op, operands } if !op.shared().is_empty() => {
                indexes.extend(operands.iter().take(2))
            }
            op => indexes.extend(op.access().map(|(_, index)| index)),
        });
        Self {
            starts: HandleMap::new(),
            indexes: Polynomials::new(kernel, &DefUse::of_expressions(kernel).closure(indexes)),
            anchors: Vec::new(),
        }
    }

    /// Starts a region, and gives what [`leave`](Self::leave) takes at its end.
    pub fn enter(&self) -> usize {
        self.anchors.len()
    }

    pub fn leave(&mut self, scope: usize) {
        self.anchors.truncate(scope);
    }

    /// The shortest way to an element from an earlier access.
    fn route(&self, memory: MemoryId, types: [Type; 2], index: &Polynomial) -> Option<Route> {
        let [element, index_type] = types;
        let signed = |bits| Scalar::from_bits(index_type, bits).as_signed();
        let may_stride = index_type == Type::U32 && self.starts[memory].class == Class::B64;
        let from = |anchor: &Anchor| {
            let Polynomial { terms, constant } = index.clone().minus(&anchor.index, index_type);
            let is_small = |bytes: &i64| bytes.unsigned_abs() < MAX_OFFSET;
            let bytes = signed(constant)
                .checked_mul(element.bytes() as i64)
                .filter(is_small)?;
            let offset = Some(anchor.address.offset + bytes).filter(is_small)?;
            let may_stride = may_stride && anchor.is_accessed;
            let stride = match terms.first_key_value() {
                None => None,
                Some((factors, &count)) if may_stride && terms.len() == 1 && factors.len() == 1 => {
                    Some((signed(count) as i32, factors[0]))
                }
                Some(_) => return None,
            };
            let start = Address {
                offset,
                ..anchor.address
            };
            Some(Route { start, stride })
        };
        let latest = self.anchors.iter().rev();
        let related = latest.filter(|it| it.memory == memory && it.types == types);
        let routes = related.take(LOOK_BACK).filter_map(from);
        routes.min_by_key(|route| route.stride.map(|(count, _)| count.unsigned_abs()))
    }
}

impl Printer<'_> {
    /// The address of an element that the thread is about to access.
    pub(super) fn address(&mut self, memory: MemoryId, ty: Type, index: Value) -> Address {
        let (sum, bytes) = (self.addresses.indexes.of(index), ty.bytes());
        if sum.terms.is_empty() && sum.constant < MAX_OFFSET / bytes {
            let (base, offset) = (self.addresses.starts[memory], (sum.constant * bytes) as i64);
            return Address { base, offset };
        }
        let types = [ty, self.kernel.ty(index)];
        let address = match self.addresses.route(memory, types, &sum) {
            Some(Route {
                start,
                stride: None,
            }) => return start,
            Some(Route {
                start,
                stride: Some((count, stride)),
            }) => {
                let stride = self.operand(stride);
                let elements = compute!(self, Class::B32, "mul.lo.s32", "{stride}, {count}");
                let base = self.advance(start.base, "wide.s32", Operand::Register(elements), bytes);
                Address { base, ..start }
            }
            None => {
                let (rest, step) =
                    rest_and_step(index, self.kernel, &self.definitions).unwrap_or((index, 0));
                let (base, offset) = (
                    self.element(memory, bytes, rest),
                    i64::from(step) * bytes as i64,
                );
                Address { base, offset }
            }
        };
        self.addresses.anchors.push(Anchor {
            memory,
            types,
            index: sum,
            address,
            is_accessed: true,
        });
        address
    }

    /// Computes the addresses of a branch's accesses before it, where other branches can share them.
    pub(super) fn anticipate_addresses(&mut self, arm: &Region) -> Printed {
        for inst in &arm.insts {
            let Some((memory, index)) = inst.op.access() else {
                continue;
            };
            let index = rest_and_step(index, self.kernel, &self.definitions)
                .map_or(index, |(rest, _)| rest);
            if !self.is_cheap(index, MAX_SPECULATED) {
                continue;
            }
            let types = [inst.accessed()[0], index].map(|it| self.kernel.ty(it));
            let sum = self.addresses.indexes.of(index);
            if self.addresses.route(memory, types, &sum).is_none() {
                self.speculate(index)?;
                let base = self.element(memory, types[0].bytes(), index);
                let address = Address { base, offset: 0 };
                self.addresses.anchors.push(Anchor {
                    memory,
                    types,
                    index: sum,
                    address,
                    is_accessed: false,
                });
            }
        }
        Ok(())
    }

    /// Whether an index is known, or is at most `depth` sums and products away from what is.
    fn is_cheap(&self, index: Value, depth: u32) -> bool {
        use BinaryOp::*;
        match self.definitions.get(index) {
            _ if self.is_defined(index) || self.immediate(index).is_some() => true,
            Some(&Expr::Binary(Add | Sub | Mul, a, b)) if depth > 0 => {
                self.is_cheap(a, depth - 1) && self.is_cheap(b, depth - 1)
            }
            Some(&Expr::Cast(Type::U32 | Type::I32, a))
                if matches!(self.kernel.ty(a), Type::U32 | Type::I32) =>
            {
                self.is_cheap(a, depth)
            }
            _ => false,
        }
    }

    /// Computes a cheap index ahead of its place.
    fn speculate(&mut self, index: Value) -> Printed {
        if self.is_defined(index) {
            return Ok(());
        }
        let expr = self.definitions[index];
        expr.operands()
            .into_iter()
            .try_for_each(|it| self.speculate(it))?;
        self.expr(index, expr)
    }

    /// An element's address, computed afresh.
    pub(super) fn element(&mut self, memory: MemoryId, bytes: u64, index: Value) -> Register {
        let start = self.addresses.starts[memory];
        let (product, index) = match self.definitions.get(index) {
            _ if start.class == Class::B32 => ("lo.u32", self.low_half(index)),
            _ if self.kernel.ty(index) == Type::U32 => ("wide.s32", self.operand(index)),
            Some(&Expr::Cast(_, narrow)) if self.kernel.ty(narrow) == Type::U32 => {
                ("wide.u32", self.operand(narrow))
            }
            _ => ("lo.u64", self.operand(index)),
        };
        self.advance(start, product, index, bytes)
    }

    /// The assembler makes one instruction of these two, but two or more of a `mad.wide`.
    fn advance(
        &mut self,
        start: Register,
        product: &str,
        elements: Operand,
        bytes: u64,
    ) -> Register {
        let distance = compute!(self, start.class, "mul.{product}", "{elements}, {bytes}");
        let sum = if start.class == Class::B32 {
            "s32"
        } else {
            "s64"
        };
        compute!(self, start.class, "add.{sum}", "{start}, {distance}")
    }
}
