//! Carries out a plan's stages, and tells the cache what came of them. It makes no choices.

mod logs;

use crate::cache::{Cache, JobEntry, Key};
use crate::child_type::Blueprint;
use crate::children::{self, Child};
use crate::cluster::{Cluster, Request};
use crate::error::ApiError;
use crate::observe::{CreateError, Holder, Lookup, Pod, SandboxWarning, UnlabelledChild};
use crate::plan::{Action, Outcome, Stage};
use crate::resource::Resource;
use crate::time::Moment;
use futures::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use serde_json::json;
use tfjob_api::labels;

pub struct Executor<'a, C> {
    pub cluster: &'a C,
    pub cache: &'a Mutex<Cache>,
    pub key: &'a Key,
    pub blueprint: Blueprint<'a>,
    pub now: Moment,
    /// How many requests may be in flight.
    pub parallel: usize,
}

impl<C: Cluster> Executor<'_, C> {
    /// Returns the first failure that calls for a pause before the next pass.
    pub async fn apply(&self, stages: &[Stage]) -> Result<(), ApiError> {
        let mut result = Ok(());
        for stage in stages {
            let outcomes = self.run(stage).await;
            for event in stage.events(&self.blueprint, &outcomes) {
                self.cluster.announce(self.blueprint.owner, event);
            }
            self.record_create_errors(&outcomes);
            result = result.and(stage.verdict(&outcomes));
            if stage.stops_at_failure && outcomes.iter().any(|(_, outcome)| outcome.is_err()) {
                break;
            }
        }
        result
    }

    /// Requests in flight always finish, so that none has an unknown outcome.
    async fn run<'s>(&self, stage: &'s Stage) -> Vec<Outcome<'s>> {
        let start = |action| async move { (action, self.perform(action).await) };
        let mut waiting = stage.actions.iter().take_while(|action| !self.is_withdrawn(action));
        let mut in_flight = FuturesUnordered::from_iter(waiting.by_ref().take(self.parallel).map(start));
        let mut outcomes = Vec::new();
        let mut is_stopping = false;
        while let Some((action, outcome)) = in_flight.next().await {
            is_stopping |= stage.stops_at_failure && outcome.is_err();
            outcomes.push((action, outcome));
            if !is_stopping && let Some(next) = waiting.next() {
                in_flight.push(start(next));
            }
        }
        outcomes
    }

    /// Whether a later plan, or an edit, has made a creation obsolete.
    fn is_withdrawn(&self, action: &Action) -> bool {
        let generation = self.blueprint.owner.generation;
        let is_current = |entry: &mut JobEntry| {
            entry.batch_guard.is_some() && entry.job.as_ref().is_some_and(|job| job.meta.generation == generation)
        };
        matches!(action, Action::Create(_)) && !self.cache.lock().entry(self.key).is_some_and(is_current)
    }

    async fn perform(&self, action: &Action) -> Result<(), ApiError> {
        let namespace = &self.blueprint.job.namespace;
        match action {
            Action::Create(child) => self.create(child).await,
            Action::Update { resource, name, patch } => {
                self.with_entry(|entry| {
                    entry
                        .unlabelled
                        .retain(|child| child.resource != *resource || child.name != *name)
                });
                self.write(
                    *resource,
                    Request::Merge {
                        name,
                        patch: patch.clone(),
                    },
                )
                .await
            }
            Action::UpdateStatus { resource, name, patch } => {
                self.write(
                    *resource,
                    Request::MergeStatus {
                        name,
                        patch: patch.clone(),
                    },
                )
                .await
            }
            Action::LookUp { resource, name } => {
                let answer = self.cluster.read_shared(*resource, name.as_deref()).await;
                let lookup = Lookup {
                    resource: *resource,
                    name: name.clone(),
                    time: self.now,
                    answer,
                };
                self.with_entry(|entry| {
                    entry
                        .lookups
                        .retain(|held| held.resource != *resource || held.name != *name);
                    entry.lookups.push(lookup.into());
                });
                Ok(())
            }
            Action::Delete {
                resource,
                name,
                uid,
                force,
            } => {
                let request = Request::Delete {
                    name,
                    uid,
                    force: *force,
                };
                let result = self.cluster.send(*resource, namespace, request).await;
                if result.as_ref().err().is_none_or(ApiError::is_outdated) {
                    self.with_entry(|entry| entry.mark_deleting(uid, *force));
                }
                result.map(drop)
            }
            Action::Halt { name, uid } => self.halt(name, uid).await,
            Action::DeleteAll { resource, uids } => self.delete_all(*resource, uids).await,
            Action::Find {
                resource,
                name,
                seen_in_attempt,
            } => self.find(*resource, name, *seen_in_attempt).await,
            Action::ReadSandboxWarning { pod_uid } => {
                let events = self.cluster.pod_events(namespace, pod_uid).await?;
                self.with_entry(|entry| {
                    entry.sandbox_warning = Some(SandboxWarning::new(pod_uid, events, self.now).into())
                });
                Ok(())
            }
            Action::ReadLogs { subject, sources } => {
                self.read_logs(subject, sources).await;
                Ok(())
            }
            Action::SaveLog { key, config_map } => {
                self.save_log(key, config_map).await;
                Ok(())
            }
            Action::CheckStall(query) => {
                self.check_stall(query).await;
                Ok(())
            }
            Action::Probe {
                name,
                uid,
                within_seconds,
            } => {
                self.probe(name, uid, *within_seconds).await;
                Ok(())
            }
            Action::CheckExit { pod_uid } => {
                let events = self.cluster.pod_events(namespace, pod_uid).await;
                self.with_pod(pod_uid, |pod| {
                    pod.finish_exit_check(events.as_deref().map_err(ApiError::to_string), self.now)
                });
                Ok(())
            }
        }
    }

    async fn create(&self, child: &Child) -> Result<(), ApiError> {
        let mut object = child.build(&self.blueprint);
        (child.type_.complete)(&mut object).map_err(ApiError::unanswered)?;
        let request = Request::Create(object);
        if child.type_.is_watched() {
            return self.write(child.resource(), request).await;
        }
        // No watch would ever take it out of the cache.
        match self
            .cluster
            .send(child.resource(), &self.blueprint.job.namespace, request)
            .await
        {
            Err(error) if !error.is_name_taken() => Err(error),
            _ => Ok(()),
        }
    }

    async fn write(&self, resource: Resource, request: Request<'_>) -> Result<(), ApiError> {
        let answer = self
            .cluster
            .send(resource, &self.blueprint.job.namespace, request)
            .await?;
        self.cache.lock().answered(resource, answer);
        Ok(())
    }

    async fn halt(&self, name: &str, uid: &str) -> Result<(), ApiError> {
        let patch = json!({"metadata": {"uid": uid}, "spec": {"activeDeadlineSeconds": Pod::HALTING_DEADLINE_SECONDS}});
        let result = self.write(Resource::POD, Request::Merge { name, patch }).await;
        // It is not asked for twice, even if a webhook has undone it.
        if result.as_ref().err().is_none_or(ApiError::is_outdated) {
            self.with_pod(uid, |pod| pod.is_halted = true);
        }
        result
    }

    async fn delete_all(&self, resource: Resource, uids: &[String]) -> Result<(), ApiError> {
        // Any that this request leaves are then deleted one by one.
        self.with_entry(|entry| uids.iter().for_each(|uid| entry.mark_unselectable(uid)));
        let request = Request::DeleteLabelled {
            label: labels::JOB_UID,
            value: &self.blueprint.owner.uid,
        };
        let answer = self
            .cluster
            .send(resource, &self.blueprint.job.namespace, request)
            .await?;
        for deleted in answer.items.unwrap_or_default() {
            self.with_entry(|entry| entry.mark_deleting(&deleted.metadata.uid, false));
        }
        Ok(())
    }

    async fn find(&self, resource: Resource, name: &str, seen_in_attempt: Option<u32>) -> Result<(), ApiError> {
        let Blueprint { job, owner, .. } = self.blueprint;
        let found = match self.cluster.send(resource, &job.namespace, Request::Get { name }).await {
            Ok(object) if object.metadata.job().is_some_and(|(_, uid)| uid == owner.uid) => Some(object),
            Ok(object) => {
                let holder = object
                    .metadata
                    .job()
                    .map(|(kind, uid)| Holder { kind, uid: uid.into() });
                self.with_entry(|entry| entry.note_holder(resource, name, holder));
                None
            }
            Err(error) if error.code == ApiError::NOT_FOUND => None,
            Err(error) => return Err(error),
        };
        let uid = found.as_ref().map(|object| object.metadata.uid.as_str());
        self.with_entry(|entry| entry.conclude_search(resource, name, uid));
        let is_watched_anyway = children::type_of(resource).is_some_and(|type_| type_.is_third_party);
        match (found, seen_in_attempt) {
            (Some(object), _) if object.metadata.is_labelled_for(job.kind) || is_watched_anyway => {
                self.cache.lock().answered(resource, object)
            }
            (Some(object), _) => {
                let child = UnlabelledChild {
                    resource,
                    name: name.into(),
                    uid: object.metadata.uid,
                };
                self.with_entry(|entry| entry.unlabelled.push(child));
            }
            (None, Some(attempt)) => self.with_entry(|entry| entry.note_vanished(name, attempt)),
            (None, None) => {}
        }
        Ok(())
    }

    /// Tells the next plan how creations went.
    fn record_create_errors(&self, outcomes: &[Outcome]) {
        let Blueprint { job, owner, .. } = self.blueprint;
        let mut created = Vec::new();
        let mut refused = Vec::new();
        for outcome in outcomes {
            match outcome {
                (Action::Create(child), Ok(())) => created.push(child),
                (Action::Create(child), Err(error)) => refused.push((child, error)),
                _ => return,
            }
        }
        refused.sort_by_key(|(child, _)| child.replica);
        self.with_entry(|entry| {
            entry.create_errors.retain(|create_error| {
                !created
                    .iter()
                    .any(|child| create_error.is_about(child.resource(), child.replica))
            });
            // A spec that has changed meanwhile deserves its own try.
            let is_current = entry
                .job
                .as_ref()
                .is_some_and(|job| job.meta.generation == owner.generation);
            let mut recorded = Vec::<CreateError>::new();
            for (child, error) in refused {
                let (resource, name) = (child.resource(), child.name(job, owner));
                if child.type_.is_watched() && (error.is_ambiguous() || error.code == ApiError::CONFLICT) {
                    entry.unconfirmed.push((resource, name.clone()));
                }
                let is_about_child = |create_error: &CreateError| create_error.is_about(resource, child.replica);
                if is_current && !recorded.iter().any(is_about_child) {
                    let create_error = CreateError::new(
                        resource,
                        name,
                        child.replica,
                        error.clone(),
                        &entry.create_errors,
                        self.now,
                    );
                    entry.create_errors.retain(|earlier| !is_about_child(earlier));
                    entry.create_errors.push(create_error.clone());
                    recorded.push(create_error);
                }
            }
        });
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
