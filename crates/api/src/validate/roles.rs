//! Rules on the replica map's keys and counts.

use super::{choice, not_negative};
use crate::{Faults, Job, ReplicaSet, Role, Severity, SuccessPolicy, text};
use serde_json::Value;

pub(super) fn check(job: &Job, spec: &Value, faults: &mut Faults) {
    let profile = job.kind.profile();
    for (position, set) in job.sets.iter().enumerate() {
        let path = job.path(set);
        if let Some(twin) = job.sets[..position].iter().find(|other| other.label == set.label) {
            faults.unbuildable(&path, format!("names the same role as {}; keep one", text::quoted(&twin.key)));
        }
        if !profile.roles.contains(&set.role) {
            unknown_role(job, set, faults);
        }
        not_negative(&format!("{path}.replicas"), &spec[profile.replicas_field][&set.key]["replicas"], faults);
        if set.role.is_chief() && set.count > 1 {
            let message = format!("is {}; a job has one {}, so write 1 and make the rest workers", set.count, set.role);
            faults.refuse(format!("{path}.replicas"), message);
        }
        choice(&format!("{path}.restartPolicy"), Some(&set.restart_policy), Severity::Unbuildable, faults);
    }
    if profile.roles.contains(&Role::Chief) && job.set(&Role::Chief).is_some() && job.set(&Role::Master).is_some() {
        faults.refuse(job.sets_path(), "has both Chief and Master, which are the same role; keep Chief");
    }
    if job.deciding_set().is_none() {
        let deciding = profile.roles.iter().filter(|role| role.is_chief() || **role == Role::Worker);
        let deciding = text::alternatives(&deciding.map(Role::as_str).collect::<Vec<_>>());
        faults.unbuildable(job.sets_path(), format!("has no {deciding} replica, so the job could never end; add one"));
    }
    if let Some(chief) = job.chief().filter(|_| job.success_policy == Some(SuccessPolicy::AllWorkers)) {
        faults.warn("spec.successPolicy", format!("AllWorkers has no effect, because the {} decides", chief.role));
    }
}

fn unknown_role(job: &Job, set: &ReplicaSet, faults: &mut Faults) {
    let profile = job.kind.profile();
    let (path, key) = (job.path(set), text::quoted(&set.key));
    let known: Vec<_> = profile.roles.iter().map(Role::as_str).collect();
    if !text::is_dns_word(&set.label) {
        faults.unbuildable(path, format!("{key} cannot be part of a pod's name; use only letters, digits and '-'"));
    } else if let Some(meant) = text::closest(&set.key, known.iter().copied().filter(|name| name.len() >= 5)) {
        faults.refuse(path, format!("{key} is not a role; did you mean {meant}?"));
    } else if profile.allows_helpers {
        faults.warn(path, format!("{key} is not {}, so it runs as a helper", text::alternatives(&known)));
    } else {
        faults.refuse(path, format!("{key} is not a role of a {}; write {}", job.kind, text::alternatives(&known)));
    }
}
