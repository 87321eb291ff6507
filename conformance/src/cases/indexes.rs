//! The index functions, at every rank, with whole and partial workgroups.

use std::array::from_fn;

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    register_rank(cases, [70], [16]);
    register_rank(cases, [7, 19], [3, 8]);
    register_rank(cases, [5, 3, 9], [2, 2, 4]);
    register_rank(cases, [3, 4, 2, 5], [2, 3, 1, 2]);
    register_rank(cases, [3, 2, 3, 2, 5], [2, 1, 2, 2, 3]);
    register_rank(cases, [3, 2, 3, 1, 3, 5], [2, 1, 2, 2, 2, 4]);
    add!(cases:
        a_long_first_axis[Capability::CompiledCode],
        a_long_last_axis,
        many_small_groups[Capability::CompiledCode],
        the_wrong_rank_is_refused,
    );
}

fn register_rank<const N: usize>(cases: &mut Registry, range: [usize; N], group: [usize; N]) {
    let whole: [usize; N] = from_fn(|axis| range[axis].next_multiple_of(group[axis]));
    cases.add(format!("rank_{N}::whole_groups"), move |device| {
        check_groups(device, whole, group)
    });
    cases.add(format!("rank_{N}::partial_groups"), move |device| {
        check_groups(device, range, group)
    });
    cases.add(format!("rank_{N}::any_group"), move |device| {
        check_global(device, range)
    });
}

#[device]
fn narrow<const N: usize>(index: [usize; N]) -> [u32; N] {
    index.map(|position| position as u32)
}

fn unravel<const N: usize>(position: usize, shape: [usize; N]) -> [usize; N] {
    from_fn(|axis| position / shape[axis + 1..].iter().product::<usize>() % shape[axis])
}

fn ravel<const N: usize>(index: [usize; N], shape: [usize; N]) -> usize {
    index
        .into_iter()
        .zip(shape)
        .fold(0, |outer, (position, extent)| outer * extent + position)
}

fn check_groups<const N: usize>(
    device: &AnyDevice,
    range: [usize; N],
    group: [usize; N],
) -> Checked {
    #[kernel]
    fn report<const N: usize>(per_axis: &mut View<[[u32; N]; 6], N>, totals: &mut [[u32; 5]]) {
        let indexes = [
            global_index(),
            local_index(),
            group_index(),
            range_shape(),
            workgroup_shape(),
            group_counts(),
        ];
        per_axis[global_index()] = indexes.map(|index| narrow(index));
        totals[global_id()] = narrow([
            global_id(),
            local_id(),
            group_id(),
            range_len(),
            workgroup_len(),
        ]);
    }
    let len = range.iter().product();
    let (mut per_axis, mut totals) = (Array::zeros(device, range)?, Array::zeros(device, len)?);
    report(&mut per_axis, &mut totals)
        .workgroup(group)
        .launch(range)?;

    let counts: [usize; N] = from_fn(|axis| range[axis].div_ceil(group[axis]));
    let expected = |id| {
        let global = unravel(id, range);
        let local = from_fn(|axis| global[axis] % group[axis]);
        let outer = from_fn(|axis| global[axis] / group[axis]);
        let totals = [
            id,
            ravel(local, group),
            ravel(outer, counts),
            len,
            group.iter().product(),
        ];
        (
            [global, local, outer, range, group, counts].map(narrow),
            narrow(totals),
        )
    };
    elements(per_axis.to_vec()?, (0..len).map(|id| expected(id).0))?;
    elements(totals.to_vec()?, (0..len).map(|id| expected(id).1))
}

/// The kernel cannot see its group, so the device chooses one.
fn check_global<const N: usize>(device: &AnyDevice, range: [usize; N]) -> Checked {
    #[kernel]
    fn report<const N: usize>(indexes: &mut [[u32; N]], visits: &mut View<u32, N>) {
        indexes[global_id()] = narrow(global_index());
        visits[global_index()] += 1;
    }
    let len = range.iter().product();
    let (mut indexes, mut visits) = (Array::zeros(device, len)?, Array::zeros(device, range)?);
    report(&mut indexes, &mut visits).launch(range)?;
    elements(
        indexes.to_vec()?,
        (0..len).map(|id| narrow(unravel(id, range))),
    )?;
    elements(visits.to_vec()?, vec![1; len])
}

fn a_long_first_axis(device: &AnyDevice) -> Checked {
    check_global(device, [70_000, 1])?;
    check_global(device, [250_000, 1, 1])
}

fn a_long_last_axis(device: &AnyDevice) -> Checked {
    check_global(device, [1, 70_001])
}

/// More groups than some native grids have along an axis.
fn many_small_groups(device: &AnyDevice) -> Checked {
    #[kernel]
    fn add_group_id(out: &mut [u32]) {
        out[global_id()] += group_id() as u32 + 1;
    }
    let mut out = Array::zeros(device, 65_537)?;
    add_group_id(&mut out).workgroup(1).launch(65_537)?;
    add_group_id(&mut out)
        .workgroup([1, 1])
        .launch([65_537, 1])?;
    add_group_id(&mut out)
        .workgroup([1, 1, 1])
        .launch([65_537, 1, 1])?;
    elements(out.to_vec()?, (1..=65_537).map(|id| 3 * id))
}

fn the_wrong_rank_is_refused(device: &AnyDevice) -> Checked {
    #[kernel]
    fn planar(out: &mut [u32]) {
        let [row, column] = global_index();
        out[row] = column as u32 + 1;
    }
    let mut out = Array::zeros(device, 2)?;
    error(planar(&mut out).launch(2), &["planar", "rank 2", "rank 1"])?;
    planar(&mut out).launch([2, 1])?;
    elements(out.to_vec()?, [1, 1])
}
