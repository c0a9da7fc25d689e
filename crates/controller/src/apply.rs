//! Carries out a plan's actions, and tells the cache what came of them. It makes no choices.

use crate::cache::{Cache, Family, Key};
use crate::children::{self, Child};
use crate::cluster::{ApiError, Cluster, Event, Request, Resource};
use crate::observed::{Diagnosis, Header, Refusal};
use crate::plan::Action;
use crate::time::Moment;
use futures::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use serde_json::json;
use std::collections::BTreeMap;
use tfjob_api::{Job, labels};

/// How many requests one job has in flight. Beyond this the API server gets no faster.
const PARALLEL: usize = 16;

pub struct Executor<'a, C> {
    pub cluster: &'a C,
    pub cache: &'a Mutex<Cache>,
    pub key: &'a Key,
    pub job: &'a Job,
    pub header: &'a Header,
    pub now: Moment,
}

impl<C: Cluster> Executor<'_, C> {
    /// A refused creation is recorded for the next plan. Any other failure is returned, after the rest has been tried.
    pub async fn apply(&self, actions: &[Action]) -> Result<(), ApiError> {
        let (mut creates, mut others) = (Vec::new(), Vec::new());
        for action in actions {
            if let Action::Create(child) = action { creates.push(child) } else { others.push(action) }
        }
        let changed = in_parallel(&others, |action| self.change(action), false).await;
        let mut deleted = BTreeMap::<_, Vec<_>>::new();
        let mut outcome = Ok(());
        for (action, result) in changed {
            match (action, result) {
                (Action::Delete { resource, name, .. }, Ok(())) => {
                    deleted.entry(*resource).or_default().push(name.clone())
                }
                (Action::DeleteServices { uids }, Ok(())) => {
                    self.announce(
                        false,
                        "SuccessfulDelete",
                        Resource::Service,
                        format!("Deleted {} services", uids.len()),
                    );
                }
                // An update that meets nothing leaves the cache as it was, so the next pass must not follow at once.
                (_, Err(error))
                    if outcome.is_ok() && (!error.is_outdated() || matches!(action, Action::Update { .. })) =>
                {
                    if let Action::Delete { resource, .. } = action {
                        self.announce(true, "FailedDelete", *resource, error.message.clone());
                    }
                    outcome = Err(error);
                }
                _ => {}
            }
        }
        for (resource, names) in deleted {
            self.announce(false, "SuccessfulDelete", resource, summary("Deleted", resource, names));
        }
        for stage in creates.chunk_by(|a, b| a.resource() == b.resource()) {
            if !self.create_all(stage).await {
                break;
            }
        }
        outcome
    }

    /// Returns whether all were created.
    async fn create_all(&self, children: &[&Child]) -> bool {
        let Some(resource) = children.first().map(|child| child.resource()) else { return true };
        let mut created = Vec::new();
        let mut refused = Vec::new();
        for (child, result) in in_parallel(children, |child| self.create(child), true).await {
            match result {
                Ok(is_new) => created.extend(is_new.then(|| child.name(self.job))),
                Err(error) => refused.push((child.name(self.job), error)),
            }
        }
        if !created.is_empty() {
            self.announce(false, "SuccessfulCreate", resource, summary("Created", resource, created));
        }
        let all_created = refused.is_empty();
        self.with_family(|family| {
            let unsure = refused.iter().filter(|(_, error)| error.is_ambiguous());
            family.unsure.extend(unsure.map(|(name, _)| (resource, name.clone())));
            if let Some((name, error)) = refused.into_iter().min_by(|a, b| a.0.cmp(&b.0)) {
                // A spec that has changed meanwhile deserves its own try.
                if family.job.as_ref().is_some_and(|job| job.header.generation == self.header.generation) {
                    family.refusal =
                        Some(Refusal::new(resource, name, error, family.refusal.as_deref(), self.now).into());
                }
            } else if family.refusal.as_ref().is_some_and(|refusal| refusal.resource == resource) {
                family.refusal = None;
            }
        });
        all_created
    }

    /// Returns whether the child is new.
    async fn create(&self, child: &Child) -> Result<bool, ApiError> {
        let resource = child.resource();
        match self.send(resource, Request::Create(child.build(self.job, self.header))).await {
            Err(error) if error.code == ApiError::CONFLICT && self.look_up(resource, &child.name(self.job)).await? => {
                Ok(false)
            }
            result => result.map(|()| true),
        }
    }

    /// Brings an object into the cache if it is this job's, and returns whether it is.
    pub async fn look_up(&self, resource: Resource, name: &str) -> Result<bool, ApiError> {
        let object = match self.cluster.send(resource, &self.job.namespace, Request::Get { name }).await {
            Err(error) if error.code == ApiError::NOT_FOUND => return Ok(false),
            result => result?,
        };
        let metadata = &object.metadata;
        if metadata.job().is_none_or(|(_, uid)| uid != self.header.uid) {
            return Ok(false);
        }
        if metadata.labels.get(labels::OPERATOR_NAME).is_some_and(|name| name == self.job.kind.profile().controller) {
            self.cache.lock().answered(resource, object);
        } else {
            // The watches select by label, so they miss a child from an old Kubeflow, or one that was relabelled.
            let replica = children::Replica::named(self.job, name);
            let patch = json!({"metadata": {"uid": metadata.uid, "labels": children::selector(self.job, replica)}});
            self.send(resource, Request::Merge { name, patch }).await?;
        }
        Ok(true)
    }

    async fn change(&self, action: &Action) -> Result<(), ApiError> {
        let namespace = &self.job.namespace;
        match action {
            Action::Create(child) => self.create(child).await.map(drop),
            Action::Update { resource, patch } => {
                self.send(*resource, Request::Merge { name: &self.job.name, patch: patch.clone() }).await
            }
            Action::Diagnose { pod_uid } => {
                let warning = self.cluster.latest_warning(namespace, pod_uid).await?;
                let diagnosis = Diagnosis { pod_uid: pod_uid.clone(), warning, time: self.now };
                self.with_family(|family| family.diagnosis = Some(diagnosis.into()));
                Ok(())
            }
            Action::Delete { resource, name, uid, force } => {
                let result =
                    self.cluster.send(*resource, namespace, Request::Delete { name, uid, force: *force }).await;
                if result.as_ref().err().is_none_or(ApiError::is_outdated) {
                    self.with_family(|family| family.mark_deleting(uid, *force));
                }
                result.map(drop)
            }
            Action::DeleteServices { uids } => {
                // Any that this request leaves are then deleted one by one.
                self.with_family(|family| uids.iter().for_each(|uid| family.mark_unselectable(uid)));
                let request = Request::DeleteLabelled { label: labels::JOB_UID, value: &self.header.uid };
                let deleted = self.cluster.send(Resource::Service, namespace, request).await?.items.unwrap_or_default();
                self.with_family(|family| {
                    deleted.iter().for_each(|item| family.mark_deleting(&item.metadata.uid, false))
                });
                Ok(())
            }
        }
    }

    async fn send(&self, resource: Resource, request: Request<'_>) -> Result<(), ApiError> {
        let answer = self.cluster.send(resource, &self.job.namespace, request).await?;
        self.cache.lock().answered(resource, answer);
        Ok(())
    }

    fn with_family(&self, change: impl FnOnce(&mut Family)) {
        self.cache.lock().family(self.key).map(change);
    }

    fn announce(&self, is_warning: bool, prefix: &str, resource: Resource, message: String) {
        self.cluster
            .announce(self.header, Event { is_warning, reason: format!("{prefix}{}", resource.event_name()), message });
    }
}

/// Runs up to `PARALLEL` at once. Those in flight always finish, so that none has an unknown outcome.
async fn in_parallel<T: Copy, V, F: Future<Output = Result<V, ApiError>>>(
    items: &[T],
    run: impl Fn(T) -> F,
    stop_at_error: bool,
) -> Vec<(T, Result<V, ApiError>)> {
    let start = |item: T| {
        let request = run(item);
        async move { (item, request.await) }
    };
    let (first, rest) = items.split_at(items.len().min(PARALLEL));
    let mut in_flight = FuturesUnordered::new();
    for item in first {
        in_flight.push(start(*item));
    }
    let (mut rest, mut results) = (rest.iter(), Vec::new());
    while let Some((item, result)) = in_flight.next().await {
        if result.is_err() && stop_at_error {
            rest = [].iter();
        }
        results.push((item, result));
        if let Some(item) = rest.next() {
            in_flight.push(start(*item));
        }
    }
    results
}

fn summary(verb: &str, resource: Resource, mut names: Vec<String>) -> String {
    const SHOWN: usize = 5;
    let (kind, more) = (resource.names(), names.len().saturating_sub(SHOWN));
    let noun = if names.len() == 1 { kind.kind.to_lowercase() } else { kind.plural.into() };
    names.sort();
    names.truncate(SHOWN);
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    format!("{verb} {noun}: {}{more}", names.join(", "))
}
