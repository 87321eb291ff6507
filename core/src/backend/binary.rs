//! What a platform's compiler makes of a kernel.

/// Machine code, with what the compiler reported of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binary {
    /// A cubin, or an AMD code object.
    pub code: Vec<u8>,
    /// How many vector registers each thread uses.
    pub registers: Option<u32>,
    /// How many bytes each thread spills to memory for want of registers.
    pub spilled_bytes: Option<u32>,
}

impl Binary {
    /// For a back end.
    pub fn new(code: Vec<u8>, registers: Option<u32>, spilled_bytes: Option<u32>) -> Self {
        Self {
            code,
            registers,
            spilled_bytes,
        }
    }
}
