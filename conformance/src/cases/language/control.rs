//! Branches, loops, and the order of evaluation.

use super::{agree, note};
use crate::cases::prelude::*;

pub fn register(cases: &mut Registry) {
    agree!(cases:
        if_chains,
        short_circuits,
        order_of_operands,
        order_of_assignments,
        match_on_integers,
        match_with_guards,
        match_on_tuples,
        if_let_and_let_else,
        while_loops,
        loops_with_values,
        labels,
        labelled_blocks,
        early_returns,
        diverging_expressions,
        ranges,
        reversed_ranges,
        stepped_ranges,
        ranges_at_the_edges,
        the_range_is_read_once,
        iterator_adapters,
        iterator_consumers,
        chunks_and_windows,
        values_that_swap_in_a_loop,
    );
}

#[device]
fn if_chains(x: i32) -> [i32; 2] {
    let class = if x < 0 {
        -1
    } else if x == 0 {
        0
    } else if x % 2 == 0 {
        x / 2
    } else {
        3 * x + 1
    };
    let mut nested = 0;
    if x > 5 {
        if x > 20 {
            nested += 1;
        }
        nested += 10;
    }
    [class, nested]
}

#[device]
fn short_circuits(x: i32) -> [i32; 3] {
    let mut log = 0;
    let all = x > 0 && note(&mut log, 1) < x && note(&mut log, 2) < x;
    let any = x < 0 || note(&mut log, 3) == x || (x != 0 && 100 / x > 4);
    let eager = (note(&mut log, 4) > x) & (note(&mut log, 5) > x);
    [log, all as i32 + 2 * any as i32, eager as i32]
}

#[device]
fn order_of_operands(x: i32) -> [i32; 4] {
    let (mut log, mut y) = (0, x);
    let sum = note(&mut log, 1) - note(&mut log, 2) * note(&mut log, 3).max(note(&mut log, 4));
    let pair = (note(&mut log, 5), [note(&mut log, 6), note(&mut log, 7)]);
    let before =
        y + {
            y += 100;
            y
        } + y.min({
            y = -50;
            y + 500
        });
    [log, sum, pair.0 + pair.1[1], before]
}

#[device]
#[allow(unused_assignments)]
fn order_of_assignments(x: i32) -> [i32; 5] {
    let (mut log, mut a, mut i) = (0, [x, 2, 3], 0);
    a[note(&mut log, 1) as usize] = note(&mut log, 4);
    a[note(&mut log, 2) as usize] += note(&mut log, 5);
    a[i] += {
        i = 1;
        a[1] = 20;
        7
    };
    (i, a[i]) = (2, x);
    [log, a[0], a[1], a[2], i as i32]
}

#[device]
fn match_on_integers(x: i32) -> [i32; 2] {
    const LUCKY: i32 = 7;
    let class = match x {
        i32::MIN..-5 => 1,
        -5..=-1 | 50.. => 2,
        0 | 2 | 4 => 3,
        LUCKY => 4,
        teen @ 13..20 => teen * 10,
        other => -other,
    };
    let letter = match (x + 60) as u8 {
        b'A'..=b'Z' => 1,
        b'a'..=b'z' => 2,
        _ => 0,
    };
    [class, letter]
}

#[device]
fn match_with_guards(x: i32) -> [i32; 2] {
    let mut log = 0;
    let class = match x % 4 {
        0 if note(&mut log, 1) < x => 10,
        r if r < 0 => r,
        0 | 1 if note(&mut log, 2) * 10 < x => 20,
        _ if x > 40 => return [log, 99],
        _ => 30,
    };
    [log, class]
}

#[device]
fn match_on_tuples(x: i32) -> [i32; 2] {
    let fizz = match (x % 3, x % 5, x > 30) {
        (0, 0, _) => 15,
        (0, _, true) | (_, 0, true) => 8,
        (a, .., false) => a,
        (_, b, true) => -b,
    };
    let ends = match [x & 1, x & 2, x & 4] {
        [0, .., 0] => 1,
        [first, 2, _] => first + 2,
        _ => matches!(x, 1 | 5 | 20..30 if x != 21) as i32 * 100,
    };
    [fizz, ends]
}

#[device]
fn if_let_and_let_else(x: i32) -> [i32; 2] {
    let (0..=2, half) = (x % 4, x / 2) else {
        return [-1, -1];
    };
    let mut n = x;
    while let 10.. = n {
        n -= 7;
    }
    if let (1, rest) = (half % 2, half / 2)
        && rest > 2
        && let 0..5 = n
    {
        [rest, n]
    } else {
        [0, n]
    }
}

#[device]
fn while_loops(x: i32) -> [i32; 2] {
    let (mut n, mut steps, mut odd) = (x, 0, 0);
    while n > 1 && steps < 60 {
        steps += 1;
        if n % 2 == 0 {
            n /= 2;
            continue;
        }
        odd += 1;
        n = 3 * n + 1;
    }
    [steps, odd]
}

#[device]
fn loops_with_values(x: i32) -> [i32; 2] {
    let mut n = 0;
    let (root, rest) = loop {
        if (n + 1) * (n + 1) > x {
            break (n, x - n * n);
        }
        n += 1;
    };
    [root, rest]
}

#[device]
fn labels(x: i32) -> [i32; 2] {
    let (mut visits, mut rows) = (0, 0);
    'rows: for i in 0..8 {
        'columns: for j in 0..8 {
            for k in 0..3 {
                visits += 1;
                if i * j + k == x {
                    break 'rows;
                } else if j > i {
                    continue 'rows;
                } else if (x + j) % 3 == k {
                    continue 'columns;
                }
            }
        }
        rows += 1;
    }
    [visits, rows]
}

#[device]
fn labelled_blocks(x: i32) -> [i32; 1] {
    ['found: {
        if x < 2 {
            break 'found 0;
        }
        for divisor in 2..x {
            if x % divisor == 0 {
                break 'found divisor;
            }
        }
        x
    }]
}

#[device]
fn early_returns(x: i32) -> [i32; 2] {
    #[device]
    fn factors(x: i32, log: &mut i32) -> i32 {
        for a in 2..8 {
            for b in a..8 {
                if a * b == x {
                    return a;
                }
            }
            note(log, a);
        }
        -1
    }
    let mut log = 0;
    [factors(x, &mut log) + factors(x + 1, &mut log), log]
}

#[device]
#[allow(unreachable_code)]
fn diverging_expressions(x: i32) -> [i32; 1] {
    let mut sum = 0;
    for i in 0..9 {
        sum += i + if i == x {
            break;
        } else if i % 2 == 0 {
            continue;
        } else {
            10
        };
    }
    if x > 30 {
        let _ = (
            sum += 1,
            if x > 40 { return [sum] } else { return [-sum] },
            sum += 100,
        );
    }
    loop {
        return [sum + 1000];
    }
}

#[device]
fn ranges(x: i32) -> [i32; 3] {
    let mut logs = [0; 3];
    for i in x..4 {
        note(&mut logs[0], i);
    }
    for mut i in 50..=x {
        i *= 2;
        note(&mut logs[1], i);
    }
    for i in x.. {
        if i % 5 == 0 {
            break;
        }
        note(&mut logs[2], i);
    }
    logs
}

#[device]
fn reversed_ranges(x: i32) -> [i32; 2] {
    let mut logs = [0; 2];
    for i in (x..3).rev() {
        note(&mut logs[0], i);
    }
    for i in (0..=x as u8 % 6).rev() {
        note(&mut logs[1], i as i32);
    }
    logs
}

#[device]
fn stepped_ranges(x: i32) -> [i32; 4] {
    let (mut logs, step) = ([0; 4], x.unsigned_abs() as usize % 7 + 1);
    for i in (-3..x).step_by(step) {
        note(&mut logs[0], i);
    }
    for i in (x..=20).step_by(5) {
        note(&mut logs[1], i);
    }
    for i in (0..x).step_by(step).rev() {
        note(&mut logs[2], i);
    }
    for i in (0..=x).rev().step_by(step) {
        note(&mut logs[3], i);
    }
    logs
}

/// A counter that went one step past its end would wrap around.
#[device]
fn ranges_at_the_edges(x: i32) -> [i32; 7] {
    let (back, step) = (x.unsigned_abs(), x.unsigned_abs() as usize * 7 + 1);
    let mut counts = [0; 7];
    for _ in u8::MAX - back as u8..=u8::MAX {
        counts[0] += 1;
    }
    for i in (i8::MIN..i8::MAX).step_by(step) {
        counts[1] += i as i32 + 200;
    }
    for _ in (i32::MAX - 20..i32::MAX).step_by(step) {
        counts[2] += 1;
    }
    for _ in (u64::MAX - back as u64..=u64::MAX).step_by(3) {
        counts[3] += 1;
    }
    for _ in (i64::MIN..=i64::MIN + back as i64).rev() {
        counts[4] += 1;
    }
    for _ in (back as usize..100).step_by(usize::MAX) {
        counts[5] += 1;
    }
    for i in (0..=u64::MAX).rev().take(2) {
        counts[6] += i as i32;
    }
    counts
}

#[device]
fn the_range_is_read_once(x: i32) -> [i32; 2] {
    let (mut end, mut count) = (x, 0);
    for _ in 0..end {
        end -= 1;
        count += 1;
    }
    [end, count]
}

#[device]
fn iterator_adapters(x: i32) -> [i32; 4] {
    let (mut logs, mut a, n) = ([0; 4], [x, 2, 3, 4, 5], x.unsigned_abs() as usize % 7);
    for (i, value) in a.iter_mut().enumerate().skip(n) {
        *value += i as i32;
    }
    for (&left, right) in a.iter().zip(a[1..].iter().rev()).take(n) {
        note(&mut logs[0], left - right);
    }
    for (i, value) in a.into_iter().enumerate().rev() {
        note(&mut logs[1], value * i as i32);
    }
    for (value, i) in a.iter().copied().step_by(2).zip(x..) {
        note(&mut logs[2], value + i);
    }
    for value in &mut a {
        *value *= 2;
    }
    for value in a {
        a[4] = 0;
        note(&mut logs[3], value + a[4]);
    }
    logs
}

#[device]
fn iterator_consumers(x: i32) -> [i32; 7] {
    let (a, mut log) = ([3, x, 5, 8], 0);
    let any = a.iter().any(|&value| note(&mut log, value) == 5);
    let all = (1..4).all(|i| a[i] > a[i - 1]);
    let greatest = a
        .iter()
        .fold(i32::MIN, |greatest, &value| greatest.max(value));
    let count = (0..x).step_by(3).count() + (0..x).len();
    [
        a.iter().sum(),
        a.into_iter().product(),
        any as i32,
        all as i32,
        log,
        greatest,
        count as i32,
    ]
}

#[device]
fn chunks_and_windows(x: i32) -> [i32; 3] {
    let (mut logs, mut a, size) = (
        [0; 3],
        [1, 2, x, 4, 5, 6, 7],
        x.unsigned_abs() as usize % 8 + 1,
    );
    for chunk in a.chunks_mut(size) {
        chunk[0] += chunk.len() as i32;
    }
    for chunk in a.chunks_exact(size) {
        note(&mut logs[0], chunk[size - 1]);
    }
    for window in a.windows(size) {
        note(&mut logs[1], window.iter().sum());
    }
    for chunk in a.chunks(3).rev() {
        note(&mut logs[2], chunk[0]);
    }
    logs
}

#[device]
fn values_that_swap_in_a_loop(x: i32) -> [i32; 4] {
    let (mut a, mut b, mut c, mut last) = (1, 2, 3, 0);
    for i in 0..x {
        last = a;
        (a, b, c) = (b, c, a);
        if i == 30 {
            break;
        }
    }
    [a, b, c, last]
}
