//! What particular gang schedulers need of the plan, beyond their descriptors.

use crate::gang::{volcano, yunikorn};
use crate::observe::Phase;
use crate::plan::children::groups;
use crate::plan::sort::members::Member;
use crate::plan::{Members, Pass, Reason, Why, ledger, lookups};
use crate::replica::Replica;
use tfjob_api::{GangKind, Quantity};

/// Tells YuniKorn's placeholders what RuntimeClasses add to the pods. Returns why that cannot be done yet.
pub fn guide(pass: &mut Pass) -> Option<Why> {
    if pass.job.gang != Some(GangKind::YuniKorn) {
        return None;
    }
    let mut why = None;
    for role in &pass.job.roles {
        let Some(class) = role.template_summary.runtime_class.as_deref() else {
            continue;
        };
        // If the class cannot be read, it may well add nothing.
        match lookups::read(pass, yunikorn::RUNTIME_CLASS, Some(class.into())) {
            Ok(Some(class)) => {
                let amounts = class["overhead"]["podFixed"].as_object().into_iter().flatten();
                let read = |(name, amount): (&String, _)| Some((name.clone(), Quantity::from_json(amount).ok()?));
                pass.plan
                    .additions
                    .overheads
                    .insert(role.label.clone(), amounts.filter_map(read).collect());
            }
            Ok(None) => why = Some((Reason::Starting, "waiting for its pods to start".into())),
            Err(_) => {}
        }
    }
    why
}

/// When the scheduler will never place the pods that the job lacks, all of its pods start again. That costs nothing
/// more than the loss that led to it.
pub fn restart_if_stuck(pass: &mut Pass, members: &Members) {
    let why = match pass.job.gang {
        Some(GangKind::Kai) if is_too_small_for_kai(pass, members) => {
            // Those that have finished must run again too.
            pass.plan.status.ledger.succeeded.clear();
            "KAI places no pod of a gang that some have left by finishing"
        }
        Some(GangKind::Volcano) if is_back_in_volcanos_queue(pass, members) => {
            "Volcano has put its PodGroup back in the queue, where its own pods would take up the room that it waits for"
        }
        _ => return,
    };
    ledger::begin_attempt(pass);
    pass.plan.replaces_pods = true;
    pass.announce(
        false,
        "GangRestarted",
        format!("All of the job's pods start again, because {why}."),
    );
}

fn current<'r, 'a>(pass: &'r Pass, members: &'r Members<'a>) -> impl Iterator<Item = &'r Member<'a>> {
    let members = members.all.iter();
    members.filter(|member| !ledger::is_retired(pass.ledger(), member.pod))
}

fn lacks_pod(pass: &Pass, replica: Replica) -> bool {
    let ledger = pass.ledger();
    !ledger::has(&ledger.seen, pass.job, replica) && !ledger::is_done(ledger, pass.job, replica)
}

/// A helper that is left pending is not worth the trainers' work.
fn is_too_small_for_kai(pass: &Pass, members: &Members) -> bool {
    let (job, ledger) = (pass.job, pass.ledger());
    let unfinished = Replica::all(job).filter(|replica| !ledger::is_done(ledger, job, *replica));
    if unfinished.count() >= job.kai_minimum().min(job.total_replicas()) as usize
        || job.kind.profile().kai_roles.is_none()
    {
        return false;
    }
    // KAI binds a new gang's pods one after another, so only a later replacement is stuck for having no node.
    let finished = current(pass, members).filter(|member| ledger::is_done(ledger, job, member.replica));
    let gang_created = finished.map(|member| member.pod.created).min();
    let replaced = pass.plan.status.last_failure.as_ref().map(|failure| &failure.pod);
    let is_unplaced = |member: &Member| {
        member.replica.role(job).profile.is_trainer
            && member.pod.node.is_none()
            && replaced == Some(&member.pod.name)
            && gang_created.is_some_and(|created| created < member.pod.created)
    };
    ledger::unfinished_trainers(ledger, job).any(|replica| lacks_pod(pass, replica))
        || current(pass, members).any(is_unplaced)
}

/// Volcano does that to a group that loses a pod while none runs. It then wants room for the whole gang once more.
fn is_back_in_volcanos_queue(pass: &Pass, members: &Members) -> bool {
    let mut groups = pass.child_objects(volcano::POD_GROUP);
    groups.any(|group| group.name == pass.job.name && volcano::is_pending(group))
        && groups::inherited(pass).is_none()
        && current(pass, members).any(|member| member.pod.is_live() && member.pod.node.is_some())
        && current(pass, members).all(|member| member.pod.phase != Phase::Running)
        && pass.observed.pending_batch.is_none()
        && Replica::all(pass.job).any(|replica| lacks_pod(pass, replica))
}
