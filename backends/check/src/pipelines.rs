//! A pipeline that waits too little gives a race or a wrong result here, as it might on a GPU.

use gridlane_conformance::{Outcome, Suite};
use gridlane_core::backend::MatrixUnit;
use gridlane_ir::interpret::{self, Groups, Launch};
use gridlane_ir::ir::{Op, Region, TileOp};

use super::*;

/// Changes an operation of an innermost loop, and says whether it stays.
type Defect = fn(&mut Op) -> bool;

/// A GPU that runs each kernel with a defect.
#[derive(Clone)]
struct Defective(CheckDevice, Defect);

fn plant(region: &mut Region, defect: Defect) {
    for inst in &mut region.insts {
        let is_loop = |op: &Op| matches!(op, Op::Loop { .. });
        match &mut inst.op {
            Op::Loop { body, .. } if !body.any(&|it| is_loop(&it.op)) => {
                body.insts.retain_mut(|it| defect(&mut it.op));
            }
            op => op
                .regions_mut()
                .into_iter()
                .for_each(|it| plant(it, defect)),
        }
    }
}

// SAFETY: as for the checker. The defects change no index.
unsafe impl Device for Defective {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn to_any(&self) -> AnyDevice {
        AnyDevice::new(self.clone())
    }

    fn compile(&self, kernel: &Kernel) -> Result<Handle> {
        self.0.compile(kernel)
    }

    unsafe fn launch(&self, _: &Handle, _: &Handle, dispatch: &Dispatch<'_>) -> Result<()> {
        let mut kernel = dispatch.kernel().ir().clone();
        plant(&mut kernel.body, self.1);
        let launch = Launch {
            kernel: &kernel,
            frame: &host::frame(dispatch)?,
            groups: Groups::OfThreads {
                threads: dispatch.kernel().threads().unwrap(),
                grid: dispatch.grid(),
            },
            subgroup_size: 32,
        };
        // SAFETY: the caller's promise.
        unsafe { interpret::run(&launch, &mut Checker::new(dispatch, false), None) }
    }

    gridlane_core::forward_work!(|this| this.0; all but kernels);
}

/// How a loop of four products ends, with three stages.
fn outcome(unit: MatrixUnit, name: &str, defect: Defect) -> Outcome {
    let gpu = CheckDevice::playing(&format!("{unit:?} with {name}"), Strategy::Gpu, |info| {
        (info.matrix_unit, info.limits.shared_bytes) = (Some(unit), 50 << 10);
        info.has_copy_engine = unit == MatrixUnit::Hopper;
    });
    let suite = Suite::new().filter("tiles::a_loop_of_products_is_entered_twice");
    let report = suite.run(&Defective(gpu, defect), |_, _| {});
    report.outcomes()[0].1.clone()
}

fn without_barrier(op: &mut Op) -> bool {
    *op != Op::Barrier
}

fn without_wait_for_copies(op: &mut Op) -> bool {
    !matches!(
        op.tile(),
        Some(TileOp::AwaitRuns(_) | TileOp::AwaitBytes(_))
    )
}

fn with_one_more_pending(op: &mut Op) -> bool {
    if let Op::Tile {
        op: TileOp::AwaitRuns(pending) | TileOp::AwaitProducts(pending),
        ..
    } = op
    {
        *pending += 1;
    }
    true
}

#[test]
fn a_missing_or_weakened_wait_is_caught() {
    let defects: [(_, Defect); 3] = [
        ("no barrier", without_barrier),
        ("no wait for copies", without_wait_for_copies),
        ("one more pending", with_one_more_pending),
    ];
    for unit in [MatrixUnit::Ampere, MatrixUnit::Hopper] {
        assert_eq!(outcome(unit, "no defect", |_| true), Outcome::Passed);
        for (name, defect) in defects {
            let outcome = outcome(unit, name, defect);
            assert!(
                matches!(outcome, Outcome::Failed(_)),
                "{unit:?} with {name}: {outcome}"
            );
        }
    }
}
