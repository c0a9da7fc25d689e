//! Carries out a plan's actions on the scene, as the executor does on a cluster.

use super::{Scene, notice};
use crate::child_type::{Additions, Blueprint};
use crate::children::Child;
use crate::error::ApiError;
use crate::fakes::FakePod;
use crate::gang::kueue::DISCOVERY;
use crate::observe::{FailureLogs, LastLine, Lookup, Pod, SaveState, StallQuery};
use crate::plan::Action;
use crate::plan::Question;
use crate::resource::Resource;
use std::sync::Arc;
use tfjob_api::Job;

impl Scene {
    /// Returns whether the plan changed anything.
    pub fn carry_out(&mut self) -> bool {
        let job = self.job();
        notice(&mut self.observed, self.now);
        let plan = self.plan();
        let is_news = plan.status != self.observed.status
            || !plan.actions.is_empty()
            || !plan.creations.is_empty()
            || !plan.forget.is_empty();
        self.observed.status = plan.status;
        self.wake_at = plan.wake_at;
        self.events.extend(plan.events);
        self.observed.pods.retain(|pod| !plan.forget.contains(&pod.uid));
        if plan.drops_failure_logs {
            self.observed.failure_logs = None;
        }
        if !plan.uses_lookups && !plan.only_asks {
            self.observed.lookups.clear();
        }
        for action in plan.actions {
            match action {
                Action::Ask(Question::Adopt { .. }) => unreachable!(),
                Action::Update {
                    resource: Resource::POD,
                    name,
                    patch,
                } => self.change(&name[2..], |pod, _| json_patch::merge(&mut pod.object, &patch)),
                Action::Update { resource, name, patch } | Action::UpdateStatus { resource, name, patch } => {
                    self.change_other(resource, &name, |held| json_patch::merge(held, &patch))
                }
                Action::Delete {
                    resource: Resource::POD,
                    name,
                    force: true,
                    ..
                } => self.remove(&name[2..]),
                Action::Delete {
                    resource: Resource::POD,
                    name,
                    ..
                } => self.change(&name[2..], FakePod::delete),
                Action::Delete { resource, .. } if resource.job_kind().is_some() => {
                    Arc::make_mut(&mut self.observed.meta).deleting = true
                }
                Action::Delete { uid, .. } => self.delete_others(&[uid]),
                Action::DeleteAll { uids, .. } => self.delete_others(&uids),
                Action::Ask(Question::CheckExit { pod_uid }) => self.check_exit(&pod_uid),
                Action::Ask(Question::Find { name, .. }) if self.pods.contains_key(&name[2..]) => {
                    self.change(&name[2..], |_, _| {})
                }
                Action::Ask(Question::Find { name, seen_in, .. }) => {
                    let attempt = seen_in.unwrap();
                    self.observed
                        .pods
                        .push(Pod::vanished(&name, format!("{name}@{}", self.now), attempt).into());
                }
                Action::Ask(Question::ReadLogs { run, sources }) => {
                    self.log_reads += sources.len();
                    let logs = Vec::from_iter(
                        sources
                            .iter()
                            .filter_map(|source| Some((source, self.logs.get(&source.pod)?.0.clone()))),
                    );
                    self.observed.failure_logs = Some(
                        FailureLogs::new(run, &logs, self.observed.failure_logs.as_deref(), self.now, false).into(),
                    );
                }
                Action::Ask(Question::SaveLog { key, config_map }) => {
                    json_patch::merge(&mut self.kept, &config_map["data"]);
                    Arc::make_mut(self.observed.failure_logs.as_mut().unwrap()).save_state = SaveState::Saved(key);
                }
                Action::Halt { name, .. } => self.change(&name[2..], |pod, _| {
                    pod.object["spec"]["activeDeadlineSeconds"] = 1.into()
                }),
                Action::Ask(Question::ProbeLog {
                    name,
                    uid,
                    within_seconds,
                }) => {
                    self.log_reads += 1;
                    let (last_line, now) = (self.hear(&name, within_seconds), self.now);
                    self.observed_pod(&uid).record_probe(last_line, now);
                }
                Action::Ask(Question::CheckStall(query)) => self.check_stall(&query),
                Action::Ask(Question::LookUp { resource, name }) => self.look(resource, name),
                Action::Ask(Question::ReadSandboxWarning { .. }) => panic!("only a test can answer {action:?}"),
            }
        }
        for child in &plan.creations {
            self.create(&job, child, &plan.additions);
        }
        is_news
    }

    fn look(&mut self, resource: Resource, name: Option<String>) {
        let answer = match self.shared.get(&(resource, name.clone())) {
            None if name.is_some() || resource == DISCOVERY => Err(ApiError {
                code: ApiError::NOT_FOUND,
                message: "not found".into(),
            }),
            found => Ok(found.cloned().unwrap_or_default().into()),
        };
        let lookups = &mut self.observed.lookups;
        lookups.retain(|held| held.resource != resource || held.name != name);
        lookups.push(Arc::new(Lookup {
            resource,
            name,
            time: self.now,
            answer,
        }));
    }

    fn check_exit(&mut self, uid: &str) {
        let events = self
            .pods
            .values()
            .find(|pod| pod.uid == uid)
            .map(|pod| pod.events.clone())
            .unwrap_or_default();
        let answer = if self.can_read_events {
            Ok(&events[..])
        } else {
            Err("forbidden".into())
        };
        let now = self.now;
        self.observed_pod(uid).finish_exit_check(answer, now);
    }

    fn hear(&self, pod: &str, within_seconds: i64) -> LastLine {
        match self.logs.get(pod) {
            None => LastLine::Unreadable("no".into()),
            Some((text, _)) if text.is_empty() => LastLine::Nothing,
            Some((_, time)) if self.now - time < within_seconds => LastLine::Line(Some(*time)),
            Some(_) => LastLine::OnlyOldLines,
        }
    }

    fn check_stall(&mut self, query: &StallQuery) {
        self.log_reads += query.pods.len();
        let answers = query
            .pods
            .iter()
            .map(|pod| (pod.clone(), self.hear(pod, query.timeout)))
            .collect();
        Arc::make_mut(self.observed.stall_check.get_or_insert_default()).record(query, answers, self.now);
    }

    fn create(&mut self, job: &Job, child: &Child, additions: &Additions) {
        let name = child.name(job, &self.observed.meta);
        let built = child.build(&Blueprint {
            job,
            owner: &self.observed.meta,
            ledger: &self.observed.status.ledger,
            additions,
        });
        if child.resource() != Resource::POD {
            return self.change_other(child.resource(), &name, |held| *held = built);
        }
        self.pods_created += 1;
        let pod = FakePod::new(built, format!("pod-{}", self.pods_created), self.now - self.skew);
        assert!(
            self.pods.insert(name[2..].into(), pod).is_none(),
            "{name} is created twice"
        );
        self.change(&name[2..], |_, _| {});
    }

    fn delete_others(&mut self, uids: &[String]) {
        self.observed.child_objects.retain(|other| !uids.contains(&other.uid));
        self.child_objects
            .retain(|(resource, name), _| !uids.contains(&format!("{resource:?}/{name}")));
    }
}
