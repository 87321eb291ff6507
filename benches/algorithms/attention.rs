//! Causal attention, beside PyTorch's and Triton's on an NVIDIA GPU, and elsewhere beside two of matrixmultiply's
//! products and a softmax. The last head is checked against those.

use gridlane::algorithms::{Attention, attention};
use gridlane::prelude::*;
use rayon::prelude::*;

use crate::jobs::{Bench, agree, host, normal};
use crate::python::Python;
use crate::race::on_device;
use crate::{Result, products};

/// `[batch, heads, kv_heads, queries, keys, dim]`
type Shape = [usize; 6];

const ON_A_GPU: &[Shape] = &[
    [4, 32, 32, 4096, 4096, 64],
    [4, 16, 16, 4096, 4096, 128],
    [4, 16, 16, 4001, 4001, 128],
    [4, 8, 8, 4096, 4096, 256],
    [4, 32, 32, 4096, 4096, 32],
    [1, 32, 8, 1, 32768, 128],
    [32, 32, 8, 1, 4001, 128],
];
/// Triton's kernel takes only whole tiles.
const FOR_TRITON: &[Shape] = ON_A_GPU.split_at(2).0;
const ON_THE_HOST: &[Shape] = &[
    [1, 8, 8, 1024, 1024, 64],
    [1, 4, 4, 2048, 2048, 128],
    [1, 32, 8, 1, 4096, 128],
];

pub fn all(bench: &Bench, name: &str) -> Result<()> {
    if !bench.is_nvidia() {
        return (ON_THE_HOST.iter()).try_for_each(|&shape| race::<f32>(bench, name, shape, None));
    }
    let script = include_str!("attention.py");
    let mut python = Python::start(script, "PyTorch with cuDNN, and Triton", [""; 0])?;
    (ON_A_GPU.iter()).try_for_each(|&shape| race::<f16>(bench, name, shape, Some(&mut python)))
}

fn race<T: Float<Total = f32>>(
    bench: &Bench,
    name: &str,
    shape: Shape,
    python: Option<&mut Python>,
) -> Result<()> {
    let (device, [batch, heads, kv_heads, queries, keys, dim]) = (&bench.device, shape);
    let q = normal::<T, 4>(device, [batch, heads, queries, dim], 1)?;
    let k = normal::<T, 4>(device, [batch, kv_heads, keys, dim], 2)?;
    let v = normal::<T, 4>(device, [batch, kv_heads, keys, dim], 3)?;
    let mut out = Array::zeros(device, q.shape())?;

    let wide = |x: Vec<T>| x.into_iter().map(T::to_f32).collect::<Vec<_>>();
    let [q_data, k_data, v_data] = [q.to_vec()?, k.to_vec()?, v.to_vec()?].map(wide);
    let one_head = |head: usize, out: &mut [f32]| {
        let own = &q_data[head * queries * dim..][..queries * dim];
        let first = head / (heads / kv_heads) * keys * dim;
        let [k, v] = [&k_data, &v_data].map(|x| &x[first..][..keys * dim]);
        on_host(out, [own, k, v], dim);
    };
    let every_head = |out: &mut [f32]| {
        let heads = out.chunks_mut(queries * dim).enumerate();
        heads.for_each(|(head, out)| one_head(head, out));
    };

    // Only the scores that a query sees count as work.
    let work = match queries {
        1 => (2 * k.len() * size_of::<T>(), "GB/s"),
        _ => (2 * q.len() * keys, "GFLOP/s"),
    };
    let mut ours = |runs| {
        on_device(device, runs, || {
            attention(&mut out, &q, &k, &v, Attention::CAUSAL)
        })
    };
    let name = format!("{name}/{batch}x{heads}x{queries}x{keys}x{dim}");
    match python {
        None => _ = bench.race(&name, work, &mut ours, &mut host(q.len(), &every_head))?,
        Some(python) => {
            let peers = ["pytorch", "triton"];
            let extents = shape.map(|extent| extent.to_string()).join(" ");
            for peer in &peers[..1 + usize::from(FOR_TRITON.contains(&shape))] {
                // The script has data of its own.
                python.send(&format!("{peer} {extents}"))?;
                bench.race(&format!("{name}/{peer}"), work, &mut ours, python)?;
            }
        }
    }

    let mut last = vec![0.0; queries * dim];
    one_head(batch * heads - 1, &mut last);
    let got = out.slice((batch - 1.., heads - 1.., .., ..))?.to_vec()?;
    agree(&wide(got), &last, T::EPSILON.to_f64() + 1e-5)
}

fn on_host(out: &mut [f32], [q, k, v]: [&[f32]; 3], dim: usize) {
    let (queries, keys, scale) = (q.len() / dim, k.len() / dim, (dim as f32).sqrt().recip());
    let mut scores = vec![0.0; queries * keys];
    products::on_host(&mut scores, [q, k], [queries, keys, dim], [false, true]);
    scores
        .par_chunks_mut(keys)
        .enumerate()
        .for_each(|(query, row)| {
            let (seen, hidden) = row.split_at_mut(query + 1 + keys - queries);
            let top = seen.iter().copied().fold(f32::MIN, f32::max);
            seen.iter_mut()
                .for_each(|x| *x = ((*x - top) * scale).exp());
            let total: f32 = seen.iter().sum();
            seen.iter_mut().for_each(|x| *x /= total);
            hidden.fill(0.0);
        });
    products::on_host(out, [&scores, v], [queries, dim, keys], [false; 2]);
}
