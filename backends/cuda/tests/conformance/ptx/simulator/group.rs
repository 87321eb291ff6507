//! A group of threads, which take turns.

use super::engine::Engine;
use super::parse::Module;
use super::thread::{Common, JUNK, Thread};
use super::warp;

pub fn run(module: &Module, params: &[u8], position: [u32; 3]) {
    let (entry, shared) = (
        module.functions.last().unwrap(),
        vec![JUNK; module.shared_bytes],
    );
    let mut common = Common {
        module,
        params,
        shared,
        engine: Engine::default(),
    };
    let thread = |number| Thread::new(module, entry, number, position);
    let mut threads = Vec::from_iter((0..module.threads).map(thread));
    loop {
        // Each warp gets as far ahead of the next as it can.
        for lanes in threads.chunks_mut(warp::LANES) {
            loop {
                lanes.iter_mut().for_each(|lane| lane.run(&mut common));
                if !warp::exchange(lanes, &common.shared) {
                    break;
                }
            }
        }
        if threads.iter().all(|it| it.waits_at().is_none()) {
            return;
        }
        pass_barrier(&mut threads);
    }
}

/// A thread that has ended holds up no barrier.
fn pass_barrier(threads: &mut [Thread<'_>]) {
    let mut waiting = Vec::from_iter(threads.iter_mut().filter(|it| it.waits_at().is_some()));
    let (inst, position) = (waiting[0].waits_at().unwrap(), waiting[0].next);
    let is_met = inst.name == "bar" && waiting.iter().all(|it| it.next == position);
    assert!(is_met, "not all of the threads reach {inst:?}");
    if inst.has("red") {
        let any = waiting.iter().any(|it| it.get(&inst.operands[2]) == 1);
        waiting
            .iter_mut()
            .for_each(|it| it.set(&inst.operands[0], any.into()));
    }
    waiting.iter_mut().for_each(|it| it.next += 1);
}
