//! Large transfers between the host and the device.
//!
//! They pass in chunks through staging buffers that are kept, since making one takes longer than filling
//! it. A few threads take the chunks, so that the host's copies overlap the device's and each other.

use std::collections::VecDeque;
use std::sync::{Mutex, OnceLock};
use std::thread;

use crate::batch::{Batch, Command, Submission};
use crate::errors::{Failure, checked};
use crate::lock;
use crate::staging::Staging;
use crate::transfer::{self, Download, Place, WORD};

/// A smaller transfer does not repay a submission of its own, or a buffer that is kept.
pub const MIN_BYTES: usize = 1 << 20;
pub const CHUNK: usize = 8 << 20;
/// The most threads of one transfer, and so the most buffers that are kept for each direction.
const THREADS: usize = 4;

pub struct Bulk {
    device: wgpu::Device,
    /// Each with the submission that last copied from it, the oldest first.
    to_device: Mutex<VecDeque<(Staging, Submission)>>,
    to_host: Mutex<VecDeque<Staging>>,
}

impl Bulk {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            to_device: Mutex::default(),
            to_host: Mutex::default(),
        }
    }

    pub fn upload(&self, batch: &Mutex<Batch>, to: Place<'_>, from: &[u8]) -> Result<(), Failure> {
        let words = transfer::upload_edges(&mut lock(batch), to, from)?;
        let (to, from) = (to.plus(words.start), &from[words]);
        self.in_parallel(from.chunks(CHUNK), |start, chunk| {
            let idle = lock(&self.to_device).pop_front();
            let (staging, last_copy) = match idle {
                Some(idle) => idle,
                None => {
                    let staging = Staging::to_device(&self.device, self.staging_bytes())?;
                    (staging, Submission::default())
                }
            };
            staging.write(chunk, || last_copy.wait(&self.device))?;
            let copy = Command::Copy {
                to: to.plus(start).owned(),
                from: (staging.0.clone(), 0),
                bytes: chunk.len() as u64,
            };
            let submission = lock(batch).submit_with(copy)?;
            keep(&self.to_device, (staging, submission));
            Ok(())
        })
    }

    pub fn download(
        &self,
        batch: &Mutex<Batch>,
        to: &mut [u8],
        from: Place<'_>,
    ) -> Result<(), Failure> {
        self.in_parallel(to.chunks_mut(CHUNK), |start, chunk| {
            let idle = lock(&self.to_host).pop_front();
            let staging = match idle {
                Some(idle) => idle,
                None => Staging::to_host(&self.device, self.staging_bytes())?,
            };
            let from = from.plus(start);
            let download = Download::through(staging, &mut lock(batch), from, chunk.len())?;
            keep(&self.to_host, download.finish(&self.device, chunk)?);
            Ok(())
        })
    }

    /// A chunk that starts within a word ends in one more. No array is beyond the device's limit.
    fn staging_bytes(&self) -> u64 {
        (CHUNK as u64 + WORD).min(self.device.limits().max_buffer_size)
    }

    /// Gives `copy` each chunk and where it starts, until it fails.
    fn in_parallel<T>(
        &self,
        chunks: impl ExactSizeIterator<Item = T> + Send,
        copy: impl Fn(usize, T) -> Result<(), Failure> + Sync,
    ) -> Result<(), Failure> {
        let threads = chunks.len().min(THREADS);
        let chunks = Mutex::new((0..).step_by(CHUNK).zip(chunks));
        let failure = OnceLock::new();
        let next = || lock(&chunks).next().filter(|_| failure.get().is_none());
        let drain = || std::iter::from_fn(next).try_for_each(|(start, chunk)| copy(start, chunk));
        // Each thread has its own error scopes.
        let work = || _ = checked(&self.device, drain).map_err(|why| failure.set(why));
        thread::scope(|scope| {
            for _ in 1..threads {
                // If one cannot start, the others do its share.
                _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

fn keep<T>(idle: &Mutex<VecDeque<T>>, staging: T) {
    let mut idle = lock(idle);
    if idle.len() < THREADS {
        idle.push_back(staging);
    }
}
