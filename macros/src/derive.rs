//! `#[derive(DeviceType)]`: a struct's layout, and its fields as argument words.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

use crate::body::member_name;
use crate::options::Support;
use crate::overload;

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let mut input: DeriveInput = syn::parse2(item)?;
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        let message = "only a struct can derive `DeviceType`; use integer constants for an enum";
        return Err(Error::new_spanned(name, message));
    };
    let support = match input
        .attrs
        .iter()
        .find(|attr| attr.path().is_ident("device_type"))
    {
        Some(attr) => Support::parse(attr.meta.require_list()?.tokens.clone())?,
        None => Support::default(),
    };

    let members: Vec<_> = data.fields.members().collect();
    let names = members.iter().map(member_name);
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    if !input.generics.params.is_empty() {
        let bounds = &mut input.generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: #support::Pod + Send + Sync));
        for ty in &types {
            bounds.push(parse_quote!(#ty: #support::Value));
        }
    }
    let (impl_generics, type_generics, bounds) = input.generics.split_for_impl();
    let slots = 0..overload::SLOTS;
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #support::DeviceType for #name #type_generics #bounds {}

        #[automatically_derived]
        #[allow(unused_variables, clippy::init_numbered_fields)]
        impl #impl_generics #support::Value for #name #type_generics #bounds {
            const WORD_COUNT: usize = 0 #(+ <#types as #support::Value>::WORD_COUNT)*;

            fn device_type() -> #support::Type {
                use #support::Vacant as _;
                let fields = [#((
                    #names,
                    ::core::mem::offset_of!(Self, #members),
                    <#types as #support::Value>::device_type(),
                )),*];
                let overloads = const { &[#(#support::Probe::<Self, #slots>::FOUND),*] };
                #support::Type::of_struct::<Self>(fields, overloads)
            }

            fn write_words(self, sink: &mut impl FnMut(u64)) {
                #(<#types as #support::Value>::write_words(self.#members, sink);)*
            }

            fn read_words(source: &mut impl FnMut() -> u64) -> Self {
                Self { #(#members: <#types as #support::Value>::read_words(source)),* }
            }
        }
    })
}
