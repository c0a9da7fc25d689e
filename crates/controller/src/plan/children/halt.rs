//! Stops a pod that outlives its job, once a container of it has crashed.
//!
//! The kubelet knows nothing of the job's end, and would go on restarting that container.

use super::changes::Changes;
use crate::observe::Pod;
use crate::plan::action::Action;
use crate::plan::judge::incident::{self, Incident};
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use std::collections::HashSet;

/// Halts the kept pods that have crashed, and returns those crashes.
pub fn crashed_members<'a>(pass: &Pass, kept: &[&Member<'a>], changes: &mut Changes) -> Vec<Incident<'a>> {
    let crash = |member: &&Member<'a>| match awaits_restart(member.pod) {
        // Even a crash that was counted before the job's end is about to be followed by a restart.
        true => incident::restarts_after(0, member),
        false => incident::new_restarts(pass, member),
    };
    let crashes = Vec::from_iter(kept.iter().filter_map(crash));
    crashes.iter().for_each(|crash| halt(crash.pod, changes));
    crashes
}

/// A surplus pod stands for no replica any more, as when the job was scaled down just as it ended.
pub fn crashed_surplus_pods(pass: &Pass, members: &Members, is_kept: impl Fn(&Pod) -> bool, changes: &mut Changes) {
    let member_uids = HashSet::<_>::from_iter(members.iter().map(|member| &member.pod.uid));
    for pod in pass.present_pods().filter(|pod| !member_uids.contains(&pod.uid)) {
        if is_kept(pod) && awaits_restart(pod) {
            halt(pod, changes);
        }
    }
}

pub fn awaits_restart(pod: &Pod) -> bool {
    pod.restarts.is_some() && pod.running_since().is_none()
}

fn halt(pod: &Pod, changes: &mut Changes) {
    if pod.is_live() && !pod.deleting && !pod.is_halted {
        changes.actions.push(Action::Halt {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
        });
    }
}
