//! For a device that has no barrier for a subgroup: the whole workgroup waits instead.

use super::rewrite::{Pass, Rewriter, rewrite};
use super::tables;
use crate::analysis::uniformity::divergent_sync;
use crate::ir::*;
use crate::target::DeviceInfo;
use crate::{Error, Result};

/// Gives a kernel with only the barriers that the device has, unless some subgroups might pass one by.
pub fn widen_barriers(kernel: &Kernel, info: &DeviceInfo) -> Result<Kernel> {
    if info.has_subgroup_barrier || !kernel.body.any(&|it| it.op == Op::SubgroupBarrier) {
        return Ok(kernel.clone());
    }
    let widened = rewrite(kernel, &mut Widen);
    let Some(loc) = divergent_sync(&widened, &tables::memories(&widened)) else {
        return Ok(widened);
    };
    let reason = format!(
        "on {info} the whole workgroup waits at a `subgroup::barrier`, and only some subgroups might reach \
         this one. Move it out of the branch or the loop in which they part"
    );
    Err(Error::refused(&kernel.header.name, loc, reason))
}

struct Widen;

impl Pass for Widen {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        match inst.op {
            Op::SubgroupBarrier => r.b.push(Op::Barrier, &[]),
            _ => r.copy(self, inst),
        }
    }
}
