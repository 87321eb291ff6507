//! Effect lowering: spells out the effects that a GPU has no instruction for: faults and prints become stores to the
//! [logs](gridlane_ir::abi::log), zeroing becomes a loop, and some atomics become other atomics.
//!
//! ```text
//! fault stops v0, "...", v1        block L0 {
//! store m0[v4], v5           =>      if !v0 { claim the slot, store v1, and break L0 }
//!                                    store m0[v4], v5
//!                                  }
//! ```
//!
//! Many faults share one report instead, to save the compiler's time. That costs a few instructions at
//! each, since NVIDIA's assembler moves the record into place before it branches.

use gridlane_ir::abi::{Logs, WordLayout, log};
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, one};
use gridlane_ir::target::VECTOR_BYTES;

use super::grid;

/// The most faults that stop and have a report each.
const MAX_REPORTS: usize = 24;
/// The name of the memory that faults are reported in.
const FAULT_LOG: &str = "faults";

/// Lowers the effects of a coarsened kernel that runs on this many threads.
pub fn lower(kernel: &Kernel, layout: WordLayout, threads: usize) -> Kernel {
    let mut r = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    let Logs { faults, prints } = Logs::of(kernel);
    let mut declare = |name, buffer| {
        r.b.memory(
            name,
            Space::Global {
                buffer,
                writable: true,
            },
            8,
            0,
        )
    };
    let mut pass = Effects {
        layout,
        threads,
        fault_log: faults.map(|buffer| declare(FAULT_LOG, buffer)),
        print_log: prints.map(|buffer| declare("prints", buffer)),
        stop: None,
        in_loop: false,
    };
    pass.catching_faults(&mut r, &kernel.body, None, &[]);
    r.b.finish()
}

/// Whether a region of a lowered kernel is the report of a fault.
pub fn reports_fault(kernel: &Kernel, region: &Region) -> bool {
    region.insts.iter().any(|inst| match inst.op {
        Op::Atomic {
            op: AtomicOp::Load,
            memory,
            ..
        } => kernel.header.memories[memory].name == FAULT_LOG,
        _ => false,
    })
}

struct Effects {
    layout: WordLayout,
    threads: usize,
    fault_log: Option<MemoryId>,
    print_log: Option<MemoryId>,
    stop: Option<Stop>,
    in_loop: bool,
}

/// Where a fault that stops the thread goes.
#[derive(Clone)]
enum Stop {
    /// After its report, out of a block with results of these types.
    Leave(Label, Vec<Type>),
    /// To a shared report, with a record of this many words.
    Report(Label, usize),
}

impl Pass for Effects {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        match &inst.op {
            Op::Fault {
                ok,
                stops,
                message,
                item_and_values,
            } => {
                let (failed, values) = (r.b.not(r.value(*ok)), r.values(item_and_values));
                r.b.when(failed, |b| {
                    let mut record = record(b, *message, &values);
                    match self.stop.as_ref().filter(|_| *stops) {
                        None => self.report(b, &record),
                        Some(Stop::Leave(label, results)) => {
                            self.report(b, &record);
                            let zeros = b.zeros(results);
                            b.break_to(*label, zeros);
                        }
                        Some(&Stop::Report(label, len)) => {
                            record.resize(len, b.constant(0u64));
                            b.break_to(label, record);
                        }
                    }
                });
            }
            Op::Print { message, values } => {
                let values = r.values(values);
                let record = record(&mut r.b, *message, &values);
                self.print(&mut r.b, &record);
            }
            Op::Block { label, body } if r.source.labels[*label].catches_faults => {
                return self.catching_faults(r, body, Some(*label), &r.types(&inst.results));
            }
            Op::Allocate { memory, .. } => self.zero(&mut r.b, *memory),
            Op::Atomic {
                op: AtomicOp::Update(op),
                memory,
                index,
                operands,
            } if operands.len() == 1 => {
                let (index, operand) = (r.value(*index), r.value(operands[0]));
                return one(update(&mut r.b, *op, *memory, index, operand));
            }
            _ => {
                let outer = self.in_loop;
                self.in_loop |= matches!(inst.op, Op::Loop { .. });
                let results = r.copy(self, inst);
                self.in_loop = outer;
                return results;
            }
        }
        Values::new()
    }
}

fn record(b: &mut Builder, message: MessageId, values: &[Value]) -> Values {
    let mut record = one(b.constant(message.index()));
    record.extend(values.iter().map(|&value| b.to_word(value)));
    record
}

fn store_words(b: &mut Builder, log: MemoryId, start: Value, words: &[Value]) {
    for (offset, &word) in words.iter().enumerate() {
        let index = b.binary_imm(BinaryOp::Add, start, offset as u64);
        b.store(log, index, word);
    }
}

impl Effects {
    /// Writes a region that its faults leave, if they stop.
    fn catching_faults(
        &mut self,
        r: &mut Rewriter<'_>,
        region: &Region,
        label: Option<Label>,
        results: &[Type],
    ) -> Values {
        let (mut count, mut record_len) = (0, 0);
        region.walk(&mut |inst| {
            if let Op::Fault {
                stops: true,
                item_and_values,
                ..
            } = &inst.op
            {
                count += 1;
                record_len = record_len.max(1 + item_and_values.len());
            }
        });
        r.in_block(results, |r, end| {
            label.inspect(|&label| r.bind_label(label, end));
            if count <= MAX_REPORTS {
                return self.stopping_at(Stop::Leave(end, results.to_vec()), r, region);
            }
            let record = r.in_block(&vec![Type::U64; record_len], |r, stop| {
                let values = self.stopping_at(Stop::Report(stop, record_len), r, region);
                r.b.break_to(end, values);
                Values::new()
            });
            self.report(&mut r.b, &record);
            r.b.zeros(results)
        })
    }

    fn stopping_at(&mut self, stop: Stop, r: &mut Rewriter<'_>, region: &Region) -> Values {
        let outer = self.stop.replace(stop);
        let values = r.inline(self, region);
        self.stop = outer;
        values
    }

    fn report(&self, b: &mut Builder, record: &[Value]) {
        let Some(log) = self.fault_log else { return };
        let word = b.input(Input::Param(self.layout.fault_slot()));
        let slot = b.cast(Type::U32, word);
        // Looking first keeps a million faulting threads from queueing for one atomic.
        let claim = b.atomic_load(Type::U32, log, slot);
        let is_free = b.compare_imm(CompareOp::Eq, claim, 0);
        b.when(is_free, |b| {
            let taken = b.constant(1u32);
            let claim = b.atomic(AtomicOp::Swap, log, slot, &[taken]);
            let is_ours = b.compare_imm(CompareOp::Eq, claim, 0);
            b.when(is_ours, |b| {
                let start = b.binary_imm(BinaryOp::Mul, slot, log::FAULT_RECORD_WORDS as u64);
                let start = b.binary_imm(BinaryOp::Add, start, log::FAULT_RECORDS_START as u64);
                let site = b.binary_imm(BinaryOp::And, word, log::FAULT_SITE_MASK);
                let mut record = Values::from_slice(record);
                record[0] = b.binary(BinaryOp::Or, record[0], site);
                store_words(b, log, start, &record);
            });
        });
    }

    fn print(&self, b: &mut Builder, record: &[Value]) {
        let Some(log) = self.print_log else { return };
        let has_room = |b: &mut Builder, cursor| {
            b.compare_imm(CompareOp::Le, cursor, log::PRINT_CAPACITY as u64)
        };
        let first = b.constant(0u32);
        // Looking first keeps the cursor from wrapping.
        let cursor = b.atomic_load(Type::U32, log, first);
        let may_fit = has_room(b, cursor);
        b.when(may_fit, |b| {
            let len = b.constant(record.len() as u32);
            let cursor = b.atomic(AtomicOp::Update(BinaryOp::Add), log, first, &[len]);
            let (fits, start) = (has_room(b, cursor), b.binary_imm(BinaryOp::Add, cursor, 1));
            b.when(fits, |b| store_words(b, log, start, record));
        });
    }

    fn zero(&self, b: &mut Builder, memory: MemoryId) {
        let Memory {
            element_bytes, len, ..
        } = b.header.memories[memory];
        let unit = [Type::U64, Type::U32, Type::U16]
            .into_iter()
            .find(|unit| element_bytes.is_multiple_of(unit.bytes()));
        let unit = unit.unwrap_or(Type::U8);
        if self.in_loop {
            b.barrier();
        }
        let thread = grid::thread(b);
        let (units, vector) = (
            len * element_bytes / unit.bytes(),
            VECTOR_BYTES / unit.bytes(),
        );
        let fills_vectors = units.is_multiple_of(vector) && units / vector >= self.threads as u64;
        let width = if fills_vectors { vector } else { 1 };
        let [end, step] = [units, width * self.threads as u64].map(|n| b.constant(n as u32));
        let start = b.binary_imm(BinaryOp::Mul, thread, width);
        let values = b.zeros(&vec![unit; width as usize]);
        b.for_range(start, end, step, |b, index| {
            b.push(
                Op::Store {
                    memory,
                    index,
                    values,
                },
                &[],
            );
        });
        b.barrier();
    }
}

/// An atomic update, with no `Sub`, and with no `Min` or `Max` of floats.
fn update(b: &mut Builder, op: BinaryOp, memory: MemoryId, index: Value, operand: Value) -> Value {
    let ty = b.ty(operand);
    if op == BinaryOp::Sub {
        let negated = b.unary(UnaryOp::Neg, operand);
        return update(b, BinaryOp::Add, memory, index, negated);
    }
    if op == BinaryOp::Add || !ty.is_float() {
        return b.atomic(AtomicOp::Update(op), memory, index, &[operand]);
    }
    update_by_swapping(b, op, memory, index, operand)
}

/// An atomic update, as a loop around a compare-and-swap.
pub fn update_by_swapping(
    b: &mut Builder,
    op: BinaryOp,
    memory: MemoryId,
    index: Value,
    operand: Value,
) -> Value {
    b.change_by_swapping(b.ty(operand), memory, index, |b, old| {
        b.binary(op, old, operand)
    })
}
