//! The headless Service of a replica, or of a whole job.

use super::{Replica, selector};
use crate::observed::Header;
use serde_json::{Value, json};
use tfjob_api::{Job, ReplicaSet, labels};

pub fn build(job: &Job, owner: &Header, replica: Option<Replica>) -> Value {
    let selector = selector(job, replica);
    let mut service_labels = selector.clone();
    service_labels[labels::JOB_UID] = owner.uid.as_str().into();
    let set = replica.map(|replica| replica.set(job)).or(job.deciding_set());
    json!({
        "metadata": {"labels": service_labels},
        "spec": {
            "clusterIP": "None",
            // Peers must find each other before any of them is ready.
            "publishNotReadyAddresses": true,
            "selector": selector,
            "ports": set.map(|set| ports(job, set)),
        },
    })
}

/// The main container's ports. Unlike a container's, a Service's ports must all have names, and must all differ.
fn ports(job: &Job, set: &ReplicaSet) -> Vec<Value> {
    let profile = job.kind.profile();
    let declared = set.template.container(profile.container).and_then(|main| main["ports"].as_array());
    let default = json!({"name": profile.port_name, "containerPort": set.port});
    let mut ports: Vec<Value> = Vec::new();
    for port in declared.into_iter().flatten().chain([&default]) {
        let (number, protocol) =
            (&port["containerPort"], port["protocol"].as_str().filter(|p| !p.is_empty()).unwrap_or("TCP"));
        let name = match port["name"].as_str() {
            Some(name) if !name.is_empty() => name.to_owned(),
            _ if *number == set.port && protocol == "TCP" => profile.port_name.to_owned(),
            _ => format!("{}-{number}", protocol.to_lowercase()),
        };
        if !ports.iter().any(|held| held["name"] == name || (held["port"] == *number && held["protocol"] == protocol)) {
            ports.push(json!({"name": name, "port": number, "protocol": protocol}));
        }
    }
    ports
}
