//! The accuracy of the math functions, in units in the last place (ULP).
//!
//! The narrower types are compared with `f64`. `f64` is compared with values that
//! `data/reference.py` computed to 200 bits, and at many more points with the libm crate.

use super::numbers::{Edges, is_ordinary, is_same};
use super::prelude::*;

/// Lines of a function's name, two operands, and the result as the sum of two `f64`s.
const REFERENCE: &str = include_str!("../../data/reference.txt");
/// How far libm's own `f64` results are allowed to be off.
const LIBM_ULPS: f64 = 2.0;
const SAMPLES: usize = 1500;
/// A device without IEEE floats may be off by this many times as much.
const ORDINARY_FACTOR: u32 = 2;
/// And it answers for angles, and the operands of a power, of up to this size.
const GREATEST_ORDINARY_ANGLE: f64 = 100.0;

/// The libm crate, but for one fault: its `acosh` gives a number for some large negative operands.
mod host {
    pub use libm::*;

    pub fn acosh(x: f64) -> f64 {
        if x < 1.0 { f64::NAN } else { libm::acosh(x) }
    }
}

/// A function, as one type has it.
struct Function<T: 'static> {
    name: &'static str,
    ulps: u32,
    device: Op<(T, T), T>,
    reference: fn(f64, f64) -> f64,
}

macro_rules! functions {
    (
        |$a:ident, $b:ident|
        $($name:ident($($argument:ident)?) by $reference:ident within $ulps:literal;)*
    ) => {
        fn functions<T: Float>() -> Vec<Function<T>> {
            vec![$(Function {
                name: stringify!($name),
                ulps: $ulps,
                device: op!(|$a: T, $b: T| { let _ = $b; $a.$name($($argument)?) }),
                reference: |$a, $b| { let _ = $b; host::$reference($a $(, $argument)?) },
            }),*]
        }
    };
}

functions! { |a, b|
    exp() by exp within 3;
    exp2() by exp2 within 3;
    exp_m1() by expm1 within 3;
    ln() by log within 3;
    log2() by log2 within 3;
    log10() by log10 within 3;
    ln_1p() by log1p within 3;
    cbrt() by cbrt within 2;
    sin() by sin within 4;
    cos() by cos within 4;
    tan() by tan within 5;
    asin() by asin within 4;
    acos() by acos within 4;
    atan() by atan within 5;
    sinh() by sinh within 4;
    cosh() by cosh within 4;
    tanh() by tanh within 5;
    asinh() by asinh within 4;
    acosh() by acosh within 5;
    atanh() by atanh within 5;
    erf() by erf within 8;
    erfc() by erfc within 16;
    gamma() by tgamma within 16;
    powf(b) by pow within 16;
    atan2(b) by atan2 within 6;
    hypot(b) by hypot within 4;
}

/// Each math function, with the most units in the last place by which its `f32` and `f64` results
/// may differ from the true ones. For `f16` and `bf16` the limit is 1.
pub fn ulp_limits() -> Vec<(&'static str, u32)> {
    functions::<f32>()
        .iter()
        .map(|function| (function.name, function.ulps))
        .collect()
}

pub fn register(cases: &mut Registry) {
    for function in functions::<f32>() {
        let name = format!("f32::{}", function.name);
        let check = move |device: &AnyDevice| function.check_samples(device, function.ulps.into());
        cases.add(name, check).needs([Feature::IeeeFloats]);
    }
    for function in functions::<f64>() {
        let name = format!("f64::{}", function.name);
        let check = move |device: &AnyDevice| {
            function.check_reference(device)?;
            function.check_samples(device, f64::from(function.ulps) + LIBM_ULPS)
        };
        cases
            .add(name, check)
            .needs([Feature::IeeeFloats, Feature::F64]);
    }
    register_ordinary::<f32>(cases);
    register_ordinary::<f64>(cases);
    register_half::<f16>(cases);
    register_half::<bf16>(cases);
    add!(cases: composed_functions);
}

/// What a device without IEEE floats still promises.
fn register_ordinary<T: Float + Edges>(cases: &mut Registry) {
    for function in functions::<T>() {
        let name = format!("{}::{}_of_ordinary_numbers", T::NAME, function.name);
        let check = move |device: &AnyDevice| function.check_ordinary(device);
        cases.add(name, check).needs(T::FEATURE);
    }
}

/// These round the `f32` function's result, so a few functions stand for all.
fn register_half<T: Float + Edges>(cases: &mut Registry) {
    for function in functions::<T>() {
        if ["exp", "ln", "tanh", "powf"].contains(&function.name) {
            let name = format!("{}::{}", T::NAME, function.name);
            let check = move |device: &AnyDevice| function.check_samples(device, 1.0);
            cases
                .add(name, check)
                .needs(T::FEATURE)
                .needs([Feature::IeeeFloats]);
        }
    }
}

#[kernel]
fn evaluate<T: Float>(out: &mut [T], operands: &[[T; 2]], function: Op<(T, T), T>) {
    let [a, b] = operands[global_id()];
    out[global_id()] = function.call(a, b);
}

/// All pairs of edge values, and random ones: a third each within 1, within 100, and of any size.
fn samples<T: Float + Edges>() -> Vec<[T; 2]> {
    let edges = T::edges();
    let pairs = edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| [a, b]));
    let sample = |(position, bits): (usize, u64)| {
        let unit = (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0;
        match position % 3 {
            0 => T::from_f64(unit),
            1 => T::from_f64(unit * unit.abs() * 100.0),
            _ => bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()]),
        }
    };
    let [first, second] = [4, 5].map(|seed| noise(seed).take(SAMPLES).enumerate().map(sample));
    // Devices differ on signalling NaNs, of which Rust promises nothing either.
    let random = first
        .zip(second)
        .filter(|(a, b)| !a.is_nan() && !b.is_nan())
        .map(<[T; 2]>::from);
    pairs.chain(random).collect()
}

/// How far `got` is from `high + low`, in units in the last place of a `T` of that size.
fn ulps<T: Float>(got: T, high: f64, low: f64) -> f64 {
    let rounded = T::from_f64(high);
    if !rounded.is_finite() || high == 0.0 || got.is_nan() {
        return if is_same(got, rounded) {
            0.0
        } else {
            f64::INFINITY
        };
    }
    let binade = f64::from_bits(high.to_bits() & f64::INFINITY.to_bits());
    let unit = binade.max(T::MIN_POSITIVE.to_f64()) * T::EPSILON.to_f64();
    ((got.to_f64() - high) - low).abs() / unit
}

impl<T: Float + Edges> Function<T> {
    fn check_samples(&self, device: &AnyDevice, limit: f64) -> Checked {
        let expected = |[a, b]: [T; 2]| ([a, b], [(self.reference)(a.to_f64(), b.to_f64()), 0.0]);
        self.check(device, samples().into_iter().map(expected).unzip(), limit)
    }

    fn check_ordinary(&self, device: &AnyDevice) -> Checked {
        let greatest = match self.name {
            "sin" | "cos" | "tan" | "powf" => GREATEST_ORDINARY_ANGLE,
            _ => f64::INFINITY,
        };
        let is_promised = |x: T| is_ordinary(x) && x.abs().to_f64() <= greatest;
        let expected = |[a, b]: [T; 2]| {
            let exact = (self.reference)(a.to_f64(), b.to_f64());
            let is_promised =
                is_promised(a) && is_promised(b) && is_ordinary(exact) && exact != 0.0;
            is_promised.then_some(([a, b], [exact, 0.0]))
        };
        let limit = f64::from(ORDINARY_FACTOR * self.ulps);
        self.check(
            device,
            samples().into_iter().filter_map(expected).unzip(),
            limit,
        )
    }

    fn check(
        &self,
        device: &AnyDevice,
        (operands, expected): (Vec<[T; 2]>, Vec<[f64; 2]>),
        limit: f64,
    ) -> Checked {
        let mut out = Array::zeros(device, operands.len())?;
        evaluate(
            &mut out,
            &Array::from_slice(device, &operands)?,
            self.device,
        )
        .launch(operands.len())?;
        let results = out.to_vec()?;
        let errors = results
            .iter()
            .zip(&expected)
            .map(|(&got, &[high, low])| ulps(got, high, low));
        match errors.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((_, worst)) if worst <= limit => Ok(()),
            Some((at, worst)) => fail(format_args!(
                "at {:?} it is {:?}, expected {:?}: off by {worst:.1} ULP, of {limit} allowed",
                operands[at], results[at], expected[at][0]
            )),
            None => fail("there are no operands"),
        }
    }
}

impl Function<f64> {
    fn check_reference(&self, device: &AnyDevice) -> Checked {
        let row = |line: &str| {
            let numbers = line.strip_prefix(self.name)?.strip_prefix(' ')?.split(' ');
            let numbers: Vec<f64> = numbers.map(str::parse).collect::<Result<_, _>>().ok()?;
            let [a, b, high, low] = numbers.try_into().ok()?;
            Some(([a, b], [high, low]))
        };
        self.check(
            device,
            REFERENCE.lines().filter_map(row).unzip(),
            self.ulps.into(),
        )
    }
}

/// The functions that are defined by others, and so inherit their errors.
fn composed_functions(device: &AnyDevice) -> Checked {
    #[device]
    fn compose(x: f32) -> [f32; 6] {
        let (sin, cos) = x.sin_cos();
        [
            sin,
            cos,
            (x + 2.0).log(3.0),
            x.powi(7),
            (x + 0.5).powi(-3),
            (x + 0.5).powi((x * 20.0) as i32 - 10),
        ]
    }
    #[kernel]
    fn apply(out: &mut [[f32; 6]], x: &[f32]) {
        out[global_id()] = compose(x[global_id()]);
    }
    let (host, mut out) = (floats(200, 6), Array::zeros(device, 200)?);
    apply(&mut out, &Array::from_slice(device, &host)?).launch(200)?;
    close(
        out.to_vec()?.as_flattened(),
        host.into_iter().flat_map(compose),
    )
}
