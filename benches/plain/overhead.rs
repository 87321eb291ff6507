//! The cost on the host of launching a kernel that does next to nothing.

use gridlane::prelude::*;

use crate::cuda::{Call, Cuda, Peer};
use crate::measure::{Bench, Contestant, on_host, race};
use crate::{Result, kernels};

pub fn measure(bench: &Bench) -> Result<()> {
    let (mut a, b) = (Array::zeros(&bench.device, 1)?, bench.upload(1, &[2f32])?);
    let ours = on_host(|| Ok(kernels::triad(&mut a, &b, &b, 3.0).launch(1)?));
    let ours = drained(ours, || Ok(bench.device.synchronize()?));
    let (name, peer): (_, Contestant<'_>) = match &bench.cuda {
        None => (
            "an empty rayon::join",
            on_host(|| {
                rayon::join(|| (), || ());
                Ok(())
            }),
        ),
        Some(cuda) => {
            let mut call = tiny_triad(cuda)?;
            let launches = move |runs| {
                let time = on_host(|| call.launch())(runs)?;
                call.finish().map(|()| time)
            };
            ("a bare cuLaunchKernel", Box::new(launches))
        }
    };
    let seconds = race(&mut [ours, peer])?;
    let (ours, peer) = (seconds[0] * 1e6, seconds[1] * 1e6);
    println!(
        "a warm launch: {ours:.2} us, {:.2} times {name} ({peer:.2} us)",
        ours / peer
    );
    assert_eq!(a.to_vec()?, [8.0]);
    bench
        .cuda
        .as_ref()
        .map_or(Ok(()), |cuda| replay(bench, cuda))
}

fn tiny_triad(cuda: &Cuda) -> Result<Call<'_>> {
    let peer = Peer {
        name: "triad_plain",
        threads: [1; 3],
        block: [256, 1],
    };
    // SAFETY: it takes an output, two inputs, a factor and their length.
    unsafe { cuda.call(&peer, 4, &[&[0; 4], &[0; 4]], &[0, 1]) }
}

/// Times each replay until it has run, since queueing one says nothing of its nodes.
fn replay(bench: &Bench, cuda: &Cuda) -> Result<()> {
    const LAUNCHES: usize = 200;
    let (mut a, b) = (Array::zeros(&bench.device, 1)?, bench.upload(1, &[2f32])?);
    let recording = Recording::capture(&bench.device, || {
        (0..LAUNCHES).try_for_each(|_| kernels::triad(&mut a, &b, &b, 3.0).launch(1))
    })?;
    let mut call = tiny_triad(cuda)?;
    let graph = call.graph(LAUNCHES)?;
    let seconds = race(&mut [
        on_host(|| {
            Ok(recording
                .replay()
                .and_then(|()| bench.device.synchronize())?)
        }),
        on_host(|| Ok(graph.launch()?).and_then(|()| call.finish())),
    ])?;
    let [ours, peer] = [0, 1].map(|who| seconds[who] * 1e6 / LAUNCHES as f64);
    println!(
        "a replayed launch: {ours:.2} us, {:.2} times a node of a native graph ({peer:.2} us)",
        ours / peer
    );
    assert_eq!(a.to_vec()?, [8.0]);
    Ok(())
}

/// Lets the device catch up after each turn, outside the time.
fn drained<'a>(
    mut contestant: Contestant<'a>,
    finish: impl Fn() -> Result<()> + 'a,
) -> Contestant<'a> {
    Box::new(move |runs| contestant(runs).and_then(|time| finish().map(|()| time)))
}
