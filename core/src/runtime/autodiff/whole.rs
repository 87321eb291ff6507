//! The gradient of a launch with respect to every array of floats, for benchmarks.

use gridlane_ir::autodiff::{Differentiation, Mode};

use super::data::Data;
use super::element::Element;
use super::region::Region;
use super::variables;
use crate::runtime::{Arguments, Launch, Recording};
use crate::{AnyDevice, Result};

/// A launch's gradient, with arrays of its own for the derivatives.
#[derive(Debug)]
pub struct WholeGradient {
    /// Sets the outputs' gradients to 1.
    pub seed: Recording,
    /// Runs the kernel and its gradient.
    pub launch: Recording,
    /// The names of the arrays of floats that the kernel only reads.
    pub inputs: Vec<String>,
}

impl Launch<'_> {
    /// There is none unless the kernel writes floats, and has other floats to read.
    #[doc(hidden)]
    pub fn whole_gradient(self, size: &[usize]) -> Result<Option<WholeGradient>> {
        let header = &self.lowered(size.len())?.header;
        let context = self.context(&header.name)?;
        let (mut variables, mut shadows, mut seeds, mut inputs) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (buffer, (memory, declared)) in self.arguments.buffers.iter().zip(header.buffers()) {
            let element = Element::new(buffer.cells, buffer.form.element_bytes)?;
            let Some(zeros) = (Data {
                element,
                bytes: vec![0; buffer.span],
            })
            .zero_shadow() else {
                continue;
            };
            let (own, shadow) = (
                Region::of(buffer, &self.arguments.words),
                zeros.upload(context)?,
            );
            variables.push(variables::buffer(memory, &own, zeros.element.bytes));
            match buffer.form.writable {
                true => seeds.push((
                    shadow.clone(),
                    zeros.with_floats(std::iter::repeat(1.0)).upload(context)?,
                    zeros.element,
                )),
                false => inputs.push(declared.name.clone()),
            }
            shadows.push(shadow);
        }
        if seeds.is_empty() || inputs.is_empty() {
            return Ok(None);
        }
        let derivative = self
            .derivatives()?
            .get(&Differentiation::new(Mode::Reverse, variables));
        let launch = || {
            let mut arguments = Arguments::new();
            arguments.buffers.extend(&self.arguments.buffers);
            arguments.words.extend(&self.arguments.words);
            shadows
                .iter()
                .for_each(|it| it.pass_as_slice(&mut arguments, true));
            let mut launch = Launch::new(derivative, arguments);
            launch.extent.clone_from(&self.extent);
            launch.run(size, false)
        };
        let seed = || {
            seeds
                .iter()
                .try_for_each(|(to, ones, element)| super::transfer::assign(element, to, ones))
        };
        Ok(Some(WholeGradient {
            seed: Recording::capture(&AnyDevice(context), seed)?,
            launch: Recording::capture(&AnyDevice(context), launch)?,
            inputs,
        }))
    }
}
