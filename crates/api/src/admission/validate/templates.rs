//! Rules on pod templates. The API server judges the rest of a template when the pod is created.

use super::{quantities, quantity};
use crate::json::items;
use crate::{Diagnostics, Job, Role, Settings, text};
use serde_json::Value;

pub(super) fn check(job: &Job, settings: &Settings, diagnostics: &mut Diagnostics) {
    let scheduler = job.scheduler.as_str();
    if scheduler.len() > 253 || !scheduler.split('.').all(text::has_dns_label_syntax) {
        let message = format!(
            "{} cannot name a scheduler; use only a-z, 0-9, '-' and '.'",
            text::quoted(scheduler)
        );
        diagnostics.refuse("spec.schedulerName", message);
    }
    for role in &job.roles {
        let path = job.path(role) + ".template.spec";
        containers(job, role, &path, diagnostics);
        amounts(job.template(role).spec(), &path, diagnostics);
        placement(job, role, &path, settings, diagnostics);
        if let Some(policy) = job.template(role).text("restartPolicy") {
            let message = format!("{} has no effect here; set it beside replicas", text::quoted(policy));
            diagnostics.warn(format!("{path}.restartPolicy"), message);
        }
        for field in ["hostname", "subdomain"] {
            if job.policy.has_one_service() && job.template(role).text(field).is_some() {
                diagnostics.warn(
                    format!("{path}.{field}"),
                    "is overridden, because runPolicy.services is PerJob",
                );
            }
        }
    }
}

fn containers(job: &Job, role: &Role, path: &str, diagnostics: &mut Diagnostics) {
    let path = format!("{path}.containers");
    let main = &role.main;
    match job.template(role).containers() {
        [] => diagnostics.unbuildable(&path, format!("is missing or empty; add a container named {main}")),
        [first, ..] if job.template(role).container(main).is_none() => {
            let found = text::shown(&first["name"]);
            diagnostics.unbuildable(
                &path,
                format!("has no container named {main} (the first is {found}); rename the one that trains"),
            );
        }
        _ => {}
    }
    for (position, container) in job.template(role).containers().iter().enumerate() {
        if container["image"].as_str().is_none_or(str::is_empty) {
            diagnostics.unbuildable(
                format!("{path}[{position}].image"),
                "is missing or empty; name the container's image",
            );
        }
    }
}

/// Checks a pod spec's quantities. The schema accepts any value for a quantity, so that `cpu: 0.5` passes.
fn amounts(spec: &Value, path: &str, diagnostics: &mut Diagnostics) {
    fn resources(path: &str, owner: &Value, diagnostics: &mut Diagnostics) {
        for field in ["requests", "limits"] {
            quantities(
                &format!("{path}.resources.{field}"),
                &owner["resources"][field],
                diagnostics,
            );
        }
    }
    resources(path, spec, diagnostics);
    quantities(&format!("{path}.overhead"), &spec["overhead"], diagnostics);
    for list in ["initContainers", "containers"] {
        for (position, container) in items(&spec[list]).iter().enumerate() {
            let path = format!("{path}.{list}[{position}]");
            resources(&path, container, diagnostics);
            for (position, variable) in items(&container["env"]).iter().enumerate() {
                if let Some(divisor) = variable["valueFrom"]["resourceFieldRef"].get("divisor") {
                    quantity(
                        &format!("{path}.env[{position}].valueFrom.resourceFieldRef.divisor"),
                        divisor,
                        diagnostics,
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
            diagnostics,
        );
        let claim = &volume["ephemeral"]["volumeClaimTemplate"]["spec"];
        resources(
            &format!("{path}.ephemeral.volumeClaimTemplate.spec"),
            claim,
            diagnostics,
        );
    }
}

fn placement(job: &Job, role: &Role, path: &str, settings: &Settings, diagnostics: &mut Diagnostics) {
    if let Some(own) = job
        .template(role)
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
            diagnostics.refuse(
                path,
                format!("{differs}, so the pods would not be scheduled as one gang; name one scheduler, in spec.schedulerName"),
            );
        } else {
            diagnostics.warn(path, format!("{differs}; these pods use the template's scheduler"));
        }
    }
    if job.gang.is_some()
        && let Some(node) = job.template(role).text("nodeName")
    {
        let message = format!(
            "{} bypasses the gang scheduler, which would wait for ever; use a nodeSelector",
            text::quoted(node)
        );
        diagnostics.refuse(format!("{path}.nodeName"), message);
    }
}
