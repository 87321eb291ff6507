//! Calls: lets rustc resolve each one a second time, to the callee's description.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, ExprPath, Ident, Index, PathArguments, Result, UnOp, parse_quote};

use super::scope::is_capitalised;
use super::{Translator, Tree, generated_at, methods, node, refuse};
use crate::signature::is_primitive;

/// The name of an associated function's link. rustc shows it when the link is missing.
pub fn link_name(function: &Ident) -> Ident {
    let span = generated_at(function.span());
    format_ident!("{}_must_be_marked_device", function.unraw(), span = span)
}

/// The name of a method's twin.
pub fn twin_name(method: &Ident) -> Ident {
    format_ident!(
        "__device_{}",
        method.unraw(),
        span = generated_at(method.span())
    )
}

impl Translator<'_> {
    pub(super) fn call(&mut self, expr: &mut Expr) -> Result<Tree> {
        let Expr::Call(call) = expr else {
            return self.expr(expr);
        };
        while let Expr::Group(group) = &*call.func {
            call.func = group.expr.clone();
        }
        let span = call.func.span();
        let path = match &*call.func {
            Expr::Path(path)
                if !path
                    .path
                    .get_ident()
                    .is_some_and(|n| self.scopes.is_bound(n)) =>
            {
                path.clone()
            }
            _ => {
                let (closure, arguments) =
                    (self.expr(&mut call.func)?, self.exprs(&mut call.args)?);
                return Ok(node(span, quote!(Apply(&#closure, #arguments))));
            }
        };
        let Some(name) = path.path.segments.last().map(|last| last.ident.clone()) else {
            return refuse(path, "name a function");
        };
        if is_capitalised(&name) {
            if ["Some", "Ok", "Err"].iter().any(|variant| name == variant) {
                return refuse(
                    name,
                    "device code has no `Option` or `Result`; use a `(bool, T)`",
                );
            }
            // rustc accepts this spelling for a tuple struct, but not for a function.
            let (positions, values) = ((0..call.args.len()).map(Index::from), call.args.iter());
            *expr = parse_quote!(#path { #(#positions: #values),* });
            return self.struct_literal(expr);
        }

        let function = self.hoist(span, &path);
        let witness = if is_associated(&path) {
            self.associated_witness(path.clone(), &name, &function)
        } else {
            self.free_witness(path.clone(), &name, &function)
        };
        let leaf = self.leaf(span, quote!(callee(#witness)));
        let support = self.support;
        let moves_borrows = methods::is_standard_function(&name)
            || call
                .args
                .iter()
                .any(|argument| self.may_be_closure(argument));
        *call.func = if moves_borrows {
            // The borrows are part of the function's type, and must not leave the body.
            parse_quote!((if false { #support::never(); #function } else { #path }))
        } else {
            parse_quote!(#function)
        };
        let (name, arguments) = (name.unraw().to_string(), self.exprs(&mut call.args)?);
        Ok(node(
            span,
            quote!(Call { callee: #leaf, name: #name, arguments: #arguments }),
        ))
    }

    fn may_be_closure(&self, argument: &Expr) -> bool {
        match argument {
            Expr::Closure(_) => true,
            Expr::Reference(borrow) => self.may_be_closure(&borrow.expr),
            Expr::Path(path) => path
                .path
                .get_ident()
                .is_some_and(|name| self.closures.contains(name)),
            _ => false,
        }
    }

    /// A `#[device]` function comes with a type of its name. A plain one imports none, so the
    /// outer `Linked` answers.
    fn free_witness(&self, mut path: ExprPath, name: &Ident, function: &Ident) -> TokenStream {
        let span = generated_at(path.span());
        let support = self.support.at(span);
        let turbofish = take_turbofish(&mut path);
        let fallback = if methods::is_standard_function(name) {
            quote!(standard::#name)
        } else {
            quote!(Plain)
        };
        quote_spanned! {span=> {
            use #support::#fallback as Linked;
            {
                use #path as Linked;
                Linked::link #turbofish(#function).if_named::<Linked, _>(&#function)
            }
        }}
    }

    fn associated_witness(
        &self,
        mut path: ExprPath,
        name: &Ident,
        function: &Ident,
    ) -> TokenStream {
        let span = generated_at(name.span());
        let (support, link, family) = (
            self.support.at(span),
            link_name(name),
            methods::family(name),
        );
        if let Some(last) = path.path.segments.last_mut() {
            last.ident = link.clone();
        }
        if !methods::is_built_in(name) {
            return quote_spanned!(span=> #path(#function));
        }
        quote_spanned! {span=> {
            trait BuiltIn: #support::Primitive {
                fn #link<F>(_: F) -> #support::Callee
                where Self: #support::Has<#support::family::#family, Self>
                {
                    #support::Callee::associated::<Self>()
                }
            }
            impl<T: #support::Primitive> BuiltIn for T {}
            #path(#function)
        }}
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr) -> Result<Tree> {
        let Expr::MethodCall(call) = expr else {
            return self.expr(expr);
        };
        if let Some(advice) = methods::replacement(&call.method) {
            return refuse(&call.method, advice);
        }
        let span = call.method.span();
        let support = self.support;

        let is_place = is_place(&call.receiver);
        let receiver = self.expr(&mut call.receiver)?;
        let receiver_slot = self.slot(span);
        let mut place_witness = quote!();
        if is_place {
            // Passing a place through a function would copy it, so its type is taken apart.
            let place = &call.receiver;
            place_witness = quote!(#receiver_slot.bind(&#place););
        } else {
            *call.receiver = self.tie(&receiver_slot, quote!(), &call.receiver);
        }

        let (mut arguments, mut stand_ins) = (Vec::new(), Vec::new());
        for argument in &mut call.args {
            arguments.push(self.expr(argument)?);
            if matches!(argument, Expr::Closure(_)) {
                // A tie would hide from the closure the types that its parameters should have.
                stand_ins.push(quote!(()));
            } else {
                let slot = self.slot(span);
                *argument = self.tie(&slot, quote!(), &*argument);
                stand_ins.push(quote!(#slot.value()));
            }
        }

        let result_slot = self.slot(span);
        let (fallback, twin) = (self.fallback(call), twin_name(&call.method));
        let turbofish = &call.turbofish;
        let witness = quote_spanned! {generated_at(span)=>
            method(|| {
                use #support::Peel as _;
                #fallback
                #support::never();
                let (result, method) =
                    #receiver_slot.peel().peel().place().#twin #turbofish(#(#stand_ins),*);
                #result_slot.accept(result);
                method
            })
        };
        let (leaf, name) = (self.leaf(span, witness), call.method.unraw().to_string());
        *expr = self.tie(&result_slot, place_witness, &*expr);
        Ok(node(
            span,
            quote!(Method { callee: #leaf, name: #name, receiver: &#receiver, arguments: &[#(#arguments),*] }),
        ))
    }

    /// A twin for every type, which method lookup reaches only after the type's own.
    fn fallback(&self, call: &ExprMethodCall) -> TokenStream {
        let (support, twin) = (self.support, twin_name(&call.method));
        let family = methods::family(&call.method);
        let count = call
            .turbofish
            .as_ref()
            .map_or(0, |turbofish| turbofish.args.len());
        let generics = (0..count).map(|position| format_ident!("G{position}"));
        let params = call.args.iter().map(|_| quote!(_: impl Sized));
        quote! {
            trait Fallback<R: ?Sized, V> {
                fn #twin<#(#generics),*>(&self, #(#params),*)
                    -> (V, #support::BuiltIn<R, #support::family::#family, V>)
                {
                    #support::never()
                }
            }
            impl<R: ?Sized, V> Fallback<R, V> for &R {}
        }
    }
}

/// Whether the expression names a location, rather than computing a value.
fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(inner) => is_place(&inner.expr),
        Expr::Group(inner) => is_place(&inner.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => true,
        _ => false,
    }
}

/// Whether the function belongs to a type or a trait, rather than to a module.
fn is_associated(path: &ExprPath) -> bool {
    let owner = path
        .path
        .segments
        .iter()
        .rev()
        .nth(1)
        .map(|segment| &segment.ident);
    path.qself.is_some() || owner.is_some_and(|owner| is_capitalised(owner) || is_primitive(owner))
}

fn take_turbofish(path: &mut ExprPath) -> PathArguments {
    let last = path.path.segments.last_mut();
    last.map(|last| std::mem::take(&mut last.arguments))
        .unwrap_or_default()
}
