//! Chooses, and if need be builds, the variant of a kernel that a launch runs.
//!
//! 1. A [`Source`] is *specialised* for a workgroup and its constants, and simplified.
//! 2. The launch's sizes give its *facts*: which checks hold, and what fits in 32 bits.
//! 3. The facts are the [`Key`] of a *variant*. Sizes mostly share their facts, and the [`Generaliser`]
//!    bounds the number of variants where they do not.

mod classes;
mod explanation;
mod generalise;
mod geometry;
mod guards;
mod key;
pub mod pipeline;
mod source;
mod specialised;
mod variables;
mod variant;

pub use explanation::Explanation;
pub use generalise::Generaliser;
pub use geometry::{Extent, Geometry, Groups};
pub use key::Key;
pub use source::Source;
pub use specialised::Specialised;
pub use variables::load_variables;
pub use variant::Variant;

use gridlane_ir::ir::Role;
use gridlane_ir::passes::specialise::Constants;
use gridlane_ir::target::{DeviceInfo, Strategy, VECTOR_BYTES};
use gridlane_ir::{Error, Result, stack};

use crate::gpu::Schedule;
use crate::schedule::Estimate;

/// Whether a buffer that starts this far into its memory suits the widest access.
pub fn is_aligned(offset: usize) -> bool {
    (offset as u64).is_multiple_of(VECTOR_BYTES)
}

/// What the compiler may know of a launch.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    pub extent: Extent,
    /// One for each of the kernel's parameters.
    pub words: Vec<u64>,
    /// How many bytes each buffer reaches over.
    pub spans: Vec<u64>,
    /// Whether every buffer [is aligned](is_aligned).
    pub aligned: bool,
    /// Whether each buffer may be in memory that the host maps, such as pinned or unified memory.
    pub mapped: Vec<bool>,
}

/// Builds a launch's variant, and keeps nothing.
pub fn build(source: &Source, info: &DeviceInfo, request: &Request) -> Result<Variant> {
    let (specialised, key) = specialise(source, info, request)?;
    specialised.build(source, &key, info)
}

/// The schedules that are considered for a launch, the chosen one first and the rest by the cost
/// model's estimates. There are none unless the device is a GPU.
pub fn schedules(
    source: &Source,
    info: &DeviceInfo,
    request: &Request,
) -> Result<Vec<(Schedule, Estimate)>> {
    if info.strategy != Strategy::Gpu || request.extent.size.contains(&0) {
        return Ok(Vec::new());
    }
    stack::run(|| {
        let (specialised, key) = specialise(source, info, request)?;
        Ok(specialised.schedules(&key, info))
    })
}

fn specialise(source: &Source, info: &DeviceInfo, request: &Request) -> Result<(Specialised, Key)> {
    let groups = Groups::new(source.header(), &request.extent, info)?;
    if groups.is_empty() {
        return Err(Error::InvalidArgument(
            "an empty range runs no code".to_owned(),
        ));
    }
    let constants = constants(source, info, request, &groups);
    let specialised = Specialised::new(source, constants, info)?;
    let key = specialised.key(source, info, request, &groups);
    Ok((specialised, key))
}

/// What a launch's family of variants is specialised for.
pub fn constants(
    source: &Source,
    info: &DeviceInfo,
    request: &Request,
    groups: &Groups,
) -> Constants {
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
