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

        // These have no link, and rustc would only say that a trait is not a type.
        let is_foreign =
            |owner: &Ident| ["Default", "From", "Zeroable"].iter().any(|it| owner == it);
        if owner(&path).is_some_and(is_foreign) {
            let message = "device code cannot call this trait's functions; name a number's type, \
                           as in `f32::default()`, or use a `const` for a struct";
            return refuse(path, message);
        }

        let function = self.hoist(span, &path);
        let numeric_trait = numeric_trait(&path);
        let result_slot = numeric_trait.map(|_| self.slot(span));
        let support = self.support;
        let witness = match numeric_trait {
            Some(owner) => {
                quote!(#support::Callee::of_trait(#function, #support::#owner::#name, #result_slot))
            }
            None if is_associated(&path) => self.associated_witness(path.clone(), &name, &function),
            None => self.free_witness(path.clone(), &name, &function),
        };
        let leaf = self.leaf(span, quote!(callee(#witness)));
        // A generic function's type may hold the body's borrows, so it too is tied in dead code.
        // A branch gives plainer errors, but loses the bounds that give a closure its types.
        let has_closure = call.args.iter().any(|it| matches!(it, Expr::Closure(_)));
        *call.func = Expr::Verbatim(if has_closure {
            quote_spanned! {span=> #support::tie(
                if false { #support::never(); #support::Slot::of(#function) }
                else { #support::Slot::new() },
                #path
            )}
        } else {
            quote_spanned!(span=> (if false { #support::never(); #function } else { #path }))
        });
        let (name, arguments) = (name.unraw().to_string(), self.exprs(&mut call.args)?);
        if let Some(slot) = result_slot {
            *expr = self.tie(&slot, quote!(), &*expr);
        }
        Ok(node(
            span,
            quote!(Call { callee: #leaf, name: #name, arguments: #arguments }),
        ))
    }

    /// A `#[device]` function comes with a type of its name. A plain one imports none, so the
    /// outer `__Linked` answers.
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
            use #support::#fallback as __Linked;
            {
                use #path as __Linked;
                __Linked::link #turbofish(#function).if_named::<__Linked, _>(&#function)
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
        // A number's own function wins over a trait's, and so must its link.
        if owner(&path).is_some_and(is_primitive) && methods::is_built_in(name) {
            let mut number = path.path;
            number.segments.pop();
            number.segments.pop_punct();
            path = parse_quote!(<#number as __BuiltIn>::#link);
        }
        if !methods::is_built_in(name) {
            return quote_spanned!(span=> #path(#function));
        }
        quote_spanned! {span=> {
            trait __BuiltIn: #support::Primitive {
                fn #link<F>(_: F) -> #support::Callee
                where Self: #support::Has<#support::family::#family, Self>
                {
                    #support::Callee::associated::<Self>()
                }
            }
            impl<T: #support::Primitive> __BuiltIn for T {}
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

        self.wrap_function_argument(call);
        let (mut arguments, mut stand_ins) = (Vec::new(), Vec::new());
        for argument in &mut call.args {
            arguments.push(self.expr(argument)?);
            let slot = self.slot(span);
            if let Expr::Closure(closure) = argument {
                // A tie around it would hide the types that its parameters should have.
                let (result, params) = (
                    self.tie(&slot, quote!(), &closure.body),
                    closure.inputs.iter().map(|_| quote!(_)),
                );
                stand_ins.push(quote!(|#(#params),*| #slot.value()));
                *closure.body = parse_quote!({ #result });
            } else {
                *argument = self.tie_argument(&slot, argument);
                stand_ins.push(quote!(#slot.value()));
            }
        }

        let result_slot = self.slot(span);
        let (fallback, twin) = (self.fallback(call), twin_name(&call.method));
        let (turbofish, prefer_own) = (&call.turbofish, methods::preference(&call.method));
        let witness = quote_spanned! {generated_at(span)=>
            method(|| {
                use #support::Peel as _;
                #fallback
                #support::never();
                let (result, method) =
                    #receiver_slot
                    .peel()
                    .peel()
                    .#prefer_own()
                    .place()
                    .#twin #turbofish(#(#stand_ins),*);
                #result_slot.accept(result);
                method
            })
        };
        let (leaf, name) = (self.leaf(span, witness), call.method.unraw().to_string());
        *expr = self.tie(&result_slot, place_witness, &*expr);
        Ok(node(
            span,
            quote!(Method {
                callee: #leaf,
                name: #name,
                receiver: &#receiver,
                arguments: &[#(#arguments),*],
            }),
        ))
    }

    /// Turns `.fold(0.0, f32::max)` into `.fold(0.0, |a, b| f32::max(a, b))`, and the like.
    fn wrap_function_argument(&self, call: &mut ExprMethodCall) {
        let (Some(arity), Some(argument)) =
            (methods::closure_arity(&call.method), call.args.last_mut())
        else {
            return;
        };
        let Expr::Path(function) = &*argument else {
            return;
        };
        let is_variable = function
            .path
            .get_ident()
            .is_some_and(|name| self.scopes.is_bound(name));
        if !is_variable
            && function
                .path
                .segments
                .last()
                .is_some_and(|last| !is_capitalised(&last.ident))
        {
            let span = generated_at(function.span());
            let params: Vec<_> = (0..arity)
                .map(|position| format_ident!("__{position}", span = span))
                .collect();
            *argument = parse_quote!(|#(#params),*| #function(#(#params),*));
        }
    }

    /// As [`Self::tie`]. A branch gives a plainer error than a call does, but drops temporaries.
    fn tie_argument(&self, slot: &Ident, argument: &Expr) -> Expr {
        if !matches!(
            argument,
            Expr::Path(_) | Expr::Cast(_) | Expr::Binary(_) | Expr::Index(_)
        ) {
            return self.tie(slot, quote!(), argument);
        }
        let support = self.support;
        Expr::Verbatim(quote_spanned! {argument.span()=>
            if true { #argument } else { #support::never(); #slot.value() }
        })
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
        let params = call.args.iter().map(|argument| match argument {
            Expr::Closure(closure) => {
                let params = closure.inputs.iter().map(|_| quote!(()));
                quote!(_: impl #support::StandIn<(#(#params,)*)>)
            }
            _ => quote!(_: impl Sized),
        });
        quote! {
            trait __Fallback<R: ?Sized, V> {
                fn #twin<#(#generics),*>(&self, #(#params),*)
                    -> (V, #support::BuiltIn<R, #support::family::#family, V>)
                {
                    #support::never()
                }
            }
            impl<R: ?Sized, V> __Fallback<R, V> for &R {}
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

/// The module, the type or the trait that the path names before the function.
fn owner(path: &ExprPath) -> Option<&Ident> {
    path.path
        .segments
        .iter()
        .rev()
        .nth(1)
        .map(|segment| &segment.ident)
}

/// Whether the function belongs to a type or a trait, rather than to a module.
fn is_associated(path: &ExprPath) -> bool {
    path.qself.is_some()
        || owner(path).is_some_and(|owner| is_capitalised(owner) || is_primitive(owner))
}

/// The trait in `Float::sqrt` and the like.
fn numeric_trait(path: &ExprPath) -> Option<&Ident> {
    owner(path).filter(|owner| {
        ["Float", "Int", "Number", "Ord"]
            .iter()
            .any(|name| *owner == name)
    })
}

fn take_turbofish(path: &mut ExprPath) -> PathArguments {
    let last = path.path.segments.last_mut();
    last.map(|last| std::mem::take(&mut last.arguments))
        .unwrap_or_default()
}
