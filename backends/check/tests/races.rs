//! The checker finds races, and only races.

extern crate gridlane_core as gridlane;

use gridlane::lang::prelude::*;
use gridlane::{Array, Error, Result};
use gridlane_check::CheckDevice;
use gridlane_macros::{device, kernel};

fn zeros(len: usize) -> Array<u32> {
    Array::zeros(&CheckDevice::new(), len).unwrap()
}

#[track_caller]
fn assert_race(result: Result<()>, parts: &[&str]) {
    let Err(Error::Race(text)) = result else {
        panic!("no race: {result:?}")
    };
    assert_eq!(
        text.matches("it at backends/check/tests/races.rs:").count(),
        2,
        "{text}"
    );
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[kernel(workgroup = 4)]
fn rotate(out: &mut [u32], #[constant] waits: bool) {
    let mut ring = shared::<u32, _>(4);
    ring[local_id()] = 10 + local_id() as u32;
    if waits {
        barrier();
    }
    out[global_id()] = ring[(local_id() + 1) % 4];
}

#[test]
fn a_missing_barrier_is_a_race_in_shared_memory() {
    let mut out = zeros(8);
    assert_race(
        rotate(&mut out, false).launch(8),
        &[
            "element 1",
            "work-item [1] writes",
            "work-item [0] reads",
            "barrier",
        ],
    );
    rotate(&mut out, true).launch(8).unwrap();
    assert_eq!(out.to_vec().unwrap()[..4], [11, 12, 13, 10]);
}

/// Each item reads the slot of the one whose number differs in the bits of `mask`.
#[kernel(workgroup = 64)]
fn trade(out: &mut [u32], mask: usize, #[constant] waits_again: bool) {
    let mut slots = shared::<u32, _>(64);
    slots[local_id()] = local_id() as u32;
    subgroup::barrier();
    out[local_id()] = slots[local_id() ^ mask];
    if waits_again {
        subgroup::barrier();
    }
    slots[local_id()] = 100;
}

#[test]
fn a_subgroups_barrier_orders_only_its_own_lanes() {
    let mut out = zeros(64);
    trade(&mut out, 1, true).launch(64).unwrap();
    assert_race(trade(&mut out, 1, false).launch(64), &["No barrier"]);
    assert_race(
        trade(&mut out, 32, true).launch(64),
        &["different subgroups"],
    );
}

#[test]
fn another_subgroups_read_is_remembered_past_later_ones() {
    #[kernel(workgroup = 64)]
    fn overwrite(x: &mut [u32]) {
        let (id, mut seen) = (local_id(), 0);
        for reader in [0, 32, 1, 2] {
            if id == reader {
                seen += x[0];
            }
            subgroup::barrier();
        }
        if id == 3 {
            x[0] = seen + 1;
        }
    }
    assert_race(
        overwrite(&mut zeros(1)).launch(64),
        &["work-item [32] reads"],
    );
}

#[kernel(workgroup = 2)]
fn take_turns(x: &mut [u32]) {
    if local_id() == 0 {
        x[0] += 1;
    }
    barrier();
    if local_id() == 1 {
        x[0] += 1;
    }
}

#[test]
fn a_barrier_orders_one_group_but_not_two() {
    take_turns(&mut zeros(1)).launch(2).unwrap();
    assert_race(
        take_turns(&mut zeros(1)).launch(4),
        &["`x`", "work-item [2]", "different workgroups"],
    );
}

#[kernel]
fn flag(x: &mut [u32], odd: u32) {
    x[0] = if global_id() == 700 { odd } else { 1 };
}

#[test]
fn stores_of_one_value_do_not_race() {
    flag(&mut zeros(1), 1).launch(1000).unwrap();
    assert_race(
        flag(&mut zeros(1), 2).launch(1000),
        &["work-item [700] writes"],
    );
}

#[kernel]
fn from_neighbour(pairs: &mut [[u32; 2]]) {
    let i = global_id();
    let [first, _] = pairs[1 - i];
    pairs[i][1] = match pairs[1 - i] {
        [0, _] => 1,
        _ => first,
    };
}

#[test]
fn a_pattern_reads_only_what_it_names() {
    let mut pairs = Array::zeros(&CheckDevice::new(), 2).unwrap();
    from_neighbour(&mut pairs).launch(2).unwrap();
}

#[device]
fn left_of(field: &View<u32, 2>, [row, col]: [usize; 2]) -> u32 {
    field[[row, col - 1]]
}

#[kernel]
fn smear(field: &mut View<u32, 2>) {
    let at = global_index();
    field[at] = left_of(field, at) + 1;
}
const SMEAR_LINE: u32 = line!() - 2;

#[test]
fn a_race_gives_the_index_by_axes_and_the_calls() {
    let mut array = Array::zeros(&CheckDevice::new(), [6, 7]).unwrap();
    let call = format!("is\n  in `left_of`, called at {}:{SMEAR_LINE}", file!());
    let parts = ["element [2, 3] of `field`", &call];
    assert_race(smear(&mut array).launch([2..3, 3..5]), &parts);
    let window = array.slice_mut((1..6, 2..6)).unwrap();
    assert_race(
        smear(window.permuted_axes([1, 0]).unwrap()).launch([2..3, 3..5]),
        &parts,
    );
}

#[kernel(workgroup = 2)]
fn clash_in_a_tile(out: &mut [u32]) {
    let mut tile = shared::<u32, _>([3, 5]);
    tile[[2, 1]] = local_id() as u32;
    out[local_id()] = tile[[0, 0]];
}

#[test]
fn a_race_in_a_shared_view_gives_the_index_by_axes() {
    let race = clash_in_a_tile(&mut zeros(2)).launch(2);
    assert_race(race, &["element [2, 1] of the shared memory"]);
}

#[kernel]
fn count_down(x: &mut [u32]) {
    x[global_id()] -= 1;
}

#[test]
fn overflow_and_unwritten_shared_memory_each_warn_once() {
    let warnings = |kernel: &str| {
        CheckDevice::new()
            .warnings()
            .into_iter()
            .filter(|text| text.contains(kernel))
            .collect::<Vec<_>>()
    };
    for _ in 0..2 {
        count_down(&mut zeros(3)).launch(3).unwrap();
        rotate(&mut zeros(3), true).launch(3).unwrap();
    }
    assert!(matches!(&warnings("count_down")[..], [text] if text.contains("overflow")));
    assert!(matches!(&warnings("rotate")[..], [text] if text.contains("nothing wrote")));
}

#[test]
fn a_gradient_does_not_warn_of_its_own_shared_memory() {
    #[kernel(workgroup = 4)]
    fn first_of_group(y: &mut [f32], x: &[f32]) {
        let mut tile = shared::<f32, _>(4);
        tile[local_id()] = x[global_id()];
        barrier();
        y[global_id()] = tile[0];
    }
    let device = CheckDevice::new();
    let [mut y, x, mut dy, mut dx] =
        [0f32, 2.0, 1.0, 0.0].map(|it| Array::from_slice(&device, &[it; 3]).unwrap());
    let launch = first_of_group(&mut y, &x).gradient("y", &mut dy);
    launch.gradient("x", &mut dx).launch(3).unwrap();
    assert_eq!(dx.to_vec().unwrap(), [3.0, 0.0, 0.0]);
    let warnings = device.warnings();
    assert!(
        !warnings.iter().any(|it| it.contains("first_of_group")),
        "{warnings:?}"
    );
}
