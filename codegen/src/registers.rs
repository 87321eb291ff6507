//! Estimates a thread's registers from the most values that are live at once.

use gridlane_ir::analysis::def_use::free_values;
use gridlane_ir::analysis::uniformity::{Loads, Uniformity};
use gridlane_ir::ir::*;

/// What a thread needs for its pointers and its position, whatever it does.
const OVERHEAD: f64 = 16.0;
/// A compiler reorders straight-line code to shorten lives, but cannot shorten those across a loop or a barrier.
const TEMPORARY_SHARE: f64 = 0.75;

pub fn registers(kernel: &Kernel) -> f64 {
    let mut liveness = Liveness {
        kernel,
        uniformity: Uniformity::new(kernel, Loads::MayRace),
        definitions: kernel.definitions(),
        live: HandleSet::default(),
        words: 0.0,
        most: 0.0,
    };
    liveness.region(&kernel.body, 0.0);
    (OVERHEAD + liveness.most).ceil()
}

struct Liveness<'a> {
    kernel: &'a Kernel,
    uniformity: Uniformity,
    definitions: HandleMap<Value, Expr>,
    live: HandleSet<Value>,
    /// The registers of those.
    words: f64,
    most: f64,
}

impl Liveness<'_> {
    fn size(&self, value: Value) -> f64 {
        let ty = self.kernel.ty(value);
        match self.definitions.get(value) {
            _ if ty == Type::Bool => 0.0,
            Some(Expr::Cast(..)) if ty.is_int() => 0.0,
            // These live in a file of uniform registers, or in an instruction's offset.
            Some(_) if ty.is_int() && self.uniformity.of(value).is_uniform() => 0.0,
            Some(&Expr::Binary(BinaryOp::Add, _, offset))
                if ty.is_int() && self.definitions.constant(offset).is_some() =>
            {
                0.1
            }
            Some(Expr::Const(_) | Expr::Input(_)) => 0.0,
            _ => ty.bytes().div_ceil(4) as f64,
        }
    }

    fn read(&mut self, values: &[Value]) {
        for &value in values {
            if self.live.insert(value) {
                self.words += self.size(value);
            }
        }
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values {
            if self.live.remove(value) {
                self.words -= self.size(value);
            }
        }
    }

    /// Goes backwards. `held` is how many registers are live throughout the enclosing loop, or at the next barrier.
    fn region(&mut self, region: &Region, mut held: f64) {
        self.read(&region.exit.values);
        for inst in region.insts.iter().rev() {
            self.most = self
                .most
                .max(held + TEMPORARY_SHARE * (self.words - held).max(0.0));
            self.define(&inst.results);
            match &inst.op {
                Op::Loop { params, body, .. } => {
                    self.read(&free_values(inst));
                    let carried: f64 = params.iter().map(|&it| self.size(it)).sum();
                    self.region(body, self.words + carried);
                    self.define(params);
                }
                Op::Barrier => held = self.words,
                Op::Fault { ok, .. } => self.read(&[*ok]),
                op => {
                    // What the second arm needs is dead in the first, which is the usual one.
                    op.regions()
                        .into_iter()
                        .for_each(|inner| self.region(inner, held));
                    self.read(&op.operands());
                }
            }
        }
    }
}
