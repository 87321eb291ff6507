//! Counts the bytes of a file, first within each workgroup, and draws the commonest letters.
//!
//! `cargo run --example histogram [-- FILE]`

use std::error::Error;

use gridlane::prelude::*;

const BINS: usize = 256;

/// With `whole_groups`, the last group has an item for every bin, however few bytes are left.
#[kernel(workgroup = BINS, whole_groups)]
fn histogram(counts: &[Atomic<u32>], bytes: &[u8]) {
    let in_group = shared::<Atomic<u32>, _>(BINS);
    if global_id() < bytes.len() {
        in_group[bytes[global_id()] as usize].fetch_add(1);
    }
    barrier();
    let count = in_group[local_id()].load();
    if count > 0 {
        counts[local_id()].fetch_add(count);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let text = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(path)?,
        None => include_bytes!("histogram.rs").to_vec(),
    };
    let device = default_device()?;
    let mut counts = Array::zeros(&device, BINS)?;

    histogram(&mut counts, &Array::from_slice(&device, &text)?).launch(text.len())?;

    let (counts, mut expected) = (counts.to_vec()?, [0; BINS]);
    text.iter().for_each(|&byte| expected[byte as usize] += 1);
    assert_eq!(counts, expected);

    println!("counted {} bytes on {device}", text.len());
    let mut letters: Vec<_> = ('a'..='z').map(|c| (counts[c as usize], c)).collect();
    letters.sort_by(|a, b| b.cmp(a));
    for &(count, letter) in &letters[..10] {
        let width = 50 * count as usize / letters[0].0.max(1) as usize;
        println!("{letter} {count:8} {}", "#".repeat(width));
    }
    Ok(())
}
