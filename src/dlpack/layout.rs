//! Checks another library's shape and strides.

/// It counts elements.
pub struct Layout<const N: usize> {
    pub shape: [usize; N],
    pub strides: [usize; N],
    /// From the first element to just past the last.
    pub span: usize,
}

impl<const N: usize> Layout<N> {
    /// DLPack's own checks have seen that no extent is negative, and that their product fits.
    pub fn new(shape: &[i64], strides: &[i64]) -> Result<Self, String> {
        const { assert!(N > 0 && N <= 6, "an array has 1 to 6 axes") };
        if shape.len() != N {
            return Err(format!("its shape {shape:?} is not of rank {N}"));
        }
        let is_empty = shape.contains(&0);
        let mut layout = Self {
            shape: std::array::from_fn(|axis| shape[axis] as usize),
            strides: [0; N],
            span: usize::from(!is_empty),
        };
        // A stride that leads to no other element may be anything.
        for axis in (0..N).filter(|&axis| !is_empty && shape[axis] > 1) {
            let stride = usize::try_from(strides[axis])
                .map_err(|_| format!("its strides {strides:?} run backwards; pass a copy"))?;
            let reach = stride.checked_mul(layout.shape[axis] - 1);
            let span = reach.and_then(|reach| reach.checked_add(layout.span));
            layout.span = span.ok_or_else(|| format!("its strides {strides:?} overflow"))?;
            layout.strides[axis] = stride;
        }
        Ok(layout)
    }

    pub fn may_overlap(&self) -> bool {
        gridlane_core::runtime::may_overlap(self.shape.into_iter().zip(self.strides))
    }
}
