//! Which children go when a job has ended.

use super::{Pass, Roster, announcements, grace, upkeep};
use crate::child_type::Lifetime;
use crate::observed::Pod;
use crate::time::Moment;
use tfjob_api::CleanPodPolicy;

pub fn after_end(pass: &mut Pass, roster: &Roster, ended: Moment) {
    let policy = &pass.job.policy.clean_pod_policy;
    let is_doomed = |pod: &Pod| match policy {
        Some(CleanPodPolicy::All) => true,
        Some(CleanPodPolicy::Running) => pod.is_live(),
        _ => false,
    };
    let spared = grace::spared(pass, roster, ended);
    let mut any_lives_on = false;
    for pod in pass.present_pods() {
        if is_doomed(pod) && !spared.contains(pod.uid.as_str()) {
            pass.delete_pod(pod);
        } else {
            any_lives_on |= pod.is_live() && !pod.deleting;
        }
    }
    announcements::of_cleanup(pass);
    if !any_lives_on {
        upkeep::release(pass, Lifetime::Pods);
    }
    upkeep::release(pass, Lifetime::Run);
}
