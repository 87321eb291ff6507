//! Loop unrolling: in full, in part, and with the inner loops jammed together.

mod full;
mod jam;
mod lockstep;
mod main_loop;
mod partial;

pub use full::{Trips, unroll_fully};
pub use jam::{can_jam, unroll_and_jam};
pub use lockstep::Lockstep;
pub use main_loop::{MainLoop, trips_below};
pub use partial::{unroll_finally, unroll_partly};
