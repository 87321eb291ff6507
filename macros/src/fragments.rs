//! Prepares tokens that a `macro_rules!` has put together.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// Removes the invisible parentheses around each `$block`, with which syn cannot read one as a
/// statement.
fn expose_blocks(tokens: TokenStream) -> TokenStream {
    let expose = |token| {
        let TokenTree::Group(group) = token else {
            return token;
        };
        let inner = expose_blocks(group.stream());
        let mut parts = inner.clone().into_iter();
        match (group.delimiter(), parts.next(), parts.next()) {
            (Delimiter::None, Some(TokenTree::Group(block)), None)
                if block.delimiter() == Delimiter::Brace =>
            {
                block.into()
            }
            (delimiter, ..) => {
                let mut rebuilt = Group::new(delimiter, inner);
                rebuilt.set_span(group.span());
                rebuilt.into()
            }
        }
    };
    tokens.into_iter().map(expose).collect()
}

/// Parses an item, as it is if syn can: rebuilding a group loses the spans of its delimiters.
pub fn parse<T: syn::parse::Parse>(tokens: &TokenStream) -> syn::Result<T> {
    syn::parse2(tokens.clone()).or_else(|_| syn::parse2(expose_blocks(tokens.clone())))
}
