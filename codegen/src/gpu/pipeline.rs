//! The passes that lower a kernel for a GPU, in order.

use gridlane_ir::analysis::loops::is_loop;
use gridlane_ir::analysis::uniformity::{Loads, Uniformity};
use gridlane_ir::ir::*;
use gridlane_ir::passes::checks::{can_defer, clamp_indexes, defer_checks, speculative_loops};
use gridlane_ir::passes::pipeline::Stage;
use gridlane_ir::passes::rewrite::{Fold, rewrite};
use gridlane_ir::passes::simplify::simplify;
use gridlane_ir::passes::unroll::{self, MainLoop};
use gridlane_ir::passes::{assume, dead_code, forward, hoist_loads, promote_integers};
use gridlane_ir::target::MatrixUnit;

use super::collectives::{self, Kind};
use super::{
    Illegal, Lowering, atomics, coarsen, edges, effects, lanes, overlap, predication, staging,
    tables, tiles, vectorise,
};

type Pass<'a> = Stage<Lowering<'a>, Illegal>;
type Outcome = Result<Kernel, Illegal>;

/// The most instructions that a schedule may make of a loop's body, for each replica.
const MAX_UNROLLED: usize = 1024;

/// The most loads that straight-line code issues together. Each holds a register until it is used.
pub const LOADS_AHEAD: usize = 16;
/// The most by which to unroll a loop whose length depends on data. Its remainder is as slow as ever.
const MAX_BLIND_FACTOR: u32 = 4;
/// Nor is such a loop unrolled past this size: lanes that part would run the body once for each copy.
const MAX_BLIND_UNROLLED: usize = 256;
/// A shorter loop loses more by finding its safe trips than it gains by deferring its checks.
const MIN_DEFERRED_TRIPS: u32 = 8;

/// Applies a schedule. The cost model judges the result.
pub fn scheduling<'a>() -> [Pass<'a>; 30] {
    [
        // These see one item.
        Stage::new("share-among-lanes", share_among_lanes),
        Stage::new("unroll-and-jam", unroll_and_jam),
        Stage::new("stage", stage),
        Stage::new("unroll", unroll_innermost),
        Stage::new("clamp-indexes", |kernel, cx| {
            Ok(speculate_alone(kernel, cx, |it| cleaned(clamp_indexes(it))))
        }),
        Stage::new("hoist-loads", hoist_loads),
        Stage::new("defer-checks", |kernel, cx| {
            Ok(speculate_alone(kernel, cx, defer_checks))
        }),
        Stage::new("overlap-edges", overlap_edges),
        Stage::new("predicate", |kernel, cx| {
            Ok(simplify(&predication::predicate(&kernel, cx)))
        }),
        Stage::new("lower-ordered-collectives", lower_ordered_collectives),
        Stage::new("peel-edges", peel_edges),
        // These see one thread.
        Stage::new("coarsen", coarsen),
        Stage::new("assume-threads", assume_threads),
        Stage::new("select-warpgroups", select_warpgroups),
        Stage::new("pipeline-copies", pipeline_copies),
        Stage::new("expand-copies", |kernel, cx| {
            Ok(with_tiles(kernel, |it| tiles::copies::expand(it, cx)))
        }),
        Stage::new("split-fragments", |kernel, cx| {
            Ok(with_tiles(kernel, |it| {
                tiles::fragments::split(it, &cx.ranges(it))
            }))
        }),
        Stage::new("forward", |kernel, _| {
            Ok(cleaned(forward::forward(&kernel)))
        }),
        Stage::new("merge-updates", |kernel, _| Ok(atomics::merge(kernel))),
        Stage::new("speculate-together", speculate_together),
        Stage::new("promote-integers", |kernel, _| {
            Ok(promote_integers::promote_integers(kernel))
        }),
        Stage::new("vectorise", |kernel, cx| {
            Ok(cleaned(vectorise::vectorise(
                &kernel,
                &cx.ranges(&kernel),
                cx.items.assumptions.aligned,
            )))
        }),
        Stage::new("swizzle", |kernel, cx| {
            Ok(with_tiles(kernel, |it| {
                tiles::swizzle::swizzle(it, cx.threads())
            }))
        }),
        Stage::new("spread-copies", |kernel, cx| {
            Ok(with_tiles(kernel, |it| tiles::spread::spread(it, cx)))
        }),
        Stage::new("aggregate-queues", aggregate_queues),
        Stage::new("reduce-broadcasts", reduce_broadcasts),
        Stage::new("privatise-atomics", privatise_atomics),
        Stage::new("combine-runs", |kernel, cx| {
            match cx.schedule.combines_runs {
                true => atomics::combine_runs(&kernel, cx)
                    .map(cleaned)
                    .ok_or(Illegal),
                false => Ok(kernel),
            }
        }),
        Stage::new("cache-tables", |kernel, cx| {
            match cx.schedule.caches_tables {
                true => tables::cache(&kernel, cx).ok_or(Illegal),
                false => Ok(kernel),
            }
        }),
        Stage::new("vectorise-updates", |kernel, cx| {
            Ok(atomics::vectorise(kernel, cx))
        }),
    ]
}

/// Spells out what a GPU has no instruction for.
pub fn finishing<'a>() -> [Stage<Lowering<'a>>; 3] {
    [
        Stage::new("lower-reductions", |kernel, cx| {
            Ok(collectives::lower(
                &kernel,
                Kind::Reductions,
                &[1, 1, cx.threads()],
                cx.subgroup_size(),
            ))
        }),
        Stage::new("lower-effects", |kernel, cx| {
            Ok(cleaned(rewrite(
                &effects::lower(&kernel, cx.layout, cx.threads()),
                &mut Fold,
            )))
        }),
        Stage::new("fence-tiles", |kernel, _| {
            Ok(with_tiles(kernel, tiles::fences::fence))
        }),
    ]
}

fn cleaned(mut kernel: Kernel) -> Kernel {
    dead_code::remove(&mut kernel);
    kernel
}

/// Runs a pass over the kernel and over the interior's copy of it.
fn each_copy(kernel: Kernel, cx: &mut Lowering<'_>, pass: impl Fn(&Kernel) -> Kernel) -> Kernel {
    cx.interior = cx.interior.as_ref().map(&pass);
    pass(&kernel)
}

fn share_among_lanes(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    match cx.mapping().lanes {
        1 => Ok(kernel),
        lanes => Ok(simplify(&lanes::share(&kernel, lanes, cx)?)),
    }
}

fn unroll_and_jam(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    match cx.schedule.jam {
        1 => Ok(kernel),
        factor if unroll::can_jam(&kernel) => Ok(each_copy(kernel, cx, |it| {
            cleaned(unroll::unroll_and_jam(it, factor))
        })),
        _ => Err(Illegal),
    }
}

fn stage(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    let Some(depth) = cx.schedule.stage else {
        return Ok(kernel);
    };
    let staged = staging::stage(&kernel, depth, cx)?;
    cx.items.has_partial_groups = false;
    Ok(cleaned(staged))
}

/// Whether the checks of loops wait until the replicas are side by side, and can share clamps and flags.
/// Where items synchronise, predication leaves no checks for then.
fn speculates_together(kernel: &Kernel, cx: &Lowering<'_>) -> bool {
    cx.mapping().replicas() > 1 && !kernel.body.any(&|inst| inst.op.synchronizes())
}

fn speculate_alone(
    kernel: Kernel,
    cx: &mut Lowering<'_>,
    pass: impl Fn(&Kernel) -> Kernel,
) -> Kernel {
    match speculates_together(&kernel, cx) {
        true => kernel,
        false => each_copy(kernel, cx, pass),
    }
}

fn speculate_together(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    if !speculates_together(&kernel, cx) || speculative_loops(&kernel).is_empty() {
        return Ok(kernel);
    }
    let clamped = cleaned(clamp_indexes(&kernel));
    let hoisted = hoist_loads::hoist_loads(&clamped, LOADS_AHEAD, &HandleSet::default());
    Ok(cleaned(defer_checks(&hoisted)))
}

fn hoist_loads(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    let window = LOADS_AHEAD * if cx.schedule.loads_far_ahead { 3 } else { 1 };
    let waits = speculates_together(&kernel, cx);
    Ok(each_copy(kernel, cx, |kernel| {
        let spared = if waits {
            speculative_loops(kernel)
        } else {
            HandleSet::default()
        };
        hoist_loads::hoist_loads(kernel, window, &spared)
    }))
}

fn overlap_edges(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    if !cx.schedule.overlaps_edges {
        return Ok(kernel);
    }
    let has_axis = (0..kernel.header.rank).any(|axis| cx.overlaps(axis));
    match has_axis && overlap::can_overlap(&kernel) {
        true => Ok(overlap::guard_stores(&kernel, cx)),
        false => Err(Illegal),
    }
}

fn unroll_innermost(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    if !kernel.body.any(&is_loop) {
        return if cx.schedule.unroll == 1 {
            Ok(kernel)
        } else {
            Err(Illegal)
        };
    }
    let is_large = cx.items.assumptions.size.is_some();
    let (most, is_coarsened) = (cx.schedule.unroll, cx.mapping().replicas() > 1);
    Ok(each_copy(kernel, cx, |kernel| {
        let uniformity = Uniformity::new(kernel, Loads::Merged);
        let loads = |inst: &Inst| matches!(inst.op, Op::Load { memory, .. } if kernel.header.memories[memory].is_global());
        let factor = |main: &MainLoop<'_>| {
            let original = &main.original;
            if original.body.any(&|inst| inst.op.synchronizes()) {
                return None;
            }
            let (useful, room) = match original.hints().expected_trips {
                Some(trips) => (trips, MAX_UNROLLED),
                None => (MAX_BLIND_FACTOR, MAX_BLIND_UNROLLED),
            };
            let fitting = (room / original.body.size()) as u32;
            let factor = 1 << most.min(fitting).min(useful).max(1).ilog2();
            // Replicas can only stay together in a loop that may stop early.
            let parts_replicas = is_coarsened
                && !uniformity.exits(original.label).is_uniform()
                && !original.has_other_exits(&main.exit);
            let sheds_checks =
                is_large && original.hints().trips() >= MIN_DEFERRED_TRIPS && can_defer(original);
            let gains = factor > 1 || parts_replicas || sheds_checks;
            (original.body.any(&loads) && gains).then_some(factor)
        };
        cleaned(unroll::unroll_partly(kernel, &factor))
    }))
}

fn lower_ordered_collectives(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    if !kernel
        .body
        .any(&|inst| matches!(inst.op, Op::Collective { .. }))
    {
        return Ok(kernel);
    }
    Ok(simplify(&collectives::lower(
        &kernel,
        Kind::Ordered,
        cx.items.workgroup,
        cx.subgroup_size(),
    )))
}

fn peel_edges(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    let tested_axes = (0..kernel.header.rank).filter(|&axis| !cx.overlaps(axis));
    match cx.schedule.peels_edges {
        true => edges::peel(&kernel, tested_axes.count())
            .map(|it| cleaned(forward::forward(&it)))
            .ok_or(Illegal),
        false => Ok(kernel),
    }
}

fn coarsen(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    if cx.mapping().replicas() > 1 && !cx.may_coarsen(&kernel) {
        return Err(Illegal);
    }
    coarsen::coarsen(&kernel, &cx.grid(), cx.schedule.combines_updates).ok_or(Illegal)
}

/// The number of threads settles comparisons such as `thread + 64 < 128`.
fn assume_threads(mut kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    let mut comparisons = Vec::new();
    kernel.body.walk(&mut |inst| {
        comparisons.extend(matches!(inst.op, Op::Eval(Expr::Compare(..))).then(|| inst.result()));
    });
    let mut facts = cx.ranges(&kernel).facts(&kernel, &comparisons);
    assume::assume(&mut kernel, &mut facts);
    Ok(rewrite(&kernel, &mut Fold))
}

/// Runs a pass that only a kernel with tiles needs.
fn with_tiles(kernel: Kernel, pass: impl FnOnce(&Kernel) -> Kernel) -> Kernel {
    match kernel.has_tiles() {
        true => cleaned(rewrite(&pass(&kernel), &mut Fold)),
        false => kernel,
    }
}

fn select_warpgroups(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    let threads = cx.mapping().threads();
    let is_hopper = cx.items.info.matrix_unit == Some(MatrixUnit::Hopper);
    match is_hopper && threads.is_multiple_of(tiles::warpgroups::THREADS) {
        true => Ok(with_tiles(kernel, |it| {
            tiles::warpgroups::select(it, threads)
        })),
        false => Ok(kernel),
    }
}

fn pipeline_copies(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    Ok(with_tiles(kernel, |kernel| {
        let staged = tiles::copies::has_background_copies(cx)
            .then(|| tiles::pipelining::pipeline(kernel, cx));
        staged
            .flatten()
            .unwrap_or_else(|| tiles::prefetch::prefetch(kernel, cx))
    }))
}

fn aggregate_queues(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    match cx.schedule.aggregates {
        true => atomics::aggregate(&kernel, cx).map(cleaned).ok_or(Illegal),
        false => Ok(kernel),
    }
}

fn reduce_broadcasts(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    match cx.schedule.reduces_broadcasts {
        true => atomics::reduce_broadcasts(&kernel, cx)
            .map(cleaned)
            .ok_or(Illegal),
        false => Ok(kernel),
    }
}

fn privatise_atomics(kernel: Kernel, cx: &mut Lowering<'_>) -> Outcome {
    match cx.schedule.privatises {
        true => atomics::privatise(&kernel, cx).map(cleaned).ok_or(Illegal),
        false => Ok(kernel),
    }
}
