//! Software pipelining: gives the tiles of a [stream](super::stream) several *stages* of shared memory,
//! so that those of the next few iterations are on their way while one is in use.
//!
//! ```text
//! loop (k) {                    start the copies of the first `ahead` iterations
//!   if n <= k { break }         loop (k) {
//!   tile copy m2, ..., k          if n <= k { barrier; break }
//!   barrier                 =>    wait for this iteration's copies
//!   ... reads of m2 ...           barrier                     ; the oldest stage is now free
//!   barrier                       start those of iteration k + ahead, into that stage
//! }                               ... reads of this iteration's stage of m2 ...
//!                               }
//! ```
//!
//! Where only Hopper's products read the tiles, and only the next iteration's need their sums, each
//! iteration waits just for the products of the one before. The matrix unit then never runs dry, and one
//! more stage is in use.

use gridlane_ir::analysis::ranges::Ranges;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter};
use gridlane_ir::target::VECTOR_BYTES;
use gridlane_ir::tile::copy::Copy;

use super::boxes::{self, Boxes};
use super::copies::{Runs, fills};
use super::stream::Stream;
use super::{changes_memory, is_copy, stages};
use crate::gpu::{Lowering, grid};

/// Rewrites a coarsened kernel for a GPU that copies in the background.
pub fn pipeline(kernel: &Kernel, cx: &Lowering<'_>) -> Option<Kernel> {
    let (definitions, ranges) = (kernel.definitions(), cx.ranges(kernel));
    let streams = Stream::all(kernel, &definitions);
    let memories = Vec::from_iter(streams.iter().flat_map(|it| it.memories.clone()));
    let stage_bytes = |memory| {
        kernel.header.memories[memory]
            .bytes()
            .next_multiple_of(VECTOR_BYTES)
    };
    let all_bytes = memories
        .iter()
        .map(|&it| stage_bytes(it))
        .reduce(|a, b| a + b)?;
    let count = |least| stages::count(kernel, all_bytes, least, cx);
    let may_lag = streams.iter().any(|it| carried_sums(it).is_some());
    let stages = may_lag.then(|| count(3)).flatten().or_else(|| count(2))?;

    let mut b = Builder::folding(kernel.header.clone());
    let mut sizes = HandleMap::new();
    for &id in &memories {
        let memory = &mut b.header.memories[id];
        memory.len = (u64::from(stages) * stage_bytes(id)).div_ceil(memory.element_bytes);
        memory.shape.clear();
        sizes.insert(id, stage_bytes(id));
    }
    let survey = boxes::Survey::new(kernel, &ranges, cx);
    let plan = |stream| Pipeline {
        engine: Engine::new(&mut b, stream, stages, &survey),
        turn: {
            let zero = b.constant(0u32);
            b.var(zero)
        },
        lagging: carried_sums(stream).filter(|_| stages > 2),
        stages,
        stream,
    };
    let pipelines = Vec::from_iter(streams.iter().map(plan));
    let mut pass = Pipelining {
        pipelines: &pipelines,
        sizes,
        current: HandleMap::new(),
    };
    let mut r = Rewriter::new(kernel, b);
    r.inline(&mut pass, &kernel.body);
    Some(r.b.finish())
}

/// The memories of which the copies leave a part as it was.
fn unfilled(stream: &Stream<'_>, kernel: &Kernel, ranges: &Ranges) -> Vec<MemoryId> {
    let is_filled = |memory| {
        let mut copies = stream.copies.iter().map(|(_, copy)| copy);
        copies.any(|copy| copy.route.to == memory && fills(copy, kernel, ranges))
    };
    let memories = stream.memories.iter().copied();
    memories.filter(|&it| !is_filled(it)).collect()
}

/// Whether the loop writes nothing but its tiles, so that its barriers order nothing else.
fn only_reads(stream: &Stream<'_>) -> bool {
    let is_own = |inst: &Inst| is_copy(inst) || inst.op == Op::Barrier;
    let mut work = stream.work().iter();
    work.all(|inst| is_own(inst) || !inst.any(&changes_memory))
}

/// The parameters that are the sums of the loop's products, if those can run on into the next iteration.
fn carried_sums(stream: &Stream<'_>) -> Option<Values> {
    let (of_loop, mut unfinished) = (&stream.of_loop, HandleSet::default());
    for inst in stream.work() {
        let reads_tile = |it: &Inst| stream.memories.iter().any(|&tile| it.op.touches(tile));
        match inst.op.tile() {
            Some(TileOp::AwaitProducts(_)) => unfinished.extend(inst.results.iter().copied()),
            // A factor's registers could not be given their next values.
            Some(TileOp::MultiplyShared(product)) => _ = product.left?,
            Some(TileOp::Copy(_)) => {}
            _ => (!inst.any(&reads_tile)).then_some(())?,
        }
    }
    let handed_on = of_loop.params.iter().zip(&of_loop.body.exit.values);
    let carried = handed_on.filter(|&(_, &next)| unfinished.contains(next));
    let sums: Values = carried.map(|(&param, _)| param).collect();
    unfinished.extend(sums.iter().copied());

    let looks = |inst: &Inst| inst.reads().iter().any(|&it| unfinished.contains(it));
    let may_look = |inst: &Inst| {
        inst.id == stream.exit.inst.id || inst.op.tile() == Some(TileOp::BeginProducts)
    };
    let is_private = of_loop
        .body
        .insts
        .iter()
        .all(|it| may_look(it) || !it.any(&looks));
    let is_swapped = |next: &Value| sums.contains(next);
    let is_simple = !sums.is_empty() && !of_loop.body.exit.values.iter().any(is_swapped);
    (is_private && is_simple && only_reads(stream)).then_some(sums)
}

/// What makes a stream's copies.
enum Engine {
    Threads {
        runs: Vec<Runs>,
        /// The memories that must start as zeros.
        unfilled: Vec<MemoryId>,
    },
    /// Hopper's, with a transaction barrier for each stage.
    Copy(Vec<Boxes>, MemoryId),
}

impl Engine {
    /// Also writes what sets it up.
    fn new(b: &mut Builder, stream: &Stream<'_>, stages: u32, survey: &boxes::Survey<'_>) -> Self {
        let boxes::Survey {
            kernel, ranges, cx, ..
        } = *survey;
        let copies = || stream.copies.iter().map(|(_, copy)| copy);
        let Some(boxes) = copies().map(|it| survey.boxes(it)).collect() else {
            return Self::Threads {
                runs: copies().map(|it| Runs::of(it, ranges, cx)).collect(),
                unfilled: unfilled(stream, kernel, ranges),
            };
        };
        let barriers = b.memory("the copies' barriers", Space::Shared, 8, stages.into());
        by_first_thread(b, |b| {
            for stage in 0..stages {
                let index = b.constant(stage);
                b.tile(TileOp::InitBarrier(barriers), &[index], &[]);
            }
            b.tile(TileOp::FenceShared, &[], &[]);
        });
        Self::Copy(boxes, barriers)
    }

    fn start(&self, b: &mut Builder, copies: &[Copy], stage: Value) {
        match self {
            Self::Threads { runs, .. } => runs
                .iter()
                .zip(copies)
                .for_each(|(runs, copy)| runs.start(b, copy)),
            Self::Copy(boxes, barriers) => by_first_thread(b, |b| {
                let bytes = boxes.iter().map(Boxes::bytes).sum();
                b.tile(TileOp::ExpectBytes(*barriers, bytes), &[stage], &[]);
                for (boxes, copy) in boxes.iter().zip(copies) {
                    boxes.start(b, copy, (*barriers, stage));
                }
            }),
        }
    }
}

fn by_first_thread(b: &mut Builder, write: impl FnOnce(&mut Builder)) {
    let thread = grid::thread(b);
    let is_first = b.compare_imm(CompareOp::Eq, thread, 0);
    b.when(is_first, write);
}

struct Pipeline<'a> {
    stream: &'a Stream<'a>,
    engine: Engine,
    stages: u32,
    /// Counts the iterations modulo twice the stages, which gives the stage and its barrier's phase. It
    /// goes on counting if the loop is entered again.
    turn: Var,
    /// The sums, if their products run on into the next iteration.
    lagging: Option<Values>,
}

impl Pipeline<'_> {
    /// By how many iterations the copies lead.
    fn lead(&self) -> u32 {
        self.stages - 1 - u32::from(self.lagging.is_some())
    }

    /// The stage of the iteration that is this far on.
    fn stage(&self, b: &mut Builder, distance: u32) -> Value {
        let turn = b.get(self.turn);
        let turn = b.binary_imm(BinaryOp::Add, turn, distance);
        b.binary_imm(BinaryOp::Rem, turn, self.stages)
    }
}

struct Pipelining<'a> {
    pipelines: &'a [Pipeline<'a>],
    /// The bytes of a stage of each tile.
    sizes: HandleMap<MemoryId, u64>,
    /// The stage of each that is in use.
    current: HandleMap<MemoryId, Value>,
}

impl Pipelining<'_> {
    /// An index in units of this many bytes, moved into a stage.
    fn staged(
        &self,
        b: &mut Builder,
        (memory, bytes): (MemoryId, u64),
        index: Value,
        stage: Value,
    ) -> Value {
        let stage = b.cast(b.ty(index), stage);
        let start = b.binary_imm(BinaryOp::Mul, stage, self.sizes[memory] / bytes);
        b.add(start, index)
    }

    fn start_copies(
        &self,
        r: &mut Rewriter<'_>,
        pipeline: &Pipeline<'_>,
        state: &[Value],
        distance: u32,
    ) {
        pipeline.stream.ahead(r, state, distance, |b, copies| {
            let stage = pipeline.stage(b, distance);
            let staged = |copy: &Copy| Copy {
                start: self.staged(
                    b,
                    (copy.route.to, copy.route.element.bytes()),
                    copy.start,
                    stage,
                ),
                ..*copy
            };
            let copies = Vec::from_iter(copies.iter().map(staged));
            pipeline.engine.start(b, &copies, stage);
        });
        if let Engine::Threads { .. } = pipeline.engine {
            r.b.tile(TileOp::CommitRuns, &[], &[]);
        }
    }

    fn whole_loop(&mut self, r: &mut Rewriter<'_>, pipeline: &Pipeline<'_>) -> Values {
        let of_loop = &pipeline.stream.of_loop;
        if let Engine::Threads { unfilled, .. } = &pipeline.engine {
            for &memory in unfilled {
                let len = r.b.constant(r.b.header.memories[memory].len);
                r.b.push(Op::Allocate { memory, len }, &[]);
            }
        }
        let init = r.values(of_loop.init);
        for distance in 0..pipeline.lead() {
            self.start_copies(r, pipeline, &init, distance);
        }
        let hints = Hints {
            unroll: Unroll::By(1),
            ..of_loop.hints()
        };
        r.in_loop(
            hints,
            init,
            &r.types(&of_loop.inst.results),
            |r, label, state| {
                r.bind_label(of_loop.label, label);
                r.bind(of_loop.params, state);
                self.exit_test(r, pipeline);
                self.next_stage(r, pipeline, state);
                self.work(r, pipeline);
                r.exit(&of_loop.body.exit)
            },
        )
    }

    fn exit_test(&mut self, r: &mut Rewriter<'_>, pipeline: &Pipeline<'_>) {
        let Stream { of_loop, exit, .. } = pipeline.stream;
        r.insts(self, &of_loop.body.insts[..exit.position]);
        let (is_done, mut leaving) = (r.value(exit.inst.op.operands()[0]), r.fork());
        r.within(&mut leaving, |r| {
            r.when(is_done, |r| {
                if let Some(sums) = &pipeline.lagging {
                    let ready =
                        r.b.tile(TileOp::AwaitProducts(0), &r.values(sums), &r.types(sums));
                    r.bind(sums, &ready);
                }
                r.b.barrier();
                r.inline(self, exit.region);
            });
        });
    }

    /// Waits for this iteration's tiles, and refills the stage that every thread has finished with.
    fn next_stage(&mut self, r: &mut Rewriter<'_>, pipeline: &Pipeline<'_>, state: &[Value]) {
        if let Engine::Threads { .. } = pipeline.engine {
            r.b.tile(TileOp::AwaitRuns(pipeline.lead() as u8 - 1), &[], &[]);
        }
        r.b.barrier();
        self.start_copies(r, pipeline, state, pipeline.lead());

        let b = &mut r.b;
        let (turn, stage) = (b.get(pipeline.turn), pipeline.stage(b, 0));
        if let Engine::Copy(_, barriers) = pipeline.engine {
            let phase = b.binary_imm(BinaryOp::Div, turn, pipeline.stages);
            b.tile(TileOp::AwaitBytes(barriers), &[stage, phase], &[]);
        }
        let (next, zero) = (b.binary_imm(BinaryOp::Add, turn, 1), b.constant(0u32));
        let goes_on = b.compare_imm(CompareOp::Lt, next, 2 * pipeline.stages);
        let next = b.select(goes_on, next, zero);
        b.set(pipeline.turn, next);
        for &memory in &pipeline.stream.memories {
            self.current.insert(memory, stage);
        }
    }

    fn work(&mut self, r: &mut Rewriter<'_>, pipeline: &Pipeline<'_>) {
        let (lags, keeps_barriers) = (pipeline.lagging.is_some(), !only_reads(pipeline.stream));
        for inst in pipeline.stream.work() {
            match &inst.op {
                _ if is_copy(inst) => {}
                Op::Barrier if !keeps_barriers => {}
                op if lags && op.tile() == Some(TileOp::CommitProducts) => {}
                Op::Tile {
                    op: TileOp::AwaitProducts(_),
                    operands,
                } if lags => r.bind(&inst.results, &r.values(operands)),
                _ => r.insts(self, [inst]),
            }
        }
        if lags {
            r.b.tile(TileOp::CommitProducts, &[], &[]);
            r.b.tile(TileOp::AwaitProducts(1), &[], &[]);
        }
    }
}

impl Pass for Pipelining<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let is_this = |it: &&Pipeline<'_>| it.stream.of_loop.inst.id == inst.id;
        if let Some(pipeline) = self.pipelines.iter().find(is_this) {
            return self.whole_loop(r, pipeline);
        }
        let (memories, bytes) = match (&inst.op, inst.op.access()) {
            (&Op::Allocate { memory, .. }, _) if self.sizes.contains(memory) => {
                return r.b.push(Op::Barrier, &[]);
            }
            // What reads a tile as a whole reads halves.
            (Op::Tile { op, .. }, _) => (op.shared().to_vec(), 2),
            (_, Some((memory, _))) => (vec![memory], r.source.ty(inst.accessed()[0]).bytes()),
            _ => return r.copy(self, inst),
        };
        let mut op = r.leaf(&inst.op);
        for (memory, index) in memories.into_iter().zip(op.operands_mut()) {
            if let Some(&stage) = self.current.get(memory) {
                *index = self.staged(&mut r.b, (memory, bytes), *index, stage);
            }
        }
        r.b.push(op, &r.types(&inst.results))
    }
}
