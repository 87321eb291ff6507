//! The forms in which a profile is shown. A kernel's name stays text in each.

mod csv;
mod roofline;
mod table;
mod trace;

/// Four figures, with a suffix from a million on.
fn number(value: f64) -> String {
    let scales = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M")];
    let (scale, suffix) = scales
        .into_iter()
        .find(|(scale, _)| value.abs() >= *scale)
        .unwrap_or((1.0, ""));
    let scaled = value / scale;
    if scaled.fract() == 0.0 {
        return format!("{scaled}{suffix}");
    }
    let decimals = (3.0 - scaled.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{scaled:.decimals$}{suffix}")
}

/// The text with each character that a terminal would obey, or XML refuse, spelt out.
pub fn printable(text: &str) -> String {
    let spell = |c: char| match c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.chars().map(spell).collect()
}
