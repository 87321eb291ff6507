//! Exchanges within a subgroup: the items that the device runs in step, such as a warp.
//!
//! A workgroup's items are dealt into subgroups in row-major order. Every item of the subgroup must
//! reach each exchange, and absent items add nothing to it.

use gridlane_ir::ir::Collective::{Ballot, ExclusiveSum, InclusiveSum, Reduce};
use gridlane_ir::ir::Combine;
use gridlane_ir::ir::Scope::Subgroup;
use gridlane_macros::device;

use super::{Int, Primitive, outside_kernel};
use crate::describe::{DeviceValue, Intrinsic, Shuffle};

/// A set of lanes, from [`ballot`] or [`peers`].
#[derive(Clone, Copy)]
pub struct Mask(());

#[allow(unused_variables, reason = "the names are for the reader")]
impl Mask {
    /// How many lanes it holds.
    pub fn count(self) -> usize {
        outside_kernel("count")
    }

    /// How many of the lanes before this one it holds.
    pub fn count_below(self, lane: usize) -> usize {
        outside_kernel("count_below")
    }

    /// The lowest lane that it holds, or if it is empty a number that no lane has.
    pub fn lowest_lane(self) -> usize {
        outside_kernel("lowest_lane")
    }

    /// Whether it holds this lane.
    pub fn contains(self, lane: usize) -> bool {
        outside_kernel("contains")
    }
}

built_in! {
    /// The number of lanes in a full subgroup. It is the device's own.
    pub fn size[]() -> usize = Intrinsic::SubgroupSize;

    /// The item's position in its subgroup.
    pub fn lane[]() -> usize = Intrinsic::Lane;

    /// The subgroup's position in its workgroup.
    pub fn id[]() -> usize = Intrinsic::SubgroupId;

    /// The number of subgroups in a full workgroup.
    pub fn count[]() -> usize = Intrinsic::SubgroupCount;

    /// Waits for all the lanes, and makes their earlier writes to shared and global memory visible to
    /// each other. The other subgroups need not reach it, except on wgpu.
    pub fn barrier[]() = Intrinsic::SubgroupBarrier;

    /// The `x` of this lane, or the caller's own if that lane is absent.
    pub fn shuffle[T: DeviceValue](x: T, lane: usize) -> T = Intrinsic::Shuffle(Subgroup, Shuffle::From);

    /// The `x` of the lane `delta` below the caller's, or its own if that lane is absent.
    pub fn shuffle_up[T: DeviceValue](x: T, delta: usize) -> T =
        Intrinsic::Shuffle(Subgroup, Shuffle::Up);

    /// The `x` of the lane `delta` above the caller's, or its own if that lane is absent.
    pub fn shuffle_down[T: DeviceValue](x: T, delta: usize) -> T =
        Intrinsic::Shuffle(Subgroup, Shuffle::Down);

    /// The `x` of the lane `lane() ^ mask`, or the caller's own if that lane is absent.
    pub fn shuffle_xor[T: DeviceValue](x: T, mask: usize) -> T =
        Intrinsic::Shuffle(Subgroup, Shuffle::Xor);

    /// The `x` of this lane, or the caller's own if that lane is absent.
    pub fn broadcast[T: DeviceValue](x: T, lane: usize) -> T =
        Intrinsic::Shuffle(Subgroup, Shuffle::From);

    /// The lanes for which `vote` is true.
    pub fn ballot[](vote: bool) -> Mask = Intrinsic::Collective(Subgroup, Ballot);

    /// The lanes whose `x` equals the caller's. It costs a ballot for each bit of `T`.
    pub fn peers[T: Int](x: T) -> Mask = Intrinsic::Peers;

    /// Whether `vote` is true in any lane.
    pub fn any[](vote: bool) -> bool = Intrinsic::Collective(Subgroup, Reduce(Combine::Any));

    /// Whether `vote` is true in every lane.
    pub fn all[](vote: bool) -> bool = Intrinsic::Collective(Subgroup, Reduce(Combine::All));

    /// The sum of `x` over the lanes.
    pub fn sum[T: Primitive](x: T) -> T = Intrinsic::Collective(Subgroup, Reduce(Combine::Sum));

    /// The least `x` of the lanes. A NaN loses to a number.
    pub fn min[T: Primitive](x: T) -> T = Intrinsic::Collective(Subgroup, Reduce(Combine::Min));

    /// The greatest `x` of the lanes. A NaN loses to a number.
    pub fn max[T: Primitive](x: T) -> T = Intrinsic::Collective(Subgroup, Reduce(Combine::Max));

    /// The sum of `x` over the lanes up to the caller's.
    pub fn inclusive_sum[T: Primitive](x: T) -> T = Intrinsic::Collective(Subgroup, InclusiveSum);

    /// The sum of `x` over the lanes before the caller's.
    pub fn exclusive_sum[T: Primitive](x: T) -> T = Intrinsic::Collective(Subgroup, ExclusiveSum);
}

mod private {
    use crate::describe::Intrinsic;

    built_in! {
        /// A bit for each lane that is present.
        pub fn present_lanes[]() -> u64 = Intrinsic::PresentLanes;
    }
}

/// The `x` of the lanes, combined by `op` in their order.
///
/// `op` must be associative. It need not commute or have an identity. The compiler cannot tell that
/// the lanes get the same result, so pass a condition on it through [`any`](any()) if it guards an exchange.
#[device(crate = crate)]
pub fn reduce<T: DeviceValue>(x: T, op: impl Fn(T, T) -> T) -> T {
    let present = private::present_lanes();
    // Each lane has the total of its aligned block of `width` lanes, and gets that of the next block
    // from any lane that is present there.
    let (mut total, mut width) = (x, 1);
    while width < size() {
        let start = (lane() ^ width) & !(width - 1);
        let others = present >> start & ((1 << width) - 1);
        let theirs = shuffle(total, start + others.trailing_zeros() as usize);
        if others != 0 {
            let (left, right) = match lane() & width {
                0 => (total, theirs),
                _ => (theirs, total),
            };
            total = op(left, right);
        }
        width *= 2;
    }
    total
}
