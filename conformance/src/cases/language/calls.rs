//! Helpers, methods, traits, generics and closures.

use std::ops::{Add, AddAssign, Mul, Neg, Sub};

use super::{agree, note};
use crate::cases::prelude::*;

pub fn register(cases: &mut Registry) {
    agree!(cases:
        generic_helpers,
        const_generic_helpers,
        helpers_in_modules,
        helpers_that_borrow,
        methods,
        methods_with_built_in_names,
        generic_structs,
        traits,
        overloaded_operators,
        closures,
        closures_as_arguments,
    );
}

#[device]
fn generic_helpers(x: i32) -> [i32; 4] {
    #[device]
    fn mean<T: Number>(a: T, b: T) -> T {
        (a + b) / (T::ONE + T::ONE)
    }
    #[device]
    fn convert<T: Number, U>(value: T) -> U
    where
        U: Number,
    {
        value.cast_to()
    }
    #[device]
    fn flip<A, B>((a, b): (A, B)) -> (B, A) {
        (b, a)
    }
    let byte: u8 = convert(x);
    [
        mean(x, 4),
        (mean(x as f32, 4.0) * 10.0) as i32,
        byte as i32,
        flip((true, convert::<_, i8>(x * 5))).0 as i32,
    ]
}

#[device]
fn const_generic_helpers(x: i32) -> [i32; 3] {
    #[device]
    fn horner<const N: usize>(coefficients: [i32; N], x: i32) -> i32 {
        coefficients.iter().rev().fold(0, |sum, c| sum * x + c)
    }
    #[device]
    fn signed<const NEGATE: bool>(x: i32) -> i32 {
        if NEGATE { -x } else { x }
    }
    [
        horner([1, 2, 3], x),
        horner([], x),
        signed::<true>(x) + 2 * signed::<false>(x),
    ]
}

mod geometry {
    use crate::cases::prelude::*;

    const SIDES: i32 = 4;

    #[device]
    pub fn perimeter(side: i32) -> i32 {
        SIDES * side
    }

    #[device]
    pub fn min(a: i32, b: i32) -> i32 {
        a - b
    }
}

#[device]
fn helpers_in_modules(x: i32) -> [i32; 3] {
    use geometry::{min, perimeter as around};
    [self::geometry::perimeter(x), around(x + 1), min(x, 3)]
}

#[device]
fn helpers_that_borrow(x: i32) -> [i32; 4] {
    #[device]
    fn greatest(values: &mut [i32]) -> &mut i32 {
        let mut best = 0;
        for i in 1..values.len() {
            if values[i] > values[best] {
                best = i;
            }
        }
        &mut values[best]
    }
    #[device]
    fn longer<'a>(a: &'a [i32], b: &'a [i32]) -> &'a [i32] {
        if a.len() >= b.len() {
            return a;
        }
        b
    }
    let (mut a, mut log) = ([20, x, 5], 1);
    *greatest(&mut a) = 0;
    let mut through = &mut log;
    note(&mut through, 2);
    let (low, high) = a.split_at(x.unsigned_abs() as usize % 4);
    [a[0], a[1], log, longer(low, high)[1]]
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable, DeviceType)]
struct Vector {
    x: i32,
    y: i32,
}

#[device]
impl Vector {
    const UNIT: Self = Self { x: 1, y: 0 };

    fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    fn dot(&self, other: &Self) -> i32 {
        self.x * other.x + self.y * other.y
    }

    fn turn(&mut self) -> &mut Self {
        *self = Self::new(-self.y, self.x);
        self
    }

    fn turned(mut self) -> Self {
        self.turn();
        self
    }

    fn along<T: Number, const AXIS: usize>(self) -> T {
        [self.x, self.y][AXIS].cast_to()
    }

    fn abs(self) -> i32 {
        self.x.abs() + self.y.abs()
    }

    fn len(&self) -> i32 {
        self.dot(self).isqrt()
    }

    fn max(self, other: Self) -> Self {
        Self::new(self.x.max(other.x), self.y.max(other.y))
    }
}

#[device]
fn methods(x: i32) -> [i32; 5] {
    let mut all = [Vector::new(x, 2), Vector::UNIT];
    all[x as usize & 1].turn().turn().y += 1;
    let copy = all[0].turned();
    let byte = copy.along::<u8, 1>();
    [
        all[0].dot(&all[1]),
        copy.x,
        Vector::dot(&copy, &Vector::new(1, x)),
        byte as i32,
        all[0].x,
    ]
}

#[device]
fn methods_with_built_in_names(x: i32) -> [i32; 3] {
    let v = Vector::new(x, -3);
    [v.abs(), (&&v).len(), v.max(Vector::UNIT).x]
}

#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable, DeviceType)]
struct Interval<T>([T; 2]);

#[device]
impl<T: Number> Interval<T> {
    fn around(centre: T, radius: T) -> Self {
        Self([centre - radius, centre + radius])
    }

    fn width(&self) -> T {
        self.0[1] - self.0[0]
    }

    fn convert<U: Number>(self) -> Interval<U> {
        Interval(self.0.map(|end| end.cast_to()))
    }
}

#[device]
fn generic_structs(x: i32) -> [i32; 2] {
    let rounded: Interval<i32> = Interval::around(x as f32, 1.5).convert();
    [
        rounded.width(),
        Interval::<i16>::around(3, x as i16).width() as i32,
    ]
}

#[device]
trait Shape: Copy {
    const CORNERS: i32;

    fn unit() -> Self;
    fn area(&self) -> i32;

    fn score(&self, bonus: i32) -> i32 {
        self.area() + Self::CORNERS * bonus
    }
}

#[device]
impl Shape for Vector {
    const CORNERS: i32 = 4;

    fn unit() -> Self {
        Self::new(1, 1)
    }

    fn area(&self) -> i32 {
        self.x * self.y
    }
}

#[device]
impl Shape for i32 {
    const CORNERS: i32 = 0;

    fn unit() -> Self {
        1
    }

    fn area(&self) -> i32 {
        3 * self * self
    }

    fn score(&self, bonus: i32) -> i32 {
        self.area() - bonus
    }
}

#[device]
fn traits(x: i32) -> [i32; 5] {
    #[device]
    fn relative<S: Shape>(shape: S) -> i32 {
        shape.score(10) - S::unit().area()
    }
    #[device]
    fn area_of(shape: &impl Shape) -> i32 {
        Shape::area(shape)
    }
    let v = Vector::new(x, 3);
    [
        relative(v),
        relative(x),
        v.score(1),
        area_of(&x),
        <i32 as Shape>::unit() + i32::unit(),
    ]
}

#[device]
impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

#[device]
impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self::Output {
        self + -other
    }
}

#[device]
impl Neg for Vector {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

#[device]
impl Mul<i32> for Vector {
    type Output = Self;

    fn mul(self, factor: i32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

#[device]
impl Mul<Vector> for i32 {
    type Output = Vector;

    fn mul(self, vector: Vector) -> Vector {
        vector * self
    }
}

#[device]
impl Mul for Vector {
    type Output = i32;

    fn mul(self, other: Self) -> i32 {
        self.dot(&other)
    }
}

#[device]
impl AddAssign for Vector {
    fn add_assign(&mut self, other: Self) {
        self.x += other.x;
        self.y += 2 * other.y;
    }
}

#[device]
impl PartialEq for Vector {
    fn eq(&self, other: &Self) -> bool {
        self.x == other.x
    }
}

#[device]
fn overloaded_operators(x: i32) -> [i32; 5] {
    #[device]
    fn twice<T: Add<Output = T> + Copy>(value: T) -> T {
        value + value
    }
    let (a, b) = (Vector::new(x, 1), Vector::new(2, -x));
    let mut sum = twice(a) - 3 * b * 2;
    sum += a;
    [sum.x, sum.y, a * b, (a == b) as i32, (a != b) as i32]
}

#[device]
fn closures(x: i32) -> [i32; 4] {
    let (scale, mut calls) = (x + 1, 0);
    let scaled = |value: i32| value * scale;
    let scale = 1000;
    let mut capped = |value| {
        calls += 1;
        if value > 50 {
            return 50;
        }
        scaled(value)
    };
    [capped(x * 2), capped(3), calls, scale]
}

#[device]
fn closures_as_arguments(x: i32) -> [i32; 2] {
    #[device]
    fn iterate<T>(mut value: T, times: i32, mut step: impl FnMut(T) -> T) -> T {
        for _ in 0..times {
            value = step(value);
        }
        value
    }
    let mut steps = 0;
    let shift = |value: i32| value + x;
    let (fibonacci, _) = iterate((0, 1), x % 20, |(a, b)| {
        steps += 1;
        (b, a + b)
    });
    [fibonacci, iterate(steps, 3, shift)]
}
