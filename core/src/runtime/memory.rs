//! An array's memory, and the ordering of the work on it.
//!
//! The borrow checker keeps conflicting calls on one array apart on the host. What remains is to
//! keep their queued work in that order: before a stream touches a buffer it follows the buffer's
//! writers, and its readers too if it is going to write.

use std::mem::ManuallyDrop;
use std::sync::{Mutex, PoisonError};

use smallvec::SmallVec;

use super::device::Context;
use super::faults::Marks;
use super::lock;
use super::pool::{Block, Users};
use super::queue::{Stream, Ticket};
use crate::Result;
use crate::backend::{Binding, Handle, Transfer};

/// Device memory, which goes back to the pool when it is dropped.
pub struct Memory {
    pub(crate) context: &'static Context,
    buffer: ManuallyDrop<Handle>,
    capacity: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    users: Users,
    marks: Marks,
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: `self` is not used again.
        let buffer = unsafe { ManuallyDrop::take(&mut self.buffer) };
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        let block = Block {
            buffer,
            users: std::mem::take(&mut state.users),
            bytes: self.capacity,
        };
        self.context.pool.give_back(self.context, block);
    }
}

fn note(users: &mut SmallVec<[Ticket; 2]>, ticket: Ticket) {
    match users.iter_mut().find(|user| user.is_on(ticket.stream)) {
        Some(user) => *user = user.max(ticket),
        None => {
            users.retain(|user| !user.is_finished());
            users.push(ticket);
        }
    }
}

impl Memory {
    /// Memory whose contents are unspecified.
    pub(crate) fn new(context: &'static Context, bytes: usize) -> Result<Self> {
        let Block {
            buffer,
            users,
            bytes: capacity,
        } = context.pool.take(context, bytes)?;
        let state = Mutex::new(State {
            users,
            marks: Marks::default(),
        });
        Ok(Self {
            context,
            buffer: ManuallyDrop::new(buffer),
            capacity,
            state,
        })
    }

    pub(crate) fn at(&self, offset: usize) -> Binding<'_> {
        Binding {
            buffer: &self.buffer,
            offset,
        }
    }

    /// Orders the stream's next work after all that conflicts with it, and adds this memory's marks
    /// to `marks`.
    pub(crate) fn acquire(&self, stream: &Stream, writes: bool, marks: &mut Marks) -> Result<()> {
        let state = lock(&self.state);
        let readers = if writes {
            &state.users.readers[..]
        } else {
            &[]
        };
        for &earlier in state.users.writers.iter().chain(readers) {
            stream.follow(self.context, earlier)?;
        }
        marks.merge(&state.marks);
        Ok(())
    }

    pub(crate) fn note_read(&self, ticket: Ticket) {
        note(&mut lock(&self.state).users.readers, ticket);
    }

    /// Notes a write of something computed from what has these marks.
    pub(crate) fn note_write(&self, ticket: Ticket, marks: &Marks) {
        let mut state = lock(&self.state);
        note(&mut state.users.writers, ticket);
        state.marks.merge(marks);
        self.context.ledger.prune(&mut state.marks);
    }

    /// Forgets the faults behind the contents, all of which are about to be replaced.
    pub(crate) fn clear_marks(&mut self) {
        self.state
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .marks = Marks::default();
    }

    /// The stream of the latest unfinished write, where a transfer waits for the least.
    fn stream(&self) -> Result<&'static Stream> {
        let writer = lock(&self.state)
            .users
            .writers
            .iter()
            .rfind(|writer| !writer.is_finished())
            .copied();
        writer.map_or_else(
            || self.context.streams.main(self.context),
            |writer| Ok(writer.stream),
        )
    }

    /// Runs a transfer that writes this memory, and reads `source` if there is one.
    ///
    /// # Safety
    ///
    /// The transfer touches only those two, within their bounds, and the caller has exclusive use
    /// of the bytes that it writes.
    pub(crate) unsafe fn write(
        &self,
        source: Option<&Memory>,
        transfer: Transfer<'_>,
    ) -> Result<()> {
        let stream = self.stream()?;
        let mut marks = Marks::default();
        self.acquire(stream, true, &mut marks)?;
        source.map_or(Ok(()), |source| source.acquire(stream, false, &mut marks))?;
        // SAFETY: the caller's promise, and the ordering above.
        unsafe { self.context.backend.transfer(&stream.handle, transfer) }?;
        let ticket = stream.ticket();
        self.note_write(ticket, &marks);
        source.inspect(|source| source.note_read(ticket));
        Ok(())
    }

    /// Waits for the writes to this memory, and reads it or returns the fault that marks it.
    ///
    /// # Safety
    ///
    /// The bytes are within bounds, and no other thread is writing them.
    pub(crate) unsafe fn read(&self, offset: usize, to: &mut [u8]) -> Result<()> {
        let stream = self.stream()?;
        let mut marks = Marks::default();
        self.acquire(stream, false, &mut marks)?;
        if !to.is_empty() {
            let transfer = Transfer::Download {
                to,
                from: self.at(offset),
            };
            // SAFETY: the caller's promise, and the ordering above.
            unsafe { self.context.backend.transfer(&stream.handle, transfer) }?;
        }
        stream.finish(self.context)?;
        lock(&self.state).marks.remove(&marks);
        self.context.ledger.report_marked(self.context, &marks)
    }
}
