//! Format strings. rustc checks them too, so a malformed one needs no message from here.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, ExprLit, Ident, Lit, LitStr, Result, parse_quote};

use super::{Translator, Tree, refuse};

/// A part of a format string.
enum Part {
    Text(String),
    /// What stands before and after the colon of a placeholder.
    Placeholder(String, String),
}

impl Translator<'_> {
    /// Translates a format string and its arguments, with more text on each side.
    pub(super) fn format(
        &mut self,
        before: &str,
        arguments: &mut [Expr],
        after: &str,
    ) -> Result<Tree> {
        let mut pieces = vec![quote!(Piece::Text(#before))];
        let mut values = Vec::new();
        if let Some((template, arguments)) = arguments.split_first_mut() {
            let template = string_literal(template)?;
            let mut names = Vec::new();
            for argument in arguments {
                let (name, value) = match argument {
                    Expr::Assign(named) => (Some(&named.left), &mut *named.right),
                    value => (None, value),
                };
                names.push(quote!(#name).to_string());
                values.push(self.expr(value)?);
            }
            let mut unnamed = 0..;
            for part in parts(&template.value()) {
                pieces.push(match part {
                    Part::Text(text) => quote!(Piece::Text(#text)),
                    Part::Placeholder(name, spec) => {
                        let known = match name.parse() {
                            _ if name.is_empty() => unnamed.next(),
                            Ok(position) => Some(position),
                            Err(_) => names.iter().position(|known| *known == name),
                        };
                        let position = known.unwrap_or(values.len());
                        if known.is_none() {
                            values.push(self.captured_argument(&name, &template)?);
                        }
                        let format = format_spec(&spec, &template)?;
                        quote!(Piece::Argument(#position, #format))
                    }
                });
            }
        }
        Ok(quote!(&Text {
            pieces: &[#(#pieces,)* Piece::Text(#after)],
            arguments: &[#(#values),*],
        }))
    }

    /// The tree of the `x` in `"{x}"`.
    fn captured_argument(&mut self, name: &str, template: &LitStr) -> Result<Tree> {
        let Ok(mut name) = syn::parse_str::<Ident>(name) else {
            return refuse(template, "pass this placeholder's value as an argument");
        };
        name.set_span(template.span());
        self.expr(&mut parse_quote!(#name))
    }
}

fn string_literal(expr: &Expr) -> Result<LitStr> {
    match expr {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Ok(text.clone()),
        Expr::Group(group) => string_literal(&group.expr),
        _ => refuse(expr, "write the format as a string literal"),
    }
}

fn parts(template: &str) -> Vec<Part> {
    let (mut parts, mut text) = (Vec::new(), String::new());
    let mut characters = template.chars().peekable();
    while let Some(character) = characters.next() {
        let is_doubled =
            matches!(character, '{' | '}') && characters.next_if_eq(&character).is_some();
        if character != '{' || is_doubled {
            text.push(character);
            continue;
        }
        let inside: String = characters
            .by_ref()
            .take_while(|&next| next != '}')
            .collect();
        let (name, spec) = inside.split_once(':').unwrap_or((&inside, ""));
        parts.push(Part::Text(std::mem::take(&mut text)));
        parts.push(Part::Placeholder(
            name.trim().to_owned(),
            spec.trim_end().to_owned(),
        ));
    }
    parts.push(Part::Text(text));
    parts
}

/// Reads `[[fill]align][sign]['#']['0'][width]['.' precision][type]`.
fn format_spec(mut spec: &str, template: &LitStr) -> Result<TokenStream> {
    let align = take_align(&mut spec);
    let plus = take(&mut spec, '+');
    take(&mut spec, '-');
    let (alternate, zero_pad) = (take(&mut spec, '#'), take(&mut spec, '0'));
    let width = take_number(&mut spec);
    let precision = if take(&mut spec, '.') {
        take_number(&mut spec)
    } else {
        quote!(None)
    };
    let style = match spec {
        "" => quote!(Display),
        "?" => quote!(Debug),
        "x" => quote!(LowerHex),
        "X" => quote!(UpperHex),
        "o" => quote!(Octal),
        "b" => quote!(Binary),
        "e" => quote!(LowerExp),
        "E" => quote!(UpperExp),
        _ => {
            let message = "device code formats with `?`, `x`, `X`, `o`, `b`, `e` and `E`, and \
                           with a width and a precision that are written as numbers";
            return refuse(template, message);
        }
    };
    Ok(quote!(Format {
        style: Style::#style,
        align: #align,
        plus: #plus,
        alternate: #alternate,
        zero_pad: #zero_pad,
        width: #width,
        precision: #precision,
    }))
}

fn take(spec: &mut &str, flag: char) -> bool {
    spec.strip_prefix(flag).map(|rest| *spec = rest).is_some()
}

fn take_number(spec: &mut &str) -> TokenStream {
    let (digits, rest) = spec.split_at(
        spec.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(spec.len()),
    );
    *spec = rest;
    digits
        .parse::<u16>()
        .map_or_else(|_| quote!(None), |number| quote!(Some(#number)))
}

fn take_align(spec: &mut &str) -> TokenStream {
    let mut characters = spec.chars();
    let (first, after_first) = (characters.next(), characters.as_str());
    for (fill, mut rest) in [(first.unwrap_or(' '), after_first), (' ', *spec)] {
        for (sign, align) in [
            ('<', quote!(Left)),
            ('^', quote!(Center)),
            ('>', quote!(Right)),
        ] {
            if take(&mut rest, sign) {
                *spec = rest;
                return quote!(Some((#fill, Align::#align)));
            }
        }
    }
    quote!(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(spec: &str) -> Result<String> {
        Ok(format_spec(spec, &parse_quote!(""))?.to_string())
    }

    proptest::proptest! {
        #[test]
        fn escaped_text_stays_text(text in "[{}:a é\n]{0,12}") {
            let parts = parts(&text.replace('{', "{{").replace('}', "}}"));
            assert!(matches!(&parts[..], [Part::Text(only)] if *only == text));
        }

        #[test]
        fn any_fill_leaves_the_width_and_the_precision(fill: char, width in 1u16.., precision: u16) {
            let format = read(&format!("{fill}^+#0{width}.{precision}e")).unwrap();
            for field in [quote!(Some((#fill, Align::Center))), quote!(width: Some(#width)), quote!(precision: Some(#precision))] {
                assert!(format.contains(&field.to_string()), "{format}");
            }
        }

        #[test]
        fn any_text_is_a_format_or_is_refused(spec in "[<^>+#0-9.?xeé$*-]{0,8}") {
            assert!(read(&spec).map_or(true, |format| syn::parse_str::<Expr>(&format).is_ok()));
        }
    }
}
