//! Arrays: their contents, copies and element types.

use super::numbers::Edges;
use super::prelude::*;

pub fn register(cases: &mut Registry) {
    macro_rules! element_types {
        ($($ty:ident)*) => {$(
            cases.add(concat!(stringify!($ty), "_elements"), every_length::<$ty>)
                .needs(<$ty>::FEATURE);
        )*};
    }
    element_types!(i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64);
    add!(cases:
        reused_memory_is_zeroed,
        write_and_read_into,
        fill_with_a_wide_element,
        copy_from_is_a_snapshot,
        reshape_keeps_the_order,
        empty_arrays,
        wrong_lengths_are_errors,
        neighbouring_bytes_are_kept,
        struct_elements,
        fields_are_written_alone,
        array_elements,
    );
}

/// Lengths around every width that a device might load and store at once.
fn every_length<T: Number>(device: &AnyDevice) -> Checked {
    #[kernel]
    fn increment<T: Number>(out: &mut [T], x: &[T]) {
        out[global_id()] = x[global_id()] + T::ONE;
    }
    for len in [1, 3, 25, 64, 1001] {
        let host: Vec<T> = (0..len).map(|i| (i * 7 % 101).cast_to()).collect();
        let (x, mut out) = (
            Array::from_slice(device, &host)?,
            Array::zeros(device, len)?,
        );
        elements(x.to_vec()?, host.iter().copied())?;
        increment(&mut out, &x).launch(len)?;
        elements(out.to_vec()?, host.iter().map(|&x| x + T::ONE))?;
        out.fill(T::MAX)?;
        elements(out.to_vec()?, vec![T::MAX; len])?;
    }
    Ok(())
}

fn reused_memory_is_zeroed(device: &AnyDevice) -> Checked {
    for len in [5, 4096, 100_003] {
        drop(Array::from_slice(device, &vec![0xFFu8; len])?);
        elements(Array::zeros(device, len)?.to_vec()?, vec![0u8; len])?;
    }
    Ok(())
}

fn write_and_read_into(device: &AnyDevice) -> Checked {
    let (host, mut array) = (integers(60, 1), Array::zeros(device, [3, 4, 5])?);
    array.write(&host)?;
    let mut read = vec![0; 60];
    array.read_into(&mut read)?;
    equal((array.shape(), array.len()), ([3, 4, 5], 60))?;
    elements(read, host)
}

fn fill_with_a_wide_element(device: &AnyDevice) -> Checked {
    let mut array = Array::zeros(device, 1001)?;
    array.fill([1u16, 2, 3])?;
    elements(array.to_vec()?, vec![[1, 2, 3]; 1001])
}

fn copy_from_is_a_snapshot(device: &AnyDevice) -> Checked {
    let host = integers(77, 2);
    let (mut source, mut copy) = (Array::from_slice(device, &host)?, Array::zeros(device, 77)?);
    copy.copy_from(&source)?;
    source.fill(0)?;
    elements(copy.to_vec()?, host)
}

fn reshape_keeps_the_order(device: &AnyDevice) -> Checked {
    let host = integers(24, 3);
    let array = Array::from_slice(device, &host)?.reshape([2, 3, 4])?;
    equal(array.shape(), [2, 3, 4])?;
    elements(array.to_vec()?, host)?;
    error(array.reshape([5, 5]), &["24"]).map(drop)
}

fn empty_arrays(device: &AnyDevice) -> Checked {
    #[kernel]
    fn measure(out: &mut [u32], slice: &[f32], view: &View<f32, 2>) {
        out[0] = slice.len() as u32 + 10 * view.shape()[0] as u32 + 100 * view.is_empty() as u32;
    }
    let (mut empty, flat) = (
        Array::from_slice(device, &[])?,
        Array::zeros(device, [4, 0])?,
    );
    empty.fill(1.0)?;
    elements(empty.to_vec()?, [])?;
    let mut out = Array::zeros(device, 1)?;
    measure(&mut out, &empty, &flat).launch(1)?;
    elements(out.to_vec()?, [140])
}

fn wrong_lengths_are_errors(device: &AnyDevice) -> Checked {
    let mut array = Array::from_slice(device, &[1, 2, 3])?;
    error(Array::from_shape(device, [2, 3], &[0u8; 5]), &["5"])?;
    error(array.write(&[0; 4]), &["3", "4"])?;
    error(array.read_into(&mut [0; 2]), &["3", "2"])?;
    error(array.copy_from(&Array::zeros(device, 7)?), &["3", "7"])?;
    elements(array.to_vec()?, [1, 2, 3])
}

fn neighbouring_bytes_are_kept(device: &AnyDevice) -> Checked {
    #[kernel]
    fn every_third(bytes: &mut [u8]) {
        bytes[3 * global_id() + 1] = global_id() as u8;
    }
    let mut bytes = Array::from_slice(device, &[0xAA; 3003])?;
    every_third(&mut bytes).launch(1001)?;
    elements(
        bytes.to_vec()?,
        (0..1001).flat_map(|i| [0xAA, i as u8, 0xAA]),
    )
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceType)]
struct Mixed {
    flags: [u8; 2],
    short: i16,
    weight: f32,
    inner: Pair,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceType)]
struct Pair(u64, [i32; 2]);

#[device]
fn mixed(i: usize) -> Mixed {
    let inner = Pair((i as u64) << 40, [-(i as i32), 3]);
    Mixed {
        inner,
        weight: i as f32 * 0.5,
        short: -(i as i16),
        flags: [i as u8, 7],
    }
}

fn struct_elements(device: &AnyDevice) -> Checked {
    #[kernel]
    fn reverse(out: &mut [Mixed], x: &[Mixed]) {
        let from = x[x.len() - 1 - global_id()];
        out[global_id()] = Mixed {
            short: mixed(global_id()).short,
            ..from
        };
    }
    let host: Vec<_> = (0..301).map(mixed).collect();
    let mut out = Array::zeros(device, 301)?;
    reverse(&mut out, &Array::from_slice(device, &host)?).launch(301)?;
    elements(
        out.to_vec()?,
        (0..301).map(|i| Mixed {
            short: mixed(i).short,
            ..mixed(300 - i)
        }),
    )
}

fn fields_are_written_alone(device: &AnyDevice) -> Checked {
    #[device]
    fn touch(value: &mut Mixed, i: usize) {
        value.flags[i % 2] ^= 0x80;
        value.inner.1[i / 2 % 2] *= 5;
    }
    #[kernel]
    fn touch_all(values: &mut [Mixed]) {
        touch(&mut values[global_id()], global_id());
    }
    let mut host: Vec<_> = (0..100).map(mixed).collect();
    let mut values = Array::from_slice(device, &host)?;
    touch_all(&mut values).launch(100)?;
    host.iter_mut()
        .enumerate()
        .for_each(|(i, value)| touch(value, i));
    elements(values.to_vec()?, host)
}

fn array_elements(device: &AnyDevice) -> Checked {
    #[kernel]
    fn rotate(pixels: &mut [[u8; 3]]) {
        let [r, g, b] = pixels[global_id()];
        pixels[global_id()] = [g, b, r];
    }
    let host: Vec<_> = noise(4)
        .take(333)
        .map(|bits| [0, 8, 16].map(|at| (bits >> at) as u8))
        .collect();
    let mut pixels = Array::from_slice(device, &host)?;
    rotate(&mut pixels).launch(333)?;
    elements(
        pixels.to_vec()?,
        host.into_iter().map(|[r, g, b]| [g, b, r]),
    )
}
