//! The headless Service of a replica, or of a whole job.

use crate::child_type::{Blueprint, Build, ChildType, Lifetime, Scope};
use crate::replica::{Replica, selector};
use crate::resource::Resource;
use serde_json::{Value, json};
use tfjob_api::{Job, Outline, Role, labels};

pub static TYPE: ChildType = ChildType {
    // Services are created and deleted with their pods, so the events about the pods cover both.
    records_events: false,
    lifetime: Lifetime::Pods,
    scope,
    build: Build::FromTemplates(build),
    ..ChildType::of(Resource::SERVICE)
};

fn scope(job: &Outline) -> Option<Scope> {
    if job.policy.has_one_service() {
        Some(Scope::Job)
    } else if job.kind.profile().pods.needs_services || job.policy.services.is_some() {
        Some(Scope::Replica)
    } else {
        None
    }
}

fn build(Blueprint { job, owner, .. }: &Blueprint<Job>, replica: Option<Replica>) -> Value {
    let selector = selector(job, replica);
    let mut service_labels = selector.clone();
    service_labels[labels::JOB_UID] = owner.uid.as_str().into();
    let role = replica.map(|replica| replica.role(job)).or(job.deciding_role());
    json!({
        "metadata": {"labels": service_labels},
        "spec": {
            "clusterIP": "None",
            // Peers must find each other before any of them is ready.
            "publishNotReadyAddresses": true,
            "selector": selector,
            "ports": role.map(|role| ports(job, role)),
        },
    })
}

/// The main container's ports. Unlike a container's, a Service's ports must all have names, and must all differ.
fn ports(job: &Job, role: &Role) -> Vec<Value> {
    let profile = job.kind.profile();
    let declared = job
        .template(role)
        .container(&role.main)
        .and_then(|main| main["ports"].as_array());
    let default = json!({"name": profile.port_name, "containerPort": role.port});
    let default = (!profile.port_name.is_empty()).then_some(&default);
    let mut ports: Vec<Value> = Vec::new();
    for port in declared.into_iter().flatten().chain(default) {
        let number = &port["containerPort"];
        let protocol = port["protocol"].as_str().filter(|p| !p.is_empty()).unwrap_or("TCP");
        let name = match port["name"].as_str() {
            Some(name) if !name.is_empty() => name.to_owned(),
            _ if *number == role.port && protocol == "TCP" => profile.port_name.to_owned(),
            _ => format!("{}-{number}", protocol.to_lowercase()),
        };
        if !ports
            .iter()
            .any(|held| held["name"] == name || (held["port"] == *number && held["protocol"] == protocol))
        {
            ports.push(json!({"name": name, "port": number, "protocol": protocol}));
        }
    }
    ports
}
