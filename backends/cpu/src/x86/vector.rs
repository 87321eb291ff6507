//! Translates the operations on vectors.

use iced_x86::Code::{self, *};
use iced_x86::Register::{self, RAX};
use smallvec::{SmallVec, smallvec};

use super::allocate::Place;
use super::assembler::Operand;
use super::{Emitter, SPARE_VECTORS, VECTOR_BYTES};
use crate::lir::{Address, Convert, Lane, Op, Reg, Rounding, Shift, VectorOp};

const WHOLE: u8 = VECTOR_BYTES as u8;
const HALF: u8 = WHOLE / 2;

/// The instruction for lanes of `i32`, `i64`, `f32` and `f64`.
#[rustfmt::skip]
fn binary_codes(op: VectorOp) -> [Code; 4] {
    const NONE: Code = INVALID;
    const COMPARE: [Code; 2] = [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8];
    let ([i32, i64], [f32, f64]) = match op {
        VectorOp::Add => ([VEX_Vpaddd_ymm_ymm_ymmm256, VEX_Vpaddq_ymm_ymm_ymmm256],
                          [VEX_Vaddps_ymm_ymm_ymmm256, VEX_Vaddpd_ymm_ymm_ymmm256]),
        VectorOp::Sub => ([VEX_Vpsubd_ymm_ymm_ymmm256, VEX_Vpsubq_ymm_ymm_ymmm256],
                          [VEX_Vsubps_ymm_ymm_ymmm256, VEX_Vsubpd_ymm_ymm_ymmm256]),
        VectorOp::Mul => ([VEX_Vpmulld_ymm_ymm_ymmm256, VEX_Vpmuludq_ymm_ymm_ymmm256],
                          [VEX_Vmulps_ymm_ymm_ymmm256, VEX_Vmulpd_ymm_ymm_ymmm256]),
        VectorOp::Min => ([VEX_Vpminsd_ymm_ymm_ymmm256, NONE],
                          [VEX_Vminps_ymm_ymm_ymmm256, VEX_Vminpd_ymm_ymm_ymmm256]),
        VectorOp::Max => ([VEX_Vpmaxsd_ymm_ymm_ymmm256, NONE],
                          [VEX_Vmaxps_ymm_ymm_ymmm256, VEX_Vmaxpd_ymm_ymm_ymmm256]),
        VectorOp::Div => ([NONE; 2], [VEX_Vdivps_ymm_ymm_ymmm256, VEX_Vdivpd_ymm_ymm_ymmm256]),
        VectorOp::And    => ([VEX_Vpand_ymm_ymm_ymmm256; 2],  [VEX_Vandps_ymm_ymm_ymmm256; 2]),
        VectorOp::AndNot => ([VEX_Vpandn_ymm_ymm_ymmm256; 2], [VEX_Vandnps_ymm_ymm_ymmm256; 2]),
        VectorOp::Or     => ([VEX_Vpor_ymm_ymm_ymmm256; 2],   [VEX_Vorps_ymm_ymm_ymmm256; 2]),
        VectorOp::Xor    => ([VEX_Vpxor_ymm_ymm_ymmm256; 2],  [VEX_Vxorps_ymm_ymm_ymmm256; 2]),
        VectorOp::MinUnsigned => ([VEX_Vpminud_ymm_ymm_ymmm256, NONE], [NONE; 2]),
        VectorOp::MaxUnsigned => ([VEX_Vpmaxud_ymm_ymm_ymmm256, NONE], [NONE; 2]),
        VectorOp::Shift(Shift::Left) =>
            ([VEX_Vpsllvd_ymm_ymm_ymmm256, VEX_Vpsllvq_ymm_ymm_ymmm256], [NONE; 2]),
        VectorOp::Shift(Shift::Right) =>
            ([VEX_Vpsrlvd_ymm_ymm_ymmm256, VEX_Vpsrlvq_ymm_ymm_ymmm256], [NONE; 2]),
        VectorOp::Shift(Shift::RightSigned) => ([VEX_Vpsravd_ymm_ymm_ymmm256, NONE], [NONE; 2]),
        VectorOp::Equal   => ([VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Vpcmpeqq_ymm_ymm_ymmm256], COMPARE),
        VectorOp::Greater => ([VEX_Vpcmpgtd_ymm_ymm_ymmm256, VEX_Vpcmpgtq_ymm_ymm_ymmm256], COMPARE),
        VectorOp::GreaterOrEqual | VectorOp::NotEqual => ([NONE; 2], COMPARE),
    };
    [i32, i64, f32, f64]
}

/// The predicate of a comparison of floats, and that of the same comparison with its sides swapped.
fn predicates(op: VectorOp, lane: Lane) -> Option<[u8; 2]> {
    match op {
        _ if matches!(lane, Lane::I32 | Lane::I64) => None,
        VectorOp::Equal => Some([0x00, 0x00]),
        VectorOp::NotEqual => Some([0x04, 0x04]),
        VectorOp::Greater => Some([0x1E, 0x11]),
        VectorOp::GreaterOrEqual => Some([0x1D, 0x12]),
        _ => None,
    }
}

/// The instruction for a conversion that takes just one, with the sizes of its result and operand.
#[rustfmt::skip]
fn conversion(convert: Convert) -> Option<(Code, u8, u8)> {
    Some(match convert {
        Convert::Extend { bytes: 1, signed: false } => (VEX_Vpmovzxbd_ymm_xmmm64,    WHOLE, HALF / 2),
        Convert::Extend { bytes: 1, signed: true }  => (VEX_Vpmovsxbd_ymm_xmmm64,    WHOLE, HALF / 2),
        Convert::Extend { bytes: 2, signed: false } => (VEX_Vpmovzxwd_ymm_xmmm128,   WHOLE, HALF),
        Convert::Extend { bytes: 2, signed: true }  => (VEX_Vpmovsxwd_ymm_xmmm128,   WHOLE, HALF),
        Convert::Extend { signed: false, .. }       => (VEX_Vpmovzxdq_ymm_xmmm128,   WHOLE, HALF),
        Convert::Extend { signed: true, .. }        => (VEX_Vpmovsxdq_ymm_xmmm128,   WHOLE, HALF),
        Convert::IntToFloat(Lane::F32)              => (VEX_Vcvtdq2ps_ymm_ymmm256,   WHOLE, WHOLE),
        Convert::IntToFloat(_)                      => (VEX_Vcvtdq2pd_ymm_xmmm128,   WHOLE, HALF),
        Convert::FloatToInt(Lane::F32)              => (VEX_Vcvttps2dq_ymm_ymmm256,  WHOLE, WHOLE),
        Convert::FloatToInt(_)                      => (VEX_Vcvttpd2dq_xmm_ymmm256,  HALF,  WHOLE),
        Convert::FloatToDouble                      => (VEX_Vcvtps2pd_ymm_xmmm128,   WHOLE, HALF),
        Convert::DoubleToFloat                      => (VEX_Vcvtpd2ps_xmm_ymmm256,   HALF,  WHOLE),
        Convert::HalfToFloat                        => (VEX_Vcvtph2ps_ymm_xmmm128,   WHOLE, HALF),
        Convert::Truncate { .. } | Convert::UpperHalf | Convert::FloatToHalf => return None,
    })
}

/// The fused multiply-add that overwrites its addend, and the one that overwrites a factor.
#[rustfmt::skip]
fn fma_codes(lane: Lane, negate_product: bool, negate_addend: bool) -> [Code; 2] {
    match (lane == Lane::F32, negate_product, negate_addend) {
        (true, false, false)  => [VEX_Vfmadd231ps_ymm_ymm_ymmm256,  VEX_Vfmadd213ps_ymm_ymm_ymmm256],
        (true, false, true)   => [VEX_Vfmsub231ps_ymm_ymm_ymmm256,  VEX_Vfmsub213ps_ymm_ymm_ymmm256],
        (true, true, false)   => [VEX_Vfnmadd231ps_ymm_ymm_ymmm256, VEX_Vfnmadd213ps_ymm_ymm_ymmm256],
        (true, true, true)    => [VEX_Vfnmsub231ps_ymm_ymm_ymmm256, VEX_Vfnmsub213ps_ymm_ymm_ymmm256],
        (false, false, false) => [VEX_Vfmadd231pd_ymm_ymm_ymmm256,  VEX_Vfmadd213pd_ymm_ymm_ymmm256],
        (false, false, true)  => [VEX_Vfmsub231pd_ymm_ymm_ymmm256,  VEX_Vfmsub213pd_ymm_ymm_ymmm256],
        (false, true, false)  => [VEX_Vfnmadd231pd_ymm_ymm_ymmm256, VEX_Vfnmadd213pd_ymm_ymm_ymmm256],
        (false, true, true)   => [VEX_Vfnmsub231pd_ymm_ymm_ymmm256, VEX_Vfnmsub213pd_ymm_ymm_ymmm256],
    }
}

/// Picks between the instructions for 4-byte and 8-byte lanes.
fn by_size(bytes: u8, four: Code, eight: Code) -> Code {
    if bytes == 4 { four } else { eight }
}

/// The start of every pool: the byte shuffles that truncate to 1 and to 2 bytes.
pub(super) fn fixed_constants() -> Vec<u8> {
    let shuffle = |bytes: u8| (0..WHOLE).map(move |at| (at / bytes * 4 + at % bytes) % HALF);
    shuffle(1).chain(shuffle(2)).collect()
}

/// The operands of which one may be in memory at no cost, each with the size that is read.
pub(super) fn memory_operands(op: Op) -> SmallVec<[(Reg, u8); 3]> {
    match op {
        Op::Vector(op, _, a, b) if op.commutes() => smallvec![(b, WHOLE), (a, WHOLE)],
        Op::Vector(.., a) | Op::Sqrt(_, a) | Op::Round(.., a) => smallvec![(a, WHOLE)],
        Op::Fma {
            operands: [a, b, c],
            ..
        } => smallvec![(b, WHOLE), (a, WHOLE), (c, WHOLE)],
        Op::Convert(convert, a) => conversion(convert)
            .map(|(.., read)| (a, read))
            .into_iter()
            .collect(),
        _ => smallvec![],
    }
}

impl Emitter<'_> {
    /// Computes a vector, preferably into `to`. Gives the register that holds it.
    pub(super) fn vector(&mut self, to: Register, op: Op) -> Register {
        let result = Operand::from(to);
        match op {
            Op::Splat { bytes, value } => {
                let value = self.stored(value, RAX).low(bytes);
                let code = by_size(bytes, VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64);
                self.asm.emit(code, &[result.low(HALF), value]);
                self.broadcast(bytes, result, result.low(HALF));
            }
            Op::Vector(op, lane, a, b) => self.binary(result, op, lane, a, b),
            Op::ShiftBy(shift, lane, a, count) => {
                let (four, eight) = match shift {
                    Shift::Left => (VEX_Vpslld_ymm_ymm_imm8, VEX_Vpsllq_ymm_ymm_imm8),
                    Shift::Right => (VEX_Vpsrld_ymm_ymm_imm8, VEX_Vpsrlq_ymm_ymm_imm8),
                    Shift::RightSigned => (VEX_Vpsrad_ymm_ymm_imm8, INVALID),
                };
                let operands = [result, self.loaded(a, 0), Operand::byte(count)];
                self.asm.emit(by_size(lane.bytes(), four, eight), &operands);
            }
            Op::Fma {
                lane,
                operands,
                negate_product,
                negate_addend,
            } => {
                self.fma(to, fma_codes(lane, negate_product, negate_addend), operands);
            }
            Op::Sqrt(lane, a) => {
                let code = by_size(
                    lane.bytes(),
                    VEX_Vsqrtps_ymm_ymmm256,
                    VEX_Vsqrtpd_ymm_ymmm256,
                );
                let a = self.operand(a);
                self.asm.emit(code, &[result, a]);
            }
            Op::Round(rounding, lane, a) => {
                let mode = match rounding {
                    Rounding::NearestEven => 8,
                    Rounding::Down => 9,
                    Rounding::Up => 10,
                    Rounding::TowardZero => 11,
                };
                let (four, eight) = (VEX_Vroundps_ymm_ymmm256_imm8, VEX_Vroundpd_ymm_ymmm256_imm8);
                let operands = [result, self.operand(a), Operand::byte(mode)];
                self.asm.emit(by_size(lane.bytes(), four, eight), &operands);
            }
            Op::Convert(convert, a) => self.convert(result, convert, a),
            Op::Blend { mask, yes, no } => {
                let operands = [
                    result,
                    self.loaded(no, 0),
                    self.operand(yes),
                    self.loaded(mask, 1),
                ];
                self.asm.emit(VEX_Vblendvps_ymm_ymm_ymmm256_ymm, &operands);
            }
            Op::Permute { vector, indexes } => {
                let operands = [result, self.loaded(indexes, 0), self.operand(vector)];
                self.asm.emit(VEX_Vpermps_ymm_ymm_ymmm256, &operands);
            }
            Op::Join(low, high) => {
                let (low, high) = (self.loaded(low, 0), self.operand(high).low(HALF));
                self.asm.emit(
                    VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
                    &[result, low, high, Operand::byte(1)],
                );
            }
            Op::Narrow(a, b) => {
                let operands = [
                    result,
                    self.loaded(a, 0),
                    self.operand(b),
                    Operand::byte(0b10_00_10_00),
                ];
                self.asm.emit(VEX_Vshufps_ymm_ymm_ymmm256_imm8, &operands);
                self.interleave_halves(result);
            }
            _ => self.load_vector(result, op),
        }
        to
    }

    fn load_vector(&mut self, result: Operand, op: Op) {
        match op {
            Op::LoadVector { bytes, from } => {
                let code = match bytes {
                    8 => VEX_Vmovq_xmm_xmmm64,
                    HALF => VEX_Vmovups_xmm_xmmm128,
                    _ => VEX_Vmovups_ymm_ymmm256,
                };
                let from = self.address(from);
                self.asm.emit(code, &[result.low(bytes), from]);
            }
            Op::LoadSplat { bytes, from } => {
                let from = self.address(from);
                self.broadcast(bytes, result, from);
            }
            Op::LoadLane {
                bytes,
                from,
                into,
                at,
            } => {
                let code = match bytes {
                    1 => VEX_Vpinsrb_xmm_xmm_r32m8_imm8,
                    2 => VEX_Vpinsrw_xmm_xmm_r32m16_imm8,
                    4 => VEX_Vpinsrd_xmm_xmm_rm32_imm8,
                    _ => VEX_Vpinsrq_xmm_xmm_rm64_imm8,
                };
                let (into, from) = (self.loaded(into, 0).low(HALF), self.address(from));
                self.asm.emit(
                    code,
                    &[result.low(HALF), into, from, Operand::byte(at / bytes)],
                );
            }
            Op::LoadMasked { lane, from, mask } => {
                let (four, eight) = (VEX_Vmaskmovps_ymm_ymm_m256, VEX_Vmaskmovpd_ymm_ymm_m256);
                let operands = [result, self.loaded(mask, 0), self.address(from)];
                self.asm.emit(by_size(lane.bytes(), four, eight), &operands);
            }
            _ => self.asm.emit(INVALID, &[]),
        }
    }

    pub(super) fn store_vector(&mut self, bytes: u8, to: Address, value: Reg) {
        let code = match bytes {
            4 => VEX_Vmovd_rm32_xmm,
            8 => VEX_Vmovq_xmmm64_xmm,
            HALF => VEX_Vmovups_xmmm128_xmm,
            _ => VEX_Vmovups_ymmm256_ymm,
        };
        let (value, to) = (self.loaded(value, 0), self.address(to));
        self.asm.emit(code, &[to, value.low(bytes)]);
    }

    pub(super) fn store_masked(&mut self, lane: Lane, to: Address, value: Reg, mask: Reg) {
        let code = by_size(
            lane.bytes(),
            VEX_Vmaskmovps_m256_ymm_ymm,
            VEX_Vmaskmovpd_m256_ymm_ymm,
        );
        let (value, mask, to) = (
            self.loaded(value, 0),
            self.loaded(mask, 1),
            self.address(to),
        );
        self.asm.emit(code, &[to, mask, value]);
    }

    fn binary(&mut self, result: Operand, op: VectorOp, lane: Lane, a: Reg, b: Reg) {
        let (code, predicates) = (binary_codes(op)[lane as usize], predicates(op, lane));
        let swapped = (op.commutes() || predicates.is_some()) && !self.has_register(a);
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let (a, b) = (self.loaded(a, 1), self.operand(b));
        match predicates {
            Some(both) => self.asm.emit(
                code,
                &[result, a, b, Operand::byte(both[usize::from(swapped)])],
            ),
            None => self.asm.emit(code, &[result, a, b]),
        }
    }

    fn fma(&mut self, to: Register, [onto_addend, onto_factor]: [Code; 2], [a, b, c]: [Reg; 3]) {
        // The first factor needs a register: best the result's, and else one that it has or can
        // keep.
        let claim = |factor: Reg| match self.places[factor.index()] {
            Place::Register(home) => 2 + u8::from(home == to),
            place => u8::from(matches!(place, Place::Pooled(_))),
        };
        let (a, b) = if claim(b) > claim(a) { (b, a) } else { (a, b) };
        let (code, middle, last) = if self.lives_in(a, to) && !self.lives_in(c, to) {
            (onto_factor, b, c)
        } else {
            let addend = self.operand(c);
            self.move_any(true, to.into(), addend);
            (onto_addend, a, b)
        };
        let operands = [to.into(), self.loaded(middle, 1), self.operand(last)];
        self.asm.emit(code, &operands);
    }

    fn convert(&mut self, result: Operand, convert: Convert, a: Reg) {
        if let Some((code, written, read)) = conversion(convert) {
            let a = self.operand(a);
            return self.asm.emit(code, &[result.low(written), a.low(read)]);
        }
        let (a, low) = (self.loaded(a, 0), result.low(HALF));
        match convert {
            Convert::Truncate { bytes } => {
                let shuffle = Operand::Pooled(usize::from(bytes - 1) * VECTOR_BYTES);
                self.asm
                    .emit(VEX_Vpshufb_ymm_ymm_ymmm256, &[result, a, shuffle]);
                self.interleave_halves(result);
                if bytes == 1 {
                    self.asm.emit(
                        VEX_Vpshufd_xmm_xmmm128_imm8,
                        &[low, low, Operand::byte(0b10_00)],
                    );
                }
            }
            Convert::FloatToHalf => {
                self.asm
                    .emit(VEX_Vcvtps2ph_xmmm128_ymm_imm8, &[low, a, Operand::byte(0)]);
            }
            _ => self.asm.emit(
                VEX_Vextractf128_xmmm128_ymm_imm8,
                &[low, a, Operand::byte(1)],
            ),
        }
    }

    /// Swaps the middle quarters, to undo the way that AVX2 shuffles each half apart.
    fn interleave_halves(&mut self, vector: Operand) {
        self.asm.emit(
            VEX_Vpermq_ymm_ymmm256_imm8,
            &[vector, vector, Operand::byte(0b11_01_10_00)],
        );
    }

    fn broadcast(&mut self, bytes: u8, to: Operand, from: Operand) {
        let code = match from {
            Operand::Register(_) => {
                by_size(bytes, VEX_Vbroadcastss_ymm_xmm, VEX_Vbroadcastsd_ymm_xmm)
            }
            _ => by_size(bytes, VEX_Vbroadcastss_ymm_m32, VEX_Vbroadcastsd_ymm_m64),
        };
        self.asm.emit(code, &[to, from]);
    }

    fn has_register(&self, reg: Reg) -> bool {
        matches!(self.places[reg.index()], Place::Register(_))
    }

    /// A vector in a register, which is spare number `spare` if it has none.
    fn loaded(&mut self, vector: Reg, spare: usize) -> Operand {
        // The parts of a value come one after another, so they often want the same constant.
        if spare == 1 && !self.has_register(vector) {
            let is_constant = matches!(self.places[vector.index()], Place::Pooled(_));
            if std::mem::replace(&mut self.spare_constant, is_constant.then_some(vector))
                == Some(vector)
            {
                return SPARE_VECTORS[spare].into();
            }
        }
        self.in_register(vector, SPARE_VECTORS[spare]).into()
    }
}
