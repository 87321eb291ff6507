//! The kernels, as a user first writes them. None is tuned for any device.

use gridlane::prelude::*;

const TILE: usize = 32;

#[kernel]
pub fn triad<T: Float>(a: &mut [T], b: &[T], c: &[T], s: T) {
    let i = global_id();
    a[i] = b[i] + s * c[i];
}

#[kernel]
pub fn scale<T: Float>(a: &mut [T], b: &[T], s: T) {
    let i = global_id();
    a[i] = s * b[i];
}

#[kernel]
pub fn stencil(out: &mut View<f32, 3>, u: &View<f32, 3>) {
    let [z, y, x] = global_index();
    let [nz, ny, nx] = u.shape();
    if z == 0 || y == 0 || x == 0 || z == nz - 1 || y == ny - 1 || x == nx - 1 {
        return;
    }
    let around = u[[z, y, x - 1]] + u[[z, y, x + 1]] + u[[z, y - 1, x]] + u[[z, y + 1, x]];
    out[[z, y, x]] = around + u[[z - 1, y, x]] + u[[z + 1, y, x]] - 6.0 * u[[z, y, x]];
}

#[kernel(workgroup = [TILE, TILE], whole_groups)]
pub fn transpose(out: &mut View<f32, 2>, a: &View<f32, 2>) {
    let [ly, lx] = local_index();
    let [gy, gx] = group_index();
    let [rows, cols] = a.shape();
    let mut tile = shared::<f32, _>([TILE, TILE + 1]);
    if gy * TILE + ly < rows && gx * TILE + lx < cols {
        tile[[ly, lx]] = a[[gy * TILE + ly, gx * TILE + lx]];
    }
    barrier();
    if gx * TILE + ly < cols && gy * TILE + lx < rows {
        out[[gx * TILE + ly, gy * TILE + lx]] = tile[[lx, ly]];
    }
}

#[kernel(workgroup = [TILE, TILE], whole_groups)]
pub fn matmul<T: Float>(c: &mut View<T, 2>, a: &View<T, 2>, b: &View<T, 2>) {
    let [row, col] = global_index();
    let [ly, lx] = local_index();
    let [m, k] = a.shape();
    let n = b.shape()[1];
    let mut ta = shared::<T, _>([TILE, TILE]);
    let mut tb = shared::<T, _>([TILE, TILE]);
    let mut sum = T::ZERO;
    for k0 in (0..k).step_by(TILE) {
        ta[[ly, lx]] = if row < m && k0 + lx < k {
            a[[row, k0 + lx]]
        } else {
            T::ZERO
        };
        tb[[ly, lx]] = if k0 + ly < k && col < n {
            b[[k0 + ly, col]]
        } else {
            T::ZERO
        };
        barrier();
        for j in 0..TILE {
            sum += ta[[ly, j]] * tb[[j, lx]];
        }
        barrier();
    }
    if row < m && col < n {
        c[[row, col]] = sum;
    }
}

#[kernel(workgroup = 256)]
pub fn tree_sum(partial: &mut [f32], x: &[f32]) {
    let l = local_id();
    let mut sums = shared::<f32, _>(256);
    sums[l] = x[global_id()];
    barrier();
    let mut stride = 128;
    while stride > 0 {
        if l < stride {
            sums[l] += sums[l + stride];
        }
        barrier();
        stride /= 2;
    }
    if l == 0 {
        partial[group_id()] = sums[0];
    }
}

#[kernel]
pub fn potential(out: &mut [f32], x: &[f32], y: &[f32], z: &[f32]) {
    let i = global_id();
    let mut sum = 0.0;
    for j in 0..x.len() {
        let (dx, dy, dz) = (x[j] - x[i], y[j] - y[i], z[j] - z[i]);
        sum += 1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt();
    }
    out[i] = sum;
}

#[device]
pub fn escape_time(cr: f32, ci: f32, limit: u32) -> u32 {
    let (mut re, mut im) = (0.0, 0.0);
    for step in 0..limit {
        if re * re + im * im > 4.0 {
            return step;
        }
        (re, im) = (re * re - im * im + cr, 2.0 * re * im + ci);
    }
    limit
}

#[kernel(strict_float)]
pub fn mandelbrot(out: &mut View<u32, 2>, step: f32) {
    let [y, x] = global_index();
    out[[y, x]] = escape_time(x as f32 * step - 2.0, y as f32 * step - 1.0, 256);
}

#[device]
pub fn log_sigmoid<T: Float>(x: T) -> T {
    -(T::ONE + (-x).exp()).ln()
}

#[kernel]
pub fn activate(out: &mut [f32], x: &[f32]) {
    let i = global_id();
    out[i] = log_sigmoid(x[i]);
}

#[kernel]
pub fn spmv(y: &mut [f32], starts: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
    let row = global_id();
    let mut sum = 0.0;
    for k in starts[row] as usize..starts[row + 1] as usize {
        sum += values[k] * x[columns[k] as usize];
    }
    y[row] = sum;
}

pub const TAPS: usize = 5;

#[kernel]
pub fn convolve(out: &mut View<f32, 2>, image: &View<f32, 2>, weights: &[f32]) {
    let [y, x] = global_index();
    let mut sum = 0.0;
    for dy in 0..TAPS {
        for dx in 0..TAPS {
            sum += weights[dy * TAPS + dx] * image[[y + dy, x + dx]];
        }
    }
    out[[y, x]] = sum;
}

/// One workgroup for each row.
#[kernel(workgroup = 256)]
pub fn softmax(out: &mut View<f32, 2>, x: &View<f32, 2>) {
    let (row, cols) = (group_id(), x.shape()[1]);
    let mut top = f32::NEG_INFINITY;
    for col in (local_id()..cols).step_by(256) {
        top = top.max(x[[row, col]]);
    }
    let top = workgroup::max(top);
    let mut total = 0.0;
    for col in (local_id()..cols).step_by(256) {
        total += (x[[row, col]] - top).exp();
    }
    let total = workgroup::sum(total);
    for col in (local_id()..cols).step_by(256) {
        out[[row, col]] = (x[[row, col]] - top).exp() / total;
    }
}

pub const BINS: usize = 64;

#[kernel(workgroup = 1024)]
pub fn histogram(counts: &[Atomic<u32>], values: &[u32]) {
    let local = shared::<Atomic<u32>, _>(BINS);
    local[values[global_id()] as usize % BINS].fetch_add(1);
    barrier();
    if local_id() < BINS {
        counts[local_id()].fetch_add(local[local_id()].load());
    }
}

/// A body is its position and its mass.
#[kernel]
pub fn nbody(pull: &mut [[f32; 4]], bodies: &[[f32; 4]]) {
    let [x, y, z, _] = bodies[global_id()];
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for &[bx, by, bz, mass] in bodies {
        let (dx, dy, dz) = (bx - x, by - y, bz - z);
        let squared = dx * dx + dy * dy + dz * dz + 0.01;
        let scale = mass / (squared * squared.sqrt());
        (ax, ay, az) = (ax + scale * dx, ay + scale * dy, az + scale * dz);
    }
    pull[global_id()] = [ax, ay, az, 0.0];
}
