//! The `workgroup::` and `subgroup::` functions, with whole and partial groups.

use std::ops::Range;

use super::numbers::Edges;
use super::prelude::*;

const SUBGROUPS: Feature = Feature::Subgroups;

pub fn register(cases: &mut Registry) {
    macro_rules! numbers {
        ($($ty:ident)*) => {$(
            cases.add(concat!("workgroup::", stringify!($ty)), workgroup_numbers::<$ty>)
                .needs(<$ty>::FEATURE);
            cases.add(concat!("subgroup::", stringify!($ty)), subgroup_numbers::<$ty>)
                .needs(<$ty>::FEATURE).needs([SUBGROUPS]);
        )*};
    }
    numbers!(i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64);
    add!(cases:
        workgroup_votes,
        workgroup_broadcasts,
        a_partial_group_of_rank_2[SUBGROUPS],
        in_a_loop,
        a_workgroup_reduces_by_any_operator,
        a_subgroup_reduces_by_any_operator[SUBGROUPS],
        extremes_ignore_nan,
        subgroup_indexes[SUBGROUPS],
        subgroup_votes[SUBGROUPS],
        subgroup_peers[SUBGROUPS],
        shuffles[SUBGROUPS],
        shuffles_of_compound_values[SUBGROUPS],
        in_one_subgroup_only[SUBGROUPS],
        a_sum_by_shuffles[SUBGROUPS],
        an_absent_subgroup_stops_no_other[SUBGROUPS],
        lanes_trade_across_a_barrier[SUBGROUPS],
        a_barrier_in_some_subgroups_only[SUBGROUPS],
    );
}

/// The launch of most cases. The groups are no multiple of any subgroup, and the last is partial.
const GROUP: usize = 100;
const ITEMS: usize = 245;

/// The present items of this item's workgroup.
fn workgroup_of(item: usize) -> Range<usize> {
    let start = item / GROUP * GROUP;
    start..ITEMS.min(start + GROUP)
}

/// The present items of this item's subgroup.
fn subgroup_of(device: &AnyDevice, item: usize) -> Range<usize> {
    let (group, size) = (workgroup_of(item), device.info().subgroup_size);
    let start = item - (item - group.start) % size;
    start..group.end.min(start + size)
}

/// Numbers from -2 to 2, whose sums every float type holds exactly. Unsigned types wrap them.
fn operands() -> Vec<i32> {
    integers(ITEMS, 1)
        .into_iter()
        .map(|value| value % 3)
        .collect()
}

/// The sum, the least, the greatest and both scans.
fn reductions<T: Number>(item: usize, peers: Range<usize>) -> [T; 5] {
    let values = operands();
    let sum = |items: Range<usize>| values[items].iter().sum::<i32>().cast_to::<T>();
    let typed = || {
        values[peers.clone()]
            .iter()
            .map(|value| value.cast_to::<T>())
    };
    let (least, greatest) = (typed().fold(T::MAX, T::min), typed().fold(T::MIN, T::max));
    [
        sum(peers.clone()),
        least,
        greatest,
        sum(peers.start..item + 1),
        sum(peers.start..item),
    ]
}

fn typed_operands<T: Number>(device: &AnyDevice) -> Checked<Array<T>> {
    Ok(Array::from_slice(
        device,
        &operands().into_iter().map(i32::cast_to).collect::<Vec<T>>(),
    )?)
}

fn workgroup_numbers<T: Number>(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = GROUP)]
    fn reduce<T: Number>(out: &mut [[T; 5]], x: &[T]) {
        use workgroup::{exclusive_sum, inclusive_sum, max, min, sum};
        let value = x[global_id()];
        out[global_id()] = [
            sum(value),
            min(value),
            max(value),
            inclusive_sum(value),
            exclusive_sum(value),
        ];
    }
    let mut out = Array::zeros(device, ITEMS)?;
    reduce(&mut out, &typed_operands::<T>(device)?).launch(ITEMS)?;
    elements(
        out.to_vec()?,
        (0..ITEMS).map(|item| reductions(item, workgroup_of(item))),
    )
}

fn subgroup_numbers<T: Number>(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = GROUP)]
    fn reduce<T: Number>(out: &mut [[T; 5]], next: &mut [T], x: &[T]) {
        use subgroup::{exclusive_sum, inclusive_sum, max, min, sum};
        let value = x[global_id()];
        out[global_id()] = [
            sum(value),
            min(value),
            max(value),
            inclusive_sum(value),
            exclusive_sum(value),
        ];
        next[global_id()] = subgroup::shuffle_down(value, 1);
    }
    let (mut out, mut next) = (Array::zeros(device, ITEMS)?, Array::zeros(device, ITEMS)?);
    reduce(&mut out, &mut next, &typed_operands::<T>(device)?).launch(ITEMS)?;
    elements(
        out.to_vec()?,
        (0..ITEMS).map(|item| reductions(item, subgroup_of(device, item))),
    )?;
    let (values, source) = (operands(), |item: usize| {
        (item + 1).min(subgroup_of(device, item).end - 1)
    });
    elements(
        next.to_vec()?,
        (0..ITEMS).map(|item| values[source(item)].cast_to()),
    )
}

/// Runs an operator of the item's global id, in the usual launch.
fn each_item<const K: usize>(
    device: &AnyDevice,
    compute: Op<(usize,), [usize; K]>,
) -> Checked<Vec<[usize; K]>> {
    #[kernel(workgroup = GROUP)]
    fn run<const K: usize>(out: &mut [[u32; K]], compute: Op<(usize,), [usize; K]>) {
        out[global_id()] = compute.call(global_id()).map(|result| result as u32);
    }
    let mut out = Array::zeros(device, ITEMS)?;
    run(&mut out, compute).launch(ITEMS)?;
    Ok(out
        .to_vec()?
        .into_iter()
        .map(|results| results.map(|result| result as usize))
        .collect())
}

fn workgroup_votes(device: &AnyDevice) -> Checked {
    let votes = op!(|i| {
        let votes = [
            workgroup::any(i == 199),
            workgroup::all(i != 3),
            workgroup::all(i < ITEMS),
            workgroup::any(i >= ITEMS),
        ];
        votes.map(|vote| vote as usize)
    });
    let expected = |item| [item / GROUP == 1, item / GROUP != 0, true, false].map(usize::from);
    elements(each_item(device, votes)?, (0..ITEMS).map(expected))
}

fn workgroup_broadcasts(device: &AnyDevice) -> Checked {
    let received = op!(|i| {
        let (id, is_odd) = workgroup::broadcast((i, i % 2 == 1), 41);
        [
            id,
            is_odd as usize,
            workgroup::broadcast(i + 1, 77),
            workgroup::broadcast(i, group_id()),
        ]
    });
    let expected = |item| {
        let group = workgroup_of(item);
        [
            group.start + 41,
            1,
            if group.len() > 77 {
                group.start + 78
            } else {
                0
            },
            group.start + item / GROUP,
        ]
    };
    elements(each_item(device, received)?, (0..ITEMS).map(expected))
}

/// The absent items lie between present ones.
fn a_partial_group_of_rank_2(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = [8, 16])]
    fn count(out: &mut [[u32; 4]]) {
        let below = workgroup::exclusive_sum(1);
        out[global_id()] = [
            workgroup::sum(1),
            below,
            subgroup::sum(1),
            subgroup::exclusive_sum(1),
        ];
    }
    let mut out = Array::zeros(device, 7 * 11)?;
    count(&mut out).launch([7, 11])?;
    let subgroup = |item: usize| (item / 11 * 16 + item % 11) / device.info().subgroup_size;
    let peers = |item, end| {
        (0..end)
            .filter(|&other| subgroup(other) == subgroup(item))
            .count() as u32
    };
    elements(
        out.to_vec()?,
        (0..77).map(|item| [77, item as u32, peers(item, 77), peers(item, item)]),
    )
}

/// Stretches of items, by their first and their last, and how many of their joins were out of order.
type Stretch = (usize, usize, u8);

#[device]
fn join(a: Stretch, b: Stretch) -> Stretch {
    (a.0, b.1, a.2 + b.2 + u8::from(a.1 + 1 != b.0))
}

/// The results of a partial group of rank 2, whose rows end early.
fn joined_with_gaps(device: &AnyDevice, reduce: Op<(Stretch,), Stretch>) -> Checked<Vec<Stretch>> {
    #[kernel(workgroup = [8, 16])]
    fn each(out: &mut [Stretch], reduce: Op<(Stretch,), Stretch>) {
        out[global_id()] = reduce.call((global_id(), global_id(), 0));
    }
    let mut out = Array::zeros(device, 7 * 11)?;
    each(&mut out, reduce).launch([7, 11])?;
    Ok(out.to_vec()?)
}

fn a_workgroup_reduces_by_any_operator(device: &AnyDevice) -> Checked {
    let whole = op!(|own| workgroup::reduce(own, self::join));
    elements(joined_with_gaps(device, whole)?, [(0, 76, 0); 77])?;
    // The result is uniform, so it may end a loop around the reduction.
    let rounds = op!(|i| {
        let mut rounds = 0;
        while workgroup::reduce(i >> rounds, |a, b| a | b) > 0 {
            rounds += 1;
        }
        [rounds]
    });
    let expected = |item| [(workgroup_of(item).end - 1).ilog2() as usize + 1];
    elements(each_item(device, rounds)?, (0..ITEMS).map(expected))
}

fn a_subgroup_reduces_by_any_operator(device: &AnyDevice) -> Checked {
    let subgroup = |item: usize| (item / 11 * 16 + item % 11) / device.info().subgroup_size;
    let expected = |item| {
        let peers = (0..77).filter(|&other| subgroup(other) == subgroup(item));
        peers.fold((77, 0, 0), |all, peer| (all.0.min(peer), peer, 0))
    };
    let whole = op!(|own| subgroup::reduce(own, self::join));
    elements(joined_with_gaps(device, whole)?, (0..77).map(expected))
}

/// A reduction is uniform, so it may decide when a loop with another one ends.
fn in_a_loop(device: &AnyDevice) -> Checked {
    let halvings = op!(|i| {
        let (mut value, mut rounds, mut total) = (i, 0, 0);
        while workgroup::max(value) > 0 {
            total += workgroup::sum(value & 1);
            (value, rounds) = (value / 2, rounds + 1);
        }
        [rounds, total]
    });
    let expected = |item| {
        let group = workgroup_of(item);
        [
            (group.end - 1).ilog2() as usize + 1,
            group.map(|peer| peer.count_ones() as usize).sum(),
        ]
    };
    elements(each_item(device, halvings)?, (0..ITEMS).map(expected))
}

fn extremes_ignore_nan(device: &AnyDevice) -> Checked {
    let extremes = op!(|i| {
        let value = if local_id() % 44 == 0 {
            f32::NAN
        } else {
            i as f32
        };
        [
            workgroup::min(value) as usize,
            workgroup::max(value) as usize,
            workgroup::sum(value).is_nan() as usize,
        ]
    });
    let expected = |item: usize| [[1, 99, 1], [101, 199, 1], [201, 243, 1]][item / GROUP];
    elements(each_item(device, extremes)?, (0..ITEMS).map(expected))
}

fn subgroup_indexes(device: &AnyDevice) -> Checked {
    let indexes = op!(|_| [
        subgroup::size(),
        subgroup::lane(),
        subgroup::id(),
        subgroup::count()
    ]);
    let size = device.info().subgroup_size;
    let expected = |item| {
        [
            size,
            item % GROUP % size,
            item % GROUP / size,
            GROUP.div_ceil(size),
        ]
    };
    elements(each_item(device, indexes)?, (0..ITEMS).map(expected))
}

fn subgroup_peers(device: &AnyDevice) -> Checked {
    let ranks = op!(|i| {
        let peers = subgroup::peers((i % 5 * 50) as u8);
        let [before, all] = [subgroup::lane(), 64].map(|lane| peers.count_below(lane));
        [before, all, peers.lowest_lane()]
    });
    let expected = |item: usize| {
        let lanes = subgroup_of(device, item);
        let peers: Vec<usize> = lanes.clone().filter(|i| i % 5 == item % 5).collect();
        [
            peers.partition_point(|&i| i < item),
            peers.len(),
            peers[0] - lanes.start,
        ]
    };
    elements(each_item(device, ranks)?, (0..ITEMS).map(expected))
}

fn subgroup_votes(device: &AnyDevice) -> Checked {
    let votes = op!(|i| {
        let thirds = subgroup::ballot(i % 3 == 0);
        let answers = [
            thirds.contains(subgroup::lane()),
            thirds.contains(64),
            subgroup::any(i == 140),
            subgroup::all(i != 7),
        ];
        let [own, beyond, any, all] = answers.map(|answer| answer as usize);
        [
            subgroup::ballot(true).count(),
            thirds.count(),
            own,
            beyond,
            any,
            all,
        ]
    });
    let expected = |item: usize| {
        let peers = subgroup_of(device, item);
        let [own, any, all] = [
            item.is_multiple_of(3),
            peers.contains(&140),
            !peers.contains(&7),
        ]
        .map(usize::from);
        [
            peers.len(),
            peers.filter(|peer| peer.is_multiple_of(3)).count(),
            own,
            0,
            any,
            all,
        ]
    };
    elements(each_item(device, votes)?, (0..ITEMS).map(expected))
}

fn shuffles(device: &AnyDevice) -> Checked {
    let received = op!(|i| [
        subgroup::shuffle(i, i * 5 % 37),
        subgroup::shuffle_up(i, 3),
        subgroup::shuffle_down(i, 2),
        subgroup::shuffle_xor(i, 5),
        subgroup::broadcast(i, 1),
        subgroup::shuffle(i, 1 << 32),
        subgroup::shuffle_down(i, usize::MAX),
        subgroup::shuffle_up(i, usize::MAX),
    ]);
    let expected = |item: usize| {
        let peers = subgroup_of(device, item);
        let lane = item - peers.start;
        let sources = [
            item * 5 % 37,
            lane.wrapping_sub(3),
            lane + 2,
            lane ^ 5,
            1,
            1 << 32,
            lane,
            lane,
        ];
        sources.map(|source| {
            if source < peers.len() {
                peers.start + source
            } else {
                item
            }
        })
    };
    elements(each_item(device, received)?, (0..ITEMS).map(expected))
}

fn shuffles_of_compound_values(device: &AnyDevice) -> Checked {
    let received = op!(|i| {
        let (wide, flag, [byte, other]) =
            subgroup::broadcast(((i as u64) << 33, i % 8 == 0, [i as u8, 9]), 0);
        [
            (wide >> 33) as usize,
            flag as usize,
            byte as usize,
            other as usize,
        ]
    });
    let first = |item| subgroup_of(device, item).start;
    elements(
        each_item(device, received)?,
        (0..ITEMS)
            .map(first)
            .map(|i| [i, usize::from(i % 8 == 0), i % 256, 9]),
    )
}

fn in_one_subgroup_only(device: &AnyDevice) -> Checked {
    let sums = op!(|i| {
        let mut sum = 0;
        if subgroup::id() == 1 {
            sum = subgroup::sum(i);
        }
        for _ in 0..subgroup::min(i) % 3 {
            sum += subgroup::sum(1);
        }
        [sum]
    });
    let expected = |item| {
        let peers = subgroup_of(device, item);
        let is_second = peers.start % GROUP == device.info().subgroup_size;
        [peers.start % 3 * peers.len() + if is_second { peers.sum() } else { 0 }]
    };
    elements(each_item(device, sums)?, (0..ITEMS).map(expected))
}

/// The subgroups that have no item would index `scales` out of bounds, and divide by zero.
fn an_absent_subgroup_stops_no_other(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 256)]
    fn relay(x: &mut [u32], scales: &[u32], counts: &[u32]) {
        let mut slots = shared::<u32, _>(256);
        let step = scales[subgroup::id()] + subgroup::sum(8) / subgroup::sum(1);
        let mut rounds = 0;
        for &count in counts {
            rounds += count;
        }
        for _ in 0..rounds {
            slots[local_id()] = x[local_id()];
            barrier();
            x[local_id()] = slots[local_id() ^ 1] + step;
            barrier();
        }
    }
    let size = device.info().subgroup_size;
    let scales = Vec::from_iter(0..70usize.div_ceil(size) as u32);
    let mut x = Array::zeros(device, 70)?;
    let (scales, counts) = (
        Array::from_slice(device, &scales)?,
        Array::from_slice(device, &[1, 2])?,
    );
    relay(&mut x, &scales, &counts).launch(70)?;
    let step = |item: usize| (item / size + 8) as u32;
    elements(
        x.to_vec()?,
        (0..70).map(|item| 2 * step(item) + step(item ^ 1)),
    )
}

/// Each round moves every value one lane down, in shared memory and then in an array.
fn lanes_trade_across_a_barrier(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = GROUP)]
    fn rotate(x: &mut [u32], rounds: usize) {
        let mut slots = shared::<u32, _>(GROUP);
        let (lane, lanes) = (subgroup::lane(), subgroup::sum(1));
        let next = (lane + 1) % lanes;
        for _ in 0..rounds {
            slots[local_id()] = x[global_id()];
            subgroup::barrier();
            x[global_id()] = slots[local_id() - lane + next];
            subgroup::barrier();
            let passed = x[global_id() - lane + next];
            subgroup::barrier();
            x[global_id()] = passed;
        }
    }
    let mut x = Array::from_slice(device, &Vec::from_iter(0..ITEMS as u32))?;
    rotate(&mut x, 3).launch(ITEMS)?;
    let expected = |item: usize| {
        let peers = subgroup_of(device, item);
        (peers.start + (item - peers.start + 6) % peers.len()) as u32
    };
    elements(x.to_vec()?, (0..ITEMS).map(expected))
}

fn a_barrier_in_some_subgroups_only(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 128)]
    fn reverse(x: &mut [u32]) {
        let mut slots = shared::<u32, _>(128);
        for _ in 0..subgroup::id() {
            slots[local_id()] = x[local_id()];
            subgroup::barrier();
            x[local_id()] = slots[local_id() ^ (subgroup::size() - 1)];
            subgroup::barrier();
        }
    }
    let mut x = Array::from_slice(device, &Vec::from_iter(0..128))?;
    let (launched, size) = (
        reverse(&mut x).launch(128),
        device.info().subgroup_size as u32,
    );
    if !device.info().has_subgroup_barrier {
        return error(launched, &["the whole workgroup waits"]).map(drop);
    }
    launched?;
    let expected = |item: u32| item ^ (item / size % 2 * (size - 1));
    elements(x.to_vec()?, (0..128).map(expected))
}

fn a_sum_by_shuffles(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 128)]
    fn butterfly(x: &mut [i32]) {
        let (mut sum, mut distance) = (x[global_id()], subgroup::size() / 2);
        while distance > 0 {
            sum += subgroup::shuffle_xor(sum, distance);
            distance /= 2;
        }
        x[global_id()] = sum;
    }
    let (host, size) = (integers(256, 2), device.info().subgroup_size);
    let mut x = Array::from_slice(device, &host)?;
    butterfly(&mut x).launch(256)?;
    elements(
        x.to_vec()?,
        host.chunks(size)
            .flat_map(|lanes| vec![lanes.iter().sum(); size]),
    )
}
