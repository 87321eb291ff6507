//! Target ids, and what is known of each processor.

use gridlane_rocm::{GfxFamily, GfxTarget};

fn target(id: &str) -> GfxTarget {
    id.parse().unwrap()
}

#[test]
fn an_id_prints_in_its_one_form() {
    for (typed, printed) in [
        (" GFX90A:xnack-:sramecc+ ", "gfx90a:sramecc+:xnack-"),
        ("amdgcn-amd-amdhsa--gfx1201", "gfx1201"),
        ("gfx9-4-generic:xnack+", "gfx9-4-generic:xnack+"),
        ("gfx1300:xnack+", "gfx1300:xnack+"),
    ] {
        assert_eq!(target(typed).to_string(), printed);
    }
}

#[test]
fn what_is_no_target_is_refused() {
    let processors = [
        "",
        "gfx",
        "gfx90",
        "gfx000",
        "gfx+900",
        "gfx90é",
        "gfx11000",
        "gfx13-generic",
        "sm_90",
    ];
    let features = [
        "gfx90a:",
        "gfx90a:xnack",
        "gfx90a:xnack+:xnack-",
        "gfx1100:xnack-",
        "gfx900:sramecc+",
    ];
    for id in processors.into_iter().chain(features) {
        assert!(id.parse::<GfxTarget>().is_err(), "{id}");
    }
}

#[test]
fn code_runs_on_its_own_processor_with_agreeing_features() {
    for (code, gpu, runs) in [
        ("gfx90a", "gfx90a:sramecc+:xnack-", true),
        ("gfx90a:xnack-", "gfx90a:sramecc+:xnack-", true),
        ("gfx90a:xnack+", "gfx90a:sramecc+:xnack-", false),
        ("gfx1100", "gfx1103", false),
        ("gfx11-generic", "gfx1151", true),
        ("gfx1100", "gfx11-generic", false),
        ("gfx9-generic", "gfx90c:xnack-", true),
        ("gfx9-generic", "gfx90a", false),
    ] {
        assert_eq!(target(code).runs_on(target(gpu)), runs, "{code} on {gpu}");
    }
}

#[test]
fn each_processor_has_its_own_abilities() {
    use GfxFamily::*;
    for (id, expected) in [
        ("gfx906", (Some(Gcn), 64, 64, false, false)),
        ("gfx908", (Some(Cdna1), 64, 64, true, false)),
        ("gfx90c", (Some(Gcn), 64, 64, false, false)),
        ("gfx950", (Some(Cdna4), 64, 160, true, false)),
        ("gfx9-4-generic", (Some(Cdna3), 64, 64, true, false)),
        ("gfx1030", (Some(Rdna2), 32, 64, false, false)),
        ("gfx1151", (Some(Rdna3), 32, 64, false, true)),
        ("gfx1201", (Some(Rdna4), 32, 64, false, true)),
        ("gfx1300", (None, 32, 64, false, false)),
    ] {
        let gpu = target(id);
        let found = (
            gpu.family(),
            gpu.wave_size(),
            gpu.shared_bytes() >> 10,
            gpu.has_mfma(),
            gpu.has_wmma(),
        );
        assert_eq!(found, expected, "{id}");
    }
}

#[test]
fn the_widest_grid_has_fewer_threads_than_hip_can_count() {
    let limits = target("gfx942").info().limits;
    assert!(u64::from(limits.grid[0]) * (limits.workgroup_len as u64) < 1 << 32);
}

proptest::proptest! {
    #[test]
    fn whatever_parses_prints_as_the_same_target(
        id in "(gfx|GFX|.?)([0-9a-f]{2,5}|[0-9-]{1,5}generic)(:(xnack|sramecc|.?)[+-]?){0,3}"
    ) {
        if let Ok(parsed) = id.parse::<GfxTarget>() {
            assert_eq!(target(&parsed.to_string()), parsed);
        }
    }

    #[test]
    fn any_text_is_a_target_or_a_short_error(text in "(gfx)?(?s).{0,200}") {
        if let Err(error) = text.parse::<GfxTarget>() {
            assert!(error.to_string().len() < 800 && !error.to_string().contains('\n'));
        }
    }
}
