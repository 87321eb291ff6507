//! Borrowed, strided parts of arrays.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{self, Bound, RangeBounds};
use std::sync::Arc;

use super::allocation::{Allocation, Contents};
use super::array::{Array, check_len, check_size};
use super::elements;
use super::foreign::{Borrowed, BorrowedMut};
use crate::lang::DeviceValue;
use crate::{AnyDevice, Error, Result, Shape};

/// A range for each of `N` axes: one range, a tuple of ranges, or an array of ranges of one type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a range for each of {N} axes",
    note = "write `2..5` for one axis, and `(1..3, ..)` or `[1..3, 0..4]` for two"
)]
pub trait Ranges<const N: usize>: sealed::Sealed {
    #[doc(hidden)]
    fn bounds(&self) -> [(Bound<usize>, Bound<usize>); N];
}

mod sealed {
    pub trait Sealed {}
    impl<R, const N: usize> Sealed for [R; N] {}
}

fn bounds_of(range: &impl RangeBounds<usize>) -> (Bound<usize>, Bound<usize>) {
    (range.start_bound().cloned(), range.end_bound().cloned())
}

impl<R: RangeBounds<usize>, const N: usize> Ranges<N> for [R; N] {
    fn bounds(&self) -> [(Bound<usize>, Bound<usize>); N] {
        self.each_ref().map(bounds_of)
    }
}

macro_rules! single_ranges {
    ($($range:ty),*) => {$(
        impl sealed::Sealed for $range {}

        impl Ranges<1> for $range {
            fn bounds(&self) -> [(Bound<usize>, Bound<usize>); 1] {
                [bounds_of(self)]
            }
        }
    )*};
}

single_ranges!(
    ops::Range<usize>,
    ops::RangeInclusive<usize>,
    ops::RangeFrom<usize>
);
single_ranges!(
    ops::RangeTo<usize>,
    ops::RangeToInclusive<usize>,
    ops::RangeFull
);

macro_rules! tuple_ranges {
    ($rank:literal: $($range:ident $axis:tt),*) => {
        impl<$($range),*> sealed::Sealed for ($($range,)*) {}

        impl<$($range: RangeBounds<usize>),*> Ranges<$rank> for ($($range,)*) {
            fn bounds(&self) -> [(Bound<usize>, Bound<usize>); $rank] {
                [$(bounds_of(&self.$axis)),*]
            }
        }
    };
}

tuple_ranges!(2: A 0, B 1);
tuple_ranges!(3: A 0, B 1, C 2);
tuple_ranges!(4: A 0, B 1, C 2, D 3);
tuple_ranges!(5: A 0, B 1, C 2, D 3, E 4);
tuple_ranges!(6: A 0, B 1, C 2, D 3, E 4, F 5);

/// Where a window's elements are in their array, counted in elements.
#[derive(Clone, Copy)]
pub(crate) struct Layout<const N: usize> {
    pub offset: usize,
    pub shape: [usize; N],
    pub strides: [usize; N],
}

impl<const N: usize> Layout<N> {
    pub fn row_major(shape: [usize; N]) -> Self {
        Self {
            offset: 0,
            shape,
            strides: std::array::from_fn(|axis| shape[axis + 1..].iter().product()),
        }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// From the first element to just past the last.
    pub fn span(&self) -> usize {
        super::footprint::span(self.shape.into_iter().zip(self.strides))
    }

    /// How many elements, in row-major order, lie side by side at a time.
    fn run_len(&self) -> usize {
        let mut run = 1;
        for (&extent, stride) in self.shape.iter().zip(self.strides).rev() {
            if extent != 1 && stride != run {
                break;
            }
            run *= extent;
        }
        run.max(1)
    }

    pub fn is_contiguous(&self) -> bool {
        self.run_len() >= self.len()
    }

    /// The same elements in a shape of the same length, if strides can describe that.
    fn reshaped<const M: usize>(&self, shape: [usize; M]) -> Option<Layout<M>> {
        let mut new = Layout {
            offset: self.offset,
            ..Layout::row_major(shape)
        };
        if self.is_contiguous() {
            return Some(new);
        }
        let old = self.shape.into_iter().zip(self.strides).rev();
        let mut old = old.filter(|&(extent, _)| extent != 1);
        // The evenly spaced elements that the new axes have not yet taken.
        let (mut left, mut stride) = (1usize, 0);
        for axis in (0..M).rev() {
            while !left.is_multiple_of(shape[axis]) {
                let (extent, outer) = old.next()?;
                if left == 1 {
                    stride = outer;
                } else if outer != left * stride {
                    return None;
                }
                left *= extent;
            }
            new.strides[axis] = if shape[axis] == 1 { 0 } else { stride };
            (left, stride) = (left / shape[axis], stride * shape[axis]);
        }
        Some(new)
    }

    pub fn restrict(
        &mut self,
        axis: usize,
        (start, end): (Bound<usize>, Bound<usize>),
    ) -> Result<()> {
        let extent = self.shape[axis];
        let start = match start {
            Bound::Included(start) => start as u128,
            Bound::Excluded(before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match end {
            Bound::Included(last) => last as u128 + 1,
            Bound::Excluded(end) => end as u128,
            Bound::Unbounded => extent as u128,
        };
        if start > end || end > extent as u128 {
            let reason = format!(
                "the range {start}..{end} is not within axis {axis}, whose extent is {extent}"
            );
            return Err(Error::InvalidArgument(reason));
        }
        self.shape[axis] = (end - start) as usize;
        // An empty window must not point past its array.
        self.offset = if self.len() == 0 {
            0
        } else {
            self.offset + start as usize * self.strides[axis]
        };
        Ok(())
    }
}

/// A read-only part of an [`Array`]. A kernel takes it as `&View<T, N>`, or as `&[T]`
/// if it is contiguous.
#[derive(Clone, Copy)]
pub struct Window<'a, T, const N: usize = 1> {
    pub(crate) memory: &'a Arc<Allocation>,
    pub(crate) layout: Layout<N>,
    element: PhantomData<&'a T>,
}

impl<'a, T: DeviceValue, const N: usize> Window<'a, T, N> {
    pub(crate) fn new(memory: &'a Arc<Allocation>, layout: Layout<N>) -> Self {
        Self {
            memory,
            layout,
            element: PhantomData,
        }
    }

    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.layout.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that it is on.
    pub fn device(&self) -> AnyDevice {
        AnyDevice(self.memory.context)
    }

    /// How many elements lie between neighbours along each axis.
    pub fn strides(&self) -> [usize; N] {
        self.layout.strides
    }

    /// How many elements of its array lie before its first.
    pub fn offset(&self) -> usize {
        self.layout.offset
    }

    /// Whether its elements lie side by side, in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// The same elements, in row-major order, in another shape of the same length.
    ///
    /// It copies nothing. Any axis can be split, but neighbouring axes can be joined only if their
    /// elements are evenly spaced, as those of a contiguous window are.
    pub fn reshape<const M: usize>(&self, shape: impl Shape<M>) -> Result<Window<'a, T, M>> {
        let shape = shape.extents();
        check_len(&shape, self.len())?;
        check_size::<T>(&self.device(), &shape)?;
        let layout = self.layout.reshaped(shape).ok_or_else(|| {
            Error::InvalidArgument(format!(
                "only contiguous axes can be joined, but shape {shape:?} was asked of a window with \
                 shape {:?} and strides {:?}",
                self.layout.shape, self.layout.strides
            ))
        })?;
        Ok(Window::new(self.memory, layout))
    }

    /// A part of this part. See [`Array::slice`].
    pub fn slice(&self, ranges: impl Ranges<N>) -> Result<Self> {
        let mut layout = self.layout;
        for (axis, bounds) in ranges.bounds().into_iter().enumerate() {
            layout.restrict(axis, bounds)?;
        }
        Ok(Self::new(self.memory, layout))
    }

    /// The same elements with the axes in reverse order.
    pub fn t(&self) -> Self {
        let mut layout = self.layout;
        layout.shape.reverse();
        layout.strides.reverse();
        Self::new(self.memory, layout)
    }

    /// For those who hold these elements exclusively.
    pub(crate) fn split_at(
        &self,
        axis: usize,
        at: usize,
    ) -> Result<(WindowMut<'a, T, N>, WindowMut<'a, T, N>)> {
        if axis >= N {
            return Err(Error::InvalidArgument(format!(
                "there is no axis {axis}: the rank is {N}"
            )));
        }
        let (mut before, mut after) = (self.layout, self.layout);
        before.restrict(axis, bounds_of(&(..at)))?;
        after.restrict(axis, bounds_of(&(at..)))?;
        Ok((
            WindowMut(Self::new(self.memory, before)),
            WindowMut(Self::new(self.memory, after)),
        ))
    }

    /// See [`Array::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut data = elements::zeros(self.len()).or_else(|_| {
            // The device's memory may be the host's.
            self.memory.context.pool.free_idle(self.memory.context);
            elements::zeros(self.len())
        })?;
        self.read_into(&mut data)?;
        Ok(data)
    }

    /// See [`Array::read_into`].
    pub fn read_into(&self, data: &mut [T]) -> Result<()> {
        check_len(&self.layout.shape, data.len())?;
        if !self.layout.is_contiguous() {
            return super::strided::packed(self)?.read_into(data);
        }
        let offset = self.layout.offset * T::DEVICE_LAYOUT.size;
        // SAFETY: these are the window's own elements, which it has borrowed.
        elements::read(data, |bytes| unsafe { self.memory.read(offset, bytes) })
    }

    /// A copy of its elements on the same device. It is queued, and not waited for.
    pub fn to_array(&self) -> Result<Array<T, N>> {
        let array = Array::unwritten(&self.device(), self.shape())?;
        array.initialise(|array| super::copy::copy(array.view_mut(), *self, None))
    }
}

/// A writable part of an [`Array`]. A kernel takes it as `&mut View<T, N>`, or as
/// `&mut [T]` if it is contiguous.
pub struct WindowMut<'a, T, const N: usize = 1>(pub(crate) Window<'a, T, N>);

impl<T: DeviceValue, const N: usize> WindowMut<'_, T, N> {
    /// The extent of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.0.shape()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same elements, read-only.
    pub fn view(&self) -> Window<'_, T, N> {
        self.0
    }

    /// A read-only part of this part.
    pub fn slice(&self, ranges: impl Ranges<N>) -> Result<Window<'_, T, N>> {
        self.0.slice(ranges)
    }

    /// A writable part of this part.
    pub fn slice_mut(&mut self, ranges: impl Ranges<N>) -> Result<WindowMut<'_, T, N>> {
        self.0.slice(ranges).map(WindowMut)
    }

    /// See [`Window::reshape`].
    pub fn reshape<const M: usize>(&mut self, shape: impl Shape<M>) -> Result<WindowMut<'_, T, M>> {
        self.0.reshape(shape).map(WindowMut)
    }

    /// The same elements, read-only, with the axes in reverse order.
    pub fn t(&self) -> Window<'_, T, N> {
        self.0.t()
    }

    /// See [`Array::split_at_mut`].
    pub fn split_at_mut(
        &mut self,
        axis: usize,
        at: usize,
    ) -> Result<(WindowMut<'_, T, N>, WindowMut<'_, T, N>)> {
        self.0.split_at(axis, at)
    }

    /// See [`Array::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.0.to_vec()
    }

    /// Replaces the elements with `data`, which is in row-major order and has the same length.
    pub fn write(&mut self, data: &[T]) -> Result<()> {
        let Window { memory, layout, .. } = self.0;
        check_len(&layout.shape, data.len())?;
        if data.len() * T::DEVICE_LAYOUT.size == 0 {
            return Ok(());
        }
        if !layout.is_contiguous() {
            let packed = Array::from_shape(&self.0.device(), layout.shape, data)?;
            return super::strided::copy(self, packed.view(), None);
        }
        let (offset, bytes) = (
            layout.offset * T::DEVICE_LAYOUT.size,
            elements::bytes(data)?,
        );
        // SAFETY: these are the window's own elements, which it has borrowed exclusively.
        unsafe { memory.write(offset, bytes.len(), Contents::Host(&bytes), None) }
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let Window { memory, layout, .. } = self.0;
        let bytes = layout.len() * T::DEVICE_LAYOUT.size;
        if bytes == 0 {
            return Ok(());
        }
        if layout.is_contiguous() && elements::bytes(&[value])?.iter().all(|&byte| byte == 0) {
            let offset = layout.offset * T::DEVICE_LAYOUT.size;
            // SAFETY: as in `write`.
            return unsafe { memory.write(offset, bytes, Contents::Zeros, None) };
        }
        let one = Array::from_slice(&self.0.device(), &[value])?;
        let repeated = Layout {
            offset: 0,
            shape: layout.shape,
            strides: [0; N],
        };
        super::strided::copy(self, Window::new(&one.memory, repeated), None)
    }
}

/// Lets a function take `impl Into<Window>` or `impl Into<WindowMut>`, and accept what a kernel does.
macro_rules! conversions {
    ($($from:ty => $to:ident: |$this:ident| $window:expr,)*) => {$(
        impl<'a, T: DeviceValue, const N: usize> From<$from> for $to<'a, T, N> {
            fn from($this: $from) -> Self {
                $window
            }
        }
    )*};
}

conversions! {
    &'a Array<T, N> => Window: |array| array.view(),
    &'a mut Array<T, N> => Window: |array| Array::view(array),
    &Window<'a, T, N> => Window: |window| *window,
    &'a WindowMut<'_, T, N> => Window: |window| window.0,
    &'a Borrowed<'_, T, N> => Window: |array| array.view(),
    &'a BorrowedMut<'_, T, N> => Window: |array| array.view(),
    &'a mut BorrowedMut<'_, T, N> => WindowMut: |array| array.view_mut(),
    &'a mut Array<T, N> => WindowMut: |array| array.view_mut(),
    &'a mut WindowMut<'_, T, N> => WindowMut: |window| WindowMut(window.0),
}

impl<T, const N: usize> fmt::Debug for Window<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Layout {
            offset,
            shape,
            strides,
        } = &self.layout;
        f.debug_struct("Window")
            .field("offset", offset)
            .field("shape", shape)
            .field("strides", strides)
            .finish()
    }
}

impl<T, const N: usize> fmt::Debug for WindowMut<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WindowMut").field(&self.0).finish()
    }
}
