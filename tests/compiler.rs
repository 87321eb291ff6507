//! What the compiler proves and generates, seen through inspection.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gridlane::Error;
use gridlane::backend::Strategy;
use gridlane::prelude::*;
use gridlane_conformance::Double;

#[allow(dead_code, reason = "the benchmark uses them all")]
#[path = "../benches/plain/kernels.rs"]
mod kernels;

fn zeros<T: DeviceType, const N: usize>(shape: [usize; N]) -> Array<T, N> {
    Array::zeros(&CheckDevice::new(), shape).unwrap()
}

#[kernel]
fn neighbours(out: &mut [f32], x: &[f32], at: &[u32]) {
    let i = global_id();
    let before = if i > 0 { x[i - 1] } else { 0.0 };
    let after = x[(i + 1).min(x.len() - 1)];
    out[i] = before + after + x[at[i] as usize];
}

#[test]
fn guards_prove_checks_and_loaded_indexes_keep_theirs() {
    let (mut out, x, at) = (zeros([100]), zeros([100]), zeros([100]));
    let mut left = |range| {
        neighbours(&mut out, &x, &at)
            .inspect(range, "cpu")
            .unwrap()
            .remaining_checks()
    };
    let gather = left(100);
    assert_eq!(gather.len(), 1, "{gather:?}");
    assert!(gather[0].starts_with("tests/compiler.rs:"), "{gather:?}");
    // One item too many puts `at[i]` and `out[i]` in doubt, but not `x[i - 1]`.
    assert_eq!(left(101).len(), 3);
}

#[cfg(feature = "cuda")]
mod for_nvidia {
    use super::*;

    #[test]
    fn a_streaming_kernel_gets_vectors_only_where_it_is_aligned() {
        let n = 1 << 20;
        let (mut a, b) = (zeros::<f16, 1>([n]), zeros([n + 1]));
        let mut source = |from: usize| {
            let launch = kernels::scale(&mut a, b.slice(from..from + n).unwrap(), f16::ONE);
            launch.inspect(n, "sm_90").unwrap().source().unwrap()
        };
        assert_eq!(source(0).matches("*(gl_vector<u16, 8>*)").count(), 2);
        assert!(!source(1).contains("*(gl_vector<"));
    }

    #[test]
    fn a_tiled_kernel_runs_on_fewer_threads_with_no_check_and_no_zeroing() {
        let (mut c, a) = (zeros::<f32, 2>([1024, 1024]), zeros([1024, 1024]));
        let inspection = kernels::matmul(&mut c, &a, &a)
            .inspect([1024, 1024], "sm_90")
            .unwrap();
        assert!(inspection.remaining_checks().is_empty());
        assert!(
            inspection.to_string().contains("[32, 32] on 64 threads"),
            "{inspection}"
        );
        assert_eq!(inspection.ir().matches("barrier").count(), 2);
    }
}

/// A GPU that runs nothing.
fn idle_gpu(label: &str) -> Double {
    Double::new(&CheckDevice::playing("gpu", Strategy::Gpu, |_| {}), label).running(0)
}

#[test]
fn a_hundred_sizes_compile_few_variants() {
    static COMPILES: AtomicUsize = AtomicUsize::new(0);
    let device = idle_gpu("counting").watching(|_| {
        COMPILES.fetch_add(1, Relaxed);
        Ok(())
    });
    let (mut a, b) = (
        Array::zeros(&device, 1 << 21).unwrap(),
        Array::zeros(&device, 1 << 21).unwrap(),
    );
    let sizes = || (1..=100).map(|step| step * step * 200 + step % 7);
    for n in sizes() {
        kernels::triad(a.slice_mut(..n).unwrap(), b.slice(..n).unwrap(), &b, 1f32)
            .launch(n)
            .unwrap();
    }
    assert_eq!(COMPILES.swap(0, Relaxed), 2);
    for n in sizes() {
        kernels::tree_sum(&mut a, b.slice(..n).unwrap())
            .launch(n)
            .unwrap();
    }
    assert!(COMPILES.swap(0, Relaxed) <= 4);
}

#[test]
fn a_compilers_refusal_is_returned_every_time() {
    let device =
        idle_gpu("rejecting").watching(|kernel| Err(Error::compile(kernel.name(), "the log")));
    let (mut a, b) = (
        Array::zeros(&device, 3).unwrap(),
        Array::zeros(&device, 3).unwrap(),
    );
    for _ in 0..2 {
        let error = kernels::scale(&mut a, &b, 2f32).launch(3).unwrap_err();
        assert!(
            matches!(&error, Error::Compile { kernel, log, .. } if kernel == "scale" && log == "the log"),
            "{error}"
        );
    }
}
