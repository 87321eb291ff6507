//! Whole algorithms, written as a GPU programmer would write them.

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    add!(cases:
        a_scan_across_groups,
        tiled_matrix_product,
        register_blocked_matrix_product,
        convolution_with_a_halo,
        softmax_of_rows,
        layer_norm,
        histogram,
        bitonic_sort,
        sparse_matrix_times_vector,
        binary_search,
        stream_compaction,
        game_of_life,
        grid_stride_sum,
        counter_based_random_numbers,
        n_body,
    );
}

fn exclusive_scan(x: &mut Array<u32>) -> Checked {
    #[kernel(workgroup = 256)]
    fn scan_groups(x: &mut [u32], totals: &mut [u32]) {
        let value = x[global_id()];
        x[global_id()] = workgroup::exclusive_sum(value);
        let total = workgroup::sum(value);
        if local_id() == 0 {
            totals[group_id()] = total;
        }
    }
    #[kernel(workgroup = 256)]
    fn add_offsets(x: &mut [u32], offsets: &[u32]) {
        x[global_id()] += offsets[group_id()];
    }
    let len = x.len();
    let mut totals = Array::zeros(&x.device(), len.div_ceil(256))?;
    scan_groups(&mut *x, &mut totals).launch(len)?;
    if totals.len() > 1 {
        exclusive_scan(&mut totals)?;
        add_offsets(x, &totals).launch(len)?;
    }
    Ok(())
}

/// Scans `i % 21` several times, since a missing barrier shows only now and then.
pub fn check_scan(device: &AnyDevice, len: u32, times: usize) -> Checked {
    let host: Vec<_> = (0..len).map(|i| i % 21).collect();
    let running = |sum: &mut u32, value: &u32| Some(std::mem::replace(sum, *sum + value));
    let expected: Vec<_> = host.iter().scan(0, running).collect();
    for _ in 0..times {
        let mut x = Array::from_slice(device, &host)?;
        exclusive_scan(&mut x)?;
        let scanned = x.to_vec()?;
        if scanned != expected {
            return elements(scanned, expected);
        }
    }
    Ok(())
}

fn a_scan_across_groups(device: &AnyDevice) -> Checked {
    check_scan(device, 16_384, 1)?;
    check_scan(device, 1003, 2)
}

const SHAPE: [usize; 3] = [21, 37, 19];

/// Checks a kernel that multiplies an m × k matrix by a k × n one.
fn check_product(
    device: &AnyDevice,
    multiply: impl Fn(&mut Array<f32, 2>, &Array<f32, 2>, &Array<f32, 2>) -> gridlane::Result<()>,
) -> Checked {
    let [m, k, n] = SHAPE;
    let (a, b, mut c) = (
        floats(m * k, 1),
        floats(k * n, 2),
        Array::zeros(device, [m, n])?,
    );
    multiply(
        &mut c,
        &Array::from_shape(device, [m, k], &a)?,
        &Array::from_shape(device, [k, n], &b)?,
    )?;
    close(
        c.to_vec()?,
        (0..m * n).map(|at| (0..k).map(|j| a[at / n * k + j] * b[j * n + at % n]).sum()),
    )
}

#[device]
fn or_zero<T: Number>(matrix: &View<T, 2>, row: usize, column: usize) -> T {
    let [rows, columns] = matrix.shape();
    if row < rows && column < columns {
        matrix[[row, column]]
    } else {
        T::ZERO
    }
}

fn tiled_matrix_product(device: &AnyDevice) -> Checked {
    const TILE: usize = 8;
    #[kernel(workgroup = [TILE, TILE], whole_groups)]
    fn multiply<T: Float>(c: &mut View<T, 2>, a: &View<T, 2>, b: &View<T, 2>) {
        let ([row, column], [y, x]) = (global_index(), local_index());
        let (mut left, mut right) = (shared::<T, _>([TILE, TILE]), shared::<T, _>([TILE, TILE]));
        let mut sum = T::ZERO;
        for start in (0..a.shape()[1]).step_by(TILE) {
            left[[y, x]] = or_zero(a, row, start + x);
            right[[y, x]] = or_zero(b, start + y, column);
            barrier();
            sum += (0..TILE).map(|j| left[[y, j]] * right[[j, x]]).sum::<T>();
            barrier();
        }
        if row < c.shape()[0] && column < c.shape()[1] {
            c[[row, column]] = sum;
        }
    }
    check_product(device, |c, a, b| {
        multiply(c, a, b).launch([SHAPE[0], SHAPE[2]])
    })
}

fn register_blocked_matrix_product(device: &AnyDevice) -> Checked {
    #[kernel]
    fn multiply<const B: usize>(c: &mut View<f32, 2>, a: &View<f32, 2>, b: &View<f32, 2>) {
        let [top, left] = global_index().map(|block| block * B);
        let mut sums = [[0.0f32; B]; B];
        for k in 0..a.shape()[1] {
            let column: [f32; B] = std::array::from_fn(|i| or_zero(a, top + i, k));
            for (i, row) in sums.iter_mut().enumerate() {
                for (j, sum) in row.iter_mut().enumerate() {
                    *sum = column[i].mul_add(or_zero(b, k, left + j), *sum);
                }
            }
        }
        let [rows, columns] = c.shape();
        for i in 0..B.min(rows - top) {
            for j in 0..B.min(columns - left) {
                c[[top + i, left + j]] = sums[i][j];
            }
        }
    }
    let blocks = |size| [SHAPE[0].div_ceil(size), SHAPE[2].div_ceil(size)];
    check_product(device, |c, a, b| multiply::<4>(c, a, b).launch(blocks(4)))?;
    check_product(device, |c, a, b| multiply::<6>(c, a, b).launch(blocks(6)))
}

fn convolution_with_a_halo(device: &AnyDevice) -> Checked {
    const WEIGHTS: [i32; 5] = [1, -4, 6, 3, 2];
    #[kernel(workgroup = 64, whole_groups)]
    fn convolve(out: &mut [i32], x: &[i32]) {
        const RADIUS: usize = WEIGHTS.len() / 2;
        let mut tile = shared::<i32, _>(64 + 2 * RADIUS);
        for at in (local_id()..tile.len()).step_by(64) {
            let source = (group_id() * 64 + at) as isize - RADIUS as isize;
            if (0..x.len() as isize).contains(&source) {
                tile[at] = x[source as usize];
            }
        }
        barrier();
        if global_id() < out.len() {
            out[global_id()] = tile[local_id()..]
                .iter()
                .zip(WEIGHTS)
                .map(|(x, weight)| x * weight)
                .sum();
        }
    }
    let (host, mut out) = (integers(150, 1), Array::zeros(device, 150)?);
    convolve(&mut out, &Array::from_slice(device, &host)?).launch(150)?;
    let padded = [&[0; 2][..], &host, &[0; 2]].concat();
    elements(
        out.to_vec()?,
        padded
            .windows(5)
            .map(|near| near.iter().zip(WEIGHTS).map(|(x, w)| x * w).sum()),
    )
}

fn softmax_of_rows(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 32)]
    fn softmax<T: Float>(x: &mut View<T, 2>) {
        let (row, columns) = (group_id(), x.shape()[1]);
        let mine = || (local_id()..columns).step_by(workgroup_len());
        let top = workgroup::max(mine().fold(T::NEG_INFINITY, |top, j| top.max(x[[row, j]])));
        let total = workgroup::sum(mine().map(|j| (x[[row, j]] - top).exp()).sum::<T>());
        for j in mine() {
            x[[row, j]] = (x[[row, j]] - top).exp() / total * T::from_f64(100.0);
        }
    }
    let host = floats(3 * 75, 1);
    let mut x = Array::from_shape(device, [3, 75], &host)?;
    softmax(&mut x).launch_groups(3)?;
    let total = |at: usize| {
        host[at / 75 * 75..][..75]
            .iter()
            .map(|x| x.exp())
            .sum::<f32>()
    };
    close(
        x.to_vec()?,
        (0..225).map(|at| 100.0 * host[at].exp() / total(at)),
    )
}

fn layer_norm(device: &AnyDevice) -> Checked {
    #[device]
    fn normalise(row: &mut [f32]) {
        let mean = row.iter().sum::<f32>() / row.len() as f32;
        let variance = row.iter().map(|&x| (x - mean).powi(2)).sum::<f32>() / row.len() as f32;
        let scale = (variance + 1e-5).sqrt().recip();
        row.iter_mut().for_each(|x| *x = (*x - mean) * scale);
    }
    #[kernel]
    fn normalise_rows(x: &mut [f32], width: usize) {
        normalise(&mut x[global_id() * width..][..width]);
    }
    let mut host = floats(20 * 33, 2);
    let mut x = Array::from_slice(device, &host)?;
    normalise_rows(&mut x, 33).launch(20)?;
    host.chunks_mut(33).for_each(normalise);
    close(x.to_vec()?, host)
}

fn histogram(device: &AnyDevice) -> Checked {
    #[kernel(whole_groups)]
    fn tally(counts: &[Atomic<u32>], values: &[u8], #[constant] bins: usize) {
        let local = shared::<Atomic<u32>, _>(bins);
        if global_id() < values.len() {
            local[values[global_id()] as usize % bins].fetch_add(1);
        }
        barrier();
        for (total, count) in counts
            .iter()
            .zip(local.iter())
            .skip(local_id())
            .step_by(workgroup_len())
        {
            total.fetch_add(count.load());
        }
    }
    let host: Vec<_> = noise(1).take(3001).map(|bits| bits as u8).collect();
    let mut counts = Array::zeros(device, 100)?;
    tally(&mut counts, &Array::from_slice(device, &host)?, 100)
        .workgroup(64)
        .launch(3001)?;
    elements(
        counts.to_vec()?,
        (0..100).map(|bin| host.iter().filter(|&value| value % 100 == bin).count() as u32),
    )
}

fn bitonic_sort(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 128)]
    fn sort_groups<T: Number>(x: &mut [T]) {
        let (l, mut keys) = (local_id(), shared::<T, _>(128));
        keys[l] = x[global_id()];
        barrier();
        for stage in 1..=workgroup_len().ilog2() {
            for step in (0..stage).rev() {
                let partner = l ^ (1 << step);
                if partner > l && (keys[l] > keys[partner]) == (l >> stage & 1 == 0) {
                    keys.swap(l, partner);
                }
                barrier();
            }
        }
        x[global_id()] = keys[l];
    }
    let mut host = integers(256, 3);
    let mut x = Array::from_slice(device, &host)?;
    sort_groups(&mut x).launch(256)?;
    host.chunks_mut(128).for_each(<[i32]>::sort_unstable);
    elements(x.to_vec()?, host)
}

fn sparse_matrix_times_vector(device: &AnyDevice) -> Checked {
    #[device]
    fn row_times(starts: &[u32], columns: &[u32], values: &[i32], x: &[i32], row: usize) -> i32 {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        entries
            .map(|entry| values[entry] * x[columns[entry] as usize])
            .sum()
    }
    #[kernel]
    fn multiply(y: &mut [i32], starts: &[u32], columns: &[u32], values: &[i32], x: &[i32]) {
        y[global_id()] = row_times(starts, columns, values, x, global_id());
    }
    let starts: Vec<_> = (0..=90).map(|row| row * row / 20).collect();
    let columns: Vec<_> = noise(2).take(405).map(|bits| bits as u32 % 50).collect();
    let (values, x, mut y) = (integers(405, 3), integers(50, 4), Array::zeros(device, 90)?);
    let [on_starts, on_columns] = [&starts, &columns].map(|host| Array::from_slice(device, host));
    let [on_values, on_x] = [&values, &x].map(|host| Array::from_slice(device, host));
    multiply(&mut y, &on_starts?, &on_columns?, &on_values?, &on_x?).launch(90)?;
    elements(
        y.to_vec()?,
        (0..90).map(|row| row_times(&starts, &columns, &values, &x, row)),
    )
}

fn binary_search(device: &AnyDevice) -> Checked {
    #[kernel]
    fn lower_bound(out: &mut [u32], sorted: &[i32]) {
        let (key, mut rest, mut skipped) = (global_id() as i32 - 60, sorted, 0);
        while !rest.is_empty() {
            let (low, high) = rest.split_at(rest.len() / 2);
            if high[0] < key {
                skipped += low.len() + 1;
                rest = &high[1..];
            } else {
                rest = low;
            }
        }
        out[global_id()] = skipped as u32;
    }
    let (mut sorted, mut out) = (integers(77, 5), Array::zeros(device, 120)?);
    sorted.sort_unstable();
    lower_bound(&mut out, &Array::from_slice(device, &sorted)?).launch(120)?;
    elements(
        out.to_vec()?,
        (-60..60).map(|key| sorted.partition_point(|&x| x < key) as u32),
    )
}

fn stream_compaction(device: &AnyDevice) -> Checked {
    #[kernel]
    fn keep_if(out: &mut [i32], count: &[Atomic<u32>], x: &[i32], test: Op<(i32,), bool>) {
        let keeps = test.call(x[global_id()]);
        let (rank, kept) = (
            workgroup::exclusive_sum(keeps as u32),
            workgroup::sum(keeps as u32),
        );
        let base = workgroup::broadcast(
            if local_id() == 0 {
                count[0].fetch_add(kept)
            } else {
                0
            },
            0,
        );
        if keeps {
            out[(base + rank) as usize] = x[global_id()];
        }
    }
    let (mut host, least) = (integers(1000, 6), 20);
    let (mut out, mut count) = (Array::zeros(device, 1000)?, Array::zeros(device, 1)?);
    keep_if(
        &mut out,
        &mut count,
        &Array::from_slice(device, &host)?,
        op!(|x| x >= least),
    )
    .launch(1000)?;
    let mut kept = out.slice(..count.to_vec()?[0] as usize)?.to_vec()?;
    host.retain(|&x| x >= least);
    kept.sort_unstable();
    host.sort_unstable();
    elements(kept, host)
}

fn game_of_life(device: &AnyDevice) -> Checked {
    #[kernel]
    fn step(next: &mut View<u8, 2>, cells: &View<u8, 2>) {
        let ([y, x], [height, width]) = (global_index(), cells.shape());
        let wrapped =
            |at: usize, by: i32, extent: usize| (at as i32 + by).rem_euclid(extent as i32) as usize;
        let mut neighbours = 0;
        for dy in -1..=1 {
            for dx in -1..=1 {
                if (dy, dx) != (0, 0) {
                    neighbours += cells[[wrapped(y, dy, height), wrapped(x, dx, width)]];
                }
            }
        }
        next[[y, x]] = matches!((cells[[y, x]], neighbours), (1, 2) | (_, 3)) as u8;
    }
    // A glider moves one cell down and right in four steps, here across both edges.
    let glider = |by: usize| {
        let alive =
            [(0, 1), (1, 2), (2, 0), (2, 1), (2, 2)].map(|(y, x)| (y + by) % 7 * 9 + (x + by) % 9);
        (0..63)
            .map(|at| u8::from(alive.contains(&at)))
            .collect::<Vec<_>>()
    };
    let (mut cells, mut next) = (
        Array::from_shape(device, [7, 9], &glider(0))?,
        Array::zeros(device, [7, 9])?,
    );
    for _ in 0..32 {
        step(&mut next, &cells).launch([7, 9])?;
        std::mem::swap(&mut cells, &mut next);
    }
    elements(cells.to_vec()?, glider(8))
}

fn grid_stride_sum(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 64)]
    fn sum(total: &[Atomic<i32>], x: &[i32]) {
        let mut sum = 0;
        for i in (global_id()..x.len()).step_by(range_len()) {
            sum += x[i];
        }
        sum = workgroup::sum(sum);
        if local_id() == 0 {
            total[0].fetch_add(sum);
        }
    }
    let (host, mut total) = (integers(5003, 7), Array::zeros(device, 1)?);
    sum(&mut total, &Array::from_slice(device, &host)?).launch_groups(3)?;
    elements(total.to_vec()?, [host.iter().sum()])
}

fn counter_based_random_numbers(device: &AnyDevice) -> Checked {
    #[device]
    fn scramble(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
        let wide_product = |a: u32, b: u32| {
            let product = u64::from(a) * u64::from(b);
            ((product >> 32) as u32, product as u32)
        };
        for _ in 0..10 {
            let (high0, low0) = wide_product(0xD251_1F53, counter[0]);
            let (high1, low1) = wide_product(0xCD9E_8D57, counter[2]);
            counter = [
                high1 ^ counter[1] ^ key[0],
                low1,
                high0 ^ counter[3] ^ key[1],
                low0,
            ];
            key = [
                key[0].wrapping_add(0x9E37_79B9),
                key[1].wrapping_add(0xBB67_AE85),
            ];
        }
        counter
    }
    #[kernel]
    fn generate(out: &mut [[u32; 4]], key: [u32; 2]) {
        out[global_id()] = scramble([global_id() as u32, 0, 0, 0], key);
    }
    let mut out = Array::zeros(device, 100)?;
    generate(&mut out, [12, 34]).launch(100)?;
    elements(
        out.to_vec()?,
        (0..100).map(|i| scramble([i, 0, 0, 0], [12, 34])),
    )
}

fn n_body(device: &AnyDevice) -> Checked {
    #[repr(C)]
    #[derive(Clone, Copy, Pod, Zeroable, DeviceType)]
    struct Body {
        position: [f32; 3],
        mass: f32,
    }
    #[device]
    impl Body {
        fn pull_of(&self, others: &[Self]) -> [f32; 3] {
            let mut pull = [0.0; 3];
            for &Self { position, mass } in others {
                let offset: [f32; 3] =
                    std::array::from_fn(|axis| position[axis] - self.position[axis]);
                let squared = offset.iter().fold(0.1, |sum, part| sum + part * part);
                for (total, part) in pull.iter_mut().zip(offset) {
                    *total += mass * part / (squared * f32::sqrt(squared));
                }
            }
            pull
        }
    }
    #[kernel]
    fn accelerate(out: &mut [[f32; 3]], bodies: &[Body]) {
        out[global_id()] = bodies[global_id()].pull_of(bodies);
    }
    let numbers = floats(4 * 50, 8);
    let (bodies, mut out) = (
        bytemuck::cast_slice::<_, Body>(&numbers),
        Array::zeros(device, 50)?,
    );
    accelerate(&mut out, &Array::from_slice(device, bodies)?).launch(50)?;
    close(
        out.to_vec()?.as_flattened(),
        bodies.iter().flat_map(|body| body.pull_of(bodies)),
    )
}
