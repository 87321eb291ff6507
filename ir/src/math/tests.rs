//! The accuracy of the GPU's library, with estimates that are as wrong as they may be.
//!
//! `GRIDLANE_SAMPLES` sets how many operands each function is tried at, and `--nocapture` shows the errors.

use super::*;
use crate::ir::*;
use crate::term::with_terms;

/// Estimates that are always too great, or always too small.
struct Worst {
    sign: i128,
}

impl Worst {
    fn skew<'a>(&self, exact: Term<'a>, ulps: i128) -> Term<'a> {
        let skewed = (exact.bits() + self.sign * ulps).bitcast(Type::F32);
        skewed
            .provided(exact.below(f64::from(f32::MAX.next_down())), exact)
            .unless(exact.below(f64::from(f32::MIN_POSITIVE)), 0.0)
    }
}

impl Estimates for Worst {
    fn exp2<'a>(&self, x: Term<'a>) -> Term<'a> {
        let rounded = x.math(MathFn::Exp2);
        // A step up from a power of two is two units of a true result that is just below it.
        let is_at_edge = ((rounded.bits() + 1) & 0x7f_ffff).below(2);
        self.skew(rounded, 2)
            .unless(is_at_edge, self.skew(rounded, 1))
    }

    fn log2<'a>(&self, x: Term<'a>) -> Term<'a> {
        let flushed = x.unless(x.abs().below(f64::from(f32::MIN_POSITIVE)), 0.0);
        flushed.math(MathFn::Log2) + self.sign as f64 * 2f64.powi(-15)
    }

    fn reciprocal<'a>(&self, x: Term<'a>) -> Term<'a> {
        self.skew(1.0.like(x) / x, 1)
    }
}

/// A subroutine whose operands are the parameters, and its result.
fn subroutine(expr: Expr, ty: Type, by: &Worst) -> (Kernel, Value) {
    let mut b = Builder::folding(Header::default());
    let operands = Vec::from_iter(
        expr.operands()
            .iter()
            .map(|_| b.scalar_param(ty, Role::Scalar)),
    );
    let result = with_terms(&mut b, &operands, |terms| gpu::complete(expr, terms, by));
    (b.finish(), result.unwrap())
}

/// Runs a region of expressions, branches and loops, and gives its exit.
fn run<'r>(
    region: &'r Region,
    params: &[Scalar],
    values: &mut HandleMap<Value, Scalar>,
) -> &'r Exit {
    let hand_over = |values: &mut HandleMap<Value, Scalar>, to: &[Value], from: &[Value]| {
        let scalars = Vec::from_iter(from.iter().map(|&it| values[it]));
        (to.iter().zip(scalars)).for_each(|(&to, scalar)| _ = values.insert(to, scalar));
    };
    for inst in &region.insts {
        match &inst.op {
            Op::Eval(Expr::Input(Input::Param(at))) => {
                _ = values.insert(inst.result(), params[*at])
            }
            Op::Eval(expr) => {
                let scalar = eval::expr(*expr, |it| Some(values[it]));
                values.insert(inst.result(), scalar.unwrap());
            }
            Op::If {
                cond,
                then,
                otherwise,
            } => {
                let is_true = values[*cond].bits() != 0;
                let exit = run(if is_true { then } else { otherwise }, params, values);
                if exit.target.is_some() {
                    return exit;
                }
                hand_over(values, &inst.results, &exit.values);
            }
            Op::Loop {
                params: state,
                init,
                body,
                ..
            } => {
                hand_over(values, state, init);
                loop {
                    let exit = run(body, params, values);
                    if exit.target.is_some() {
                        break hand_over(values, &inst.results, &exit.values);
                    }
                    hand_over(values, state, &exit.values);
                }
            }
            other => panic!("the library has no {other:?}"),
        }
    }
    &region.exit
}

/// Each pair of edges, and then operands of every size, but mostly where the functions change most.
fn samples(ty: Type) -> Vec<[Scalar; 2]> {
    let count = std::env::var("GRIDLANE_SAMPLES").map_or(3000, |text| text.parse().unwrap());
    let mut state = 1u64;
    let mut number = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        let unit = (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0;
        match [1.0, 2.0, 12.0, 105.0, 200.0, 750.0, 2e5].get((state >> 40) as usize % 9) {
            Some(size) => Scalar::float(ty, unit * size),
            None => Scalar::from_bits(ty, state.rotate_left(40)),
        }
    };
    // The last two are each type's nearest to a multiple of π/2.
    let edges = [
        0.0,
        0.5,
        1.0,
        2.0,
        3.0,
        1e-42,
        1e-310,
        88.7,
        89.4,
        171.6,
        180.5,
        200.5,
        201.5,
        710.4,
        1e38,
        f32::MAX.into(),
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
        16_367_173.0 * 2f64.powi(72),
        6_381_956_970_095_103.0 * 2f64.powi(797),
    ];
    let edges = edges
        .map(|edge| [edge, -edge].map(|it| Scalar::float(ty, it)))
        .concat();
    let pairs = edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| [a, b]));
    pairs
        .chain((0..count).map(|_| [number(), number()]))
        .collect()
}

/// How many units in the last place `found` is off by. A zero must have the right sign.
fn ulps(found: Scalar, exact: f64) -> f64 {
    let (ty, rounded) = (found.ty(), Scalar::float(found.ty(), exact));
    if exact == 0.0 || !rounded.as_float().is_finite() || !found.as_float().is_finite() {
        let is_same = found == rounded || found.is_nan() && rounded.is_nan();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    let least_normal = 2f64.powi(1 - exponent_bias(ty) as i32);
    (found.as_float() - exact).abs() / binade.max(least_normal)
        * 2f64.powi(fraction_bits(ty) as i32)
}

/// The greatest error of an expression of the values 0 and 1, and where it is.
fn greatest_error(expr: Expr, ty: Type, by: &Worst) -> (f64, [f64; 2]) {
    let ((kernel, result), mut values) = (subroutine(expr, ty, by), HandleMap::new());
    let errors = samples(ty).into_iter().map(|operands| {
        run(&kernel.body, &operands, &mut values);
        let wide = operands.map(Scalar::as_float);
        let exact = eval::expr(expr, |it| Some(wide[it.index()].into())).unwrap();
        (ulps(values[result], exact.as_float()), wide)
    });
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// The limits are the manual's, though the reference for an `f64` is itself a little off.
#[test]
fn every_function_keeps_the_documented_accuracy() {
    use MathFn::*;
    let [x, y] = [0, 1].map(Value::new);
    let of_one: [(&[MathFn], f64); 6] = [
        (&[Cbrt], 2.0),
        (&[Exp, Exp2, ExpM1, Ln, Ln1p, Log2, Log10], 3.0),
        (&[Sin, Cos, Asin, Acos, Sinh, Cosh, Asinh], 4.0),
        (&[Tan, Atan, Tanh, Acosh, Atanh], 5.0),
        (&[Erf], 8.0),
        (&[Erfc, Gamma], 16.0),
    ];
    let of_one = (of_one.into_iter())
        .flat_map(|(functions, limit)| functions.iter().map(move |&it| (Expr::Math(it, x), limit)));
    let of_two = [
        (Expr::Binary(BinaryOp::Rem, x, y), 0.0),
        (Expr::Math2(MathFn2::Hypot, x, y), 4.0),
        (Expr::Math2(MathFn2::Atan2, x, y), 6.0),
        (Expr::Math2(MathFn2::Powf, x, y), 16.0),
    ];
    let mut failures = Vec::new();
    for (expr, limit) in of_one.chain(of_two) {
        for (ty, sign) in [(Type::F32, 1), (Type::F32, -1), (Type::F64, 0)] {
            let (error, at) = greatest_error(expr, ty, &Worst { sign });
            let report = format!("{expr:?} of {ty} is off by {error:.2} ULP at {at:?}");
            println!("{report}");
            failures.extend((error > limit).then_some(report));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
