//! Matrix products, beside cuBLAS or the crate matrixmultiply.

use gridlane::algorithms::{matmul, matmul_map};
use gridlane::prelude::*;

use crate::Result;
use crate::jobs::{Bench, agree, host, normal, print_mean};
use crate::race::on_device;

/// The right factor of a linear layer is stored as its transpose.
const LINEAR: [bool; 2] = [false, true];

/// `[batch, m, n, k]`. None of them had a part in fitting the model that chooses `matmul`'s tiles.
const LAYERS: [[usize; 4]; 20] = [
    [1, 1, 4608, 3584],
    [1, 1, 3584, 18944],
    [1, 16, 6144, 4096],
    [1, 200, 6400, 1600],
    [32, 512, 512, 128],
    [8, 384, 1408, 2048],
    [1, 2, 28672, 4096],
    [1, 8, 8192, 8192],
    [1, 48, 18944, 3584],
    [1, 96, 4096, 14336],
    [1, 384, 9216, 2304],
    [1, 700, 4608, 3584],
    [1, 1000, 4096, 14336],
    [1, 1500, 5120, 1280],
    [1, 2560, 3584, 3584],
    [1, 4096, 1600, 6400],
    [1, 8192, 6144, 4096],
    [1, 8192, 2304, 9216],
    [16, 2048, 128, 2048],
    [8, 1024, 4096, 1024],
];

#[derive(Clone, Copy)]
struct Product {
    /// `[batch, m, n, k]`
    shape: [usize; 4],
    is_transposed: [bool; 2],
    epilogue: Epilogue,
}

/// Who also adds a bias and applies GELU.
#[derive(Clone, Copy, PartialEq)]
enum Epilogue {
    Neither,
    OursAlone,
    /// The peer is cuBLASLt.
    Both,
}

pub fn square<T: Float>(bench: &Bench, name: &str) -> Result<()> {
    Product::square(bench, 0, [false; 2]).race_if_peer_has::<T>(bench, name)
}

pub fn ragged<T: Float>(bench: &Bench, name: &str) -> Result<()> {
    Product::square(bench, 3, [false; 2]).race_if_peer_has::<T>(bench, name)
}

pub fn layouts(bench: &Bench, name: &str) -> Result<()> {
    for layout in ["nn", "nt", "tn", "tt"] {
        let is_transposed = [layout.starts_with('t'), layout.ends_with('t')];
        let product = Product::square(bench, 0, is_transposed);
        product.race_if_peer_has::<f16>(bench, &format!("{name}/f16/{layout}"))?;
        product.race_if_peer_has::<bf16>(bench, &format!("{name}/bf16/{layout}"))?;
        product.race_if_peer_has::<f32>(bench, &format!("{name}/f32/{layout}"))?;
    }
    Ok(())
}

/// The layers of transformers, from one token to a long prompt.
pub fn layers(bench: &Bench, name: &str) -> Result<()> {
    let race = |&shape @ [batch, m, n, k]: &[usize; 4]| {
        let (name, product) = (
            format!("{name}/{batch}x{m}x{n}x{k}"),
            Product::new(shape, LINEAR),
        );
        match bench.is_nvidia() {
            true => product.race::<bf16>(bench, &name),
            false => product.race::<f32>(bench, &name),
        }
    };
    let shapes = &LAYERS[..bench.size(6, LAYERS.len())];
    print_mean(name, &shapes.iter().map(race).collect::<Result<Vec<_>>>()?);
    Ok(())
}

pub fn epilogue(bench: &Bench, name: &str) -> Result<()> {
    let product = Product {
        epilogue: Epilogue::OursAlone,
        ..Product::square(bench, 0, LINEAR)
    };
    product.race_if_peer_has::<f16>(bench, &format!("{name}/f16"))?;
    product.race_if_peer_has::<bf16>(bench, &format!("{name}/bf16"))?;
    product.race_if_peer_has::<f32>(bench, &format!("{name}/f32"))?;
    let product = Product {
        epilogue: Epilogue::Both,
        ..product
    };
    product.race_if_peer_has::<f16>(bench, &format!("{name}/f16/fused"))?;
    product.race_if_peer_has::<bf16>(bench, &format!("{name}/bf16/fused"))
}

#[device]
fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh())
}

impl Product {
    fn new(shape: [usize; 4], is_transposed: [bool; 2]) -> Self {
        Self {
            shape,
            is_transposed,
            epilogue: Epilogue::Neither,
        }
    }

    fn square(bench: &Bench, less: usize, is_transposed: [bool; 2]) -> Self {
        let n = bench.size(1024, 4096) - less;
        Self::new([1, n, n, n], is_transposed)
    }

    /// The host has no peer for halves.
    fn race_if_peer_has<T: Float>(self, bench: &Bench, name: &str) -> Result<()> {
        if bench.is_nvidia() || size_of::<T>() > 2 {
            self.race::<T>(bench, name)?;
        }
        Ok(())
    }

    /// Gives the ratio of the rates.
    fn race<T: Float>(self, bench: &Bench, name: &str) -> Result<f64> {
        let (device, [batch, m, n, k]) = (&bench.device, self.shape);
        let [a_axes, b_axes] = self
            .is_transposed
            .map(|it| if it { [0, 2, 1] } else { [0, 1, 2] });
        let a = normal::<T, 3>(device, a_axes.map(|axis| [batch, m, k][axis]), 1)?;
        let b = normal::<T, 3>(device, b_axes.map(|axis| [batch, k, n][axis]), 2)?;
        let (a_data, mut b_data) = (a.to_vec()?, b.to_vec()?);
        let (a, b) = (
            a.view().permuted_axes(a_axes)?,
            b.view().permuted_axes(b_axes)?,
        );
        let bias = normal::<T, 1>(device, [n], 3)?.to_vec()?;
        let mut peer_name = "matmul";
        if self.epilogue == Epilogue::Both {
            b_data.extend(&bias);
            peer_name = "layer";
        }
        let bias = Array::from_slice(device, &Vec::from_iter(bias.iter().map(|it| it.to_f32())))?;
        let mut c = Array::<T, 3>::zeros(device, [batch, m, n])?;

        let gemm = |c: &mut [T]| {
            let factors = a_data.chunks(m * k).zip(b_data.chunks(k * n));
            for (c, (a, b)) in c.chunks_mut(m * n).zip(factors) {
                on_host(c, [a, b], [m, n, k], self.is_transposed);
            }
        };
        let ty = std::any::type_name::<T>()
            .rsplit("::")
            .next()
            .unwrap_or_default();
        let [a_turns, b_turns] = self.is_transposed.map(usize::from);
        let (job, fallback) = ([m, n, k, batch, a_turns, b_turns], host(c.len(), &gemm));
        // SAFETY: the peer is named after `T`, and the job describes all three arrays.
        let mut peer = unsafe {
            bench.peer(
                &format!("{peer_name}_{ty}"),
                [&a_data, &b_data],
                &job,
                fallback,
            )
        }?;
        let layer = op!(|[_, _, col]: [usize; 3], sum: T::Total| {
            gelu(sum.cast_to::<f32>() + bias[col]).cast_to()
        });
        let mut ours = |runs| {
            on_device(device, runs, || match self.epilogue {
                Epilogue::Neither => matmul(&mut c, a, b),
                _ => matmul_map(&mut c, a, b, layer),
            })
        };
        let ratio = bench.race(
            name,
            (2 * batch * m * n * k, "GFLOP/s"),
            &mut ours,
            &mut *peer,
        )?;

        let mut theirs = peer.output()?;
        if self.epilogue == Epilogue::OursAlone {
            for (sum, bias) in theirs.iter_mut().zip(bias.to_vec()?.iter().cycle()) {
                *sum = T::from_f32(gelu(sum.to_f32() + bias));
            }
        }
        let roundings = if size_of::<T>() == 2 { 1.0 } else { 50.0 };
        agree(&c.to_vec()?, &theirs, roundings * T::EPSILON.to_f64())?;
        Ok(ratio)
    }
}

/// One product of `f32`s or `f64`s.
pub fn on_host<T: Float>(
    c: &mut [T],
    [a, b]: [&[T]; 2],
    [m, n, k]: [usize; 3],
    is_transposed: [bool; 2],
) {
    assert_eq!([c.len(), a.len(), b.len()], [m * n, m * k, k * n]);
    let strides = |rows: usize, cols: usize, is_transposed| match is_transposed {
        true => (1, rows as isize),
        false => (cols as isize, 1),
    };
    let (x, y) = (
        strides(m, k, is_transposed[0]),
        strides(k, n, is_transposed[1]),
    );
    let (a, b, c, row) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr(), n as isize);
    macro_rules! gemm {
        ($name:ident) => {
            matrixmultiply::$name(
                m,
                k,
                n,
                1.0,
                a.cast(),
                x.0,
                x.1,
                b.cast(),
                y.0,
                y.1,
                0.0,
                c.cast(),
                row,
                1,
            )
        };
    }
    // SAFETY: the lengths are those of these shapes, and `T` is the float of its size.
    unsafe {
        match size_of::<T>() {
            4 => gemm!(sgemm),
            8 => gemm!(dgemm),
            _ => panic!("matrixmultiply has no halves"),
        }
    }
}
