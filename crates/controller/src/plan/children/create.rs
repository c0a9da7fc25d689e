//! Which missing children to create now.

use crate::children::{Child, pod};
use crate::gang;
use crate::plan::children::create_errors;
use crate::plan::children::enqueue;
use crate::plan::children::groups;
use crate::plan::children::hosts;
use crate::plan::children::upkeep;
use crate::plan::judge::gangs;
use crate::plan::record::backoff;
use crate::plan::{Members, Pass, Reason, Why, ledger};
use crate::replica::Replica;
use crate::resource::Resource;
use std::collections::HashSet;

/// A slow start: a job whose pods are refused costs a few requests, and a sound one reaches full speed in three passes.
const FIRST_BATCH: usize = 8;
const BATCH_GROWTH: usize = 3;
/// After this many pods, a job lets the others in its namespace have a turn.
const MAX_BATCH: usize = 256;

/// Where a launch joins its namespace's line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LinePosition {
    #[default]
    Back,
    /// The job's other pods hold their GPUs, and can do little without these.
    Front,
}

/// Creates what is missing and may be created. Returns what stands in the way of the rest.
pub fn start_missing(pass: &mut Pass, members: &Members) -> Option<Why> {
    let (mut batch, blocked) = missing_pods(pass, members);
    let mut barrier = barrier(pass, !batch.is_empty() || blocked.is_some());
    if barrier.is_none() && !batch.is_empty() {
        barrier = guide(pass);
    }
    if barrier.is_some() {
        batch.clear();
    }
    let (allowed, create_error) = next_children(pass, members, batch);
    pass.plan.position = place(members, &allowed);
    let mut slowness = None;
    match pass.observed.pending_batch {
        None => pass.plan.creations.extend(allowed),
        Some(pending_batch) if pending_batch.is_slow => {
            let message =
                "the API server is slow to create objects in this namespace; an admission webhook may not be answering";
            slowness = Some((Reason::CreateSlow, message.into()));
        }
        Some(_) => {}
    }
    create_error
        .or(barrier)
        .or(slowness)
        .or(blocked.map(|replica| stopping(&replica.name(pass.job))))
}

/// The next batch of these replicas' pods, what those need, and what the job lacks besides, less what refusals hold up.
fn next_children(pass: &mut Pass, members: &Members, missing: Vec<Replica>) -> (Vec<Child>, Option<Why>) {
    let mut pods = Vec::from_iter(missing.into_iter().map(|replica| Child {
        type_: &pod::TYPE,
        replica: Some(replica),
    }));
    // Pods that are held up must not fill the batch.
    let error_of_pods = create_errors::filter_after_create_error(pass, &mut pods);
    pods.truncate((members.all.len() * BATCH_GROWTH).clamp(FIRST_BATCH, MAX_BATCH));

    let live = members
        .all
        .iter()
        .filter(|member| member.pod.is_live())
        .map(|member| member.replica);
    let mut wanted = upkeep::missing(
        pass,
        &Vec::from_iter(pods.iter().filter_map(|pod| pod.replica).chain(live)),
        MAX_BATCH,
    );
    if !pods.is_empty() {
        wanted.extend(upkeep::unwatched(pass));
    }
    wanted.extend(pods);
    let create_error = create_errors::filter_after_create_error(pass, &mut wanted);
    // No watch shows that such a child exists, so every pass would send it again.
    if !wanted.iter().any(|child| child.resource() == Resource::POD) {
        let is_retried = |child: &Child| {
            pass.observed
                .create_errors
                .iter()
                .any(|create_error| create_error.resource == child.resource())
        };
        wanted.retain(|child| child.type_.is_watched() || is_retried(child));
    }
    (wanted, create_error.or(error_of_pods))
}

fn place(members: &Members, children: &[Child]) -> LinePosition {
    let has_live_pods = members.all.iter().any(|member| member.pod.is_live());
    let new_pods = children.iter().filter(|child| child.resource() == Resource::POD);
    if has_live_pods && new_pods.count() < MAX_BATCH {
        LinePosition::Front
    } else {
        LinePosition::Back
    }
}

pub fn is_obsolete(pass: &Pass) -> bool {
    pass.is_finished()
        || pass
            .observed
            .pending_batch
            .is_some_and(|pending_batch| pending_batch.attempt != pass.ledger().attempt)
}

/// What keeps every pod from being created.
fn barrier(pass: &Pass, needs_pods: bool) -> Option<Why> {
    let old = pass.present_pods().filter(|pod| pod.attempt < pass.ledger().attempt);
    if let Some(name) = old.map(|pod| &pod.name).min() {
        return Some(stopping(name));
    }
    if !needs_pods {
        return None;
    }
    if let Some(gang) = gang::of(pass.job).filter(|_| groups::inherited(pass).is_none()) {
        let mut objects = gang.object.iter().flat_map(|type_| pass.child_objects(type_.resource));
        if let Some(message) = (gang.why_queued)(pass.job, objects.find(|object| object.name == pass.job.name)) {
            return Some((Reason::Queued, message));
        }
    }
    backoff::pending(pass).map(|message| (Reason::BackingOff, message))
}

/// Gathers what new pods must carry. Returns why that cannot be done yet.
fn guide(pass: &mut Pass) -> Option<Why> {
    pass.plan.additions.avoided_nodes = pass.plan.status.avoided_nodes.clone();
    let why = enqueue::guide(pass).or_else(|| gangs::guide(pass));
    groups::guide(pass);
    why
}

fn stopping(pod: &str) -> Why {
    (Reason::PodsStopping, format!("waiting for the old pod {pod} to go"))
}

/// The replicas that need a pod and can have one, and the first whose name a stopping pod still holds.
fn missing_pods(pass: &Pass, members: &Members) -> (Vec<Replica>, Option<Replica>) {
    let job = pass.job;
    let ledger = pass.ledger();
    let retired = pass.present_pods().filter(|pod| ledger.retired.contains(&pod.uid));
    let taken: HashSet<_> = retired.filter_map(|pod| Replica::named(job, &pod.name)).collect();
    // A replica that was seen has a pod, or else a loss that has yet to be judged.
    let needs_pod =
        |replica: &Replica| !ledger::has(&ledger.seen, job, *replica) && !ledger::is_done(ledger, job, *replica);
    let (blocked, mut missing): (Vec<_>, Vec<_>) = Replica::all(job)
        .filter(needs_pod)
        .partition(|replica| taken.contains(replica));
    // While an exit is open the job may be about to end, or to restart as a whole.
    if members.first_pending_exit.is_some() {
        missing.clear();
    }
    missing.retain(|replica| !hosts::holds_back(pass, members, *replica));
    (missing, blocked.first().copied())
}
