//! The cost on the host of launching a kernel that does next to nothing.

use gridlane::prelude::*;

use crate::cuda::Peer;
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
            let peer = Peer {
                name: "triad_plain",
                threads: [1; 3],
                block: [256, 1],
            };
            // SAFETY: it takes an output, two inputs, a factor and their length.
            let mut call = unsafe { cuda.call(&peer, 4, &[&[0; 4], &[0; 4]], &[0, 1]) }?;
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
    Ok(())
}

/// Lets the device catch up after each turn, outside the time.
fn drained<'a>(
    mut contestant: Contestant<'a>,
    finish: impl Fn() -> Result<()> + 'a,
) -> Contestant<'a> {
    Box::new(move |runs| contestant(runs).and_then(|time| finish().map(|()| time)))
}
