//! A call reaches the function that the same text reaches on the host, and corners of Rust's
//! meaning that are easy to miss.

use std::ops::{Add, Mul};

use super::{agree, note};
use crate::cases::prelude::*;

pub fn register(cases: &mut Registry) {
    agree!(cases:
        receivers_decide_the_order,
        marked_traits_come_before_built_in_methods,
        own_methods_hide_a_traits_only_by_name,
        operators_on_references,
        operators_tell_usize_from_u64,
        guards_run_for_each_alternative,
        bf16_from_f64_rounds_once[Feature::F64],
        ranges_of_every_u64,
        reversing_runs_the_closures_that_are_cut_off,
        negation_flips_the_sign_of_a_nan[Feature::F16],
        breaks_with_a_method_call_in_a_closure,
        closures_within_a_receiver,
        unrolled_loops,
    );
    add!(cases: reversing_faults_on_an_item_that_is_cut_off, strict_helpers_are_not_fused);
}

#[device]
#[derive(Clone, Copy)]
struct Count(i32);

#[device]
impl Count {
    fn norm(&self) -> i32 {
        1
    }

    fn next(&mut self) -> i32 {
        self.0 += 1;
        2
    }

    fn spend(self) -> i32 {
        3
    }
}

#[device]
trait Rival {
    fn norm(self) -> i32;
    fn next(&self) -> i32;
    fn spend(&mut self) -> i32;
}

#[device]
impl Rival for Count {
    fn norm(self) -> i32 {
        4
    }

    fn next(&self) -> i32 {
        5
    }

    fn spend(&mut self) -> i32 {
        6
    }
}

#[device]
fn receivers_decide_the_order(x: i32) -> [i32; 9] {
    let mut count = Count(x);
    [
        count.norm(),
        (&count).norm(),
        (&mut count).norm(),
        count.next(),
        (&mut count).next(),
        count.spend(),
        (&count).spend(),
        (&mut count).spend(),
        count.0,
    ]
}

#[device]
fn marked_traits_come_before_built_in_methods(x: i32) -> [i32; 4] {
    #[device]
    trait Vector {
        fn len(&self) -> i32;
        fn abs(self) -> i32;
    }
    #[device]
    impl Vector for [i32; 2] {
        fn len(&self) -> i32 {
            self[0] + self[1]
        }

        fn abs(self) -> i32 {
            7
        }
    }
    let pair = [x, 4];
    [pair.len(), pair[..].len() as i32, pair.abs(), x.abs()]
}

#[device]
trait Weighed {
    fn weight(&self) -> i32 {
        1
    }

    fn scaled<T: Number>(&self, by: T) -> T;
}

#[device]
#[derive(Clone, Copy)]
struct Crate<T: Number>(T);

#[device]
impl<T: Number> Weighed for Crate<T> {
    fn scaled<U: Number>(&self, by: U) -> U {
        by + by
    }
}

#[allow(dead_code, reason = "it hides the trait's method from a call by name")]
impl<T: Number> Crate<T> {
    fn weight(&self) -> i32 {
        2
    }
}

#[device]
impl<T: Number> Crate<T> {
    fn scaled<U: Number>(&self, by: U) -> U {
        by * by
    }
}

#[device]
fn own_methods_hide_a_traits_only_by_name(x: i32) -> [i32; 4] {
    #[device]
    fn through_a_bound<W: Weighed>(item: W, by: i32) -> i32 {
        item.weight() + item.scaled(by)
    }
    let item = Crate(x);
    [
        through_a_bound(item, x),
        Weighed::weight(&item),
        item.scaled(x),
        Crate::scaled(&item, x),
    ]
}

macro_rules! operators {
    ($($trait:ident $method:ident($left:ty, $right:ty) = $result:expr;)*) => {$(
        #[device]
        impl $trait<$right> for $left {
            type Output = i32;

            fn $method(self, _: $right) -> i32 {
                $result
            }
        }
    )*};
}

operators! {
    Add add(Count, Count) = 1;
    Add add(&Count, Count) = 2;
    Add add(Count, &Count) = 3;
    Add add(&Count, &Count) = 4;
    Add add(i32, &Count) = 5;
    Mul mul(Count, u64) = 1;
    Mul mul(Count, usize) = 2;
    Mul mul(Count, i64) = 3;
}

#[device]
fn operators_on_references(x: i32) -> [i32; 5] {
    let (a, b) = (Count(x), Count(2));
    [a + b, &a + b, a + &b, &a + &b, x + &b]
}

#[device]
fn operators_tell_usize_from_u64(x: i32) -> [i32; 5] {
    let (count, wide, size) = (Count(x), x as u64, x as usize);
    [
        count * 3u64,
        count * 3usize,
        count * (wide / 2),
        count * (size / 2),
        count * (size as i64),
    ]
}

#[device]
fn guards_run_for_each_alternative(x: i32) -> [i32; 3] {
    let mut log = 0;
    let first = match (x % 2, x % 3) {
        (1, _) | (_, 1) if note(&mut log, 1) + log > 2 => 10,
        (0 | 0..=1, 0 | _) if note(&mut log, 2) < 0 => 20,
        _ => 30,
    };
    let second = match (x % 5, x % 7) {
        (a, _) | (_, a) if a > 3 => a,
        _ => -1,
    };
    [first, second, log]
}

#[device]
fn bf16_from_f64_rounds_once(x: i32) -> [i32; 4] {
    let tie = 1.00390625 + 1e-12 * 65535.0 * x as f64;
    [
        bf16::from_f64(tie).to_bits() as i32,
        bf16::from_f64(-tie * 3.0).to_bits() as i32,
        <bf16 as Float>::from_f64(tie).to_bits() as i32,
        bf16::from_f64(f64::from_bits(0x7FF0_0000_0000_0000 + (x & 1) as u64)).is_nan() as i32,
    ]
}

#[device]
fn ranges_of_every_u64(x: i32) -> [i32; 4] {
    let near_end = usize::MAX - (x + 10) as usize;
    [
        (0..=u64::MAX).skip(near_end).count() as i32,
        (i64::MIN..=i64::MAX).rev().skip(near_end).count() as i32,
        (0..=u64::MAX).step_by(near_end / 3).count() as i32,
        (0..=u64::MAX).skip(near_end).fold(0, |_, last| last as i32),
    ]
}

#[device]
fn reversing_runs_the_closures_that_are_cut_off(x: i32) -> [i32; 2] {
    let mut log = 0;
    let kept = (1..6)
        .map(|i| note(&mut log, i))
        .take(x.unsigned_abs() as usize % 7);
    let sum = kept.rev().fold(0, |sum, i| 2 * sum + i);
    [sum, log]
}

fn reversing_faults_on_an_item_that_is_cut_off(device: &AnyDevice) -> Checked {
    #[kernel]
    fn total(out: &mut [i32], len: usize) {
        let table = [1, 2, 3];
        out[0] = (0..len).map(|i| table[i]).take(2).rev().sum();
    }
    let mut out = Array::zeros(device, 1)?;
    total(&mut out, 3).launch(1)?;
    equal(out.to_vec()?[0], 3)?;
    total(&mut out, 4).launch(1)?;
    error(out.to_vec(), &["the len is 3 but the index is 3"]).map(drop)
}

/// Halves are only bits, so this holds without IEEE floats too. The area `idioms` has the wider types.
#[device]
fn negation_flips_the_sign_of_a_nan(x: i32) -> [i32; 3] {
    let payload = (x + 10) as u16;
    let half = f16::from_bits(0x7E00 + payload);
    [
        (-half).to_bits() as i32,
        (-bf16::from_bits(0x7FC0 + payload % 32)).to_bits() as i32,
        half.copysign(f16::NEG_ONE).to_bits() as i32,
    ]
}

#[device]
fn breaks_with_a_method_call_in_a_closure(x: i32) -> [i32; 1] {
    let values = [x, -x, 4];
    let sum = values.iter().map(|&v| 'found: {
        if v < 0 {
            break 'found v.abs();
        }
        v * 2
    });
    [sum.sum()]
}

#[device]
fn closures_within_a_receiver(x: i32) -> [i32; 2] {
    let values = [x, -x, 3];
    [
        std::array::from_fn::<i32, 2, _>(|at| x - at as i32)[1].abs(),
        values[values.iter().filter(|&&v| v > 5).count()].abs(),
    ]
}

#[device]
fn unrolled_loops(x: i32) -> [i32; 2] {
    let (mut sum, mut rest) = (0, x);
    #[unroll]
    for i in 0..5 {
        sum += i * x;
    }
    #[unroll(4)]
    while rest > 3 {
        rest -= 3;
    }
    [sum, rest]
}

/// Fused, `a * a - b * b` may be negative for equal arguments.
fn strict_helpers_are_not_fused(device: &AnyDevice) -> Checked {
    #[device(strict_float)]
    fn difference(a: f32, b: f32) -> f32 {
        a * a - b * b
    }
    #[kernel]
    fn combine(out: &mut [f32], x: &[f32], y: &[f32], f: Op<(f32, f32), f32>) {
        let i = global_id();
        out[i] = f.call(x[i], y[i]);
    }
    let data = floats(100, 1);
    let (x, y) = (
        Array::from_slice(device, &data)?,
        Array::from_slice(device, &data)?,
    );
    for f in [
        op!(|a, b| difference(a, b)),
        op!(strict_float, |a, b| a * a - b * b),
    ] {
        let mut out = Array::from_slice(device, &[1.0; 100])?;
        combine(&mut out, &x, &y, f).launch(data.len())?;
        elements(out.to_vec()?, [0.0; 100])?;
    }
    Ok(())
}
