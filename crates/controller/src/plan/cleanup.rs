//! Deletes what a job no longer needs.

use super::roster::{self, Roster};
use super::success::SIDECAR_SECONDS;
use super::{Action, Pass};
use crate::children::{Companion, Replica};
use crate::cluster::Resource;
use crate::observed::Pod;
use crate::time::{Moment, moment};
use tfjob_api::{CleanPodPolicy, Role, status::State};

/// While the job runs: pods that were written off, and Services of replicas that were scaled away.
pub fn unwanted(pass: &mut Pass) {
    for pod in pass.present_pods() {
        if roster::is_written_off(&pass.plan.status.ledger, pod) {
            pass.delete_pod(pod);
        }
    }
    let job = pass.job;
    let services = pass.observed.others.iter().filter(|other| other.resource == Resource::Service && !other.deleting);
    for service in services.filter(|service| service.name != job.name && Replica::named(job, &service.name).is_none()) {
        if job.unbuildable().is_none() {
            pass.delete(Resource::Service, &service.name, &service.uid);
        }
    }
}

pub fn finished(pass: &mut Pass, roster: &Roster) {
    let (job, status) = (pass.job, &pass.plan.status);
    let outcome = status.state().and_then(|state| status.holds(state));
    // Kubeflow sometimes ends a job without a completion time.
    let time = status.completion_time.as_ref().or(outcome.and_then(|outcome| outcome.last_transition_time.as_ref()));
    let ended = time.map_or(pass.observed.header.created, moment);
    if job.policy.ttl_seconds_after_finished.is_some_and(|ttl| pass.has_reached(ended + i64::from(ttl))) {
        return pass.delete(Resource::Job(job.kind), &job.name, &pass.observed.header.uid);
    }
    let is_doomed = |pod: &Pod| match job.policy.clean_pod_policy {
        Some(CleanPodPolicy::All) => true,
        Some(CleanPodPolicy::Running) => pod.is_live(),
        _ => false,
    };
    let grace_ends = ended + i64::from(job.policy.clean_pod_grace_seconds.unwrap_or(0));
    let spared = spared(pass, roster, grace_ends);
    let mut any_lives_on = false;
    for pod in pass.present_pods() {
        if is_doomed(pod) && spared.binary_search(&pod.uid.as_str()).is_err() {
            pass.delete_pod(pod);
        } else {
            any_lives_on |= pod.is_live() && !pod.deleting;
        }
    }
    if !any_lives_on {
        services(pass);
    }
    companions(pass, &[]);
}

/// The sorted UIDs of the pods that the grace period protects.
fn spared<'a>(pass: &mut Pass, roster: &Roster<'a>, grace_ends: Moment) -> Vec<&'a str> {
    let (job, mut spared) = (pass.job, Vec::new());
    let members = roster.members.iter().filter(|member| !member.pod.gone && !member.pod.deleting);
    if pass.plan.status.state() == Some(State::Failed) {
        let failure = pass.plan.status.last_failure.as_ref();
        // A replacement has the failed pod's name, but not its log.
        let is_culprit = |pod: &Pod| {
            failure.is_some_and(|f| f.pod == pod.name && f.time.as_ref().is_some_and(|t| pod.created <= moment(t)))
        };
        spared.extend(members.map(|member| member.pod).filter(|pod| is_culprit(pod)).map(|pod| pod.uid.as_str()));
    } else if pass.now < grace_ends {
        let serves = |replica: Replica| matches!(replica.set(job).role, Role::PS | Role::Helper(_));
        let (servers, others): (Vec<_>, Vec<_>) = members.filter(|m| m.pod.is_live()).partition(|m| serves(m.replica));
        for pod in others.iter().map(|member| member.pod) {
            // Once its main container has exited, a pod is working only while its sidecars have time.
            if pod.exit().is_none_or(|exit| exit.time.is_some_and(|time| !pass.has_reached(time + SIDECAR_SECONDS))) {
                spared.push(pod.uid.as_str());
            }
        }
        if !spared.is_empty() {
            spared.extend(servers.iter().map(|member| member.pod.uid.as_str()));
        }
    }
    if spared.is_empty() || pass.has_reached(grace_ends) {
        return Vec::new();
    }
    spared.sort_unstable();
    spared
}

pub fn services(pass: &mut Pass) {
    let services = pass.observed.others.iter().filter(|other| other.resource == Resource::Service && !other.deleting);
    let services: Vec<_> = services.collect();
    if services.len() > 1 && services.iter().all(|service| service.is_selectable) {
        pass.plan
            .actions
            .push(Action::DeleteServices { uids: services.iter().map(|service| service.uid.clone()).collect() });
    } else {
        services.iter().for_each(|service| pass.delete(Resource::Service, &service.name, &service.uid));
    }
}

/// Deletes the gang objects and autoscalers that are not among those `wanted`.
pub fn companions(pass: &mut Pass, wanted: &[Companion]) {
    for other in pass.observed.others.iter().filter(|other| other.resource != Resource::Service && !other.deleting) {
        // Other controllers make PodGroups of their own for a job's pods, and name the job as their owner.
        if other.name == pass.job.name && !wanted.iter().any(|companion| companion.resource == other.resource) {
            pass.delete(other.resource, &other.name, &other.uid);
        }
    }
}

/// A pod on a lost node stays Terminating until someone vouches that it has stopped.
pub fn force_stuck_pods(pass: &mut Pass) {
    let Some(seconds) = pass.job.policy.force_delete_after_seconds else { return };
    for pod in pass.present_pods() {
        if pod.deletion_due.is_some_and(|due| pass.has_reached(due.saturating_add(seconds))) {
            let (name, uid) = (pod.name.clone(), pod.uid.clone());
            pass.plan.actions.push(Action::Delete { resource: Resource::Pod, name, uid, force: true });
        }
    }
}
