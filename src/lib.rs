//! Write a kernel once in safe Rust; run it on the CPU and on GPUs.
