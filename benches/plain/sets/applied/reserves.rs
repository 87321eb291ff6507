//! Values life insurance policies, by projecting deaths, lapses and cash flows month by month.

use std::array;

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("reserves.cu"), run));

const AGES: usize = 111;
const LONGEST_TERM: usize = 480;
/// The cost of running a policy for a month.
const EXPENSE: f64 = 4.5;

// The products, beside level term insurance.
const DECREASING: u16 = 1;
const ENDOWMENT: u16 = 2;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Policy {
    sum_assured: f64,
    premium: f64,
    /// In months, as is the term that remains.
    age: u16,
    term: u16,
    product: u16,
    /// Which table of mortality applies.
    class: u16,
}

/// What will be paid out less what will come in, at its present value.
#[device]
#[inline(always)]
fn reserve(policy: &Policy, mortality: &[[f64; AGES]], discounts: &[f64], lapse: f64) -> f64 {
    let (age, term) = (usize::from(policy.age), usize::from(policy.term));
    let rates = &mortality[usize::from(policy.class)];
    let (run_off, at_maturity) = match policy.product {
        DECREASING => (policy.sum_assured / term as f64, 0.0),
        ENDOWMENT => (0.0, policy.sum_assured),
        _ => (0.0, 0.0),
    };
    let (mut in_force, mut cover, mut value) = (1.0, policy.sum_assured, 0.0);
    for month in 0..term {
        let dying = rates[(age + month) / 12];
        let net =
            (EXPENSE - policy.premium) * discounts[month] + dying * cover * discounts[month + 1];
        value += in_force * net;
        in_force *= (1.0 - dying) * (1.0 - lapse);
        cover -= run_off;
    }
    value + in_force * at_maturity * discounts[term]
}

#[kernel]
fn reserves(
    values: &mut [f64],
    policies: &[Policy],
    mortality: &[[f64; AGES]],
    discounts: &[f64],
    lapse: f64,
) {
    let i = global_id();
    values[i] = reserve(&policies[i], mortality, discounts, lapse);
}

multiversion!(
    fn with_rayon(
        values: &mut [f64],
        policies: &[Policy],
        mortality: &[[f64; AGES]],
        discounts: &[f64],
        lapse: f64,
    ) {
        let chunks = values.par_chunks_mut(256).zip(policies.par_chunks(256));
        chunks.for_each(|(values, policies)| {
            for (value, policy) in values.iter_mut().zip(policies) {
                *value = reserve(policy, mortality, discounts, lapse);
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let (n, lapse) = (bench.size(2_000_000, 120_000, 500), 0.004f64);
    let policies = bench.array(n, |i| {
        let below = |limit: usize, seed: u32| (mix(i as u32, seed) as usize % limit) as u16;
        let sum_assured = 20_000.0 + 480_000.0 * f64::from(unit(i, 1));
        Policy {
            sum_assured,
            premium: sum_assured * f64::from(2e-4 + 1e-3 * unit(i, 2)),
            age: 20 * 12 + below(45 * 12, 3),
            term: 1 + below(LONGEST_TERM, 4),
            product: below(3, 5),
            class: below(4, 6),
        }
    })?;
    // Makeham's law, as the chance of dying within a month.
    let mortality = bench.array(4, |class| -> [f64; AGES] {
        let loading = 1.0 + 0.3 * class as f64;
        array::from_fn(|age| loading * (2.2e-4 + 2.7e-6 * 1.124f64.powi(age as i32)) / 12.0)
    })?;
    let discounts = bench.array(LONGEST_TERM + 1, |month| {
        let years = month as f64 / 12.0;
        (-years * (0.04 - 0.015 * (-years / 5.0).exp())).exp()
    })?;
    let args: Arguments = &[&OUTPUT, &policies, &mortality, &discounts, &lapse, &n];
    let job = Job::new(bench.zeros(n)?, |values, it| {
        it.launch(
            reserves(values, &*policies, &*mortality, &*discounts, lapse),
            n,
        )
    })
    .rayon(|values, _| {
        with_rayon(
            values,
            policies.host(),
            mortality.host(),
            discounts.host(),
            lapse,
        )
    })
    .plain(Peer::new("reserves_plain", &[n], LINE, args))
    // Premiums and claims of up to 100,000 may cancel.
    .within(Tolerance::f64(1e-8, 1e-13));
    bench.run(job)
}
