//! A kernel, as a back end is handed it.

use std::fmt;

use super::{DeviceInfo, Dispatch, WordLayout, host};
use crate::ir::{self, Op};
use crate::{Result, interpret};

/// A validated kernel, prepared for one device and a family of launches.
pub struct Kernel {
    ir: ir::Kernel,
    layout: WordLayout,
    workgroup: Vec<usize>,
    has_partial_groups: bool,
    subgroup_size: usize,
    threads: Option<u32>,
    fault_log: Option<usize>,
    print_log: Option<usize>,
}

impl Kernel {
    /// A kernel that still describes one work-item.
    pub(crate) fn of_items(
        ir: ir::Kernel,
        workgroup: Vec<usize>,
        has_partial_groups: bool,
        info: &DeviceInfo,
    ) -> Self {
        let buffers = ir.header.buffers().count();
        let checks = ir.body.any(&|inst| matches!(inst.op, Op::Check { .. }));
        let prints = ir.body.any(&|inst| matches!(inst.op, Op::Print { .. }));
        Self {
            layout: WordLayout::of(&ir.header),
            workgroup,
            has_partial_groups,
            subgroup_size: info.subgroup_size,
            threads: None,
            fault_log: checks.then_some(buffers),
            print_log: prints.then_some(buffers + usize::from(checks)),
            ir,
        }
    }

    /// The user's name for it.
    pub fn name(&self) -> &str {
        &self.ir.header.name
    }

    /// On a GPU, the number of threads in each native group.
    pub fn threads(&self) -> Option<u32> {
        self.threads
    }

    /// Runs a dispatch of this kernel on the reference interpreter.
    ///
    /// # Safety
    ///
    /// As for [`Device::launch`](super::Device::launch), whose buffers [`host::allocate`] made.
    pub unsafe fn interpret(&self, dispatch: &Dispatch<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { interpret::run(&host::Frame::new(dispatch)?, &mut ()) }
    }
}

/// For the back ends of this workspace, which change with the IR.
#[doc(hidden)]
impl Kernel {
    pub fn ir(&self) -> &ir::Kernel {
        &self.ir
    }

    pub fn layout(&self) -> WordLayout {
        self.layout
    }

    /// The shape of a full workgroup, in work-items.
    pub fn workgroup(&self) -> &[usize] {
        &self.workgroup
    }

    /// Whether a launch may have a group with absent items.
    pub fn has_partial_groups(&self) -> bool {
        self.has_partial_groups
    }

    pub fn subgroup_size(&self) -> usize {
        self.subgroup_size
    }

    /// Which of a dispatch's buffers is the fault log, if the kernel can fault.
    pub fn fault_log(&self) -> Option<usize> {
        self.fault_log
    }

    /// Which of a dispatch's buffers is the print log, if the kernel prints.
    pub fn print_log(&self) -> Option<usize> {
        self.print_log
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.ir, f)
    }
}
