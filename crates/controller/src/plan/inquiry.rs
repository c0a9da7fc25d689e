//! When to ask whether the kubelet caused an exit that looks like the program's own.

use super::{Action, Pass, Reason, Roster, Why};
use crate::time::REPORTING_SECONDS;

const RETRY_SECONDS: i64 = 10;

pub fn ask(pass: &mut Pass, roster: &Roster) {
    for member in roster
        .members
        .iter()
        .filter(|member| member.is_open && !member.is_unconfirmed)
    {
        let Some(inquiry) = &member.pod.inquiry else { continue };
        let due = match &inquiry.failure {
            Some((failed, _)) => failed + RETRY_SECONDS,
            // The kubelet sends its events in the background.
            None => member.pod.noticed().exit.unwrap_or(pass.now) + REPORTING_SECONDS,
        };
        if pass.has_reached(due) {
            pass.plan.actions.push(Action::Inquire {
                pod_uid: member.pod.uid.clone(),
            });
        }
    }
}

pub fn explain_wait(roster: &Roster) -> Option<Why> {
    roster
        .members
        .iter()
        .filter(|member| member.is_open)
        .find_map(|member| {
            let (_, error) = member.pod.inquiry.as_ref()?.failure.as_ref()?;
            let pod = &member.pod.name;
            let message =
                format!("pod {pod} exited with 0, but its events, which would show a kill, cannot be read: {error}");
            Some((Reason::ExitUnverified, message))
        })
}
