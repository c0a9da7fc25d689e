//! Stops the pods that outlive their job once a container of theirs has crashed.
//!
//! The kubelet knows nothing of the job's end, and would go on restarting that container.

use crate::observe::Pod;
use crate::plan::judge::incident;
use crate::plan::record::results;
use crate::plan::sort::members::Member;
use crate::plan::{Action, Members, Pass, ledger};
use std::collections::HashSet;

pub fn members(pass: &mut Pass, members: &[&Member]) {
    for member in members {
        // A crash that was counted before the end would also be followed by a restart.
        if awaits_restart(member.pod) {
            pass.plan.status.ledger.charged.remove(&member.pod.uid);
        }
        if let Some(crash) = incident::new_restarts(pass, member) {
            if !ledger::is_done(pass.ledger(), pass.job, member.replica) {
                results::late_failure(pass, &crash);
            }
            halt(pass, member.pod);
        }
    }
}

/// These pods stand for no replica any more, as when the job was scaled down just as it ended.
pub fn surplus_pods(pass: &mut Pass, members: &Members, is_kept: impl Fn(&Pod) -> bool) {
    let member_uids = HashSet::<_>::from_iter(members.all.iter().map(|member| &member.pod.uid));
    for pod in pass.present_pods().filter(|pod| !member_uids.contains(&pod.uid)) {
        if is_kept(pod) && awaits_restart(pod) {
            halt(pass, pod);
        }
    }
}

fn awaits_restart(pod: &Pod) -> bool {
    pod.restarts.is_some() && pod.running_since().is_none()
}

fn halt(pass: &mut Pass, pod: &Pod) {
    if pod.is_live() && !pod.deleting && !pod.is_halted {
        pass.plan.actions.push(Action::Halt {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
        });
    }
}
