//! Finds out whether the device's own conversions of `f16` are exact.
//!
//! WGSL lets them round either way, drop subnormals, and give anything for a number that is too large.
//! Converting in software instead takes longer than streaming the numbers through memory does.

use gridlane_core::lang::prelude::f16;

use crate::errors::checked;
use crate::word_shader::WordShader;

/// Zero, the edges of the subnormals, an even and an odd number, and the largest.
const HALVES: [u16; 8] = [0, 1, 2, 0x3ff, 0x400, 0x3c00, 0x3c01, 0x7bff];

pub fn is_exact(device: &wgpu::Device, queue: &wgpu::Queue) -> bool {
    let tests: Vec<String> = samples().flat_map(|x| [x, -x]).map(test).collect();
    // The zero comes from memory, so that the hardware converts and not the compiler.
    let main = format!(
        "() {{
             let zero = word;
             let nan = bitcast<f32>(0x7f800001u ^ zero);
             var is_exact = (pack2x16float(vec2(nan, 0.0)) & 0x7fffu) > 0x7c00u
                 && (bitcast<u32>(unpack2x16float(0x7c01u ^ zero).x) & 0x7fffffffu) > 0x7f800000u;
             {}
             word = u32(is_exact);
         }}",
        tests.concat()
    );
    // A device that lacks these functions refuses the shader.
    let run = || WordShader::new(device, &main)?.run(device, queue);
    matches!(checked(device, run), Ok(1))
}

/// Each of the halves, the tie above it and that tie's neighbours, and numbers that no half is near.
fn samples() -> impl Iterator<Item = f32> {
    let around = |bits: u16| {
        let [half, next] = [bits, bits + 1].map(|bits| f16::from_bits(bits).to_f32());
        let tie = half.midpoint(next.min(65536.0));
        [half, tie.next_down(), tie, tie.next_up()]
    };
    let far = [f32::MIN_POSITIVE, f32::MAX, f32::INFINITY];
    HALVES.into_iter().flat_map(around).chain(far)
}

/// Statements that convert a number to a half, and that half back.
fn test(x: f32) -> String {
    let half = f16::from_f32(x);
    let (x, back, half) = (x.to_bits(), half.to_f32().to_bits(), half.to_bits());
    format!(
        "is_exact &= pack2x16float(vec2(bitcast<f32>({x}u ^ zero), 0.0)) == {half}u;
         is_exact &= bitcast<u32>(unpack2x16float({half}u ^ zero).x) == {back}u;"
    )
}
