//! The kernels, in a folder for each set.

#![allow(
    clippy::excessive_precision,
    clippy::manual_memcpy,
    clippy::needless_range_loop,
    clippy::too_many_arguments,
    reason = "the kernels stay as they were written"
)]

mod applied;
mod corpus;
mod engineering;
mod first;
mod numerics;
mod prelude;
mod programs;
mod sciences;
mod systems;
