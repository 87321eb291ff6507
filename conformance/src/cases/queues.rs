//! Work on an array is ordered by itself, across queues and threads.

use std::thread;

use gridlane::{DeviceKind, Event, Priority, Queue};

use super::prelude::*;

const LEN: usize = 512;

pub fn register(cases: &mut Registry) {
    add!(cases:
        launches_keep_their_order,
        a_write_after_a_write,
        a_write_after_a_read,
        a_read_waits_for_any_queue,
        queues_of_each_priority,
        events_order_and_time,
        an_input_freed_in_flight,
        a_queue_dropped_in_flight,
        an_array_moves_between_threads,
        threads_share_the_device,
    );
}

/// Computes `out = x + amount`, after work that a compiler cannot remove.
#[kernel]
fn slowly_add(out: &mut [u32], x: &[u32], amount: u32, rounds: u32) {
    let mut state = global_id() as u32 | 1;
    for _ in 0..rounds {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    // The state never becomes 0, but the load has to wait to see that.
    out[global_id()] = x[global_id() + (state == 0) as usize] + amount;
}

/// Enough rounds that the host is well ahead of the device.
fn rounds(device: &AnyDevice) -> u32 {
    match device.info().kind {
        DeviceKind::Interpreter => 10,
        // Mesa's ends a thread's loops after 65,535 turns, and a thread may run eight items.
        DeviceKind::SoftwareGpu => 5_000,
        _ => 100_000,
    }
}

#[kernel]
fn double_and_add(x: &mut [u32], amount: u32) {
    x[global_id()] = x[global_id()].wrapping_mul(2).wrapping_add(amount);
}

fn ramp(device: &AnyDevice) -> Checked<Array<u32>> {
    Ok(Array::from_slice(
        device,
        &(0..LEN as u32).collect::<Vec<_>>(),
    )?)
}

fn check_ramp(array: &Array<u32>, element: impl Fn(u32) -> u32) -> Checked {
    elements(array.to_vec()?, (0..LEN as u32).map(element))
}

fn launches_keep_their_order(device: &AnyDevice) -> Checked {
    let mut x = ramp(device)?;
    for amount in 0..200 {
        double_and_add(&mut x, amount).launch(LEN)?;
    }
    check_ramp(&x, |start| {
        (0..200).fold(start, |x, amount| x.wrapping_mul(2).wrapping_add(amount))
    })
}

fn a_write_after_a_write(device: &AnyDevice) -> Checked {
    let (first, second) = (Queue::new(device)?, Queue::new(device)?);
    let (x, mut out) = (ramp(device)?, Array::zeros(device, LEN)?);
    slowly_add(&mut out, &x, 1, rounds(device))
        .on(&first)
        .launch(LEN)?;
    double_and_add(&mut out, 1).on(&second).launch(LEN)?;
    check_ramp(&out, |i| 2 * i + 3)
}

fn a_write_after_a_read(device: &AnyDevice) -> Checked {
    let (reader, writer) = (Queue::new(device)?, Queue::new(device)?);
    let (mut x, mut out) = (ramp(device)?, Array::zeros(device, LEN)?);
    slowly_add(&mut out, &x, 5, rounds(device))
        .on(&reader)
        .launch(LEN)?;
    double_and_add(&mut x, 0).on(&writer).launch(LEN)?;
    check_ramp(&out, |i| i + 5)?;
    slowly_add(&mut out, &x, 0, rounds(device))
        .on(&reader)
        .launch(LEN)?;
    x.write(&[0; LEN])?;
    check_ramp(&out, |i| 2 * i)
}

fn a_read_waits_for_any_queue(device: &AnyDevice) -> Checked {
    let (queue, x) = (Queue::new(device)?, ramp(device)?);
    let (mut out, mut copy) = (Array::zeros(device, LEN)?, Array::zeros(device, LEN)?);
    slowly_add(&mut out, &x, 9, rounds(device))
        .on(&queue)
        .launch(LEN)?;
    copy.copy_from(&out)?;
    check_ramp(&copy, |i| i + 9)
}

fn queues_of_each_priority(device: &AnyDevice) -> Checked {
    let mut x = ramp(device)?;
    for priority in [Priority::Low, Priority::High, Priority::Normal] {
        let queue = Queue::with_priority(device, priority)?;
        double_and_add(&mut x, 1).on(&queue).launch(LEN)?;
        equal(&queue.device(), device)?;
    }
    check_ramp(&x, |i| 8 * i + 7)
}

fn events_order_and_time(device: &AnyDevice) -> Checked {
    let (first, second) = (Queue::new(device)?, Queue::new(device)?);
    let (x, mut out) = (ramp(device)?, Array::zeros(device, LEN)?);
    let start = first.record()?;
    slowly_add(&mut out, &x, 1, rounds(device))
        .on(&first)
        .launch(LEN)?;
    let middle = first.record()?;
    second.wait(&middle)?;
    let end = second.record()?;
    let (part, whole) = (middle.elapsed_since(&start)?, end.elapsed_since(&start)?);
    if part.is_zero() || whole < part / 2 {
        return fail(format_args!(
            "the kernel took {part:?}, and what waited for it ended after {whole:?}"
        ));
    }
    Event::now(device)?.wait()?;
    check_ramp(&out, |i| i + 1)
}

fn joined<T>(handle: thread::ScopedJoinHandle<'_, Checked<T>>) -> Checked<T> {
    handle.join().or_else(|_| fail("a thread panicked"))?
}

fn an_input_freed_in_flight(device: &AnyDevice) -> Checked {
    let (queue, x, mut out) = (
        Queue::new(device)?,
        ramp(device)?,
        Array::zeros(device, LEN)?,
    );
    slowly_add(&mut out, &x, 0, rounds(device))
        .on(&queue)
        .launch(LEN)?;
    let reuse = move || {
        drop(x);
        let mut recycled = Array::from_slice(device, &[7u32; LEN])?;
        recycled.fill(8)?;
        check_ramp(&recycled, |_| 8)
    };
    thread::scope(|scope| joined(scope.spawn(reuse)))?;
    check_ramp(&out, |i| i)
}

fn a_queue_dropped_in_flight(device: &AnyDevice) -> Checked {
    let mut out = Array::zeros(device, LEN)?;
    slowly_add(&mut out, &ramp(device)?, 2, rounds(device))
        .on(&Queue::new(device)?)
        .launch(LEN)?;
    check_ramp(&out, |i| i + 2)
}

fn an_array_moves_between_threads(device: &AnyDevice) -> Checked {
    let produce = || {
        let mut out = Array::zeros(device, LEN)?;
        slowly_add(&mut out, &ramp(device)?, 3, rounds(device))
            .on(&Queue::new(device)?)
            .launch(LEN)?;
        Ok(out)
    };
    let mut out = thread::scope(|scope| joined(scope.spawn(produce)))?;
    double_and_add(&mut out, 0).launch(LEN)?;
    check_ramp(&out, |i| 2 * i + 6)
}

fn threads_share_the_device(device: &AnyDevice) -> Checked {
    let x = &ramp(device)?;
    let work = move |amount: u32| {
        let queue = Queue::new(device)?;
        for round in 0..10 {
            let mut out = Array::zeros(device, LEN)?;
            slowly_add(&mut out, x, amount, 1).launch(LEN)?;
            double_and_add(&mut out, round).on(&queue).launch(LEN)?;
            check_ramp(&out, |i| 2 * (i + amount) + round)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..8)
            .map(|amount| scope.spawn(move || work(amount)))
            .collect();
        threads.into_iter().try_for_each(joined)
    })
}
