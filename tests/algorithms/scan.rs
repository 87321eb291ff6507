use gridlane::algorithms::*;

use super::*;

fn check<T: DeviceType + PartialEq + Debug>(
    device: &AnyDevice,
    x: &[T],
    init: T,
    op: Op<(T, T), T>,
) -> Result<()> {
    let running = |first: T, rest: &[T]| {
        let mut totals = vec![first];
        rest.iter()
            .for_each(|&next| totals.push(op.call(totals[totals.len() - 1], next)));
        totals
    };
    let (array, mut out) = (
        Array::from_slice(device, x)?,
        Array::zeros(device, x.len())?,
    );
    inclusive_scan(&mut out, &array, op)?;
    let want = x.split_first().map(|(&first, rest)| running(first, rest));
    assert_elements(&out.to_vec()?, &want.unwrap_or_default());
    exclusive_scan(&mut out, &array, init, op)?;
    assert_elements(&out.to_vec()?, &running(init, x)[..x.len()]);
    Ok(())
}

#[test]
fn scans_of_structs_keep_the_order() {
    on_each_device(|device| {
        let boundaries = [16, 4096, 8192, 1 << 14, 1 << 20];
        let mut all = lengths(device, &boundaries, 4097).into_iter();
        all.try_for_each(|len| check(device, &affines(len, 1), affines(1, 2)[0], compose()))
    });
}

#[test]
fn a_lowered_scan_has_three_tiles() -> Result<()> {
    check(
        &lowered_for(MatrixUnit::Ampere),
        &integers(8200, 3, 99),
        5,
        op!(|a: i32, b| a + b),
    )
}

#[test]
fn scans_of_bytes_and_of_large_elements() {
    on_each_device(|device| {
        check(
            device,
            &integers(4200, 4, 127),
            1,
            op!(|a: u8, b| a.wrapping_add(b)),
        )?;
        let large: Vec<[u32; 64]> = noise(70, 5).map(|bits| [bits as u32; 64]).collect();
        let keep_first = op!(|a: [u32; 64], mut b: [u32; 64]| {
            b[0] = a[0];
            b
        });
        check(device, &large, [9; 64], keep_first)
    });
}

/// An operator may rely on what it is given: here, spans that touch.
#[test]
fn the_operator_sees_only_neighbours() {
    on_each_device(|device| {
        let spans: Vec<[u32; 2]> = (1..4300).map(|i| [i, i + 1]).collect();
        let join = op!(|a: [u32; 2], b: [u32; 2]| {
            assert!(a[1] == b[0]);
            [a[0], b[1]]
        });
        assert_eq!(
            reduce(&Array::from_slice(device, &spans)?, [0, 1], join)?,
            [0, 4300]
        );
        check(device, &spans, [0, 1], join)
    });
}

#[test]
fn lengths_must_agree() -> Result<()> {
    let device = CpuDevice::new();
    let (x, mut out) = (Array::zeros(&device, 3)?, Array::zeros(&device, 4)?);
    assert_refused(inclusive_scan(&mut out, &x, compose()), &["[3]", "[4]"]);
    Ok(())
}
