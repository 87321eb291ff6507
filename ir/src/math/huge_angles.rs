//! Payne and Hanek's reduction of an angle of any size.
//!
//! The angle is an integer times a power of two. Of its product with 2/π only two bits before the point
//! and the first after it matter, and those come from a window of 2/π's bits that the power selects.

use std::f64::consts::FRAC_PI_2;

use super::*;
use crate::ir::BinaryOp::MulHigh;

/// The bits of 2/π. The point follows the first word.
const TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// `sin`, `cos` or `tan`, of any angle. One that `is_huge` is at least 1.
pub(super) fn circular<'a>(function: MathFn, x: Term<'a>, is_huge: Term<'a>) -> Term<'a> {
    let width = i128::from(x.ty().bits());
    let [high, low] = quarter_turns(x, is_huge);
    // Read as signed, the fraction is the distance from the nearest quadrant.
    let quadrant = (high + (1 << (width - 3))) >> (width - 2);
    let r = if x.ty() == Type::F64 {
        in_radians((high << 2 | low >> 62).bitcast(Type::I64), low << 2)
    } else {
        let fraction = (high.cast(Type::U64) << 32 | low.cast(Type::U64)) << 2;
        let angle = fraction.bitcast(Type::I64).cast(Type::F64) * (FRAC_PI_2 * 2f64.powi(-64));
        angle.cast(Type::F32)
    };
    let r = r.provided(x.abs().below(f64::INFINITY), f64::NAN);
    let is_negative = x.below(0.0);
    // One series serves both reductions, since the assembler would keep the coefficients for a second.
    let (small_r, small_n) = trig::reduced(x);
    let r = small_r.unless(is_huge, r.unless(is_negative, -r));
    let n = small_n.unless(is_huge, quadrant.unless(is_negative, !quadrant + 1));
    trig::of_reduced(function, x, r, n)
}

/// `|x| * 2/π` modulo 4, in two words as wide as `x`, with the point after the first two bits, if
/// `x` is huge.
///
/// A loop multiplies by three words of 2/π, the last first. It needs far fewer registers than straight
/// code, and every caller must set them aside.
fn quarter_turns<'a>(x: Term<'a>, is_huge: Term<'a>) -> [Term<'a>; 2] {
    let (width, bias) = (i128::from(x.ty().bits()), exponent_bias(x.ty()));
    let (bits, places) = (x.abs().bits(), fraction_bits(x.ty()));
    let significand = bits & ((1 << places) - 1) | 1 << places;
    // Any bit of 2/π more than two places before the reciprocal of the significand's last bit only adds
    // whole turns.
    let start_for = 64 - (bias + places) - 2;
    let start = (bits >> places).cast(Type::U32) + start_for;
    let (first, shift) = (
        start >> width.ilog2() as i128,
        (start & (width - 1)).cast(bits.ty()),
    );
    let (words, zero) = ((2 * bias + start_for) / width + 4, 0.like(bits));

    let [_, _, _, high, low] = Term::repeat_while(
        [first.unless(is_huge, first + 4), zero, zero, zero, zero],
        |[end, ..]| end.above(first),
        |[end, later, carry, high, _]| {
            // Selections need no memory.
            let word = (0..words).fold(zero, |word, at| {
                word.unless(end.equals(at + 1), word_of(at, width))
            });
            let window = word << shift | later >> 1 >> (shift ^ (width - 1));
            // The first word is only there for the bits that it gives to the next.
            let window = window.unless(end.equals(first + 4), 0);
            let sum = significand * window + carry;
            let carry = significand.binary(MulHigh, window) + sum.below(carry).cast(bits.ty());
            [end - 1, word, carry, sum, high]
        },
    );
    [high, low]
}

/// One of the words of 2/π, if they have `width` bits each.
fn word_of(at: i128, width: i128) -> i128 {
    let (whole, within) = (at * width / 64, at * width % 64);
    i128::from(TWO_OVER_PI[whole as usize] << within >> (64 - width))
}

/// The angle of this signed fraction of a quarter turn, whose 128 bits come as two words.
fn in_radians<'a>(high: Term<'a>, low: Term<'a>) -> Term<'a> {
    let per_word = 2f64.powi(-64);
    let head = high.cast(Type::F64);
    let lost = (high - head.cast(Type::I64)).cast(Type::F64);
    let fraction = Pair {
        high: head,
        low: low.cast(Type::F64).mul_add(per_word, lost),
    };
    let angle = fraction.times_pair(Pair::constant(head, FRAC_PI_2, trig::FRAC_PI_2_TAILS[0]));
    (angle.high + angle.low) * per_word
}
