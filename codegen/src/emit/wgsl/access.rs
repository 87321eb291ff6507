//! Memories, and the loads, stores and atomics of their cells.

use gridlane_ir::ir::*;

use super::cells::Form;
use super::expr::carrier;
use super::{Printer, StorageBinding};

/// The type of one element of a memory's array.
fn element(form: Form) -> String {
    let Form { cell, lanes, .. } = form;
    match lanes {
        _ if form.is_atomic => format!("atomic<{cell}>"),
        1 => cell.to_string(),
        _ => format!("vec{lanes}<{cell}>"),
    }
}

/// Converts between a cell and the type that holds its value, if they differ.
fn converted(form: Form, to: Type, text: String) -> String {
    match carrier(form.cell) == form.cell {
        true => text,
        false => format!("{to}({text})"),
    }
}

impl Printer<'_> {
    /// Declares each memory that is accessed, and lists those that must be bound.
    pub(super) fn declare_memories(&mut self) -> Vec<StorageBinding> {
        let mut bindings = Vec::new();
        for (id, memory) in self.kernel.header.memories.iter() {
            let Some(&form) = self.forms.get(id) else {
                continue;
            };
            let element = element(form);
            let len = (memory
                .bytes()
                .div_ceil(form.cell.bytes() * form.lanes as u64))
            .max(1);
            let declaration = match memory.space {
                Space::Global { buffer, .. } => {
                    let writable = form.is_written;
                    let access = if writable { "read_write" } else { "read" };
                    let mut bind = |variable: String| {
                        bindings.push(StorageBinding { buffer, writable });
                        let binding = bindings.len();
                        format!("@group(0) @binding({binding}) var<storage, {access}> {variable};")
                    };
                    if form.has_twin {
                        self.line(&bind(format!("{id}_cells: array<{}>", form.cell)));
                    }
                    bind(format!("{id}: array<{element}>"))
                }
                Space::Shared => format!("var<workgroup> {id}: array<{element}, {len}>;"),
                Space::Private => format!("var<private> {id}: array<{element}, {len}>;"),
            };
            self.line(&declaration);
        }
        bindings
    }

    /// Whether an instruction accesses global memory that the kernel writes.
    pub(super) fn is_global_access(&self, inst: &Inst) -> bool {
        inst.op.access().is_some_and(|(memory, _)| {
            let space = self.kernel.header.memories[memory].space;
            matches!(space, Space::Global { .. }) && self.forms[memory].is_written
        })
    }

    /// The element that holds the cell at an index.
    fn element(&self, memory: MemoryId, index: Value) -> String {
        let index = self.operand(index);
        match self.forms[memory].lanes {
            1 => format!("{memory}[{index}]"),
            lanes => format!("{memory}[{index} >> {}u]", lanes.ilog2()),
        }
    }

    /// The cell that is `step` past an index. An access is aligned, so it stays in one vector.
    fn cell(&self, memory: MemoryId, index: Value, step: usize) -> String {
        let position = match step {
            0 => self.operand(index),
            _ => format!("({} + {step}u)", self.operand(index)),
        };
        match self.forms[memory].lanes {
            1 => format!("{memory}[{position}]"),
            _ if self.forms[memory].has_twin => format!("{memory}_cells[{position}]"),
            lanes => format!(
                "{}[{position} & {}u]",
                self.element(memory, index),
                lanes - 1
            ),
        }
    }

    pub(super) fn load(&mut self, memory: MemoryId, index: Value, results: &[Value]) {
        let form = self.forms[memory];
        let is_whole_vector = form.lanes > 1 && results.len() == form.lanes;
        let vector = format!("vector_{}", results[0]);
        if is_whole_vector {
            self.line(&format!("let {vector} = {};", self.element(memory, index)));
        }
        for (step, &result) in results.iter().enumerate() {
            let value = if is_whole_vector {
                format!("{vector}[{step}]")
            } else if form.is_atomic {
                format!("atomicLoad(&{})", self.cell(memory, index, step))
            } else {
                self.cell(memory, index, step)
            };
            self.define(result, &converted(form, carrier(form.cell), value));
        }
    }

    pub(super) fn store(&mut self, memory: MemoryId, index: Value, values: &[Value]) {
        let form = self.forms[memory];
        let as_cell = |&value: &Value| converted(form, form.cell, self.operand(value));
        let values: Vec<String> = values.iter().map(as_cell).collect();
        if form.lanes > 1 && values.len() == form.lanes {
            let vector = format!("{}({})", element(form), values.join(", "));
            return self.line(&format!("{} = {vector};", self.element(memory, index)));
        }
        for (step, value) in values.iter().enumerate() {
            let cell = self.cell(memory, index, step);
            self.line(&match form.is_atomic {
                true => format!("atomicStore(&{cell}, {value});"),
                false => format!("{cell} = {value};"),
            });
        }
    }

    pub(super) fn atomic(&mut self, inst: &Inst, op: AtomicOp, memory: MemoryId, index: Value) {
        let operands = self.operands(&inst.op.operands()[1..]);
        let function = match op {
            AtomicOp::Load => "atomicLoad",
            AtomicOp::Store => "atomicStore",
            AtomicOp::Swap => "atomicExchange",
            AtomicOp::CompareSwap => "atomicCompareExchangeWeak",
            AtomicOp::Update(BinaryOp::Min) => "atomicMin",
            AtomicOp::Update(BinaryOp::Max) => "atomicMax",
            AtomicOp::Update(BinaryOp::And) => "atomicAnd",
            AtomicOp::Update(BinaryOp::Or) => "atomicOr",
            AtomicOp::Update(BinaryOp::Xor) => "atomicXor",
            AtomicOp::Update(_) => "atomicAdd",
        };
        let rest: String = operands.iter().map(|text| format!(", {text}")).collect();
        let call = format!("{function}(&{}{rest})", self.cell(memory, index, 0));
        match inst.results[..] {
            [old] if op == AtomicOp::CompareSwap => self.retry(old, &call, &operands[0]),
            [old] => self.define(old, &call),
            _ => self.line(&format!("{call};")),
        }
    }

    /// WGSL's exchange may fail though the value is the expected one.
    fn retry(&mut self, old: Value, exchange: &str, expected: &str) {
        self.declare(old);
        self.braces("loop", |this| {
            this.line(&format!("let outcome = {exchange};"));
            this.line(&format!("{old} = outcome.old_value;"));
            this.line(&format!(
                "if outcome.exchanged || {old} != {expected} {{ break; }}"
            ));
        });
    }
}
