//! Finds a launch's facts, and builds the variant that relies on them.

use std::sync::OnceLock;

use gridlane_ir::abi::{Logs, WordLayout};
use gridlane_ir::analysis::interval::Interval;
use gridlane_ir::analysis::ranges::{self, Facts, Ranges};
use gridlane_ir::ir::*;
use gridlane_ir::passes::barriers::widen_barriers;
use gridlane_ir::passes::pipeline::{dump, run};
use gridlane_ir::passes::specialise::Constants;
use gridlane_ir::target::{DeviceInfo, Strategy};
use gridlane_ir::{Error, Result};
use serde::{Deserialize, Serialize};

use super::classes::Classifier;
use super::explanation::Scheduling;
use super::geometry::Groups;
use super::pipeline::{self, Optimising, Specialising};
use super::{Explanation, Key, Request, Source, Variant, guards};
use crate::gpu::{self, Items, Lowering, Schedule};
use crate::schedule::{self, Choice, Estimate, Scheduler};

/// The size of kernel past which the interior gets no copy of its own.
const MAX_SPLIT: usize = 4000;

/// A kernel with its constants fixed, and what it takes to find a launch's key. It does not depend on any size.
#[derive(Serialize, Deserialize)]
pub struct Specialised {
    pub constants: Constants,
    ir: Kernel,
    #[serde(skip)]
    definitions: OnceLock<HandleMap<Value, Expr>>,
    /// The contents of the buffers that follow the user's.
    tables: Vec<Vec<u8>>,
    /// The comparisons that a launch may decide, and those of them that are not on an item's position.
    guards: Vec<Value>,
    overflow_guards: Vec<Value>,
    /// Those of them that test for the edge of a view, if the kernel has tiles.
    edge_guards: Vec<Value>,
    classifier: Classifier,
}

impl Specialised {
    pub fn new(source: &Source, constants: Constants, info: &DeviceInfo) -> Result<Self> {
        let (ir, tables) = simplify(source, &constants, info)?;
        let definitions = ir.definitions();
        let mut overflow_guards = guards::of_overflow(&ir, &definitions);
        overflow_guards.extend(guards::of_copies(&ir, |copy| copy.is_short));
        let mut guards = overflow_guards.clone();
        // Elsewhere such a guard costs little, and deciding it would make more sizes into variants.
        if source.observes_group {
            guards.extend(guards::of_position(&ir, source.has_tiles));
        }
        let mut edge_guards = Vec::new();
        if source.has_tiles {
            edge_guards = guards::of_edges(&ir, &guards[overflow_guards.len()..]);
            edge_guards.extend(guards::of_copies(&ir, |copy| copy.is_whole));
            guards = [&overflow_guards[..], &edge_guards].concat();
        }
        Ok(Self {
            constants,
            edge_guards,
            classifier: Classifier::new(&ir, &definitions, source, &tables),
            definitions: definitions.into(),
            guards,
            overflow_guards,
            tables,
            ir,
        })
    }

    fn definitions(&self) -> &HandleMap<Value, Expr> {
        self.definitions.get_or_init(|| self.ir.definitions())
    }

    pub fn key(
        &self,
        source: &Source,
        info: &DeviceInfo,
        request: &Request,
        groups: &Groups,
    ) -> Key {
        if info.strategy == Strategy::Verbatim {
            return Key {
                has_partial_groups: true,
                ..Key::default()
            };
        }
        let counts = groups.counts();
        let ranges = self.ranges(source, request, groups, &counts);
        let mut key = Key {
            facts: self.facts(&ranges),
            large: self.large_buffers(request),
            has_partial_groups: !source.observes_group || groups.has_partial(),
            ..Key::default()
        };
        if info.strategy == Strategy::Host {
            return key;
        }
        key.assumptions = self
            .classifier
            .classify(source, info, request, groups, &ranges);
        key.choice = request.extent.choice.clone();
        key.mapped_atomics = self.mapped_atomics(request);
        if source.observes_group && groups.interior != counts {
            let is_worth_a_copy = !groups.interior.contains(&0) && self.ir.values.len() < MAX_SPLIT;
            let interior =
                is_worth_a_copy.then(|| self.ranges(source, request, groups, &groups.interior));
            key.interior = interior.map(|interior| self.facts(&interior));
            key.interior
                .take_if(|interior| *interior == key.facts && !key.has_partial_groups);
            // Edges are a small part of the work, and not worth a variant for each that is ragged.
            key.facts = ranges.facts(&self.ir, &self.overflow_guards);
        }
        key
    }

    /// Tiles are either all whole or all taken for ragged. Each combination of ragged edges would be a
    /// variant, and these kernels are the slowest to compile.
    fn facts(&self, ranges: &Ranges) -> Facts {
        let is_open = |&guard: &Value| ranges.of(guard).is_some_and(|it| it.single().is_none());
        match self.edge_guards.iter().any(is_open) {
            true => Facts {
                short_remainders: Default::default(),
                ..ranges.facts(&self.ir, &self.overflow_guards)
            },
            false => ranges.facts(&self.ir, &self.guards),
        }
    }

    /// The key that serves every launch of this one's class, since it knows nothing of the sizes.
    pub fn weakest_key(&self, launch: &Key) -> Key {
        let input = |input| match input {
            Input::LocalIndex(axis) => {
                Some(Interval::new(0, self.constants.workgroup[axis] as i128 - 1))
            }
            _ => None,
        };
        let ranges = ranges::analyse(&self.ir, self.definitions(), &input);
        Key {
            facts: ranges.facts(&self.ir, &self.guards),
            has_partial_groups: true,
            interior: None,
            assumptions: launch.assumptions.weakest(),
            ..launch.clone()
        }
    }

    /// Whether another variant could add a launch's floats in another order than its own does.
    pub fn orders_sums_by_key(&self, launch: &Key, info: &DeviceInfo) -> bool {
        // Coarsening adds a thread's own items first.
        let is_group_sum = |inst: &Inst| match inst.op {
            Op::Collective {
                scope: Scope::Workgroup,
                op: Collective::Reduce(Combine::Sum),
                ..
            } => self.ir.ty(inst.result()).is_float(),
            _ => false,
        };
        match info.strategy {
            // A small launch has the empty schedule.
            Strategy::Gpu if launch.assumptions.size.is_none() => false,
            Strategy::Gpu => self.ir.header.reassociate || self.ir.body.any(&is_group_sum),
            _ => self.ir.header.reassociate,
        }
    }

    /// The ranges in the first `within` groups along each axis.
    fn ranges(
        &self,
        source: &Source,
        request: &Request,
        groups: &Groups,
        within: &[u64],
    ) -> Ranges {
        let counts = groups.counts();
        let below = |end: u64| Some(Interval::new(0, i128::from(end) - 1));
        let input = |input| match input {
            Input::Param(index) => {
                let value =
                    Scalar::from_bits(self.ir.header.params[index].ty, request.words[index]);
                source.relevant()[index].then(|| Interval::exactly(value.as_int()))
            }
            Input::GlobalIndex(axis) => {
                below(groups.range[axis].min(within[axis] * groups.workgroup[axis] as u64))
            }
            Input::LocalIndex(axis) => below(groups.workgroup[axis] as u64),
            Input::GroupIndex(axis) => below(within[axis]),
            Input::RangeShape(axis) => Some(Interval::exactly(groups.range[axis].into())),
            Input::GroupCount(axis) => Some(Interval::exactly(counts[axis].into())),
            _ => None,
        };
        ranges::analyse(&self.ir, self.definitions(), &input)
    }

    fn large_buffers(&self, request: &Request) -> HandleSet<MemoryId> {
        let mut large = HandleSet::default();
        self.ir.body.walk(&mut |inst| {
            if let Some((memory, _)) = inst.op.access()
                && let Space::Global { buffer, .. } = self.ir.header.memories[memory].space
                && let Some(span) = request.spans.get(buffer)
                && span / self.ir.ty(inst.accessed()[0]).bytes() > MAX_NARROW
            {
                large.insert(memory);
            }
        });
        large
    }

    fn mapped_atomics(&self, request: &Request) -> Vec<usize> {
        let mut buffers = Vec::new();
        self.ir.body.walk(&mut |inst| {
            if let Op::Atomic { memory, .. } = inst.op
                && let Space::Global { buffer, .. } = self.ir.header.memories[memory].space
                && request.mapped.get(buffer) == Some(&true)
            {
                buffers.push(buffer);
            }
        });
        buffers
    }

    pub fn build(&self, source: &Source, key: &Key, info: &DeviceInfo) -> Result<Variant> {
        let mut kernel = self.build_code(source, key, info)?;
        kernel.tables.clone_from(&self.tables);
        kernel.mapped_atomics.clone_from(&key.mapped_atomics);
        Ok(kernel)
    }

    /// The schedules that the search meets, the chosen one first, each with the model's estimate.
    pub fn schedules(&self, key: &Key, info: &DeviceInfo) -> Vec<(Schedule, Estimate)> {
        let (ir, interior) = self.optimise_both(key, info);
        let candidates = Scheduler::new(&ir, self.items(key, interior.as_ref(), info)).shortlist();
        candidates
            .into_iter()
            .map(|it| (it.schedule, it.estimate))
            .collect()
    }

    fn build_code(&self, source: &Source, key: &Key, info: &DeviceInfo) -> Result<Variant> {
        let (ir, interior) = self.optimise_both(key, info);
        let mut explanation = Explanation::new(&source.ir, &ir, interior.as_ref());
        if info.strategy != Strategy::Gpu {
            validate(&ir)?;
            let workgroup = self.constants.workgroup.clone();
            return Ok(Variant::of_items(
                ir,
                workgroup,
                key.has_partial_groups,
                info,
                explanation,
            ));
        }

        let items = self.items(key, interior.as_ref(), info);
        let scheduler = Scheduler::new(&ir, items);
        let (baseline, chosen) = (scheduler.baseline(), scheduler.choose(&key.choice));
        let mut cx = Lowering::new(&ir, items, &chosen.schedule);
        let (advice, logs) = (
            schedule::advise(&ir, &chosen.kernel, &cx),
            Logs::of(&chosen.kernel),
        );
        let Ok(lowered) = run(&gpu::pipeline::finishing(), chosen.kernel, &mut cx);
        validate(&lowered)?;
        // Collectives add some shared memory of their own.
        check_shared(&lowered.header, info)?;
        let scheduling = Scheduling {
            schedule: chosen.schedule.clone(),
            is_asked_for: key.choice != Choice::Best,
            estimates: key
                .assumptions
                .size
                .as_ref()
                .map(|_| [baseline, chosen.estimate]),
            advice,
        };
        explanation.lowered(scheduling, &lowered);
        let resident =
            gpu::resident_groups(&lowered, &cx).unwrap_or(chosen.estimate.resident_groups);
        Ok(Variant::of_threads(
            lowered,
            logs,
            resident,
            &cx,
            explanation,
        ))
    }

    fn items<'a>(
        &'a self,
        key: &'a Key,
        interior: Option<&'a Kernel>,
        info: &'a DeviceInfo,
    ) -> Items<'a> {
        Items {
            workgroup: &self.constants.workgroup,
            has_partial_groups: key.has_partial_groups,
            interior,
            assumptions: &key.assumptions,
            info,
        }
    }

    /// The kernel for any group, and the interior's copy if it has one.
    fn optimise_both(&self, key: &Key, info: &DeviceInfo) -> (Kernel, Option<Kernel>) {
        if info.strategy == Strategy::Verbatim {
            return (self.ir.clone(), None);
        }
        let optimise = |facts, has_partial_groups: bool| {
            let mut ir = self.ir.clone();
            for &(label, trips) in key.assumptions.size.iter().flat_map(|size| &size.trips) {
                ir.labels[label].expected_trips = Some(trips);
            }
            let full_groups = (!has_partial_groups).then_some(&self.constants.workgroup[..]);
            let mut cx = Optimising {
                facts: Facts::clone(facts),
                large: &key.large,
                full_groups,
            };
            let Ok(ir) = run(&pipeline::optimising(), ir, &mut cx);
            let Ok(ir) = run(&pipeline::sharing(), ir, &mut { info.strategy });
            ir
        };
        let interior = key.interior.as_ref().map(|facts| optimise(facts, false));
        (optimise(&key.facts, key.has_partial_groups), interior)
    }
}

/// What the passes make of a kernel once its constants are fixed, and the contents of its tables.
fn simplify(
    source: &Source,
    constants: &Constants,
    info: &DeviceInfo,
) -> Result<(Kernel, Vec<Vec<u8>>)> {
    source.check_features(info)?;
    dump("lowering", &source.ir);
    let stages = pipeline::specialising();
    let (first, rest) = stages.split_at(1);
    let mut cx = Specialising {
        constants,
        has_registers: info.strategy == Strategy::Gpu,
        tables: Vec::new(),
    };
    let mut ir = run(first, widen_barriers(&source.ir, info)?, &mut cx)?;
    check_shared(&ir.header, info)?;
    if info.strategy != Strategy::Verbatim {
        ir = run(rest, ir, &mut cx)?;
    }
    check_arguments(&ir.header, info)?;
    Ok((ir, cx.tables))
}

fn check_shared(header: &Header, info: &DeviceInfo) -> Result<()> {
    check_size(
        "shared memory",
        header.shared_bytes(),
        info.limits.shared_bytes.into(),
        header,
        info,
    )
}

fn check_arguments(header: &Header, info: &DeviceInfo) -> Result<()> {
    // The two logs may take a pointer each.
    let words = header.buffers().count() + 2 + WordLayout::of(header).count();
    check_size(
        "arguments",
        8 * words as u128,
        info.limits.argument_bytes as u128,
        header,
        info,
    )
}

fn check_size(
    what: &str,
    requested: u128,
    limit: u128,
    header: &Header,
    info: &DeviceInfo,
) -> Result<()> {
    if requested <= limit {
        return Ok(());
    }
    let what = format!(
        "the size in bytes of the {what} of kernel `{}` on {info}",
        header.name
    );
    Err(Error::limit(what, requested, limit))
}
