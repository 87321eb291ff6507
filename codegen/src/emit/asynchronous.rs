//! The PTX of NVIDIA's asynchronous copies and products. Both printers write it, each with its own
//! spelling of the operands.

use std::fmt::Display;

use gridlane_ir::ir::*;
use gridlane_ir::target::layout::Order;

/// Any operand.
type Text<'a> = &'a dyn Display;

/// An instruction that has no operands but the sums which it orders.
pub(super) fn ordering(op: TileOp) -> Option<String> {
    Some(match op {
        TileOp::CommitRuns => "cp.async.commit_group".to_owned(),
        TileOp::AwaitRuns(pending) => format!("cp.async.wait_group {pending}"),
        TileOp::FenceShared => "fence.proxy.async.shared::cta".to_owned(),
        TileOp::BeginProducts => "wgmma.fence.sync.aligned".to_owned(),
        TileOp::CommitProducts => "wgmma.commit_group.sync.aligned".to_owned(),
        TileOp::AwaitProducts(pending) => format!("wgmma.wait_group.sync.aligned {pending}"),
        _ => return None,
    })
}

/// `read` is how many of the bytes to read.
pub(super) fn copy_run(bytes: u64, [to, from, read]: [Text<'_>; 3]) -> String {
    // Only a whole vector may go past the first level of cache.
    let level = if bytes == 16 { "cg" } else { "ca" };
    format!("cp.async.{level}.shared.global {to}, {from}, {bytes}, {read}")
}

pub(super) fn init_barrier(barrier: Text<'_>) -> String {
    format!("mbarrier.init.shared::cta.b64 {barrier}, 1")
}

pub(super) fn expect_bytes(barrier: Text<'_>, bytes: u32) -> String {
    format!("mbarrier.arrive.expect_tx.shared::cta.b64 _, {barrier}, {bytes}")
}

/// It may give up for a while, and then leaves the predicate false.
pub(super) fn try_barrier([is_done, barrier, phase]: [Text<'_>; 3]) -> String {
    format!("mbarrier.try_wait.parity.shared::cta.b64 {is_done}, {barrier}, {phase}")
}

pub(super) fn copy_box(
    [to, barrier, map]: [Text<'_>; 3],
    [col, row, vectors]: [Text<'_>; 3],
) -> String {
    format!(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes \
         {to}, [{map}, {{{col}, {row}, {vectors}}}], {barrier}"
    )
}

/// All of a factor's descriptor but its address, which goes in the low 14 bits in units of 16 bytes.
/// There is none for a factor that is not swizzled.
pub(super) fn descriptor(factor: SharedFactor) -> Option<u64> {
    /// The mode for rows of 128 bytes.
    const SWIZZLED: u64 = 1 << 62;

    let Order::Swizzled(slab) = factor.order else {
        return None;
    };
    let [across, down] =
        [slab, Order::PERIOD * Order::SLAB_WIDTH].map(|halves| u64::from(halves) / 8);
    Some(SWIZZLED | down << 32 | across << 16)
}

/// `sums` has this many `registers`, whose old values count only if it `adds`.
pub(super) fn multiply(
    product: SharedProduct,
    registers: usize,
    adds: bool,
    [sums, left, right]: [Text<'_>; 3],
) -> String {
    let (element, columns, adds) = (product.element, 2 * registers, u8::from(adds));
    let factors = product.left.into_iter().chain([product.right]);
    let transposes =
        String::from_iter(factors.map(|it| format!(", {}", u8::from(it.is_depth_first))));
    format!(
        "wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.{element}.{element} \
         {sums}, {left}, {right}, {adds}, 1, 1{transposes}"
    )
}

/// Whether a product's sums are all the constant zero.
pub(super) fn are_zeros(sums: &[Value], definitions: &HandleMap<Value, Expr>) -> bool {
    let is_zero = |&sum: &Value| definitions.constant(sum) == Some(0f32.into());
    sums.iter().all(is_zero)
}

/// The parameter that holds a map, among those of [`Kernel::tensor_maps`].
pub(super) fn map_name(maps: &[TensorMap], map: &TensorMap) -> String {
    let position = maps.iter().position(|it| it == map);
    format!("map{}", position.unwrap_or_default())
}
