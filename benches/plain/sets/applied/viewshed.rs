//! Which cells of a terrain can see a mast: each follows its line of sight until that is blocked.

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("viewshed.cu"), run));

/// The height of an observer's eyes, in metres.
const EYES: f32 = 1.7;
/// The bits after the point in a position along the line.
const FRACTION: u32 = 16;

#[device]
#[inline(always)]
fn sees(
    height: impl Fn(usize, usize) -> f32,
    from: [usize; 2],
    mast: [usize; 2],
    top: f32,
) -> bool {
    let [y, x] = from.map(|it| it as i32);
    let (dy, dx) = (mast[0] as i32 - y, mast[1] as i32 - x);
    let steps = dy.abs().max(dx.abs()).max(1);
    let (down, across) = ((dy << FRACTION) / steps, (dx << FRACTION) / steps);
    let eyes = height(from[0], from[1]) + EYES;
    let rise = (top - eyes) / steps as f32;
    let nearest = |offset: i32| (offset + (1 << (FRACTION - 1))) >> FRACTION;
    (1..steps).all(|step| {
        let (row, col) = (y + nearest(step * down), x + nearest(step * across));
        height(row as usize, col as usize) <= eyes + rise * step as f32
    })
}

#[kernel]
fn viewshed(visible: &mut View<u8, 2>, heights: &View<f32, 2>, mast: [usize; 2], top: f32) {
    let cell = global_index();
    visible[cell] = u8::from(sees(|y, x| heights[[y, x]], cell, mast, top));
}

multiversion!(
    fn with_rayon(visible: &mut [u8], heights: &[f32], mast: [usize; 2], top: f32, side: usize) {
        let rows = visible.par_chunks_mut(side).enumerate();
        rows.for_each(|(y, visible)| {
            for (x, visible) in visible.iter_mut().enumerate() {
                *visible = u8::from(sees(|y, x| heights[y * side + x], [y, x], mast, top));
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let side = bench.size(1800, 600, 72);
    let (mast, top) = ([side * 2 / 5, side * 5 / 9], 900f32);
    // Rolling hills, under a metre of scrub.
    let heights = bench.array([side, side], |i| {
        let [y, x] = [i / side, i % side].map(|it| it as f32 / side as f32);
        let hills = 140.0 * (17.0 * x + 5.0 * y).sin() * (13.0 * y - 3.0 * x).cos();
        400.0 + hills + 35.0 * (61.0 * x - 47.0 * y).sin() + unit(i, 1)
    })?;
    let args: Arguments = &[&OUTPUT, &heights, &mast[0], &mast[1], &top, &side];
    let job = Job::new(bench.zeros([side, side])?, |visible, it| {
        it.launch(viewshed(visible, &*heights, mast, top), [side, side])
    })
    .rayon(|visible, _| with_rayon(visible, heights.host(), mast, top, side))
    .plain(Peer::new("viewshed_plain", &[side, side], TILE, args))
    // Rounding decides whether a line that grazes the ground is blocked.
    .within(Tolerance::default().except(5e-5));
    bench.run(job)
}
