//! Variables, literals, tuples, arrays, structs and references.

use super::{agree, note};
use crate::cases::prelude::*;

pub fn register(cases: &mut Registry) {
    agree!(cases:
        shadowing,
        hygiene,
        late_initialisation,
        literal_types,
        float_literal_types[Feature::F64],
        constants,
        pointer_sized_integers,
        booleans,
        compound_assignments,
        tuples,
        values_are_copied,
        small_arrays,
        large_arrays,
        nested_arrays,
        constant_tables,
        structs,
        arrays_in_structs,
        references,
        reference_patterns,
        references_chosen_at_run_time,
        references_that_leave_their_branch,
        the_greater_of_references_and_tuples,
        subslices,
    );
}

#[device]
fn shadowing(x: i32) -> [i32; 3] {
    let y = 1;
    let y = y + 1;
    let inner = {
        let y = y * 10;
        let x = x as f32 + 0.5;
        y + (x * 2.0) as i32
    };
    [inner, y, x]
}

/// The macro's `y` and the caller's `y` are different variables, and `$sum` is one operand.
macro_rules! with_two_ys {
    ($x:ident, $y:ident, $sum:expr) => {
        #[device]
        fn hygiene($x: i32) -> [i32; 3] {
            let $y = $x + 1;
            let y = 100;
            [$y, y, $sum * 2]
        }
    };
}
with_two_ys!(x, y, x + y);

#[device]
fn late_initialisation(x: i32) -> [i32; 3] {
    let (sign, pair);
    let mut last;
    if x < 0 {
        sign = -1;
        pair = (x, [1, 2]);
    } else {
        pair = (0, [x, x]);
        sign = 1;
    }
    loop {
        last = pair.0 * sign;
        if last >= 0 {
            break;
        }
    }
    [sign, pair.1[1], last]
}

/// Each literal gets its type from a later line.
#[device]
fn literal_types(x: i32) -> [i32; 6] {
    let (byte, wide, plain) = (200, 1, 1);
    let sum = (x as u8).wrapping_add(byte);
    let shifted: u64 = wide << 40;
    let least = -128;
    [
        sum as i32,
        (shifted >> 38) as i32,
        plain << 31,
        (x as i8).max(least) as i32,
        (5_000_000_000 as u64 >> 10) as i32,
        (!0 as u8) as i32,
    ]
}

#[device]
fn float_literal_types(x: i32) -> [i32; 4] {
    let (narrow, wide) = (0.1, 0.1);
    let single: f32 = narrow;
    // Through `f64` this literal would round to 1.
    let direct = {
        let _ = x;
        1.00000005960464478
    } as f32;
    [
        single.to_bits() as i32,
        (wide * 1e10) as i64 as i32,
        direct.to_bits() as i32,
        ('a' as u8 as f64 * 0.5) as i32,
    ]
}

#[device]
fn constants(x: i32) -> [i32; 5] {
    const fn cube(n: i32) -> i32 {
        n * n * n
    }
    const PAIR: (u8, [i16; 2]) = (3, [-4, 5]);
    static OFFSET: i32 = cube(2);
    let pi = (std::f32::consts::PI * 100.0) as i32;
    [
        PAIR.1[x as usize & 1] as i32,
        OFFSET + const { cube(3) },
        pi,
        u16::MAX as i32,
        size_of::<[u16; 3]>() as i32,
    ]
}

#[device]
fn pointer_sized_integers(x: i32) -> [i32; 5] {
    let (signed, unsigned) = (x as isize, x as usize);
    let halves = unsigned.wrapping_mul(1 << 31) >> 32;
    let rounded = usize::min(unsigned, 50).div_ceil(4).next_power_of_two();
    [
        (unsigned >> 60) as i32,
        halves as i32,
        rounded as i32,
        signed.rem_euclid(7) as i32,
        std::cmp::max(signed, 3) as i32,
    ]
}

#[device]
fn booleans(x: i32) -> [i32; 4] {
    let (a, mut b) = (x % 2 == 0, x > 20);
    let table = [a & b, a | b, a ^ b, !a, a == b, a < b, a >= b];
    b ^= table[x.unsigned_abs() as usize % 7];
    let mut flags = [false; 40];
    flags[x.unsigned_abs() as usize % 40] = b;
    [
        b as i32,
        i32::from(a),
        u8::from(flags[7]).into(),
        flags.iter().any(|&flag| flag) as i32,
    ]
}

#[device]
fn compound_assignments(x: i32) -> [i32; 2] {
    let (mut n, mut y) = (x, x as f32);
    n += 3;
    n *= 5;
    n -= 1;
    n <<= 2u8;
    n /= 3;
    n %= 101;
    n ^= 0x55;
    n |= 0x100;
    n &= !2;
    n >>= 1i64;
    y += 1.0;
    y *= 4.0;
    y -= &2.0;
    y /= 2.0;
    [n, y as i32]
}

#[device]
fn tuples(x: i32) -> [i32; 5] {
    let mut nested = (x, (2u8, -x as i64), ());
    nested.1.0 += 1;
    let (first, (second, third), ()) = nested;
    let (mut a, mut b);
    (a, _, b) = (first, 0, second as i32);
    [a, b] = [b, a];
    (.., b) = (1, 2, b + 1);
    [
        a,
        b,
        third as i32,
        ((x, 1) < (5, 2)) as i32,
        ([x, 2] == [3, 2]) as i32,
    ]
}

#[device]
fn values_are_copied(x: i32) -> [i32; 4] {
    let (mut small, mut large) = ([x; 2], [x; 30]);
    let (small_copy, large_copy) = (small, large);
    small[0] += 1;
    large[29] += 1;
    small = [small[1], small[0]];
    [small[1], small_copy[0], large[29], large_copy[29]]
}

#[device]
fn small_arrays(x: i32) -> [i32; 6] {
    let (mut a, i) = ([5, 1, 4, x, 2, 30], x.unsigned_abs() as usize);
    a[i % 6] -= 3;
    for end in (1..a.len()).rev() {
        for j in 0..end {
            if a[j] > a[j + 1] {
                a.swap(j, j + 1);
            }
        }
    }
    a
}

#[device]
fn large_arrays(x: i32) -> [i32; 3] {
    let (mut is_composite, mut stack, mut top) = ([0u8; 64], [0i64; 20], 0);
    for n in 2..x.max(0) as usize {
        if is_composite[n] == 0 {
            stack[top] = n as i64;
            top += 1;
            for multiple in (n * n..64).step_by(n) {
                is_composite[multiple] = 1;
            }
        }
    }
    [
        top as i32,
        stack[top.saturating_sub(1)] as i32,
        stack.iter().sum::<i64>() as i32,
    ]
}

#[device]
fn nested_arrays(x: i32) -> [i32; 4] {
    let (i, j) = (x.unsigned_abs() as usize % 3, x.unsigned_abs() as usize % 4);
    let (mut small, mut large) = ([[1; 4]; 3], [[(0u8, 2); 5]; 6]);
    small[i][j] = x;
    small[(i + 1) % 3] = small[i].map(|value| value * 2);
    large[i + j][j].1 = x;
    large[5] = large[i + j];
    [
        small[1][j],
        small[2].iter().sum(),
        large[5][j].1,
        large[2][1].1 + large[2][1].0 as i32,
    ]
}

#[device]
fn constant_tables(x: i32) -> [i32; 3] {
    const SQUARES: [u16; 100] = {
        let (mut table, mut i) = ([0; 100], 0);
        while i < 100 {
            table[i] = (i * i) as u16;
            i += 1;
        }
        table
    };
    const STEPS: [(i8, i8); 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];
    let i = x.unsigned_abs() as usize;
    let sum = if x > 3 {
        (0..i).map(|j| SQUARES[j] as i32).sum()
    } else {
        0
    };
    [SQUARES[i + 1] as i32, sum, STEPS[i % 4].1 as i32]
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable, DeviceType)]
struct Point {
    x: i32,
    y: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable, DeviceType)]
struct Path([Point; 3], i32);

#[device]
fn structs(x: i32) -> [i32; 5] {
    const ORIGIN: Point = Point { x: 0, y: 0 };
    let mut log = 0;
    let backwards = Point {
        y: note(&mut log, 1),
        x: note(&mut log, 2),
    };
    let mut point = Point { x, ..backwards };
    point.y -= 1;
    let Point { x: across, y } = point;
    let class = match point {
        ORIGIN => 0,
        Point { x: 1..10, .. } => 1,
        Point { x, .. } => x,
    };
    [log, across, y, backwards.x, class]
}

#[device]
fn arrays_in_structs(x: i32) -> [i32; 4] {
    let (mut path, i) = (
        Path([Point { x: 1, y: 2 }; 3], 50),
        x.unsigned_abs() as usize % 3,
    );
    path.0[i].y = x;
    path.0[2 - i].x += path.1;
    let Path([first, .., last], weight) = path;
    [first.x, first.y, last.x + last.y, weight]
}

#[device]
fn references(x: i32) -> [i32; 4] {
    let (mut a, mut point) = ([1, 2, 3], Point { x, y: 0 });
    let element = &mut a[x.unsigned_abs() as usize % 3];
    *element += 10;
    let outer = &mut &mut point;
    outer.y = *element;
    let twice = &&point.x;
    let sum = *twice + &point.y + **twice;
    let old = std::mem::replace(&mut a[0], 9);
    std::mem::swap(&mut point.x, &mut a[1]);
    [a[0] + a[1] + a[2], sum, old, point.x]
}

#[device]
fn reference_patterns(x: i32) -> [i32; 3] {
    let mut pair = (x, Point { x: 1, y: 2 });
    let (first, Point { y, .. }) = &mut pair;
    *first += 1;
    *y *= *first;
    let (ref mut again, _) = pair;
    *again *= 2;
    let &(copy, Point { x: across, .. }) = &pair;
    [copy, across, pair.1.y]
}

#[device]
fn references_chosen_at_run_time(x: i32) -> [i32; 6] {
    let (mut a, mut b, mut table) = (1, 2, [0; 3]);
    *(if x % 2 == 0 { &mut a } else { &mut b }) += 10;
    let (mut near, mut far) = (&mut a, &mut b);
    for _ in 0..x % 5 {
        *near += 100;
        std::mem::swap(&mut near, &mut far);
    }
    let (long, mut longer) = ([7; 20], [x; 25]);
    longer[3] = 5;
    let chosen: &[i32] = match x % 3 {
        0 => &long,
        1 => &longer[2..],
        _ => &table,
    };
    let (len, second) = (chosen.len() as i32, chosen[1]);
    *(if x > 9 { &mut table[0] } else { &mut table[2] }) = 4;
    [a, b, len, second, table[0], table[2]]
}

#[device]
fn subslices(x: i32) -> [i32; 8] {
    let (mut a, n) = ([1, 2, 3, 4, 5, 6, 7, 8], x.unsigned_abs() as usize % 4);
    let (low, high) = a.split_at_mut(4);
    low[..n].copy_from_slice(&high[4 - n..]);
    high[1..=n].fill(x);
    let tail = &mut a[n..][1..];
    tail[tail.len() - 1] += tail.len() as i32;
    a
}

#[device]
fn references_that_leave_their_branch(x: i32) -> [i32; 4] {
    const WEIGHTS: [i32; 3] = [1, 2, 1];
    let at = x.unsigned_abs() as usize % 2;
    let weights = match x {
        ..100 => &WEIGHTS,
        _ => unreachable!(),
    };
    let pair = if x != 5 { &mut [x, 2] } else { return [0; 4] };
    pair[at] += 10;
    let late: &[i32];
    late = weights;
    let rows: [&[i32]; 2] = [&[x], late];
    [weights[at], pair[0], late[2], rows[at][0]]
}

#[device]
fn the_greater_of_references_and_tuples(x: i32) -> [i32; 3] {
    let values = [3, x, -x];
    let greatest = values.iter().fold(&0, |a, b| a.max(b));
    let first = *greatest;
    let clamped = *greatest.clamp(&4, &9);
    [first, clamped, std::cmp::min((x, 1), (7, 0)).1]
}
