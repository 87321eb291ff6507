//! Copies to and from the ndarray crate's arrays.

use ndarray::{ArrayRef, Dim, Dimension, IntoDimension};

use crate::lang::DeviceType;
use crate::{Array, Device, Error, Result};

/// Adds conversions to [`Array`], whose rank becomes ndarray's.
///
/// ```
/// use gridlane::prelude::*;
///
/// let host = ndarray::array![[1, 2, 3], [4, 5, 6]];
/// let array = Array::from_ndarray(&CpuDevice::new(), &host.t())?;
/// assert_eq!(array.shape(), [3, 2]);
/// assert_eq!(array.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// assert_eq!(array.to_ndarray()?, host.t());
/// # Ok::<(), gridlane::Error>(())
/// ```
pub trait Ndarray<T, const N: usize>: sealed::Sealed + Sized {
    /// A copy of `data`, whatever its strides, on the device.
    fn from_ndarray(
        device: &(impl Device + ?Sized),
        data: &ArrayRef<T, Dim<[usize; N]>>,
    ) -> Result<Self>;

    /// As [`Array::to_vec`], with the shape.
    fn to_ndarray(&self) -> Result<ndarray::Array<T, Dim<[usize; N]>>>;
}

mod sealed {
    pub trait Sealed {}
    impl<T, const N: usize> Sealed for crate::Array<T, N> {}
}

impl<T: DeviceType, const N: usize> Ndarray<T, N> for Array<T, N>
where
    Dim<[usize; N]>: Dimension,
    [usize; N]: IntoDimension<Dim = Dim<[usize; N]>>,
{
    fn from_ndarray(
        device: &(impl Device + ?Sized),
        data: &ArrayRef<T, Dim<[usize; N]>>,
    ) -> Result<Self> {
        let shape: [usize; N] = std::array::from_fn(|axis| data.shape()[axis]);
        match data.as_slice() {
            Some(row_major) => Self::from_shape(device, shape, row_major),
            None => Self::from_shape(device, shape, &data.iter().copied().collect::<Vec<_>>()),
        }
    }

    fn to_ndarray(&self) -> Result<ndarray::Array<T, Dim<[usize; N]>>> {
        ndarray::Array::from_shape_vec(self.shape(), self.to_vec()?)
            .map_err(|why| Error::InvalidArgument(format!("ndarray cannot hold {self:?}: {why}")))
    }
}
