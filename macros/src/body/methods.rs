//! The methods that gridlane itself implements, by the family of types that has them.
//!
//! A call falls back on these when its receiver has no `#[device]` method of that name. The family
//! keeps an unmarked method of the user's from passing for the built-in one.

use proc_macro2::Span;
use syn::Ident;

const FLOAT: &str = "
    sqrt cbrt recip floor ceil round round_ties_even trunc fract mul_add copysign powi powf
    exp exp2 exp_m1 ln ln_1p log log2 log10 hypot sin cos tan sin_cos asin acos atan atan2
    sinh cosh tanh asinh acosh atanh erf erfc gamma to_degrees to_radians
    is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative
    to_bits from_bits to_f32 to_f64 from_f32 from_f64";

const INTEGER: &str = "
    pow isqrt ilog2 ilog10 div_ceil next_multiple_of is_multiple_of is_power_of_two
    next_power_of_two abs_diff unsigned_abs is_positive is_negative cast_signed cast_unsigned
    count_ones count_zeros leading_zeros trailing_zeros leading_ones trailing_ones
    rotate_left rotate_right swap_bytes reverse_bits to_be to_le from_be from_le
    unbounded_shl unbounded_shr
    wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_neg wrapping_abs
    wrapping_shl wrapping_shr wrapping_pow wrapping_add_signed wrapping_add_unsigned
    wrapping_sub_unsigned wrapping_div_euclid wrapping_rem_euclid
    saturating_add saturating_sub saturating_mul saturating_div saturating_neg saturating_abs
    saturating_add_signed
    overflowing_add overflowing_sub overflowing_mul overflowing_neg";

const NUMBER: &str = "
    min max clamp abs signum div_euclid rem_euclid midpoint from default sort_key
    to_le_bytes to_be_bytes to_ne_bytes from_le_bytes from_be_bytes from_ne_bytes";

const CONVERSION: &str = "cast_to into";

const ITERATOR: &str = "rev step_by enumerate zip skip take copied cloned fold for_each any all";

const TOTAL: &str = "sum product";

const OBJECT: &str = "
    len is_empty shape iter iter_mut into_iter map count count_below lowest_lane contains call
    fill swap copy_from_slice split_at split_at_mut as_slice as_mut_slice
    chunks chunks_mut chunks_exact chunks_exact_mut windows
    load store compare_and_swap
    fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor";

/// The name of the marker type for the family that has this method.
pub fn family(method: &Ident) -> Ident {
    Ident::new(find(method).unwrap_or("Unknown"), Span::call_site())
}

/// The method of a slot that keeps a `#[device]` trait from answering for a number's own method.
pub fn preference(method: &Ident) -> Ident {
    let name = match find(method) {
        _ if ["erf", "erfc", "gamma", "to_f32", "to_f64"]
            .iter()
            .any(|name| method == name) =>
        {
            "peel"
        }
        Some("Floats") => "own_if_float",
        Some("Integers") => "own_if_integer",
        Some("Numbers") => "own_if_number",
        _ => "peel",
    };
    Ident::new(name, Span::call_site())
}

pub fn is_built_in(method: &Ident) -> bool {
    find(method).is_some()
}

fn find(method: &Ident) -> Option<&'static str> {
    let families = [
        ("Floats", FLOAT),
        ("Integers", INTEGER),
        ("Numbers", NUMBER),
        ("Conversions", CONVERSION),
        ("Iterators", ITERATOR),
        ("Totals", TOTAL),
        ("Objects", OBJECT),
    ];
    let has_method = |names: &str| names.split_whitespace().any(|name| method == name);
    families
        .into_iter()
        .find(|(_, names)| has_method(names))
        .map(|(family, _)| family)
}

/// How many parameters the closure has, if the method's last argument is one.
pub fn closure_arity(method: &Ident) -> Option<usize> {
    match &*method.to_string() {
        "fold" => Some(2),
        "map" | "for_each" | "any" | "all" => Some(1),
        _ => None,
    }
}

/// Whether the function is one of the standard library's that device code may call.
pub fn is_standard_function(name: &Ident) -> bool {
    ["min", "max", "swap", "replace", "from_fn", "size_of"]
        .iter()
        .any(|known| name == known)
}

/// What to write instead of a method that gives an `Option`, which device code does not have.
pub fn replacement(method: &Ident) -> Option<&'static str> {
    let name = method.to_string();
    let arithmetic = [
        "add", "sub", "mul", "div", "rem", "neg", "shl", "shr", "pow", "abs",
    ];
    let is_checked = name
        .strip_prefix("checked_")
        .is_some_and(|rest| arithmetic.contains(&rest));
    is_checked
        .then_some("device code has no `Option`; use the `overflowing_` method, or test first")
}
