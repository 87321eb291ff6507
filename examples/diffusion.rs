//! Diffusion in a cube that is cut into a slab for each MPI rank.
//!
//! ```text
//! cargo build --features mpi --example diffusion
//! mpirun -n 4 target/debug/examples/diffusion [SIZE [STEPS]]
//! ```
//!
//! The slabs' outer planes cross to the neighbours while the device works on the inner ones. At the
//! end the first rank does all the work again alone, and compares the bits.

use std::error::Error;
use std::ops::Range;

use gridlane::mpi::request::WaitGuard;
use gridlane::mpi::topology::SimpleCommunicator;
use gridlane::mpi::traits::*;
use gridlane::prelude::*;
use gridlane::{Result, mpi};

/// The explicit scheme is stable up to a sixth.
const RATE: f32 = 0.16;

/// A ball of ink, off the centre, in the planes from `first` on.
#[kernel]
fn drop_ink(slab: &mut View<f32, 3>, first: usize) {
    let [z, y, x] = global_index();
    let size = slab.shape()[2];
    let [c, b, a] = [first + z, y, x].map(|at| at.abs_diff(2 * size / 5));
    slab[[z, y, x]] = if 9 * (a * a + b * b + c * c) < size * size {
        1.0
    } else {
        0.0
    };
}

/// One step for some planes, from those before and after each. Without `strict_float`, the last bit
/// could depend on how a launch is compiled.
#[kernel(strict_float)]
fn diffuse(
    next: &mut View<f32, 3>,
    before: &View<f32, 3>,
    now: &View<f32, 3>,
    after: &View<f32, 3>,
) {
    let at @ [z, y, x] = global_index();
    let [_, rows, cols] = now.shape();
    if y == 0 || x == 0 || y == rows - 1 || x == cols - 1 {
        return;
    }
    let beside = now[[z, y, x - 1]] + now[[z, y, x + 1]] + now[[z, y - 1, x]] + now[[z, y + 1, x]];
    next[at] = now[at] + RATE * (beside + before[at] + after[at] - 6.0 * now[at]);
}

/// One rank's planes.
struct Slab {
    now: Array<f32, 3>,
    next: Array<f32, 3>,
    /// The planes before the first and after the last. At the cube's ends they stay 0.
    halos: [Array<f32, 3>; 2],
}

impl Slab {
    fn new(device: &AnyDevice, planes: Range<usize>, size: usize) -> Result<Self> {
        let zeros = |planes| Array::zeros(device, [planes, size, size]);
        let mut now = zeros(planes.len())?;
        drop_ink(&mut now, planes.start).launch([planes.len(), size, size])?;
        Ok(Self {
            now,
            next: zeros(planes.len())?,
            halos: [zeros(1)?, zeros(1)?],
        })
    }

    fn step(&mut self, ranks: &SimpleCommunicator) -> Result<()> {
        let Self { now, next, halos } = self;
        let [planes, rows, cols] = now.shape();
        let part = |planes: Range<usize>| now.slice((planes, .., ..));
        let (first, last) = (0..1, planes - 1..planes);
        let outgoing = [
            part(first.clone())?.to_vec()?,
            part(last.clone())?.to_vec()?,
        ];
        let mut incoming = [(); 2].map(|()| vec![0.0f32; rows * cols]);

        mpi::request::scope(|scope| {
            let (mut sends, mut receipts) = (Vec::new(), Vec::new());
            let neighbours = [ranks.rank() - 1, ranks.rank() + 1];
            for ((rank, out), into) in neighbours.into_iter().zip(&outgoing).zip(&mut incoming) {
                if (0..ranks.size()).contains(&rank) {
                    let neighbour = ranks.process_at_rank(rank);
                    sends.push(WaitGuard::from(neighbour.immediate_send(scope, &out[..])));
                    let receipt = neighbour.immediate_receive_into(scope, &mut into[..]);
                    receipts.push(WaitGuard::from(receipt));
                }
            }
            // The guards wait for the messages once this is queued.
            let inner = next.slice_mut((1..planes - 1, .., ..))?;
            diffuse(
                inner,
                part(0..planes - 2)?,
                part(1..planes - 1)?,
                part(2..planes)?,
            )
            .launch([planes - 2, rows, cols])
        })?;

        let [before, after] = halos;
        before.write(&incoming[0])?;
        after.write(&incoming[1])?;
        let outer = next.slice_mut((first.clone(), .., ..))?;
        diffuse(outer, &*before, part(first)?, part(1..2)?).launch([1, rows, cols])?;
        let outer = next.slice_mut((last.clone(), .., ..))?;
        diffuse(outer, part(planes - 2..planes - 1)?, part(last)?, &*after)
            .launch([1, rows, cols])?;
        std::mem::swap(now, next);
        Ok(())
    }
}

/// Runs this rank's part, and gives its planes.
fn solve(
    device: &AnyDevice,
    ranks: &SimpleCommunicator,
    size: usize,
    steps: u32,
) -> Result<Vec<f32>> {
    let start_of = |rank| size * rank as usize / ranks.size() as usize;
    let mut slab = Slab::new(
        device,
        start_of(ranks.rank())..start_of(ranks.rank() + 1),
        size,
    )?;
    (0..steps).try_for_each(|_| slab.step(ranks))?;
    slab.now.to_vec()
}

fn run(world: &SimpleCommunicator) -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let size: usize = args.next().map_or(Ok(128), |size| size.parse())?;
    let steps: u32 = args.next().map_or(Ok(200), |steps| steps.parse())?;
    if size < 2 * world.size() as usize {
        return Err("each rank needs two planes".into());
    }
    let device = gridlane::local_device(world)?;
    println!("rank {} is on {device}", world.rank());

    let mut cube = solve(&device, world, size, steps)?;
    if world.rank() > 0 {
        world.process_at_rank(0).send(&cube[..]);
        return Ok(());
    }
    for rank in 1..world.size() {
        cube.extend(world.process_at_rank(rank).receive_vec::<f32>().0);
    }
    let alone = solve(&device, &SimpleCommunicator::self_comm(), size, steps)?;
    let bits = |cube: &[f32]| cube.iter().map(|ink| ink.to_bits()).collect::<Vec<_>>();
    if bits(&cube) != bits(&alone) {
        return Err("the ranks' result differs from one process's".into());
    }
    let ink: f64 = cube.into_iter().map(f64::from).sum();
    println!("{ink} of ink is left after {steps} steps, with the same bits as in one process");
    Ok(())
}

fn main() {
    let universe = mpi::initialize().expect("nothing else starts MPI");
    if let Err(error) = run(&universe.world()) {
        eprintln!("error: {error}");
        // The other ranks would wait for this one for ever.
        universe.world().abort(1);
    }
}
