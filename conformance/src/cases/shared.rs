//! Shared memory and barriers.

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    add!(cases:
        a_barrier_in_a_partial_group,
        a_barrier_in_while,
        a_barrier_in_for,
        a_barrier_in_nested_loops,
        a_barrier_before_a_uniform_break,
        a_barrier_in_a_helper,
        a_barrier_in_a_uniform_branch,
        locals_survive_a_barrier,
        local_arrays_survive_a_barrier,
        groups_do_not_share,
        it_starts_as_zeros,
        each_evaluation_gives_zeros,
        a_barrier_orders_global_memory,
        a_view_with_padding,
        mixed_element_types,
        sized_by_a_constant,
        as_large_as_the_device_allows,
        two_buffers_take_turns,
    );
}

fn a_barrier_in_a_partial_group(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 256)]
    fn count_items(counts: &mut [u32]) {
        let mut present = shared::<u32, _>(256);
        present[local_id()] = 1;
        barrier();
        if local_id() == 0 {
            counts[group_id()] = present.iter().sum();
        }
    }
    let mut counts = Array::zeros(device, 2)?;
    count_items(&mut counts).launch(300)?;
    elements(counts.to_vec()?, [256, 44])
}

/// Adds the upper half of the first `2 * stride` sums to the lower.
#[device]
fn fold<T: Number>(sums: &mut [T], stride: usize) {
    if local_id() < stride {
        sums[local_id()] += sums[local_id() + stride];
    }
    barrier();
}

/// Declares a case that sums 1 to 64, and 65 to 128, in shared memory.
macro_rules! tree_sum {
    ($name:ident, |$sums:ident, $l:ident| $reduce:block) => {
        fn $name(device: &AnyDevice) -> Checked {
            #[kernel(workgroup = 64)]
            fn sum(out: &mut [u32]) {
                let ($l, mut $sums) = (local_id(), shared::<u32, _>(64));
                $sums[$l] = global_id() as u32 + 1;
                barrier();
                $reduce
                if $l == 0 {
                    out[group_id()] = $sums[0];
                }
            }
            let mut out = Array::zeros(device, 2)?;
            sum(&mut out).launch(128)?;
            elements(out.to_vec()?, [2080, 2080 + 64 * 64])
        }
    };
}

tree_sum!(a_barrier_in_while, |sums, l| {
    let mut stride = 32;
    while stride > 0 {
        if l < stride {
            sums[l] += sums[l + stride];
        }
        barrier();
        stride /= 2;
    }
});

tree_sum!(a_barrier_in_for, |sums, l| {
    for level in 0..6 {
        if l % (2 << level) == 0 {
            sums[l] += sums[l + (1 << level)];
        }
        barrier();
    }
});

tree_sum!(a_barrier_in_nested_loops, |sums, l| {
    for outer in (0..2).rev() {
        for inner in (0..3).rev() {
            fold(&mut sums, 1 << (3 * outer + inner));
        }
    }
});

tree_sum!(a_barrier_before_a_uniform_break, |sums, l| {
    let mut stride = workgroup_len();
    loop {
        stride >>= 1;
        fold(&mut sums, stride);
        if stride == 1 {
            break;
        }
    }
});

tree_sum!(a_barrier_in_a_helper, |sums, l| {
    for stride in [32, 16, 8, 4, 2, 1] {
        fold(&mut sums, stride);
    }
});

fn a_barrier_in_a_uniform_branch(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 8)]
    fn rotate(out: &mut [u32], turns: &[u32]) {
        let (l, mut ring) = (local_id(), shared::<u32, _>(8));
        let mut mine = l as u32;
        if group_id() != 1 {
            for _ in 0..turns[group_id()] {
                ring[l] = mine;
                barrier();
                mine = ring[(l + 1) % 8];
                barrier();
            }
        }
        out[global_id()] = mine;
    }
    let mut out = Array::zeros(device, 32)?;
    rotate(&mut out, &Array::from_slice(device, &[3, 5, 0, 9])?).launch(32)?;
    elements(
        out.to_vec()?,
        [3, 0, 0, 9]
            .into_iter()
            .flat_map(|turns| (0..8).map(move |l| (l + turns) % 8)),
    )
}

fn locals_survive_a_barrier(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 4)]
    fn keep(out: &mut [u32]) {
        let mut value = 3 * local_id() as u32;
        barrier();
        value += 1;
        barrier();
        out[global_id()] = value;
    }
    let mut out = Array::zeros(device, 4)?;
    keep(&mut out).launch(4)?;
    elements(out.to_vec()?, [1, 4, 7, 10])
}

fn local_arrays_survive_a_barrier(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 40)]
    fn keep(out: &mut [u32]) {
        let (i, mut small, mut large) = (global_id(), [1; 3], [2; 50]);
        small[i % 3] = 10 * i as u32;
        large[i % 50] = 1000 * i as u32;
        barrier();
        out[i] = small.iter().sum::<u32>() + large.iter().sum::<u32>();
    }
    let mut out = Array::zeros(device, 100)?;
    keep(&mut out).launch(100)?;
    elements(out.to_vec()?, (0..100).map(|i| 1010 * i + 100))
}

fn groups_do_not_share(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 2)]
    fn ask_the_neighbour(out: &mut [u32]) {
        let mut ids = shared::<u32, _>(2);
        ids[local_id()] = group_id() as u32;
        barrier();
        out[global_id()] = ids[1 - local_id()];
    }
    for _ in 0..20 {
        let mut out = Array::zeros(device, 128)?;
        ask_the_neighbour(&mut out).launch(128)?;
        elements(out.to_vec()?, (0..128).map(|i| i / 2))?;
    }
    Ok(())
}

fn it_starts_as_zeros(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 64)]
    fn read_then_soil(out: &mut [u32], skipped: usize) {
        let mut words = shared::<u32, _>(200);
        if local_id() != skipped {
            words[local_id()] = 1;
        }
        barrier();
        out[global_id()] = words[skipped] | words[199 - local_id()];
        barrier();
        for at in (local_id()..200).step_by(64) {
            words[at] = u32::MAX;
        }
        barrier();
        out[global_id()] |= !words[199 - local_id()];
    }
    let mut out = Array::zeros(device, 64 * 50)?;
    for skipped in [3, 60] {
        read_then_soil(&mut out, skipped).launch(64 * 50)?;
        elements(out.to_vec()?, vec![0; 64 * 50])?;
    }
    Ok(())
}

fn each_evaluation_gives_zeros(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 16)]
    fn accumulate(out: &mut [u32], rounds: u32) {
        for round in 1..=rounds {
            let mut fresh = shared::<u32, _>(16);
            fresh[local_id()] += round;
            barrier();
            out[global_id()] += fresh[15 - local_id()];
        }
    }
    let mut out = Array::zeros(device, 48)?;
    accumulate(&mut out, 4).launch(48)?;
    elements(out.to_vec()?, [10; 48])
}

fn a_barrier_orders_global_memory(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 96)]
    fn rotate(x: &mut [i32]) {
        let next = group_id() * 96 + (local_id() + 37) % 96;
        for _ in 0..3 {
            let value = x[next];
            barrier();
            x[global_id()] = value;
            barrier();
        }
    }
    let host = integers(192, 1);
    let mut x = Array::from_slice(device, &host)?;
    rotate(&mut x).launch(192)?;
    elements(
        x.to_vec()?,
        (0..192).map(|i| host[i / 96 * 96 + (i + 111) % 96]),
    )
}

fn a_view_with_padding(device: &AnyDevice) -> Checked {
    #[device]
    fn mirrored(tile: &View<u16, 3>, [z, y, x]: [usize; 3]) -> u16 {
        tile[[1 - z, x, y]] + tile.len() as u16
    }
    #[kernel(workgroup = [2, 4, 4])]
    fn mirror(out: &mut [u16]) {
        let [depth, rows, columns] = workgroup_shape();
        let mut tile = shared::<u16, _>([depth, rows, columns + 1]);
        tile[local_index()] = local_id() as u16;
        barrier();
        out[global_id()] = mirrored(&tile, local_index());
    }
    let mut out = Array::zeros(device, 32)?;
    mirror(&mut out).launch([2, 4, 4])?;
    elements(
        out.to_vec()?,
        (0..32).map(|i| (1 - i / 16) * 16 + i % 4 * 4 + i / 4 % 4 + 40),
    )
}

fn mixed_element_types(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 7)]
    fn exchange(out: &mut [i64]) {
        let (l, other) = (local_id(), 6 - local_id());
        let mut bytes = shared::<i8, _>(7);
        let mut wide = shared::<i64, _>(7);
        let mut pairs = shared::<(bool, [u16; 3]), _>(7);
        bytes[l] = -(l as i8);
        wide[l] = (l as i64) << 40;
        pairs[l] = (l < 3, [0, 100 * l as u16, 0]);
        barrier();
        let (is_low, middle) = pairs[other];
        out[l] = wide[other] + bytes[other] as i64 + if is_low { middle[1] as i64 } else { 0 };
    }
    let mut out = Array::zeros(device, 7)?;
    exchange(&mut out).launch(7)?;
    elements(
        out.to_vec()?,
        (0..7)
            .rev()
            .map(|l| (l << 40) - l + if l < 3 { 100 * l } else { 0 }),
    )
}

#[kernel(workgroup = 32)]
fn sum_of_indexes(out: &mut [u32], #[constant] len: usize) {
    let mut words = shared::<u32, _>(len);
    for at in (local_id()..len).step_by(32) {
        words[at] = at as u32;
    }
    barrier();
    if local_id() == 0 {
        out[group_id()] = words
            .iter()
            .fold(0, |sum: u32, word| sum.wrapping_add(*word));
    }
}

fn check_len(device: &AnyDevice, len: usize) -> Checked {
    let mut out = Array::zeros(device, 2)?;
    sum_of_indexes(&mut out, len).launch_groups(2)?;
    elements(out.to_vec()?, [(0..len).sum::<usize>() as u32; 2])
}

fn sized_by_a_constant(device: &AnyDevice) -> Checked {
    [5, 100, 0]
        .into_iter()
        .try_for_each(|len| check_len(device, len))
}

fn as_large_as_the_device_allows(device: &AnyDevice) -> Checked {
    check_len(device, device.info().limits.shared_bytes as usize / 4)
}

fn two_buffers_take_turns(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 32)]
    fn scan(x: &mut [i32]) {
        let l = local_id();
        let (mut from, mut to) = (shared::<i32, _>(32), shared::<i32, _>(32));
        from[l] = x[global_id()];
        barrier();
        for level in 0..5 {
            to[l] = from[l]
                + if l >= 1 << level {
                    from[l - (1 << level)]
                } else {
                    0
                };
            barrier();
            std::mem::swap(&mut from, &mut to);
        }
        x[global_id()] = from[l];
    }
    let host = integers(64, 2);
    let mut x = Array::from_slice(device, &host)?;
    scan(&mut x).launch(64)?;
    elements(
        x.to_vec()?,
        (0..64).map(|i| host[i / 32 * 32..=i].iter().sum()),
    )
}
