//! Structs: their descriptions, and their fields as argument words.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Generics, Ident, Result, parse_quote};

use crate::body::member_name;
use crate::options::Support;
use crate::overload;

/// `#[derive(DeviceType)]`
pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let DeriveInput {
        attrs,
        ident: name,
        generics,
        data,
        ..
    } = syn::parse2(item)?;
    let Data::Struct(data) = data else {
        let message = "only a struct can derive `DeviceType`; use integer constants for an enum";
        return Err(Error::new_spanned(name, message));
    };
    let support = match attrs
        .iter()
        .find(|attr| attr.path().is_ident("device_type"))
    {
        Some(attr) => Support::parse(attr.meta.require_list()?.tokens.clone())?,
        None => Support::default(),
    };
    let members = data.fields.members();
    let offsets =
        quote!(::core::option::Option::Some(&[#(::core::mem::offset_of!(Self, #members)),*]));
    let value = value_impl(&support, &name, &generics, &data.fields, offsets);

    let mut generics = with_value_bounds(&support, &generics, &data.fields);
    if !generics.params.is_empty() {
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(Self: #support::Pod + Send + Sync));
    }
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    Ok(quote! {
        #value
        #[automatically_derived]
        impl #impl_generics #support::DeviceType for #name #type_generics #bounds {}
    })
}

fn with_value_bounds(support: &Support, generics: &Generics, fields: &Fields) -> Generics {
    let mut generics = generics.clone();
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: Copy + 'static));
        for ty in fields.iter().map(|field| &field.ty) {
            bounds.push(parse_quote!(#ty: #support::Value));
        }
    }
    generics
}

/// Makes a struct a value of device code. `offsets` gives its fields', if arrays can hold it.
pub fn value_impl(
    support: &Support,
    name: &Ident,
    generics: &Generics,
    fields: &Fields,
    offsets: TokenStream,
) -> TokenStream {
    let generics = with_value_bounds(support, generics, fields);
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    let members: Vec<_> = fields.members().collect();
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let (names, slots) = (members.iter().map(member_name), 0..overload::SLOTS);
    quote! {
        #[automatically_derived]
        #[allow(unused, clippy::init_numbered_fields)]
        impl #impl_generics #support::Value for #name #type_generics #bounds {
            const WORD_COUNT: usize = 0 #(+ <#types as #support::Value>::WORD_COUNT)*;

            fn device_type() -> #support::Type {
                use #support::{NoDeref as _, Vacant as _};
                #support::Type::of_struct::<Self>(
                    &[#((#names, <#types as #support::Value>::device_type())),*],
                    #offsets,
                    const { &[#(#support::Probe::<Self, #slots>::FOUND),*] },
                    #support::DerefProbe::<Self>::HAS_DEREF,
                )
            }

            fn write_words(self, sink: &mut impl FnMut(u64)) {
                #(<#types as #support::Value>::write_words(self.#members, sink);)*
            }

            fn read_words(source: &mut impl FnMut() -> u64) -> Self {
                Self { #(#members: <#types as #support::Value>::read_words(source)),* }
            }
        }
    }
}
