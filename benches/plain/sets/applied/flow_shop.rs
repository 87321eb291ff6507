//! Scores orders of jobs that all pass through the same machines, by their weighted lateness.

use std::array;

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("flow_shop.cu"), run));

const JOBS: usize = 50;
const MACHINES: usize = 20;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Task {
    minutes: [u32; MACHINES],
    due: u32,
    /// The cost of each minute late.
    penalty: u32,
}

#[device]
#[inline(always)]
fn cost(order: &[u8; JOBS], tasks: &[Task]) -> u32 {
    let mut free_at = [0u32; MACHINES];
    let mut cost = 0;
    for &job in order {
        let task = &tasks[usize::from(job)];
        let mut done = 0;
        for (free_at, minutes) in free_at.iter_mut().zip(&task.minutes) {
            done = (*free_at).max(done) + minutes;
            *free_at = done;
        }
        cost += task.penalty * done.saturating_sub(task.due);
    }
    cost
}

#[kernel]
fn flow_shop(costs: &mut [u32], orders: &[[u8; JOBS]], tasks: &[Task]) {
    costs[global_id()] = cost(&orders[global_id()], tasks);
}

multiversion!(
    fn with_rayon(costs: &mut [u32], orders: &[[u8; JOBS]], tasks: &[Task]) {
        let chunks = costs.par_chunks_mut(256).zip(orders.par_chunks(256));
        chunks.for_each(|(costs, orders)| {
            for (to, order) in costs.iter_mut().zip(orders) {
                *to = cost(order, tasks);
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let n = bench.size(1_000_000, 80_000, 300);
    let tasks = bench.array(JOBS, |job| Task {
        minutes: array::from_fn(|machine| 1 + mix((job * MACHINES + machine) as u32, 1) % 99),
        due: 1500 + mix(job as u32, 2) % 2500,
        penalty: 1 + mix(job as u32, 3) % 9,
    })?;
    let orders = bench.array(n, |i| {
        let mut order: [u8; JOBS] = array::from_fn(|job| job as u8);
        for last in 1..JOBS {
            order.swap(last, mix((i * JOBS + last) as u32, 4) as usize % (last + 1));
        }
        order
    })?;
    let args: Arguments = &[&OUTPUT, &orders, &tasks, &n];
    let job = Job::new(bench.zeros(n)?, |costs, it| {
        it.launch(flow_shop(costs, &*orders, &*tasks), n)
    })
    .rayon(|costs, _| with_rayon(costs, orders.host(), tasks.host()))
    .plain(Peer::new("flow_shop_plain", &[n], LINE, args));
    bench.run(job)
}
