//! `op!`: a closure that describes itself.

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, Path, Result, Token};

use crate::body::Translator;
use crate::options::Support;

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let (support, mut expr) = parse.parse2(input)?;
    while let Expr::Group(group) = expr {
        expr = *group.expr;
    }
    let Expr::Closure(closure) = expr else {
        return Err(Error::new_spanned(
            expr,
            "`op!` takes a closure: `op!(|a, b| add(a, b))`",
        ));
    };
    Translator::new(&support, Vec::new()).operator(closure)
}

fn parse(input: ParseStream) -> Result<(Support, Expr)> {
    let mut support = Support::default();
    if input.peek(Token![crate]) && input.peek2(Token![=]) {
        input.parse::<Token![crate]>()?;
        input.parse::<Token![=]>()?;
        support = Support::in_crate(&input.call(Path::parse_mod_style)?);
        input.parse::<Token![,]>()?;
    }
    let closure = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((support, closure))
}
