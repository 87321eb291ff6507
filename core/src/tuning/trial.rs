//! Runs one candidate on copies of its outputs, checks them, and times it.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use gridlane_ir::ir::{Scalar, Type};

use crate::runtime::allocation::{Allocation, Contents};
use crate::runtime::commands::{Address, Command, CommandList};
use crate::runtime::faults::Taint;
use crate::runtime::{capture_prints, strided};
use crate::{Error, Event, Recording, Result};

/// A candidate is run again until this much time has gone, within these bounds.
const PATIENCE: Duration = Duration::from_millis(20);
const RUNS: std::ops::Range<usize> = 2..20;

/// Whether the candidates of a search could give different outputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Outputs {
    /// They are the user's, and are each held to the outputs of the first that ran.
    MayDiffer,
    /// They are schedules of one launch. Fetching large outputs would take far longer than the trials.
    Agree,
}

pub struct Judge {
    outputs: Outputs,
    expected: Option<Vec<Output>>,
}

/// What a candidate left in one of the user's arrays.
struct Output {
    array: Weak<Allocation>,
    bytes: Vec<u8>,
    ty: Option<Type>,
}

/// An array that the candidate writes, and the copy that it gets in its place.
struct StandIn {
    position: usize,
    original: Arc<Allocation>,
    copy: Arc<Allocation>,
    bytes: usize,
    ty: Option<Type>,
}

impl Judge {
    pub fn new(outputs: Outputs) -> Self {
        Self {
            outputs,
            expected: None,
        }
    }

    pub fn time(&mut self, mut list: CommandList) -> Result<Duration> {
        let mut earlier = Taint::default();
        for used in &list.uses {
            used.memory.gather_taint(&mut earlier);
        }
        // An array that only the list still holds is the candidate's own scratch.
        let is_output = |&position: &usize| {
            let used = &list.uses[position];
            used.access.writes && used.memory.is_recorded()
        };
        let stand_ins = (0..list.uses.len()).filter(is_output);
        let stand_ins = stand_ins.map(|position| StandIn::new(&list, position));
        let stand_ins = stand_ins.collect::<Result<Vec<_>>>()?;
        for stand_in in &stand_ins {
            list.uses[stand_in.position].memory = stand_in.copy.clone();
        }
        // As a replay, this keeps other threads off the originals while it reads them.
        let reset = || stand_ins.iter().try_for_each(|it| it.reset(&list.commands));
        let reset = Recording::of(CommandList::capture(list.context, reset)?);
        let recording = Recording::of(list);
        let run = || {
            reset.replay()?;
            let start = Event::now(&recording.device())?;
            capture_prints(|| recording.replay()).0?;
            Event::now(&recording.device())?.elapsed_since(&start)
        };

        // The first run also warms the code up, so its time does not count.
        run()?;
        let outputs = stand_ins.iter().map(|it| it.output(&earlier, self.outputs));
        self.check(outputs.collect::<Result<_>>()?)?;
        let (start, mut best) = (Instant::now(), Duration::MAX);
        for runs in 0..RUNS.end {
            if runs >= RUNS.start && start.elapsed() > PATIENCE {
                break;
            }
            best = best.min(run()?);
        }
        Ok(best)
    }

    fn check(&mut self, outputs: Vec<Output>) -> Result<()> {
        let Some(expected) = &self.expected else {
            self.expected = Some(outputs);
            return Ok(());
        };
        let differs = |what: String| {
            Error::InvalidArgument(format!("its output differs from the first's: {what}"))
        };
        let other_arrays = || differs("it writes other arrays".to_owned());
        if outputs.len() != expected.len() {
            return Err(other_arrays());
        }
        for expected in expected {
            let output = outputs.iter().find(|it| it.array.ptr_eq(&expected.array));
            let output = output.ok_or_else(other_arrays)?;
            if let Some(byte) = first_difference(&expected.bytes, &output.bytes, expected.ty) {
                return Err(differs(format!("at byte {byte} of an array")));
            }
        }
        Ok(())
    }
}

impl StandIn {
    fn new(list: &CommandList, position: usize) -> Result<Self> {
        let (mut bytes, mut ty) = (0, None);
        let mut reach = |address: Address, span: usize, written: Option<Type>| {
            if address.memory == position {
                (bytes, ty) = (bytes.max(address.offset + span), ty.or(written));
            }
        };
        for command in &list.commands {
            match *command {
                Command::Launch(ref call) => (call.operands.iter().zip(&call.summary.written))
                    .for_each(|(operand, &written)| reach(operand.address, operand.span, written)),
                Command::Write { to, from, bytes } => {
                    (from.into_iter().chain([to])).for_each(|address| reach(address, bytes, None))
                }
            }
        }
        let copy = Allocation::new(list.context, bytes)?;
        // SAFETY: the memory is new, and of that size.
        unsafe { copy.write(0, bytes, Contents::Zeros, None) }?;
        Ok(Self {
            position,
            original: list.uses[position].memory.clone(),
            copy,
            bytes,
            ty,
        })
    }

    /// Copies just what the commands read, since another thread may be writing the rest.
    fn reset(&self, commands: &[Command]) -> Result<()> {
        let is_ours = |address: &Address| address.memory == self.position;
        for command in commands {
            match *command {
                Command::Launch(ref call) => {
                    for operand in call.operands.iter().filter(|it| is_ours(&it.address)) {
                        let buffer = operand.in_memory(&self.original);
                        // SAFETY: the tuned work borrows it, and the copy reaches as far.
                        unsafe { strided::mirror(&self.copy, &buffer, &call.words) }?;
                    }
                }
                Command::Write { from, bytes, .. } => {
                    if let Some(Address { offset, .. }) = from.filter(is_ours) {
                        let contents = Contents::Device(&self.original, offset);
                        // SAFETY: as above.
                        unsafe { self.copy.write(offset, bytes, contents, None) }?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The faults of `earlier` work are not the candidate's, and are left for the user to find.
    fn output(&self, earlier: &Taint, outputs: Outputs) -> Result<Output> {
        let mut bytes = match outputs {
            Outputs::MayDiffer => vec![0; self.bytes],
            Outputs::Agree => Vec::new(),
        };
        // SAFETY: the copy is ours, and of at least that size.
        let mut taint = unsafe { self.copy.peek(0, &mut bytes) }?;
        self.copy.gather_taint(&mut taint);
        taint.remove(earlier);
        self.copy.report(&taint)?;
        Ok(Output {
            array: Arc::downgrade(&self.original),
            bytes,
            ty: self.ty,
        })
    }
}

/// Where two outputs first differ. Floats are judged against the largest, since the error of a sum
/// goes with the size of its terms.
fn first_difference(expected: &[u8], got: &[u8], ty: Option<Type>) -> Option<usize> {
    if expected == got {
        return None;
    }
    let (ty, share) = match ty {
        _ if expected.len() != got.len() => return Some(expected.len().min(got.len())),
        Some(Type::F64) => (Type::F64, 1e-11),
        Some(Type::F32) => (Type::F32, 1e-4),
        Some(Type::F16) => (Type::F16, 4e-3),
        Some(Type::BF16) => (Type::BF16, 3e-2),
        _ => return expected.iter().zip(got).position(|(a, b)| a != b),
    };
    let size = ty.bytes() as usize;
    let number = |bytes: &[u8]| {
        let mut bits = [0; 8];
        bits[..size].copy_from_slice(bytes);
        Scalar::from_bits(ty, u64::from_le_bytes(bits)).as_float()
    };
    let [expected, got] = [expected, got].map(|bytes| bytes.chunks_exact(size).map(number));
    let finite = expected.clone().filter(|x| x.is_finite());
    let tolerance = share * finite.fold(0.0, |largest, x| x.abs().max(largest));
    let agree =
        |(a, b): (f64, f64)| a == b || (a - b).abs() <= tolerance || a.is_nan() && b.is_nan();
    let position = expected.zip(got).position(|pair| !agree(pair));
    position.map(|element| element * size)
}
