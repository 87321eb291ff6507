//! Gradients of loads that are broadcast, under schedules that reduce their atomics over a subgroup.

extern crate gridlane_core as gridlane;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gridlane::backend::Strategy;
use gridlane::lang::prelude::*;
use gridlane::{AnyDevice, Array, Device, Result};
use gridlane_check::CheckDevice;
use gridlane_codegen::gpu::Schedule;
use gridlane_codegen::schedule::Choice;
use gridlane_conformance::Double;
use gridlane_macros::kernel;

/// Neither is a multiple of a tile's.
const RANGE: [usize; 2] = [5, 150];
const DEPTH: usize = 7;

/// Its loads are common to a row, to a column and to all. Its rows' loops differ in length, and its lanes part.
#[kernel]
fn product(y: &mut View<f32, 2>, a: &View<f32, 2>, x: &[[f32; 3]], places: &[u32]) {
    let [i, j] = global_index();
    let mut sum = 0.0;
    for k in 0..DEPTH - i % 3 {
        let [p, q, r] = x[k];
        sum += a[[i, k]] * x[places[j + k] as usize][0] + p * q;
        if (j + k) % 5 != 0 {
            sum += r * x[places[k] as usize][1] * x[i][2];
        } else if j > 100 {
            sum -= a[[i, DEPTH - 1 - k]];
        }
    }
    y[[i, j]] = sum * x[0][0];
}

/// Small whole numbers, whose sums are exact in any order.
fn gradients(device: &AnyDevice, choice: Choice, stray: Option<usize>) -> Result<Vec<f32>> {
    let whole = |at: usize| (at * 7 % 5) as f32 - 2.0;
    let matrix = |shape: [usize; 2]| {
        let data: Vec<f32> = (0..shape[0] * shape[1]).map(whole).collect();
        Array::from_shape(device, shape, &data)
    };
    let points: Vec<_> = (0..11).map(|at| [at, at + 1, 2 * at].map(whole)).collect();
    let place = |at| {
        if Some(at) == stray {
            u32::MAX
        } else {
            at as u32 * 3 % 11
        }
    };
    let places: Vec<u32> = (0..RANGE[1] + DEPTH).map(place).collect();
    let (x, places) = (
        Array::from_slice(device, &points)?,
        Array::from_slice(device, &places)?,
    );
    let (a, mut y, mut dy) = (matrix([RANGE[0], DEPTH])?, matrix(RANGE)?, matrix(RANGE)?);
    let (mut da, mut dx) = (a.try_clone()?, x.try_clone()?);
    product(&mut y, &a, &x, &places)
        .gradient("y", &mut dy)
        .gradient("a", &mut da)
        .gradient("x", &mut dx)
        .schedule(choice)
        .launch(RANGE)?;
    Ok([y.to_vec()?, da.to_vec()?, dx.to_vec()?.into_flattened()].concat())
}

fn schedules() -> Vec<Schedule> {
    let with = |tile: [usize; 2], factors: [usize; 2], change: fn(&mut Schedule)| {
        let mut schedule = Schedule::empty(&tile);
        (schedule.reduces_broadcasts, schedule.mapping.factors) = (true, factors.to_vec());
        change(&mut schedule);
        schedule
    };
    vec![
        with([2, 64], [1, 1], |_| {}),
        with([4, 16], [1, 1], |_| {}),
        with([8, 16], [1, 2], |_| {}),
        with([1, 128], [1, 2], |_| {}),
        with([2, 128], [2, 2], |it| it.mapping.adjacent = true),
        with([2, 64], [1, 1], |it| it.unroll = 4),
    ]
}

#[test]
fn reduced_updates_keep_their_totals_and_their_faults() {
    let expected = gradients(&CheckDevice::new().to_any(), Choice::Best, None).unwrap();
    for lanes in [32, 64] {
        let gpu = CheckDevice::playing(&format!("{lanes} lanes"), Strategy::Gpu, |info| {
            (info.subgroup_size, info.saturation) = (lanes, 0);
        });
        let has_reduced = Arc::new(AtomicBool::new(false));
        let watched = Double::new(&gpu, &format!("watching {lanes} lanes")).watching({
            let has_reduced = has_reduced.clone();
            move |kernel| {
                let reduces = kernel.schedule().is_some_and(|it| it.reduces_broadcasts);
                has_reduced.fetch_or(reduces, Ordering::Relaxed);
                Ok(())
            }
        });
        for schedule in schedules() {
            let run = |stray| gradients(&watched.to_any(), Choice::given(&schedule), stray);
            assert_eq!(run(None).unwrap(), expected, "{schedule}");
            assert!(has_reduced.swap(false, Ordering::Relaxed), "{schedule}");
            for stray in [2, 140] {
                let fault = run(Some(stray)).unwrap_err().to_string();
                assert!(
                    fault.contains("the index is 4294967295"),
                    "{schedule}: {fault}"
                );
            }
        }
    }
}
