//! `print!` and `println!` give Rust's own text.

use gridlane::runtime::capture_prints;

use super::prelude::*;

/// Declares cases that print once, and expect what `format!` gives on the host.
macro_rules! formats {
    ($cases:ident, ($($name:ident: $ty:ty = $value:expr),*) $lines:tt) => {
        formats!(
            @each $cases, ($($name: $ty),*), ($($value),*), { $(let $name: $ty = $value;)* }, $lines
        )
    };
    (
        @each $cases:ident, $params:tt, $arguments:tt, $lets:tt, { $($case:ident: $format:tt;)* }
    ) => {$(
        formats!(@one $cases, $case, $params, $arguments, $lets, $format);
    )*};
    (@one $cases:ident, $case:ident, $params:tt, $arguments:tt, { $($lets:tt)* }, $format:tt) => {{
        #[kernel]
        #[allow(unused_variables)]
        fn $case $params {
            println! $format;
        }
        #[allow(unused_variables)]
        $cases.add(stringify!($case), |device| {
            $($lets)*
            equal(printed(|| $case $arguments.on(device).launch(1))?, format! $format + "\n")
        });
    }};
}

fn printed(launch: impl FnOnce() -> gridlane::Result<()>) -> Checked<String> {
    let (launched, text) = capture_prints(launch);
    launched?;
    Ok(text)
}

pub fn register(cases: &mut Registry) {
    formats!(cases, (
        n: i32 = -42, byte: u8 = 200, wide: u64 = u64::MAX, x: f32 = 0.1, flag: bool = true
    ) {
        text_stays_text: ("100% \"sure\" \\ %d %s {{}} größe\t*/");
        integers: ("{} {} {} {} {}", n, byte, wide, byte as i8, i64::MIN);
        floats: ("{} {:?} {:e} {} {} {}", x, x * 10.0, x, 0f32.copysign(-x), f32::NAN, f32::INFINITY);
        booleans: ("{} {:?} {:>6}", flag, !flag, flag);
        widths: ("[{:6}] [{:<6}] [{:*^7}] [{:+}] [{:06}] [{:8.3}]", n, n, byte, byte, n, x);
        radixes: ("{:x} {:#X} {:#010b} {:o}", n, wide, byte, byte);
        named_arguments: ("{n} {0} {twice} {0:x} {x:.2}", byte, twice = 2 * n);
        tuples_and_arrays: ("{:?} {:?} {:4?} {:?}", (n, flag), [[x; 2]; 2], [n, 1], (byte,));
    });
    add!(cases:
        wide_and_narrow_floats[Feature::F64, Feature::F16],
        each_item_prints_whole_lines,
        an_items_lines_keep_their_order,
    );
}

fn wide_and_narrow_floats(device: &AnyDevice) -> Checked {
    #[kernel]
    fn show(wide: f64, narrow: f16) {
        print!("{wide} {narrow}");
    }
    equal(
        &*printed(|| show(0.1, f16::from_f32(1.5)).on(device).launch(1))?,
        "0.1 1.5",
    )
}

fn each_item_prints_whole_lines(device: &AnyDevice) -> Checked {
    #[kernel]
    fn greet() {
        if global_id() % 3 == 0 {
            println!("{:03} squared is {}", global_id(), global_id().pow(2));
        }
    }
    let text = printed(|| greet().on(device).launch(500))?;
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    lines.sort();
    elements(
        lines,
        (0..500)
            .step_by(3)
            .map(|i| format!("{i:03} squared is {}", i * i)),
    )
}

fn an_items_lines_keep_their_order(device: &AnyDevice) -> Checked {
    #[kernel]
    fn count(to: u32) {
        for i in 1..=to {
            print!("{i} ");
        }
        println!();
    }
    equal(&*printed(|| count(4).on(device).launch(1))?, "1 2 3 4 \n")
}
