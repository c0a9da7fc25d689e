//! Matches an incident against the job's `podFailurePolicy`.

use super::incident::Incident;
use tfjob_api::{ExitCodeOperator, FailureAction, OnPodCondition, Outline, PodFailureRule};

/// The action of the first rule that matches.
pub fn action<'a>(job: &'a Outline, incident: &Incident) -> Option<&'a FailureAction> {
    job.policy
        .failure_rules()
        .iter()
        .find(|rule| matches(rule, incident))
        .map(|rule| &rule.action)
}

pub fn are_disruptions_free(job: &Outline) -> bool {
    let rule = job
        .policy
        .failure_rules()
        .iter()
        .find(|rule| rule.on_pod_conditions.iter().any(names_disruptions));
    rule.is_none_or(|rule| rule.action == FailureAction::Ignore)
}

fn names_disruptions(wanted: &OnPodCondition) -> bool {
    wanted.type_ == "DisruptionTarget" && wanted.status.as_deref().unwrap_or("True") == "True"
}

fn matches(rule: &PodFailureRule, incident: &Incident) -> bool {
    let is_disruption = incident.ending.is_disruption();
    if let Some(codes) = &rule.on_exit_codes
        && !is_disruption
    {
        let exits = incident.pod.failed_exits.iter();
        let mut named = exits.filter(|exit| codes.container_name.as_ref().is_none_or(|name| *name == exit.container));
        return named.any(|exit| codes.values.contains(&exit.code) == (codes.operator == ExitCodeOperator::In));
    }
    rule.on_pod_conditions.iter().any(|wanted| {
        if names_disruptions(wanted) {
            return is_disruption;
        }
        let status = wanted.status.as_deref().unwrap_or("True");
        incident
            .pod
            .conditions
            .iter()
            .any(|held| held.0 == wanted.type_ && held.1 == status)
    })
}
