//! What a kernel sees: its types, and the functions that tell a work-item where it is.

use std::marker::PhantomData;

/// A type that arrays can hold and kernels can compute with.
pub trait DeviceType: bytemuck::Pod + Send + Sync {}

macro_rules! device_types {
    ($($type:ty)*) => { $(impl DeviceType for $type {})* };
}
device_types!(i8 i16 i32 i64 u8 u16 u32 u64 half::f16 half::bf16 f32 f64);

impl<T: DeviceType, const N: usize> DeviceType for [T; N] {}

/// What a kernel sees of an array, or of a strided window of one.
pub struct View<T, const N: usize>(PhantomData<T>);

/// A value that many work-items may update at once.
pub struct Atomic<T>(PhantomData<T>);
