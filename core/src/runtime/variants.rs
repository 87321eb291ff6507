//! Finds the compiled variant of a kernel that a launch runs, or has it built.

use std::sync::{Arc, Mutex};

use gridlane_codegen::compile::{
    Generaliser, Geometry, Groups, Key, Request, Source, Specialised, constants,
};
use gridlane_codegen::gpu::Schedule;
use gridlane_ir::passes::specialise::Constants;
use gridlane_ir::stack;

use super::memo::Memo;
use crate::Result;
use crate::backend::stored::Inputs;
use crate::backend::{DeviceInfo, Kernel};
use crate::sync::lock;

/// The variants of one kernel on one device, each kept as a `P`.
pub struct Variants<P>(Memo<Constants, Family<P>>);

/// Which variants a launch will take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// Only the one for its own facts.
    Exact,
    /// Any that serves it, once the kernel has had its share of compiles.
    Serving,
}

struct Family<P> {
    specialised: Specialised,
    /// What each variant is stored under, with its key.
    inputs: Inputs,
    generaliser: Mutex<Generaliser>,
    variants: Memo<Key, Compiled<P>>,
}

struct Compiled<P> {
    schedule: Option<Schedule>,
    program: Arc<P>,
}

impl<P> Default for Variants<P> {
    fn default() -> Self {
        Self(Memo::default())
    }
}

impl<P: Send + Sync> Variants<P> {
    /// Finds the launch's variant, or hands a new one to `compile`. An empty range needs none.
    pub fn select(
        &self,
        source: &Source,
        info: &DeviceInfo,
        request: &Request,
        fit: Fit,
        compile: impl Fn(Kernel) -> Result<P> + Sync,
    ) -> Result<(Geometry, Option<Arc<P>>)> {
        let groups = Groups::new(source.header(), &request.extent, info)?;
        let constants = constants(source, info, request, &groups);
        let specialise = || stack::run(|| Family::new(source, constants.clone(), info));
        let family = self.0.get_or_make(&constants, specialise)?;
        if groups.is_empty() {
            return Ok((Geometry::default(), None));
        }

        let own = family.specialised.key(source, info, request, &groups);
        let key = family.key_for(&own, fit, info);
        let variant_for = |key| {
            let build = || stack::run(|| family.build(source, key, info, &compile));
            family.variants.get_or_make(key, build)
        };
        let variant = match variant_for(&key) {
            // More general code may exceed a limit, as when its checks need one more binding.
            Err(_) if key != own => variant_for(&own)?,
            outcome => outcome?,
        };
        Ok((
            Geometry::new(&groups, variant.schedule.as_ref(), info),
            Some(variant.program.clone()),
        ))
    }
}

impl<P> Family<P> {
    fn new(source: &Source, constants: Constants, info: &DeviceInfo) -> Result<Self> {
        let inputs = Inputs::of(source, info).and(&constants);
        let (specialised, inputs) = inputs.load_or_make(|| {
            tracing::debug!(kernel = source.header().name, "specialising a kernel");
            Specialised::new(source, constants, info)
        })?;
        Ok(Self {
            specialised,
            inputs,
            generaliser: Mutex::default(),
            variants: Memo::default(),
        })
    }

    fn key_for(&self, own: &Key, fit: Fit, info: &DeviceInfo) -> Key {
        let mut generaliser = lock(&self.generaliser);
        if fit == Fit::Exact {
            generaliser.pin(own);
        }
        generaliser.key_for(own, &self.specialised, info)
    }

    fn build(
        &self,
        source: &Source,
        key: &Key,
        info: &DeviceInfo,
        compile: impl Fn(Kernel) -> Result<P>,
    ) -> Result<Compiled<P>> {
        let optimise = || {
            tracing::debug!(kernel = source.header().name, "optimising a variant");
            self.specialised.build(source, key, info)
        };
        let (variant, inputs) = self.inputs.and(key).load_or_make(optimise)?;
        Ok(Compiled {
            schedule: variant.schedule().cloned(),
            program: Arc::new(compile(Kernel::stored(variant, inputs))?),
        })
    }
}
