//! What an edit to a running job does to its pods.

use crate::plan::judge::success;
use crate::plan::record::retries;
use crate::plan::report::waiting;
use crate::plan::sort::members::Member;
use crate::plan::{Members, Pass, Retry, ledger};

pub fn follow(pass: &mut Pass, members: &Members) {
    if !pass.job.keeps_replicas_apart() {
        follow_size(pass);
    }
    for member in &members.all {
        if member.pod.ending.is_some() || ledger::is_retired(pass.ledger(), member.pod) {
            continue;
        }
        if let Some(why) = why_outdated(pass, member) {
            ledger::retire(pass, member.replica, member.pod);
            pass.announce(
                false,
                "PodOutdated",
                format!("Pod {} has not started, and {why}.", member.pod.name),
            );
        }
    }
}

/// Every trainer is told how many there are, so a new size takes a restart, unless the framework can follow it.
fn follow_size(pass: &mut Pass) {
    let job = pass.job;
    let sizes = Vec::from_iter(job.trainer_roles().map(|role| format!("{}={}", role.name, role.count)));
    let size = sizes.join(",");
    let Some(old) = pass.plan.status.ledger.size.replace(size.clone()) else {
        return;
    };
    let is_fixed = |entry: &&str| {
        let role = entry.split_once('=').and_then(|(role, _)| job.role(role));
        pass.restarts_as_whole() || role.is_none_or(|role| !job.framework.is_resizable(role))
    };
    let has_changed = old.split(',').filter(is_fixed).ne(size.split(',').filter(is_fixed));
    if has_changed && ledger::has_attempt_begun(pass) {
        ledger::begin_attempt(pass);
        retries::count(pass, Retry::Disruption, 1);
        pass.plan.replaces_pods = true;
        // Or else an old failure would be given as the cause of this restart.
        pass.plan.status.last_failure = None;
        pass.announce(
            false,
            "Resized",
            format!("The job restarts, to go from {old} to {size}."),
        );
    }
}

/// A pod that has never started has no work to protect, so it is replaced for free.
fn why_outdated(pass: &Pass, member: &Member) -> Option<&'static str> {
    let setup = member.pod.setup.as_ref()?;
    let wanted = member.replica.role(pass.job).template_summary.hash.as_str();
    if setup.template_hash.as_ref().is_some_and(|hash| hash != wanted) {
        Some("its template has changed")
    } else if success::has_chief_succeeded(pass) && waiting::awaited_host(pass.job, member).is_some() {
        Some("the pod that it waits for has finished")
    } else {
        None
    }
}
