//! Follows a thread along its usual path, and records its arithmetic, its accesses and its waits.

use std::rc::Rc;

use gridlane_ir::abi::WordLayout;
use gridlane_ir::analysis::def_use::DefUse;
use gridlane_ir::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::{L1_LATENCY, L2_LATENCY, LINE_BYTES, MEMORY_LATENCY, SECTOR_BYTES};
use super::prices::{self, Work};
use super::request::{Request, Requests};
use super::sample::{Origin, Sample};
use crate::gpu::{Assumptions, THREAD};

/// How often a subgroup runs each arm of a branch on data. Its lanes often disagree.
const ARM_SHARE: f64 = 0.75;
/// The clocks until an arithmetic result can be used, and until a barrier has let everyone through.
const ALU_LATENCY: f64 = 5.0;
const BARRIER_LATENCY: f64 = 30.0;

/// A subgroup lies in at most this many rows of its group.
const MAX_ROWS: f64 = 4.0;

/// What one thread does.
#[derive(Default)]
pub struct Trace {
    pub work: Work,
    pub accesses: Vec<Access>,
    /// The clocks that it would take with the unit to itself.
    pub latency: f64,
}

/// An instruction that accesses memory.
pub struct Access {
    pub memory: MemoryId,
    pub loc: Loc,
    pub kind: AccessKind,
    /// How many times a thread runs it.
    pub times: f64,
    /// In how many turns a subgroup does, since lanes that update one float cannot go together.
    pub turns: f64,
    /// What a subgroup asks for each time.
    pub request: Request,
    /// The group's sectors that no earlier access in the same iteration has touched.
    pub new_sectors: f64,
    /// The bytes from the group's lowest address to its highest.
    pub span: f64,
    /// The loops around it, from the outermost in.
    pub loops: Vec<Level>,
    pub origin: Origin,
    /// The earlier loop that has already walked the same data, if any has.
    pub revisits: Option<Label>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
}

/// A loop around an access.
#[derive(Clone, Copy)]
pub struct Level {
    pub label: Label,
    pub trips: f64,
    /// The bytes by which the access moves in an iteration.
    pub step: u64,
}

/// The launch that a trace is of.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub assumptions: &'a Assumptions,
    pub layout: WordLayout,
    pub threads: usize,
    pub subgroup_size: usize,
    /// The share of subgroups that have an item at the range's edge.
    pub edge_share: f64,
    /// A bit for each dimension of the grid that has more than one group.
    pub dimensions: u8,
}

impl Setting<'_> {
    /// Whether each group has its own data at an address of this origin.
    pub fn is_streamed(self, origin: Origin) -> bool {
        !origin.has_data && origin.groups & self.dimensions == self.dimensions
    }
}

pub fn trace(kernel: &Kernel, setting: Setting<'_>) -> Trace {
    let mut roots = Vec::new();
    kernel.body.walk(&mut |inst| match inst.op {
        Op::If { cond, .. } => roots.push(cond),
        _ => roots.extend(inst.op.access().map(|(_, index)| index)),
    });
    let lanes = setting.subgroup_size.min(setting.threads);
    let threads = (0..lanes).chain((lanes..setting.threads).step_by(lanes));
    let mut tracer = Tracer {
        kernel,
        setting,
        definitions: kernel.definitions(),
        sampled: DefUse::new(kernel, |_| true).closure(roots),
        requests: Requests::new(lanes, threads.clone().count()),
        threads: threads.map(|thread| thread as u64).collect(),
        samples: HandleMap::new(),
        steps: HandleMap::new(),
        loops: Vec::new(),
        touched: FxHashSet::default(),
        walks: FxHashMap::default(),
        times: Some(1.0),
        active_lanes: setting.subgroup_size,
        now: 0.0,
        issued: 0.0,
        ready: HandleMap::new(),
        trace: Trace::default(),
    };
    tracer.region(&kernel.body);
    tracer.trace.latency = tracer.finished(&[]);
    tracer.trace
}

struct Tracer<'a> {
    kernel: &'a Kernel,
    setting: Setting<'a>,
    definitions: HandleMap<Value, Expr>,
    /// The values that an address or a branch depends on.
    sampled: HandleSet<Value>,
    threads: Rc<[u64]>,
    requests: Requests,
    samples: HandleMap<Value, Sample>,
    /// For each access, its first lane's address in the first iteration of each enclosing loop.
    steps: HandleMap<InstId, Vec<u64>>,
    loops: Vec<(Label, f64)>,
    /// The sectors that the group has loaded in this iteration.
    touched: FxHashSet<(MemoryId, u64)>,
    /// For the line at which each walk along memory starts, the first loop to make it.
    walks: FxHashMap<(MemoryId, u64), Label>,
    /// How many times the code at hand runs. Nothing while a loop's first iteration is only sampled.
    times: Option<f64>,
    /// How many lanes run it.
    active_lanes: usize,
    /// When the last branch was decided, and when the last instruction since was issued or used.
    now: f64,
    issued: f64,
    ready: HandleMap<Value, f64>,
    trace: Trace,
}

impl Tracer<'_> {
    fn sample(&self, value: Value) -> Sample {
        self.samples
            .get(value)
            .cloned()
            .unwrap_or(Sample::constant(0))
    }

    fn hand_over(&mut self, from: &[Value], to: &[Value]) {
        let handed: Vec<_> = from
            .iter()
            .map(|&it| (self.samples.get(it).cloned(), self.ready_at(&[it])))
            .collect();
        for (&to, (sample, ready)) in to.iter().zip(handed) {
            sample.map(|sample| self.samples.insert(to, sample));
            self.ready.insert(to, ready);
        }
    }

    fn ready_at(&self, values: &[Value]) -> f64 {
        let each = values.iter().filter_map(|&value| self.ready.get(value));
        each.fold(self.now, |latest, &ready| latest.max(ready))
    }

    /// When all so far has been issued, and these values are there.
    fn finished(&self, values: &[Value]) -> f64 {
        self.ready_at(values).max(self.issued)
    }

    fn wait_for(&mut self, values: &[Value]) {
        self.now = self.finished(values);
        self.issued = self.now;
    }

    fn region(&mut self, region: &Region) {
        for inst in &region.insts {
            match &inst.op {
                Op::If {
                    cond,
                    then,
                    otherwise,
                } => self.branch(inst, *cond, [then, otherwise]),
                Op::Block { body, .. } => {
                    self.region(body);
                    self.hand_over(&body.exit.values, &inst.results);
                }
                Op::Loop {
                    label,
                    params,
                    init,
                    body,
                } => self.repeat(inst, *label, params, init, body),
                _ => self.leaf(inst),
            }
        }
    }

    fn scaled(&mut self, factor: f64, run: impl FnOnce(&mut Self)) {
        let times = self.times;
        self.times = times.map(|times| times * factor);
        run(self);
        self.times = times;
    }

    fn branch(&mut self, inst: &Inst, cond: Value, arms: [&Region; 2]) {
        let sample = self.sample(cond);
        let lanes = self.requests.lanes();
        let taking = (0..lanes).filter(|&lane| sample.at(lane) != 0).count();
        let shares = match arms.map(Region::yields) {
            [false, true] => [0.0, 1.0],
            [true, false] => [1.0, 0.0],
            _ if sample.origin.has_data && sample.is_uniform() => [0.5; 2],
            _ if sample.origin.has_data => [ARM_SHARE; 2],
            _ if sample.is_uniform() => {
                [taking as f64, (lanes - taking) as f64].map(|it| it / lanes as f64)
            }
            _ => {
                // A test of the position, which some subgroups pass, and those at an edge fail in part.
                let firsts = || [0].into_iter().chain(lanes..self.threads.len());
                let share = firsts().filter(|&at| sample.at(at) != 0).count() as f64
                    / firsts().count() as f64;
                let edges = if sample.origin.groups == 0 {
                    0.0
                } else {
                    self.setting.edge_share
                };
                let parts = if (1..lanes).contains(&taking) {
                    1.0 / firsts().count() as f64
                } else {
                    0.0
                };
                [share, 1.0 - share].map(|share| share.max(edges).max(parts))
            }
        };
        self.charge(prices::BRANCH);
        // A compiler predicates a short arm, and nothing then waits for the condition.
        let is_short = arms
            .iter()
            .all(|arm| arm.yields() && arm.size() <= prices::MAX_PREDICATED);
        let start = (self.now, self.issued);
        self.now = self.ready_at(&[cond]);
        if !is_short {
            self.wait_for(&[cond]);
        }
        let main = usize::from(shares[1] > shares[0]);
        for side in [1 - main, main]
            .into_iter()
            .filter(|&side| shares[side] > 0.0)
        {
            let (before, touched) = (self.issued, (side != main).then(|| self.touched.clone()));
            let outside = self.active_lanes;
            if !sample.is_uniform() && (sample.origin.has_data || (1..lanes).contains(&taking)) {
                self.active_lanes = outside.min([taking, lanes - taking][side]);
            }
            self.scaled(shares[side], |this| this.region(arms[side]));
            self.active_lanes = outside;
            if side != main {
                self.now = before + shares[side] * (self.finished(&[]) - before).max(0.0);
                self.issued = self.now;
            }
            self.touched = touched.unwrap_or_else(|| std::mem::take(&mut self.touched));
        }
        self.hand_over(&arms[main].exit.values, &inst.results);
        if is_short {
            self.now = start.0;
        }
        // Each thread has the results of its own arm. A guard's zeros are of no interest, though.
        let is_guard = arms[1 - main]
            .insts
            .iter()
            .all(|it| matches!(it.op, Op::Eval(Expr::Const(_))))
            && sample.origin.has_data;
        if shares[1 - main] > 0.0 && !is_guard {
            for (position, &result) in inst.results.iter().enumerate() {
                let [a, b] = arms.map(|arm| self.samples.get(arm.exit.values[position]));
                if let (Some(a), Some(b)) = (a, b) {
                    let own = Sample::map(&[&sample, a, b], |at| {
                        if sample.at(at) != 0 {
                            a.at(at)
                        } else {
                            b.at(at)
                        }
                    });
                    self.samples.insert(result, own);
                }
            }
        }
    }

    fn repeat(
        &mut self,
        inst: &Inst,
        label: Label,
        params: &[Value],
        init: &[Value],
        body: &Region,
    ) {
        let trips = f64::from(self.kernel.labels[label].trips());
        self.hand_over(init, params);
        // The first iteration is only sampled, to see how far each access moves.
        let (times, clock) = (self.times.take(), (self.now, self.issued));
        self.region(body);
        (self.times, (self.now, self.issued)) = (times, clock);
        if times.is_some() && trips > 0.0 {
            self.hand_over(&body.exit.values, params);
            self.wait_for(init);
            let start = self.now;
            params
                .iter()
                .for_each(|&param| _ = self.ready.insert(param, start));
            let outer = std::mem::take(&mut self.touched);
            self.loops.push((label, trips));
            self.scaled(trips, |this| this.region(body));
            self.loops.pop();
            self.touched = outer;
            self.now = start + trips * (self.finished(&body.exit.values) - start);
            self.issued = self.now;
        }
        let exit = body
            .insts
            .iter()
            .flat_map(|it| it.op.regions())
            .find(|it| it.exit.target == Some(label));
        self.hand_over(exit.map_or(&[][..], |it| &it.exit.values), &inst.results);
        inst.results
            .iter()
            .for_each(|&result| _ = self.ready.insert(result, self.now));
    }

    fn charge(&mut self, work: Work) {
        if let Some(times) = self.times {
            self.trace.work.add(work, times);
            self.issued += work.issue;
        }
    }

    fn leaf(&mut self, inst: &Inst) {
        let operands = inst.op.operands();
        for (position, &result) in inst.results.iter().enumerate() {
            if self.sampled.contains(result) {
                self.samples
                    .insert(result, self.evaluate(inst, &operands, position));
            }
        }
        let access = self.access(inst);
        if self.times.is_none() {
            return;
        }
        let is_alone = self.setting.threads <= self.setting.subgroup_size;
        if is_alone && inst.op == Op::Barrier {
            return;
        }
        let work = prices::of(inst, self.kernel, &self.definitions);
        self.charge(work);
        let start = self.ready_at(&operands);
        let latency = match &inst.op {
            op if op.sync_scope() == Some(Scope::Workgroup) => {
                self.wait_for(&operands);
                self.now += BARRIER_LATENCY * work.issue;
                0.0
            }
            // Its rare cases take a branch, and a compiler moves no load above that.
            Op::Eval(expr) if prices::has_branch(*expr, self.kernel) => {
                self.wait_for(&operands);
                ALU_LATENCY * work.issue / 2.0
            }
            Op::Fault { ok, .. } => return self.wait_for(&[*ok]),
            Op::Collective { .. } => L1_LATENCY,
            _ => access.unwrap_or(ALU_LATENCY.max(work.issue).min(ALU_LATENCY * work.issue)),
        };
        self.issued = self.issued.max(start);
        inst.results
            .iter()
            .for_each(|&result| _ = self.ready.insert(result, start + latency));
    }

    fn evaluate(&self, inst: &Inst, operands: &[Value], position: usize) -> Sample {
        let ty = self.kernel.ty(inst.results[position]);
        let samples: Vec<Sample> = operands.iter().map(|&it| self.sample(it)).collect();
        let samples: Vec<&Sample> = samples.iter().collect();
        let is_whole = |ty: Type| ty.is_int() || ty == Type::Bool;
        match inst.op {
            Op::Eval(Expr::Input(input)) => Sample::input(
                input,
                &self.kernel.header,
                self.setting.layout,
                &self.threads,
            ),
            Op::Eval(Expr::Binary(BinaryOp::Min, ..))
                if ty.is_int() && samples[0].origin.has_data != samples[1].origin.has_data =>
            {
                let data = usize::from(samples[1].origin.has_data);
                samples[data].limited(samples[1 - data])
            }
            Op::Eval(expr)
                if is_whole(ty) && operands.iter().all(|&it| is_whole(self.kernel.ty(it))) =>
            {
                Sample::map(&samples, |thread| {
                    let operand = |value| {
                        let at = operands.iter().position(|&it| it == value)?;
                        Some(Scalar::from_bits(
                            self.kernel.ty(value),
                            samples[at].at(thread),
                        ))
                    };
                    eval::expr(expr, operand).map_or(0, Scalar::bits)
                })
            }
            // A float is taken to be a smooth function, so neighbours compute indexes that are close.
            Op::Eval(_) if ty != Type::Bool => Sample::smooth(&samples, ty),
            Op::Load { memory, .. } => {
                Sample::data(&samples, (memory.index() << 8 | position) as u64, ty)
            }
            // A subgroup's lanes mostly agree.
            Op::Collective {
                scope: Scope::Subgroup,
                op: Collective::Reduce(Combine::Any),
                ..
            } => samples[0].clone(),
            // Each lane gets a result of its own.
            Op::Atomic { .. } => {
                let thread = Sample::input(
                    THREAD,
                    &self.kernel.header,
                    self.setting.layout,
                    &self.threads,
                );
                let mut sample = Sample::map(&[&thread], |at| thread.at(at));
                sample.origin.has_data = true;
                sample
            }
            _ => Sample::data(&samples, inst.id.index() as u64, ty),
        }
    }

    /// Records an access, and gives its latency.
    fn access(&mut self, inst: &Inst) -> Option<f64> {
        let (memory, index) = inst.op.access()?;
        let (mut index, unit) = (
            self.sample(index),
            self.kernel.ty(inst.accessed()[0]).bytes(),
        );
        let is_lookup = matches!(inst.op, Op::Load { .. }) && index.origin.has_data;
        let table_bytes = self
            .setting
            .assumptions
            .small_bytes(memory)
            .filter(|_| is_lookup);
        if let Some(bytes) = table_bytes {
            // A table fills about half of its class.
            let len = (bytes / 2 / unit).max(1);
            index = Sample::map(&[&index], |thread| index.at(thread) % len);
        }
        let mut addresses = self.steps.remove(inst.id).unwrap_or_default();
        addresses.push(index.at(0).wrapping_mul(unit));
        let Some(times) = self.times else {
            self.steps.insert(inst.id, addresses);
            return None;
        };
        let moves = addresses.windows(2).map(|pair| pair[0].abs_diff(pair[1]));
        let level = |(&(label, trips), step)| Level { label, trips, step };
        let loops: Vec<Level> = self
            .loops
            .iter()
            .zip(moves.chain(std::iter::repeat(u64::MAX)))
            .map(level)
            .collect();
        let kind = match inst.op {
            Op::Load { .. } => AccessKind::Load,
            Op::Store { .. } => AccessKind::Store,
            _ => AccessKind::Atomic,
        };
        let space = self.kernel.header.memories[memory].space;
        let request = self
            .requests
            .of(&index, unit, inst.accessed().len() as u64, space);
        let sectors = self.requests.group_sectors(&index, unit);
        let new_sectors = match (space, kind) {
            // It stays in the L1 cache.
            _ if table_bytes.is_some() => 0,
            (Space::Global { .. }, AccessKind::Load) => sectors
                .filter(|&it| self.touched.insert((memory, it)))
                .count(),
            (Space::Global { .. }, _) => sectors.count(),
            _ => 0,
        };

        let walk = loops
            .first()
            .filter(|level| level.step > 0)
            .map(|level| level.label);
        let start = (memory, addresses[0] / LINE_BYTES);
        let earlier = self.walks.get(&start).copied();
        let revisits =
            earlier.filter(|&it| walk.is_some_and(|walk| walk != it) && kind == AccessKind::Load);
        self.walks
            .extend(walk.filter(|_| earlier.is_none()).map(|walk| (start, walk)));

        let step = loops
            .last()
            .map_or(SECTOR_BYTES, |level| level.step.min(SECTOR_BYTES));
        let miss = match kind {
            AccessKind::Atomic if new_sectors > 0 => 1.0,
            _ if new_sectors > 0 => step as f64 / SECTOR_BYTES as f64,
            _ => 0.0,
        };
        let is_far = self.setting.is_streamed(index.origin) && revisits.is_none()
            || kind == AccessKind::Atomic;
        let sampled = || (0..self.threads.len()).map(|thread| index.at(thread));
        let span = sampled().max().unwrap_or(0) - sampled().min().unwrap_or(0);
        let (loc, origin, new_sectors) = (inst.loc, index.origin, new_sectors as f64);
        let lanes = self.active_lanes as f64;
        let updates_float =
            kind == AccessKind::Atomic && self.kernel.ty(inst.accessed()[0]).is_float();
        // The model does not know how often data makes lanes meet, unless it is common to a row of them.
        let is_known = !origin.has_data || request.addresses <= MAX_ROWS;
        let turns = match updates_float && is_known {
            true => (lanes / request.addresses).max(1.0),
            false => 1.0,
        };
        self.trace.accesses.push(Access {
            memory,
            loc,
            kind,
            times,
            turns,
            request,
            new_sectors,
            span: span as f64 * unit as f64,
            loops,
            origin,
            revisits,
        });
        Some(L1_LATENCY + miss * if is_far { MEMORY_LATENCY } else { L2_LATENCY })
    }
}
