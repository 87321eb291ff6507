//! Copies on a queue, memory that the host shares, and awaiting.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use gridlane::{Queue, Recording};

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    add!(cases:
        a_pipeline_of_pinned_chunks,
        a_kernel_uses_pinned_memory,
        strided_windows_are_copied,
        shapes_must_agree,
        awaiting_gives_results_and_faults,
        the_host_works_in_place[Capability::SharedWithHost],
        a_recorded_array_lends_no_slice[Capability::SharedWithHost],
    );
}

#[kernel]
fn square(x: &mut [u32]) {
    x[global_id()] *= x[global_id()];
}

fn a_pipeline_of_pinned_chunks(device: &AnyDevice) -> Checked {
    const CHUNK: usize = 100;
    let ramp = || 0..8 * CHUNK as u32;
    let (mut input, mut output) = (
        Array::pinned(device, 8 * CHUNK)?,
        Array::pinned(device, 8 * CHUNK)?,
    );
    input.write(&ramp().collect::<Vec<_>>())?;
    let lane = || Ok::<_, Error>((Queue::new(device)?, Array::zeros(device, CHUNK)?));
    let mut lanes = [lane()?, lane()?];
    for chunk in 0..8 {
        let ((queue, buffer), part) = (&mut lanes[chunk % 2], chunk * CHUNK..(chunk + 1) * CHUNK);
        queue.copy(&mut *buffer, input.slice(part.clone())?)?;
        square(&mut *buffer).on(queue).launch(CHUNK)?;
        queue.copy(output.slice_mut(part)?, &*buffer)?;
    }
    // This must wait for the copies that read it.
    input.fill(0)?;
    elements(output.to_vec()?, ramp().map(|x| x * x))
}

fn a_kernel_uses_pinned_memory(device: &AnyDevice) -> Checked {
    let (mut x, mut y) = (Array::pinned(device, 3)?, Array::pinned(device, 3)?);
    elements(x.to_vec()?, [0; 3])?;
    x.write(&[2, 3, 4])?;
    square(&mut x).launch(3)?;
    y.copy_from(&x)?;
    elements(y.to_vec()?, [4, 9, 16])
}

fn strided_windows_are_copied(device: &AnyDevice) -> Checked {
    let from = Array::from_shape(device, [2, 2], &[1u8, 2, 3, 4])?;
    let mut to = Array::zeros(device, [2, 3])?;
    Queue::new(device)?.copy(to.slice_mut((.., 1..))?, from.t())?;
    elements(to.to_vec()?, [0, 1, 3, 0, 2, 4])
}

fn shapes_must_agree(device: &AnyDevice) -> Checked {
    let (mut to, from) = (Array::<u8>::zeros(device, 2)?, Array::zeros(device, 3)?);
    error(Queue::new(device)?.copy(&mut to, &from), &["[3]", "[2]"]).map(drop)
}

/// The least of executors.
fn block_on<T>(future: impl IntoFuture<Output = T>) -> T {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future.into_future());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

fn awaiting_gives_results_and_faults(device: &AnyDevice) -> Checked {
    let (queue, mut x) = (Queue::new(device)?, Array::from_slice(device, &[3, 5])?);
    square(&mut x).on(&queue).launch(2)?;
    block_on(queue.record()?)?;
    square(&mut x).launch(2)?;
    elements(block_on(x.to_vec_async())?, [81, 625])?;
    square(&mut x).launch(3)?;
    error(block_on(x.to_vec_async()), &["out of bounds"]).map(drop)
}

fn the_host_works_in_place(device: &AnyDevice) -> Checked {
    for mut x in [Array::pinned(device, 3)?, Array::unified(device, 3)?] {
        x.as_mut_slice()?.copy_from_slice(&[2, 3, 4]);
        square(&mut x).launch(3)?;
        x.as_mut_slice()?[0] += 1;
        square(&mut x).launch(3)?;
        elements(x.as_slice()?, [25, 81, 256])?;
        square(&mut x).launch(4)?;
        error(x.as_slice(), &["out of bounds"])?;
    }
    Ok(())
}

fn a_recorded_array_lends_no_slice(device: &AnyDevice) -> Checked {
    let mut x = Array::pinned(device, 1)?;
    let recording = Recording::capture(device, || square(&mut x).launch(1))?;
    error(x.as_slice(), &["replay"])?;
    drop(recording);
    elements(x.as_slice()?, [0])
}
