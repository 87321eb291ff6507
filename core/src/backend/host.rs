//! The parts that every back end which runs on the host's own memory needs.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::{Binding, Dispatch, Handle, Transfer, log};
use crate::Result;
use crate::ir::{Handle as _, MessageId};

pub(crate) const ALIGN: usize = 64;

struct Buffer {
    start: *mut u8,
    /// What to free, unless the bytes are someone else's.
    allocation: Option<(NonNull<u8>, Layout)>,
}

// SAFETY: a buffer hands out only raw pointers to its bytes.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some((block, layout)) = self.allocation {
            // SAFETY: `allocate` got this pointer with this layout.
            unsafe { dealloc(block.as_ptr(), layout) }
        }
    }
}

/// An implementation of [`Device::allocate`](super::Device::allocate).
pub fn allocate(bytes: usize) -> Option<Handle> {
    // Aligning by hand keeps the allocator on `calloc`, which leaves fresh pages untouched.
    let layout = Layout::from_size_align(bytes.checked_add(ALIGN)?, 1).ok()?;
    // SAFETY: the size is not 0.
    let block = NonNull::new(unsafe { alloc_zeroed(layout) })?;
    Some(Handle::new(Buffer {
        start: block.as_ptr().map_addr(|it| it.next_multiple_of(ALIGN)),
        allocation: Some((block, layout)),
    }))
}

/// A buffer of bytes that someone else owns.
pub(crate) fn borrow(start: *mut u8) -> Handle {
    let allocation = None;
    Handle::new(Buffer { start, allocation })
}

/// The address of a place in a buffer that [`allocate`] made.
#[inline]
pub fn pointer(binding: Binding<'_>) -> Result<*mut u8> {
    let start = binding.buffer.get::<Buffer>()?.start;
    Ok(start.wrapping_add(binding.offset))
}

/// An implementation of [`Device::transfer`](super::Device::transfer), for the buffers that
/// [`allocate`] makes.
///
/// # Safety
///
/// As for that method.
pub unsafe fn transfer(transfer: Transfer<'_>) -> Result<()> {
    let (to, from, bytes) = match transfer {
        Transfer::Upload { to, from } => (pointer(to)?, from.as_ptr(), from.len()),
        Transfer::Download { to, from } => (to.as_mut_ptr(), pointer(from)?.cast_const(), to.len()),
        Transfer::Copy { to, from, bytes } => (pointer(to)?, pointer(from)?.cast_const(), bytes),
        Transfer::Zero { to, bytes } => {
            // SAFETY: the caller keeps the bytes within the buffer.
            unsafe { pointer(to)?.write_bytes(0, bytes) };
            return Ok(());
        }
    };
    // SAFETY: the caller keeps both ends within their buffers, and apart.
    unsafe { to.copy_from_nonoverlapping(from, bytes) };
    Ok(())
}

/// The size of the host's memory, where the system tells.
pub fn memory_bytes() -> Option<u64> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    let line = text
        .lines()
        .find_map(|line| line.strip_prefix("MemTotal:"))?;
    line.trim()
        .strip_suffix(" kB")?
        .parse::<u64>()
        .ok()?
        .checked_mul(1024)
}

/// A dispatch with its buffers as addresses, which all the threads that run it share.
#[doc(hidden)]
pub struct Frame<'a> {
    pub dispatch: Dispatch<'a>,
    /// One for each of the dispatch's buffers.
    pub pointers: SmallVec<[*mut u8; 12]>,
}

// SAFETY: the pointers are only addresses; whoever follows one answers for it.
unsafe impl Send for Frame<'_> {}
// SAFETY: as above.
unsafe impl Sync for Frame<'_> {}

impl<'a> Frame<'a> {
    pub fn new(dispatch: &Dispatch<'a>) -> Result<Self> {
        let pointers = dispatch.buffers.iter().map(|&binding| pointer(binding));
        Ok(Self {
            dispatch: *dispatch,
            pointers: pointers.collect::<Result<_>>()?,
        })
    }

    /// Reports a failed check of the item at this row-major position, unless one is reported.
    /// Each value is its bits; those above its width are ignored.
    pub fn fault(&self, message: MessageId, item: u64, values: &[u64]) {
        let kernel = self.dispatch.kernel;
        let Some(log) = kernel.fault_log().map(|buffer| self.pointers[buffer]) else {
            return;
        };
        let word = self.dispatch.words[kernel.layout().fault_slot()];
        let slot = word as u32 as usize;
        // SAFETY: only the runtime makes a dispatch, and it binds a whole fault log and one of its
        // slots.
        let claim = unsafe { AtomicU32::from_ptr(log.cast::<u32>().add(slot)) };
        if claim.load(Relaxed) == 0 && claim.swap(1, Relaxed) == 0 {
            let start = log::FAULT_RECORDS_START + slot * log::FAULT_RECORD_WORDS;
            let record = [message.index() as u64 | word & log::FAULT_SITE_MASK, item]
                .into_iter()
                .chain(values.iter().copied());
            // SAFETY: the record is cut to the length of the slot's.
            unsafe { write_words(log, start, record.take(log::FAULT_RECORD_WORDS)) };
        }
    }

    /// Prints a message. Each value is as for [`Self::fault`].
    pub fn print(&self, message: MessageId, values: &[u64]) {
        let Some(log) = self
            .dispatch
            .kernel
            .print_log()
            .map(|buffer| self.pointers[buffer])
        else {
            return;
        };
        let values = &values[..values.len().min(crate::ir::MAX_PRINT_VALUES)];
        // SAFETY: the runtime binds a whole print log, which starts with its cursor.
        let cursor = unsafe { AtomicU32::from_ptr(log.cast()) };
        let advance =
            |at: u32| (at as usize <= log::PRINT_CAPACITY).then(|| at + 1 + values.len() as u32);
        if let Ok(at) = cursor.fetch_update(Relaxed, Relaxed, advance) {
            let record = std::iter::once(message.index() as u64).chain(values.iter().copied());
            // SAFETY: the log has room for the longest record past its capacity.
            unsafe { write_words(log, 1 + at as usize, record) };
        }
    }
}

/// # Safety
///
/// The log is aligned, and has room for the words from word `start` on.
unsafe fn write_words(log: *mut u8, start: usize, words: impl Iterator<Item = u64>) {
    for (at, word) in (start..).zip(words) {
        // SAFETY: the caller's promise.
        unsafe { AtomicU64::from_ptr(log.cast::<u64>().add(at)) }.store(word, Relaxed);
    }
}
