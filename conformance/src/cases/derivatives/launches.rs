//! Derivatives of single launches.

use gridlane::{Launch, Variable};

use super::super::prelude::*;
use super::{dot, near_one, slopes};

pub fn register(cases: &mut Registry) {
    add!(cases:
        a_gradient_is_added_and_its_seed_is_used_up,
        a_product_in_a_loop,
        nested_loops_of_run_time_length,
        early_exits,
        a_loop_that_ends_by_its_data,
        a_local_array,
        a_table_of_constants,
        an_array_that_is_updated_in_place,
        an_output_that_is_overwritten,
        items_that_store_one_value,
        loads_that_all_items_make,
        loops_that_stride_over_the_items,
        gathers_and_atomic_adds,
        shared_memory_and_barriers,
        a_subgroups_barriers[Feature::Subgroups],
        workgroup_collectives,
        subgroup_collectives [Feature::Subgroups],
        windows_and_a_range_with_a_start,
        a_broadcast_window,
        structs_and_variables,
        halves [Feature::F16],
        a_long_sum_needs_no_tape,
        a_full_tape_is_a_fault,
        an_index_out_of_bounds_is_a_fault,
        finite_differences_find_a_wrong_gradient,
    );
}

const LEN: usize = 40;

/// Compares both modes of a kernel from `x` to `y`, which starts as zeros, with a function on the host.
fn agrees(
    device: &AnyDevice,
    kernel: impl for<'a> Fn(&'a mut Array<f32>, &'a Array<f32>) -> Launch<'a>,
    on_host: impl Fn(&[f64], usize) -> f64,
) -> Checked {
    let (x, weights, direction) = (near_one(LEN, 1), floats(LEN, 2), floats(LEN, 3));
    let want = slopes(&x, |x| dot(&weights, (0..LEN).map(|i| on_host(x, i))));
    let wide: Vec<f64> = x.iter().map(|&x| x.into()).collect();
    let x = Array::from_slice(device, &x)?;

    let (mut y, mut dx) = (
        Array::zeros(device, LEN)?,
        Array::<f32>::zeros(device, LEN)?,
    );
    let mut dy = Array::from_slice(device, &weights)?;
    kernel(&mut y, &x)
        .gradient("y", &mut dy)
        .gradient("x", &mut dx)
        .launch(LEN)?;
    close(y.to_vec()?, (0..LEN).map(|i| on_host(&wide, i) as f32))?;
    close(dx.to_vec()?, want.iter().copied())?;

    y.fill(0.0)?;
    dy.fill(0.0)?;
    dx.write(&direction)?;
    kernel(&mut y, &x)
        .tangent("y", &mut dy)
        .tangent("x", &mut dx)
        .launch(LEN)?;
    close(
        [dot(&weights, dy.to_vec()?) as f32],
        [dot(&direction, want) as f32],
    )
}

/// Declares a case whose kernel gives each item's element of `y` by a function that the host can run too.
macro_rules! item_by_item {
    ($(fn $name:ident($x:ident, $i:ident) $body:block)*) => {$(
        fn $name(device: &AnyDevice) -> Checked {
            #[device(float_literals = T)]
            fn element<T: Float>($x: &[T], $i: usize) -> T $body

            #[kernel]
            fn each(y: &mut [f32], x: &[f32]) {
                y[global_id()] = element(x, global_id());
            }
            agrees(device, |y, x| each(y, x), element)
        }
    )*};
}

item_by_item! {
    fn a_product_in_a_loop(x, i) {
        let mut product = 1.0;
        for &factor in &x[i / 2..i] {
            product *= factor;
        }
        product
    }

    fn a_table_of_constants(x, i) {
        let weights: [T; 7] = [0.5, -1.25, 2.0, 0.75, 1.5, -0.25, 3.0];
        weights[i % 7] * x[i] * x[i / 2]
    }

    fn nested_loops_of_run_time_length(x, i) {
        let mut total = x[i];
        for outer in 0..i % 5 {
            let mut inner = total;
            for &factor in &x[..outer + i % 3] {
                inner = (inner * factor).sin() + 0.5 * total;
            }
            total = total * 0.5 + inner * x[outer];
        }
        total
    }

    fn early_exits(x, i) {
        let mut value = x[i];
        'rows: for row in x.chunks(4) {
            for (k, &it) in row.iter().enumerate() {
                if (i + k).is_multiple_of(7) {
                    continue 'rows;
                }
                value = value * it + 0.1;
                if value > 2.5 {
                    return value * value;
                }
                if value < 0.4 {
                    break 'rows;
                }
            }
        }
        value.sin()
    }

    fn a_loop_that_ends_by_its_data(x, i) {
        let mut root = 8.0;
        while (root * root - x[i]).abs() > 0.01 {
            root = 0.5 * (root + x[i] / root);
        }
        root
    }

    fn a_local_array(x, i) {
        let mut cells = [1.0; 5];
        for k in 0..i % 9 {
            cells[(i + k) % 5] *= x[k] * cells[k * k % 5].cos();
        }
        cells.iter().fold(0.0, |sum, &it| sum + it * it)
    }
}

fn a_gradient_is_added_and_its_seed_is_used_up(device: &AnyDevice) -> Checked {
    #[kernel]
    fn springs(energy: &mut [f32], x: &[f32]) {
        let i = global_id();
        energy[i] = (x[i + 1] - x[i]).powi(2);
    }
    let (x, mut dx) = (
        Array::from_slice(device, &[0.0, 1.0, 3.0])?,
        Array::from_slice(device, &[10f32; 3])?,
    );
    let (mut energy, mut seed) = (
        Array::zeros(device, 2)?,
        Array::from_slice(device, &[1f32; 2])?,
    );
    springs(&mut energy, &x)
        .gradient("energy", &mut seed)
        .gradient("x", &mut dx)
        .launch(2)?;
    elements(energy.to_vec()?, [1.0, 4.0])?;
    elements(seed.to_vec()?, [0.0, 0.0])?;
    elements(dx.to_vec()?, [8.0, 8.0, 14.0])
}

fn an_array_that_is_updated_in_place(device: &AnyDevice) -> Checked {
    #[kernel]
    fn square(y: &mut [f32], times: usize) {
        for _ in 0..times {
            y[global_id()] *= y[global_id()];
        }
    }
    let (mut y, mut dy) = (
        Array::from_slice(device, &[1.0, 2.0])?,
        Array::from_slice(device, &[1f32, 0.5])?,
    );
    square(&mut y, 3).gradient("y", &mut dy).launch(2)?;
    elements(y.to_vec()?, [1.0, 256.0])?;
    elements(dy.to_vec()?, [8.0, 512.0])
}

fn an_output_that_is_overwritten(device: &AnyDevice) -> Checked {
    #[kernel]
    fn twice(y: &mut [f32], x: &[f32]) {
        let i = global_id();
        y[i] = x[i].exp();
        if i % 2 == 0 {
            y[i] = x[i / 2];
        }
        y[i] *= y[i];
    }
    let on_host = |x: &[f64], i: usize| if i % 2 == 1 { x[i].exp() } else { x[i / 2] }.powi(2);
    agrees(device, |y, x| twice(y, x), on_host)
}

fn items_that_store_one_value(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 8)]
    fn repeat(y: &mut [f32], x: &[f32]) {
        let mut total = shared::<f32, _>(1);
        total[0] = workgroup::sum(x[global_id()]);
        barrier();
        let first = global_id() / 4 * 4;
        y[first] = total[0] * x[first];
    }
    let on_host = |x: &[f64], i: usize| match i % 4 {
        0 => x[i / 8 * 8..][..8].iter().sum::<f64>() * x[i],
        _ => 0.0,
    };
    agrees(device, |y, x| repeat(y, x), on_host)
}

fn loads_that_all_items_make(device: &AnyDevice) -> Checked {
    #[kernel]
    fn pairs(y: &mut [f32], x: &[f32]) {
        let (i, mut sum) = (global_id(), 0.0);
        for j in 1..x.len() {
            if j != i {
                sum += x[i] * x[j] * x[j - 1] / 64.0;
            }
        }
        y[i] = sum;
    }
    let on_host = |x: &[f64], i: usize| {
        let others = (1..LEN).filter(|&j| j != i);
        others.map(|j| x[i] * x[j] * x[j - 1] / 64.0).sum()
    };
    agrees(device, |y, x| pairs(y, x), on_host)
}

/// In the second loop, neighbours load one element.
fn loops_that_stride_over_the_items(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 8)]
    fn rows(y: &mut View<f32, 2>, x: &View<f32, 2>, z: &View<f32, 2>) {
        let (row, cols, mut sum) = (group_id(), x.shape()[1], 0.0);
        for col in (local_id()..cols).step_by(8) {
            sum += x[[row, col]];
        }
        for col in (local_id()..cols).step_by(7) {
            sum += z[[row, col]];
        }
        let total = workgroup::sum(sum);
        for col in (local_id()..cols).step_by(8) {
            y[[row, col]] = total * x[[row, col]];
        }
    }
    let matrix = |value: f32| Array::from_shape(device, [2, 20], &[value; 40]);
    let (mut y, mut dy, mut dx, mut dz) = (matrix(0.0)?, matrix(1.0)?, matrix(0.0)?, matrix(0.0)?);
    rows(&mut y, &matrix(1.0)?, &matrix(0.0)?)
        .gradient("y", &mut dy)
        .gradient("x", &mut dx)
        .gradient("z", &mut dz)
        .launch(16)?;
    elements(dx.to_vec()?, [40.0; 40])?;
    let by_z = |at: usize| {
        if [7, 14].contains(&(at % 20)) {
            40.0
        } else {
            20.0
        }
    };
    elements(dz.to_vec()?, (0..40).map(by_z))
}

fn gathers_and_atomic_adds(device: &AnyDevice) -> Checked {
    #[kernel]
    fn scatter(y: &[Atomic<f32>], x: &[f32]) {
        let i = global_id();
        y[i * i % 7].fetch_add(x[i * 11 % 13] * x[i]);
    }
    let on_host = |x: &[f64], at: usize| {
        (0..LEN)
            .filter(|i| i * i % 7 == at)
            .map(|i| x[i * 11 % 13] * x[i])
            .sum()
    };
    agrees(device, |y, x| scatter(y, x), on_host)
}

fn a_subgroups_barriers(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 64)]
    fn pairs(y: &mut [f32], x: &[f32]) {
        let mut slots = shared::<f32, _>(64);
        slots[local_id()] = x[local_id()];
        subgroup::barrier();
        y[local_id()] = slots[local_id()] * slots[local_id() - subgroup::lane()];
    }
    let x = Vec::from_iter((1..=64).map(|it| it as f32));
    let (mut y, mut by_x) = (Array::zeros(device, 64)?, Array::<f32>::zeros(device, 64)?);
    pairs(&mut y, &Array::from_slice(device, &x)?)
        .gradient("y", &mut Array::from_slice(device, &[1f32; 64])?)
        .gradient("x", &mut by_x)
        .launch(64)?;
    let of_subgroup = |lanes: &[f32]| {
        let mut slopes = vec![lanes[0]; lanes.len()];
        slopes[0] += lanes.iter().sum::<f32>();
        slopes
    };
    elements(
        by_x.to_vec()?,
        x.chunks(device.info().subgroup_size).flat_map(of_subgroup),
    )
}

fn shared_memory_and_barriers(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 8)]
    fn mix(y: &mut [f32], x: &[f32], rounds: usize) {
        let (mut tile, own) = (shared::<f32, _>(8), local_id());
        tile[own] = x[global_id()];
        for round in 0..rounds {
            barrier();
            let product = tile[own] * tile[(own + round + 1) % 8];
            barrier();
            tile[own] = product.sin();
        }
        barrier();
        y[global_id()] = tile[7 - own];
    }
    let on_host = |x: &[f64], i: usize| {
        let mut tile = x.as_chunks::<8>().0[i / 8];
        for round in 0..3 {
            tile = std::array::from_fn(|own| (tile[own] * tile[(own + round + 1) % 8]).sin());
        }
        tile[7 - i % 8]
    };
    agrees(device, |y, x| mix(y, x, 3), on_host)
}

fn workgroup_collectives(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 16)]
    fn softmax(y: &mut [f32], x: &[f32]) {
        let own = x[global_id()];
        let weight = (own - workgroup::max(own)).exp();
        y[global_id()] = weight * workgroup::inclusive_sum(own) / workgroup::sum(weight)
            + workgroup::broadcast(weight, 1);
    }
    let on_host = |x: &[f64], i: usize| {
        let group = x.chunks(16).nth(i / 16).unwrap_or_default();
        let greatest = group.iter().copied().fold(0.0, f64::max);
        let weight = |x: &f64| (x - greatest).exp();
        let (running, total) = (
            group[..=i % 16].iter().sum::<f64>(),
            group.iter().map(weight).sum::<f64>(),
        );
        weight(&x[i]) * running / total + weight(&group[1])
    };
    agrees(device, |y, x| softmax(y, x), on_host)
}

fn subgroup_collectives(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 64)]
    fn exchange(y: &mut [f32], x: &[f32]) {
        let own = x[global_id()];
        let partner = subgroup::shuffle_xor(own, 1) * subgroup::shuffle(own, subgroup::lane() / 2);
        y[global_id()] = partner * subgroup::sum(own * own);
    }
    let size = device.info().subgroup_size;
    let on_host = |x: &[f64], i: usize| {
        let lanes = x.chunks(size).nth(i / size).unwrap_or_default();
        x[i ^ 1] * lanes[i % size / 2] * lanes.iter().map(|x| x * x).sum::<f64>()
    };
    agrees(device, |y, x| exchange(y, x), on_host)
}

#[kernel]
fn stencil(y: &mut View<f32, 2>, x: &View<f32, 2>, k: f32) {
    let [i, j] = global_index();
    y[[i, j]] = k * x[[i, j]] * (x[[i - 1, j]] - x[[i, j - 1]]);
}

fn windows_and_a_range_with_a_start(device: &AnyDevice) -> Checked {
    let (data, weights) = (near_one(42, 1), floats(35, 2));
    let x = Array::from_shape(device, [7, 6], &data)?;
    let (mut y, mut dy) = (
        Array::zeros(device, [5, 7])?,
        Array::from_shape(device, [5, 7], &weights)?,
    );
    let mut dx = Array::<f32, 2>::zeros(device, [7, 6])?;
    let launch = stencil(&mut y, x.slice((.., 1..))?.t(), 2.0).gradient("y", &mut dy);
    launch
        .gradient("x", dx.slice_mut((.., 1..))?)
        .launch([1..5, 1..7])?;
    let on_host = |x: &[f64]| {
        let at = |i: usize, j: usize| x[j * 6 + i + 1];
        let y = |(i, j)| {
            if i * j == 0 {
                0.0
            } else {
                2.0 * at(i, j) * (at(i - 1, j) - at(i, j - 1))
            }
        };
        dot(&weights, (0..35).map(|k| y((k / 7, k % 7))))
    };
    close(dx.to_vec()?, slopes(&data, on_host))
}

fn a_broadcast_window(device: &AnyDevice) -> Checked {
    #[kernel]
    fn square(y: &mut View<f32, 2>, x: &View<f32, 2>) {
        y[global_index()] = x[global_index()].powi(2);
    }
    let (x, mut dx) = (
        Array::from_slice(device, &[1.0, 2.0, 3.0])?,
        Array::<f32>::zeros(device, 3)?,
    );
    let (mut y, mut dy) = (
        Array::zeros(device, [50, 3])?,
        Array::from_shape(device, [50, 3], &[1f32; 150])?,
    );
    let launch = square(&mut y, x.view().broadcast([50, 3])?).gradient("y", &mut dy);
    launch.gradient("x", &mut dx).launch([50, 3])?;
    elements(dx.to_vec()?, [100.0, 200.0, 300.0])
}

fn structs_and_variables(device: &AnyDevice) -> Checked {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Body {
        kind: u32,
        mass: f32,
    }
    #[device]
    struct World {
        bodies: Array<Body>,
        gravity: f32,
    }
    #[kernel]
    fn weigh(total: &[Atomic<f32>], world: &World, extra: &Body) {
        let body = world.bodies[global_id()];
        total[0].fetch_add(body.kind as f32 * body.mass * world.gravity * extra.mass);
    }
    let body = |kind, mass| Body { kind, mass };
    let world = World {
        bodies: Array::from_slice(device, &[body(1, 2.0), body(3, 4.0)])?,
        gravity: 10.0,
    };
    let extra = Variable::new(device, body(0, 0.5))?;
    let (mut total, mut seed) = (
        Array::zeros(device, 1)?,
        Array::from_slice(device, &[1f32])?,
    );
    let (mut by_bodies, mut by_extra) = (
        Array::<Body>::zeros(device, 2)?,
        Array::<Body>::zeros(device, 1)?,
    );
    let mut by_gravity = Array::<f32>::zeros(device, 1)?;
    weigh(&mut total, &world, &extra)
        .gradient("total", &mut seed)
        .gradient("world.bodies", &mut by_bodies)
        .gradient("world.gravity", &mut by_gravity)
        .gradient("extra", &mut by_extra)
        .launch(2)?;
    elements(by_bodies.to_vec()?, [body(0, 5.0), body(0, 15.0)])?;
    elements(by_gravity.to_vec()?, [7.0])?;
    elements(by_extra.to_vec()?, [body(0, 140.0)])?;
    equal(
        weigh(&mut total, &world, &extra).check_gradient("extra", 2)? < 1e-2,
        true,
    )
}

fn halves(device: &AnyDevice) -> Checked {
    #[kernel]
    fn square(y: &mut [f16], x: &[f16]) {
        y[global_id()] = -x[global_id()] * x[0].abs();
    }
    let (x, mut y) = (
        Array::from_slice(device, &[-2.0, 3.0].map(f16::from_f32))?,
        Array::zeros(device, 2)?,
    );
    let (mut dx, mut dy) = (
        Array::<f32>::zeros(device, 2)?,
        Array::from_slice(device, &[1f32, 1e-6])?,
    );
    square(&mut y, &x)
        .gradient("y", &mut dy)
        .gradient("x", &mut dx)
        .launch(2)?;
    close([dx.to_vec()?[0], 1e6 * dx.to_vec()?[1]], [-4.0, -2.0])
}

fn a_long_sum_needs_no_tape(device: &AnyDevice) -> Checked {
    #[kernel]
    fn norm(y: &mut [f32], x: &[f32]) {
        y[0] = x
            .iter()
            .filter(|&&x| x > 0.75)
            .map(|x| x * x)
            .sum::<f32>()
            .ln();
    }
    let data = near_one(3000, 1);
    let (x, mut dx) = (
        Array::from_slice(device, &data)?,
        Array::<f32>::zeros(device, 3000)?,
    );
    let total: f32 = data.iter().filter(|&&x| x > 0.75).map(|x| x * x).sum();
    let (mut y, mut dy) = (
        Array::zeros(device, 1)?,
        Array::from_slice(device, &[total])?,
    );
    norm(&mut y, &x)
        .gradient("y", &mut dy)
        .gradient("x", &mut dx)
        .launch(1)?;
    close(
        dx.to_vec()?,
        data.iter().map(|&x| if x > 0.75 { 2.0 * x } else { 0.0 }),
    )
}

fn a_full_tape_is_a_fault(device: &AnyDevice) -> Checked {
    #[kernel(tape = 8)]
    fn iterate(y: &mut [f32], times: usize) {
        y[0] = (0..times).fold(y[0], |y, _| y.sin());
    }
    let (mut y, mut dy) = (
        Array::zeros(device, 1)?,
        Array::from_slice(device, &[1f32])?,
    );
    iterate(&mut y, 8).gradient("y", &mut dy).launch(1)?;
    close(dy.to_vec()?, [1.0])?;
    iterate(&mut y, 9).gradient("y", &mut dy).launch(1)?;
    error(
        dy.to_vec(),
        &["launches.rs", "room for 8", "#[kernel(tape = 32)]"],
    )
    .map(drop)
}

fn an_index_out_of_bounds_is_a_fault(device: &AnyDevice) -> Checked {
    #[kernel]
    fn gather(y: &mut [f32], x: &[f32], at: &[u32]) {
        y[global_id()] = at[..=global_id()]
            .iter()
            .fold(1.0, |product, &at| product * x[at as usize]);
    }
    let (x, at) = (
        Array::from_slice(device, &[1.0, 2.0])?,
        Array::from_slice(device, &[0, 1, 2, u32::MAX])?,
    );
    let (mut y, mut dy) = (
        Array::zeros(device, 4)?,
        Array::from_slice(device, &[1f32; 4])?,
    );
    let mut both = Array::<f32>::zeros(device, 4)?;
    let (dx, beyond) = both.split_at_mut(0, 2)?;
    gather(&mut y, &x, &at)
        .gradient("y", &mut dy)
        .gradient("x", dx)
        .launch(4)?;
    error(dy.to_vec(), &["indexing `x`", "the len is 2"])?;
    elements(beyond.to_vec()?, [0.0; 2])
}

fn finite_differences_find_a_wrong_gradient(device: &AnyDevice) -> Checked {
    #[kernel]
    fn misstated(y: &mut [f32], x: &[f32]) {
        let x = x[global_id()];
        y[global_id()] = gridlane::lang::autodiff::with_gradient(x * x, x, x);
    }
    let x = Array::from_shape(device, [6, 7], &near_one(42, 1))?;
    let mut y = Array::zeros(device, [6, 7])?;
    for name in ["x", "k"] {
        let error = stencil(y.slice_mut((.., 1..))?, x.slice((.., ..6))?, 2.0)
            .check_gradient(name, [1..6, 1..6])?;
        equal(error < 1e-2, true)?;
    }
    equal(misstated(&mut y, &x).check_gradient("x", 42)? > 0.1, true)?;
    elements(y.to_vec()?, [0.0; 42])
}
