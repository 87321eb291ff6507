//! What a kernel sees.
