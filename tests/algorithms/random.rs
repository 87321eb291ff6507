use gridlane::Feature;
use gridlane::algorithms::random::*;

use super::*;

/// The counter, the key and the result, from the `kat_vectors` of Random123.
const KNOWN_ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    (
        [0; 4],
        [0; 2],
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
    ),
    (
        [!0; 4],
        [!0; 2],
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
    ),
    (
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];

#[kernel]
fn draw(out: &mut [[u32; 4]], mut generator: Philox) {
    for words in out.iter_mut() {
        *words = generator.bits();
    }
}

#[test]
fn philox_gives_its_published_answers() {
    on_each_device(|device| {
        let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        for ([a, b, c, d], [low, high], answer) in KNOWN_ANSWERS {
            let generator = Philox::new(join(low, high), join(c, d)).skip(join(a, b));
            let mut out = Array::zeros(device, 2)?;
            draw(&mut out, generator).launch(1)?;
            assert_eq!(out.to_vec()?, [answer, generator.skip(1).bits()]);
        }
        Ok(())
    });
}

fn check_uniform<T: Float>(device: &AnyDevice) -> Result<()> {
    let mut out = Array::<T>::zeros(device, 1003)?;
    fill_uniform(&mut out, 5)?;
    let want: Vec<T> = (0..)
        .flat_map(|stream| Philox::new(5, stream).uniform())
        .take(1003)
        .collect();
    assert_elements(&out.to_vec()?, &want);
    assert!(want.iter().all(|x| (T::ZERO..T::ONE).contains(x)));
    let mean = want.iter().map(|x| x.to_f64()).sum::<f64>() / 1003.0;
    assert!((mean - 0.5).abs() < 0.03, "{mean}");
    Ok(())
}

#[test]
fn fills_agree_with_the_host() {
    on_each_device(|device| {
        let mut out = Array::zeros(device, [3, 4])?;
        fill_bits(out.slice_mut((.., 1..))?, 9)?;
        let want: Vec<u32> = (0..)
            .flat_map(|stream| Philox::new(9, stream).bits())
            .take(9)
            .collect();
        assert_elements(&out.slice((.., 1..))?.to_vec()?, &want);
        if device.info().supports(Feature::F64) {
            check_uniform::<f64>(device)?;
        }
        check_uniform::<bf16>(device)?;
        check_uniform::<f32>(device)
    });
}

#[test]
fn normal_fills_have_the_right_moments() {
    on_each_device(|device| {
        let mut out = Array::<f32>::zeros(device, 10_000)?;
        fill_normal(&mut out, 1)?;
        let x = out.to_vec()?;
        let moment = |power| x.iter().map(|x| f64::from(*x).powi(power)).sum::<f64>() / 1e4;
        // Each is within four standard errors.
        for (power, want, error) in [
            (1, 0.0, 0.04),
            (2, 1.0, 0.06),
            (3, 0.0, 0.16),
            (4, 3.0, 0.4),
        ] {
            assert!(
                (moment(power) - want).abs() < error,
                "{power}: {}",
                moment(power)
            );
        }
        Ok(())
    });
}
