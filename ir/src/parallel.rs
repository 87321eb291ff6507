//! Runs independent compilations on all the host's cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

/// Applies a function to each item, and gives the results in order.
pub fn map<T: Sync, U: Send + Sync>(items: &[T], function: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let results: Vec<OnceLock<U>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for at in claimed.take_while(|&at| at < items.len()) {
            results[at].get_or_init(|| function(&items[at]));
        }
    };
    // Finding out reads several files.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    std::thread::scope(|scope| {
        for _ in 1..CORES.min(items.len()) {
            // If a thread cannot start, the others do its share.
            _ = crate::stack::spawn(scope, work);
        }
        work();
    });
    results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}
