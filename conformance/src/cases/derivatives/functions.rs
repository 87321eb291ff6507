//! Derivatives within a kernel.

use gridlane::lang::autodiff::*;

use super::super::prelude::*;
use super::{near_one, slopes};

pub fn register(cases: &mut Registry) {
    add!(cases:
        a_force_from_an_energy,
        a_gradient_by_a_struct_and_an_array,
        a_closure_reads_arrays_in_a_loop,
        derivatives_nest,
        the_slopes_at_kinks,
        a_branch_that_is_not_taken_adds_no_nan,
        a_stated_gradient_and_a_stopped_one,
        every_math_function,
        a_launch_through_a_gradient,
    );
}

#[device(float_literals = T)]
fn lennard_jones<T: Float>([x, y, z]: [T; 3]) -> T {
    let inverse_sixth = (1.0 / (x * x + y * y + z * z)).powi(3);
    4.0 * inverse_sixth * (inverse_sixth - 1.0)
}

fn a_force_from_an_energy(device: &AnyDevice) -> Checked {
    #[kernel]
    fn forces(force: &mut [[f32; 3]], position: &[[f32; 3]]) {
        force[global_id()] = gradient(lennard_jones, position[global_id()]);
    }
    let x = near_one(60, 1);
    let positions = x.as_chunks::<3>().0;
    let mut out = Array::zeros(device, 20)?;
    forces(&mut out, &Array::from_slice(device, positions)?).launch(20)?;
    let total = |x: &[f64]| x.as_chunks().0.iter().map(|&it| lennard_jones(it)).sum();
    close(out.to_vec()?.as_flattened(), slopes(&x, total))
}

fn a_gradient_by_a_struct_and_an_array(device: &AnyDevice) -> Checked {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Spring {
        stiffness: f32,
        count: u32,
        ends: [f32; 2],
    }
    #[kernel]
    fn differentiate(out: &mut [(f32, Spring)], spring: Spring) {
        let energy =
            |it: Spring| it.count as f32 * it.stiffness * (it.ends[1] - it.ends[0]).powi(2);
        out[0] = value_and_gradient(energy, spring);
    }
    let mut out = Array::zeros(device, 1)?;
    differentiate(
        &mut out,
        Spring {
            stiffness: 0.5,
            count: 2,
            ends: [1.0, 4.0],
        },
    )
    .launch(1)?;
    elements(
        out.to_vec()?,
        [(
            9.0,
            Spring {
                stiffness: 18.0,
                count: 2,
                ends: [-6.0, 6.0],
            },
        )],
    )
}

fn a_closure_reads_arrays_in_a_loop(device: &AnyDevice) -> Checked {
    #[kernel]
    fn horner(out: &mut [[f32; 2]], x: &[f32], coefficients: &[f32]) {
        let i = global_id();
        let polynomial = |x: f32| coefficients[..i].iter().fold(0.0, |sum, c| sum * x + c);
        out[i] = [
            gradient(polynomial, x[i]),
            derivative(polynomial, x[i], 1.0),
        ];
    }
    let (x, c) = (near_one(12, 1), near_one(12, 2));
    let mut out = Array::zeros(device, 12)?;
    horner(
        &mut out,
        &Array::from_slice(device, &x)?,
        &Array::from_slice(device, &c)?,
    )
    .launch(12)?;
    let value = |(i, &x): (usize, &f64)| c[..i].iter().fold(0.0, |sum, &c| sum * x + f64::from(c));
    let want = slopes(&x, |x| x.iter().enumerate().map(value).sum());
    close(
        out.to_vec()?.as_flattened(),
        want.into_iter().flat_map(|it| [it; 2]),
    )
}

fn derivatives_nest(device: &AnyDevice) -> Checked {
    #[kernel]
    fn second(out: &mut [f32], x: f32, power: u32) {
        let f = |x: f32| (0..power).fold(1.0, |product: f32, _| product * x);
        out[0] = gradient(|x| gradient(f, x), x);
        out[1] = derivative(|x| gradient(f, x), x, 1.0);
        out[2] = gradient(|x| derivative(f, x, 1.0), x);
        out[3] = derivative(|x| derivative(f, x, 1.0), x, 1.0);
        // The inner derivative must not take the outer variable for its own.
        out[4] = gradient(|x: f32| x * gradient(|y: f32| x + y, x), x);
    }
    let mut out = Array::zeros(device, 5)?;
    second(&mut out, 2.0, 4).launch(1)?;
    elements(out.to_vec()?, [48.0, 48.0, 48.0, 48.0, 1.0])
}

fn the_slopes_at_kinks(device: &AnyDevice) -> Checked {
    #[device]
    fn both(f: impl Fn(f32) -> f32, x: f32) -> [f32; 2] {
        [gradient(&f, x), derivative(&f, x, 1.0)]
    }
    #[kernel]
    fn kinks(out: &mut [[f32; 2]], zero: f32) {
        out[0] = both(|x| x.abs(), zero);
        out[1] = both(|x| x.sqrt(), zero);
        out[2] = both(|x| x.max(0.0), zero);
        out[3] = both(|x| x.min(2.0 * x), zero);
        out[4] = both(|x| x.hypot(x), zero);
        out[5] = both(|x| x.floor(), zero);
        out[6] = both(|x| x.powf(0.875), zero);
    }
    let mut out = Array::zeros(device, 7)?;
    kinks(&mut out, 0.0).launch(1)?;
    elements(
        out.to_vec()?,
        [0.0, 0.0, 0.5, 1.5, 0.0, 0.0, 0.0].map(|it| [it; 2]),
    )
}

fn a_branch_that_is_not_taken_adds_no_nan(device: &AnyDevice) -> Checked {
    #[kernel]
    fn guarded(out: &mut [[f32; 2]], x: &[f32]) {
        let f = |x: f32| {
            let unsafe_value = x.ln() / x;
            if x > 0.0 { unsafe_value } else { 3.0 * x }
        };
        let x = x[global_id()];
        out[global_id()] = [gradient(f, x), derivative(f, x, 1.0)];
    }
    let mut out = Array::zeros(device, 3)?;
    guarded(&mut out, &Array::from_slice(device, &[-1.0, 0.0, 1.0])?).launch(3)?;
    close(out.to_vec()?.as_flattened(), [3.0, 3.0, 3.0, 3.0, 1.0, 1.0])
}

fn a_stated_gradient_and_a_stopped_one(device: &AnyDevice) -> Checked {
    #[device]
    fn rough_root(x: f32) -> f32 {
        let root = f32::from_bits((x.to_bits() >> 1) + 0x1FC0_0000);
        with_gradient(root, x, 0.5 / root)
    }
    #[kernel]
    fn stated(out: &mut [f32], x: f32) {
        out[0] = gradient(rough_root, x);
        out[1] = derivative(|x: f32| x * rough_root(x), x, 2.0);
        out[2] = gradient(|x: f32| x * stop_gradient(x), x);
    }
    let mut out = Array::zeros(device, 3)?;
    stated(&mut out, 4.0).launch(1)?;
    close(out.to_vec()?, [0.25, 6.0, 4.0])
}

fn every_math_function(device: &AnyDevice) -> Checked {
    #[device(float_literals = T)]
    fn all<T: Float>([x, y]: [T; 2]) -> [T; 28] {
        let small = 0.5 * x;
        [
            x.exp(),
            x.exp2(),
            x.exp_m1(),
            x.ln(),
            x.log2(),
            x.log10(),
            x.ln_1p(),
            x.cbrt(),
            x.sqrt(),
            x.sin(),
            x.cos(),
            small.tan(),
            small.asin(),
            small.acos(),
            x.atan(),
            x.sinh(),
            x.cosh(),
            x.tanh(),
            x.asinh(),
            (x + 1.0).acosh(),
            small.atanh(),
            x.erf(),
            x.powf(y),
            x.atan2(y),
            x.hypot(y),
            x.mul_add(y, x) / y,
            (3.0 * x) % y,
            x.copysign(-y).recip(),
        ]
    }
    #[kernel]
    fn jacobian(out: &mut [[f32; 28]], at: [f32; 2]) {
        out[global_id()] = derivative(
            all,
            at,
            std::array::from_fn(|k| (k == global_id()) as u32 as f32),
        );
    }
    let (at, mut out) = ([0.875, 1.125], Array::zeros(device, 2)?);
    jacobian(&mut out, at).launch(2)?;
    let want = (0..56).map(|k| slopes(&at, |it| all([it[0], it[1]])[k % 28])[k / 28]);
    close(out.to_vec()?.as_flattened(), want)
}

fn a_launch_through_a_gradient(device: &AnyDevice) -> Checked {
    #[kernel]
    fn force(out: &mut [f32], x: &[f32], k: f32) {
        out[global_id()] = -gradient(|x: f32| k * x.powi(3), x[global_id()]);
    }
    let (mut out, x) = (
        Array::zeros(device, 2)?,
        Array::from_slice(device, &[1.0, 2.0])?,
    );
    let mut seed = Array::from_slice(device, &[1f32, 1.0])?;
    let (mut dx, mut dk) = (
        Array::<f32>::zeros(device, 2)?,
        Array::<f32>::zeros(device, 1)?,
    );
    let launch = force(&mut out, &x, 2.0).gradient("out", &mut seed);
    launch
        .gradient("x", &mut dx)
        .gradient("k", &mut dk)
        .launch(2)?;
    elements(dx.to_vec()?, [-12.0, -24.0])?;
    elements(dk.to_vec()?, [-15.0])
}
