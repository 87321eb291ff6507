//! The launch, the device and the schedule that a case's `; with:` line describes.

use std::collections::BTreeSet;

use gridlane_codegen::compile::pipeline::{self, Optimising, Specialising};
use gridlane_codegen::gpu::{self, Assumptions, ExtentClass, Items, Lowering, Schedule, Size};
use gridlane_ir::analysis::interval::Interval;
use gridlane_ir::analysis::ranges::{self, Facts};
use gridlane_ir::ir::*;
use gridlane_ir::passes::pipeline::Stage;
use gridlane_ir::passes::specialise::Constants;
use gridlane_ir::target::{DeviceInfo, DeviceKind, MatrixUnit, Strategy};

pub fn pass_names() -> BTreeSet<&'static str> {
    let mut names = BTreeSet::new();
    names.extend(pipeline::specialising().map(|it| it.name));
    names.extend(pipeline::optimising().map(|it| it.name));
    names.extend(pipeline::sharing().map(|it| it.name));
    names.extend(gpu::pipeline::scheduling().map(|it| it.name));
    names.extend(gpu::pipeline::finishing().map(|it| it.name));
    names
}

pub struct Setting<'a> {
    /// The passes that put the kernel into the form that the tested one takes.
    first: Vec<&'a str>,
    constants: Constants,
    range: Vec<usize>,
    large: HandleSet<MemoryId>,
    has_partial_groups: bool,
    assumptions: Assumptions,
    schedule: Schedule,
    info: DeviceInfo,
}

impl<'a> Setting<'a> {
    pub fn parse(case: &'a str, kernel: &Kernel) -> Self {
        let workgroup = [1, 1, 32][3 - kernel.header.rank..].to_vec();
        let mut this = Self {
            first: Vec::new(),
            range: workgroup.clone(),
            large: HandleSet::default(),
            has_partial_groups: false,
            assumptions: Assumptions {
                short_axes: true,
                size: Some(Size {
                    items: 1 << 20,
                    is_short: true,
                    trips: Vec::new(),
                    least_extents: Some(vec![1 << 10; kernel.header.rank]),
                    small: Vec::new(),
                }),
                ..Assumptions::default()
            },
            schedule: Schedule::empty(&workgroup),
            info: DeviceInfo::new("test", "a GPU", DeviceKind::Interpreter),
            constants: Constants {
                workgroup,
                subgroup_size: 32,
                params: vec![None; kernel.header.params.len()],
            },
        };
        this.info.subgroup_size = 32;
        let lines = case.lines().filter_map(|line| line.strip_prefix("; with:"));
        for setting in lines.flat_map(|line| line.split(',')) {
            this.set(&setting.split_whitespace().collect::<Vec<_>>());
        }
        this
    }

    fn set(&mut self, words: &[&'a str]) {
        let numbers: Vec<usize> = words.iter().filter_map(|it| it.parse().ok()).collect();
        let (schedule, assumptions) = (&mut self.schedule, &mut self.assumptions);
        match (words[0], &numbers[..]) {
            ("first", _) => self.first.extend(&words[1..]),
            ("workgroup", _) => {
                (self.constants.workgroup, schedule.mapping.tile) = (numbers.clone(), numbers)
            }
            ("range", _) => self.range = numbers,
            ("param", &[index, value]) => self.constants.params[index] = Some(value as u64),
            ("large", &[memory]) => _ = self.large.insert(MemoryId::new(memory)),
            ("partial", []) => self.has_partial_groups = true,
            ("aligned", []) => assumptions.aligned = true,
            ("free", []) => assumptions.extents = Some(vec![ExtentClass::LONG; self.range.len()]),
            ("small", &[memory, bytes]) => {
                let size = assumptions.size.as_mut().unwrap();
                size.small.push((MemoryId::new(memory), bytes as u64));
            }
            ("multiple", &[param, divisor]) => {
                assumptions.divisors.resize(param + 1, 1);
                assumptions.divisors[param] = divisor as u64;
            }
            ("overlap", []) => schedule.overlaps_edges = true,
            ("tables", []) => schedule.caches_tables = true,
            ("runs", []) => schedule.combines_runs = true,
            ("broadcasts", []) => schedule.reduces_broadcasts = true,
            ("ampere", []) => self.info.matrix_unit = Some(MatrixUnit::Ampere),
            ("hopper", []) => self.info.matrix_unit = Some(MatrixUnit::Hopper),
            ("nvidia", []) => self.info.target = "sm_90".into(),
            ("engine", []) => self.info.has_copy_engine = true,
            ("vectors", []) => self.info.has_vector_updates = true,
            ("shared", &[bytes]) => self.info.limits.shared_bytes = bytes as u64,
            ("factors", _) => schedule.mapping.factors = numbers,
            ("adjacent", []) => schedule.mapping.adjacent = true,
            ("lanes", &[lanes]) => schedule.mapping.lanes = lanes,
            ("persistent", &[groups]) => schedule.mapping.persistent = Some(groups as u32),
            ("jam", &[factor]) => schedule.jam = factor as u32,
            ("stage", &[depth]) => schedule.stage = Some(depth as u32),
            ("unroll", &[factor]) => schedule.unroll = factor as u32,
            ("peel", []) => schedule.peels_edges = true,
            ("combine", []) => schedule.combines_updates = true,
            ("privatise", []) => schedule.privatises = true,
            ("aggregate", []) => schedule.aggregates = true,
            _ => panic!("no such setting: {words:?}"),
        }
    }

    /// Gives the kernel as the pass gets it, and what the pass makes of it.
    pub fn run(&self, pass: &str, kernel: Kernel) -> (Kernel, Option<Kernel>) {
        let items = Items {
            workgroup: &self.constants.workgroup,
            has_partial_groups: self.has_partial_groups,
            interior: None,
            assumptions: &self.assumptions,
            info: &self.info,
        };
        let mut lowering = Lowering::new(&kernel, items, &self.schedule);
        let mut optimising = Optimising {
            facts: self.facts(&kernel),
            large: &self.large,
            full_groups: (!self.has_partial_groups).then_some(items.workgroup),
        };
        let mut apply = |pass, kernel: &Kernel| {
            let mut specialising = Specialising {
                constants: &self.constants,
                has_registers: true,
                tables: Vec::new(),
            };
            run_named(&pipeline::specialising(), pass, kernel, &mut specialising)
                .or_else(|| run_named(&pipeline::optimising(), pass, kernel, &mut optimising))
                .or_else(|| run_named(&pipeline::sharing(), pass, kernel, &mut Strategy::Gpu))
                .or_else(|| run_named(&gpu::pipeline::scheduling(), pass, kernel, &mut lowering))
                .or_else(|| run_named(&gpu::pipeline::finishing(), pass, kernel, &mut lowering))
                .unwrap_or_else(|| panic!("no such pass: {pass}"))
        };
        let input = self
            .first
            .iter()
            .fold(kernel.clone(), |kernel, pass| apply(pass, &kernel).unwrap());
        let output = apply(pass, &input);
        (input, output)
    }

    fn facts(&self, kernel: &Kernel) -> Facts {
        let input = |input| match input {
            Input::Param(index) => {
                self.constants.params[index].map(|it| Interval::exactly(it.into()))
            }
            Input::GlobalIndex(axis) => Some(Interval::new(0, self.range[axis] as i128 - 1)),
            _ => None,
        };
        ranges::analyse(kernel, &kernel.definitions(), &input).facts(kernel, &[])
    }
}

/// Gives nothing if the list has no such pass, and no kernel if the pass refuses.
fn run_named<C, E>(
    stages: &[Stage<C, E>],
    pass: &str,
    kernel: &Kernel,
    cx: &mut C,
) -> Option<Option<Kernel>> {
    let stage = stages.iter().find(|stage| stage.name == pass)?;
    Some(stage.run(kernel.clone(), cx).ok())
}
