//! When to ask whether the kubelet caused an exit that looks like the program's own.

use crate::plan::Question;
use crate::plan::{Action, Members, Pass, Reason, Why};
use crate::time::REPORTING_SECONDS;

const RETRY_SECONDS: i64 = 10;

pub fn ask(pass: &mut Pass, members: &Members) {
    for member in members
        .all
        .iter()
        .filter(|member| member.is_exit_pending && !member.is_unconfirmed)
    {
        let Some(exit_check) = &member.pod.exit_check else {
            continue;
        };
        let due = match &exit_check.failure {
            Some((failed, _)) => failed + RETRY_SECONDS,
            // The kubelet sends its events in the background.
            None => member.pod.first_seen().exit.unwrap_or(pass.now) + REPORTING_SECONDS,
        };
        if pass.has_reached(due) {
            pass.plan.actions.push(Action::Ask(Question::CheckExit {
                pod_uid: member.pod.uid.clone(),
            }));
        }
    }
}

pub fn explain_wait(members: &Members) -> Option<Why> {
    members
        .all
        .iter()
        .filter(|member| member.is_exit_pending)
        .find_map(|member| {
            let (_, error) = member.pod.exit_check.as_ref()?.failure.as_ref()?;
            let pod = &member.pod.name;
            let message =
                format!("pod {pod} exited with 0, but its events, which would show a kill, cannot be read: {error}");
            Some((Reason::ExitUnverified, message))
        })
}
