//! Runs jobs on a few threads that are fit for scripts.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::STACK_BYTES;

/// Applies `work` to each item, at most `width` at a time, and keeps their order.
pub fn map<T: Sync, R: Send>(items: &[T], width: usize, work: impl Fn(&T) -> R + Sync) -> io::Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let mut done = Vec::new();
        for thread in (0..width.min(items.len())).map(spawn).collect::<io::Result<Vec<_>>>()? {
            done.extend(thread.join().map_err(|_| io::Error::other("a worker thread crashed"))?);
        }
        done.sort_by_key(|(index, _)| *index);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    })
}
