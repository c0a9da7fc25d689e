//! Rules on the replica map's keys and counts.

use super::{choice, not_negative};
use crate::{Faults, Job, ReplicaSet, RestartPolicy, RoleProfile, Severity, SuccessPolicy, text};
use serde_json::Value;

pub(super) fn check(job: &Job, spec: &Value, faults: &mut Faults) {
    let profile = job.kind.profile();
    for (position, set) in job.sets.iter().enumerate() {
        let path = job.path(set);
        if let Some(twin) = job.sets[..position].iter().find(|other| other.label == set.label) {
            faults.unbuildable(
                &path,
                format!("names the same role as {}; keep one", text::quoted(&twin.key)),
            );
        }
        if set.profile.is_helper {
            unknown_role(job, set, faults);
        }
        not_negative(
            &format!("{path}.replicas"),
            &spec[profile.replicas_field][&set.key]["replicas"],
            faults,
        );
        if set.profile.is_single && set.count > 1 {
            let message = format!(
                "is {}; a job has one {}, so write 1 and make the rest workers",
                set.count, set.name
            );
            faults.refuse(format!("{path}.replicas"), message);
        }
        choice(
            &format!("{path}.restartPolicy"),
            Some(&set.restart_policy),
            Severity::Unbuildable,
            faults,
        );
    }
    if let [first, .., last] =
        Vec::from_iter(job.sets.iter().filter(|set| set.profile.is_chief).map(|set| &set.name))[..]
        && first != last
    {
        faults.refuse(
            job.sets_path(),
            format!("has both {first} and {last}, which are the same role; keep {first}"),
        );
    }
    let has_replicas = |role: &RoleProfile| job.set_named(role.name).is_some_and(|set| set.count > 0);
    if let Some(missing) = profile
        .roles
        .iter()
        .find(|role| role.is_required && !has_replicas(role))
    {
        let message = format!(
            "has no {} replica, which every {} needs; add one",
            missing.name, job.kind
        );
        faults.unbuildable(job.sets_path(), message);
    } else if job.deciding_set().is_none() {
        let deciding = profile.roles.iter().filter(|role| role.is_chief || role.is_worker);
        let deciding = text::alternatives(&Vec::from_iter(deciding.map(|role| role.name)));
        faults.unbuildable(
            job.sets_path(),
            format!("has no {deciding} replica, so the job could never end; add one"),
        );
    }
    if let Some(chief) = job.chief()
        && job.success_policy == Some(SuccessPolicy::AllWorkers)
    {
        let advice = "to wait for the workers too, write ChiefAndWorkers";
        faults.warn(
            "spec.successPolicy",
            format!("AllWorkers has no effect, because the {} decides; {advice}", chief.name),
        );
    }
    for set in job
        .deciding_sets()
        .filter(|set| set.restart_policy == RestartPolicy::Always)
    {
        let message = "is Always, so no exit is a result, and the job cannot succeed; write OnFailure";
        faults.warn(job.path(set) + ".restartPolicy", message);
    }
}

fn unknown_role(job: &Job, set: &ReplicaSet, faults: &mut Faults) {
    let profile = job.kind.profile();
    let path = job.path(set);
    let key = text::quoted(&set.key);
    let known: Vec<_> = profile.roles.iter().map(|role| role.name).collect();
    if !text::is_dns_word(&set.label) {
        faults.unbuildable(
            path,
            format!("{key} cannot be part of a pod's name; use only letters, digits and '-'"),
        );
    } else if let Some(meant) = text::closest(&set.key, known.iter().copied().filter(|name| name.len() >= 5)) {
        faults.refuse(path, format!("{key} is not a role; did you mean {meant}?"));
    } else if profile.allows_helpers {
        faults.warn(
            path,
            format!("{key} is not {}, so it runs as a helper", text::alternatives(&known)),
        );
    } else {
        faults.refuse(
            path,
            format!(
                "{key} is not a role of a {}; write {}",
                job.kind,
                text::alternatives(&known)
            ),
        );
    }
}
