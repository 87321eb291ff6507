//! One day of a stochastic epidemic on a torus, where each host can infect its eight neighbours.

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("contagion.cu"), run));

// A host's state is the number of days since it was infected, or zero if it is susceptible.
const INFECTIOUS_UNTIL: u8 = 8;
const IMMUNE_UNTIL: u8 = 120;

#[device]
#[inline(always)]
fn is_infectious(state: u8) -> bool {
    (1..=INFECTIOUS_UNTIL).contains(&state)
}

#[device]
#[inline(always)]
fn tomorrow(state: u8, is_exposed: bool) -> u8 {
    match state {
        0 => u8::from(is_exposed),
        IMMUNE_UNTIL.. => 0,
        _ => state + 1,
    }
}

/// `risks` has the chance of infection, in parts of 2³², for each number of infectious neighbours.
#[kernel]
fn contagion(next: &mut View<u8, 2>, hosts: &View<u8, 2>, risks: &[u32], day: u32) {
    let ([y, x], [h, w]) = (global_index(), hosts.shape());
    let mut contacts = 0;
    // The host itself is counted too, which adds nothing if it is susceptible.
    for row in [(y + h - 1) % h, y, (y + 1) % h] {
        for col in [(x + w - 1) % w, x, (x + 1) % w] {
            contacts += usize::from(is_infectious(hosts[[row, col]]));
        }
    }
    let is_exposed = mix(global_id() as u32, day) < risks[contacts];
    next[[y, x]] = tomorrow(hosts[[y, x]], is_exposed);
}

multiversion!(
    fn with_rayon(next: &mut [u8], hosts: &[u8], risks: &[u32], day: u32, h: usize, w: usize) {
        let risks = &risks[..10];
        let rows = next.par_chunks_exact_mut(w).enumerate();
        rows.for_each_init(
            || vec![0u8; w + 2],
            |columns, (y, next)| {
                let rows = [(y + h - 1) % h, y, (y + 1) % h];
                let [north, here, south] = rows.map(|row| &hosts[row * w..][..w]);
                let (columns, next) = (&mut columns[..w + 2], &mut next[..w]);
                let count = |state: u8| u8::from(is_infectious(state));
                for x in 0..w {
                    columns[x + 1] = count(north[x]) + count(here[x]) + count(south[x]);
                }
                (columns[0], columns[w + 1]) = (columns[w], columns[1]);
                let [west, middle, east] = [0, 1, 2].map(|shift| &columns[shift..][..w]);
                for x in 0..w {
                    let contacts = usize::from(west[x] + middle[x] + east[x]).min(9);
                    let is_exposed = mix((y * w + x) as u32, day) < risks[contacts];
                    next[x] = tomorrow(here[x], is_exposed);
                }
            },
        )
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let (h, w) = (bench.size(10_000, 6000, 60), bench.size(12_000, 8000, 100));
    let day = 37u32;
    // Half of the hosts are susceptible, and one in 30 is infectious.
    let hosts = bench.array([h, w], |i| {
        ((mix(i as u32, 1) % (2 * u32::from(IMMUNE_UNTIL))) as u8).saturating_sub(IMMUNE_UNTIL - 1)
    })?;
    let risks = bench.array(10, |contacts| {
        ((1.0 - 0.88f64.powi(contacts as i32)) * f64::from(u32::MAX)) as u32
    })?;
    let args: Arguments = &[&OUTPUT, &hosts, &risks, &day, &h, &w];
    let job = Job::new(bench.zeros([h, w])?, |next, it| {
        it.launch(contagion(next, &*hosts, &*risks, day), [h, w])
    })
    .rayon(|next, _| with_rayon(next, hosts.host(), risks.host(), day, h, w))
    .plain(Peer::new("contagion_plain", &[w, h], TILE, args));
    bench.run(job)
}
