//! Thread coarsening: makes one thread run several work-items, its *replicas*, in lockstep.
//!
//! ```text
//! v0 = global_index 0              v0 = first            v3 = first + 1
//! v1 = load m0[v0]           =>    v1 = load m0[v0]      v4 = load m0[v3]
//! v2 = load m1[v9]                 v2 = load m1[v9]      ; uniform, so once
//! ```
//!
//! An instruction is written once for each class of replicas that agree on its value, as
//! [`Uniformity`] tells. Likewise a branch or a loop is written once for each class that agrees on
//! its control, and goes on with only those replicas. Replicas mostly do agree at a guard, so a branch
//! that is worth it gets a fast path on which all of them take it together. A loop that
//! [may stop early](Hints::may_stop_early) runs for them all, for as long as the shortest would.
//!
//! Items that do not synchronise may run in any order, and those that do are all in one thread's
//! lockstep or wait at the same barriers as before. Private memory is not replicated, so a kernel with
//! any is left alone.

mod divergent;
mod neighbours;
mod updates;

use gridlane_ir::analysis::loops::Loop;
use gridlane_ir::analysis::uniformity::{Loads, Uniformity, Variation};
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::one;

use super::grid::Grid;

/// Coarsens a kernel. It gives `None` if replicas that part would each need a barrier.
pub fn coarsen(source: &Kernel, grid: &Grid<'_>, combines_updates: bool) -> Option<Kernel> {
    let mut b = Builder::folding(Header {
        rank: 3,
        ..source.header.clone()
    });
    let replicas: Vec<usize> = (0..grid.mapping.replicas()).collect();
    let mut coarsen = Coarsen {
        source,
        grid,
        uniformity: Uniformity::new(source, Loads::Merged),
        group: grid.group(&mut b),
        definitions: source.definitions(),
        unused_updates: combines_updates.then(|| updates::unused(source)),
        b,
        values: vec![HandleMap::new(); replicas.len()],
        targets: HandleMap::new(),
        chosen_inputs: HandleSet::default(),
        is_possible: true,
    };
    coarsen.workgroups(&replicas);
    let is_futile = coarsen
        .unused_updates
        .as_ref()
        .is_some_and(|it| it.is_empty() || replicas.len() == 1);
    (coarsen.is_possible && !is_futile).then(|| coarsen.b.finish())
}

/// What a construct hands over: for each value of the source, one for each of these classes.
type Slots = Vec<(Value, Vec<Vec<usize>>)>;

struct Coarsen<'a> {
    source: &'a Kernel,
    grid: &'a Grid<'a>,
    uniformity: Uniformity,
    b: Builder,
    definitions: HandleMap<Value, Expr>,
    /// The position of the workgroup at hand.
    group: Values,
    /// If updates are to be combined, the atomics whose results nothing reads.
    unused_updates: Option<HandleSet<InstId>>,
    /// For each replica, what stands for each value of the source.
    values: Vec<HandleMap<Value, Value>>,
    targets: HandleMap<Label, (Label, Slots)>,
    /// The inputs that a loop over replicas has already given their values.
    chosen_inputs: HandleSet<Value>,
    is_possible: bool,
}

impl Coarsen<'_> {
    /// Writes the kernel, in a loop over the native group's workgroups if it is persistent.
    fn workgroups(&mut self, replicas: &[usize]) {
        let (grid, source) = (self.grid, self.source);
        let Some(groups) = grid.mapping.persistent else {
            self.inline(&source.body, replicas, &Slots::new());
            return;
        };
        let rank = grid.mapping.tile.len();
        let counts: Values = (0..rank)
            .map(|axis| grid.count(&mut self.b, axis))
            .collect();
        let total = counts[1..]
            .iter()
            .fold(counts[0], |all, &count| self.b.mul(all, count));
        let (first, number) = (grid.native(&mut self.b, 0), self.b.fresh(grid.position));
        let expected_trips = Some(grid.expected_groups.div_ceil(groups.into()) as u32);
        let label = self.b.label_with(Hints {
            expected_trips,
            unroll: Unroll::By(1),
            ..Hints::FINITE
        });

        self.b.open();
        let done = self.b.compare(CompareOp::Le, total, number);
        self.b.break_if(done, label);
        self.group = grid.unravel(&mut self.b, number, rank);
        self.inline(&source.body, replicas, &Slots::new());
        // The next workgroup reuses the shared memory.
        if source
            .body
            .any(&|inst| inst.op.sync_scope() == Some(Scope::Workgroup))
        {
            self.b.barrier();
        }
        let next = self.b.binary_imm(BinaryOp::Add, number, groups);
        let body = self.b.close([next]);
        self.b.push(
            Op::Loop {
                label,
                params: one(number),
                init: one(first),
                body,
            },
            &[],
        );
    }

    /// Groups the replicas that cannot differ in something which varies like this.
    fn classes(&self, replicas: &[usize], variation: Variation) -> Vec<Vec<usize>> {
        let mapping = self.grid.mapping;
        let agree = |a, b| {
            (0..mapping.tile.len()).all(|axis| {
                !variation.along(axis) || mapping.coordinate(a, axis) == mapping.coordinate(b, axis)
            })
        };
        let mut classes: Vec<Vec<usize>> = Vec::new();
        for &replica in replicas {
            match classes.iter_mut().find(|class| agree(class[0], replica)) {
                Some(class) => class.push(replica),
                None => classes.push(vec![replica]),
            }
        }
        classes
    }

    fn slots(&self, receivers: &[Value], replicas: &[usize]) -> Slots {
        receivers
            .iter()
            .map(|&value| (value, self.classes(replicas, self.uniformity.of(value))))
            .collect()
    }

    fn types(&self, slots: &Slots) -> Vec<Type> {
        slots
            .iter()
            .flat_map(|(value, classes)| classes.iter().map(|_| self.source.ty(*value)))
            .collect()
    }

    /// What the replicas hand to the slots, given the source's values.
    fn send(&self, values: &[Value], slots: &Slots) -> Values {
        let sent = values.iter().zip(slots);
        sent.flat_map(|(&value, (_, classes))| {
            classes
                .iter()
                .map(move |class| self.values[class[0]][value])
        })
        .collect()
    }

    fn receive(&mut self, slots: &Slots, new: &[Value]) {
        let classes = slots
            .iter()
            .flat_map(|(old, classes)| classes.iter().map(move |class| (*old, class)));
        for ((old, class), &new) in classes.zip(new) {
            self.bind(class, old, new);
        }
    }

    fn bind(&mut self, replicas: &[usize], old: Value, new: Value) {
        for &replica in replicas {
            self.values[replica].insert(old, new);
        }
    }

    fn inline(&mut self, region: &Region, replicas: &[usize], yields_to: &Slots) -> Values {
        for inst in &region.insts {
            self.b.loc = inst.loc;
            self.inst(inst, replicas);
        }
        let Some(target) = region.exit.target else {
            return self.send(&region.exit.values, yields_to);
        };
        let (label, slots) = &self.targets[target];
        self.b
            .break_to(*label, self.send(&region.exit.values, slots));
        Values::new()
    }

    fn region(&mut self, region: &Region, replicas: &[usize], yields_to: &Slots) -> Region {
        self.b.open();
        let values = self.inline(region, replicas, yields_to);
        self.b.close(values)
    }

    fn inst(&mut self, inst: &Inst, replicas: &[usize]) {
        let classes = match inst.op {
            Op::If { cond, .. } => self.by_value(replicas, cond),
            Op::Loop { .. } if let Some(bound) = self.optional_bound(inst) => {
                return self.up_to_shortest(inst, bound, replicas);
            }
            Op::Block { label, .. } | Op::Loop { label, .. } => {
                self.classes(replicas, self.uniformity.exits(label))
            }
            _ => return self.leaf(inst, replicas),
        };
        if classes.len() == 1 {
            return self.construct(inst, replicas);
        }
        self.is_possible &= !inst.any(&|inner| inner.op.sync_scope() == Some(Scope::Workgroup));
        match &inst.op {
            // A subgroup's threads might not all take the same path.
            _ if inst.any(&|inner| inner.op.synchronizes()) => {
                classes.iter().for_each(|class| self.construct(inst, class))
            }
            Op::If { cond, then, .. } if self.gains_from_lockstep(then) => {
                self.with_fast_path(inst, *cond, then, replicas, &classes)
            }
            Op::Loop { label, .. } if self.source.labels[*label].unroll == Unroll::By(1) => {
                self.divergent(inst, &classes)
            }
            _ => classes.iter().for_each(|class| self.construct(inst, class)),
        }
    }

    /// Groups the replicas that cannot differ in a condition.
    fn by_value(&self, replicas: &[usize], cond: Value) -> Vec<Vec<usize>> {
        let own = |&replica: &usize| self.values[replica][cond];
        match replicas
            .iter()
            .all(|replica| own(replica) == own(&replicas[0]))
        {
            true => vec![replicas.to_vec()],
            false => self.classes(replicas, self.uniformity.of(cond)),
        }
    }

    /// The bound of a loop that may stop early, if it is from outside and nothing else ends the loop.
    fn optional_bound(&self, inst: &Inst) -> Option<Value> {
        let of_loop = Loop::of(inst, self.source, &self.definitions)
            .filter(|it| it.hints().may_stop_early)?;
        let exit = of_loop.counted_exit()?;
        let is_outside = !of_loop
            .body
            .insts
            .iter()
            .any(|it| it.results.contains(&exit.bound));
        (is_outside && !of_loop.has_other_exits(&exit) && inst.escapes().is_empty())
            .then_some(exit.bound)
    }

    fn up_to_shortest(&mut self, inst: &Inst, bound: Value, replicas: &[usize]) {
        let own: Values = replicas
            .iter()
            .map(|&replica| self.values[replica][bound])
            .collect();
        let mut distinct = own.clone();
        distinct.sort();
        distinct.dedup();
        let least = distinct[1..].iter().fold(distinct[0], |least, &next| {
            self.b.binary(BinaryOp::Min, least, next)
        });
        self.bind(replicas, bound, least);
        self.construct(inst, replicas);
        for (&replica, own) in replicas.iter().zip(own) {
            self.bind(&[replica], bound, own);
        }
    }

    /// Writes a construct for replicas that agree on its control.
    fn construct(&mut self, inst: &Inst, replicas: &[usize]) {
        let results = self.slots(&inst.results, replicas);
        let hints = inst.op.label().map(|old| self.source.labels[old]);
        let label = self.b.label_with(hints.unwrap_or_default());
        if let Some(old) = inst.op.label() {
            self.targets.insert(old, (label, results.clone()));
        }
        let op = match &inst.op {
            Op::If {
                cond,
                then,
                otherwise,
            } => Op::If {
                cond: self.values[replicas[0]][*cond],
                then: self.region(then, replicas, &results),
                otherwise: self.region(otherwise, replicas, &results),
            },
            Op::Loop {
                params, init, body, ..
            } => {
                let state = self.slots(params, replicas);
                let init = self.send(init, &state);
                let params: Values = self
                    .types(&state)
                    .into_iter()
                    .map(|ty| self.b.fresh(ty))
                    .collect();
                self.receive(&state, &params);
                Op::Loop {
                    label,
                    params,
                    init,
                    body: self.region(body, replicas, &state),
                }
            }
            op => Op::Block {
                label,
                body: self.region(op.regions()[0], replicas, &results),
            },
        };
        let new = self.b.push(op, &self.types(&results));
        self.receive(&results, &new);
    }

    /// Whether running a region for all replicas at once may merge or overlap its global accesses.
    fn gains_from_lockstep(&self, region: &Region) -> bool {
        let mut accesses = 0;
        region.walk(&mut |inst| {
            if let Some((memory, _)) = inst.op.access() {
                accesses += usize::from(self.source.header.memories[memory].is_global());
            }
        });
        accesses >= 2 - usize::from(self.grid.mapping.adjacent)
    }

    fn with_fast_path(
        &mut self,
        inst: &Inst,
        cond: Value,
        then: &Region,
        replicas: &[usize],
        classes: &[Vec<usize>],
    ) {
        let conds: Vec<Value> = classes
            .iter()
            .map(|class| self.values[class[0]][cond])
            .collect();
        let all = conds[1..]
            .iter()
            .fold(conds[0], |all, &cond| self.b.and(all, cond));
        let results = self.slots(&inst.results, replicas);
        let together = self.region(then, replicas, &results);
        self.b.open();
        self.divergent(inst, classes);
        let divergent = self.b.close(self.send(&inst.results, &results));
        let new = self.b.push(
            Op::If {
                cond: all,
                then: together,
                otherwise: divergent,
            },
            &self.types(&results),
        );
        self.receive(&results, &new);
    }

    fn leaf(&mut self, inst: &Inst, replicas: &[usize]) {
        let of_all = |values: &[Value]| {
            values.iter().fold(Variation::UNIFORM, |all, &value| {
                all | self.uniformity.of(value)
            })
        };
        let variation = match &inst.op {
            Op::Collective {
                scope: Scope::Workgroup,
                op: Collective::Reduce(combine),
                operands,
            } => {
                let parts: Vec<Value> = replicas
                    .iter()
                    .map(|&replica| self.values[replica][operands[0]])
                    .collect();
                let own = parts[1..].iter().fold(parts[0], |all, &part| {
                    self.b.binary(combine.binary(), all, part)
                });
                let total =
                    self.b
                        .collective(Scope::Workgroup, Collective::Reduce(*combine), &[own]);
                return self.bind(replicas, inst.result(), total);
            }
            Op::Atomic { .. }
                if self
                    .unused_updates
                    .as_ref()
                    .is_some_and(|it| it.contains(inst.id)) =>
            {
                return self.combined_updates(inst, replicas);
            }
            Op::Eval(_) if self.chosen_inputs.contains(inst.result()) => return,
            Op::Eval(_) | Op::Load { .. } => of_all(&inst.results),
            // Replicas that store the same value to the same place need only one of them to do it.
            Op::Store { .. } => of_all(&inst.op.operands()),
            Op::Barrier | Op::SubgroupBarrier | Op::Allocate { .. } => Variation::UNIFORM,
            // Replicas that agree on whether they fault need only one of them to report it.
            Op::Fault { ok, .. } => self.uniformity.of(*ok),
            _ => Variation::ANY,
        };
        let types: Vec<Type> = inst
            .results
            .iter()
            .map(|&result| self.source.ty(result))
            .collect();
        for class in self.classes(replicas, variation) {
            let mut op = inst.op.clone();
            op.operands_mut()
                .into_iter()
                .for_each(|operand| *operand = self.values[class[0]][*operand]);
            let new = match op {
                Op::Eval(Expr::Input(input)) => {
                    one(self.grid.input(&mut self.b, input, class[0], &self.group))
                }
                Op::Eval(expr) => one(neighbours::eval(&mut self.b, expr, self.grid.divisors)),
                op => self.b.push(op, &types),
            };
            for (&old, new) in inst.results.iter().zip(new) {
                self.bind(&class, old, new);
            }
        }
    }
}
