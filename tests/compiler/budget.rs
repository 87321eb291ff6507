//! Generated code stays small enough to compile quickly.

use gridlane::prelude::*;
use gridlane::{Inspection, Result};
use gridlane_conformance::require;

use super::zeros;

/// Gives the source, once NVRTC has taken it.
fn compiled(inspection: Result<Inspection>) -> String {
    let inspection = inspection.unwrap();
    match inspection.binary() {
        Err(why @ gridlane::Error::Unavailable { .. }) => _ = require::<()>("nvrtc", Err(why)),
        outcome => _ = outcome.unwrap(),
    }
    inspection.source().unwrap()
}

#[kernel]
fn series<T: Float, const N: usize>(y: &mut [T], x: &[T]) {
    let mut sum = T::ZERO;
    #[unroll]
    for k in 1..N + 1 {
        let angle = x[global_id()] * k.cast_to();
        sum += angle.sin() + angle.cos() + angle.tan();
    }
    y[global_id()] = sum;
}

#[test]
fn no_schedule_multiplies_many_sines() {
    let n = 1 << 22;
    let (mut y, x) = (zeros([n]), zeros([n]));
    let copies = |it: Result<Inspection>| it.unwrap().ir().matches("= sin ").count();
    assert!(copies(series::<f32, 1>(&mut y, &x).inspect(n, "sm_90")) > 1);
    assert_eq!(
        copies(series::<f32, 16>(&mut y, &x).inspect(n, "sm_90")),
        16
    );
}

#[test]
fn a_kernel_with_too_many_sines_of_its_own_calls_them() {
    let source = compiled(series::<f32, 40>(&mut zeros([9]), &zeros([9])).inspect(9, "sm_90"));
    assert_eq!(source.matches(" sincosf(").count(), 1);
    assert_eq!(source.matches(" tanf(").count(), 1);
    let source = compiled(series::<f64, 50>(&mut zeros([9]), &zeros([9])).inspect(9, "sm_90"));
    assert_eq!(source.matches(" sincos(").count(), 1);
}

#[test]
fn a_long_sum_of_integers_is_cut_for_nvrtc() {
    #[kernel]
    fn window_sums<const N: usize>(y: &mut [u32], x: &[u32]) {
        y[global_id()] = (0..N).map(|k| x[global_id() + k]).sum();
    }
    let (mut y, x) = (zeros([9]), zeros([99]));
    let cuts = |it| compiled(it).matches("gl_partial_sum(v").count();
    assert_eq!(cuts(window_sums::<20>(&mut y, &x).inspect(9, "sm_90")), 0);
    assert_eq!(cuts(window_sums::<49>(&mut y, &x).inspect(9, "sm_90")), 5);
}

const LEN: usize = 300;

/// It changes its own copy, and has a second way out.
#[device]
fn total(mut pairs: [(u32, f32, u32); LEN], at: usize) -> u32 {
    if at == 7 {
        return 0;
    }
    pairs[at].2 = 1000;
    let mut sum = 0;
    for pair in &pairs {
        sum += pair.0 + pair.1 as u32 * pair.2;
    }
    sum
}

#[device]
fn shuffled(row: &[u32; LEN]) -> [u32; LEN] {
    let mut copy = *row;
    let mut pairs = [(1, 2.0, 3); LEN];
    let at = copy[1] as usize % LEN;
    pairs[at].0 = copy[at];
    copy[at] = total(pairs, at) + total(pairs, at / 2);
    // The copy that was taken before must not see this.
    let before = copy;
    copy[at / 3] = 5;
    copy[0] = before[at / 3];
    copy
}

#[test]
fn large_arrays_are_copied_by_loops() -> Result<()> {
    #[kernel]
    fn shuffle(out: &mut [[u32; LEN]], rows: &[[u32; LEN]]) {
        out[global_id()] = shuffled(&rows[global_id()]);
    }
    let rows: [[u32; LEN]; 3] = [7, 20, 599].map(|seed| std::array::from_fn(|k| seed * k as u32));
    let gpu = CheckDevice::playing("lowering", gridlane::backend::Strategy::Gpu, |_| ());
    for device in [CpuDevice::new().to_any(), gpu.to_any()] {
        let input = Array::from_slice(&device, &rows)?;
        let mut out = Array::from_slice(&device, &rows)?;
        shuffle(&mut out, &input).launch(3)?;
        assert_eq!(out.to_vec()?, rows.each_ref().map(shuffled));
        let lines = compiled(shuffle(&mut out, &input).inspect(3, "sm_90"))
            .lines()
            .count();
        assert!(lines < 1000, "{lines}");
    }
    Ok(())
}

/// Every output depends on every value. NVRTC does not finish if the conditions of their adjoints pile up.
#[test]
fn the_conditions_of_a_gradient_do_not_grow_with_its_depth() {
    #[kernel]
    fn mix(y: &mut [[f32; 4]], x: &[[f32; 4]]) {
        let mut state = x[global_id()];
        #[unroll]
        for _ in 0..20 {
            state = [0, 1, 2, 3].map(|at| state[at] * state[(at + 1) % 4]);
        }
        y[global_id()] = state;
    }
    let zeros = || Array::<[f32; 4]>::zeros(&CpuDevice::new(), 1).unwrap();
    let (mut y, x, mut dy, mut dx) = (zeros(), zeros(), zeros(), zeros());
    let launch = mix(&mut y, &x)
        .gradient("y", &mut dy)
        .gradient("x", &mut dx);
    let ir = launch.inspect(1, "sm_90").unwrap().ir();
    assert!(ir.matches(" = or ").count() < 20, "{ir}");
}
