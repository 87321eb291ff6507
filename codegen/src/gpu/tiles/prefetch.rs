//! Prefetching into registers, for a GPU that cannot copy in the background: a [stream](super::stream)
//! loads the next iteration's tiles while it works on this one's.
//!
//! ```text
//! loop (k) {                    held = loads for the first iteration
//!   tile copy m2, ..., k        loop (k, held) {
//!   barrier                       store m2[...], held
//!   ... reads of m2 ...     =>    barrier
//!   barrier                       held = loads for iteration k + 1
//! }                               ... reads of m2 ...
//!                                 barrier
//!                               }
//! ```
//!
//! Narrow elements are held as whole words, since unpacking them would wait for the load.

use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, rewrite};
use gridlane_ir::tile::copy::{Copy, load_run, store_run};
use gridlane_ir::tile::fragment::{join, split};

use super::copies::Runs;
use super::stream::Stream;
use crate::gpu::Lowering;

/// The most that a thread may hold.
const MAX_HELD_BYTES: u64 = 256;
const WORD_BYTES: u64 = 4;

/// Rewrites a coarsened kernel.
pub fn prefetch(kernel: &Kernel, cx: &Lowering<'_>) -> Kernel {
    let (definitions, ranges) = (kernel.definitions(), cx.ranges(kernel));
    let plan = |stream| {
        let Stream { copies, .. } = &stream;
        let held = |(_, copy): &(_, Copy)| {
            let [rows, cols] = copy.shape.map(|it| definitions.constant(it));
            let runs = Runs::of(copy, &ranges, cx);
            let turns =
                (rows?.bits() * cols?.bits() / runs.len).div_ceil(cx.mapping().threads() as u64);
            Some(Held {
                runs,
                element: copy.route.element,
                turns,
                variables: Vec::new(),
            })
        };
        let held: Vec<Held> = copies.iter().map(held).collect::<Option<_>>()?;
        (held.iter().map(Held::bytes).sum::<u64>() <= MAX_HELD_BYTES).then_some((stream, held))
    };
    let streams = Stream::all(kernel, &definitions).into_iter();
    rewrite(kernel, &mut Prefetch(streams.filter_map(plan).collect()))
}

/// What a thread holds of one copy.
struct Held {
    runs: Runs,
    element: Type,
    turns: u64,
    /// Those of each turn, once the loop is reached.
    variables: Vec<Vec<Var>>,
}

impl Held {
    /// How many elements share a variable.
    fn packing(&self) -> u64 {
        match self.runs.len {
            1 => 1,
            _ => (WORD_BYTES / self.element.bytes()).max(1),
        }
    }

    fn bytes(&self) -> u64 {
        self.turns * (self.runs.len * self.element.bytes()).max(WORD_BYTES)
    }

    fn declare(&mut self, b: &mut Builder) {
        let ty = if self.packing() > 1 {
            Type::U32
        } else {
            self.element
        };
        let (zero, count) = (b.constant(Scalar::zero(ty)), self.runs.len / self.packing());
        let of_turn = |_| (0..count).map(|_| b.var(zero)).collect();
        self.variables = (0..self.turns).map(of_turn).collect();
    }

    /// Writes something with each of the thread's runs and its variables.
    fn for_each_run(
        &self,
        b: &mut Builder,
        copy: &Copy,
        each: impl Fn(&mut Builder, [Value; 3], &[Var]),
    ) {
        let sharing = self.runs.sharing(b);
        for (turn, variables) in (0u32..).zip(&self.variables) {
            let first = b.binary_imm(BinaryOp::Mul, sharing.items, turn);
            copy.with_run(b, sharing, first, |b, run| each(b, run, variables));
        }
    }

    fn load(&self, b: &mut Builder, copy: &Copy) {
        let pack = |b: &mut Builder, elements: Values| match self.packing() as usize {
            1 => elements,
            packing => elements.chunks(packing).map(|it| join(b, it)).collect(),
        };
        self.for_each_run(b, copy, |b, run, variables| {
            let values = load_run(b, copy.route, self.runs.len, run, pack);
            for (&variable, value) in variables.iter().zip(values) {
                b.set(variable, value);
            }
        });
    }

    fn store(&self, b: &mut Builder, copy: &Copy) {
        self.for_each_run(b, copy, |b, [to, ..], variables| {
            let mut elements = Values::new();
            for &variable in variables {
                let value = b.get(variable);
                match self.packing() {
                    1 => elements.push(value),
                    _ => elements.extend(split(b, self.element, value)),
                }
            }
            store_run(b, copy.route, to, &elements);
        });
    }
}

struct Prefetch<'a>(Vec<(Stream<'a>, Vec<Held>)>);

fn load_ahead(
    r: &mut Rewriter<'_>,
    stream: &Stream<'_>,
    held: &[Held],
    state: &[Value],
    distance: u32,
) {
    stream.ahead(r, state, distance, |b, copies| {
        for (held, copy) in held.iter().zip(copies) {
            held.load(b, copy);
        }
    });
}

impl Pass for Prefetch<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        for (stream, held) in &mut self.0 {
            let of_loop = &stream.of_loop;
            if inst.id == of_loop.inst.id {
                held.iter_mut().for_each(|it| it.declare(&mut r.b));
                load_ahead(r, stream, held, &r.values(of_loop.init), 0);
            } else if inst.id == stream.barrier.id {
                r.b.barrier();
                load_ahead(r, stream, held, &r.values(of_loop.params), 1);
                return Values::new();
            } else if let Some(at) = stream.copies.iter().position(|(it, _)| it.id == inst.id) {
                let copy = Copy::of(stream.copies[at].1.route, &r.values(&inst.op.operands()));
                held[at].store(&mut r.b, &copy);
                return Values::new();
            }
        }
        r.copy(self, inst)
    }
}
