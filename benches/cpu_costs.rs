//! What a kernel costs on the CPU apart from its speed: the first launch, and how time and memory
//! grow with the range and with the kernel's length.
//!
//! ```text
//! cargo bench --bench cpu_costs
//! ```

#[path = "plain/kernels.rs"]
mod kernels;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use gridlane::Result;
use gridlane::prelude::*;

/// Counts the bytes that are allocated, and their peak.
struct Metered;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Metered = Metered;

/// Prints how long `run` takes, and the most memory that it adds.
fn report(what: &str, run: impl FnOnce() -> Result<()>) {
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    let start = Instant::now();
    let outcome = run();
    let (milliseconds, kibibytes) = (
        start.elapsed().as_secs_f64() * 1e3,
        (PEAK.load(Relaxed) - before) >> 10,
    );
    let note = outcome
        .err()
        .map_or(String::new(), |error| format!("  {error}"));
    println!("  {what:22}{milliseconds:9.2} ms{kibibytes:9} KiB{note}");
}

fn zeros<T: DeviceType, const N: usize>(shape: [usize; N]) -> Result<Array<T, N>> {
    Array::zeros(&CpuDevice::new(), shape)
}

/// The sizes are small and awkward, so the time is that of compiling the most general variant.
fn first_launches() -> Result<()> {
    use kernels::*;
    println!("the first launch");
    let (n, square, cube) = (300, [45; 2], [9; 3]);
    let (mut out, x) = (zeros::<f32, 1>([n])?, zeros([n])?);
    let (mut plane, a) = (zeros::<f32, 2>(square)?, zeros(square)?);
    let (mut volume, u) = (zeros(cube)?, zeros(cube)?);
    let (mut halves, h) = (zeros([n])?, zeros([n])?);
    let (mut image, mut counts, integers) = (zeros(square)?, zeros([BINS])?, zeros([n])?);
    let (mut pull, bodies) = (zeros([n])?, zeros([n])?);
    report("triad", || triad(&mut out, &x, &x, 3.0).launch(n));
    report("scale", || scale(&mut halves, &h, f16::ONE).launch(n));
    report("stencil", || stencil(&mut volume, &u).launch(cube));
    report("transpose", || transpose(&mut plane, &a).launch(square));
    report("matmul", || matmul(&mut plane, &a, &a).launch(square));
    report("tree_sum", || tree_sum(&mut out, &x).launch(n));
    report("potential", || potential(&mut out, &x, &x, &x).launch(n));
    report("mandelbrot", || mandelbrot(&mut image, 0.1).launch(square));
    report("activate", || activate(&mut out, &x).launch(n));
    report("spmv", || {
        spmv(&mut out, &integers, &integers, &x, &x).launch(n - 1)
    });
    report("convolve", || convolve(&mut plane, &a, &x).launch([41; 2]));
    report("softmax", || softmax(&mut plane, &a).launch(256));
    report("histogram", || histogram(&mut counts, &integers).launch(n));
    report("nbody", || nbody(&mut pull, &bodies).launch(n));
    Ok(())
}

fn ranges() -> Result<()> {
    println!("a warm launch, by its range");
    for n in [1 << 24, 10 << 24] {
        let (mut out, mut x) = (zeros::<f32, 1>([n])?, zeros([n])?);
        x.fill(1.0)?;
        kernels::activate(&mut out, &x).launch(n)?;
        kernels::tree_sum(&mut out, &x).launch(n)?;
        report(&format!("activate, {n}"), || {
            kernels::activate(&mut out, &x).launch(n)
        });
        report(&format!("tree_sum, {n}"), || {
            kernels::tree_sum(&mut out, &x).launch(n)
        });
    }
    Ok(())
}

/// A checked load, a branch with a store, and some arithmetic.
#[device]
fn step(out: &mut [f32], table: &[f32], (x, at): (f32, usize)) -> (f32, usize) {
    let y = x * table[at] + 0.25;
    if y < 0.0 {
        out[global_id()] = x;
    }
    (y.abs().sqrt(), at + 1)
}

/// Declares a helper that repeats another ten times, and a kernel that calls it.
macro_rules! tenfold {
    ($($kernel:ident: $helper:ident of $inner:ident;)*) => {$(
        #[device]
        fn $helper(out: &mut [f32], table: &[f32], state: (f32, usize)) -> (f32, usize) {
            let state = $inner(out, table, state);
            let state = $inner(out, table, state);
            let state = $inner(out, table, state);
            let state = $inner(out, table, state);
            let state = $inner(out, table, state);
            let state = $inner(out, table, state);
            let state = $inner(out, table, state);
            let state = $inner(out, table, state);
            let state = $inner(out, table, state);
            $inner(out, table, state)
        }

        #[kernel]
        fn $kernel(out: &mut [f32], table: &[f32]) {
            let (x, _) = $helper(out, table, (1.0, global_id()));
            out[global_id()] = x;
        }
    )*};
}

tenfold! {
    ten: steps_10 of step;
    hundred: steps_100 of steps_10;
    thousand: steps_1000 of steps_100;
    ten_thousand: steps_10_000 of steps_1000;
    too_long: steps_100_000 of steps_10_000;
}

fn lengths() -> Result<()> {
    println!("the first launch, by the kernel's length");
    let (mut out, table) = (zeros([64])?, zeros([1 << 17])?);
    report("10 steps", || ten(&mut out, &table).launch(64));
    report("100 steps", || hundred(&mut out, &table).launch(64));
    report("1000 steps", || thousand(&mut out, &table).launch(64));
    report("10,000 steps", || ten_thousand(&mut out, &table).launch(64));
    report("100,000 steps", || too_long(&mut out, &table).launch(64));
    Ok(())
}

fn main() -> Result<()> {
    println!("{}", CpuDevice::new().info());
    first_launches()?;
    ranges()?;
    lengths()
}
