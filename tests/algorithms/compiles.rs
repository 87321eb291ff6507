//! Products and attention settle on a few kernels, however many shapes they meet.

use std::sync::mpsc;

use gridlane::algorithms::{Attention, attention, matmul};
use gridlane_conformance::{Double, Idle};

use super::*;

/// How many kernels a GPU like an H200 compiles for 1,000 calls. Each call gets a source of random
/// sizes, from 1 to the greatest that it asks for. None of the kernels may keep a check.
fn compiles(
    label: &str,
    call: impl Fn(&AnyDevice, &mut dyn FnMut(usize) -> usize) -> Result<()>,
) -> usize {
    let [mut info, ..] = crate::model::gpus();
    // Nothing of an interpreter's comes from the disk cache.
    info.kind = DeviceKind::Interpreter;
    let (sender, kernels) = mpsc::channel();
    let device = Double::new(&Idle::new(info), label).watching(move |kernel| {
        sender
            .send(kernel.explanation().remaining_checks())
            .unwrap();
        Ok(())
    });
    let mut bits = noise(usize::MAX, 1);
    let mut size = |most| 1 + bits.next().unwrap() as usize % most;
    (0..1000).for_each(|_| call(&device.to_any(), &mut size).unwrap());
    let checks: Vec<_> = kernels.try_iter().collect();
    assert!(checks.iter().all(Vec::is_empty), "{checks:?}");
    checks.len()
}

fn compiles_of_products<T: Float>() -> usize {
    compiles(std::any::type_name::<T>(), |device, size| {
        // Small extents are as likely as large ones.
        let [m, n, k] = [(); 3].map(|()| {
            let most = 8 << size(10);
            size(most)
        });
        let [mut c, a, b] = [[m, n], [m, k], [k, n]].map(|it| Array::zeros(device, it).unwrap());
        matmul::<T>(&mut c, &a, &b)
    })
}

/// `bf16` has the configurations of `f16`.
#[test]
fn a_thousand_products_take_at_most_fifteen() {
    let counts = [
        compiles_of_products::<f16>(),
        compiles_of_products::<f32>(),
        compiles_of_products::<f64>(),
    ];
    assert!(counts.iter().all(|it| (4..=15).contains(it)), "{counts:?}");
}

#[test]
fn a_thousand_lengths_of_attention_take_at_most_ten() {
    let count = compiles("attention", |device, size| {
        let (batch, most) = (size(4), 8 << size(10));
        let keys = size(most);
        let queries = [1, size(keys), keys][size(3) - 1];
        let zeros = |heads, len| Array::<bf16, 4>::zeros(device, [batch, heads, len, 128]);
        let (mut out, q, k) = (zeros(32, queries)?, zeros(32, queries)?, zeros(8, keys)?);
        let kind = [Attention::FULL, Attention::CAUSAL][size(2) - 1];
        attention(&mut out, &q, &k, &k, kind)
    });
    assert!((2..=10).contains(&count), "{count}");
}
