//! Sorts a launch on a GPU into the classes by which its variant is keyed.

use gridlane_ir::abi::WordLayout;
use gridlane_ir::analysis::def_use::{DefUse, params_among};
use gridlane_ir::analysis::loops::{Induction, Loop};
use gridlane_ir::analysis::ranges::Ranges;
use gridlane_ir::ir::*;
use gridlane_ir::target::{DeviceInfo, VECTOR_BYTES};
use gridlane_ir::tile::copy::Copy;
use serde::{Deserialize, Serialize};

use super::{Groups, Request, Source};
use crate::gpu::{Assumptions, ExtentClass, Size, atomics, lookup_tables};
use crate::schedule::Choice;

/// The least trip count of each class of them, and the count that stands for it.
const TRIP_CLASSES: [(u64, u32); 5] = [(512, 2048), (64, 128), (16, 27), (4, 7), (0, 2)];
const SHORT_TRIPS: u32 = 3;
/// An item with this many iterations takes long enough to matter, however few items there are.
const LONG_ITEM: u64 = 512;
/// The extents that an axis may be known to reach.
const LEAST_EXTENTS: [usize; 5] = [1024, 256, 128, 32, 9];
/// The sizes of the memories that a group may keep a copy of.
const SMALL_SIZES: [u64; 3] = [1 << 10, 8 << 10, 32 << 10];

/// What of a kernel bears on its classes.
#[derive(Serialize, Deserialize)]
pub struct Classifier {
    /// For each parameter, what must divide it for the accesses to be aligned as vectors.
    divisors: Vec<u64>,
    layout: WordLayout,
    /// The parameters that it divides by.
    dividers: Vec<usize>,
    /// How many elements of its smallest type fill a vector.
    vector_len: u64,
    /// Each loop, before those within it.
    loops: Vec<LoopBounds>,
    /// The memories that are only updated, and the tables that data indexes.
    copyable: Vec<(MemoryId, Length)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Length {
    /// That of this buffer of the launch.
    OfBuffer(usize),
    Bytes(u64),
}

#[derive(Serialize, Deserialize)]
struct LoopBounds {
    label: Label,
    /// The loop around it, by its position.
    parent: Option<usize>,
    /// The counter and its bound, and whether that is included.
    counted: Option<(Induction, Value, bool)>,
}

impl Classifier {
    /// `constants` are the contents of the last buffers.
    pub fn new(
        kernel: &Kernel,
        definitions: &HandleMap<Value, Expr>,
        source: &Source,
        constants: &[Vec<u8>],
    ) -> Self {
        let mut loops = Vec::new();
        list_loops(&kernel.body, None, kernel, definitions, &mut loops);
        let first_constant = kernel.header.buffers().count() - constants.len();
        let with_length = |memory| {
            let buffer = kernel.header.buffers().position(|(id, _)| id == memory)?;
            Some(match buffer.checked_sub(first_constant) {
                Some(constant) => (memory, Length::Bytes(constants[constant].len() as u64)),
                None => (memory, Length::OfBuffer(buffer)),
            })
        };
        let updated = atomics::blind_updates(kernel).into_iter();
        let copyable = updated
            .map(|updates| updates[0].memory)
            .chain(lookup_tables(kernel));
        let (divisors, vector_len) = divisors(kernel, definitions, source);
        Self {
            divisors,
            dividers: dividers(kernel, source),
            layout: WordLayout::of(&kernel.header),
            vector_len,
            loops,
            copyable: copyable.filter_map(with_length).collect(),
        }
    }

    pub fn classify(
        &self,
        source: &Source,
        info: &DeviceInfo,
        request: &Request,
        groups: &Groups,
        ranges: &Ranges,
    ) -> Assumptions {
        let size = self
            .size(source, info, request, groups, ranges)
            .filter(|_| !source.has_tiles && request.extent.choice != Choice::AnySize);
        let (is_round, divisors) = self.divisors(source, request, groups, size.is_some());
        let class = |(axis, &extent): (usize, &u64)| match axis {
            0 if size.is_none() || groups.range.len() == 1 || extent > 8 => ExtentClass::LONG,
            _ => ExtentClass::of(extent, size.is_some()),
        };
        Assumptions {
            aligned: request.aligned,
            is_round,
            divisors,
            short_axes: groups.range.iter().all(|&extent| extent <= MAX_NARROW),
            extents: is_free(source, groups)
                .then(|| groups.range.iter().enumerate().map(class).collect()),
            size,
        }
    }

    /// Whether the launch keeps vectors aligned, and what divides each of its words.
    fn divisors(
        &self,
        source: &Source,
        request: &Request,
        groups: &Groups,
        is_large: bool,
    ) -> (bool, Vec<u64>) {
        let holding = |(&divisor, word): (&u64, &u64)| {
            if word.is_multiple_of(divisor) {
                divisor
            } else {
                1
            }
        };
        let mut divisors: Vec<u64> = self
            .divisors
            .iter()
            .zip(&request.words)
            .map(holding)
            .collect();
        // All or none, so that the sizes' remainders make two variants at most. Tiles move in
        // vectors under any schedule, and each matrix's do whatever the others' strides are.
        let is_round =
            request.aligned && (source.has_tiles || is_large && divisors == self.divisors);
        if !is_round {
            divisors.fill(1);
        }
        // So do the dividers, apart from the rest.
        let multiple = self.vector_len.max(4);
        let is_whole = |&param: &usize| {
            let word = request.words[param];
            (1..=MAX_NARROW).contains(&word) && word.is_multiple_of(multiple)
        };
        let are_whole = is_large && self.dividers.iter().all(is_whole);
        for &param in &self.dividers {
            divisors[param] = if are_whole { multiple } else { 1 };
        }
        // A thread's items then pass the range's end together. Along other axes that matters only to dividers.
        divisors.resize(self.layout.range(), 1);
        divisors.extend(groups.range.iter().enumerate().map(|(axis, &extent)| {
            let matters = axis + 1 == groups.range.len() || are_whole && !self.dividers.is_empty();
            let is_whole = is_large && is_free(source, groups) && extent.is_multiple_of(multiple);
            if matters && is_whole { multiple } else { 1 }
        }));
        (is_round, divisors)
    }

    fn size(
        &self,
        source: &Source,
        info: &DeviceInfo,
        request: &Request,
        groups: &Groups,
        ranges: &Ranges,
    ) -> Option<Size> {
        let items: u64 = groups.range.iter().product();
        let trips: Vec<Option<u64>> = self.loops.iter().map(|it| it.trips(ranges)).collect();
        let mut iterations = Vec::new();
        for (bounds, trips) in self.loops.iter().zip(&trips) {
            let outer = bounds.parent.map_or(1, |parent| iterations[parent]);
            iterations.push(
                trips
                    .unwrap_or(Hints::default().trips().into())
                    .saturating_mul(outer),
            );
        }
        let longest = iterations.into_iter().fold(1, u64::max);
        if items.saturating_mul(longest) < info.saturation && longest < LONG_ITEM {
            return None;
        }

        let class = |(bounds, own): (&LoopBounds, &Option<u64>)| match (own, bounds.parent) {
            (Some(own), _) => Some((bounds.label, trip_class(*own))),
            // Where data decides the lengths of two loops, the inner one is mostly short.
            (None, Some(parent)) if trips[parent].is_none() => Some((bounds.label, SHORT_TRIPS)),
            (None, _) => None,
        };
        let small = |&(memory, length): &(MemoryId, Length)| {
            let bound = |bytes| SMALL_SIZES.into_iter().find(|&bound| bytes <= bound);
            let bytes = match length {
                Length::OfBuffer(buffer) => bound(request.spans[buffer])?,
                Length::Bytes(bytes) => bound(bytes).map(|_| bytes)?,
            };
            Some((memory, bytes))
        };
        let least = |&extent: &u64| {
            let mut classes = LEAST_EXTENTS.into_iter();
            classes.find(|&least| extent >= least as u64).unwrap_or(1)
        };
        Some(Size {
            items: self.item_class(items, info.saturation.clamp(1 << 12, 1 << 24)),
            is_short: items <= MAX_NARROW,
            trips: self.loops.iter().zip(&trips).filter_map(class).collect(),
            least_extents: is_free(source, groups)
                .then(|| groups.range.iter().map(least).collect()),
            small: self.copyable.iter().filter_map(small).collect(),
        })
    }

    /// The classes are eight times apart. Without loops, a schedule does not depend on them.
    fn item_class(&self, items: u64, saturation: u64) -> u64 {
        let bounds = [8 * saturation, saturation, saturation / 8, saturation / 64];
        match bounds.into_iter().position(|least| items >= least) {
            _ if self.loops.is_empty() => 32 * saturation,
            Some(class) => 3 * bounds[class],
            None => saturation / 256,
        }
    }
}

impl LoopBounds {
    /// About the most iterations, unless data decides.
    fn trips(&self, ranges: &Ranges) -> Option<u64> {
        let (counter, bound, is_inclusive) = self.counted?;
        let [start, step, bound] = [counter.start, counter.step, bound].map(|it| ranges.of(it));
        let (start, step, bound) = (start?, step?.single()?, bound?);
        let is_data = bound.single().is_none() && bound.hi >= i32::MAX.into();
        // Where both ends move, as a window's do, they move together.
        let distance = (bound.hi - start.hi).max(bound.lo - start.lo);
        let distance = (distance + i128::from(is_inclusive)).max(0);
        (step > 0 && !is_data)
            .then(|| u64::try_from((distance + step - 1) / step).unwrap_or(u64::MAX))
    }
}

/// Whether the workgroup is the compiler's to choose.
fn is_free(source: &Source, groups: &Groups) -> bool {
    !source.observes_group && !groups.is_given
}

fn trip_class(trips: u64) -> u32 {
    let (_, typical) = TRIP_CLASSES
        .into_iter()
        .find(|&(least, _)| trips >= least)
        .unwrap_or_default();
    // It matters whether unrolling a short loop leaves a remainder.
    match trips {
        4 | 16 => trips as u32,
        8 | 12 => 12,
        32 | 48 => 32,
        _ => typical,
    }
}

fn list_loops(
    region: &Region,
    parent: Option<usize>,
    kernel: &Kernel,
    definitions: &HandleMap<Value, Expr>,
    loops: &mut Vec<LoopBounds>,
) {
    for inst in &region.insts {
        let mut parent = parent;
        if let Some(of_loop) = Loop::of(inst, kernel, definitions) {
            loops.push(LoopBounds {
                label: of_loop.label,
                parent: parent.replace(loops.len()),
                counted: of_loop
                    .counted_exit()
                    .map(|exit| (exit.counter, exit.bound, exit.is_inclusive)),
            });
        }
        for inner in inst.op.regions() {
            list_loops(inner, parent, kernel, definitions, loops);
        }
    }
}

/// A parameter that an index is a sum or a product of, such as a row's stride, keeps vectors
/// aligned if it is a whole number of them. Gives what must divide each, and the longest vector.
fn divisors(
    kernel: &Kernel,
    definitions: &HandleMap<Value, Expr>,
    source: &Source,
) -> (Vec<u64>, u64) {
    let (mut indexes, mut lanes) = (Vec::new(), 1);
    kernel.body.walk(&mut |inst| {
        let access = match inst.op {
            Op::Load { memory, index } | Op::Store { memory, index, .. } => {
                Some((memory, vec![index]))
            }
            _ => Copy::made_by(inst).map(|Copy { from, corner, .. }| {
                (from.memory, vec![from.start, from.strides[0], corner[1]])
            }),
        };
        if let Some((memory, parts)) = access
            && let Memory {
                space: Space::Global { .. },
                element_bytes,
                ..
            } = kernel.header.memories[memory]
        {
            indexes.extend(parts);
            lanes = lanes.max((VECTOR_BYTES / element_bytes.max(1)).next_power_of_two());
        }
    });
    let def_use = DefUse::new(kernel, |inst| match inst.op {
        Op::Eval(
            Expr::Cast(..) | Expr::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..),
        ) => true,
        // Half of a row is still a whole number of shorter vectors.
        Op::Eval(Expr::Binary(BinaryOp::Shr, half, by)) => {
            matches!(definitions.get(half), Some(Expr::Input(_)))
                && definitions.constant(by).is_some()
        }
        _ => false,
    });
    let in_index = params_among(kernel, &def_use.closure(indexes));
    let is_known = kernel
        .header
        .params
        .iter()
        .zip(source.relevant())
        .map(|(param, &relevant)| relevant && param.ty.is_int());
    let divisor = |(in_index, is_known)| if in_index && is_known { lanes } else { 1 };
    (
        in_index.into_iter().zip(is_known).map(divisor).collect(),
        lanes,
    )
}

/// The parameters that something is divided by, as a flat position is to give its row and column.
fn dividers(kernel: &Kernel, source: &Source) -> Vec<usize> {
    let mut dividers = Vec::new();
    kernel.body.walk(&mut |inst| {
        if let Op::Eval(Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, by)) = inst.op
            && kernel.ty(by).is_int()
        {
            dividers.push(by);
        }
    });
    let is_cast = |inst: &Inst| matches!(inst.op, Op::Eval(Expr::Cast(..)));
    let among = params_among(kernel, &DefUse::new(kernel, is_cast).closure(dividers));
    let is_known =
        |param: usize| source.relevant()[param] && kernel.header.params[param].ty.is_int();
    (0..among.len())
        .filter(|&param| among[param] && is_known(param))
        .collect()
}
