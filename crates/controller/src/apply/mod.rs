//! Sends a plan's requests, and records their results in the cache. It makes no choices.

mod create;
mod events;
mod logs;
mod questions;
mod stacks;

use crate::cache::{Cache, JobEntry, Key};
use crate::cluster::{Cluster, Request};
use crate::error::ApiError;
use crate::observe::{JobMeta, Pod};
use crate::plan::{Action, PARALLEL, Plan, Question};
use crate::resource::Resource;
use crate::time::Moment;
use futures::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use serde_json::json;
use tfjob_api::{Outline, labels};
use tfjob_supervisor::protocol::Order;

pub struct Executor<'a, C> {
    pub cluster: &'a C,
    pub cache: &'a Mutex<Cache>,
    pub key: &'a Key,
    pub job: &'a Outline,
    pub owner: &'a JobMeta,
    pub now: Moment,
}

impl<C: Cluster> Executor<'_, C> {
    /// Carries out all of the plan's actions. Returns the first failure that calls for a pause before the next pass.
    pub async fn apply(&self, plan: &Plan) -> Result<(), ApiError> {
        let start = |action| async move { (action, self.perform(action).await) };
        let outcomes = in_parallel(plan.actions.iter().map(start), PARALLEL, |_| false).await;
        for event in events::of_deletions(&outcomes, plan.mentions_pod_deletions) {
            self.cluster.record_event(self.owner, event);
        }
        outcomes.into_iter().try_for_each(|(action, outcome)| match outcome {
            // A stale update leaves the cache as it was, so without an error the same plan would follow at once.
            Err(error) if error.is_outdated() && !is_update(action) => Ok(()),
            outcome => outcome,
        })
    }

    async fn perform(&self, action: &Action) -> Result<(), ApiError> {
        match action {
            Action::Update { resource, name, patch } => self.write(*resource, Request::Merge { name, patch }).await,
            Action::UpdateStatus { resource, name, patch } => {
                self.write(*resource, Request::MergeStatus { name, patch }).await
            }
            Action::Delete {
                resource,
                name,
                uid,
                force,
            } => self.delete(*resource, name, uid, *force).await,
            Action::DeleteAll { resource, uids } => self.delete_all(*resource, uids).await,
            Action::Halt { name, uid } => self.halt(name, uid).await,
            Action::Order(orders) => {
                orders.iter().for_each(|(uid, order)| self.order(uid, *order));
                Ok(())
            }
            Action::Ask(question) => self.ask(question).await,
        }
    }

    async fn write(&self, resource: Resource, request: Request<'_>) -> Result<(), ApiError> {
        let answer = self.cluster.send(resource, &self.job.namespace, request).await?;
        self.cache.lock().answered(resource, answer);
        Ok(())
    }

    async fn delete(&self, resource: Resource, name: &str, uid: &str, force: bool) -> Result<(), ApiError> {
        let request = Request::Delete { name, uid, force };
        let result = self.cluster.send(resource, &self.job.namespace, request).await;
        if result.as_ref().err().is_none_or(ApiError::is_outdated) {
            self.with_entry(|entry| entry.mark_deleting(uid, force));
        }
        result.map(drop)
    }

    async fn delete_all(&self, resource: Resource, uids: &[String]) -> Result<(), ApiError> {
        // Any objects that this request misses are later deleted one by one.
        self.with_entry(|entry| uids.iter().for_each(|uid| entry.mark_unselectable(uid)));
        let request = Request::DeleteLabelled {
            label: labels::JOB_UID,
            value: &self.owner.uid,
        };
        let answer = self.cluster.send(resource, &self.job.namespace, request).await?;
        for deleted in answer.items.unwrap_or_default() {
            self.with_entry(|entry| entry.mark_deleting(&deleted.metadata.uid, false));
        }
        Ok(())
    }

    async fn halt(&self, name: &str, uid: &str) -> Result<(), ApiError> {
        let patch =
            &json!({"metadata": {"uid": uid}, "spec": {"activeDeadlineSeconds": Pod::HALTING_DEADLINE_SECONDS}});
        let result = self.write(Resource::POD, Request::Merge { name, patch }).await;
        // The halt is not requested twice, even if a webhook has undone it.
        if result.as_ref().err().is_none_or(ApiError::is_outdated) {
            self.with_pod(uid, |pod| pod.is_halted = true);
        }
        result
    }

    /// The order is noted first. If the supervisor reconnects meanwhile, the note is dropped and the order sent again.
    fn order(&self, uid: &str, order: Order) {
        self.with_pod(uid, |pod| {
            pod.supervisor
                .iter_mut()
                .for_each(|supervisor| supervisor.last_order = Some(order))
        });
        self.cluster.send_order(uid, order);
    }

    fn with_pod(&self, uid: &str, change: impl FnOnce(&mut Pod)) {
        self.with_entry(|entry| {
            if let Some(pod) = entry.pod_mut(uid) {
                change(pod);
            }
        });
    }

    fn with_entry(&self, change: impl FnOnce(&mut JobEntry)) {
        if let Some(entry) = self.cache.lock().entry(self.key) {
            change(entry);
        }
    }
}

fn is_update(action: &Action) -> bool {
    matches!(
        action,
        Action::Update { .. } | Action::UpdateStatus { .. } | Action::Ask(Question::Adopt { .. })
    )
}

/// Runs requests, `parallel` at a time, and starts no more after an outcome for which `stops` is true. Requests in
/// flight always finish, so that none has an unknown outcome.
async fn in_parallel<F: Future>(
    mut waiting: impl Iterator<Item = F>,
    parallel: usize,
    stops: impl Fn(&F::Output) -> bool,
) -> Vec<F::Output> {
    let mut in_flight = FuturesUnordered::from_iter(waiting.by_ref().take(parallel));
    let mut outcomes = Vec::new();
    let mut is_stopping = false;
    while let Some(outcome) = in_flight.next().await {
        is_stopping |= stops(&outcome);
        outcomes.push(outcome);
        if !is_stopping {
            in_flight.extend(waiting.next());
        }
    }
    outcomes
}
