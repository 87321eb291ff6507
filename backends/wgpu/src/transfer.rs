//! Transfers of any bytes, from wgpu's, which move whole aligned words.

use std::ops::Range;

use gridlane_core::Result;
use gridlane_core::backend::Binding;

use crate::batch::{Batch, Command, Submission};
use crate::bulk::CHUNK;
use crate::errors::Failure;
use crate::staging::Staging;

pub const WORD: u64 = wgpu::COPY_BUFFER_ALIGNMENT;

/// A place in a buffer.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub offset: u64,
}

impl<'a> Place<'a> {
    pub fn of(binding: Binding<'a>) -> Result<Self> {
        Ok(Self {
            buffer: binding.buffer.get()?,
            offset: binding.offset as u64,
        })
    }

    pub fn plus(self, bytes: usize) -> Self {
        let offset = self.offset + bytes as u64;
        Self { offset, ..self }
    }

    pub fn owned(self) -> (wgpu::Buffer, u64) {
        (self.buffer.clone(), self.offset)
    }

    /// Cuts the next `len` bytes into the whole words, and the parts of a word on either side.
    fn split(self, len: usize) -> (Range<usize>, [Range<usize>; 2]) {
        let start = len.min((self.offset.next_multiple_of(WORD) - self.offset) as usize);
        let end = len - (len - start) % WORD as usize;
        (start..end, [0..start, end..len])
    }

    /// The size of the whole words that hold the next `len` bytes.
    fn words_around(self, len: usize) -> u64 {
        (self.offset % WORD + len as u64).next_multiple_of(WORD)
    }

    /// The start of the word that it is in, and how far in it is.
    fn in_word(self) -> (Self, usize) {
        let within = self.offset % WORD;
        let offset = self.offset - within;
        (Self { offset, ..self }, within as usize)
    }
}

/// Bytes on their way to the host.
pub struct Download {
    staging: Staging,
    start: usize,
    submission: Submission,
}

impl Download {
    pub fn start(batch: &mut Batch, from: Place<'_>, len: usize) -> Result<Self, Failure> {
        let staging = Staging::to_host(&batch.device, from.words_around(len))?;
        Self::through(staging, batch, from, len)
    }

    pub fn through(
        staging: Staging,
        batch: &mut Batch,
        from: Place<'_>,
        len: usize,
    ) -> Result<Self, Failure> {
        let (bytes, (from, start)) = (from.words_around(len), from.in_word());
        let (to, from) = ((staging.0.clone(), 0), from.owned());
        Ok(Self {
            staging,
            start,
            submission: batch.submit_with(Command::Copy { to, from, bytes })?,
        })
    }

    /// Waits for the bytes, and gives back the buffer. It does not need the batch, so other threads
    /// can go on launching.
    pub fn finish(self, device: &wgpu::Device, to: &mut [u8]) -> Result<Staging, Failure> {
        let wait = || self.submission.wait(device);
        self.staging.read(self.start, to, wait)?;
        Ok(self.staging)
    }
}

fn read(batch: &mut Batch, from: Place<'_>, len: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = vec![0; len];
    Download::start(batch, from, len)?.finish(&batch.device, &mut bytes)?;
    Ok(bytes)
}

/// Writes a part of one word. Nothing else can change the rest, as the batch is held meanwhile.
fn patch(batch: &mut Batch, to: Place<'_>, from: &[u8]) -> Result<(), Failure> {
    if from.is_empty() {
        return Ok(());
    }
    let (to, within) = to.in_word();
    let mut word = read(batch, to, WORD as usize)?;
    word[within..][..from.len()].copy_from_slice(from);
    batch.upload(to, &word)
}

/// Uploads the bytes that fill no word, and says where the others are.
pub fn upload_edges(
    batch: &mut Batch,
    to: Place<'_>,
    from: &[u8],
) -> Result<Range<usize>, Failure> {
    let (words, edges) = to.split(from.len());
    for edge in edges {
        patch(batch, to.plus(edge.start), &from[edge])?;
    }
    Ok(words)
}

pub fn upload(batch: &mut Batch, to: Place<'_>, from: &[u8]) -> Result<(), Failure> {
    let words = upload_edges(batch, to, from)?;
    if words.is_empty() {
        return Ok(());
    }
    batch.upload(to.plus(words.start), &from[words])
}

pub fn zero(batch: &mut Batch, to: Place<'_>, len: usize) -> Result<(), Failure> {
    let (words, edges) = to.split(len);
    for edge in edges {
        patch(
            batch,
            to.plus(edge.start),
            &[0; WORD as usize][..edge.len()],
        )?;
    }
    if words.is_empty() {
        return Ok(());
    }
    let (to, bytes) = (to.plus(words.start).owned(), words.len() as u64);
    batch.push(Command::Zero { to, bytes }, bytes)
}

pub fn copy(batch: &mut Batch, to: Place<'_>, from: Place<'_>, len: usize) -> Result<(), Failure> {
    let (words, edges) = to.split(len);
    // wgpu copies neither within one buffer, nor out of step with the words.
    if to.buffer == from.buffer || to.offset % WORD != from.offset % WORD || words.is_empty() {
        return copy_by_host(batch, to, from, 0..len);
    }
    for edge in edges {
        copy_by_host(batch, to, from, edge)?;
    }
    let [to, from] = [to, from].map(|place| place.plus(words.start).owned());
    let bytes = words.len() as u64;
    batch.push(Command::Copy { to, from, bytes }, bytes)
}

fn copy_by_host(
    batch: &mut Batch,
    to: Place<'_>,
    from: Place<'_>,
    range: Range<usize>,
) -> Result<(), Failure> {
    for start in range.clone().step_by(CHUNK) {
        let bytes = read(batch, from.plus(start), CHUNK.min(range.end - start))?;
        upload(batch, to.plus(start), &bytes)?;
    }
    Ok(())
}
