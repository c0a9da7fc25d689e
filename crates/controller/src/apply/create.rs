//! Creates a plan's children.

use super::{Executor, events, in_parallel};
use crate::child_type::Blueprint;
use crate::children::{self, Child};
use crate::cluster::{Cluster, Request};
use crate::error::ApiError;
use crate::observe::CreateError;
use tfjob_api::Job;

impl<C: Cluster> Executor<'_, C> {
    /// Creates one type of child after another, since each needs the earlier ones, and stops at the first failure. The
    /// next plan sees that failure, and sets its own timer.
    pub async fn create_all(&self, wanted: &[Child], blueprint: &Blueprint<'_, Job>, parallel: usize) {
        for type_ in children::types() {
            let of_type = wanted.iter().filter(|child| child.resource() == type_.resource);
            let start = |child| async move { (child, self.create(child, blueprint).await) };
            let requests = of_type.take_while(|_| self.is_batch_wanted()).map(start);
            let (mut created, mut failed) = (Vec::new(), Vec::new());
            for (child, outcome) in in_parallel(requests, parallel, |(_, outcome)| outcome.is_err()).await {
                match outcome {
                    Ok(()) => created.push(child),
                    Err(error) => failed.push((child, error)),
                }
            }
            let names = created.iter().map(|child| child.name(self.job, self.owner)).collect();
            if let Some(event) = events::of_creations(type_.resource, names).filter(|_| type_.is_watched()) {
                self.cluster.record_event(self.owner, event);
            }
            let has_failed = !failed.is_empty();
            self.record_create_errors(&created, failed);
            if has_failed {
                break;
            }
        }
    }

    /// A later plan, or an edit of the job, may have made the creations obsolete.
    fn is_batch_wanted(&self) -> bool {
        self.cache.lock().entry(self.key).is_some_and(|entry| {
            let generation = entry.job.as_ref().map(|job| job.meta.generation);
            entry.batch_guard.is_some() && generation == Some(self.owner.generation)
        })
    }

    async fn create(&self, child: &Child, blueprint: &Blueprint<'_, Job>) -> Result<(), ApiError> {
        let mut object = child.build(blueprint);
        (child.type_.complete)(&mut object).map_err(ApiError::unanswered)?;
        let request = Request::Create(object);
        if child.type_.is_watched() {
            return self.write(child.resource(), request).await;
        }
        // The answer stays out of the cache, because no watch would ever remove it.
        match self.cluster.send(child.resource(), &self.job.namespace, request).await {
            Err(error) if !error.is_name_taken() => Err(error),
            _ => Ok(()),
        }
    }

    /// Records in the cache which creations failed, for the next plan.
    fn record_create_errors(&self, created: &[&Child], mut failed: Vec<(&Child, ApiError)>) {
        let Self { job, owner, .. } = *self;
        failed.sort_by_key(|(child, _)| child.replica);
        self.with_entry(|entry| {
            entry.create_errors.retain(|create_error| {
                !created
                    .iter()
                    .any(|child| create_error.is_about(child.resource(), child.replica))
            });
            // An error is not recorded if the spec has changed meanwhile, because the new spec may succeed.
            let is_current = entry
                .job
                .as_ref()
                .is_some_and(|job| job.meta.generation == owner.generation);
            let mut recorded = Vec::<CreateError>::new();
            for (child, error) in failed {
                let (resource, name) = (child.resource(), child.name(job, owner));
                if child.type_.is_watched() && (error.is_ambiguous() || error.code == ApiError::CONFLICT) {
                    entry.unconfirmed.push((resource, name.clone()));
                }
                let is_about_child = |create_error: &CreateError| create_error.is_about(resource, child.replica);
                if is_current && !recorded.iter().any(is_about_child) {
                    let create_error =
                        CreateError::new(resource, name, child.replica, error, &entry.create_errors, self.now);
                    entry.create_errors.retain(|earlier| !is_about_child(earlier));
                    entry.create_errors.push(create_error.clone());
                    recorded.push(create_error);
                }
            }
        });
    }
}
