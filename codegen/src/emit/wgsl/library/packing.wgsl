// The device's own conversions of `f16`. Their operands are opaque, since a driver may otherwise drop
// a conversion there and back, or fold one by other rules than the hardware's.

fn gl_f16_to_f32(x: u32) -> f32 { return unpack2x16float(x ^ gl_arguments[0].x).x; }

fn gl_f32_to_f16(x: f32) -> u32 { return pack2x16float(vec2(gl_opaque_f32(x), 0.0)); }
