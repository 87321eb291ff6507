//! Atomics of each type, in global and in shared memory.

use super::numbers::Edges;
use super::prelude::*;

/// Not a multiple of the workgroup, so the last group is partial.
const ITEMS: usize = 700;

pub fn register(cases: &mut Registry) {
    macro_rules! numbers {
        ($($ty:ident)*) => {$(
            let add = register_case::<$ty>;
            add(cases, "old_values", old_values::<$ty>);
            add(cases, "contended_in_global_memory", contended_in_global_memory::<$ty>);
            add(cases, "contended_in_shared_memory", contended_in_shared_memory::<$ty>);
        )*};
    }
    numbers!(i32 u32 i64 u64 f32 f64);
    register_case::<f16>(cases, "old_values", old_values::<f16>);
    register_case::<f16>(cases, "neighbouring_halves", neighbouring_halves::<f16>);
    register_case::<bf16>(cases, "neighbouring_halves", neighbouring_halves::<bf16>);
    register_case::<i32>(cases, "bits", bits::<i32>);
    register_case::<u64>(cases, "bits", bits::<u64>);
    register_case::<f32>(cases, "special_values", special_values::<f32>);
    register_case::<f64>(cases, "special_values", special_values::<f64>);
    cases.add("rows_of_2_floats", rows_of_floats::<2>);
    cases.add("rows_of_3_floats", rows_of_floats::<3>);
    cases.add("rows_of_4_floats", rows_of_floats::<4>);
    cases.add("rows_of_6_floats", rows_of_floats::<6>);
    cases.add("rows_of_7_floats", rows_of_floats::<7>);
    add!(cases:
        tickets_are_unique,
        a_retry_loop,
        in_a_view,
        only_in_the_branch_taken,
        sums_wrap,
        narrow_types_are_refused,
    );
}

fn register_case<T: Edges>(cases: &mut Registry, name: &str, check: fn(&AnyDevice) -> Checked) {
    let wide = (size_of::<T>() == 8).then_some(Feature::Atomics64);
    cases
        .add(format!("{}::{name}", T::NAME), check)
        .needs(T::FEATURE)
        .needs(wide);
}

fn old_values<T: Number>(device: &AnyDevice) -> Checked {
    #[device]
    fn each_operation<T: Number>(cell: &Atomic<T>) -> [T; 10] {
        let n = |value: u8| value.cast_to::<T>();
        cell.store(n(10));
        [
            cell.fetch_add(n(5)),
            cell.fetch_sub(n(3)),
            cell.fetch_min(n(20)),
            cell.fetch_min(n(7)),
            cell.fetch_max(n(9)),
            cell.swap(n(30)),
            cell.compare_and_swap(n(31), n(1)),
            cell.compare_and_swap(n(30), n(2)),
            cell.fetch_max(n(1)),
            cell.load(),
        ]
    }
    #[kernel(workgroup = 5)]
    fn run<T: Number>(out: &mut [[[T; 10]; 2]], cells: &[Atomic<T>]) {
        let local = shared::<Atomic<T>, _>(5);
        out[global_id()] = [
            each_operation(&cells[global_id()]),
            each_operation(&local[local_id()]),
        ];
    }
    let (mut out, mut cells) = (Array::zeros(device, 9)?, Array::zeros(device, 9)?);
    run::<T>(&mut out, &mut cells).launch(9)?;
    elements(
        out.to_vec()?,
        [[[10, 15, 12, 12, 7, 9, 30, 30, 2, 2].map(u8::cast_to); 2]; 9],
    )?;
    elements(cells.to_vec()?, [2.cast_to(); 9])
}

/// Small whole numbers, so that float sums are exact in any order. An unsigned type has the
/// negative ones wrapped, which tells a signed comparison from an unsigned one.
fn operands<T: Number>() -> Vec<T> {
    integers(ITEMS, 1).into_iter().map(i32::cast_to).collect()
}

#[device]
fn contend<T: Number>(cells: &[Atomic<T>], value: T) {
    cells[0].fetch_add(value);
    cells[1].fetch_sub(value);
    cells[2].fetch_min(value);
    cells[3].fetch_max(value);
}

/// What [`contend`] leaves in cells that start as zeros.
fn contended<T: Number>(range: std::ops::Range<usize>) -> [T; 4] {
    let sum: i32 = integers(ITEMS, 1)[range.clone()].iter().sum();
    let values = &operands::<T>()[range];
    let least = values
        .iter()
        .fold(T::ZERO, |least, &value| least.min(value));
    [
        sum.cast_to(),
        (-sum).cast_to(),
        least,
        values.iter().fold(T::ZERO, |most, &value| most.max(value)),
    ]
}

fn contended_in_global_memory<T: Number>(device: &AnyDevice) -> Checked {
    #[kernel]
    fn run<T: Number>(cells: &[Atomic<T>], values: &[T]) {
        contend(cells, values[global_id()]);
    }
    let mut cells = Array::zeros(device, 4)?;
    run(&mut cells, &Array::from_slice(device, &operands::<T>())?).launch(ITEMS)?;
    elements(cells.to_vec()?, contended(0..ITEMS))
}

fn contended_in_shared_memory<T: Number>(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 128)]
    fn run<T: Number>(out: &mut [T], values: &[T]) {
        let cells = shared::<Atomic<T>, _>(4);
        contend(&cells, values[global_id()]);
        barrier();
        if local_id() < 4 {
            out[4 * group_id() + local_id()] = cells[local_id()].load();
        }
    }
    let mut out = Array::zeros(device, 4 * ITEMS.div_ceil(128))?;
    run(&mut out, &Array::from_slice(device, &operands::<T>())?).launch(ITEMS)?;
    let groups = (0..ITEMS)
        .step_by(128)
        .map(|start| start..ITEMS.min(start + 128));
    elements(out.to_vec()?, groups.flat_map(contended))
}

fn bits<T: Int>(device: &AnyDevice) -> Checked {
    #[kernel]
    fn run<T: Int>(cells: &[Atomic<T>]) {
        let bit = T::ONE << (3 * global_id() as u32 % T::BITS);
        cells[0].fetch_or(bit);
        cells[1].fetch_and(!bit);
        cells[2].fetch_xor(bit | T::ONE);
    }
    let mut cells = Array::from_slice(device, &[T::ZERO, !T::ZERO, T::ZERO])?;
    run(&mut cells).launch(22)?;
    let all = (0..22).fold(T::ZERO, |all, i| all | T::ONE << (3 * i % T::BITS));
    elements(cells.to_vec()?, [all, !all, all ^ T::ONE])
}

fn special_values<T: Float>(device: &AnyDevice) -> Checked {
    #[kernel]
    fn run<T: Float>(cells: &[Atomic<T>], nan: T) {
        cells[0].fetch_max(nan);
        cells[1].fetch_min(T::ONE);
        cells[2].compare_and_swap(nan, T::ONE);
        cells[3].compare_and_swap(-T::ZERO, T::ONE);
        cells[4].fetch_min(T::NEG_INFINITY);
    }
    let mut cells = Array::from_slice(device, &[-T::ONE, T::NAN, T::NAN, T::ZERO, -T::ONE])?;
    run(&mut cells, T::NAN).launch(1)?;
    elements(
        cells.to_vec()?,
        [-T::ONE, T::ONE, T::ONE, T::ZERO, T::NEG_INFINITY],
    )
}

fn tickets_are_unique(device: &AnyDevice) -> Checked {
    #[kernel]
    fn take_ticket(holders: &mut [u32], next: &[Atomic<u32>]) {
        holders[next[0].fetch_add(1) as usize] = global_id() as u32;
    }
    let (mut holders, mut next) = (Array::zeros(device, 5000)?, Array::zeros(device, 1)?);
    take_ticket(&mut holders, &mut next).launch(5000)?;
    let mut holders = holders.to_vec()?;
    holders.sort_unstable();
    elements(holders, 0..5000)
}

/// It waits for nobody: whenever a swap fails, another has succeeded.
fn a_retry_loop(device: &AnyDevice) -> Checked {
    #[kernel]
    fn multiply(product: &[Atomic<u32>]) {
        let mut seen = product[0].load();
        loop {
            let old =
                product[0].compare_and_swap(seen, seen.wrapping_mul(2 * global_id() as u32 + 1));
            if old == seen {
                break;
            }
            seen = old;
        }
    }
    let mut product = Array::from_slice(device, &[1])?;
    multiply(&mut product).launch(300)?;
    elements(
        product.to_vec()?,
        [(0..300).fold(1u32, |product, i| product.wrapping_mul(2 * i + 1))],
    )
}

fn in_a_view(device: &AnyDevice) -> Checked {
    #[kernel]
    fn tally(counts: &View<Atomic<u32>, 2>) {
        counts[[global_id() % 2, global_id() % 3]].fetch_add(1);
    }
    let mut counts = Array::zeros(device, [2, 5])?;
    tally(counts.slice_mut((.., 1..4))?).launch(61)?;
    elements(counts.to_vec()?, [0, 11, 10, 10, 0, 0, 10, 10, 10, 0])
}

fn only_in_the_branch_taken(device: &AnyDevice) -> Checked {
    #[kernel]
    fn tally(counts: &[Atomic<u32>]) {
        if global_id() % 7 == 3 {
            counts[0].fetch_add(1);
        }
        for _ in 0..global_id() % 3 {
            counts[1].fetch_add(1);
        }
    }
    let mut counts = Array::zeros(device, 2)?;
    tally(&mut counts).launch(99)?;
    elements(counts.to_vec()?, [14, 99])
}

fn sums_wrap(device: &AnyDevice) -> Checked {
    #[kernel]
    fn add_one(cell: &[Atomic<i32>]) {
        cell[0].fetch_add(1);
    }
    let mut cell = Array::from_slice(device, &[i32::MAX])?;
    add_one(&mut cell).launch(3)?;
    elements(cell.to_vec()?, [i32::MIN + 2])
}

/// A GPU may add several of a row at once, wherever it starts. Every sum is exact.
fn rows_of_floats<const N: usize>(device: &AnyDevice) -> Checked {
    #[kernel]
    fn spread<const N: usize>(rows: &[[Atomic<f32>; N]], keys: &[u32]) {
        let row = &rows[keys[global_id()] as usize];
        for column in (0..N).rev() {
            row[column].fetch_add((global_id() + 1000 * column) as f32);
        }
    }
    let keys = Vec::from_iter((0..ITEMS as u32).map(|item| item / 3 * 7 % 11));
    let (mut rows, mut want) = (Array::zeros(device, 11)?, [[0.0; N]; 11]);
    spread::<N>(&mut rows, &Array::from_slice(device, &keys)?).launch(ITEMS)?;
    for (item, &key) in keys.iter().enumerate() {
        for (column, sum) in want[key as usize].iter_mut().enumerate() {
            *sum += (item + 1000 * column) as f32;
        }
    }
    elements(rows.to_vec()?, want)
}

/// The window starts and ends within a word, and every sum is exact.
fn neighbouring_halves<T: Float>(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 64)]
    fn count<T: Float>(totals: &[Atomic<T>]) {
        let (counts, bin) = (shared::<Atomic<T>, _>(4), local_id() % 4);
        counts[bin].fetch_add(T::ONE);
        totals[bin].fetch_sub(bin.cast_to());
        barrier();
        if local_id() < 4 {
            totals[bin].fetch_add(counts[bin].load());
        }
    }
    let mut totals = Array::from_slice(device, &[T::ONE; 6])?;
    count::<T>(totals.slice_mut(1..5)?).launch(256)?;
    let want = [1, 65, 1, -63, -127, 1];
    elements(totals.to_vec()?, want.map(|x: i32| x.cast_to::<T>()))
}

fn narrow_types_are_refused(device: &AnyDevice) -> Checked {
    #[kernel]
    fn add_one(cell: &[Atomic<u8>]) {
        cell[0].fetch_add(1);
    }
    error(
        add_one(&mut Array::zeros(device, 1)?).launch(1),
        &["32- or 64-bit"],
    )
    .map(drop)
}
