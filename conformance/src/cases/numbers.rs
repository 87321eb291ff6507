//! Tables of operations on numbers, compared with the host's Rust at each type's edge values.
//!
//! Each table runs twice: on operands from memory, and on literals, since folding has faults of its
//! own and hides those of the device.

use super::prelude::*;

/// A number type, with the values at which operations tend to go wrong.
pub trait Edges: Number {
    const NAME: &str;
    /// What a device needs for the type.
    const FEATURE: Option<Feature> = None;
    const LITERALS: [Self; 6];

    fn edges() -> Vec<Self>;
}

macro_rules! integer_edges {
    ($($ty:ident)*) => {$(
        impl Edges for $ty {
            const NAME: &str = stringify!($ty);
            const LITERALS: [Self; 6] = [0, 1, 7, 16, !0, 1 << (Self::BITS - 1)];

            fn edges() -> Vec<Self> {
                integer_edges()
            }
        }
    )*};
}

integer_edges!(i8 i16 i32 i64 u8 u16 u32 u64);

fn integer_edges<T: Int>() -> Vec<T> {
    // This rounds differently to `f32` if it goes through `f64`.
    const ROUNDED_TWICE: i64 = (1 << 60) + (1 << 36) + 1;
    let width = i64::from(T::BITS);
    let small = [0, 1, 2, 3, 7, 10, 99, 100, 768, -1, -2, -3, -7];
    let counts = [width - 1, width, width + 1];
    let large = [
        (1 << 24) + 1,
        1 << (width / 2),
        ROUNDED_TWICE,
        -ROUNDED_TWICE,
    ];
    let middle = T::ONE << (T::BITS - 1);
    let ends = [T::MIN + T::ONE, T::MAX - T::ONE, T::MAX, middle, !middle];
    let chosen = small
        .into_iter()
        .chain(counts)
        .chain(large)
        .map(i64::cast_to);
    chosen
        .chain(ends)
        .chain(noise(1).take(5).map(u64::cast_to))
        .collect()
}

/// `by_bits` are the values that are best named by their bits.
fn float_edges<T: Float>(by_bits: [T; 2]) -> Vec<T> {
    let ordinary = [0.0, 0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 127.9, 510.0, 65519.0];
    let large = [
        8388609.0,
        2f64.powi(31),
        3e9,
        2f64.powi(32),
        2f64.powi(63),
        2e19,
    ];
    let special = [T::MIN_POSITIVE, T::MAX, T::INFINITY];
    let positive = ordinary
        .into_iter()
        .chain(large)
        .map(T::from_f64)
        .chain(by_bits)
        .chain(special);
    positive.flat_map(|x| [x, -x]).chain([T::NAN]).collect()
}

macro_rules! float_edges {
    ($($ty:ident by $from_f64:expr, needs $feature:expr;)*) => {$(
        impl Edges for $ty {
            const NAME: &str = stringify!($ty);
            const FEATURE: Option<Feature> = $feature;
            const LITERALS: [Self; 6] = [
                $from_f64(0.0), $from_f64(-0.0), $from_f64(1.0), $from_f64(-2.5),
                Self::INFINITY, Self::NAN,
            ];

            fn edges() -> Vec<Self> {
                let below_half = <Self as Float>::from_f64(0.5).to_bits() - 1;
                float_edges([1, below_half].map(Self::from_bits))
            }
        }
    )*};
}

const fn narrow(x: f64) -> f32 {
    x as f32
}

float_edges! {
    f16 by f16::from_f64_const, needs Some(Feature::F16);
    bf16 by bf16::from_f64_const, needs Some(Feature::Bf16);
    f32 by narrow, needs None;
    f64 by std::convert::identity, needs Some(Feature::F64);
}

/// `K` operations on two `T`s, each of which gives an `R`.
pub struct Table<T: 'static, R: 'static, const K: usize> {
    pub names: [&'static str; K],
    pub device: Op<(T, T), [R; K]>,
    pub host: fn(T, T) -> [R; K],
    /// The relative error that a device without IEEE floats may make.
    pub tolerance: f64,
}

/// Makes a [`Table`]. `=> expression` says what the host computes, where a debug build of the
/// device's expression would panic.
macro_rules! table {
    (|$a:ident, $b:ident: $ty:ty| -> $result:ty { $($device:expr $(=> $host:expr)?,)* }) => {
        Table::<$ty, $result, _> {
            names: [$(stringify!($device)),*],
            device: op!(|$a, $b| { let _ = $b; [$($device),*] }),
            host: |$a, $b| { let _ = $b; [$(table!(@last $device $(, $host)?)),*] },
            tolerance: 0.0,
        }
    };
    (@last $last:expr) => { $last };
    (@last $first:expr, $last:expr) => { $last };
}
pub(crate) use table;

#[kernel(strict_float)]
fn from_memory<T: Number, R: Number, const K: usize>(
    out: &mut [[R; K]],
    pairs: &[[T; 2]],
    operations: Op<(T, T), [R; K]>,
) {
    let [a, b] = pairs[global_id()];
    out[global_id()] = operations.call(a, b);
}

/// The operands that a literal is tried in: on the right, on the left, and with another literal.
#[device]
fn with_literal<T: Edges>(value: T, position: usize) -> [[T; 2]; 3] {
    let literal = T::LITERALS[position];
    [
        [value, literal],
        [literal, value],
        [T::LITERALS[(position + 5) % 6], literal],
    ]
}

#[kernel(strict_float)]
fn from_literals<T: Edges, R: Number, const K: usize>(
    out: &mut [[[[R; K]; 3]; 6]],
    values: &[T],
    operations: Op<(T, T), [R; K]>,
) {
    let value = values[global_id()];
    // Unlike a loop, `map` hands each constant to its own copy of the closure.
    let _ = [0, 1, 2, 3, 4, 5].map(|position| {
        out[global_id()][position] =
            with_literal(value, position).map(|[a, b]| operations.call(a, b));
    });
}

impl<T: Edges, R: Number, const K: usize> Table<T, R, K> {
    /// Adds the table's two cases. If they need IEEE floats, a third checks what any device does.
    pub fn register(self, cases: &mut Registry, name: &str, needs: &[Feature]) {
        let name = format!("{}::{name}", T::NAME);
        let needs = || needs.iter().copied().chain(T::FEATURE);
        let [from_memory, ordinary] = [(); 2].map(|()| Self { ..self });
        cases
            .add(&name, move |device| {
                from_memory.check_from_memory(device, |_, got, want| is_same(got, want))
            })
            .needs(needs());
        cases
            .add(format!("{name}_of_literals"), move |device| {
                self.check_literals(device)
            })
            .needs(needs());
        if needs().any(|need| need == Feature::IeeeFloats) {
            cases
                .add(name + "_of_ordinary_numbers", move |device| {
                    ordinary.check_ordinary(device)
                })
                .needs(needs().filter(|&need| need != Feature::IeeeFloats));
        }
    }

    fn check_from_memory(
        &self,
        device: &AnyDevice,
        agree: impl Fn([T; 2], R, R) -> bool,
    ) -> Checked {
        let edges = T::edges();
        let pairs: Vec<_> = edges
            .iter()
            .flat_map(|&a| edges.iter().map(move |&b| [a, b]))
            .collect();
        let mut out = Array::zeros(device, pairs.len())?;
        from_memory(&mut out, &Array::from_slice(device, &pairs)?, self.device)
            .launch(pairs.len())?;
        self.compare(&pairs, &out.to_vec()?, agree)
    }

    fn check_ordinary(&self, device: &AnyDevice) -> Checked {
        self.check_from_memory(device, |operands, got, want| {
            let is_promised = operands.into_iter().all(is_ordinary) && is_ordinary(want);
            let [near, exact] = [got, want].map(R::cast_to::<f64>);
            !is_promised || got == want || (near - exact).abs() < self.tolerance * exact.abs()
        })
    }

    fn check_literals(&self, device: &AnyDevice) -> Checked {
        let edges = T::edges();
        let mut out = Array::zeros(device, edges.len())?;
        from_literals(&mut out, &Array::from_slice(device, &edges)?, self.device)
            .launch(edges.len())?;
        let operands = |&value: &T| (0..6).flat_map(move |position| with_literal(value, position));
        let pairs: Vec<_> = edges.iter().flat_map(operands).collect();
        self.compare(
            &pairs,
            out.to_vec()?.as_flattened().as_flattened(),
            |_, got, want| is_same(got, want),
        )
    }

    fn compare(
        &self,
        pairs: &[[T; 2]],
        results: &[[R; K]],
        agree: impl Fn([T; 2], R, R) -> bool,
    ) -> Checked {
        equal(results.len(), pairs.len())?;
        for (&[a, b], got) in pairs.iter().zip(results) {
            for ((name, got), want) in self.names.iter().zip(got).zip((self.host)(a, b)) {
                if !agree([a, b], *got, want) {
                    return fail(format_args!(
                        "`{name}` with a = {a:?}, b = {b:?} is {got:?}, expected {want:?}"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Whether a number is 0, or so far from overflow and from underflow that a product of two is too.
/// Those are all that a device without IEEE floats answers for.
pub fn is_ordinary<T: Number>(x: T) -> bool {
    let size = x.cast_to::<f64>().abs();
    size == 0.0 || (1e-19..2e19).contains(&size)
}

/// Whether two numbers have the same bits, or are both NaN.
pub fn is_same<T: Number>(a: T, b: T) -> bool {
    let is_nan = |x: T| x.partial_cmp(&x).is_none();
    bytemuck::bytes_of(&a) == bytemuck::bytes_of(&b) || (is_nan(a) && is_nan(b))
}

/// Adds the cases for comparisons of a type, and for casts from it.
#[allow(
    clippy::neg_cmp_op_on_partial_ord,
    reason = "a NaN tells it from the opposite comparison"
)]
pub fn register_shared<T: Edges>(cases: &mut Registry, needs: &[Feature]) {
    table!(|a, b: T| -> u8 {
        (a == b) as u8,
        (a != b) as u8,
        (a < b) as u8,
        (a <= b) as u8,
        (a > b) as u8,
        (a >= b) as u8,
        !(a < b) as u8,
        !(a >= b) as u8,
        ((a, b) < (b, a)) as u8,
    })
    .register(cases, "comparisons", needs);

    table!(|a, b: T| -> u64 {
        a.cast_to::<i8>() as u64,
        a.cast_to::<i16>() as u64,
        a.cast_to::<i32>() as u64,
        a.cast_to::<i64>() as u64,
        a.cast_to::<u8>() as u64,
        a.cast_to::<u16>() as u64,
        a.cast_to::<u32>() as u64,
        a.cast_to::<u64>(),
    })
    .register(cases, "casts_to_integers", needs);

    let all = [
        Feature::IeeeFloats,
        Feature::F16,
        Feature::Bf16,
        Feature::F64,
    ];
    table!(|a, b: T| -> f64 {
        a.cast_to::<f16>().to_f64(),
        a.cast_to::<bf16>().to_f64(),
        a.cast_to::<f32>() as f64,
        a.cast_to::<f64>(),
    })
    .register(cases, "casts_to_floats", &all);
}
