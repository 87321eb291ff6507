//! Code that seldom runs costs the usual path little.

use gridlane_check::CheckDevice;
use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Launch};
use gridlane_cuda::SmTarget;
use gridlane_macros::kernel;

use crate::ptxas::Ptxas;

fn ptx(launch: Launch<'_>, range: &[usize]) -> String {
    let target = SmTarget::parse("sm_90").unwrap();
    let kernel = launch.build_for(range, &target.info()).unwrap();
    target.ptx(&kernel).unwrap().text
}

#[test]
fn a_report_and_its_words_come_after_the_kernels_end() {
    #[kernel(crate = gridlane_core)]
    fn gather(out: &mut View<f32, 2>, table: &[f32], at: &View<u32, 2>) {
        out[global_index()] = table[at[global_index()] as usize];
    }
    let host = CheckDevice::new();
    let (mut out, table, at) = (
        Array::zeros(&host, [8, 32]).unwrap(),
        Array::zeros(&host, 10).unwrap(),
        Array::zeros(&host, [8, 32]).unwrap(),
    );
    let ptx = ptx(gather(&mut out, &table, &at), &[8, 32]);
    let (usual, rare) = ptx.split_once("ret;").unwrap();
    // The item's number is the only product of 64 bits.
    for instruction in ["atom.", "mul.lo.u64"] {
        assert!(
            !usual.contains(instruction) && rare.contains(instruction),
            "{ptx}"
        );
    }
}

#[test]
fn huge_angles_take_few_registers() {
    #[kernel(crate = gridlane_core)]
    fn turn(x: &mut [f64]) {
        x[global_id()] = x[global_id()].sin() + x[global_id()].cos();
    }
    if let Some(ptxas) = Ptxas::new() {
        let mut x = Array::zeros(&CheckDevice::new(), 256).unwrap();
        let log = ptxas
            .assemble(&ptx(turn(&mut x), &[256]), "sm_90")
            .unwrap()
            .log;
        let used = log
            .split_once("Used ")
            .unwrap()
            .1
            .split(' ')
            .next()
            .unwrap();
        assert!(used.parse::<u32>().unwrap() <= 40, "{log}");
    }
}
