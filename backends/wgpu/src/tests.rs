//! Other platforms' limits and quirks, chiefly Metal's, played on the first adapter.

use std::sync::Arc;

use gridlane_conformance::{Suite, require};
use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Device, Error, Event};
use gridlane_macros::kernel;

use crate::event::Clock;
use crate::gpu::{Gpu, Shared};
use crate::{adapter, lock};

/// Runs a test on a device of its own that says what wgpu says of Apple's GPUs. The test is also told
/// the true size of a subgroup.
fn on_metal(test: impl FnOnce(Shared, usize)) {
    let Some((device, queue)) = require("wgpu", adapter::open(0)) else {
        return;
    };
    let mut adapter = device.adapter_info();
    let true_size = adapter.subgroup_min_size.min(32) as usize;
    (adapter.backend, adapter.subgroup_min_size) = (wgpu::Backend::Metal, 4);
    let id = format!("metal, for {:?}", std::thread::current().name());
    let gpu = Gpu::new(id, &device, &queue, &adapter).unwrap();
    test(Shared(Arc::new(gpu)), true_size);
}

#[kernel(crate = gridlane_core)]
fn count_lanes(x: &mut [u32]) {
    x[global_id()] += subgroup::sum(1u32);
}

#[test]
fn subgroups_have_their_true_size() {
    on_metal(|device, true_size| {
        assert_eq!(device.info().subgroup_size, true_size);
        let mut x = Array::zeros(&device, 64).unwrap();
        count_lanes(&mut x).launch(64).unwrap();
        assert_eq!(x.to_vec().unwrap(), [true_size as u32; 64]);
    });
}

#[test]
fn queues_and_transfers_conform_with_a_heartbeat() {
    on_metal(|device, _| {
        let suite = Suite::new().retain(|case| ["queues", "transfers"].contains(&case.area()));
        suite.assert_passes(&device);
    });
}

#[test]
fn many_events_share_one_query_set_and_each_has_its_own_time() {
    on_metal(|device, _| {
        let events: Vec<_> = (0..100).map(|_| Event::now(&device).unwrap()).collect();
        let since_first = |event: &Event| event.elapsed_since(&events[0]).unwrap();
        let times: Vec<_> = events.iter().map(since_first).collect();
        assert!(times.is_sorted_by(|a, b| a < b), "{times:?}");

        let Clock::Device(queries) = &device.0.clock else {
            panic!("the device's clock is not trusted");
        };
        let take = || queries.take(&device.0.device).ok().flatten();
        (0..10_000).for_each(|_| drop(take()));
        assert_eq!(queries.sets(), 1);
        // With none left, an event can still be waited for.
        let all: Vec<_> = std::iter::from_fn(take).collect();
        assert!(queries.sets() < 32 && all.len() > 60_000);
        let untimed = Event::now(&device).unwrap();
        untimed.wait().unwrap();
        assert!(untimed.elapsed_since(&events[0]).is_err());
    });
}

/// Loses what has been queued, as the system's watchdog would.
fn kill_queued_work(device: &Shared) {
    drop(lock(&device.0.batch).encode());
}

#[test]
fn work_that_the_system_kills_is_an_error_from_then_on() {
    on_metal(|device, _| {
        let mut x = Array::zeros(&device, 64).unwrap();
        count_lanes(&mut x).launch(64).unwrap();
        device.synchronize().unwrap();
        count_lanes(&mut x).launch(64).unwrap();
        kill_queued_work(&device);
        count_lanes(&mut x).launch(64).unwrap();
        for outcome in [device.synchronize(), x.to_vec().map(drop)] {
            assert!(
                matches!(&outcome, Err(Error::Driver(why)) if why.contains("ended some work early")),
                "{outcome:?}"
            );
        }
    });
}

#[test]
fn the_pass_that_takes_the_time_is_never_empty() {
    on_metal(|device, _| {
        let Clock::Device(queries) = &device.0.clock else {
            panic!("the device's clock is not trusted");
        };
        let query = queries.take(&device.0.device).ok().flatten().unwrap();
        let stamp = crate::batch::Command::Stamp(query.slot.clone());
        assert!(lock(&device.0.batch).push(stamp, 0).is_ok());
        // Only a pass that has a heartbeat is missed.
        kill_queued_work(&device);
        assert!(Event::now(&device).unwrap().wait().is_err());
    });
}

#[kernel(crate = gridlane_core)]
fn classify(out: &mut [[bool; 6]], x: &[f32]) {
    out[global_id()] = classes(x[global_id()]);
}

#[gridlane_macros::device(crate = gridlane_core)]
fn classes(x: f32) -> [bool; 6] {
    let (least, most) = (f32::NEG_INFINITY, f32::INFINITY);
    [
        x.is_finite(),
        x.is_infinite(),
        x < most,
        x <= most,
        least < x,
        x != least,
    ]
}

#[test]
fn tests_for_infinity_leave_fast_math_nothing_to_fold() {
    on_metal(|device, _| {
        let x = [
            0.0,
            -0.0,
            -1.5,
            f32::MAX,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
            -f32::NAN,
        ];
        let input = Array::from_slice(&device, &x).unwrap();
        let mut out = Array::zeros(&device, x.len()).unwrap();
        classify(&mut out, &input).launch(x.len()).unwrap();
        assert_eq!(out.to_vec().unwrap(), x.map(classes));

        let kernel = classify(&mut out, &input).build_for(&[x.len()], device.info());
        let text = kernel.unwrap().wgsl(device.0.target, &[]).unwrap().text;
        let infinity = format!("{}u", f32::INFINITY.to_bits());
        let as_float = format!("gl_from_bits_f32({infinity})");
        assert!(
            text.contains(&infinity) && !text.contains(&as_float),
            "{text}"
        );
    });
}

#[kernel(crate = gridlane_core)]
fn round_to_half(halves: &mut [f16], back: &mut [f32], x: &[f32]) {
    let half = f16::from_f32(x[global_id()]);
    halves[global_id()] = half;
    back[global_id()] = half.to_f32();
}

#[test]
fn every_half_and_tie_converts_exactly_in_software_and_where_the_device_is_trusted() {
    let Some((device, queue)) = require("wgpu", adapter::open(0)) else {
        return;
    };
    let around = |bits: u16| {
        let half = f16::from_bits(bits).to_f32();
        let next = f16::from_bits(bits.wrapping_add(1)).to_f32();
        let tie = half.midpoint(next.clamp(-65536.0, 65536.0));
        [half, tie.next_down(), tie, tie.next_up()]
    };
    let x: Vec<f32> = (0..=u16::MAX).flat_map(around).collect();
    let number = |x: f32| (!x.is_nan()).then_some(x.to_bits());
    for may_pack in [false, true] {
        let id = format!("packing: {may_pack}");
        let mut gpu = Gpu::new(id, &device, &queue, &device.adapter_info()).unwrap();
        gpu.target.exact_packing &= may_pack;
        let device = Shared(Arc::new(gpu));
        let input = Array::from_slice(&device, &x).unwrap();
        let mut halves = Array::zeros(&device, x.len()).unwrap();
        let mut back = Array::zeros(&device, x.len()).unwrap();
        let launch = round_to_half(&mut halves, &mut back, &input);
        launch.launch(x.len()).unwrap();
        let got = (halves.to_vec().unwrap().into_iter()).zip(back.to_vec().unwrap());
        for (&x, (half, back)) in x.iter().zip(got) {
            let want = number(f16::from_f32(x).to_f32());
            assert_eq!([half.to_f32(), back].map(number), [want; 2], "{x:e}");
        }
    }
}

#[kernel(crate = gridlane_core)]
fn scale(out: &mut [f16], x: &[f16], factor: f16) {
    out[global_id()] = factor * x[global_id()];
}

#[test]
fn halves_are_stored_with_no_atomics_where_there_are_16_bit_integers() {
    let Some(device) = require("wgpu", crate::WgpuDevice::new(0)) else {
        return;
    };
    let mut target = device.0.0.target;
    let [mut out, x] = [(); 2].map(|()| Array::zeros(&device, 3).unwrap());
    let kernel = scale(&mut out, &x, f16::ONE).build_for(&[3], device.info());
    let kernel = kernel.unwrap();
    for int16 in [false, true] {
        target.int16 = int16;
        let text = kernel.wgsl(target, &[]).unwrap().text;
        assert_eq!(text.contains("atomic"), !int16, "{text}");
    }
}
