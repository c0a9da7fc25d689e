//! Rules on the replica map's keys and counts.

use super::not_negative;
use crate::spec::choices::check_choice;
use crate::{Diagnostics, Job, RestartPolicy, Role, RoleProfile, Severity, SuccessPolicy, text};
use serde_json::Value;

pub(super) fn check(job: &Job, spec: &Value, diagnostics: &mut Diagnostics) {
    let profile = job.kind.profile();
    for (position, role) in job.roles.iter().enumerate() {
        let path = job.path(role);
        if let Some(earlier) = job.roles[..position].iter().find(|other| other.label == role.label) {
            diagnostics.unbuildable(
                &path,
                format!("names the same role as {}; keep one", text::quoted(&earlier.key)),
            );
        }
        if role.profile.is_helper {
            unknown_role(job, role, diagnostics);
        }
        not_negative(
            &format!("{path}.replicas"),
            &spec[profile.replicas_field][&role.key]["replicas"],
            diagnostics,
        );
        if role.profile.is_single && role.count > 1 {
            let message = format!(
                "is {}; a job has one {}, so write 1 and make the rest workers",
                role.count, role.name
            );
            diagnostics.refuse(format!("{path}.replicas"), message);
        }
        check_choice(
            &format!("{path}.restartPolicy"),
            Some(&role.restart_policy),
            Severity::Unbuildable,
            diagnostics,
        );
    }
    if let [first, .., last] = Vec::from_iter(
        job.roles
            .iter()
            .filter(|role| role.profile.is_chief)
            .map(|role| &role.name),
    )[..]
        && first != last
    {
        diagnostics.refuse(
            job.roles_path(),
            format!("has both {first} and {last}, which are the same role; keep {first}"),
        );
    }
    let has_replicas = |role: &RoleProfile| job.role(role.name).is_some_and(|role| role.count > 0);
    if let Some(missing) = profile
        .roles
        .iter()
        .find(|role| role.is_required && !has_replicas(role))
    {
        let message = format!(
            "has no {} replica, which every {} needs; add one",
            missing.name, job.kind
        );
        diagnostics.unbuildable(job.roles_path(), message);
    } else if job.deciding_role().is_none() {
        let deciding = profile.roles.iter().filter(|role| role.is_chief || role.is_worker);
        let deciding = text::alternatives(&Vec::from_iter(deciding.map(|role| role.name)));
        diagnostics.unbuildable(
            job.roles_path(),
            format!("has no {deciding} replica, so the job could never end; add one"),
        );
    }
    if let Some(chief) = job.chief()
        && job.success_policy == Some(SuccessPolicy::AllWorkers)
    {
        let advice = "to wait for the workers too, write ChiefAndWorkers";
        diagnostics.warn(
            "spec.successPolicy",
            format!("AllWorkers has no effect, because the {} decides; {advice}", chief.name),
        );
    }
    for role in job
        .deciding_roles()
        .filter(|role| role.restart_policy == RestartPolicy::Always)
    {
        let message =
            "is Always, so the replica restarts after every exit, and the job can never succeed; write OnFailure";
        diagnostics.warn(job.path(role) + ".restartPolicy", message);
    }
}

fn unknown_role(job: &Job, role: &Role, diagnostics: &mut Diagnostics) {
    let profile = job.kind.profile();
    let path = job.path(role);
    let key = text::quoted(&role.key);
    let known: Vec<_> = profile.roles.iter().map(|role| role.name).collect();
    if !text::has_dns_label_syntax(&role.label) {
        diagnostics.unbuildable(
            path,
            format!("{key} cannot be part of a pod's name; use only letters, digits and '-'"),
        );
    } else if let Some(meant) = text::closest(&role.key, known.iter().copied().filter(|name| name.len() >= 5)) {
        diagnostics.refuse(path, format!("{key} is not a role; did you mean {meant}?"));
    } else if profile.allows_helpers {
        diagnostics.warn(
            path,
            format!("{key} is not {}, so it runs as a helper", text::alternatives(&known)),
        );
    } else {
        diagnostics.refuse(
            path,
            format!(
                "{key} is not a role of a {}; write {}",
                job.kind,
                text::alternatives(&known)
            ),
        );
    }
}
