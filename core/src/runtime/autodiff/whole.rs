//! The gradient of a launch with respect to every array of floats, for benchmarks.

use std::fmt;

use gridlane_ir::autodiff::{Differentiation, Mode};

use super::data::Data;
use super::element::Element;
use super::region::Region;
use super::{transfer, variables};
use crate::Result;
use crate::runtime::Launch;
use crate::runtime::allocation::{Allocation, Contents};

/// Arrays for the derivatives of all of a launch's floats.
pub struct WholeGradient {
    what: Differentiation,
    shadows: Vec<Region>,
    /// The shadow of each output, with as many ones.
    seeds: Vec<(Element, Region, Region)>,
    /// The names of the arrays of floats that the kernel only reads.
    pub inputs: Vec<String>,
}

impl Launch<'_> {
    /// There is none unless the kernel writes floats, and has other floats to read.
    #[doc(hidden)]
    pub fn whole_gradient(self, rank: usize, tape: Option<u32>) -> Result<Option<WholeGradient>> {
        let header = &self.lowered(rank)?.header;
        let context = self.context(&header.name)?;
        let mut whole = WholeGradient {
            what: Differentiation {
                tape,
                ..Differentiation::new(Mode::Reverse, Vec::new())
            },
            shadows: Vec::new(),
            seeds: Vec::new(),
            inputs: Vec::new(),
        };
        for (buffer, (id, declared)) in self.arguments.buffers.iter().zip(header.buffers()) {
            let of_buffer = Element::new(buffer.cells, buffer.form.element_bytes)?;
            let Some(element) = of_buffer.shadow() else {
                continue;
            };
            let bytes = buffer.span * of_buffer.scale();
            let memory = Allocation::new(context, bytes)?;
            // SAFETY: the memory is new, and of that size.
            unsafe { memory.write(0, bytes, Contents::Zeros, None) }?;
            let shadow = Region::contiguous(&memory, 0, element.bytes, bytes);

            let own = Region::of(buffer, &self.arguments.words);
            let variable = variables::buffer(id, &own, element.bytes);
            whole.what.variables.push(variable);
            if buffer.form.writable {
                let zero = Data {
                    bytes: vec![0; element.bytes],
                    element,
                };
                let mut ones = zero.with_floats(std::iter::repeat(1.0)).upload(context)?;
                ones.axes = vec![(shadow.span() as u64, 0)];
                whole.seeds.push((zero.element, shadow.clone(), ones));
            } else {
                whole.inputs.push(declared.name.clone());
            }
            whole.shadows.push(shadow);
        }
        Ok((!whole.seeds.is_empty() && !whole.inputs.is_empty()).then_some(whole))
    }
}

impl WholeGradient {
    /// Sets the outputs' gradients to 1.
    pub fn seed(&self) -> Result<()> {
        let mut seeds = self.seeds.iter();
        seeds.try_for_each(|(element, to, ones)| transfer::assign(element, to, ones))
    }

    /// Turns a launch into that of its gradient.
    ///
    /// # Safety
    ///
    /// It has the kernel and the arguments of the launch that this was made for.
    pub unsafe fn of<'a>(&'a self, mut launch: Launch<'a>) -> Result<Launch<'a>> {
        launch.definition = launch.derivatives()?.get(&self.what);
        for shadow in &self.shadows {
            shadow.pass_as_slice(&mut launch.arguments, true);
        }
        Ok(launch)
    }
}

impl fmt::Debug for WholeGradient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WholeGradient").field(&self.what).finish()
    }
}
