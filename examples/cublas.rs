//! A layer of a neural network, in a program that already uses cudarc: cuBLAS multiplies, and a
//! gridlane kernel adds the bias and clips. Both use one stream and one slice, with no copy or wait.
//!
//! ```text
//! cargo run --example cublas --features cudarc
//! ```

use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use gridlane::prelude::*;

const N: usize = 512;

#[kernel]
fn bias_and_clip(y: &mut View<f32, 2>, bias: &[f32]) {
    let [row, col] = global_index();
    y[[row, col]] = (y[[row, col]] + bias[col]).max(0.0);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // cudarc panics where there is no driver, and gridlane says what to install.
    CudaDevice::new(0)?;
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let blas = CudaBlas::new(stream.clone())?;
    let ones = stream.clone_htod(&vec![1f32; N * N])?;
    let mut y = stream.alloc_zeros::<f32>(N * N)?;

    let device = CudaDevice::from_context(&context)?;
    let queue = device.queue_from_stream(&stream)?;
    let bias: Vec<f32> = (0..N).map(|col| -4.0 * col as f32).collect();
    let bias_array = Array::from_slice(&device, &bias)?;

    let n = N as i32;
    let accumulate = GemmConfig {
        transa: CUBLAS_OP_N,
        transb: CUBLAS_OP_N,
        m: n,
        n,
        k: n,
        alpha: 1.0,
        lda: n,
        ldb: n,
        beta: 1.0,
        ldc: n,
    };
    for _ in 0..2 {
        // SAFETY: all three matrices are N by N.
        unsafe { blas.gemm(accumulate, &ones, &ones, &mut y) }?;
        let mut array = device.adopt(y, [N, N])?;
        bias_and_clip(&mut array, &bias_array)
            .on(&queue)
            .launch([N, N])?;
        y = device.release(array)?;
    }

    let layer = |y: f32, bias: f32| (y + N as f32 + bias).max(0.0);
    let expected = bias.iter().map(|&bias| layer(layer(0.0, bias), bias));
    assert!(
        stream
            .clone_dtoh(&y)?
            .into_iter()
            .eq(expected.cycle().take(N * N))
    );
    device.synchronize()?;
    println!("cuBLAS and gridlane agree on {}", device.info());
    Ok(())
}
