//! Indexes as polynomials, so that `(z + 1) * n + x` and `z * n + x + n` are seen to be one.
//!
//! The arithmetic wraps, and wrapping arithmetic obeys every law that this uses.

use std::collections::BTreeMap;

use crate::ir::*;

/// Past this many terms, a value is not looked into.
const MAX_TERMS: usize = 16;
const MAX_DEGREE: usize = 4;

/// Each product of values, in order, with its coefficient. The constant term is left out.
pub type Terms = BTreeMap<Values, u64>;

/// A sum of products, modulo the size of its type.
#[derive(Clone, Default)]
pub struct Polynomial {
    /// All but the constant.
    pub terms: Terms,
    /// The constant term.
    pub constant: u64,
}

impl Polynomial {
    fn atom(value: Value) -> Self {
        Self {
            terms: Terms::from([(Values::from_slice(&[value]), 1)]),
            constant: 0,
        }
    }

    fn add_term(&mut self, product: Values, coefficient: u64, mask: u64) {
        if product.is_empty() {
            self.constant = self.constant.wrapping_add(coefficient) & mask;
            return;
        }
        let sum = self
            .terms
            .remove(&product)
            .unwrap_or(0)
            .wrapping_add(coefficient)
            & mask;
        if sum != 0 {
            self.terms.insert(product, sum);
        }
    }

    fn all_terms(&self) -> impl Iterator<Item = (Values, u64)> {
        let terms = self
            .terms
            .iter()
            .map(|(product, &coefficient)| (product.clone(), coefficient));
        terms.chain([(Values::new(), self.constant)])
    }

    /// `self - other`, for values of this type.
    pub fn minus(self, other: &Self, ty: Type) -> Self {
        self.plus(ty.mask(), other, ty.mask())
    }

    /// `self + factor * other`
    fn plus(mut self, factor: u64, other: &Self, mask: u64) -> Self {
        for (product, coefficient) in other.all_terms() {
            self.add_term(product, coefficient.wrapping_mul(factor), mask);
        }
        self
    }

    fn times(&self, other: &Self, mask: u64) -> Self {
        let mut result = Self::default();
        for (ours, a) in self.all_terms() {
            for (mut product, b) in other.all_terms() {
                product.extend_from_slice(&ours);
                product.sort();
                result.add_term(product, a.wrapping_mul(b), mask);
            }
        }
        result
    }
}

/// The polynomial of each integer that is a sum or a product.
pub struct Polynomials(HandleMap<Value, Polynomial>);

impl Polynomials {
    /// Expands the values that are among `wanted`.
    pub fn new(kernel: &Kernel, wanted: &HandleSet<Value>) -> Self {
        let mut known = Self(HandleMap::new());
        kernel.body.walk(&mut |inst| {
            if let Op::Eval(expr) = inst.op
                && wanted.contains(inst.result())
                && let Some(polynomial) = known.expand(expr, kernel.ty(inst.result()), kernel)
                && polynomial.terms.len() <= MAX_TERMS
                && polynomial
                    .terms
                    .keys()
                    .all(|product| product.len() <= MAX_DEGREE)
            {
                known.0.insert(inst.result(), polynomial);
            }
        });
        known
    }

    /// The polynomial of a value.
    pub fn of(&self, value: Value) -> Polynomial {
        self.0
            .get(value)
            .cloned()
            .unwrap_or_else(|| Polynomial::atom(value))
    }

    fn expand(&self, expr: Expr, ty: Type, kernel: &Kernel) -> Option<Polynomial> {
        let mask = ty.mask();
        Some(match expr {
            _ if !ty.is_int() => return None,
            Expr::Const(constant) => Polynomial {
                constant: constant.bits(),
                ..Polynomial::default()
            },
            Expr::Cast(_, a) if kernel.ty(a).is_int() && kernel.ty(a).bits() == ty.bits() => {
                self.of(a)
            }
            Expr::Binary(BinaryOp::Add, a, b) => self.of(a).plus(1, &self.of(b), mask),
            Expr::Binary(BinaryOp::Sub, a, b) => self.of(a).minus(&self.of(b), ty),
            Expr::Binary(BinaryOp::Mul, a, b) => self.of(a).times(&self.of(b), mask),
            Expr::Binary(BinaryOp::Shl, a, count) => {
                let count = self
                    .0
                    .get(count)
                    .filter(|count| count.terms.is_empty())?
                    .constant;
                Polynomial::default().plus(1 << (count % u64::from(ty.bits())), &self.of(a), mask)
            }
            _ => return None,
        })
    }
}
