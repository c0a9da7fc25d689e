//! The CustomResourceDefinitions, generated from the types.

use crate::Kind;
use crate::spec::openapi::structural;
use crate::status::JobStatus;
use serde_json::{Value, json};

/// The CRD of one kind. Its versions share one schema, so no conversion webhook is needed.
pub fn definition(kind: Kind) -> Value {
    let profile = kind.profile();
    let mut subresources = json!({"status": {}});
    if profile.scalable {
        let workers = profile.worker_role();
        subresources["scale"] = json!({
            "specReplicasPath": format!(".spec.{}.{workers}.replicas", profile.replicas_field),
            "statusReplicasPath": format!(".status.replicaStatuses.{workers}.active"),
            "labelSelectorPath": format!(".status.replicaStatuses.{workers}.selector"),
        });
    }
    let columns = json!([
        {"name": "State", "type": "string", "jsonPath": ".status.conditions[-1:].type"},
        {"name": "Ready", "type": "string", "jsonPath": ".status.ready"},
        {"name": "Restarts", "type": "integer", "jsonPath": ".status.restarts"},
        {"name": "Reason", "type": "string", "jsonPath": ".status.reason"},
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
        {"name": "Progress", "type": "string", "jsonPath": ".status.progress", "priority": 1},
        {"name": "Left", "type": "string", "jsonPath": ".status.timeLeft", "priority": 1},
        {"name": "Message", "type": "string", "jsonPath": ".status.message", "priority": 1},
    ]);
    let versions = profile.versions.iter().map(|name| {
        let mut version = json!({
            "name": name,
            "served": true,
            "storage": *name == kind.version(),
            "subresources": subresources,
            "additionalPrinterColumns": columns,
            "selectableFields": [{"jsonPath": ".status.state"}, {"jsonPath": ".status.reason"}],
            "schema": {"openAPIV3Schema": schema(kind)},
        });
        if *name != kind.version() {
            version["deprecated"] = true.into();
            version["deprecationWarning"] =
                format!("kubeflow.org/{name} {kind} is deprecated; `tfjob-operator convert` rewrites it as v1").into();
        }
        version
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{}", profile.plural, Kind::GROUP)},
        "spec": {
            "group": Kind::GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": profile.kind,
                "listKind": format!("{kind}List"),
                "plural": profile.plural,
                "singular": profile.kind.to_lowercase(),
                "categories": ["training"],
            },
            "conversion": {"strategy": "None"},
            "versions": versions.collect::<Vec<_>>(),
        },
    })
}

/// The OpenAPI schema of a whole job.
pub fn schema(kind: Kind) -> Value {
    let mut spec = (kind.profile().spec_schema)();
    let role = &mut spec["properties"][kind.profile().replicas_field]["additionalProperties"];
    keep_unknown_fields(&mut role["properties"]["template"]["properties"]["spec"]);
    let immutable = |field: &str, absent: &str| {
        let value =
            |owner: &str| format!("(has({owner}.{field}) && {owner}.{field} != '' ? {owner}.{field} : '{absent}')");
        let rule = format!("{} == {}", value("self"), value("oldSelf"));
        json!({"rule": rule, "message": "is immutable; submit a new job", "fieldPath": format!(".{field}")})
    };
    let policy = &mut spec["properties"]["runPolicy"];
    // Kubeflow's Python SDK cannot read a job that has no runPolicy.
    policy["default"] = json!({});
    // If a job's shape can imply another value, then setting an unset field to the usual value is also a change.
    let is_implied = kind.profile().implies_run_policy;
    policy["x-kubernetes-validations"] = json!([
        immutable("managedBy", kind.profile().manager),
        immutable("restartScope", if is_implied { "" } else { "Replica" }),
        immutable("services", if is_implied { "" } else { "PerReplica" }),
    ]);
    policy["properties"]["schedulingPolicy"]["properties"]["queue"]["x-kubernetes-validations"] =
        json!([{"rule": "self == oldSelf", "message": "is immutable; submit a new job"}]);
    json!({
        "type": "object",
        "description": spec["description"],
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": spec,
            "status": structural::<JobStatus>(),
        },
    })
}

/// Preserves unknown fields, because a newer cluster's pods may have more. Admission catches the misspelt ones.
fn keep_unknown_fields(schema: &mut Value) {
    if let Some(item) = schema.get_mut("items") {
        keep_unknown_fields(item);
    } else if let Some(Value::Object(fields)) = schema.get_mut("properties") {
        fields.values_mut().for_each(keep_unknown_fields);
        schema["x-kubernetes-preserve-unknown-fields"] = true.into();
    }
}
