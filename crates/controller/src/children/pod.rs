//! A replica's pod.

use super::{secret, supervisor};
use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Placement, Scope};
use crate::gang::{self, kueue};
use crate::replica::{Replica, selector};
use crate::resource::Resource;
use serde_json::{Value, json};
use tfjob_api::json::{append, append_by_key, append_once, items_mut};
use tfjob_api::status::Ledger;
use tfjob_api::{Job, Outline, RestartPolicy, Role, Variable, labels, progress};

pub static TYPE: ChildType = ChildType {
    lifetime: Lifetime::Replica,
    scope: |_| Some(Scope::Replica),
    build: Build::FromTemplates(|blueprint, replica| replica.map_or(Value::Null, |replica| build(blueprint, replica))),
    ..ChildType::of(Resource::POD)
};

fn build(blueprint: &Blueprint<Job>, replica: Replica) -> Value {
    let Blueprint {
        job,
        owner,
        ledger,
        additions,
    } = blueprint;
    let attempt = ledger.attempt();
    let role = replica.role(job);
    let mut spec = job
        .template(role)
        .spec()
        .as_object()
        .cloned()
        .map_or_else(|| json!({}), Value::Object);
    spec["restartPolicy"] = restart_policy(job, role, ledger).to_string().into();
    if job.template(role).text("schedulerName").is_none() {
        spec["schedulerName"] = job.scheduler.as_str().into();
    }
    if job.policy.has_one_service() {
        spec["hostname"] = replica.name(job).into();
        spec["subdomain"] = job.name.as_str().into();
    }

    if spec["hostNetwork"] == true && job.template(role).text("dnsPolicy").is_none() {
        // Otherwise the pod uses the node's resolver, which does not know its peers.
        spec["dnsPolicy"] = "ClusterFirstWithHostNet".into();
    }

    job.confine_volume_to_first_pod(role, replica.index, attempt, &mut spec);

    let profile = job.kind.profile();
    let variables = job.variables(role, replica.index, attempt);
    for list in ["initContainers", "containers"] {
        for container in items_mut(&mut spec, list) {
            let received: Vec<_> = variables
                .iter()
                .filter(|variable| job.receives(list, container, variable))
                .collect();
            if !container.is_object() {
                continue;
            }
            set_variables(container, &received);
            if list == "containers" && container["name"] == role.main {
                equip_main(container, profile.port_name, role.port);
                if job.progress_server().is_some() {
                    append(container, "volumeMounts", progress::mount());
                }
            }
        }
    }
    // The DNS name of a chief that has finished no longer resolves, so new pods must not wait for it.
    if !job
        .chief()
        .is_some_and(|chief| ledger.succeeded.contains_key(&chief.name))
    {
        // The waiting containers come last, so that the user's own init containers need not wait for the chief.
        for waiter in job.waiting_containers(role) {
            append_by_key(&mut spec, "initContainers", "name", waiter);
        }
    }
    if job.progress_server().is_some() {
        append(&mut spec, "volumes", progress::volume(job));
    }
    for node in &additions.avoided_nodes {
        avoid(&mut spec, node);
    }
    if let Some(placement) = additions.placements.get(&role.label) {
        place(&mut spec, placement);
    }
    let mut pod = json!({"metadata": metadata(blueprint, replica)});
    pod["spec"] = spec;
    job.framework
        .customize_pod(job, role, replica.index, &secret::name(job, owner), &mut pod);
    // This comes last, because a framework may have given the main container its command.
    supervisor::add(job, role, ledger, &mut pod["spec"]);
    pod
}

fn place(spec: &mut Value, placement: &Placement) {
    if !placement.node_selector.is_empty() {
        let mut selector = spec["nodeSelector"].as_object().cloned().unwrap_or_default();
        selector.extend(placement.node_selector.clone());
        spec["nodeSelector"] = selector.into();
    }
    for toleration in &placement.tolerations {
        append_once(spec, "tolerations", toleration.clone());
    }
    if let Some(gate) = placement.gate {
        append_once(spec, "schedulingGates", json!({"name": gate}));
    }
}

/// Makes the pod avoid a node. This is only a preference, so the pod still runs there if no other node has room.
fn avoid(spec: &mut Value, node: &str) -> Option<()> {
    let affinity = spec.as_object_mut()?.entry("affinity").or_insert(json!({}));
    let of_nodes = affinity.as_object_mut()?.entry("nodeAffinity").or_insert(json!({}));
    let elsewhere = json!({"key": "metadata.name", "operator": "NotIn", "values": [node]});
    let term = json!({"weight": 100, "preference": {"matchFields": [elsewhere]}});
    append(of_nodes, "preferredDuringSchedulingIgnoredDuringExecution", term);
    Some(())
}

fn equip_main(container: &mut Value, port_name: &str, port: u16) {
    if container["terminationMessagePolicy"].is_null() {
        container["terminationMessagePolicy"] = "FallbackToLogsOnError".into();
    }
    if !port_name.is_empty() {
        append_by_key(
            container,
            "ports",
            "containerPort",
            json!({"name": port_name, "containerPort": port}),
        );
    }
}

/// Puts the operator's variables before the container's own, and leaves one entry for each.
fn set_variables(container: &mut Value, variables: &[&Variable]) {
    if variables.is_empty() {
        return;
    }
    let mut own = match container["env"].take() {
        Value::Array(own) => own,
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    for variable in variables {
        if variable.is_overridable && own.iter().any(|entry| entry["name"] == variable.name) {
            continue;
        }
        own.retain(|entry| entry["name"] != variable.name);
        all.push(variable.to_json());
    }
    all.extend(own);
    container["env"] = all.into();
}

/// Returns the pod's restart policy. The kubelet restarts containers only if the operator need not decide on restarts.
pub fn restart_policy(job: &Outline, role: &Role, ledger: &Ledger) -> RestartPolicy {
    let by_operator = job.restarts_as_whole(ledger) || job.policy.pod_failure_policy.is_some();
    match &role.restart_policy {
        policy @ (RestartPolicy::Always | RestartPolicy::OnFailure) if !by_operator => policy.clone(),
        _ => RestartPolicy::Never,
    }
}

fn metadata(blueprint: &Blueprint<Job>, replica: Replica) -> Value {
    let job = blueprint.job;
    let generation = blueprint.ledger.pod_generation();
    let role = replica.role(job);
    let written = job.template(role).metadata();
    let copy = |field: &str| written[field].as_object().cloned().unwrap_or_default();
    let mut metadata = gang::PodMetadata {
        labels: copy("labels"),
        annotations: copy("annotations"),
    };
    if let Value::Object(selector) = selector(job, Some(replica)) {
        metadata.labels.extend(selector);
    }
    metadata
        .labels
        .insert(labels::ATTEMPT.into(), generation.first_attempt.to_string().into());
    metadata
        .labels
        .insert(labels::TEMPLATE_HASH.into(), role.template_summary.hash.as_str().into());
    if job.deciding_role().is_some_and(|deciding| deciding.name == role.name)
        && (role.profile.is_chief || replica.index == 0)
    {
        metadata.labels.insert(labels::JOB_ROLE.into(), "master".into());
    }
    if job.kind.profile().pods.has_free_container_name {
        metadata
            .annotations
            .insert(labels::MAIN_CONTAINER.into(), role.main.as_str().into());
    }
    if job.kind.profile().has_hosts() {
        // An annotation that was copied from another pod would end the wait for the workers.
        metadata.annotations.remove(labels::WORKERS);
    }
    metadata.annotations.remove(labels::JOINED_ATTEMPT);
    if blueprint.ledger.restarts_in_place > 0 {
        metadata.annotations.insert(
            labels::JOINED_ATTEMPT.into(),
            blueprint.ledger.attempt().to_string().into(),
        );
    }
    if let Some(server) = job.progress_server() {
        metadata
            .annotations
            .insert(labels::PROGRESS_CA.into(), server.authority.as_str().into());
    }
    if let Some(gang) = gang::of(job) {
        (gang.mark_pod)(blueprint, role, &mut metadata);
    }
    if let Some(placement) = blueprint.additions.placements.get(&role.label) {
        kueue::mark_pod(placement, &mut metadata);
        if let Some(offset) = kueue::group_offset(job, role) {
            let rank = offset + replica.index;
            metadata
                .labels
                .insert(labels::GROUP_INDEX.into(), rank.to_string().into());
        }
    }
    let annotations = Some(metadata.annotations).filter(|annotations| !annotations.is_empty());
    json!({"labels": metadata.labels, "annotations": annotations, "finalizers": written["finalizers"]})
}
