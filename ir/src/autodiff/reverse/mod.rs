//! Reverse mode. The kernel runs as it would, and then a *sweep* goes back through it with adjoints.
//!
//! The sweep needs the values again. Those of the outermost code are still in scope. Those of an arm or
//! of an iteration it *replays*: it computes them again, with no effect. Two things cannot be computed
//! again, and go to a [tape](tape) in the item's own memory: what was loaded from memory that has since
//! changed, and a loop's variables, where the iterations must be swept from last to first.
//!
//! | The kernel | The sweep |
//! |---|---|
//! | loads | adds to the shadow: atomically, unless the item [owns](ownership) the element |
//! | stores | takes the adjoint from the shadow, and leaves zero: likewise, since several items may store one value |
//! | adds atomically | reads the adjoint from the shadow |
//! | meets at a barrier | meets at a barrier, which orders the shadows' accesses in reverse |

mod adjoint;
mod collectives;
mod conditions;
mod loops;
mod ownership;
mod structure;
mod sweep;
mod tape;

use self::structure::Structured;
use self::sweep::Sweep;
use self::tape::Capacity;
use super::activity::{Activity, refuse};
use super::shadows::Shadows;
use super::{Differentiation, Order};
use crate::Result;
use crate::ir::*;
use crate::passes::rewrite::Rewriter;

pub(super) fn differentiate(
    kernel: &Kernel,
    what: &Differentiation,
    order: Order,
) -> Result<Kernel> {
    let structured = Structured::new(kernel);
    let activity = Activity::new(&structured.kernel, &what.variables)?;
    check_shared_scopes(&structured.kernel, &activity)?;

    // Which tapes are needed is known only afterwards. If they do not fit, shorter ones are tried.
    let mut capacity = Capacity::new(kernel.header.tape, what.tape);
    loop {
        let mut b = Builder::folding(kernel.header.clone());
        let shadows = Shadows::declare(&mut b, &activity, what);
        let sweep = Sweep::new(&structured, &activity, &shadows, what, order, capacity);
        let derivative = sweep.write(Rewriter::new(&structured.kernel, b));
        let memories = derivative.header.memories.iter().map(|(_, memory)| memory);
        let bytes: u64 = memories
            .filter(|it| it.space == Space::Private)
            .map(Memory::bytes)
            .sum();
        if bytes <= MAX_PRIVATE_BYTES {
            return Ok(derivative);
        }
        let Some(less) = capacity.halved() else {
            let reason = format!(
                "its local arrays, their derivatives and its tapes take {bytes} bytes for each work-item, but \
                 the limit is {MAX_PRIVATE_BYTES}. State a shorter `tape`, or split its loops over several launches"
            );
            return Err(refuse(kernel, kernel.body.insts[0].loc, &reason));
        };
        capacity = less;
    }
}

/// The sweep clears a shared memory's shadow in the region that allocates the memory.
fn check_shared_scopes(kernel: &Kernel, activity: &Activity) -> Result<()> {
    fn first_stray(
        region: &Region,
        mut allocated: HandleSet<MemoryId>,
        is_shared: &impl Fn(&Inst) -> bool,
    ) -> Option<Loc> {
        region.insts.iter().find_map(|inst| {
            if let Op::Allocate { memory, .. } = inst.op {
                allocated.insert(memory);
            }
            match inst.op.access() {
                Some((memory, _)) => {
                    (is_shared(inst) && !allocated.contains(memory)).then_some(inst.loc)
                }
                None => inst
                    .op
                    .regions()
                    .into_iter()
                    .find_map(|it| first_stray(it, allocated.clone(), is_shared)),
            }
        })
    }
    let is_shared = |inst: &Inst| {
        let is_shared = |(memory, _)| kernel.header.memories[memory].space == Space::Shared;
        inst.op.access().is_some_and(is_shared) && activity.is_shadowed(kernel, inst)
    };
    match first_stray(&kernel.body, HandleSet::default(), &is_shared) {
        Some(loc) => Err(refuse(
            kernel,
            loc,
            "this shared memory was made in a branch or a loop that has ended, or outside the function that is \
             differentiated. Call `shared` in the code around its uses",
        )),
        None => Ok(()),
    }
}
