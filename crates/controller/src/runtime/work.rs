//! Runs passes as the queue hands them out, and the batches of creations that those passes return.

use super::client::ApiClient;
use super::work_queue::Queue;
use crate::batch::CreateBatch;
use crate::cache::Key;
use crate::reconcile::{Next, Reconciler};
use futures::FutureExt;
use jiff::Timestamp;
use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};
use tokio_util::sync::CancellationToken;

/// Planning reads every pod, so a large job rests between idle passes and takes in a burst of changes at once.
const REST_PER_POD: Duration = Duration::from_micros(50);
/// For the same reason, a job rests while its children are created, but for no longer than this.
const BATCH_REST: Duration = Duration::from_secs(1);
/// A batch that could not read its job is tried again after this long.
const BATCH_RETRY: Duration = Duration::from_secs(2);
/// At shutdown, work in flight gets this long, so that the next leader finds no request half done.
const DRAIN: Duration = Duration::from_secs(1);

type Shared = Arc<Reconciler<ApiClient>>;

/// One queue's contribution to the gauge that sums the depths of all queues.
struct Depth<'a> {
    total: &'a prometheus::IntGauge,
    own: i64,
}

impl Depth<'_> {
    fn set(&mut self, jobs: usize) {
        self.total.add(jobs as i64 - self.own);
        self.own = jobs as i64;
    }
}

impl Drop for Depth<'_> {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// Works through the queue until `shutdown`. `wake` must be a sender of the `changes` channel.
pub async fn run(
    reconciler: Shared,
    wake: mpsc::UnboundedSender<Key>,
    mut changes: mpsc::UnboundedReceiver<Key>,
    concurrency: usize,
    shutdown: &CancellationToken,
) {
    let mut queue = Queue::new(concurrency);
    let mut depth = Depth {
        total: &reconciler.metrics.queue_depth,
        own: 0,
    };
    let mut passes = JoinSet::new();
    let mut rests = JoinSet::new();
    let mut batches = JoinSet::new();
    let mut each_second = interval(Duration::from_secs(1));
    each_second.set_missed_tick_behavior(MissedTickBehavior::Delay);
    // Jobs that nothing has happened to get their first pass when no other job is waiting.
    let mut unvisited = reconciler.cache.lock().keys().into_iter();
    loop {
        loop {
            if let Some(key) = queue.start() {
                passes.spawn(pass(reconciler.clone(), key));
            } else if queue.waiting() == 0
                && let Some(key) = unvisited.next()
            {
                queue.push(key);
            } else {
                break;
            }
        }
        depth.set(queue.waiting() + unvisited.len());
        tokio::select! {
            () = shutdown.cancelled() => break,
            Some(key) = changes.recv() => queue.push(key),
            Some(()) = queue.next_timer() => {}
            Some(Ok((key, mut next))) = passes.join_next() => {
                queue.release(&key);
                let batch_ended = next.batch.take().map(|planned| {
                    let (ended, batch_ended) = oneshot::channel();
                    batches.spawn(run_batch(reconciler.clone(), planned, wake.clone(), ended));
                    batch_ended
                });
                rests.spawn(rest(key, next, batch_ended));
            }
            Some(Ok((key, wait))) = rests.join_next() => queue.finish(key, wait),
            Some(_) = batches.join_next() => {}
            _ = each_second.tick(), if !batches.is_empty() => {
                let slow = reconciler.cluster.creations.slow_namespaces();
                if !slow.is_empty() {
                    reconciler.cache.lock().mark_batches_slow(&slow).into_iter().for_each(|key| queue.push(key));
                }
            }
        }
    }
    let _ = timeout(DRAIN, async { tokio::join!(passes.join_all(), batches.join_all()) }).await;
}

async fn pass(reconciler: Shared, key: Key) -> (Key, Next) {
    let timer = reconciler.metrics.reconcile_seconds.start_timer();
    // A bug that one job reaches must not stop the others.
    let next = AssertUnwindSafe(reconciler.reconcile(&key, Timestamp::now()))
        .catch_unwind()
        .await;
    timer.observe_duration();
    let next = next.unwrap_or_else(|_| Next {
        has_failed: true,
        ..Next::default()
    });
    if next.has_failed {
        reconciler.metrics.reconcile_errors.inc();
    }
    (key, next)
}

/// Lets a job rest after a pass. Returns the time until its next pass, or an error if this pass failed.
async fn rest(key: Key, next: Next, batch_ended: Option<oneshot::Receiver<()>>) -> (Key, Result<Option<Duration>, ()>) {
    let pause = REST_PER_POD * next.idle_pods as u32;
    if let Some(batch_ended) = batch_ended {
        let _ = timeout(BATCH_REST, batch_ended).await;
    } else if pause >= Duration::from_millis(1) {
        sleep(pause).await;
    }
    let wait = next
        .at
        .map(|at| Timestamp::now().duration_until(at).try_into().unwrap_or_default());
    (key, if next.has_failed { Err(()) } else { Ok(wait) })
}

/// Runs a batch when its turn comes, and then wakes the job. Dropping `_ended` signals that the batch has ended.
async fn run_batch(
    reconciler: Shared,
    batch: CreateBatch,
    wake: mpsc::UnboundedSender<Key>,
    _ended: oneshot::Sender<()>,
) {
    let key = &batch.key;
    let create = async {
        let shares = &reconciler.cluster.batches;
        let turn = shares.take(key.namespace(), batch.weight(), batch.position);
        let Some(_permit) = batch.cancelled.run_until_cancelled(turn).await else {
            return Ok(Ok(()));
        };
        AssertUnwindSafe(reconciler.run_batch(&batch, Timestamp::now()))
            .catch_unwind()
            .await
    };
    let result = create.await;
    if !matches!(result, Ok(Ok(()))) {
        if let Ok(Err(error)) = result
            && !error.is_outdated()
        {
            tracing::warn!(namespace = key.namespace(), name = batch.meta.name, %error, "cannot read a job; will retry");
            reconciler.metrics.reconcile_errors.inc();
        }
        sleep(BATCH_RETRY).await;
    }
    reconciler.end_batch(key);
    // The queue is gone only when the controller is stopping.
    let _ = wake.send(key.clone());
}
