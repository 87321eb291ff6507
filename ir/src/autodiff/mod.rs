//! Automatic differentiation of kernels, in forward and in reverse mode.
//!
//! The derivative of a kernel is another kernel, which does all that the first does and moves
//! derivatives too. It is made before any check is proven, so the optimiser, the race checker and every
//! back end take it as they would a user's.
//!
//! A memory that holds floats with derivatives has a *shadow*, in which each derivative has the index
//! of its float. The derivative of a half is an `f32`.
//!
//! What has no known derivative is refused, if the result depends on it.

mod activity;
mod dependences;
mod flows;
mod forward;
mod functions;
mod graph;
mod halves;
mod partials;
mod reverse;
mod shadows;

pub use dependences::{Dependences, Scalars};
#[doc(hidden)]
pub use flows::Flows;
pub use functions::{Application, expand_applications, remove_linearisations};

use self::activity::Activity;
use self::shadows::Shadows;
use crate::Result;
use crate::ir::*;
use crate::passes::simplify::simplify;

/// Which way derivatives flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// With the values: *tangents* go from inputs to outputs.
    Forward,
    /// Against them: *adjoints* go from outputs to inputs.
    Reverse,
}

/// An argument whose derivatives a launch passes, as one more slice after the kernel's own buffers.
#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    /// A buffer. Its shadow has the same layout.
    Buffer {
        /// Its memory.
        memory: MemoryId,
        /// The size of an element of the shadow: the buffer's own, or twice that if it holds halves.
        element_bytes: u64,
        /// Whether two positions of a view may be one element, as along an axis that is broadcast.
        may_overlap: bool,
    },
    /// A value that is passed by value. Its shadow has one element.
    Value {
        /// The user's name for it.
        name: String,
        /// The size of that element.
        element_bytes: u64,
        /// Each float's parameter, with the offset of its derivative in bytes.
        params: Vec<(usize, u64)>,
    },
}

/// A derivative to be made.
#[derive(Clone, Debug, PartialEq)]
pub struct Differentiation {
    /// The mode.
    pub mode: Mode,
    /// The arguments that have derivatives. The others are constants.
    pub variables: Vec<Variable>,
    /// The length of a tape, for a kernel that states none.
    pub tape: Option<u32>,
}

impl Differentiation {
    /// One with tapes of the default length.
    pub fn new(mode: Mode, variables: Vec<Variable>) -> Self {
        Self {
            mode,
            variables,
            tape: None,
        }
    }
}

/// Differentiates a kernel.
pub fn differentiate(kernel: &Kernel, what: &Differentiation) -> Result<Kernel> {
    let mut derivative = derive(kernel, what, Order::Last)?;
    let suffix = match what.mode {
        Mode::Forward => " (tangent)",
        Mode::Reverse => " (gradient)",
    };
    derivative.header.name += suffix;
    Ok(derivative)
}

/// Whether a derivative may itself be differentiated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Inner,
    Last,
}

fn derive(kernel: &Kernel, what: &Differentiation, order: Order) -> Result<Kernel> {
    let kernel = prepare(kernel);
    match what.mode {
        Mode::Forward => {
            let activity = Activity::new(&kernel, &what.variables)?;
            let mut b = Builder::folding(kernel.header.clone());
            let shadows = Shadows::declare(&mut b, &activity, what);
            Ok(forward::write(&kernel, b, &activity, &shadows))
        }
        Mode::Reverse => reverse::differentiate(&kernel, what, order),
    }
}

/// Unrolled loops and local arrays in registers need no tape.
fn prepare(kernel: &Kernel) -> Kernel {
    let mut kernel = halves::recover_arithmetic(&simplify(kernel));
    crate::passes::dead_code::remove(&mut kernel);
    kernel
}

/// The type of the derivatives of a float.
pub fn derivative_type(ty: Type) -> Type {
    if ty.is_half() { Type::F32 } else { ty }
}
