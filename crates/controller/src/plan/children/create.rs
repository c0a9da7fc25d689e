//! Chooses which missing children to create now.

use super::after_errors::filter_after_create_error;
use super::changes::Changes;
use super::{hosts, placement, upkeep};
use crate::children::{Child, pod};
use crate::cluster::LinePosition;
use crate::gang;
use crate::plan::barrier;
use crate::plan::pass::{Pass, Why};
use crate::plan::sort::Members;
use crate::replica::Replica;
use crate::resource::Resource;
use crate::time::moment;
use std::collections::HashSet;
use tfjob_api::status::{Backoff, Reason};

/// Batches start small and grow. So a job whose pods are refused costs only a few requests, and a sound job reaches
/// full speed in three passes.
const FIRST_BATCH: usize = 8;
const BATCH_GROWTH: usize = 3;
/// After this many pods, a job lets the others in its namespace have a turn.
const MAX_BATCH: usize = 256;

/// Creates what is missing and may be created. Returns what blocks the rest.
pub fn missing_children(pass: &Pass, members: &Members, changes: &mut Changes) -> Option<Why> {
    let (mut missing, occupied) = missing_pods(pass, members);
    let mut blocker = old_generation(pass).or_else(|| old_program(pass));
    if !missing.is_empty() || occupied.is_some() || pass.ledger().is_at_barrier() {
        blocker = blocker.or_else(|| gang_queue(pass)).or_else(|| backoff(pass, changes));
    }
    if blocker.is_none() && !missing.is_empty() {
        blocker = placement::prepare(pass, changes);
    }
    if blocker.is_some() {
        missing.clear();
    }
    let (batch, error) = next_batch(pass, members, missing, changes);
    changes.position = position(members, &batch);
    if pass.observed.pending_batch.is_none() {
        changes.creations = batch;
    }
    let occupied = occupied.map(|replica| stopping(&replica.name(pass.job)));
    error.or(blocker).or_else(|| slow_batch(pass)).or(occupied)
}

/// Returns the replicas that need a pod and can have one, and the first whose name a stopping pod still holds.
fn missing_pods(pass: &Pass, members: &Members) -> (Vec<Replica>, Option<Replica>) {
    let job = pass.job;
    let retired = pass
        .present_pods()
        .filter(|pod| pass.ledger().retired.contains(&pod.uid));
    let taken: HashSet<_> = retired.filter_map(|pod| Replica::named(job, &pod.name)).collect();
    let needy = Replica::all(job).filter(|replica| pass.needs_pod(*replica));
    let (occupied, mut missing): (Vec<_>, Vec<_>) = needy.partition(|replica| taken.contains(replica));
    // While an exit is pending, the job may be about to end, or to restart as a whole.
    missing.retain(|replica| members.first_pending_exit.is_none() && !hosts::delays_creation(pass, members, *replica));
    (missing, occupied.first().copied())
}

/// Returns as many of these replicas' pods as fit in a batch, what those pods need, and whatever else the job lacks. It
/// leaves out the children that an earlier error holds up, and also returns that error.
fn next_batch(
    pass: &Pass,
    members: &Members,
    missing: Vec<Replica>,
    changes: &mut Changes,
) -> (Vec<Child>, Option<Why>) {
    let mut pods = Vec::from_iter(missing.into_iter().map(|replica| Child {
        type_: &pod::TYPE,
        replica: Some(replica),
    }));
    // Pods that are held up must not fill the batch.
    let error_of_pods = filter_after_create_error(pass, &mut pods, changes);
    pods.truncate((members.all.len() * BATCH_GROWTH).clamp(FIRST_BATCH, MAX_BATCH));

    let live = members
        .iter()
        .filter(|member| member.pod.is_live())
        .map(|member| member.replica);
    let replicas = Vec::from_iter(pods.iter().filter_map(|pod| pod.replica).chain(live));
    let mut batch = upkeep::missing(pass, &replicas, MAX_BATCH);
    if !pods.is_empty() {
        batch.extend(upkeep::unwatched(pass));
    }
    batch.extend(pods);
    let error = filter_after_create_error(pass, &mut batch, changes);
    // No watch shows that an unwatched child exists, so it is sent only with a pod. Otherwise every pass would send it.
    if batch.iter().all(|child| child.resource() != Resource::POD) {
        let is_retried = |child: &Child| {
            pass.observed
                .create_errors
                .iter()
                .any(|error| error.resource == child.resource())
        };
        batch.retain(|child| child.type_.is_watched() || is_retried(child));
    }
    (batch, error.or(error_of_pods))
}

/// A job's live pods hold their GPUs, and can do little without the rest, so such a job goes first.
fn position(members: &Members, batch: &[Child]) -> LinePosition {
    let has_live_pods = members.iter().any(|member| member.pod.is_live());
    let new_pods = batch.iter().filter(|child| child.resource() == Resource::POD);
    if has_live_pods && new_pods.count() < MAX_BATCH {
        LinePosition::Front
    } else {
        LinePosition::Back
    }
}

/// Pods of two generations never exist together.
fn old_generation(pass: &Pass) -> Option<Why> {
    let old = pass
        .present_pods()
        .filter(|pod| pod.generation < pass.ledger().pod_generation());
    Some(stopping(old.map(|pod| &pod.name).min()?))
}

/// Nor does a new pod's init container run beside an earlier attempt's program.
fn old_program(pass: &Pass) -> Option<Why> {
    let pod = barrier::unstopped_pod(pass)?;
    Some(match pass.is_retired(pod) {
        true => stopping(&pod.name),
        false => (
            Reason::PodsStopping,
            format!("waiting for the program in pod {} to stop", pod.name),
        ),
    })
}

fn stopping(pod: &str) -> Why {
    (
        Reason::PodsStopping,
        format!("waiting for the old pod {pod} to be deleted"),
    )
}

fn gang_queue(pass: &Pass) -> Option<Why> {
    let gang = gang::of(pass.job).filter(|_| pass.inherited_group().is_none())?;
    let mut objects = gang.object.iter().flat_map(|type_| pass.child_objects(type_.resource));
    let message = (gang.why_queued)(pass.job, objects.find(|object| object.name == pass.job.name))?;
    Some((Reason::Queued, message))
}

fn backoff(pass: &Pass, changes: &mut Changes) -> Option<Why> {
    let Backoff { until, seconds, .. } = pass.running_backoff()?;
    changes.follow_up.timers.push(moment(until));
    let message = format!("the next try is at {}, after a delay of {seconds} s", until.0);
    Some((Reason::BackingOff, message))
}

fn slow_batch(pass: &Pass) -> Option<Why> {
    let message =
        "the API server is slow to create objects in this namespace; an admission webhook may not be answering";
    pass.observed
        .pending_batch?
        .is_slow
        .then(|| (Reason::CreateSlow, message.into()))
}
