//! A kernel, as a back end is handed it.

use std::fmt;

use super::{DeviceInfo, Dispatch, WordLayout, host};
use crate::compile::Explanation;
use crate::emit::{Dialect, Source, emit, wgsl};
use crate::gpu::{Lowered, Plan};
use crate::ir::{self, Op};
use crate::{Error, Result, interpret};

/// A validated kernel, prepared for one device and a family of launches.
pub struct Kernel {
    ir: ir::Kernel,
    layout: WordLayout,
    workgroup: Vec<usize>,
    has_partial_groups: bool,
    subgroup_size: usize,
    /// For a GPU, the plan and the size of a native group.
    native: Option<(Plan, u32)>,
    fault_log: Option<usize>,
    print_log: Option<usize>,
    explanation: Explanation,
    /// The contents of the read-only buffers that come between the user's and the logs.
    pub(crate) tables: Vec<Vec<u8>>,
}

impl Kernel {
    /// A kernel that still describes one work-item.
    pub(crate) fn of_items(
        ir: ir::Kernel,
        workgroup: Vec<usize>,
        has_partial_groups: bool,
        info: &DeviceInfo,
        explanation: Explanation,
    ) -> Self {
        let buffers = ir.header.buffers().count();
        let checks = ir.body.any(&|inst| matches!(inst.op, Op::Check { .. }));
        let prints = ir.body.any(&|inst| matches!(inst.op, Op::Print { .. }));
        Self {
            layout: WordLayout::of(&ir.header),
            workgroup,
            has_partial_groups,
            subgroup_size: info.subgroup_size,
            native: None,
            tables: Vec::new(),
            explanation,
            fault_log: checks.then_some(buffers),
            print_log: prints.then_some(buffers + usize::from(checks)),
            ir,
        }
    }

    /// A kernel that is lowered for a GPU.
    pub(crate) fn of_threads(
        Lowered {
            ir,
            plan,
            threads,
            layout,
            logs,
            ..
        }: Lowered,
        info: &DeviceInfo,
        explanation: Explanation,
    ) -> Self {
        Self {
            ir,
            layout,
            workgroup: plan.tile.clone(),
            has_partial_groups: false,
            subgroup_size: info.subgroup_size,
            native: Some((plan, threads as u32)),
            tables: Vec::new(),
            fault_log: logs.faults,
            print_log: logs.prints,
            explanation,
        }
    }

    pub(crate) fn plan(&self) -> Option<&Plan> {
        self.native.as_ref().map(|(plan, _)| plan)
    }

    /// Its source. The entry point takes a pointer for each of a dispatch's buffers, and then its
    /// words as one struct.
    ///
    /// # Errors
    ///
    /// Only a device whose strategy is [`Strategy::Gpu`](super::Strategy::Gpu) gets such kernels.
    pub fn source(&self, dialect: Dialect) -> Result<Source> {
        Ok(emit(&self.ir, self.lowered_threads()?, dialect))
    }

    /// Its source as WGSL. Buffers that are one allocation may share a binding: buffer `i` is
    /// reached through that of buffer `homes[i]`, or through its own if the list is shorter.
    ///
    /// # Errors
    ///
    /// As for [`source`](Self::source).
    pub fn wgsl(&self, target: wgsl::Target, homes: &[usize]) -> Result<wgsl::Shader> {
        let threads = self.lowered_threads()?;
        Ok(wgsl::emit(
            &self.ir,
            threads,
            self.subgroup_size,
            target,
            homes,
        ))
    }

    fn lowered_threads(&self) -> Result<u32> {
        self.threads().ok_or_else(|| {
            let name = self.name();
            Error::InvalidArgument(format!("kernel `{name}` was not prepared for a GPU"))
        })
    }

    /// The user's name for it.
    pub fn name(&self) -> &str {
        &self.ir.header.name
    }

    /// On a GPU, the number of threads in each native group.
    pub fn threads(&self) -> Option<u32> {
        self.native.as_ref().map(|(_, threads)| *threads)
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

    /// The same kernel with other code, for a test that plants a defect.
    ///
    /// # Safety
    ///
    /// The code has the same header, and guards its accesses as this kernel does.
    pub unsafe fn with_ir(&self, ir: ir::Kernel) -> Self {
        Self {
            ir,
            workgroup: self.workgroup.clone(),
            native: self.native.clone(),
            explanation: self.explanation.clone(),
            tables: self.tables.clone(),
            ..*self
        }
    }

    pub fn explanation(&self) -> &Explanation {
        &self.explanation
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
