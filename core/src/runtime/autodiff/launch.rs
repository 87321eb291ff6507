//! The derivative of one launch.

use gridlane_ir::autodiff::{Differentiation, Mode, Variable, derivative_type};
use gridlane_ir::ir::{Header, MemoryId};

use super::element::{Element, mismatch};
use super::region::Region;
use super::{invalid, variables};
use crate::lang::DeviceValue;
use crate::runtime::arguments::{Buffer, BufferForm};
use crate::runtime::definition::{Derivatives, Meaning};
use crate::runtime::{Arguments, Launch, WindowMut};
use crate::{Error, Result};

/// The derivatives that a launch is given.
#[derive(Default)]
pub(in crate::runtime) struct Shadows<'a> {
    /// Each with the name of its argument.
    names: Vec<(String, Mode)>,
    views: Arguments<'a>,
}

/// What a name stands for.
pub(super) enum Named {
    /// The buffer at this position, and its memory.
    Buffer(usize, MemoryId),
    /// These parameters.
    Value(std::ops::Range<usize>),
}

impl<'a> Launch<'a> {
    /// Makes this launch compute gradients too, by reverse mode. Call it for each output that has a
    /// gradient, and for each input whose gradient is wanted. The other arguments are constants.
    ///
    /// `name` is a parameter of the kernel, or a part of one such as `"grid.depth"`. An array's
    /// `gradient` lies in memory as that argument does. That of a value has one element.
    ///
    /// The launch adds to the gradient of what the kernel reads. It uses up the gradient of what the kernel
    /// overwrites, and leaves that of the earlier contents: zero, unless the kernel read them.
    pub fn gradient<T: DeviceValue, const N: usize>(
        self,
        name: &str,
        gradient: impl Into<WindowMut<'a, T, N>>,
    ) -> Self {
        self.shadow(name, Mode::Reverse, gradient.into())
    }

    /// Makes this launch compute a directional derivative too, by forward mode. It takes its arguments
    /// as [`gradient`](Self::gradient) does.
    ///
    /// The tangents of the inputs are the direction. Wherever the kernel writes a float, the launch writes
    /// its tangent.
    pub fn tangent<T: DeviceValue, const N: usize>(
        self,
        name: &str,
        tangent: impl Into<WindowMut<'a, T, N>>,
    ) -> Self {
        self.shadow(name, Mode::Forward, tangent.into())
    }

    fn shadow<T: DeviceValue, const N: usize>(
        mut self,
        name: &str,
        mode: Mode,
        window: WindowMut<'a, T, N>,
    ) -> Self {
        let shadows = self.shadows.get_or_insert_default();
        shadows.names.push((name.to_owned(), mode));
        shadows.views.push_view(window.0, true);
        self
    }

    /// Turns it into the launch of its kernel's derivative.
    #[cold]
    pub(in crate::runtime) fn differentiate(
        &mut self,
        shadows: &Shadows<'a>,
        rank: usize,
    ) -> Result<()> {
        let (header, mode) = (&self.lowered(rank)?.header, shadows.names[0].1);
        let refusal = |reason| {
            Error::InvalidArgument(format!(
                "in the derivative of kernel `{}`, {reason}",
                header.name
            ))
        };
        let own_buffers = self.arguments.buffers.len();
        let (mut variables, mut has_output) = (Vec::new(), false);
        for (at, ((name, own_mode), shadow)) in
            shadows.names.iter().zip(&shadows.views.buffers).enumerate()
        {
            if *own_mode != mode {
                return Err(refusal(
                    "one launch cannot have both gradients and tangents".to_owned(),
                ));
            }
            if shadows.names[..at]
                .iter()
                .any(|(earlier, _)| earlier == name)
            {
                return Err(refusal(format!("`{name}` is named twice")));
            }
            let named = find(header, own_buffers, name)?;
            let is_output =
                matches!(named, Named::Buffer(at, _) if self.arguments.buffers[at].form.writable);
            has_output |= is_output;
            let region = Region::of(shadow, &shadows.views.words);
            let element = Element::new(shadow.cells, region.element_bytes)?;
            let variable = self.variable(header, name, named, &region, &element)?;
            variables.push(
                variable.map_err(|reason| {
                    refusal(format!("`{name}` cannot have that array: {reason}"))
                })?,
            );

            let form = BufferForm {
                first_word: self.arguments.words.len() as u32,
                view_rank: 0,
                writable: is_output || mode == Mode::Reverse,
                ..shadow.form
            };
            self.arguments.buffers.push(Buffer { form, ..*shadow });
            self.arguments.words.push(region.span() as u64);
        }
        if !has_output {
            let reason = "no array that it writes is named, so every derivative would be zero";
            return Err(refusal(reason.to_owned()));
        }
        self.definition = self
            .derivatives()?
            .get(&Differentiation::new(mode, variables));
        Ok(())
    }

    pub(super) fn derivatives(&self) -> Result<&'a Derivatives> {
        match &self.definition.meaning {
            Meaning::Kernel(derivatives) => Ok(derivatives),
            Meaning::Copy | Meaning::Derivative => {
                invalid("this launch has no derivative".to_owned())
            }
        }
    }

    /// Describes an argument and its shadow, or says why they do not agree.
    fn variable(
        &self,
        header: &Header,
        name: &str,
        named: Named,
        shadow: &Region,
        element: &Element,
    ) -> Result<std::result::Result<Variable, String>> {
        Ok(match named {
            Named::Buffer(at, memory) => {
                let buffer = &self.arguments.buffers[at];
                let own = Region::of(buffer, &self.arguments.words);
                match mismatch(&Element::new(buffer.cells, own.element_bytes)?, element) {
                    Some(reason) => Err(reason.to_owned()),
                    None if !own.lies_like(shadow) => Err(format!(
                        "the two must lie alike in memory, but the extents and strides of the argument are {:?}, \
                         and those of its derivatives {:?}",
                        own.axes, shadow.axes
                    )),
                    None => Ok(variables::buffer(memory, &own, element.bytes)),
                }
            }
            Named::Value(params) => {
                let types = header.params[params.clone()]
                    .iter()
                    .map(|it| derivative_type(it.ty));
                if shadow.span() != 1 || !types.eq(element.types()) {
                    return Ok(Err(
                        "a value needs one element of its own type, with `f32` for a half"
                            .to_owned(),
                    ));
                }
                Ok(variables::value(name, params, element))
            }
        })
    }
}

/// The kernel's own `buffers` are its first. The rest hold a recording's variables.
pub(super) fn find(header: &Header, buffers: usize, name: &str) -> Result<Named> {
    let buffers = || header.buffers().take(buffers).enumerate();
    let values = || header.value_names.iter();
    let buffers_so_named = buffers().filter(|(_, (_, memory))| memory.name == name);
    let values_so_named = values().filter(|(own, _)| own == name);
    let mut found = buffers_so_named
        .map(|(at, (id, _))| Named::Buffer(at, id))
        .chain(values_so_named.map(|(_, params)| Named::Value(params.clone())));
    let kernel = &header.name;
    match (found.next(), found.next()) {
        (Some(named), None) => Ok(named),
        (Some(_), Some(_)) => invalid(format!(
            "kernel `{kernel}` has several arguments named `{name}`; rename one"
        )),
        (None, _) => {
            let names = buffers()
                .map(|(_, (_, memory))| &memory.name)
                .chain(values().map(|(name, _)| name));
            let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
            invalid(format!(
                "kernel `{kernel}` has no array or float named `{name}`; it has {}",
                names.join(", ")
            ))
        }
    }
}
