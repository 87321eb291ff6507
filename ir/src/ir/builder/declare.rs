//! Declares parameters, memories and messages.

use crate::ir::*;

/// The words and the memory of a `View` parameter.
#[derive(Clone, Debug)]
pub struct ViewParam {
    /// Its elements.
    pub memory: MemoryId,
    /// The extent of each axis.
    pub shape: Values,
    /// The stride of each axis, in elements.
    pub strides: Values,
}

impl Builder {
    /// Declares the next word of the arguments, and reads it.
    pub fn scalar_param(&mut self, ty: Type, role: Role) -> Value {
        self.header.params.push(Param { ty, role });
        self.input(Input::Param(self.header.params.len() - 1))
    }

    fn buffer(&mut self, name: &str, element_bytes: u64, writable: bool) -> MemoryId {
        let buffer = self.header.buffers().count();
        self.memory(name, Space::Global { buffer, writable }, element_bytes, 0)
    }

    /// Declares the next buffer as a slice. Gives its memory and its length.
    pub fn slice_param(
        &mut self,
        name: &str,
        element_bytes: u64,
        writable: bool,
    ) -> (MemoryId, Value) {
        (
            self.buffer(name, element_bytes, writable),
            self.scalar_param(Type::U64, Role::Extent),
        )
    }

    /// Declares the next buffer as a view.
    pub fn view_param(
        &mut self,
        name: &str,
        element_bytes: u64,
        writable: bool,
        rank: usize,
    ) -> ViewParam {
        ViewParam {
            memory: self.buffer(name, element_bytes, writable),
            shape: (0..rank)
                .map(|_| self.scalar_param(Type::U64, Role::Extent))
                .collect(),
            strides: (0..rank)
                .map(|_| self.scalar_param(Type::U64, Role::Stride))
                .collect(),
        }
    }

    /// Declares a memory.
    pub fn memory(&mut self, name: &str, space: Space, element_bytes: u64, len: u64) -> MemoryId {
        self.header.memories.push(Memory {
            name: name.to_owned(),
            space,
            element_bytes,
            len,
            shape: Vec::new(),
            is_shadow: false,
        })
    }

    /// Declares shared memory of `len` elements, and fills it with zeros here.
    pub fn shared(&mut self, name: &str, element_bytes: u64, len: Value) -> MemoryId {
        let memory = self.memory(name, Space::Shared, element_bytes, 0);
        self.push(Op::Allocate { memory, len }, &[]);
        memory
    }

    /// Declares a message at the current line.
    pub fn message(&mut self, pieces: Vec<Piece>) -> MessageId {
        self.header.messages.push(Message {
            pieces,
            loc: self.loc,
            arrays: Vec::new(),
        })
    }
}
