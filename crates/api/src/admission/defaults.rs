//! The defaults that admission stores in a job.
//!
//! They only fill what is missing or `""`, so applying a manifest again changes nothing. They work on JSON, because
//! they run before the API server has checked any type.

use super::{manifest, policy_annotation};
use crate::json::{entries, items, items_mut};
use crate::{FlatRunPolicy, GangKind, Job, Kind, MAX_ROLES, RoleProfile, Settings, Supervision, labels, outputs};
use serde_json::{Value, json};

/// This is long enough for an evaluator's last run, or for someone to read a failed pod's log.
const CLEAN_POD_GRACE_SECONDS: i32 = 300;
/// This is long enough for a large upload, yet it limits how long a program that only logs can keep its pod.
const CLEAN_POD_MAX_GRACE_SECONDS: i32 = 3600;

/// Fills in a new job, which was submitted through the API version `version`.
pub fn on_create(kind: Kind, version: &str, object: &mut Value, settings: &Settings) {
    for (field, value) in policy_annotation::fields(object) {
        if let Some(spec) = object.get_mut("spec").filter(|spec| !is_set(spec, &field)) {
            fill_inside(spec, "runPolicy", &field, &value);
        }
    }
    let templates =
        Vec::from_iter(entries(&object["spec"][kind.profile().replicas_field]).map(|(_, role)| &role["template"]));
    let scheduler = settings.scheduler_for(templates.iter().copied());
    let mut run_policy = default_run_policy(settings);
    if let Some(rules) = run_policy
        .pointer_mut("/podFailurePolicy/rules")
        .and_then(Value::as_array_mut)
    {
        // An admin's rule about a container that this job lacks would get the job refused.
        let lists = templates
            .iter()
            .flat_map(|pod| ["containers", "initContainers"].map(|list| &pod["spec"][list]));
        let names: Vec<_> = lists.flat_map(items).map(|container| &container["name"]).collect();
        rules.retain(|rule| {
            rule["onExitCodes"]
                .get("containerName")
                .is_none_or(|name| names.contains(&name))
        });
    }
    if !is_set(&object["spec"], "cleanPodPolicy") {
        // A grace period that the user or the admin has chosen is never extended.
        if !is_set(&object["spec"], "cleanPodGraceSeconds") && is_blank(&run_policy["cleanPodGraceSeconds"]) {
            fill(
                &mut run_policy,
                "cleanPodMaxGraceSeconds",
                &json!(CLEAN_POD_MAX_GRACE_SECONDS),
            );
        }
        fill(&mut run_policy, "cleanPodGraceSeconds", &json!(CLEAN_POD_GRACE_SECONDS));
    }
    let submitted_as = (version != kind.version()).then_some(version);
    let defaults = json!({
        "metadata": {"annotations": {labels::SUBMITTED_AS: submitted_as, labels::DEFAULTS_VERSION: manifest::DEFAULTS_VERSION}},
        "spec": {"schedulerName": scheduler, "successPolicy": kind.profile().success_policy, "runPolicy": run_policy},
    });
    let fields = entries(&run_policy).map(|(field, _)| field.as_str());
    fill_from(kind, object, &defaults, fields);
    fill_gang_size(kind, object, settings);
    fill_supervise(kind, object, settings);
    fill_own_image(kind, object, &Value::Null, settings);
}

/// Restores the defaulted fields that an update dropped. A job that was stored without them does not gain them.
pub fn on_update(kind: Kind, object: &mut Value, old: &Value, settings: &Settings) {
    let configured = default_run_policy(settings);
    for field in FlatRunPolicy::FIELDS {
        // A flat field that is new to the job takes the place of the default that was stored for it.
        let is_new = is_blank(&old["spec"][field]) && !is_blank(&object["spec"][field]);
        let was_defaulted = old["spec"]["runPolicy"][field] == configured[field];
        let nested = object.pointer_mut("/spec/runPolicy").and_then(Value::as_object_mut);
        if is_new
            && was_defaulted
            && let Some(nested) = nested
            && nested.get(field) == configured.get(field)
        {
            nested.remove(field);
        }
    }
    let annotated = policy_annotation::fields(object);
    let mut fields = vec!["restartScope", "services"];
    // A client that drops `suspend` means to resume.
    fields.extend(annotated.keys().map(String::as_str).filter(|field| *field != "suspend"));
    if !is_set(&object["spec"], "cleanPodPolicy") {
        fields.extend(["cleanPodGraceSeconds", "cleanPodMaxGraceSeconds"]);
    }
    fields.extend(entries(&configured).map(|(field, _)| field.as_str()));
    fill_from(kind, object, old, fields.into_iter());
    if is_set(&object["spec"], "stallTimeoutSeconds") {
        fill_from(kind, object, old, ["supervise"].into_iter());
    }
    fill_own_image(kind, object, old, settings);
    if object["spec"] != old["spec"] {
        follow_gang_size(kind, object, old, settings);
        fill_gang_size(kind, object, settings);
    }
}

/// Without a supervisor, a stall timeout would kill a healthy job that shows only a progress bar.
fn fill_supervise(kind: Kind, object: &mut Value, settings: &Settings) {
    let can_be_supervised =
        |job: Job| !job.policy.is_managed_elsewhere() && Supervision::why_unavailable(&job, object, settings).is_none();
    if is_set(&object["spec"], "stallTimeoutSeconds")
        && manifest::read(kind, object, settings).is_ok_and(can_be_supervised)
    {
        fill(&mut object["spec"]["runPolicy"], "supervise", &json!(true));
    }
}

/// Gives an image to each init container that runs the operator's binary, since users do not know that image's name.
/// A stored job keeps the image that it has, because a change of template would restart it.
fn fill_own_image(kind: Kind, object: &mut Value, old: &Value, settings: &Settings) {
    let field = kind.profile().replicas_field;
    let stored = entries(&old["spec"][field])
        .flat_map(|(_, role)| items(&role["template"]["spec"]["initContainers"]))
        .find(|container| outputs::runs_binary(container));
    let image = stored.map_or(json!(settings.own_image), |container| container["image"].clone());
    let roles = object
        .get_mut("spec")
        .and_then(|spec| spec.get_mut(field)?.as_object_mut());
    let pods = roles
        .into_iter()
        .flatten()
        .filter_map(|(_, role)| role.pointer_mut("/template/spec"));
    for container in pods.flat_map(|pod| items_mut(pod, "initContainers")) {
        if outputs::runs_binary(container) {
            fill(container, "image", &image);
        }
    }
}

/// Returns the job if KAI cannot count its pods, and so needs `minAvailable`.
fn job_needing_min_available(kind: Kind, object: &Value, settings: &Settings) -> Option<Job> {
    let scheduler = object["spec"]["schedulerName"].as_str()?;
    if settings.gang_schedulers.get(&scheduler.into()) != Some(&GangKind::Kai) {
        return None;
    }
    let job = manifest::read(kind, object, settings).ok();
    job.filter(|job| job.needs_min_available() && !job.policy.is_managed_elsewhere())
}

/// If KAI needs `minAvailable`, and it equalled the job's total replicas, keeps it equal when the total changes.
fn follow_gang_size(kind: Kind, object: &mut Value, old: &Value, settings: &Settings) -> Option<()> {
    let path = "/spec/runPolicy/schedulingPolicy/minAvailable";
    let old_total = json!(job_needing_min_available(kind, old, settings)?.total_replicas());
    let total = manifest::read(kind, object, settings).ok()?.total_replicas();
    let written = object.pointer_mut(path)?;
    (*written == old_total && old.pointer(path) == Some(&old_total)).then(|| *written = total.into())
}

fn fill_gang_size(kind: Kind, object: &mut Value, settings: &Settings) {
    let Some(job) = job_needing_min_available(kind, object, settings) else {
        return;
    };
    // A flat policy is left alone, since a nested one would contradict it.
    if is_blank(&object["spec"]["schedulingPolicy"])
        && let Some(run_policy) = object.pointer_mut("/spec/runPolicy")
    {
        fill_inside(
            run_policy,
            "schedulingPolicy",
            "minAvailable",
            &job.kai_minimum().into(),
        );
    }
}

fn default_run_policy(settings: &Settings) -> Value {
    let mut run_policy = json!(settings.default_run_policy);
    fill(&mut run_policy, "cleanPodPolicy", &json!("Running"));
    run_policy
}

/// Copies the defaulted fields from `source`, which has the shape of a job.
fn fill_from<'a>(kind: Kind, object: &mut Value, source: &Value, policy_fields: impl Iterator<Item = &'a str>) {
    let manager = object["spec"]["runPolicy"]["managedBy"].as_str();
    if manager.is_some_and(|manager| !kind.profile().is_own_manager(manager)) {
        return;
    }
    if let Some(metadata) = object.get_mut("metadata") {
        for key in [labels::SUBMITTED_AS, labels::DEFAULTS_VERSION] {
            fill_inside(metadata, "annotations", key, &source["metadata"]["annotations"][key]);
        }
    }

    let (Some(spec), source) = (object.get_mut("spec"), &source["spec"]) else {
        return;
    };
    let profile = kind.profile();
    fill(spec, "schedulerName", &source["schedulerName"]);
    if profile.success_policy.is_some() {
        fill(spec, "successPolicy", &source["successPolicy"]);
    }
    for field in policy_fields {
        if !is_set(spec, field) {
            fill_inside(spec, "runPolicy", field, &source["runPolicy"][field]);
        }
    }
    let roles = spec.get_mut(profile.replicas_field).and_then(Value::as_object_mut);
    for (key, role) in roles.into_iter().flatten().take(MAX_ROLES) {
        let usual = profile.role(key).unwrap_or(&RoleProfile::HELPER);
        let fresh = json!({"replicas": usual.default_count, "restartPolicy": profile.default_restart_policy(usual)});
        let source = source[profile.replicas_field].get(key).unwrap_or(&fresh);
        fill(role, "restartPolicy", &source["restartPolicy"]);
        // `replicas: ""` is a wrong type, as from an unset template variable, and must be refused.
        if role["replicas"].is_null() {
            fill(role, "replicas", &source["replicas"]);
        }
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// Whether a run policy field is set, either in `spec.runPolicy` or directly in `spec`.
fn is_set(spec: &Value, field: &str) -> bool {
    !is_blank(&spec["runPolicy"][field]) || (FlatRunPolicy::FIELDS.contains(&field) && !is_blank(&spec[field]))
}

fn fill(owner: &mut Value, field: &str, default: &Value) {
    if is_blank(&owner[field])
        && !is_blank(default)
        && let Some(owner) = owner.as_object_mut()
    {
        owner.insert(field.to_owned(), default.clone());
    }
}

fn fill_inside(owner: &mut Value, map: &str, field: &str, default: &Value) {
    if !is_blank(default) && owner[map].is_null() {
        fill(owner, map, &json!({}));
    }
    if let Some(map) = owner.get_mut(map) {
        fill(map, field, default);
    }
}
