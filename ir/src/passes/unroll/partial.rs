//! Partial unrolling of counted loops, whose trip counts are known only at run time.
//!
//! ```text
//! for k in 0..n {                  for j in 0..min(n, len) / 2 {
//!   check k < len                    sum += m0[2 * j]
//!   sum += m0[k]             =>      sum += m0[2 * j + 1]
//! }                                }
//!                                  for k in 2 * j..n { ...as before }
//! ```
//!
//! The iterations keep their order. It is later passes that gain, by issuing the loads together or
//! as vectors. A factor of 1 still takes the checks out of the loop, and gives it a
//! [form](Hints::may_stop_early) in which items with different trip counts can run side by side.

use super::MainLoop;
use crate::ir::*;
use crate::passes::rewrite::{Fold, Pass, Rewriter, rewrite};

/// The most instructions that `#[unroll(n)]` may make of a body.
const MAX_ASKED: usize = 20_000;

/// Unrolls each innermost counted loop by what `factor` gives for it, unless its hints say otherwise.
pub fn unroll_partly(kernel: &Kernel, factor: Factor<'_>) -> Kernel {
    unroll(kernel, factor, true)
}

/// The same, for code that is about to be printed. No main loop may stop early.
pub fn unroll_finally(kernel: &Kernel, factor: Factor<'_>) -> Kernel {
    unroll(kernel, factor, false)
}

fn unroll(kernel: &Kernel, factor: Factor<'_>, may_stop_early: bool) -> Kernel {
    let mut pass = Partial {
        definitions: &kernel.definitions(),
        factor,
        may_stop_early,
    };
    rewrite(kernel, &mut pass)
}

type Factor<'a> = &'a dyn Fn(&MainLoop<'_>) -> Option<u32>;

struct Partial<'a> {
    definitions: &'a HandleMap<Value, Expr>,
    factor: Factor<'a>,
    may_stop_early: bool,
}

impl Partial<'_> {
    fn factor(&self, main: &MainLoop<'_>) -> Option<u32> {
        match main.original.hints().unroll {
            Unroll::By(asked) => {
                let most = MAX_ASKED / main.original.body.size();
                Some(asked.min(most as u32)).filter(|&factor| factor > 1)
            }
            Unroll::Auto | Unroll::Fully if main.original.is_innermost() => (self.factor)(main),
            Unroll::Auto | Unroll::Fully => None,
        }
    }
}

impl Pass for Partial<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let main = MainLoop::of(inst, r.source, self.definitions);
        let Some((factor, mut main)) = main.and_then(|main| Some((self.factor(&main)?, main)))
        else {
            return r.copy(self, inst);
        };
        main.may_stop_early = self.may_stop_early;
        main.write(r, factor, |r, first, carried| {
            (0..factor).fold(Values::from_slice(carried), |carried, offset| {
                let iteration = r.b.binary_imm(BinaryOp::Add, first, offset);
                main.iteration(r, &mut Fold, iteration, &carried)
            })
        })
    }
}
