//! Events, timed by the device's clock where it has one.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use wgpu::BufferUsages;

use crate::batch::{Batch, Command, Submission};
use crate::errors::Failure;
use crate::lock;
use crate::transfer::{Download, Place, new_buffer};

pub struct Event {
    pub submission: Submission,
    time: Time,
}

enum Time {
    Device(wgpu::QuerySet),
    Host(Instant),
}

impl Event {
    pub fn record(batch: &mut Batch) -> Result<Self, Failure> {
        let device = batch.device.clone();
        if !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            let submission = batch.submit()?;
            submission.wait(&device)?;
            let time = Time::Host(Instant::now());
            return Ok(Self { submission, time });
        }
        let query = device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 1,
        });
        batch.push(Command::Stamp(query.clone()), 0)?;
        Ok(Self {
            submission: batch.submit()?,
            time: Time::Device(query),
        })
    }

    pub fn since(&self, start: &Self, batch: &Mutex<Batch>) -> Result<Duration, Failure> {
        match (&start.time, &self.time) {
            (Time::Host(start), Time::Host(end)) => Ok(end.saturating_duration_since(*start)),
            (Time::Device(start), Time::Device(end)) => {
                let batch = &mut lock(batch);
                let ticks = read_ticks(batch, end)?.saturating_sub(read_ticks(batch, start)?);
                let period = f64::from(batch.queue.get_timestamp_period());
                Ok(Duration::from_nanos((ticks as f64 * period) as u64))
            }
            _ => Err(Failure::other("the events are of two devices")),
        }
    }
}

fn read_ticks(batch: &mut Batch, query: &wgpu::QuerySet) -> Result<u64, Failure> {
    let mut ticks = [0; 8];
    let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
    let buffer = &new_buffer(&batch.device, ticks.len() as u64, usage)?;
    batch.push(Command::Resolve(query.clone(), buffer.clone()), 0)?;
    let download = Download::start(batch, Place { buffer, offset: 0 }, ticks.len())?;
    download.finish(&batch.device, &mut ticks)?;
    Ok(u64::from_le_bytes(ticks))
}
