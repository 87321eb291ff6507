//! Bad input gives an error that names the cause and the limit, and the device works on.

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    type Check = fn(&AnyDevice) -> Checked<Error>;
    let checks: [(&str, Check); _] = [
        ("a_workgroup_too_large", a_workgroup_too_large),
        ("a_workgroup_of_zero", a_workgroup_of_zero),
        ("a_workgroup_of_another_rank", a_workgroup_of_another_rank),
        ("a_workgroup_that_is_fixed", a_workgroup_that_is_fixed),
        ("a_range_that_overflows", a_range_that_overflows),
        ("groups_that_overflow", groups_that_overflow),
        ("a_shape_that_overflows", a_shape_that_overflows),
        ("more_memory_than_there_is", more_memory_than_there_is),
        ("too_much_shared_memory", too_much_shared_memory),
        (
            "a_shared_shape_that_overflows",
            a_shared_shape_that_overflows,
        ),
        (
            "shared_memory_of_a_run_time_size",
            shared_memory_of_a_run_time_size,
        ),
        ("too_much_private_memory", too_much_private_memory),
        ("recursion", recursion),
    ];
    for (name, check) in checks {
        cases.add(name, move |device| {
            check(device).and_then(|_| still_works(device))
        });
    }
}

#[kernel]
fn iota(out: &mut [u32]) {
    out[global_id()] = local_id() as u32;
}

fn still_works(device: &AnyDevice) -> Checked {
    let mut out = Array::zeros(device, 3)?;
    iota(&mut out).launch(3)?;
    elements(out.to_vec()?, [0, 1, 2])
}

fn a_workgroup_too_large(device: &AnyDevice) -> Checked<Error> {
    let (limit, mut out) = (device.info().limits.workgroup_len, Array::zeros(device, 1)?);
    error(
        iota(&mut out).workgroup([usize::MAX; 3]).launch([1; 3]),
        &["limit"],
    )?;
    error(
        iota(&mut out).workgroup(limit + 1).launch(1),
        &["workgroup", &limit.to_string()],
    )
}

fn a_workgroup_of_zero(device: &AnyDevice) -> Checked<Error> {
    error(
        iota(&mut Array::zeros(device, 1)?).workgroup(0).launch(1),
        &["workgroup"],
    )
}

fn a_workgroup_of_another_rank(device: &AnyDevice) -> Checked<Error> {
    error(
        iota(&mut Array::zeros(device, 1)?)
            .workgroup([2, 2])
            .launch(1),
        &["workgroup", "rank"],
    )
}

fn a_workgroup_that_is_fixed(device: &AnyDevice) -> Checked<Error> {
    #[kernel(workgroup = 8)]
    fn fixed(out: &mut [u32]) {
        out[global_id()] = 1;
    }
    error(
        fixed(&mut Array::zeros(device, 1)?).workgroup(16).launch(1),
        &["8", "16"],
    )
}

fn a_range_that_overflows(device: &AnyDevice) -> Checked<Error> {
    error(
        iota(&mut Array::zeros(device, 1)?).launch([1 << 32, 1 << 32]),
        &["limit"],
    )
}

fn groups_that_overflow(device: &AnyDevice) -> Checked<Error> {
    error(
        iota(&mut Array::zeros(device, 1)?)
            .workgroup(256)
            .launch_groups(1 << 56),
        &["limit"],
    )
}

fn a_shape_that_overflows(device: &AnyDevice) -> Checked<Error> {
    error(
        Array::<u8, 2>::zeros(device, [1 << 32, 1 << 32]),
        &["limit"],
    )?;
    error(Array::<u64>::zeros(device, 1 << 61), &["limit"])
}

fn more_memory_than_there_is(device: &AnyDevice) -> Checked<Error> {
    let refusal = error(
        Array::<u8>::zeros(device, 1 << 55),
        &[&(1u64 << 55).to_string()],
    )?;
    equal(
        matches!(refusal, Error::OutOfMemory { .. } | Error::Limit { .. }),
        true,
    )?;
    Ok(refusal)
}

#[kernel]
fn use_shared(out: &mut [u32], #[constant] shape: [usize; 2]) {
    let mut words = shared::<u32, _>(shape);
    words[[0, local_id()]] = 1;
    barrier();
    out[global_id()] = words[[0, 0]];
}

fn too_much_shared_memory(device: &AnyDevice) -> Checked<Error> {
    let (limit, mut out) = (device.info().limits.shared_bytes, Array::zeros(device, 1)?);
    error(
        use_shared(&mut out, [1, limit as usize / 4 + 1]).launch(1),
        &["shared", &limit.to_string()],
    )
}

fn a_shared_shape_that_overflows(device: &AnyDevice) -> Checked<Error> {
    let mut out = Array::zeros(device, 1)?;
    error(
        use_shared(&mut out, [1 << 32, 1 << 32]).launch(1),
        &["shared", "limit"],
    )?;
    error(
        use_shared(&mut out, [1, 1 << 62]).launch(1),
        &["shared", "limit"],
    )
}

fn shared_memory_of_a_run_time_size(device: &AnyDevice) -> Checked<Error> {
    #[kernel]
    fn unsized_memory(out: &mut [u32], len: usize) {
        out[0] = shared::<u32, _>(len)[0];
    }
    error(
        unsized_memory(&mut Array::zeros(device, 1)?, 4).launch(1),
        &["limits.rs:", "#[constant]"],
    )
}

fn too_much_private_memory(device: &AnyDevice) -> Checked<Error> {
    #[kernel]
    fn hoard(out: &mut [u32]) {
        let mut table = [0; 100_000];
        table[global_id()] = 1;
        out[0] = table[0];
    }
    error(
        hoard(&mut Array::zeros(device, 1)?).launch(1),
        &["limits.rs:", "400000", "65536"],
    )
}

fn recursion(device: &AnyDevice) -> Checked<Error> {
    #[device]
    fn is_even(n: usize) -> bool {
        n == 0 || is_odd(n - 1)
    }
    #[device]
    fn is_odd(n: usize) -> bool {
        n != 0 && is_even(n - 1)
    }
    #[kernel]
    fn parity(out: &mut [u32]) {
        out[0] = is_even(global_id()) as u32;
    }
    error(
        parity(&mut Array::zeros(device, 1)?).launch(1),
        &["limits.rs:", "is_even", "recursion"],
    )
}
