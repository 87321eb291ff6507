//! A transpose through shared memory, so that neighbouring items read and write neighbours.

use gridlane::prelude::*;

const TILE: usize = 16;

/// With `whole_groups`, an item outside the input still exists, to write its part of the output.
#[kernel(workgroup = [TILE, TILE], whole_groups)]
fn transpose<T: Number>(out: &mut View<T, 2>, a: &View<T, 2>) {
    let [y, x] = local_index();
    let [top, left] = group_index().map(|group| group * TILE);
    let [rows, cols] = a.shape();
    // The extra column spreads each column of the tile over the memory's banks.
    let mut tile = shared::<T, _>([TILE, TILE + 1]);
    if top + y < rows && left + x < cols {
        tile[[y, x]] = a[[top + y, left + x]];
    }
    barrier();
    if left + y < cols && top + x < rows {
        out[[left + y, top + x]] = tile[[x, y]];
    }
}

fn main() -> gridlane::Result<()> {
    let device = default_device()?;
    let (rows, cols) = (150, 217);
    let data: Vec<u32> = (0..).take(rows * cols).collect();
    let a = Array::from_shape(&device, [rows, cols], &data)?;
    let mut out = Array::zeros(&device, [cols, rows])?;

    transpose(&mut out, &a).launch([rows, cols])?;

    let expected = (0..cols).flat_map(|col| data[col..].iter().step_by(cols));
    assert!(out.to_vec()?.iter().eq(expected));
    println!("transposed {rows} x {cols} on {device}");
    Ok(())
}
