//! Finds a type's own function that hides one of a `#[device]` trait.
//!
//! The host calls the type's own. If that is not marked, it has no twin and no link, and a kernel
//! would find the trait's. So the trait's link asks what the two names mean for the type, in a module
//! that sees no trait but one of its own. That module must lie outside the `impl`, whose trait is in
//! scope throughout it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, ItemImpl, Signature, Type};

use crate::body::link_name;
use crate::signature::is_primitive;

/// The functions of one `impl` that are asked about.
#[derive(Default)]
pub struct Probes(Vec<Ident>);

impl Probes {
    /// The call that makes the link of this function refuse, if it is hidden.
    ///
    /// Nothing generic can be asked about, since a module inherits no parameters. A number's own
    /// methods are known by name.
    pub fn guard(&mut self, block: &ItemImpl, function: &Signature) -> Option<TokenStream> {
        let Type::Path(owner) = &*block.self_ty else {
            return None;
        };
        let borrows = owner.to_token_stream().to_string().contains(['&', '\'']);
        let is_generic = !block.generics.params.is_empty() || !function.generics.params.is_empty();
        let is_number = is_primitive(&owner.path.segments.last()?.ident);
        if block.trait_.is_none() || is_generic || borrows || is_number {
            return None;
        }
        let name = &function.ident;
        if !self.0.contains(name) {
            self.0.push(name.clone());
        }
        Some(quote!(.unless_hidden(__probes::#name())))
    }

    /// The `impl`, with what its guards call.
    pub fn around(self, block: ItemImpl) -> TokenStream {
        let (Self(names), owner) = (self, &block.self_ty);
        if names.is_empty() {
            return block.into_token_stream();
        }
        let links: Vec<Ident> = names.iter().map(link_name).collect();
        quote! {
            const _: () = {
                #[no_implicit_prelude]
                #[allow(dead_code, non_snake_case, deprecated)]
                mod __probes {
                    use ::core::{any::type_name_of_val as __name_of, marker::Sized};

                    pub(super) struct Key;
                    pub(super) trait Names { type Owner: ?Sized; }
                    type Owner = <Key as Names>::Owner;

                    trait __Absent { #(fn #names() {} fn #links() {})* }
                    impl<T: ?Sized> __Absent for T {}

                    #(pub(super) fn #names() -> [&'static str; 2] {
                        [__name_of(&Owner::#names), __name_of(&Owner::#links)]
                    })*
                }
                impl __probes::Names for __probes::Key { type Owner = #owner; }
                #block
            };
        }
    }
}
