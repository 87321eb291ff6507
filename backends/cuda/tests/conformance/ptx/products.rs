//! The library's matrix products, which use every instruction of the tensor cores in earnest.

use gridlane_algorithms::matmul::{Config, matmul_with};
use gridlane_algorithms::{Attention, attention};
use gridlane_conformance::{Double, Idle};
use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Device, DeviceInfo};
use gridlane_cuda::SmTarget;

use super::simulated;
use crate::ptxas::Ptxas;

/// Hopper multiplies fragments of 16 rows by `wgmma`.
const STRIP: [usize; 2] = [16, 128];
const SQUARE: [usize; 2] = [32, 32];

/// The deepest of the largest configurations that have this fragment.
fn config<T: Float>(info: &DeviceInfo, fragment: [usize; 2]) -> Config {
    let suitable = Config::all::<T>(info)
        .into_iter()
        .filter(|it| it.fragment() == fragment && it.split() == 1);
    suitable.max_by_key(|it| (it.tile(), it.depth())).unwrap()
}

/// The elements are small whole numbers, so that every sum is exact.
fn check_product<T: Float>(gpu: &'static str, fragment: [usize; 2], [m, n, k]: [usize; 3]) {
    let element = |at: usize| (at * at % 1009 % 3) as f64 - 1.0;
    let device = simulated(gpu, None);
    let matrix = |rows: usize, columns: usize| {
        let elements = Vec::from_iter((0..rows * columns).map(|at| T::from_f64(element(at))));
        Array::from_slice(&device, &elements)
            .unwrap()
            .reshape([rows, columns])
            .unwrap()
    };
    let mut c = matrix(m, n);
    let config = config::<T>(device.info(), fragment);
    matmul_with(&mut c, &matrix(m, k), &matrix(k, n), config).unwrap();
    for (at, found) in c.to_vec().unwrap().into_iter().enumerate() {
        let terms = (0..k).map(|step| element(at / n * k + step) * element(step * n + at % n));
        assert_eq!(found.to_f64(), terms.sum::<f64>(), "element {at} on {gpu}");
    }
}

#[test]
fn products_are_right() {
    for (gpu, fragment) in [("sm_80", SQUARE), ("sm_90", STRIP)] {
        check_product::<f16>(gpu, fragment, [136, 136, 200]);
        check_product::<bf16>(gpu, SQUARE, [65, 67, 69]);
        check_product::<f64>(gpu, SQUARE, [72, 40, 56]);
    }
}

fn check_machine_code<T: Float>(
    ptxas: &Ptxas,
    gpu: &'static str,
    fragment: [usize; 2],
    instruction: &'static str,
) {
    let (target, ptxas) = (SmTarget::parse(gpu).unwrap(), ptxas.clone());
    let device = Double::new(&Idle::new(target.info()), instruction).watching(move |kernel| {
        let ptx = target.ptx(kernel)?.text;
        let copy = if target.info().has_copy_engine {
            "cp.async.bulk"
        } else {
            "cp.async.cg"
        };
        assert!(ptx.contains(instruction) && ptx.contains(copy), "{ptx}");
        assert!(ptx.contains(".minnctapersm"), "{ptx}");
        let log = ptxas.assemble(&ptx, gpu)?.log;
        assert!(
            log.contains(" 0 bytes spill stores") && !log.contains("Performance Loss"),
            "{log}"
        );
        Ok(())
    });
    let [a, mut c] = [(); 2].map(|()| Array::<T, 2>::zeros(&device, [2048, 2048]).unwrap());
    matmul_with(&mut c, &a, &a, config::<T>(device.info(), fragment)).unwrap();
}

#[test]
fn large_products_use_the_tensor_cores_and_spill_nothing() {
    if let Some(ptxas) = Ptxas::new() {
        check_machine_code::<f16>(&ptxas, "sm_90", STRIP, "wgmma");
        check_machine_code::<f64>(&ptxas, "sm_90", SQUARE, "m16n8k4");
        check_machine_code::<bf16>(&ptxas, "sm_80", SQUARE, "f32.bf16.bf16.f32");
        check_machine_code::<f64>(&ptxas, "sm_80", SQUARE, "m8n8k4");
    }
}

#[test]
fn attention_on_hopper_spills_a_few_registers_at_most() {
    const MAX_SPILLED_BYTES: u32 = 16;

    if let Some(ptxas) = Ptxas::new() {
        let target = SmTarget::parse("sm_90").unwrap();
        let device = Double::new(&Idle::new(target.info()), "attention").watching(move |kernel| {
            let ptx = target.ptx(kernel)?.text;
            let log = ptxas.assemble(&ptx, "sm_90")?.log;
            let (before, _) = log.split_once(" bytes spill stores").unwrap();
            let spilled: u32 = before.rsplit(' ').next().unwrap().parse().unwrap();
            assert!(
                ptx.contains("wgmma") && spilled <= MAX_SPILLED_BYTES,
                "{log}"
            );
            Ok(())
        });
        for dim in [64, 128] {
            let [x, mut out] =
                [(); 2].map(|()| Array::<f16, 4>::zeros(&device, [1, 32, 4096, dim]).unwrap());
            attention(&mut out, &x, &x, &x, Attention::CAUSAL).unwrap();
        }
    }
}
