//! Spreads work over every core.
//!
//! Each call has threads of its own. In a shared pool, such as rayon's, a query would wait behind the
//! indexing of a whole workspace, and the stack of one deep file would stay in memory.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// What a thread that parses or resolves should have: deep syntax recurses. Only touched pages cost memory.
pub const STACK_SIZE: usize = 256 << 20;

/// Asking the system reads several files.
static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// The results of `work`, in the order of the items. It is given each item's index too.
/// A thread is started only for each `items_per_thread` items.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    items_per_thread: usize,
    work: impl Fn(usize, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return results };
            results.push((index, work(index, item)));
        }
    };
    let threads = (items.len() / items_per_thread).clamp(1, *CORES);
    let mut results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, take_turns).ok();
        let helpers: Vec<_> = (1..threads).filter_map(start).collect();
        let mut results = take_turns();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
