//! Rules on pod templates. The API server judges the rest of a template when the pod is created.

use super::{quantities, quantity};
use crate::template::items;
use crate::{Faults, Job, ReplicaSet, Settings, text};
use serde_json::Value;

pub(super) fn check(job: &Job, settings: &Settings, faults: &mut Faults) {
    let scheduler = job.scheduler.as_str();
    if scheduler.len() > 253 || !scheduler.split('.').all(text::is_dns_word) {
        let message = format!(
            "{} cannot name a scheduler; use only a-z, 0-9, '-' and '.'",
            text::quoted(scheduler)
        );
        faults.refuse("spec.schedulerName", message);
    }
    for set in &job.sets {
        let path = job.path(set) + ".template.spec";
        containers(set, &path, faults);
        amounts(set.template.spec(), &path, faults);
        placement(job, set, &path, settings, faults);
        if let Some(policy) = set.template.text("restartPolicy") {
            let message = format!("{} has no effect here; set it beside replicas", text::quoted(policy));
            faults.warn(format!("{path}.restartPolicy"), message);
        }
        for field in ["hostname", "subdomain"] {
            if job.policy.has_one_service() && set.template.text(field).is_some() {
                faults.warn(
                    format!("{path}.{field}"),
                    "is overridden, because runPolicy.services is PerJob",
                );
            }
        }
    }
}

fn containers(set: &ReplicaSet, path: &str, faults: &mut Faults) {
    let path = format!("{path}.containers");
    let main = &set.main;
    match set.template.containers() {
        [] => faults.unbuildable(&path, format!("is missing or empty; add a container named {main}")),
        [first, ..] if set.template.container(main).is_none() => {
            let found = text::shown(&first["name"]);
            faults.unbuildable(
                &path,
                format!("has no container named {main} (the first is {found}); rename the one that trains"),
            );
        }
        _ => {}
    }
    for (position, container) in set.template.containers().iter().enumerate() {
        if container["image"].as_str().is_none_or(str::is_empty) {
            faults.unbuildable(
                format!("{path}[{position}].image"),
                "is missing or empty; name the container's image",
            );
        }
    }
}

/// The schema lets any value through where a quantity belongs, so that `cpu: 0.5` passes.
fn amounts(spec: &Value, path: &str, faults: &mut Faults) {
    fn resources(path: &str, owner: &Value, faults: &mut Faults) {
        for field in ["requests", "limits"] {
            quantities(&format!("{path}.resources.{field}"), &owner["resources"][field], faults);
        }
    }
    resources(path, spec, faults);
    quantities(&format!("{path}.overhead"), &spec["overhead"], faults);
    for list in ["initContainers", "containers"] {
        for (position, container) in items(&spec[list]).iter().enumerate() {
            let path = format!("{path}.{list}[{position}]");
            resources(&path, container, faults);
            for (position, variable) in items(&container["env"]).iter().enumerate() {
                if let Some(divisor) = variable["valueFrom"]["resourceFieldRef"].get("divisor") {
                    quantity(
                        &format!("{path}.env[{position}].valueFrom.resourceFieldRef.divisor"),
                        divisor,
                        faults,
                    );
                }
            }
        }
    }
    for (position, volume) in items(&spec["volumes"]).iter().enumerate() {
        let path = format!("{path}.volumes[{position}]");
        quantity(
            &format!("{path}.emptyDir.sizeLimit"),
            &volume["emptyDir"]["sizeLimit"],
            faults,
        );
        let claim = &volume["ephemeral"]["volumeClaimTemplate"]["spec"];
        resources(&format!("{path}.ephemeral.volumeClaimTemplate.spec"), claim, faults);
    }
}

fn placement(job: &Job, set: &ReplicaSet, path: &str, settings: &Settings, faults: &mut Faults) {
    if let Some(own) = set
        .template
        .text("schedulerName")
        .filter(|own| *own != job.scheduler.as_str())
    {
        let path = format!("{path}.schedulerName");
        let differs = format!(
            "is {}, but the job's is {}",
            text::quoted(own),
            text::quoted(job.scheduler.as_str())
        );
        if job.gang.is_some() || settings.gang_schedulers.contains_key(&own.into()) {
            faults.refuse(
                path,
                format!("{differs}, which splits a gang; name one scheduler, in spec.schedulerName"),
            );
        } else {
            faults.warn(path, format!("{differs}; these pods keep their own"));
        }
    }
    if job.gang.is_some()
        && let Some(node) = set.template.text("nodeName")
    {
        let message = format!(
            "{} bypasses the gang scheduler, which would wait for ever; use a nodeSelector",
            text::quoted(node)
        );
        faults.refuse(format!("{path}.nodeName"), message);
    }
}
