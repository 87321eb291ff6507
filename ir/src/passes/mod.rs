//! Rewrites of the IR for any device. Each takes a valid kernel and gives a valid kernel that means
//! the same.

pub mod assume;
pub mod barriers;
pub mod cancel;
mod carried;
pub mod checks;
pub mod contract;
pub mod dead_code;
pub mod early_exit;
pub mod forward;
pub mod hoist_loads;
pub mod licm;
pub mod merge_arms;
pub mod narrow;
pub mod normalise;
pub mod pipeline;
pub mod promote;
pub mod promote_integers;
pub mod reroll;
pub mod rewrite;
pub mod scalarise;
pub mod simplify;
pub mod sink_loads;
pub mod specialise;
pub mod stacks;
pub mod tables;
mod thread_exits;
pub mod unroll;
pub mod zeroing;
