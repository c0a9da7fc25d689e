//! Decides whether a supervised job keeps its pods when it restarts, and when its programs start again.

use super::bad_node::{self, BadNode};
use super::decision::{Decision, RestartCause};
use super::edits::{self, Outdated};
use super::incident::Incident;
use crate::observe::{Pod, Supervisor};
use crate::plan::barrier;
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::time::{Moment, moment};
use tfjob_api::Supervision;

/// A supervisor finds a new leader within a second or two. One that has had no connection for this long is given up.
const SILENCE_SECONDS: i64 = 20;
/// The back-off reaches this with the third fault of a series. Whatever is wrong may be in the pods themselves.
const LAST_BACKOFF_SECONDS: i64 = 4;

/// How a job begins its next attempt after a fault.
pub enum Method {
    /// The pods that [`is_kept`] chooses stay, and the others are replaced.
    InPlace { avoided_node: Option<BadNode> },
    /// If the job has supervisors, this has the reason why they are of no use.
    NewPods(Option<String>),
}

pub fn method(pass: &Pass, members: &Members, incident: &Incident) -> Method {
    if !matches!(pass.job.supervision, Supervision::On { .. }) {
        return Method::NewPods(None);
    }
    if let Some(because) = why_new_pods(pass, members) {
        return Method::NewPods(Some(because));
    }
    if pass
        .recent_backoff()
        .is_some_and(|last| last.seconds >= LAST_BACKOFF_SECONDS)
    {
        return Method::NewPods(Some("it has had more than three faults in quick succession".into()));
    }
    // Pods on a node that is already avoided have found no better one.
    let avoided_node = bad_node::of(pass, incident).filter(|node| !pass.record.avoided_nodes.contains(&node.name));
    if members
        .iter()
        .any(|member| is_kept(pass, member, avoided_node.as_ref()))
    {
        Method::InPlace { avoided_node }
    } else {
        Method::NewPods(
            avoided_node.map(|BadNode { name, because }| format!("its pods are on node {name}, and {because}")),
        )
    }
}

pub fn is_kept(pass: &Pass, member: &Member, avoided_node: Option<&BadNode>) -> bool {
    barrier::can_run_again(pass, member.pod)
        && avoided_node.is_none_or(|node| member.pod.node.as_ref() != Some(&node.name))
}

/// Lifts the barrier or gives it up, if it is time for either.
pub fn at_barrier(pass: &Pass, members: &Members) -> Option<Decision> {
    let deadline = barrier::deadline(pass)?;
    let give_up = |because| Some(Decision::Restart(RestartCause::BarrierGivenUp(because)));
    if let Some(because) = why_new_pods(pass, members) {
        return give_up(because);
    }
    let can_start = |member: &Member| {
        let is_connected = member
            .pod
            .supervisor
            .as_ref()
            .is_some_and(|supervisor| supervisor.is_connected);
        // Peers can find a new pod by name only once its kubelet has reported it.
        let is_reported = member.pod.setup.is_none();
        is_connected && is_reported && barrier::is_ready(pass, member.pod) && barrier::can_run_again(pass, member.pod)
    };
    let late = pass
        .unfinished_trainers()
        .find(|replica| !members.of(*replica).is_some_and(can_start));
    let awaited = barrier::unstopped_pod(pass).map(|pod| pod.name.clone());
    match awaited.or(late.map(|replica| replica.name(pass.job))) {
        Some(pod) if pass.now >= deadline => {
            let waited = pass.now - moment(pass.ledger().barrier_since.as_ref()?);
            give_up(format!(
                "the others have waited {waited} s for pod {pod}, and should not hold their nodes any longer"
            ))
        }
        Some(_) => None,
        None => (pass.running_backoff().is_none() && !pass.has_outdated_batch()).then_some(Decision::LiftBarrier),
    }
}

/// Returns the pods at the barrier that must be replaced, although nothing in their status says so.
pub fn unfit<'a>(pass: &Pass, members: &Members<'a>) -> Vec<Outdated<'a>> {
    let why_unfit = |member: &Member<'a>| {
        let supervisor = member
            .pod
            .supervisor
            .as_deref()
            .filter(|_| pass.ledger().is_at_barrier())?;
        let because = match supervisor.attempt()? {
            _ if supervisor.is_stuck() => "has a process that cannot be killed",
            _ if is_given_up(pass, supervisor) => "has a supervisor that no longer answers",
            attempt if attempt > pass.ledger().attempt() => "has run a later attempt than the job has on record",
            _ => return None,
        };
        Some(Outdated {
            member: *member,
            because,
        })
    };
    members
        .iter()
        .filter(|member| member.pod.has_live_supervisor())
        .filter_map(why_unfit)
        .collect()
}

pub fn timers(pass: &Pass, members: &Members) -> FollowUp {
    let Some(deadline) = barrier::deadline(pass) else {
        return FollowUp::default();
    };
    let silences = members
        .iter()
        .filter_map(|member| give_up_time(member.pod.supervisor.as_ref()?));
    FollowUp::waking_at(silences.chain([deadline]))
}

fn why_new_pods(pass: &Pass, members: &Members) -> Option<String> {
    if !pass.job.may_restart_in_place(pass.ledger()) {
        let because = pass.job.why_not_in_place(pass.ledger());
        return Some(because.unwrap_or("it is no longer supervised").into());
    }
    if edits::resize(pass).is_some() {
        return Some("its number of replicas has changed".into());
    }
    members.trainers().filter(|member| !member.pod.gone).find_map(|member| {
        let Pod { name, supervisor, .. } = member.pod;
        let Some(supervisor) = supervisor else {
            return Some(format!(
                "pod {name} was created when the job could not restart in place"
            ));
        };
        if supervisor.template_hash.as_ref() != Some(&member.role.template_summary.hash) {
            return Some(format!("the template of pod {name} has changed"));
        }
        // Many a sidecar exits when the program does, and its kubelet would report that only after the next start.
        if supervisor.has_plain_sidecar {
            return Some(format!(
                "pod {name} has a second container, which would not start again if it exited; \
                 make that a native sidecar, which is an init container with restartPolicy: Always"
            ));
        }
        // A replacement could not reach the controller either, and would wait for its order in vain.
        let is_cut_off = supervisor.attempt().is_none() && is_given_up(pass, supervisor);
        (is_cut_off && pass.observed.unreachable_since(member.pod).is_none() && !member.pod.deleting)
            .then(|| format!("the supervisor in pod {name} has never reached the controller; see the NetworkPolicies"))
    })
}

fn give_up_time(supervisor: &Supervisor) -> Option<Moment> {
    Some(supervisor.silent_since?.saturating_add(SILENCE_SECONDS))
}

fn is_given_up(pass: &Pass, supervisor: &Supervisor) -> bool {
    give_up_time(supervisor).is_some_and(|time| pass.now >= time)
}
