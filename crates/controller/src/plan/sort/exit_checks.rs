//! Decides when to ask whether the kubelet caused an exit that looks like the program's own.

use super::members::{Member, Members};
use crate::plan::action::Question;
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::Pass;
use crate::time::REPORTING_SECONDS;

const RETRY_SECONDS: i64 = 10;

pub fn ask(pass: &Pass, members: &Members) -> FollowUp {
    let pending = members.iter().filter(|member| member.is_exit_pending);
    pending.filter_map(|member| ask_about(pass, member)).collect()
}

fn ask_about(pass: &Pass, member: &Member) -> Option<FollowUp> {
    if member.unconfirmed_until.is_some() {
        return Some(FollowUp::waking_at(member.unconfirmed_until));
    }
    let check = member
        .pod
        .exit_check
        .as_ref()
        .filter(|_| !pass.was_ended_by_kubeflow())?;
    let due = match &check.failure {
        Some((failed, _)) => failed + RETRY_SECONDS,
        // The kubelet sends its events in the background, so they may arrive after the exit.
        None => member.pod.first_seen().exit.unwrap_or(pass.now) + REPORTING_SECONDS,
    };
    let pod_uid = member.pod.uid.clone();
    Some(FollowUp::asking_at(due, pass.now, Question::CheckExit { pod_uid }))
}
