//! `status.stoppedReplicas`: a success can hide that a worker or an evaluator never finished.

use crate::plan::judge::success;
use crate::plan::sort::members::Member;
use crate::plan::{Members, Pass, ledger};
use crate::replica::Replica;
use tfjob_api::status::State;

/// Names the replicas whose pods clean-up has `deleted` at their work, and those that had no pod at the end.
pub fn report(pass: &mut Pass, members: &Members, deleted: &[&Member]) {
    let job = pass.job;
    if pass.plan.status.state() != Some(State::Succeeded) || pass.plan.status.observed_generation.is_none() {
        return;
    }
    let had_succeeded = pass.observed.status.state() == Some(State::Succeeded);
    let lacks_pod = |replica: &Replica| {
        let is_lost = |member: &Member| member.pod.ending.as_ref().is_some_and(|ending| ending.is_disruption());
        !had_succeeded && !ledger::is_done(pass.ledger(), job, *replica) && members.of(*replica).is_none_or(is_lost)
    };
    let mut unfinished = Vec::from_iter(deleted.iter().map(|member| member.replica));
    unfinished.extend(Replica::all(job).filter(lacks_pod));
    let status = &mut pass.plan.status;
    unfinished.retain(|replica| {
        !replica.role(job).profile.is_server && !ledger::has(&status.stopped_replicas, job, *replica)
    });
    let Some(&first) = unfinished.first() else { return };
    for replica in unfinished {
        ledger::add(&mut status.stopped_replicas, job, replica);
    }
    let count: usize = status.stopped_replicas.values().map(|indices| indices.0.len()).sum();
    let mut pods = job.replica_name(first.role(job), first.index);
    if count > 1 {
        pods += &format!(" and {} more", count - 1);
    }
    let news = if deleted.iter().any(|member| member.replica == first) {
        format!("clean-up stopped pod {pods}, which had not finished")
    } else {
        format!("pod {pods} had not finished, and will not run again")
    };
    status.message = Some(format!("{}; {news}", success::explain(job)));
    // The event of the job's end counts the pods that are deleted with it.
    if had_succeeded {
        pass.announce(true, "StoppedByCleanUp", news);
    }
}
