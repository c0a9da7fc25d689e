//! Decides which jobs get a pass next: first come, first served, and never one job twice at once.

use super::client::ApiClient;
use crate::cache::Key;
use crate::reconcile::Reconciler;
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use std::collections::{HashMap, HashSet, VecDeque};
use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};
use tokio::{sync::mpsc, task::JoinSet};
use tokio_util::sync::CancellationToken;
use tokio_util::time::{DelayQueue, delay_queue};

const MAX_RETRY: Duration = Duration::from_secs(30);
/// Deadlines are wall-clock times, and a timer drifts from those when the machine sleeps.
const MAX_SLEEP: Duration = Duration::from_secs(3600);
/// Planning reads every pod, so a large job rests between idle passes and takes in a burst of changes at once.
const REST_PER_POD: Duration = Duration::from_micros(50);
/// At shutdown, passes in flight get this long, so that the next leader finds no request half done.
const DRAIN: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Key>,
    /// Jobs that need a pass: those waiting, and those that changed during their present one.
    dirty: HashSet<Key>,
    running: HashSet<Key>,
    timers: DelayQueue<Key>,
    timer_of: HashMap<Key, delay_queue::Key>,
    retry_of: HashMap<Key, Duration>,
}

impl Queue {
    fn push(&mut self, key: Key) {
        if self.dirty.insert(key.clone()) && !self.running.contains(&key) {
            self.waiting.push_back(key);
        }
    }

    fn start(&mut self) -> Option<Key> {
        let key = self.waiting.pop_front()?;
        self.dirty.remove(&key);
        self.running.insert(key.clone());
        if let Some(timer) = self.timer_of.remove(&key) {
            self.timers.remove(&timer);
        }
        Some(key)
    }

    /// `wait` is the time until the job's next pass, or an error if this one failed.
    fn finish(&mut self, key: Key, wait: Result<Option<Duration>, ()>) {
        self.running.remove(&key);
        let last_retry = self.retry_of.remove(&key);
        let wait = wait.unwrap_or_else(|()| {
            let retry = last_retry.map_or(Duration::from_secs(1), |last| (last * 2).min(MAX_RETRY));
            self.retry_of.insert(key.clone(), retry);
            Some(retry)
        });
        if self.dirty.remove(&key) || wait == Some(Duration::ZERO) {
            self.push(key);
        } else if let Some(wait) = wait {
            self.timer_of.insert(key.clone(), self.timers.insert(key, wait.min(MAX_SLEEP)));
        }
    }
}

pub async fn work(
    reconciler: Arc<Reconciler<ApiClient>>,
    mut changes: mpsc::UnboundedReceiver<Key>,
    concurrency: usize,
    shutdown: &CancellationToken,
) {
    let (mut queue, mut passes) = (Queue::default(), JoinSet::new());
    // Jobs that nothing has happened to get their first pass when no other job is waiting.
    let mut unvisited = reconciler.cache.lock().keys().into_iter();
    loop {
        while passes.len() < concurrency {
            if let Some(key) = queue.start() {
                passes.spawn(pass(reconciler.clone(), key));
            } else if let Some(key) = unvisited.next() {
                queue.push(key);
            } else {
                break;
            }
        }
        reconciler.metrics.queue_depth.set((queue.waiting.len() + unvisited.len()) as i64);
        tokio::select! {
            () = shutdown.cancelled() => break,
            Some(key) = changes.recv() => queue.push(key),
            Some(Ok((key, wait))) = passes.join_next() => queue.finish(key, wait),
            Some(timer) = queue.timers.next() => {
                queue.timer_of.remove(timer.get_ref());
                queue.push(timer.into_inner());
            }
        }
    }
    let _ = tokio::time::timeout(DRAIN, async { while passes.join_next().await.is_some() {} }).await;
    passes.shutdown().await;
}

async fn pass(reconciler: Arc<Reconciler<ApiClient>>, key: Key) -> (Key, Result<Option<Duration>, ()>) {
    let timer = reconciler.metrics.reconcile_seconds.start_timer();
    // A bug that one job reaches must not stop the others.
    let result = AssertUnwindSafe(reconciler.reconcile(&key, Timestamp::now())).catch_unwind().await;
    timer.observe_duration();
    let Ok(Ok(next)) = result else {
        reconciler.metrics.reconcile_errors.inc();
        return (key, Err(()));
    };
    let rest = REST_PER_POD * next.idle_pods as u32;
    if rest >= Duration::from_millis(1) {
        tokio::time::sleep(rest).await;
    }
    (key, Ok(next.at.map(|at| Timestamp::now().duration_until(at).try_into().unwrap_or_default())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_job_that_changes_during_its_pass_gets_one_more_after_the_others() {
        let (mut queue, a, b) = (Queue::default(), Key::new("n", "a"), Key::new("n", "b"));
        queue.push(a.clone());
        assert_eq!(queue.start(), Some(a.clone()));
        [&a, &a, &b].into_iter().for_each(|key| queue.push(key.clone()));
        queue.finish(a.clone(), Ok(None));
        assert_eq!([queue.start(), queue.start(), queue.start()], [Some(b), Some(a), None]);
    }

    #[tokio::test]
    async fn failed_passes_back_off_until_one_succeeds() {
        let (mut queue, key) = (Queue::default(), Key::new("n", "a"));
        let mut delay_after = |result| {
            queue.push(key.clone());
            queue.start();
            queue.finish(key.clone(), result);
            queue.retry_of.get(&key).map(Duration::as_secs)
        };
        assert_eq!([(); 6].map(|()| delay_after(Err(()))), [1, 2, 4, 8, 16, 30].map(Some));
        assert_eq!([delay_after(Ok(None)), delay_after(Err(()))], [None, Some(1)]);
    }
}
