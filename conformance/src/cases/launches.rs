//! Arguments, ranges, workgroups, and the choice among a kernel's compiled variants.

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    add!(cases:
        scalar_arguments[Feature::F64],
        half_arguments[Feature::F16, Feature::Bf16],
        compound_arguments,
        constant_arguments,
        const_generics,
        operators_capture_scalars,
        many_arrays,
        empty_ranges,
        a_range_within_the_array,
        changing_sizes,
        changing_offsets,
        whole_groups_round_up,
        launch_groups,
        the_default_workgroup,
        the_largest_workgroup,
        odd_workgroups,
        no_arrays_at_all,
        awkward_names,
        two_kernels_of_one_name,
        one_input_passed_twice,
    );
}

fn scalar_arguments(device: &AnyDevice) -> Checked {
    #[kernel]
    fn echo(out: &mut [[f64; 8]], a: u8, b: i32, c: u16, d: f64, e: bool, f: i8, g: usize, h: f32) {
        out[0] = [
            a as f64,
            b as f64,
            c as f64,
            d,
            e as u8 as f64,
            f as f64,
            g as f64,
            h as f64,
        ];
    }
    let mut out = Array::zeros(device, 1)?;
    echo(&mut out, 255, -2, 3, 4.5, true, -128, 1 << 40, -0.25).launch(1)?;
    elements(
        out.to_vec()?[0],
        [255.0, -2.0, 3.0, 4.5, 1.0, -128.0, 2f64.powi(40), -0.25],
    )
}

fn half_arguments(device: &AnyDevice) -> Checked {
    #[kernel]
    fn echo(out: &mut [[f32; 2]], a: f16, b: bf16) {
        out[0] = [a.to_f32(), b.cast_to()];
    }
    let mut out = Array::zeros(device, 1)?;
    echo(&mut out, f16::from_f32(-1.5), bf16::from_f32(3.0)).launch(1)?;
    elements(out.to_vec()?[0], [-1.5, 3.0])
}

fn compound_arguments(device: &AnyDevice) -> Checked {
    #[repr(C)]
    #[derive(Clone, Copy, Pod, Zeroable, DeviceType)]
    struct Filter {
        taps: [i16; 4],
        bias: i32,
    }
    #[kernel]
    fn apply(out: &mut [i32], filter: Filter, (scale, negate): (i32, bool), table: [u8; 20]) {
        let i = global_id();
        let value = filter.taps[i % 4] as i32 * scale + filter.bias + table[i] as i32;
        out[i] = if negate { -value } else { value };
    }
    let (filter, table) = (
        Filter {
            taps: [1, -2, 3, -4],
            bias: 100,
        },
        std::array::from_fn(|i| 3 * i as u8),
    );
    let mut out = Array::zeros(device, 20)?;
    apply(&mut out, filter, (10, true), table).launch(20)?;
    elements(
        out.to_vec()?,
        (0..20).map(|i| -(i32::from(filter.taps[i % 4]) * 10 + 100 + 3 * i as i32)),
    )
}

fn constant_arguments(device: &AnyDevice) -> Checked {
    #[kernel]
    fn repeat(out: &mut [u32], #[constant] times: usize, #[constant] doubles: bool, step: u32) {
        for _ in 0..times {
            out[global_id()] += if doubles { 2 * step } else { step };
        }
    }
    for (times, doubles, step) in [
        (3, false, 1),
        (5, false, 1),
        (3, true, 7),
        (3, false, 9),
        (0, true, 1),
    ] {
        let mut out = Array::zeros(device, 9)?;
        repeat(&mut out, times, doubles, step).launch(9)?;
        elements(
            out.to_vec()?,
            [times as u32 * step * (1 + doubles as u32); 9],
        )?;
    }
    Ok(())
}

fn const_generics(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = N)]
    fn describe<const N: usize, const BASE: u32>(out: &mut [u32]) {
        out[global_id()] = BASE + (workgroup_len() + [0u8; N].len()) as u32;
    }
    let mut out = Array::zeros(device, 5)?;
    describe::<4, 100>(&mut out).launch(5)?;
    elements(out.to_vec()?, [108; 5])?;
    describe::<32, 100>(&mut out).launch(5)?;
    elements(out.to_vec()?, [164; 5])
}

fn operators_capture_scalars(device: &AnyDevice) -> Checked {
    #[kernel]
    fn map<T: Number>(x: &mut [T], first: Op<(T,), T>, middle: T, second: Op<(T, T), T>) {
        x[global_id()] = second.call(first.call(x[global_id()]), middle);
    }
    let host = integers(50, 1);
    for gain in [2, -3] {
        let (floor, mut x) = (gain * 5, Array::from_slice(device, &host)?);
        map(&mut x, op!(|v| v * gain), 7, op!(|a, b| a.max(floor) - b)).launch(50)?;
        map(&mut x, op!(|v| v + 1), 2, op!(|a, b| a * b)).launch(50)?;
        elements(
            x.to_vec()?,
            host.iter().map(|v| ((v * gain).max(floor) - 6) * 2),
        )?;
    }
    Ok(())
}

fn many_arrays(device: &AnyDevice) -> Checked {
    #[kernel]
    fn mix(
        sum: &mut [i32],
        a: &[i32],
        b: &[i32],
        c: &[i32],
        product: &mut [i32],
        d: &[i32],
        e: &[i32],
    ) {
        let i = global_id();
        sum[i] = a[i] + 2 * b[i] + 3 * c[i];
        product[i] = d[i] * e[i];
    }
    let host = [1, 2, 3, 4, 5].map(|seed| integers(99, seed));
    let [a, b, c, d, e] = host.each_ref().map(|data| Array::from_slice(device, data));
    let (mut sum, mut product) = (Array::zeros(device, 99)?, Array::zeros(device, 99)?);
    mix(&mut sum, &a?, &b?, &c?, &mut product, &d?, &e?).launch(99)?;
    elements(
        sum.to_vec()?,
        (0..99).map(|i| host[0][i] + 2 * host[1][i] + 3 * host[2][i]),
    )?;
    elements(product.to_vec()?, (0..99).map(|i| host[3][i] * host[4][i]))
}

#[kernel]
fn count_visits(visits: &mut [u32]) {
    visits[global_id()] += 1;
}

fn empty_ranges(device: &AnyDevice) -> Checked {
    let mut visits = Array::zeros(device, 4)?;
    count_visits(&mut visits).launch(0)?;
    count_visits(&mut visits).launch([4, 0])?;
    count_visits(&mut visits).workgroup(4).launch_groups(0)?;
    count_visits(&mut Array::zeros(device, 0)?).launch(0)?;
    elements(visits.to_vec()?, [0; 4])
}

fn a_range_within_the_array(device: &AnyDevice) -> Checked {
    for range in [1, 2, 7, 8, 9, 31, 33, 255, 257, 1023, 1025] {
        let mut visits = Array::zeros(device, 1100)?;
        count_visits(&mut visits).launch(range)?;
        elements(visits.to_vec()?, (0..1100).map(|i| u32::from(i < range)))?;
    }
    Ok(())
}

/// What was proved of one launch must not be believed of the next.
fn changing_sizes(device: &AnyDevice) -> Checked {
    for len in [1024, 1024, 1023, 4, 4099] {
        let mut visits = Array::zeros(device, len)?;
        count_visits(&mut visits).launch(len)?;
        elements(visits.to_vec()?, vec![1; len])?;
        count_visits(&mut visits).launch(len + 1)?;
        error(visits.to_vec(), &["out of bounds"])?;
    }
    Ok(())
}

fn changing_offsets(device: &AnyDevice) -> Checked {
    for start in [0, 4, 1, 2, 3, 16] {
        let mut visits = Array::zeros(device, 600)?;
        count_visits(visits.slice_mut(start..start + 512)?).launch(512)?;
        elements(
            visits.to_vec()?,
            (0..600).map(|i| u32::from((start..start + 512).contains(&i))),
        )?;
    }
    Ok(())
}

fn whole_groups_round_up(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = [2, 8], whole_groups)]
    fn visit(out: &mut View<u32, 2>) {
        out[global_index()] = range_len() as u32;
    }
    let mut out = Array::zeros(device, [5, 17])?;
    visit(&mut out).launch([3, 9])?;
    elements(
        out.to_vec()?,
        (0..85).map(|i| if i / 17 < 4 && i % 17 < 16 { 64 } else { 0 }),
    )
}

fn launch_groups(device: &AnyDevice) -> Checked {
    let mut visits = Array::zeros(device, 100)?;
    count_visits(&mut visits)
        .workgroup([2, 3])
        .launch_groups([3, 5])?;
    elements(visits.to_vec()?, (0..100).map(|i| u32::from(i < 90)))
}

#[kernel]
fn report_workgroup<const N: usize>(out: &mut [[u32; N]]) {
    if global_id() == 0 {
        out[0] = workgroup_shape().map(|extent| extent as u32);
    }
}

fn the_default_workgroup(device: &AnyDevice) -> Checked {
    fn check<const N: usize>(device: &AnyDevice, expected: [u32; N]) -> Checked {
        let mut out = Array::zeros(device, 1)?;
        report_workgroup(&mut out).launch([3; N])?;
        elements(out.to_vec()?, [expected])
    }
    check(device, [256])?;
    check(device, [16, 16])?;
    check(device, [4, 8, 8])?;
    check(device, [1, 4, 8, 8])
}

#[kernel]
fn reverse_groups(out: &mut [u32]) {
    let mut ids = shared::<u32, _>(workgroup_len());
    ids[local_id()] = global_id() as u32;
    barrier();
    out[global_id()] = ids[workgroup_len() - 1 - local_id()];
}

fn check_reversal(device: &AnyDevice, group: usize) -> Checked {
    let mut out = Array::zeros(device, 3 * group)?;
    reverse_groups(&mut out).workgroup(group).launch_groups(3)?;
    elements(
        out.to_vec()?,
        (0..3 * group).map(|i| (i / group * group + group - 1 - i % group) as u32),
    )
}

fn the_largest_workgroup(device: &AnyDevice) -> Checked {
    check_reversal(device, device.info().limits.workgroup_len)
}

fn odd_workgroups(device: &AnyDevice) -> Checked {
    [1, 3, 33, 100]
        .into_iter()
        .try_for_each(|group| check_reversal(device, group))
}

fn no_arrays_at_all(device: &AnyDevice) -> Checked {
    #[kernel]
    fn below(limit: usize) {
        assert!(global_id() < limit, "too far");
    }
    below(10).on(device).launch(10)?;
    device.synchronize()?;
    below(10).on(device).launch(11)?;
    error(device.synchronize(), &["too far"]).map(drop)
}

/// Keywords and built-in names of the languages that back ends emit.
#[allow(non_snake_case, clippy::disallowed_names)]
fn awkward_names(device: &AnyDevice) -> Checked {
    #[kernel]
    fn double(float: &mut [i32], __global__: i32) {
        let (int, class, target, threadIdx) = (1, 2, 3, 4);
        let (__x, r#loop, größe) = (5, 6, 7);
        float[0] = int + class * target + threadIdx * __x + r#loop * größe + __global__;
    }
    #[kernel]
    fn größe(r#in: &mut [i32]) {
        r#in[0] += 1;
    }
    let mut out = Array::zeros(device, 1)?;
    double(&mut out, 100).launch(1)?;
    größe(&mut out).launch(1)?;
    elements(out.to_vec()?, [170])
}

/// The kernels differ only in a helper, so a cache that is keyed by name confuses them.
fn two_kernels_of_one_name(device: &AnyDevice) -> Checked {
    let mut out = Array::zeros(device, 1)?;
    macro_rules! add_with_a_helper {
        ($amount:literal) => {{
            #[device]
            fn amount() -> i32 {
                $amount
            }
            #[kernel]
            fn add(x: &mut [i32]) {
                x[0] += amount();
            }
            add(&mut out).launch(1)?;
        }};
    }
    add_with_a_helper!(1);
    add_with_a_helper!(20);
    elements(out.to_vec()?, [21])
}

fn one_input_passed_twice(device: &AnyDevice) -> Checked {
    #[kernel]
    fn difference(out: &mut [i32], a: &[i32], b: &[i32]) {
        out[global_id()] = a[global_id()] - b[global_id()];
    }
    let host = integers(101, 2);
    let (x, mut out) = (
        Array::from_slice(device, &host)?,
        Array::zeros(device, 100)?,
    );
    difference(&mut out, x.slice(1..)?, &x).launch(100)?;
    elements(out.to_vec()?, host.windows(2).map(|pair| pair[1] - pair[0]))
}
