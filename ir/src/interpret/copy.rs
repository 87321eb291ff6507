//! Copies to shared memory: of whole tiles, of runs, and of the copy engine's boxes.

use super::asynchrony::Contents;
use super::{Group, Monitor};
use crate::Result;
use crate::ir::*;
use crate::target::VECTOR_BYTES;
use crate::tile::copy::Copy;

impl<M: Monitor> Group<'_, M> {
    /// The items take the elements in turn.
    pub(super) fn copy_tile(&mut self, copy: &Copy, item: usize, loc: Loc) -> Result<()> {
        let (Route { to, from, element }, matrix) = (copy.route, copy.from);
        let pairs = [
            [copy.start, matrix.start],
            [copy.pitch, copy.shape[1]],
            matrix.shape,
            matrix.strides,
            copy.corner,
        ];
        let [[start, origin], [pitch, width], extents, strides, corner] =
            pairs.map(|pair| pair.map(|it| self.get(it, item).bits()));
        let count = width * self.get(copy.shape[0], item).bits();
        for at in (item as u64..count).step_by(self.locals.len()) {
            let within = [at / width, at % width];
            let [row, col] = [0, 1].map(|axis| corner[axis].saturating_add(within[axis]));
            let mut bits = 0;
            if row < extents[0] && col < extents[1] {
                let index = origin + row * strides[0] + col * strides[1];
                bits = self.read((from, element, index), item, loc)?;
            }
            let index = start + within[0] * pitch + within[1];
            self.write((to, element, index), bits, item, loc)?;
        }
        Ok(())
    }

    pub(super) fn copy_run(
        &mut self,
        inst: &Inst,
        route: Route,
        len: u64,
        item: usize,
    ) -> Result<()> {
        let words = self.words(&inst.op.operands(), item);
        let (to, from, count) = (words[0], words[1], words[2]);
        debug_assert!((to | from) % len == 0, "a run is aligned");
        let mut contents = Contents::new();
        for offset in 0..len {
            let bits = match offset < count {
                true => self.read((route.from, route.element, from + offset), item, inst.loc)?,
                false => 0,
            };
            contents.push(((route.to, route.element, to + offset), bits));
        }
        self.start_run(contents, item, inst.loc)
    }

    pub(super) fn copy_box(&mut self, inst: &Inst, copy: BoxCopy, item: usize) -> Result<()> {
        let (words, map) = (self.words(&inst.op.operands(), item), copy.map);
        let [to, barrier, left, top, vectors] = [0, 1, 2, 3, 4].map(|at| words[at]);
        let [rows, cols, pitch] = map.dimensions.map(|it| it.among(self.launch.frame.words()));
        let vector = VECTOR_BYTES / map.element.bytes();
        debug_assert!((left | pitch) % vector == 0, "a box's rows are aligned");
        let mut contents = Contents::new();
        for down in 0..map.box_shape[0] {
            for across in 0..map.box_shape[1] {
                let (row, col) = (top + u64::from(down), left + u64::from(across));
                let mut bits = 0;
                if row < rows && col < cols {
                    let index = vectors * vector + row * pitch + col;
                    bits = self.read((map.memory, map.element, index), item, inst.loc)?;
                }
                let index = map.order.index(to as u32, [down, across]);
                contents.push(((copy.to, map.element, index.into()), bits));
            }
        }
        self.start_box((copy.barriers, barrier), contents, item, inst.loc)
    }
}
