//! Checks and rewrites of a function's signature, which kernels and helpers share.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, FnArg, GenericParam, Generics, Ident, Lifetime, Result, Signature, Type, TypeParam,
    TypeReference, parse_quote,
};

/// Refuses the kinds of function that no device can run.
pub fn check(signature: &Signature) -> Result<()> {
    if let Some(token) = &signature.asyncness {
        return Err(Error::new_spanned(
            token,
            "device code cannot be `async`; remove it",
        ));
    }
    if let Some(token) = &signature.unsafety {
        return Err(Error::new_spanned(
            token,
            "device code is safe Rust; remove `unsafe`",
        ));
    }
    if let Some(abi) = &signature.abi {
        return Err(Error::new_spanned(
            abi,
            "device code has no ABI; remove `extern`",
        ));
    }
    match signature.receiver() {
        Some(receiver) if receiver.colon_token.is_some() => Err(Error::new_spanned(
            receiver,
            "write `self`, `&self` or `&mut self`",
        )),
        _ => Ok(()),
    }
}

/// Gives a name to each `impl Trait`, so that generated code can mention its type.
///
/// One in the result is a mistake, which is named too so that it gives just this error.
pub fn name_impl_traits(signature: &mut Signature) -> Result<()> {
    struct Namer<'a>(&'a mut Generics);

    impl VisitMut for Namer<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            visit_mut::visit_type_mut(self, ty);
            if let Type::ImplTrait(anonymous) = ty {
                let name = format_ident!("Impl{}", self.0.params.len());
                let bounds = anonymous.bounds.clone();
                self.0.params.push(
                    TypeParam {
                        bounds,
                        ..name.clone().into()
                    }
                    .into(),
                );
                *ty = parse_quote!(#name);
            }
        }
    }

    let mut namer = Namer(&mut signature.generics);
    for input in &mut signature.inputs {
        if let FnArg::Typed(param) = input {
            namer.visit_type_mut(&mut param.ty);
        }
    }
    let (count, written) = (namer.0.params.len(), signature.output.clone());
    namer.visit_return_type_mut(&mut signature.output);
    if namer.0.params.len() > count {
        let message = "device code cannot return an `impl Trait`; name the type";
        return Err(Error::new_spanned(written, message));
    }
    Ok(())
}

/// The type with `lifetime` wherever one was left out.
pub fn with_lifetime(ty: &Type, lifetime: &Lifetime) -> Type {
    struct Filler<'a>(&'a Lifetime);

    impl VisitMut for Filler<'_> {
        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime.get_or_insert_with(|| self.0.clone());
            visit_mut::visit_type_reference_mut(self, reference);
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_" {
                *lifetime = self.0.clone();
            }
        }
    }

    let mut ty = ty.clone();
    Filler(lifetime).visit_type_mut(&mut ty);
    ty
}

/// The generics with one more lifetime, and that lifetime.
pub fn add_lifetime(generics: &Generics, name: &str) -> (Generics, Lifetime) {
    let lifetime = Lifetime::new(name, Span::call_site());
    let mut generics = generics.clone();
    generics.params.insert(0, parse_quote!(#lifetime));
    (generics, lifetime)
}

/// `::<T, N>`, which passes on the type and const parameters.
pub fn turbofish(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#names),*>)
}

/// The names of the type parameters.
pub fn type_names(generics: &Generics) -> impl Iterator<Item = Ident> {
    generics.type_params().map(|param| param.ident.clone())
}

/// The type without the parentheses, or the invisible ones that a `macro_rules!` puts around it.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// Whether the name is that of one of Rust's numbers, of `bool`, or of a half-precision float.
pub fn is_primitive(name: &Ident) -> bool {
    const NAMES: [&str; 15] = [
        "bool", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f16",
        "bf16", "f32", "f64",
    ];
    NAMES.iter().any(|primitive| name == primitive)
}
