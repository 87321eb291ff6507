//! Declares the memories that hold derivatives.

use std::collections::BTreeMap;

use super::activity::Activity;
use super::graph::{Cells, cells_of};
use super::{Differentiation, Mode, Variable, derivative_type};
use crate::ir::*;

pub(super) struct Shadows {
    of_cells: BTreeMap<Cells, MemoryId>,
    /// For each parameter that has a derivative, the memory and the index of that.
    of_params: BTreeMap<usize, (MemoryId, u64)>,
}

impl Shadows {
    pub fn declare(b: &mut Builder, activity: &Activity, what: &Differentiation) -> Self {
        let mut shadows = Self {
            of_cells: BTreeMap::new(),
            of_params: BTreeMap::new(),
        };
        for variable in &what.variables {
            shadows.declare_variable(b, variable, activity, what.mode);
        }
        for &(id, ty) in &activity.cells {
            let memory = &b.header.memories[id];
            if !memory.is_global() {
                let bytes = memory.element_bytes / ty.bytes() * derivative_type(ty).bytes();
                let shadow = b.memory(&name_for(&memory.name), memory.space, bytes, memory.len);
                b.header.memories[shadow].is_shadow = true;
                shadows.of_cells.insert((id, ty), shadow);
            }
        }
        shadows
    }

    fn declare_variable(
        &mut self,
        b: &mut Builder,
        variable: &Variable,
        activity: &Activity,
        mode: Mode,
    ) {
        match *variable {
            Variable::Buffer {
                memory,
                element_bytes,
                ..
            } => {
                let own = &b.header.memories[memory];
                let is_written = mode == Mode::Reverse || !own.is_read_only();
                let (shadow, _) = b.slice_param(&name_for(&own.name), element_bytes, is_written);
                let cells = activity.cells.iter().filter(|&&(id, _)| id == memory);
                self.of_cells.extend(cells.map(|&cells| (cells, shadow)));
            }
            Variable::Value {
                ref name,
                element_bytes,
                ref params,
            } => {
                let (shadow, _) =
                    b.slice_param(&name_for(name), element_bytes, mode == Mode::Reverse);
                for &(param, offset) in params {
                    let unit = derivative_type(b.header.params[param].ty).bytes();
                    self.of_params.insert(param, (shadow, offset / unit));
                }
            }
        }
    }

    /// The shadow of what an instruction accesses, if that has one.
    pub fn of_access(&self, kernel: &Kernel, inst: &Inst) -> Option<MemoryId> {
        self.of_cells.get(&cells_of(kernel, inst)?).copied()
    }

    /// Where the derivative of a parameter is.
    pub fn of_param(&self, b: &mut Builder, param: usize) -> (MemoryId, Value) {
        let (memory, index) = self.of_params[&param];
        (memory, b.constant(index))
    }

    /// Each shadow of a shared or a private memory, with the type of its derivatives.
    pub fn of_memory(&self, memory: MemoryId) -> impl Iterator<Item = (MemoryId, Type)> {
        let own = self
            .of_cells
            .iter()
            .filter(move |&(&(id, _), _)| id == memory);
        own.map(|(&(_, ty), &shadow)| (shadow, derivative_type(ty)))
    }

    /// Fills the shadows of a shared memory with zeros.
    pub fn allocate(&self, b: &mut Builder, memory: MemoryId, len: Value) {
        for (memory, _) in self.of_memory(memory) {
            b.push(Op::Allocate { memory, len }, &[]);
        }
    }
}

fn name_for(name: &str) -> String {
    format!("the derivative of {name}")
}
