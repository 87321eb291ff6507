//! Exchanges among all items of a workgroup.
//!
//! Every item must reach each exchange, and every item gets its result. Absent items add nothing.
//! An exchange orders no memory access: that takes a [`barrier`](super::barrier()).

use super::Primitive;
use crate::front::{Intrinsic, Shuffle, Value};
use crate::ir::Collective::{ExclusiveSum, InclusiveSum, Reduce};
use crate::ir::Combine;
use crate::ir::Scope::Workgroup;

built_in! {
    /// The sum of `x` over the items.
    pub fn sum[T: Primitive](x: T) -> T = Intrinsic::Collective(Workgroup, Reduce(Combine::Sum));

    /// The least `x` of the items. A NaN loses to a number.
    pub fn min[T: Primitive](x: T) -> T = Intrinsic::Collective(Workgroup, Reduce(Combine::Min));

    /// The greatest `x` of the items. A NaN loses to a number.
    pub fn max[T: Primitive](x: T) -> T = Intrinsic::Collective(Workgroup, Reduce(Combine::Max));

    /// Whether `vote` is true for any item.
    pub fn any[](vote: bool) -> bool = Intrinsic::Collective(Workgroup, Reduce(Combine::Any));

    /// Whether `vote` is true for every item.
    pub fn all[](vote: bool) -> bool = Intrinsic::Collective(Workgroup, Reduce(Combine::All));

    /// The `x` of the item with this `local_id`, or zero if that item is absent.
    pub fn broadcast[T: Value](x: T, local_id: usize) -> T =
        Intrinsic::Shuffle(Workgroup, Shuffle::From);

    /// The sum of `x` over the items up to the caller, in the order of `local_id`.
    pub fn inclusive_sum[T: Primitive](x: T) -> T = Intrinsic::Collective(Workgroup, InclusiveSum);

    /// The sum of `x` over the items before the caller, in the order of `local_id`.
    pub fn exclusive_sum[T: Primitive](x: T) -> T = Intrinsic::Collective(Workgroup, ExclusiveSum);
}
