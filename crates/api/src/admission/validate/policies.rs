//! Rules on the run policy and the success policy.

use super::{not_negative, quantities};
use crate::json::entries;
use crate::spec::choices::{check_choice, refuse_unknown};
use crate::{
    Diagnostics, ExitCodeOperator, FailureAction, FlatRunPolicy, Job, PodFailureRule, RunPolicy, Settings,
    Severity::Refused, text,
};
use serde_json::Value;

/// A batch/v1 Job has the same limit.
const MAX_FAILURE_RULES: usize = 20;

pub(super) fn check(job: &Job, spec: &Value, diagnostics: &mut Diagnostics) {
    let policy = &job.policy;
    let written = &spec["runPolicy"];
    let is_nested = written["cleanPodPolicy"]
        .as_str()
        .is_some_and(|value| !value.is_empty());
    let clean_path = if is_nested {
        "spec.runPolicy.cleanPodPolicy"
    } else {
        "spec.cleanPodPolicy"
    };
    check_choice(clean_path, policy.clean_pod_policy.as_ref(), Refused, diagnostics);
    check_choice("spec.successPolicy", job.success_policy.as_ref(), Refused, diagnostics);
    refuse_unknown("spec.runPolicy.restartScope", &policy.restart_scope, diagnostics);
    refuse_unknown("spec.runPolicy.services", &policy.services, diagnostics);

    for field in FlatRunPolicy::FIELDS {
        not_negative(&format!("spec.{field}"), &spec[field], diagnostics);
    }
    for (path, map) in [
        ("spec.runPolicy", written),
        ("spec.runPolicy.schedulingPolicy", &written["schedulingPolicy"]),
    ] {
        for (field, value) in entries(map) {
            not_negative(&format!("{path}.{field}"), value, diagnostics);
        }
    }
    quantities(
        "spec.runPolicy.schedulingPolicy.minResources",
        &written["schedulingPolicy"]["minResources"],
        diagnostics,
    );

    if job.policy.stall_timeout_seconds == Some(0) {
        diagnostics.refuse(
            "spec.runPolicy.stallTimeoutSeconds",
            "is 0; write the longest silence that is healthy, or leave it out",
        );
    }

    let profile = job.kind.profile();
    let managers = [profile.manager, RunPolicy::MULTIKUEUE];
    if let Some(manager) = policy
        .managed_by
        .as_deref()
        .filter(|manager| !managers.contains(manager) && !profile.is_own_manager(manager))
    {
        let message = format!(
            "is {}; write {}, or leave it out",
            text::quoted(manager),
            text::alternatives(&managers)
        );
        diagnostics.refuse("spec.runPolicy.managedBy", message);
    }

    let path = "spec.runPolicy.podFailurePolicy.rules";
    let rules = policy.failure_rules();
    if rules.len() > MAX_FAILURE_RULES {
        return diagnostics.refuse(
            path,
            format!("has {} rules; the limit is {MAX_FAILURE_RULES}", rules.len()),
        );
    }
    for (position, rule) in rules.iter().enumerate() {
        failure_rule(job, &format!("{path}[{position}]"), rule, diagnostics);
    }
}

pub(super) fn warn_of_unused_limit(job: &Job, spec: &Value, settings: &Settings, diagnostics: &mut Diagnostics) {
    let places = [
        ("spec.runPolicy.backoffLimit", &spec["runPolicy"]),
        ("spec.backoffLimit", spec),
    ];
    let Some((path, limit)) = places
        .iter()
        .find_map(|(path, owner)| Some((path, owner["backoffLimit"].as_i64()?)))
    else {
        return;
    };
    let is_admins = settings.default_run_policy.backoff_limit.map(i64::from) == Some(limit);
    let has_counting_rule = job
        .policy
        .failure_rules()
        .iter()
        .any(|rule| rule.action == FailureAction::Count);
    // Hosts only idle, so an error in the training program never fails their pods.
    let mut programs = job.roles.iter().filter(|role| role.count > 0 && !role.profile.is_host);
    let roles = Vec::from_iter(programs.clone().map(|role| role.name.to_string()));
    if !roles.is_empty()
        && limit > 0
        && !is_admins
        && !has_counting_rule
        && programs.all(|role| job.never_retries(role))
    {
        let advice = format!(
            "to retry, set the restartPolicy of {} to OnFailure",
            roles.join(" and ")
        );
        diagnostics.warn(
            path,
            format!("is {limit}, but restartPolicy Never allows no retry; {advice}"),
        );
    }
}

fn failure_rule(job: &Job, path: &str, rule: &PodFailureRule, diagnostics: &mut Diagnostics) {
    check_choice(&format!("{path}.action"), Some(&rule.action), Refused, diagnostics);
    if rule.on_exit_codes.is_some() != rule.on_pod_conditions.is_empty() {
        diagnostics.refuse(path, "needs exactly one of onExitCodes and onPodConditions");
    }
    for (position, condition) in rule.on_pod_conditions.iter().enumerate() {
        let path = format!("{path}.onPodConditions[{position}]");
        if condition.type_.is_empty() {
            diagnostics.refuse(
                format!("{path}.type"),
                "is empty; write a condition's type, such as DisruptionTarget",
            );
        }
        if let Some(status) = condition
            .status
            .as_deref()
            .filter(|s| !["True", "False", "Unknown"].contains(s))
        {
            let message = format!(r#"is {}; write "True", "False" or "Unknown""#, text::quoted(status));
            diagnostics.refuse(format!("{path}.status"), message);
        }
    }
    let Some(codes) = &rule.on_exit_codes else { return };
    let path = format!("{path}.onExitCodes");
    check_choice(&format!("{path}.operator"), Some(&codes.operator), Refused, diagnostics);
    let least = i32::from(codes.operator == ExitCodeOperator::In);
    if codes.values.is_empty() {
        diagnostics.refuse(format!("{path}.values"), "is empty; list at least one exit code");
    } else if let Some(code) = codes.values.iter().find(|code| **code < least) {
        diagnostics.refuse(
            format!("{path}.values"),
            format!("has {code}, which is not the exit code of a failure; remove it"),
        );
    }
    let templates = job.roles.iter().map(|role| job.template(role));
    let mut containers = templates.flat_map(|template| template.containers().iter().chain(template.init_containers()));
    if let Some(name) = codes
        .container_name
        .as_deref()
        .filter(|name| !containers.any(|c| c["name"] == *name))
    {
        let message = format!(
            "is {}, which no template has; name one of their containers",
            text::quoted(name)
        );
        diagnostics.refuse(format!("{path}.containerName"), message);
    }
}
