//! Chooses, and if need be builds, the variant of a kernel that a launch runs.
//!
//! 1. A [`Source`] is *specialised* for a workgroup and its constants, and simplified.
//! 2. The launch's sizes give its *facts*: which checks hold, and what fits in 32 bits.
//! 3. Each distinct set of facts is a *variant*. Sizes mostly share their facts, so a new size
//!    seldom compiles again.

mod explanation;
mod geometry;
mod memo;
mod source;
mod variant;

pub use explanation::Explanation;
pub use geometry::{Extent, Geometry, Groups};
pub use memo::Memo;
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
pub struct Variants<P>(Memo<Constants, Family<P>>);

struct Family<P> {
    specialised: Specialised,
    variants: Memo<Key, Variant<P>>,
}

struct Variant<P> {
    plan: Option<Plan>,
    program: Arc<P>,
}

impl<P> Default for Variants<P> {
    fn default() -> Self {
        Self(Memo::default())
    }
}

impl<P> Variants<P> {
    /// Finds the launch's variant, or hands a new one to `compile`. An empty range needs none.
    pub fn select(
        &self,
        source: &Source,
        info: &DeviceInfo,
        request: &Request,
        compile: impl FnOnce(Kernel) -> Result<P>,
    ) -> Result<(Geometry, Option<Arc<P>>)> {
        let groups = Groups::new(source.header(), &request.extent, info)?;
        let constants = constants(source, info, request, &groups);
        let family = self.0.get_or_make(&constants, || {
            Ok(Family {
                specialised: Specialised::new(source, constants.clone(), info)?,
                variants: Memo::default(),
            })
        })?;
        if groups.is_empty() {
            return Ok((Geometry::default(), None));
        }

        let key = family.specialised.key(source, info, request, &groups);
        let variant = family.variants.get_or_make(&key, || {
            let kernel = family.specialised.build(source, &key, info)?;
            Ok(Variant {
                plan: kernel.plan().cloned(),
                program: Arc::new(compile(kernel)?),
            })
        })?;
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
