//! Which barriers and collectives are refused, because only some items might reach them.

use super::prelude::*;

/// Declares kernels with one signature. An accepted one must leave 1 in every element of `out`.
macro_rules! kernels {
    (
        $cases:ident, |$out:ident, $input:ident, $n:ident|
        $($verdict:ident $name:ident $body:block)*
    ) => {$({
        #[kernel(workgroup = 64)]
        #[allow(unused_variables)]
        fn $name($out: &mut [u32], $input: &[u32], $n: usize) {
            $body;
            $out[global_id()] += 1;
        }
        $cases.add(concat!(stringify!($verdict), "::", stringify!($name)), |device| {
            let mut out = Array::zeros(device, 100)?;
            let input = Array::from_slice(device, &[2; 100])?;
            let launched = $name(&mut out, &input, 100).launch(100);
            $verdict(launched, out.to_vec()?)
        })
        .needs(stringify!($body).contains("subgroup").then_some(Feature::Subgroups));
    })*};
}

fn refused(launched: gridlane::Result<()>, out: Vec<u32>) -> Checked {
    let refusal = error(launched, &["divergence.rs:"])?;
    equal(matches!(refusal, Error::Refused { .. }), true)?;
    // One line is the barrier's, and the other that of what makes the items part.
    equal(
        refusal.to_string().matches("divergence.rs:").count() >= 2,
        true,
    )?;
    elements(out, [0; 100])
}

fn accepted(launched: gridlane::Result<()>, out: Vec<u32>) -> Checked {
    launched?;
    elements(out, [1; 100])
}

#[device]
fn meet() {
    barrier();
}

#[device]
fn first_multiple(of: usize) -> usize {
    for candidate in 1..100 {
        if candidate % (of + 1) == 0 {
            return candidate;
        }
    }
    0
}

pub fn register(cases: &mut Registry) {
    kernels! { cases, |out, input, n|
        refused a_branch_on_the_local_id { if local_id() < 5 { barrier() } }
        refused both_sides_of_a_branch { if local_id() < 5 { barrier() } else { meet() } }
        refused an_early_return { if global_id() >= n { return; } barrier() }
        refused a_loop_of_varying_length { for _ in 0..local_id() { barrier() } }
        refused a_varying_break { for i in 0..n { barrier(); if i == local_id() { break; } } }
        refused a_varying_continue { for i in 0..n { if i == local_id() { continue; } barrier() } }
        refused a_match_arm { match local_id() { 0 => {} 1..4 => barrier(), _ => {} } }
        refused a_short_circuit { let _ = local_id() > 0 && workgroup::any(true); }
        refused a_helper { if global_id() % 2 == 0 { meet() } }
        refused a_varying_load { if input[global_id()] > 0 { barrier() } }
        refused a_table_at_a_varying_index { const ODD: [u8; 64] = [1; 64]; if ODD[local_id()] > 0 { barrier() } }
        refused a_load_of_writable_memory { if out[0] == 0 { barrier() } }
        refused a_value_from_a_varying_branch {
            let mut count = 1;
            if local_id() == 0 { count = 2; }
            for _ in 0..count { barrier() }
        }
        refused a_value_from_a_varying_loop { if first_multiple(local_id()) > 3 { barrier() } }
        refused a_scan { if workgroup::inclusive_sum(1) > 3 { barrier() } }
        refused shared_memory { if local_id() == 0 { let _ = shared::<u32, _>(4); } }
        refused a_workgroup_sum { if local_id() < 5 { workgroup::sum(1); } }
        refused a_condition_that_would_fold_away { if local_id() < 1000 { barrier() } }
        refused a_barrier_in_one_subgroup { if subgroup::id() == 0 { barrier() } }
        refused a_subgroup_sum_in_some_lanes { if subgroup::lane() < 2 { subgroup::sum(1); } }

        accepted a_branch_on_an_argument { if n > 3 { barrier() } }
        accepted a_branch_on_the_group { if group_id() == 1 { meet() } }
        accepted a_branch_on_sizes { if out.len() + range_len() > workgroup_len() { barrier() } }
        accepted a_uniform_load { for _ in 0..input[group_id()] { barrier() } }
        accepted a_constant_table { for rounds in [2; 20] { for _ in 0..rounds { barrier() } } }
        accepted a_field_beside_a_large_array { let both = (n, [local_id(); 20]); if both.0 > 3 { barrier() } }
        accepted a_uniform_return { if group_id() > n { return; } barrier() }
        accepted a_reduction { if workgroup::any(local_id() == 3) { barrier() } }
        accepted a_broadcast { for _ in 0..workgroup::broadcast(local_id(), 2) { barrier() } }
        accepted after_a_varying_branch { if local_id() < 5 { out[global_id()] = 0; } barrier() }
        accepted after_a_varying_loop { for i in 0..n { if i == local_id() { break; } } barrier() }
        accepted after_a_helper_that_returns_early { first_multiple(local_id()); barrier() }
        accepted after_an_assertion { assert!(global_id() < n, "{}", global_id() + 1); barrier() }
        accepted after_a_panic { if global_id() >= n { panic!() } barrier() }
        accepted after_an_unreachable_arm {
            let rounds = match global_id() / n { 0 => 2, _ => unreachable!() };
            out[global_id()] *= rounds;
            barrier()
        }
        accepted a_return_after_the_last_barrier { barrier(); if global_id() >= n { return; } }
        accepted a_subgroup_sum_in_one_subgroup { if subgroup::id() == 0 { subgroup::sum(1); } }
    }
}
