//! What a call resolves to.

use std::any::{type_name, type_name_of_val};
use std::iter;

use gridlane_ir::autodiff::Mode;
use gridlane_ir::ir::{Collective, Scope};
use gridlane_ir::tile::fragment::Fragment;

use super::{ElementType, Function, Slot, Type};

/// What a call resolves to.
#[derive(Clone, Debug)]
pub enum Callee {
    /// A `#[device]` function. It is described on demand, so recursion ends.
    Helper(fn() -> Function),
    /// A `#[device]` trait's function, until it is known how the call names it.
    OfTrait {
        /// The function.
        describe: fn() -> Function,
        /// Whether the type has an unmarked method of its own by the same name.
        is_hidden: bool,
    },
    /// One of gridlane's functions, or of the standard library's.
    Intrinsic(Intrinsic),
    /// A method that lowering knows by its name. It has the result's type where the receiver's and
    /// the arguments' do not decide that.
    Method(Option<Type>),
    /// `sum` or `product`, with the result's type and the name of the items'.
    Total(Option<Type>, &'static str),
    /// A function that lowering knows by its name. If it makes a value, that has this type.
    Associated(Type),
    /// A plain function that hides another of its name, whose link answered in its place.
    Unmarked,
    /// A trait's function, for a type that has an unmarked one of its own by the same name.
    Hidden,
}

impl Callee {
    /// A function of the type `T`.
    pub fn associated<T>() -> Self {
        Self::Associated(Type::opaque::<T>())
    }

    /// A function of a trait that lowering knows. Both paths must name it.
    pub fn of_known_trait<F>(_: F, _: F) -> Self {
        Self::associated::<()>()
    }

    /// This callee, with the type of its result if lowering knows it by its name.
    #[inline(never)]
    pub fn with_result(self, ty: Type) -> Self {
        match self {
            Self::Method(_) => Self::Method(Some(ty)),
            Self::Total(_, item) => Self::Total(Some(ty), item),
            Self::Associated(_) => Self::Associated(ty),
            _ => self,
        }
    }

    /// A function of a `#[device]` trait.
    pub fn of_trait(describe: fn() -> Function) -> Self {
        Self::OfTrait {
            describe,
            is_hidden: false,
        }
    }

    /// This callee, which restates another crate's function. The slot proves that they have one
    /// signature.
    pub fn restating<F>(self, _: Slot<F>) -> Self {
        self
    }

    /// This function of a trait, noting whether the type hides it.
    pub fn hidden_if(mut self, hides: bool) -> Self {
        if let Self::OfTrait { is_hidden, .. } = &mut self {
            *is_hidden |= hides;
        }
        self
    }

    /// This callee, in a method call. Through a type parameter, nothing hides a trait's method.
    pub(crate) fn on_receiver(self, is_concrete: bool) -> Self {
        match self {
            Self::OfTrait { is_hidden, .. } if is_hidden && is_concrete => Self::Hidden,
            Self::OfTrait { describe, .. } => Self::Helper(describe),
            _ => self,
        }
    }

    /// This callee, if it is the associated function that a path has named.
    pub fn if_associated<F>(self, _: &F) -> Self {
        self.if_owners_agree(type_name::<F>())
    }

    /// A trait's function is spelt `<Type as Trait>::function`, and any other starts with its crate.
    #[inline(never)]
    fn if_owners_agree(self, function: &str) -> Self {
        let implemented = function.rsplit_once(" as ").map(|(_, path)| path);
        let home = implemented.unwrap_or(function).split("::").next();
        let is_known = matches!(
            home,
            Some("core" | "std" | "half" | env!("CARGO_CRATE_NAME"))
        );
        match self {
            Self::OfTrait { describe, .. } if implemented.is_some() => Self::Helper(describe),
            Self::OfTrait { .. } => Self::Hidden,
            Self::Associated(_) if !is_known => Self::Unmarked,
            Self::Associated(_) if function == type_name_of_val(&half::bf16::from_f64) => {
                Self::Intrinsic(Intrinsic::Bf16FromF64)
            }
            _ => self,
        }
    }

    /// This callee, if the type that linked it has the path of the function that was called.
    pub fn if_named<Linked, F>(self, _: &F) -> Self {
        self.if_paths_agree(type_name::<Linked>(), type_name::<F>())
    }

    #[inline(never)]
    fn if_paths_agree(self, linked: &str, function: &str) -> Self {
        let linked = match &self {
            Self::Intrinsic(Intrinsic::GlamConstructor(_)) if function.starts_with("glam::") => {
                function
            }
            Self::Intrinsic(intrinsic) => intrinsic.standard_path().unwrap_or(linked),
            _ => linked,
        };
        match function.strip_prefix(linked) {
            Some(generics) if generics.is_empty() || generics.starts_with('<') => self,
            _ => Self::Unmarked,
        }
    }
}

/// A function that lowering implements.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the rest are the functions of those names")]
pub enum Intrinsic {
    /// A row-major position, or the product of a shape.
    Total(Quantity),
    /// An array with this many axes.
    PerAxis(Quantity, usize),
    Shared(ElementType),
    Barrier,
    SubgroupBarrier,
    SubgroupSize,
    SubgroupId,
    SubgroupCount,
    Lane,
    Shuffle(Scope, Shuffle),
    Collective(Scope, Collective),
    Peers,
    /// The bits of a ballot in which every lane votes yes.
    PresentLanes,
    CopyTile,
    /// With the type of the fragment that it gives, or stores.
    Fragment(FragmentOp, Fragment),
    /// Of a function. It gives the function's own value too, if `with_value`.
    Derivative {
        mode: Mode,
        with_value: bool,
    },
    StopGradient,
    WithGradient,
    Min,
    Max,
    Swap,
    Replace,
    Take,
    Source(Source),
    /// `Atomic::from_mut`
    AsAtomic,
    /// The `half` crate's own, which rounds in another way than `Float`'s.
    Bf16FromF64,
    /// With the array's length.
    FromFn(usize),
    /// With its result.
    SizeOf(usize),
    /// `vec3` or its like, which takes the fields of this type in order.
    GlamConstructor(Type),
}

impl Intrinsic {
    /// The path of the standard library's function, as `type_name` spells it.
    fn standard_path(&self) -> Option<&'static str> {
        fn path_of<F>(_: F) -> Option<&'static str> {
            type_name::<F>().split('<').next()
        }
        match self {
            Self::Min => path_of(std::cmp::min::<u8>),
            Self::Max => path_of(std::cmp::max::<u8>),
            Self::Swap => path_of(std::mem::swap::<u8>),
            Self::Replace => path_of(std::mem::replace::<u8>),
            Self::FromFn(_) => path_of(std::array::from_fn::<u8, 0, fn(usize) -> u8>),
            Self::Take => path_of(std::mem::take::<u8>),
            Self::Source(Source::FromFn) => path_of(iter::from_fn::<u8, fn() -> Option<u8>>),
            Self::Source(Source::Once) => path_of(iter::once::<u8>),
            Self::Source(Source::Repeat) => path_of(iter::repeat::<u8>),
            Self::Source(Source::Successors) => {
                path_of(iter::successors::<u8, fn(&u8) -> Option<u8>>)
            }
            Self::Source(Source::Zip) => path_of(iter::zip::<[u8; 0], [u8; 0]>),
            Self::SizeOf(_) => path_of(size_of::<u8>),
            _ => None,
        }
    }
}

/// Each is the function of that name in `std::iter`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Source {
    FromFn,
    Once,
    Repeat,
    Successors,
    Zip,
}

/// Each is the function of that name in `matrix`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FragmentOp {
    Zeros,
    Load,
    LoadTransposed,
    MulAdd,
    /// `map_factor` too.
    Map,
    Zip,
    ZipRows,
    ReduceRows,
    Convert,
    Store,
}

/// Something that a launch has for each axis. Each is the IR's input of that name.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Quantity {
    GlobalIndex,
    LocalIndex,
    GroupIndex,
    RangeShape,
    WorkgroupShape,
    GroupCount,
}

/// How a shuffle's second argument gives the lane to read.
#[derive(Clone, Copy, Debug)]
pub enum Shuffle {
    /// It is that lane.
    From,
    /// It is subtracted from the caller's.
    Up,
    /// It is added to the caller's.
    Down,
    /// It flips bits of the caller's.
    Xor,
}
