//! The rules that a job's name and spec must follow, for every kind.

mod policies;
mod roles;
mod templates;
mod variables;

use crate::json::entries;
use crate::{Diagnostic, Diagnostics, GangKind, Job, MAX_REPLICAS, MAX_ROLES, Settings, size, text};
use serde_json::Value;

/// The longest DNS label, and so the longest name of a Service or a host.
const MAX_NAME: usize = 63;

pub(crate) fn job(job: &Job, spec: &Value, settings: &Settings) -> Vec<Diagnostic> {
    let mut diagnostics = Diagnostics::default();
    if job.roles.len() > MAX_ROLES {
        diagnostics.unbuildable(
            job.roles_path(),
            format!("has {} roles; the limit is {MAX_ROLES}", job.roles.len()),
        );
        return diagnostics.into_vec();
    }
    roles::check(job, spec, &mut diagnostics);
    name(job, &mut diagnostics);
    policy_size(job, spec, &mut diagnostics);
    policies::check(job, spec, &mut diagnostics);
    policies::warn_of_unused_limit(job, spec, settings, &mut diagnostics);
    templates::check(job, settings, &mut diagnostics);
    if job.gang == Some(GangKind::Kai) && job.kind.profile().kai_roles.is_none() && job.trainer_count() > 1 {
        let message = format!(
            "KAI does not know {}s, so it places the pods one by one, and not as a gang",
            job.kind
        );
        diagnostics.warn("spec.schedulerName", message);
    }
    if job.needs_min_available() && job.kai_minimum() > job.total_replicas() {
        let message = "is more than the job's replicas, so KAI would never place them; lower it";
        diagnostics.refuse("spec.runPolicy.schedulingPolicy.minAvailable", message);
    }
    let total: u64 = job.roles.iter().map(|role| u64::from(role.count)).sum();
    if total > MAX_REPLICAS.into() {
        diagnostics.unbuildable(
            job.roles_path(),
            format!("has {total} replicas in all; the limit is {MAX_REPLICAS}"),
        );
    } else if job.name.len() <= MAX_NAME && job.roles.iter().all(|role| role.key.len() <= MAX_NAME) {
        // These checks build each role's environment, which is small only if the job is within the limits above.
        job.framework.validate(job, &mut diagnostics);
        variables::check(job, &mut diagnostics);
    }
    diagnostics.into_vec()
}

fn policy_size(job: &Job, spec: &Value, diagnostics: &mut Diagnostics) {
    let fields = entries(spec).filter(|(field, _)| *field != job.kind.profile().replicas_field);
    let size: usize = fields.map(|(_, value)| size::encoded_bytes(value)).sum();
    if size > size::MAX_POLICY_BYTES {
        diagnostics.refuse(
            "spec",
            format!(
                "has more than the limit of {} KiB outside its replicas",
                size::MAX_POLICY_BYTES >> 10
            ),
        );
    }
}

fn name(job: &Job, diagnostics: &mut Diagnostics) {
    let name = text::quoted(&job.name);
    let path = "metadata.name";
    if job.name.is_empty() {
        return diagnostics.unbuildable(path, "is missing; give the job a name, or a generateName");
    }
    if !text::has_dns_label_syntax(&job.name) || !job.name.starts_with(|c: char| c.is_ascii_lowercase()) {
        let advice = "use only a-z, 0-9 and '-', start with a letter, and end with a letter or digit";
        diagnostics.unbuildable(path, format!("{name} cannot name a Service; {advice}"));
    }
    let children = job
        .roles
        .iter()
        .map(|role| job.replica_name(role, role.count.saturating_sub(1)));
    if let Some(longest) = children
        .max_by_key(String::len)
        .filter(|longest| longest.len() > MAX_NAME)
    {
        let suffix = &longest[job.name.len()..];
        let allowed = MAX_NAME.saturating_sub(suffix.len());
        let reason = format!("with {} added, it must fit in {MAX_NAME}", text::quoted(suffix));
        diagnostics.unbuildable(
            path,
            format!(
                "{name} has {} characters; use at most {allowed}: {reason}",
                job.name.len()
            ),
        );
    }
}

fn not_negative(path: &str, value: &Value, diagnostics: &mut Diagnostics) {
    if value.as_i64().is_some_and(|number| number < 0) {
        diagnostics.refuse(path, format!("is {value}; write 0 or more"));
    }
}

fn quantities(path: &str, map: &Value, diagnostics: &mut Diagnostics) {
    for (resource, value) in entries(map) {
        quantity(&format!("{path}.{resource}"), value, diagnostics);
    }
}

fn quantity(path: &str, value: &Value, diagnostics: &mut Diagnostics) {
    match crate::Quantity::from_json(value) {
        Ok(amount) if amount.is_negative() => diagnostics.refuse(path, format!("is {amount}; write 0 or more")),
        Ok(_) => {}
        Err(error) => diagnostics.unbuildable(path, format!("{} {error}", text::shown(value))),
    }
}
