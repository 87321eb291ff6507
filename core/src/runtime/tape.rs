//! Captures a thread's work as a list of steps, in place of queueing it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::arguments::{Arguments, BufferForm};
use super::definition::{Lowered, Outline, Prepared};
use super::device::Context;
use super::memory::{Contents, Memory, Origin};
use crate::{Error, Result};

thread_local! {
    static CAPTURING: RefCell<Option<Tape>> = const { RefCell::new(None) };
}

/// Work on one device, with the memory that it needs.
pub(crate) struct Tape {
    pub context: &'static Context,
    pub uses: Vec<Use>,
    pub steps: Vec<Step>,
    /// Each memory's place among the uses, by its address.
    positions: HashMap<usize, usize>,
}

pub(crate) struct Use {
    pub memory: Arc<Memory>,
    pub is_written: bool,
}

/// A place in one of a tape's memories.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub memory: usize,
    pub offset: usize,
}

#[derive(Clone)]
pub(crate) enum Step {
    Launch(Call),
    /// With no source, it writes zeros.
    Write {
        to: Place,
        from: Option<Place>,
        bytes: usize,
    },
}

/// A launch that has passed every test.
#[derive(Clone)]
pub(crate) struct Call {
    pub prepared: Arc<Prepared>,
    pub outline: Arc<Outline>,
    pub operands: Vec<Operand>,
    pub words: Vec<u64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub place: Place,
    pub form: BufferForm,
    pub span: usize,
}

impl Tape {
    /// Captures what this thread does in `body`.
    pub fn capture(context: &'static Context, body: impl FnOnce() -> Result<()>) -> Result<Self> {
        let empty = Self {
            context,
            uses: Vec::new(),
            steps: Vec::new(),
            positions: HashMap::new(),
        };
        let (outcome, tape) = with(Some(empty), body);
        outcome.and(tape.ok_or_else(|| refusal("capture work on a thread that is ending")))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().filter_map(|step| match step {
            Step::Launch(call) => Some(call),
            Step::Write { .. } => None,
        })
    }

    fn place(&mut self, memory: &Arc<Memory>, offset: usize, writes: bool) -> Result<Place> {
        if !std::ptr::eq(memory.context, self.context) {
            return Err(self.other_device(memory.context));
        }
        if memory.origin == Origin::Borrowed {
            return Err(refusal("use a borrowed slice"));
        }
        let entry = self.positions.entry(Arc::as_ptr(memory).addr());
        let position = *entry.or_insert_with(|| {
            self.uses.push(Use {
                memory: memory.clone(),
                is_written: false,
            });
            self.uses.len() - 1
        });
        self.uses[position].is_written |= writes;
        Ok(Place {
            memory: position,
            offset,
        })
    }

    fn other_device(&self, other: &Context) -> Error {
        let (ours, other) = (self.context.info(), other.info());
        refusal(&format!("use {other} beside {ours}"))
    }

    /// Adds all of another tape's steps.
    fn append(&mut self, other: &Self) -> Result<()> {
        if !std::ptr::eq(other.context, self.context) {
            return Err(self.other_device(other.context));
        }
        let places = other.uses.iter();
        let places = places.map(|used| self.place(&used.memory, 0, used.is_written));
        let places = places.collect::<Result<Vec<_>>>()?;
        let renumber = |place: &mut Place| place.memory = places[place.memory].memory;
        for mut step in other.steps.iter().cloned() {
            match &mut step {
                Step::Launch(call) => call
                    .operands
                    .iter_mut()
                    .for_each(|operand| renumber(&mut operand.place)),
                Step::Write { to, from, .. } => from.iter_mut().chain([to]).for_each(renumber),
            }
            self.steps.push(step);
        }
        Ok(())
    }
}

/// Runs `body` with this as the thread's tape, and then puts the earlier one back.
fn with<T>(tape: Option<Tape>, body: impl FnOnce() -> T) -> (T, Option<Tape>) {
    fn swap(tape: Option<Tape>) -> Option<Tape> {
        CAPTURING.try_with(|slot| slot.replace(tape)).ok()?
    }

    /// It also acts if the body panics.
    struct Restore(Option<Tape>);

    impl Drop for Restore {
        fn drop(&mut self) {
            swap(self.0.take());
        }
    }

    let _restore = Restore(swap(tape));
    (body(), swap(None))
}

/// Runs `body` at once, even during a capture.
pub(crate) fn suspended<T>(body: impl FnOnce() -> T) -> T {
    with(None, body).0
}

#[inline]
pub(crate) fn is_capturing() -> bool {
    CAPTURING.try_with(|slot| slot.borrow().is_some()) == Ok(true)
}

fn refusal(what: &str) -> Error {
    Error::InvalidArgument(format!(
        "work that is being recorded or tuned cannot {what}"
    ))
}

/// An error during a capture, for something that cannot be replayed.
pub(crate) fn refuse(what: &str) -> Result<()> {
    match is_capturing() {
        true => Err(refusal(what)),
        false => Ok(()),
    }
}

fn add(change: impl FnOnce(&mut Tape) -> Result<()>) -> Result<()> {
    CAPTURING.with_borrow_mut(|tape| tape.as_mut().map_or(Ok(()), change))
}

pub(super) fn add_tape(other: &Tape) -> Result<()> {
    add(|tape| tape.append(other))
}

pub(super) fn add_launch(
    context: &'static Context,
    lowered: &Lowered,
    prepared: Arc<Prepared>,
    arguments: &Arguments<'_>,
) -> Result<()> {
    add(|tape| {
        if !std::ptr::eq(context, tape.context) {
            return Err(tape.other_device(context));
        }
        let operands = arguments.buffers.iter().map(|buffer| {
            Ok(Operand {
                place: tape.place(buffer.memory, buffer.offset, buffer.form.writable)?,
                form: buffer.form,
                span: buffer.span,
            })
        });
        let call = Call {
            prepared,
            outline: lowered.outline().clone(),
            operands: operands.collect::<Result<_>>()?,
            words: arguments.words.to_vec(),
        };
        tape.steps.push(Step::Launch(call));
        Ok(())
    })
}

pub(super) fn add_write(
    memory: &Arc<Memory>,
    offset: usize,
    bytes: usize,
    contents: Contents<'_>,
) -> Result<()> {
    let from = match contents {
        Contents::Zeros => None,
        Contents::Device(memory, offset) => Some((memory.clone(), offset)),
        // The host's bytes will be gone by the time of a replay.
        Contents::Host(bytes) => Some((Memory::holding(memory.context, bytes)?, 0)),
    };
    add(|tape| {
        let to = tape.place(memory, offset, true)?;
        let from = from.map(|(memory, offset)| tape.place(&memory, offset, false));
        let from = from.transpose()?;
        tape.steps.push(Step::Write { to, from, bytes });
        Ok(())
    })
}
