//! What an edit to a running job means for its pods.

use super::ruling::{Response, Ruling};
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use tfjob_api::Outline;

/// A pod that must be replaced, and in which no program runs. It has no work to protect, so that uses no retry.
pub struct Outdated<'a> {
    pub member: Member<'a>,
    /// The rest of a sentence that begins with the pod's name.
    pub because: &'static str,
}

/// Returns the job's size as the ledger keeps it, such as `PS=1,Worker=4`, unless the job never restarts for its size.
pub fn size(job: &Outline) -> Option<String> {
    let counts = job.trainer_roles().map(|role| format!("{}={}", role.name, role.count));
    (!job.restarts_replicas_alone() && job.unbuildable.is_none()).then(|| Vec::from_iter(counts).join(","))
}

/// Every trainer is told how many there are, so a new size takes a restart, unless the framework can follow it.
/// Returns the old size and the new one if that is so.
pub fn resize(pass: &Pass) -> Option<(String, String)> {
    let job = pass.job;
    let (old, new) = (pass.ledger().size.as_ref()?, size(job)?);
    let is_fixed = |entry: &&str| {
        let role = entry.split_once('=').and_then(|(name, _)| job.role(name));
        pass.restarts_as_whole() || role.is_none_or(|role| !job.framework.is_resizable(role))
    };
    let has_changed = old.split(',').filter(is_fixed).ne(new.split(',').filter(is_fixed));
    (has_changed && pass.has_current_pods()).then(|| (old.clone(), new))
}

pub fn outdated<'a>(pass: &Pass, members: &Members<'a>, rulings: &[Ruling]) -> Vec<Outdated<'a>> {
    let is_replaced = |member: &Member| {
        let mut replacements = rulings
            .iter()
            .filter(|ruling| matches!(ruling.response, Response::Replace(_)));
        replacements.any(|ruling| ruling.incident.pod.uid == member.pod.uid)
    };
    let unended = members.iter().filter(|member| member.pod.ending.is_none());
    let outdated = unended.filter_map(|member| {
        Some(Outdated {
            member: *member,
            because: why_outdated(pass, member)?,
        })
    });
    outdated.filter(|outdated| !is_replaced(&outdated.member)).collect()
}

fn why_outdated(pass: &Pass, member: &Member) -> Option<&'static str> {
    let setup = member.pod.setup.as_ref()?;
    let has_chief_succeeded = || {
        pass.job
            .chief()
            .is_some_and(|chief| pass.ledger().count_succeeded(&chief.name) > 0)
    };
    if setup
        .template_hash
        .as_ref()
        .is_some_and(|hash| *hash != member.role.template_summary.hash)
    {
        Some("has not started, and its template has changed")
    } else if has_chief_succeeded() && member.awaited_host(pass.job).is_some() {
        Some("has not started, and the pod that it waits for has finished")
    } else {
        None
    }
}
