//! Chooses, and if need be builds, the variant of a kernel that a launch runs.
//!
//! 1. A [`Source`] is *specialised* for a workgroup and its constants, and simplified.
//! 2. The launch's sizes give its *facts*: which checks hold, and what fits in 32 bits.
//! 3. Each distinct set of facts is a *variant*. Sizes mostly share their facts, so a new size
//!    seldom compiles again.

mod explanation;
mod geometry;
mod source;
mod variant;

pub use explanation::Explanation;
pub use geometry::{Extent, Geometry, Groups};
pub use source::Source;

use std::sync::Arc;

use crate::Result;
use crate::backend::{DeviceInfo, Kernel};
use crate::gpu::Plan;
use crate::ir::Role;
use crate::passes::specialise::Constants;
use variant::{Key, Specialised};

/// The widest access that a GPU makes.
pub const VECTOR_BYTES: u64 = 16;

/// Whether a buffer that starts this far into its memory suits the widest access.
pub fn is_aligned(offset: usize) -> bool {
    (offset as u64).is_multiple_of(VECTOR_BYTES)
}

/// What the compiler may know of a launch.
pub struct Request {
    pub extent: Extent,
    /// One for each of the kernel's parameters.
    pub words: Vec<u64>,
    /// How many bytes each buffer reaches over.
    pub spans: Vec<u64>,
    /// Whether every buffer [is aligned](is_aligned).
    pub aligned: bool,
}

/// The variants of one kernel on one device, each kept as a `P`.
pub struct Variants<P>(Vec<Family<P>>);

struct Family<P> {
    specialised: Specialised,
    variants: Vec<Variant<P>>,
}

struct Variant<P> {
    key: Key,
    plan: Option<Plan>,
    program: Arc<P>,
}

impl<P> Default for Variants<P> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<P> Variants<P> {
    /// Finds the launch's variant, or hands a new one to `compile`. An empty range needs none.
    pub fn select(
        &mut self,
        source: &Source,
        info: &DeviceInfo,
        request: &Request,
        compile: impl FnOnce(Kernel) -> Result<P>,
    ) -> Result<(Geometry, Option<Arc<P>>)> {
        let groups = Groups::new(source.header(), &request.extent, info)?;
        let constants = constants(source, info, request, &groups);
        let known = self
            .0
            .iter()
            .position(|family| family.specialised.constants == constants);
        if known.is_none() {
            self.0.push(Family {
                specialised: Specialised::new(source, constants, info)?,
                variants: Vec::new(),
            });
        }
        let position = known.unwrap_or(self.0.len() - 1);
        let Family {
            specialised,
            variants,
        } = &mut self.0[position];
        if groups.is_empty() {
            return Ok((Geometry::default(), None));
        }

        let key = specialised.key(source, info, request, &groups);
        let known = variants.iter().position(|variant| variant.key == key);
        if known.is_none() {
            let kernel = specialised.build(source, &key, info)?;
            variants.push(Variant {
                key,
                plan: kernel.plan().cloned(),
                program: Arc::new(compile(kernel)?),
            });
        }
        let variant = &variants[known.unwrap_or(variants.len() - 1)];

        Ok((
            Geometry::new(&groups, variant.plan.as_ref(), info),
            Some(variant.program.clone()),
        ))
    }
}

/// Builds a launch's variant, and keeps nothing.
pub fn build(source: &Source, info: &DeviceInfo, request: &Request) -> Result<Kernel> {
    let groups = Groups::new(source.header(), &request.extent, info)?;
    if groups.is_empty() {
        return Err(crate::Error::InvalidArgument(
            "an empty range runs no code".to_owned(),
        ));
    }
    let specialised = Specialised::new(source, constants(source, info, request, &groups), info)?;
    specialised.build(
        source,
        &specialised.key(source, info, request, &groups),
        info,
    )
}

fn constants(source: &Source, info: &DeviceInfo, request: &Request, groups: &Groups) -> Constants {
    Constants {
        workgroup: groups.workgroup.clone(),
        subgroup_size: info.subgroup_size,
        params: fixed_params(source, &request.words),
    }
}

/// The `#[constant]` parameters, and each view's last stride that is 1.
fn fixed_params(source: &Source, words: &[u64]) -> Vec<Option<u64>> {
    let params = &source.header().params;
    let later_strides = |index: usize| {
        (index + 1..params.len()).take_while(|&later| params[later].role == Role::Stride)
    };
    let is_fixed = |index: usize| match params[index].role {
        Role::Constant => true,
        Role::Stride => words[index] == 1 && later_strides(index).all(|later| words[later] != 1),
        Role::Scalar | Role::Extent => false,
    };
    (0..params.len())
        .map(|index| is_fixed(index).then_some(words[index]))
        .collect()
}
