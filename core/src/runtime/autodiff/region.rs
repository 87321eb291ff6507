//! Strided parts of memory whose element type is known only at run time.

use std::sync::Arc;

use crate::runtime::allocation::Allocation;
use crate::runtime::arguments::{Buffer, BufferForm};
use crate::runtime::{Arguments, footprint};

/// A buffer, apart from any launch. A slice has one axis.
#[derive(Clone)]
pub(super) struct Region {
    pub memory: Arc<Allocation>,
    /// In bytes.
    pub offset: usize,
    pub element_bytes: usize,
    /// The extent and the stride of each.
    pub axes: Vec<(u64, u64)>,
}

impl Region {
    /// The words are the buffer's launch's.
    pub fn of(buffer: &Buffer<'_>, words: &[u64]) -> Self {
        let (words, rank) = (
            &words[buffer.form.first_word as usize..],
            buffer.form.view_rank.into(),
        );
        Self {
            memory: buffer.memory.clone(),
            offset: buffer.offset,
            element_bytes: buffer.form.element_bytes,
            axes: match rank {
                0 => vec![(words[0], 1)],
                _ => (0..rank)
                    .map(|axis| (words[axis], words[rank + axis]))
                    .collect(),
            },
        }
    }

    pub fn contiguous(
        memory: &Arc<Allocation>,
        offset: usize,
        element_bytes: usize,
        bytes: usize,
    ) -> Self {
        Self {
            memory: memory.clone(),
            offset,
            element_bytes,
            axes: vec![((bytes / element_bytes) as u64, 1)],
        }
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes
            .iter()
            .map(|&(extent, _)| extent as usize)
            .collect()
    }

    fn extents_and_strides(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let axes = self.axes.iter();
        axes.map(|&(extent, stride)| (extent as usize, stride as usize))
    }

    /// How many elements lie from its first to its last.
    pub fn span(&self) -> usize {
        footprint::span(self.extents_and_strides())
    }

    /// Whether two of its positions may be one element.
    pub fn may_overlap(&self) -> bool {
        footprint::may_overlap(self.extents_and_strides())
    }

    /// Whether the two have their elements at the same distances from their first.
    pub fn lies_like(&self, other: &Self) -> bool {
        let joined = |region: &Self| {
            let mut runs: Vec<(u64, u64)> = Vec::new();
            for (extent, stride) in region.by_stride().into_iter().filter(|axis| axis.1 > 0) {
                match runs.last_mut() {
                    Some((len, step)) if region.is_row_major() && *len * *step == stride => {
                        *len *= extent
                    }
                    _ => runs.push((extent, stride)),
                }
            }
            runs
        };
        let moving = |region: &Self| {
            let mut axes = region.by_stride();
            axes.retain(|&(_, stride)| stride > 0);
            axes
        };
        // Of a transpose, a shape that merely has the same length is likely a mistake.
        self.span() == other.span()
            && (self.span() == 0 || moving(self) == moving(other) || joined(self) == joined(other))
    }

    fn is_row_major(&self) -> bool {
        let moving = self
            .axes
            .iter()
            .filter(|&&(extent, stride)| extent > 1 && stride > 0);
        moving.is_sorted_by(|outer, inner| outer.1 >= inner.1)
    }

    /// The axes that have several positions, the finest first.
    fn by_stride(&self) -> Vec<(u64, u64)> {
        let mut axes: Vec<_> = self
            .axes
            .iter()
            .copied()
            .filter(|&(extent, _)| extent > 1)
            .collect();
        axes.sort_by_key(|&(_, stride)| stride);
        axes
    }

    /// The same elements of a memory in which each is `scale` times as large.
    pub fn scaled(&self, memory: &Arc<Allocation>, scale: usize) -> Self {
        Self {
            memory: memory.clone(),
            offset: self.offset * scale,
            element_bytes: self.element_bytes * scale,
            axes: self.axes.clone(),
        }
    }

    /// All of its span, as one axis.
    pub fn flat(&self) -> Self {
        Self::contiguous(
            &self.memory,
            self.offset,
            self.element_bytes,
            self.span() * self.element_bytes,
        )
    }

    pub fn pass_as_view<'a>(&'a self, arguments: &mut Arguments<'a>, writable: bool) {
        self.push_buffer(arguments, self.axes.len(), writable);
        let (shape, strides): (Vec<u64>, Vec<u64>) = self.axes.iter().copied().unzip();
        arguments.words.extend(shape.into_iter().chain(strides));
    }

    /// Passes all of its span.
    pub fn pass_as_slice<'a>(&'a self, arguments: &mut Arguments<'a>, writable: bool) {
        self.push_buffer(arguments, 0, writable);
        arguments.words.push(self.span() as u64);
    }

    fn push_buffer<'a>(&'a self, arguments: &mut Arguments<'a>, view_rank: usize, writable: bool) {
        arguments.buffers.push(Buffer {
            memory: &self.memory,
            form: BufferForm {
                element_bytes: self.element_bytes,
                first_word: arguments.words.len() as u32,
                view_rank: view_rank as u8,
                writable,
            },
            // Nothing differentiates the launches that take regions.
            cells: || Ok(Vec::new()),
            offset: self.offset,
            span: self.span() * self.element_bytes,
        });
    }
}
