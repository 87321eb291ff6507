//! Every operator, cast and exactly defined method of every float type.

use super::numbers::{Edges, Table, is_same, register_shared, table};
use super::prelude::*;

const IEEE: Feature = Feature::IeeeFloats;

pub fn register(cases: &mut Registry) {
    super::fp8::register(cases);
    register_type::<f16>(cases);
    register_type::<bf16>(cases);
    register_type::<f32>(cases);
    register_type::<f64>(cases);
    add!(cases:
        literals_keep_their_bits,
        a_nan_loses_to_a_number,
        strict_products_are_not_fused,
        plain_products_are_fused_or_not[IEEE],
        halves_round_each_operation[Feature::F16],
        bits_pass_through_memory,
    );
}

/// Either zero may win `min` and `max`, so both count as one.
#[device]
fn unsigned_zero<T: Float>(x: T) -> T {
    if x == T::ZERO { T::ZERO } else { x }
}

/// The host's `mul_add` is its C library's, and MinGW's rounds more than once.
fn fused<T: Float>(a: T, b: T, c: T) -> T {
    match size_of::<T>() {
        8 => libm::fma(a.to_f64(), b.to_f64(), c.to_f64()).cast_to(),
        _ => libm::fmaf(a.cast_to(), b.cast_to(), c.cast_to()).cast_to(),
    }
}

fn register_type<T: Float + Edges>(cases: &mut Registry) {
    register_shared::<T>(cases, &[IEEE]);

    let tolerance = 4.0 * T::EPSILON.to_f64();
    let arithmetic = table!(|a, b: T| -> T {
        a + b,
        a - b,
        a * b,
        a / b,
        -a,
        a * b + a,
        a.sqrt(),
        a.recip(),
        a.mul_add(b, a) => fused(a, b, a),
        a.midpoint(b),
        a.to_degrees(),
        a.to_radians(),
        // The host's `powi` may be its C library's `pow`, which need not round correctly.
        a.powi(2) => a * a,
        a.powi(-1) => a.recip(),
        a.powi(0) => T::ONE,
    });
    Table {
        tolerance,
        ..arithmetic
    }
    .register(cases, "arithmetic", &[IEEE]);

    let remainders = table!(|a, b: T| -> T {
        a % b,
        a.rem_euclid(b),
        a.div_euclid(b),
    });
    Table {
        tolerance,
        ..remainders
    }
    .register(cases, "remainders", &[IEEE]);

    table!(|a, b: T| -> T {
        a.floor(),
        a.ceil(),
        // MinGW's rounds up the number just below a half.
        a.round() => T::from_f64(libm::round(a.to_f64())),
        a.round_ties_even(),
        a.trunc(),
        a.fract(),
        a.abs(),
        a.signum(),
        a.copysign(if b.is_nan() { T::ONE } else { b }),
        unsigned_zero(a.min(b)),
        unsigned_zero(a.max(b)),
        unsigned_zero(a.clamp(b.min(T::ONE), b.max(T::ONE))),
    })
    .register(cases, "rounding", &[IEEE]);

    table!(|a, b: T| -> u8 {
        a.is_nan() as u8,
        a.is_infinite() as u8,
        a.is_finite() as u8,
        a.is_normal() as u8,
        a.is_subnormal() as u8,
        a.is_sign_positive() as u8,
        a.is_sign_negative() as u8,
    })
    .register(cases, "classes", &[IEEE]);
}

fn literals_keep_their_bits(device: &AnyDevice) -> Checked {
    #[device]
    fn literals() -> [f32; 7] {
        [
            f32::NEG_INFINITY,
            -0.0,
            f32::MAX,
            f32::MIN_POSITIVE,
            0.1,
            f32::from_bits(0x7FC0_0000),
            f32::EPSILON,
        ]
    }
    #[kernel]
    fn store(floats: &mut [[f32; 7]], integers: &mut [[i64; 4]]) {
        floats[0] = literals();
        integers[0] = [
            i32::MIN as i64,
            i64::MIN,
            u64::MAX as i64,
            -2147483648i32 as i64,
        ];
    }
    let (mut floats, mut integers) = (Array::zeros(device, 1)?, Array::zeros(device, 1)?);
    store(&mut floats, &mut integers).launch(1)?;
    elements(
        floats.to_vec()?[0].map(f32::to_bits),
        literals().map(f32::to_bits),
    )?;
    elements(
        integers.to_vec()?[0],
        [i32::MIN.into(), i64::MIN, -1, i32::MIN.into()],
    )
}

fn a_nan_loses_to_a_number(device: &AnyDevice) -> Checked {
    #[kernel]
    fn extremes(out: &mut [[f32; 5]], nan: f32, one: f32) {
        out[0] = [
            nan.max(one),
            one.max(nan),
            nan.min(one),
            one.min(nan),
            f32::NAN.max(1.0),
        ];
    }
    let mut out = Array::zeros(device, 1)?;
    extremes(&mut out, f32::NAN, 1.0).launch(1)?;
    elements(out.to_vec()?[0], [1.0; 5])
}

/// Its square is 2^-24 more than the nearest `f32`.
const FACTOR: f32 = 1.0 + 1.0 / 4096.0;

fn strict_products_are_not_fused(device: &AnyDevice) -> Checked {
    #[kernel(strict_float)]
    fn residual(x: &mut [f32], rounded: f32) {
        let i = global_id();
        x[i] = x[i] * x[i] - rounded;
    }
    let mut x = Array::from_slice(device, &[FACTOR; 40])?;
    residual(&mut x, FACTOR * FACTOR).launch(40)?;
    elements(x.to_vec()?, [0.0; 40])
}

fn plain_products_are_fused_or_not(device: &AnyDevice) -> Checked {
    #[kernel]
    fn residuals(out: &mut [[f32; 2]], x: f32, rounded: f32) {
        out[0] = [x * x - rounded, x.mul_add(x, -rounded)];
    }
    let mut out = Array::zeros(device, 1)?;
    residuals(&mut out, FACTOR, FACTOR * FACTOR).launch(1)?;
    let ([plain, fused], exact) = (out.to_vec()?[0], 0.5f32.powi(24));
    equal((plain == 0.0 || plain == exact, fused), (true, exact))
}

fn halves_round_each_operation(device: &AnyDevice) -> Checked {
    #[kernel]
    fn add_twice(x: &mut [f16]) {
        let i = global_id();
        x[i] = x[i] + f16::ONE + f16::from_f64(1.0);
    }
    let mut x = Array::from_slice(device, &[2048.0, 5.0, 65504.0].map(f16::from_f32))?;
    add_twice(&mut x).launch(3)?;
    elements(x.to_vec()?, [2048.0, 7.0, 65504.0].map(f16::from_f32))
}

fn bits_pass_through_memory(device: &AnyDevice) -> Checked {
    #[kernel]
    fn copy(out: &mut [f32], bits: &mut [u32], x: &[f32]) {
        let i = global_id();
        out[i] = x[i];
        bits[i] = x[i].to_bits();
    }
    let host: Vec<_> = noise(3)
        .take(1000)
        .map(|bits| f32::from_bits(bits as u32))
        .collect();
    let (mut out, mut bits) = (Array::zeros(device, 1000)?, Array::zeros(device, 1000)?);
    copy(&mut out, &mut bits, &Array::from_slice(device, &host)?).launch(1000)?;
    elements(bits.to_vec()?, host.iter().map(|x| x.to_bits()))?;
    equal(
        out.to_vec()?
            .into_iter()
            .zip(host)
            .position(|(got, want)| !is_same(got, want)),
        None,
    )
}
