//! The derivative of each kind of step.

use std::collections::BTreeMap;
use std::sync::Arc;

use gridlane_ir::autodiff::{Differentiation, Mode};

use super::activity::Activity;
use super::element::Element;
use super::multilinear::Product;
use super::region::Region;
use super::steps::{Kind, Part, Step};
use super::{invalid, transfer, variables};
use crate::runtime::allocation::{Allocation, Contents};
use crate::runtime::arguments::VariableArgument;
use crate::runtime::commands::Call;
use crate::runtime::definition::Derivatives;
use crate::runtime::window::Layout;
use crate::runtime::{Arguments, Launch, Window};
use crate::{Error, Result, probe};

pub(super) struct Rules<'a> {
    pub mode: Mode,
    pub tape: Option<u32>,
    pub activity: &'a Activity,
    /// By the places of their memories among the uses.
    pub shadows: &'a BTreeMap<usize, Arc<Allocation>>,
}

impl Rules<'_> {
    /// Moves a step's derivatives. Says whether that has done the step's own work too.
    pub fn apply(&self, step: &Step<'_>) -> Result<bool> {
        let variables = self.activity.variables(step);
        if variables.is_empty() {
            return Ok(false);
        }
        match step.kind {
            Kind::Copy => self.copy(&step.operands).map(|()| false),
            Kind::Product(product) => self.product(product, &step.operands).map(|()| false),
            Kind::Launch(call, derivatives, _) => self
                .launch(step, call, derivatives, &variables)
                .map(|()| true),
            Kind::Derivative(call) => invalid(format!(
                "derivatives pass through kernel `{}`, which is a derivative and has none itself",
                call.prepared.site().header.name
            )),
        }
    }

    /// A part's shadow, and the shortest element of that.
    fn shadow(&self, part: &Part) -> Option<(Region, Element)> {
        let (own, mut region) = (
            self.activity.elements.get(&part.memory)?,
            part.region.clone(),
        );
        if part.element.is_none() {
            region = Region::contiguous(&region.memory, region.offset, own.bytes, region.span());
        }
        Some((
            region.scaled(&self.shadows[&part.memory], own.scale()),
            own.shadow()?,
        ))
    }

    fn copy(&self, parts: &[Part]) -> Result<()> {
        let Some((to, element)) = self.shadow(&parts[0]) else {
            return Ok(());
        };
        match (parts.get(1).and_then(|it| self.shadow(it)), self.mode) {
            (None, _) => transfer::clear(&element, &to),
            (Some((from, _)), Mode::Forward) => transfer::assign(&element, &to, &from),
            (Some((from, _)), Mode::Reverse) => transfer::drain(&element, &from, &to),
        }
    }

    fn product(&self, product: &Product, parts: &[Part]) -> Result<()> {
        let Some((out, element)) = self.shadow(&parts[0]) else {
            return Ok(());
        };
        if out.element_bytes != parts[0].region.element_bytes {
            return invalid(
                "derivatives pass through a product of halves, which has none; multiply in `f32`"
                    .to_owned(),
            );
        }
        // The output may be a factor, so every term is computed before any shadow changes.
        let mut terms = Vec::new();
        for (factor, part) in parts[1..].iter().enumerate() {
            let Some((shadow, _)) = self.shadow(part) else {
                continue;
            };
            let (to, from, transpose) = match self.mode {
                Mode::Forward => (out.clone(), &shadow, None),
                Mode::Reverse => (shadow.clone(), &out, Some(factor)),
            };
            let mut factors: Vec<&Region> = parts[1..].iter().map(|it| &it.region).collect();
            factors[factor] = from;
            terms.push(((product.rule)(&to, transpose, &factors)?, to));
        }
        transfer::clear(&element, &out)?;
        terms
            .iter()
            .try_for_each(|(term, to)| transfer::drain(&element, to, term))
    }

    fn launch(
        &self,
        step: &Step<'_>,
        call: &Call,
        derivatives: &Derivatives,
        active: &[usize],
    ) -> Result<()> {
        let header = &call.prepared.site().header;
        if let Some(loc) = step
            .dependences()
            .and_then(|it| it.racing_atomic)
            .filter(|_| self.mode == Mode::Reverse)
        {
            let reason = "it cannot be differentiated in a recording: the old value of this atomic would differ on the \
                          way back. Find the positions in one launch, and move the floats in another";
            return Err(Error::refused(&header.name, loc, reason.to_owned()));
        }
        let (mut variables, mut shadows, mut stand_ins) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (memory, _)) in header
            .buffers()
            .enumerate()
            .filter(|(at, _)| active.contains(at))
        {
            let part = &step.operands[at];
            let Some((shadow, element)) = self.shadow(part) else {
                continue;
            };
            variables.push(variables::buffer(memory, &shadow, shadow.element_bytes));
            // A kernel takes the arrays that it writes to be apart, and reverse mode writes every shadow.
            let is_same = |&other: &usize| {
                other < at
                    && !step.operands[other].is_writable
                    && step.operands[other].memory == part.memory
            };
            if self.mode == Mode::Reverse && !part.is_writable && active.iter().any(is_same) {
                let stand_in = zeros_like(&shadow)?;
                stand_ins.push((element, shadow.flat(), stand_in.clone()));
                shadows.push((stand_in, true));
            } else {
                shadows.push((shadow, part.is_writable || self.mode == Mode::Reverse));
            }
        }

        let mut arguments = own_arguments(step, call);
        shadows
            .iter()
            .for_each(|(shadow, is_written)| shadow.pass_as_slice(&mut arguments, *is_written));
        let mut launch = Launch::new(
            derivatives.get(&Differentiation {
                mode: self.mode,
                tape: self.tape,
                variables,
            }),
            arguments,
        );
        let (extent, _scope) = (
            call.prepared.extent(),
            probe::LibraryScope::resume(call.within),
        );
        launch.extent.workgroup.clone_from(&extent.workgroup);
        launch.run(
            &extent
                .size
                .iter()
                .map(|&it| it as usize)
                .collect::<Vec<_>>(),
            extent.counts_groups,
        )?;
        stand_ins
            .iter()
            .try_for_each(|(element, shadow, stand_in)| transfer::drain(element, shadow, stand_in))
    }
}

/// A recorded launch's arguments, as they were before the variables' contents were added.
fn own_arguments<'a>(step: &'a Step<'_>, call: &Call) -> Arguments<'a> {
    let (mut arguments, count) = (Arguments::new(), call.variables.len());
    let (own, contents) = step.operands.split_at(step.operands.len() - count);
    arguments
        .words
        .extend(&call.words[..call.words.len() - count]);
    for (part, operand) in own.iter().zip(&call.operands) {
        arguments
            .buffers
            .push(operand.in_memory(&part.region.memory));
    }
    for (part, words) in contents.iter().zip(call.variables.iter().cloned()) {
        let contents = Window::new(&part.region.memory, Layout::row_major([words.len()]));
        arguments
            .variables
            .push(VariableArgument { words, contents });
    }
    arguments
}

/// New zeros for all of a region's span.
fn zeros_like(region: &Region) -> Result<Region> {
    let bytes = region.span() * region.element_bytes;
    let memory = Allocation::new(region.memory.context, bytes)?;
    // SAFETY: the memory is new, and of that size.
    unsafe { memory.write(0, bytes, Contents::Zeros, None) }?;
    Ok(Region::contiguous(&memory, 0, region.element_bytes, bytes))
}
