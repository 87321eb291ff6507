//! A matrix product, in which a workgroup loads each tile of the factors once.

use gridlane::prelude::*;

const TILE: usize = 16;

/// The element at a position, or 0 beyond the edges.
#[device]
fn padded<T: Number>(a: &View<T, 2>, row: usize, col: usize) -> T {
    let [rows, cols] = a.shape();
    if row < rows && col < cols {
        a[[row, col]]
    } else {
        T::ZERO
    }
}

#[kernel(workgroup = [TILE, TILE], whole_groups)]
fn matmul<T: Number>(c: &mut View<T, 2>, a: &View<T, 2>, b: &View<T, 2>) {
    let [row, col] = global_index();
    let [y, x] = local_index();
    let mut of_a = shared::<T, _>([TILE, TILE]);
    let mut of_b = shared::<T, _>([TILE, TILE]);
    let mut sum = T::ZERO;
    for start in (0..a.shape()[1]).step_by(TILE) {
        of_a[[y, x]] = padded(a, row, start + x);
        of_b[[y, x]] = padded(b, start + y, col);
        barrier();
        for k in 0..TILE {
            sum += of_a[[y, k]] * of_b[[k, x]];
        }
        barrier();
    }
    let [rows, cols] = c.shape();
    if row < rows && col < cols {
        c[[row, col]] = sum;
    }
}

fn main() -> gridlane::Result<()> {
    let device = default_device()?;
    let (rows, depth, cols) = (45, 70, 37);
    // Small whole numbers add up exactly, in any order.
    let numbers = |len| (0..len).map(|i| (i * i % 17) as f32 - 8.0).collect();
    let (a, b): (Vec<f32>, Vec<f32>) = (numbers(rows * depth), numbers(depth * cols));
    let on_a = Array::from_shape(&device, [rows, depth], &a)?;
    let on_b = Array::from_shape(&device, [depth, cols], &b)?;
    let mut c = Array::zeros(&device, [rows, cols])?;

    matmul(&mut c, &on_a, &on_b).launch([rows, cols])?;

    for (position, got) in c.to_vec()?.into_iter().enumerate() {
        let (row, col) = (position / cols, position % cols);
        let products = (0..depth).map(|k| a[row * depth + k] * b[k * cols + col]);
        assert_eq!(got, products.sum::<f32>());
    }
    println!("multiplied {rows} x {depth} by {depth} x {cols} on {device}");
    Ok(())
}
