//! Elements on the host, whose type is known only at run time.

use gridlane_ir::ir::{Scalar, Type};

use super::element::Element;
use super::region::Region;
use crate::Result;
use crate::runtime::allocation::Allocation;
use crate::runtime::device::Context;

/// The host's copy of a buffer's span, or of the words of a value.
#[derive(Clone)]
pub(super) struct Data {
    pub element: Element,
    pub bytes: Vec<u8>,
}

impl Data {
    fn places(&self) -> impl Iterator<Item = (usize, Type)> + use<'_> {
        let starts = (0..self.bytes.len()).step_by(self.element.bytes.max(1));
        starts.flat_map(|start| {
            self.element
                .floats()
                .map(move |it| (start + it.offset as usize, it.ty))
        })
    }

    pub fn floats(&self) -> Vec<f64> {
        let float = |(at, ty): (usize, Type)| {
            let (mut word, len) = ([0; 8], ty.bytes() as usize);
            word[..len].copy_from_slice(&self.bytes[at..at + len]);
            Scalar::from_bits(ty, u64::from_le_bytes(word)).as_float()
        };
        self.places().map(float).collect()
    }

    pub fn with_floats(&self, floats: impl IntoIterator<Item = f64>) -> Self {
        let mut data = self.clone();
        for ((at, ty), float) in self.places().zip(floats) {
            let (word, len) = (
                Scalar::float(ty, float).bits().to_le_bytes(),
                ty.bytes() as usize,
            );
            data.bytes[at..at + len].copy_from_slice(&word[..len]);
        }
        data
    }

    pub fn upload(&self, context: &'static Context) -> Result<Region> {
        let (memory, unit) = (
            Allocation::holding(context, &self.bytes)?,
            self.element.bytes.max(1),
        );
        Ok(Region::contiguous(&memory, 0, unit, self.bytes.len()))
    }

    pub fn zero_shadow(&self) -> Option<Self> {
        let element = self.element.shadow()?;
        let bytes = vec![0; self.bytes.len() * self.element.scale()];
        Some(Self { element, bytes })
    }
}
