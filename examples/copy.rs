//! The simplest kernel, and how to time one.
//!
//! `cargo run --example copy [-- LEN]`

use gridlane::prelude::*;

#[kernel]
fn copy<T: DeviceType>(to: &mut [T], from: &[T]) {
    let i = global_id();
    to[i] = from[i];
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let len = std::env::args()
        .nth(1)
        .map_or(Ok(1_000_000), |len| len.parse())?;
    let device = default_device()?;
    let data: Vec<f32> = (0..len).map(|i| i as f32).collect();
    let from = Array::from_slice(&device, &data)?;
    let mut to = Array::zeros(&device, len)?;

    // The first launch of a kernel compiles it, so it stays out of the time.
    copy(&mut to, &from).launch(len)?;
    let start = Event::now(&device)?;
    copy(&mut to, &from).launch(len)?;
    let time = Event::now(&device)?.elapsed_since(&start)?;

    assert_eq!(to.to_vec()?, data);
    println!("copied {len} numbers in {time:.1?} on {device}");
    Ok(())
}
