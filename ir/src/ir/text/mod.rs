//! The IR's text form. [`Kernel`](super::Kernel)'s `Display` writes it, and [`parse`] reads it.
//!
//! There is one declaration or instruction to a line, and `;` starts a comment. A line that ends in
//! `@12` or `@"src/main.rs":12` comes from that line of the user's source, and so do those after it.
//! `@12 in c1` is that line within an inlined call, which is declared as `c1: "helper" @30`.

mod lex;
mod operation;
mod parse;
mod print;
mod tile;

pub use lex::ParseError;
pub use parse::parse;

use std::fmt::Debug;

/// The name of a variant in the text: `GlobalIndex(0)` is `global_index 0`.
fn snake(name: impl Debug) -> String {
    let mut text = String::new();
    for letter in format!("{name:?}").chars() {
        if letter.is_uppercase() && text.ends_with(char::is_alphanumeric) {
            text.push('_');
        }
        match letter {
            '(' => text.push(' '),
            ')' => {}
            _ => text.push(letter.to_ascii_lowercase()),
        }
    }
    text
}
