//! Puts a plan's questions to the cluster, and stores the answers for the next pass.

use super::Executor;
use crate::children;
use crate::cluster::{Cluster, Request};
use crate::error::ApiError;
use crate::observe::{Holder, Lookup, SandboxWarning, UnlabelledChild};
use crate::plan::Question;
use crate::resource::Resource;
use tfjob_api::status::PodGeneration;

impl<C: Cluster> Executor<'_, C> {
    pub(super) async fn ask(&self, question: &Question) -> Result<(), ApiError> {
        let namespace = &self.job.namespace;
        match question {
            Question::Find {
                resource,
                name,
                seen_in,
            } => self.find(*resource, name, *seen_in).await?,
            Question::Adopt { resource, name, patch } => {
                self.with_entry(|entry| {
                    entry
                        .unlabelled
                        .retain(|child| child.resource != *resource || child.name != *name)
                });
                self.write(*resource, Request::Merge { name, patch }).await?
            }
            Question::LookUp { resource, name } => self.look_up(*resource, name).await,
            Question::ReadSandboxWarning { pod_uid } => {
                let events = self.cluster.pod_events(namespace, pod_uid).await?;
                let warning = SandboxWarning::new(pod_uid, events, self.now);
                self.with_entry(|entry| entry.sandbox_warning = Some(warning.into()));
            }
            Question::CheckExit { pod_uid } => {
                let events = self.cluster.pod_events(namespace, pod_uid).await;
                let events = events.as_deref().map_err(ApiError::to_string);
                self.with_pod(pod_uid, |pod| pod.finish_exit_check(events, self.now));
            }
            Question::ReadLogs { run, sources } => self.read_logs(run, sources).await,
            Question::SaveLog { key, config_map } => self.save_log(key, config_map).await,
            Question::ProbeLog {
                name,
                uid,
                within_seconds,
            } => self.probe(name, uid, *within_seconds).await,
            Question::CheckStall(query) => self.check_stall(query).await,
            Question::ReadActivity(pod_uids) => self.read_activity(pod_uids),
            Question::TakeStacks(pods) => self.take_stacks(pods).await,
            Question::SaveStacks { config_map } => self.save_stacks(config_map).await,
        }
        Ok(())
    }

    async fn look_up(&self, resource: Resource, name: &Option<String>) {
        let answer = self.cluster.read_shared(resource, name.as_deref()).await;
        let lookup = Lookup {
            resource,
            name: name.clone(),
            time: self.now,
            answer,
        };
        self.with_entry(|entry| {
            entry
                .lookups
                .retain(|earlier| earlier.resource != resource || earlier.name != *name);
            entry.lookups.push(lookup.into());
        });
    }

    async fn find(&self, resource: Resource, name: &str, seen_in: Option<PodGeneration>) -> Result<(), ApiError> {
        let Self { job, owner, .. } = *self;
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
        match (found, seen_in) {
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
            (None, Some(generation)) => self.with_entry(|entry| entry.note_vanished(name, generation)),
            (None, None) => {}
        }
        Ok(())
    }
}
