//! Loop tiling with shared memory: the workgroup loads what a loop's next iterations will read, together
//! and coalesced, and each item then reads it from there.
//!
//! ```text
//! for k in 0..n {                  tiles = this thread's part of the first tiles of a and b
//!   sum += a[i, k] * b[k, j]       for k0 in (0..n).step_by(16) {
//! }                          =>      next = its part of the tiles at k0 + 16
//!                                    barrier
//!                                    for k in 0..16 { sum += tile_a[k, i] * tile_b[k, j] }
//!                                    barrier;  tiles = next
//!                                  }
//!                                  ...the original loop does the rest
//! ```
//!
//! That is the form for NVIDIA, whose assembler would wait for a load that is handed to the next iteration.
//! Elsewhere `next` is handed on, and stored between two barriers at the top: LLVM would move the arithmetic
//! past a barrier that follows it, and then spill all that it has read.
//!
//! Staging serves data which neighbouring items share, and rows which each item walks alone. The loop has
//! no effect, and loads only read-only memory, at indexes that follow from its counter and from the
//! item's position along at most one axis. So any thread can work out any item's index, and the
//! iterations keep their order.
//!
//! Every thread must reach the barriers, so items outside the range, or outside a guard around the
//! loop, run it too, on data that nothing uses. Their indexes may be anything, so each load for a tile
//! is tested against the size of its buffer. All else that they might do is put under a branch.

mod survey;
mod tile;

use gridlane_ir::analysis::affine::{Stride, Strides};
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Fold, Rewriter, one};
use gridlane_ir::passes::unroll::MainLoop;

use super::{Illegal, Lowering};
use survey::Survey;
use tile::{FromTiles, TileLoad};

/// The most instructions that a loop's unrolled body may have.
const MAX_UNROLLED: usize = 4096;

/// Stages the kernel's loops, this many iterations at a time. The result tests for the range itself.
pub fn stage(kernel: &Kernel, depth: u32, cx: &Lowering<'_>) -> Result<Kernel, Illegal> {
    let definitions = &kernel.definitions();
    let survey = Survey::new(kernel, definitions, &cx.mapping().tile);
    let is_free = cx.items.assumptions.extents.is_some() && cx.mapping().lanes == 1;
    if !(is_free && survey.leads_to_a_loop(&kernel.body)) {
        return Err(Illegal);
    }
    let mut r = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    let present = (0..kernel.header.rank).fold(r.b.constant(true), |all, axis| {
        let [position, extent] = [Input::GlobalIndex(axis), Input::RangeShape(axis)].map(|input| {
            let value = r.b.input(input);
            r.b.cast(cx.grid().position, value)
        });
        let is_within = r.b.compare(CompareOp::Lt, position, extent);
        r.b.and(all, is_within)
    });
    Stage { survey, depth, cx }.region(&mut r, &kernel.body, present);
    Ok(r.b.finish())
}

/// Whether the kernel has a loop that can be staged, at least for a workgroup that is one row.
pub fn can_stage(kernel: &Kernel) -> bool {
    let (definitions, rank) = (&kernel.definitions(), kernel.header.rank);
    let tile: Vec<usize> = (0..rank)
        .map(|axis| if axis + 1 == rank { 2 } else { 1 })
        .collect();
    Survey::new(kernel, definitions, &tile).leads_to_a_loop(&kernel.body)
}

struct Stage<'a> {
    survey: Survey<'a>,
    depth: u32,
    cx: &'a Lowering<'a>,
}

impl Stage<'_> {
    /// Writes code that every item runs. Only those that are `active` have any effect.
    fn region(&self, r: &mut Rewriter<'_>, region: &Region, active: Value) -> Values {
        let is_for_all = |inst: &Inst| {
            self.survey.staged.contains(inst.id)
                || self.survey.enclosing.contains(inst.id)
                || !inst.escapes().is_empty()
        };
        for run in region.insts.split_inclusive(is_for_all) {
            let (own, last) = match run.split_last() {
                Some((last, own)) if is_for_all(last) => (own, Some(last)),
                _ => (run, None),
            };
            let is_positional = |inst: &&Inst| {
                matches!(inst.op, Op::Eval(_)) && self.survey.axes.contains(inst.result())
            };
            r.insts(&mut Fold, own.iter().filter(is_positional));
            guarded(
                r,
                active,
                own.iter().filter(|inst| !is_positional(inst)).collect(),
            );
            if let Some(last) = last {
                r.b.loc = last.loc;
                let results = self.for_all(r, last, active);
                r.bind(&last.results, &results);
            }
        }
        r.exit(&region.exit)
    }

    fn for_all(&self, r: &mut Rewriter<'_>, inst: &Inst, active: Value) -> Values {
        match &inst.op {
            _ if self.survey.staged.contains(inst.id) => self.staged(r, inst, active),
            Op::Loop {
                label,
                params,
                init,
                body,
            } => {
                let (hints, init) = (r.source.labels[*label], r.values(init));
                r.in_loop(hints, init, &r.types(&inst.results), |r, new, state| {
                    r.bind_label(*label, new);
                    r.bind(params, state);
                    self.region(r, body, active)
                })
            }
            Op::If {
                cond,
                then,
                otherwise,
            } if self.survey.enclosing.contains(inst.id) => {
                let cond = r.value(*cond);
                let (taken, other) = (r.b.and(active, cond), r.b.not(cond));
                let (from_then, other) =
                    (self.guarded_group(r, then, taken), r.b.and(active, other));
                guarded(r, other, otherwise.insts.iter().collect());
                let pairs = from_then.into_iter().zip(r.values(&otherwise.exit.values));
                pairs.map(|(a, b)| r.b.select(cond, a, b)).collect()
            }
            // The counted exit of an enclosing loop.
            _ => r.copy(&mut Fold, inst),
        }
    }

    /// Writes a region for the groups in which any item is `active`, such as those on a triangle.
    fn guarded_group(&self, r: &mut Rewriter<'_>, region: &Region, active: Value) -> Values {
        let any = r.b.collective(
            Scope::Workgroup,
            Collective::Reduce(Combine::Any),
            &[active],
        );
        r.in_branches(any, |r, any| match any {
            true => self.region(r, region, active),
            false => r.b.zeros(&r.types(&region.exit.values)),
        })
    }

    fn staged(&self, r: &mut Rewriter<'_>, inst: &Inst, active: Value) -> Values {
        let Survey {
            kernel,
            definitions,
            ..
        } = self.survey;
        let main =
            MainLoop::of(inst, kernel, definitions).expect("the survey found it to be counted");
        let depth = self
            .depth
            .min((MAX_UNROLLED / main.original.body.size()).max(1) as u32);
        let depth = 1 << depth.ilog2();
        let tiles: Vec<TileLoad<'_>> = main
            .body()
            .filter_map(|load| self.tile_load(r, &main, load, depth))
            .collect();

        let trips = main.safe_trips(r);
        let (steps, zero) = (
            r.b.binary_imm(BinaryOp::Div, trips, depth),
            r.b.int_like(trips, 0),
        );
        let carried = main.carried_among(r, main.original.init);
        let mut init = one(zero);
        init.extend_from_slice(&carried);
        let types: Vec<Type> = init.iter().map(|&it| r.b.ty(it)).collect();
        let fetch = |r: &mut Rewriter<'_>, first| -> Values {
            let fetched = tiles.iter().flat_map(|tile| tile.fetch(r, &main, first));
            fetched.collect()
        };
        let store = |b: &mut Builder, fetched: Values| {
            let mut fetched = fetched.into_iter();
            tiles.iter().for_each(|tile| tile.store(b, &mut fetched));
        };
        let work = |r: &mut Rewriter<'_>, first, carried: &[Value]| {
            (0..depth).fold(Values::from_slice(carried), |carried, offset| {
                let iteration = r.b.binary_imm(BinaryOp::Add, first, offset);
                let tiles = &tiles;
                main.iteration(r, &mut FromTiles { tiles, offset }, iteration, &carried)
            })
        };
        let stores_last = self.cx.items.info.is_nvidia();
        let fetched = fetch(r, zero);
        match stores_last {
            true => store(&mut r.b, fetched),
            false => init.extend(fetched),
        }

        let (hints, rest) = main.hints(depth);
        let end = r.in_loop(hints, init, &types, |r, label, state| {
            let (own, handed) = state.split_at(types.len());
            let is_done = r.b.compare(CompareOp::Le, steps, own[0]);
            r.b.when(is_done, |b| b.break_to(label, own.iter().copied()));
            let first = r.b.binary_imm(BinaryOp::Mul, own[0], depth);
            let following = r.b.binary_imm(BinaryOp::Add, first, depth);
            let mut next = if stores_last {
                let fetched = fetch(r, following);
                r.b.barrier();
                let next = work(r, first, &own[1..]);
                r.b.barrier();
                store(&mut r.b, fetched);
                next
            } else {
                r.b.barrier();
                store(&mut r.b, handed.into());
                r.b.barrier();
                let fetched = fetch(r, following);
                work(r, first, &own[1..])
                    .into_iter()
                    .chain(fetched)
                    .collect()
            };
            next.insert(0, r.b.binary_imm(BinaryOp::Add, own[0], 1));
            next
        });

        let done = r.b.binary_imm(BinaryOp::Mul, end[0], depth);
        let state = main.state(r, done, &end[1..]);
        r.in_branches(active, |r, is_active| match is_active {
            true => r.resume_loop(&mut Fold, inst, rest, state.clone()),
            false => r.b.zeros(&r.types(&inst.results)),
        })
    }

    fn tile_load<'s>(
        &'s self,
        r: &mut Rewriter<'_>,
        main: &MainLoop<'_>,
        load: &'s Inst,
        depth: u32,
    ) -> Option<TileLoad<'s>> {
        let (_, index) = load.op.access()?;
        let Survey {
            kernel,
            definitions,
            ref axes,
            ..
        } = self.survey;
        let axis = axes[index].checked_ilog2().map(|axis| axis as usize);
        let across = axis.map_or(Stride::ZERO, |axis| {
            Strides::of_inputs(kernel, definitions, |input| {
                input == Input::GlobalIndex(axis)
            })
            .of(index)
        });
        Some(TileLoad::new(
            r,
            load,
            definitions,
            axis,
            [main.strides.of(index), across],
            depth,
            self.cx,
        ))
    }
}

/// Writes instructions for the active items. The others get zeros.
fn guarded(r: &mut Rewriter<'_>, active: Value, insts: Vec<&Inst>) {
    let results: Values = insts
        .iter()
        .flat_map(|inst| &inst.results)
        .copied()
        .collect();
    let values = r.in_branches(active, |r, is_active| {
        if !is_active {
            return r.b.zeros(&r.types(&results));
        }
        r.insts(&mut Fold, insts.iter().copied());
        r.values(&results)
    });
    r.bind(&results, &values);
}
