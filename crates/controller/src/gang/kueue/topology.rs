//! What a role's annotations ask of Kueue's topology-aware scheduling.

use serde_json::{Value, json};
use tfjob_api::{Job, Role, labels};

/// The annotations by which a template asks for a topology, in order of precedence, and their fields in a Workload.
pub const MODES: [(&str, &str); 3] = [
    ("kueue.x-k8s.io/podset-required-topology", "required"),
    ("kueue.x-k8s.io/podset-preferred-topology", "preferred"),
    ("kueue.x-k8s.io/podset-unconstrained-topology", "unconstrained"),
];
const GROUP: &str = "kueue.x-k8s.io/podset-group-name";
const DETAILS: [(&str, &str); 4] = [
    (
        "kueue.x-k8s.io/podset-slice-required-topology",
        "podSetSliceRequiredTopology",
    ),
    (
        "kueue.x-k8s.io/podset-slice-required-topology-constraints",
        "podsetSliceRequiredTopologyConstraints",
    ),
    ("kueue.x-k8s.io/podset-slice-size", "podSetSliceSize"),
    (GROUP, "podSetGroupName"),
];

pub fn request(job: &Job, role: &Role) -> Value {
    let annotations = &job.template(role).metadata()["annotations"];
    let written = |(annotation, field): &(&str, &'static str)| Some((*field, annotations[annotation].as_str()?));
    let index_label = match group_offset(job, role) {
        Some(_) => labels::GROUP_INDEX,
        None => labels::REPLICA_INDEX,
    };
    let mut request = json!({"podIndexLabel": index_label});
    let mode = MODES.iter().find_map(written);
    for (field, text) in mode.into_iter().chain(DETAILS.iter().filter_map(written)) {
        // A malformed value is sent unchanged, so that the API server rejects it.
        request[field] = match field {
            "unconstrained" | "podSetSliceSize" | "podsetSliceRequiredTopologyConstraints" => {
                text.parse().unwrap_or(text.into())
            }
            _ => text.into(),
        };
    }
    request
}

/// Returns the rank of the role's first pod, if the role is placed with another as one group. Kueue expects the smaller
/// role's ranks to come first, and otherwise places the pods in no particular order.
pub fn group_offset(job: &Job, role: &Role) -> Option<u32> {
    let group = |role: &Role| job.template(role).metadata()["annotations"][GROUP].as_str();
    let name = group(role)?;
    let members = job
        .roles
        .iter()
        .filter(|other| other.count > 0 && group(other) == Some(name));
    let smaller = members.min_by_key(|member| member.count)?;
    Some(if smaller.name == role.name { 0 } else { smaller.count })
}
