//! The CustomResourceDefinitions, generated from the types.

use crate::status::JobStatus;
use crate::{Kind, pytorchjob, tfjob};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

/// The CRD of one kind. Its versions share one schema, so no conversion webhook is needed.
pub fn definition(kind: Kind) -> Value {
    let profile = kind.profile();
    let mut subresources = json!({"status": {}});
    if profile.scalable {
        subresources["scale"] = json!({
            "specReplicasPath": format!(".spec.{}.Worker.replicas", profile.replicas_field),
            "statusReplicasPath": ".status.replicaStatuses.Worker.active",
            "labelSelectorPath": ".status.replicaStatuses.Worker.selector",
        });
    }
    let columns = json!([
        {"name": "State", "type": "string", "jsonPath": ".status.conditions[-1:].type"},
        {"name": "Ready", "type": "string", "jsonPath": ".status.ready"},
        {"name": "Restarts", "type": "integer", "jsonPath": ".status.restarts"},
        {"name": "Reason", "type": "string", "jsonPath": ".status.reason"},
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
        {"name": "Message", "type": "string", "jsonPath": ".status.message", "priority": 1},
    ]);
    let versions = profile.versions.iter().map(|name| {
        let mut version = json!({
            "name": name,
            "served": true,
            "storage": *name == "v1",
            "subresources": subresources,
            "additionalPrinterColumns": columns,
            "schema": {"openAPIV3Schema": schema(kind)},
        });
        if *name != "v1" {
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
            },
            "conversion": {"strategy": "None"},
            "versions": versions.collect::<Vec<_>>(),
        },
    })
}

/// The OpenAPI schema of a whole job.
pub fn schema(kind: Kind) -> Value {
    let mut spec = match kind {
        Kind::TFJob => structural::<tfjob::v1::TFJobSpec>(),
        Kind::PyTorchJob => structural::<pytorchjob::v1::PyTorchJobSpec>(),
    };
    let immutable = |field: &str, absent: &str| {
        let value =
            |owner: &str| format!("(has({owner}.{field}) && {owner}.{field} != '' ? {owner}.{field} : '{absent}')");
        let rule = format!("{} == {}", value("self"), value("oldSelf"));
        json!({"rule": rule, "message": "is immutable; submit a new job", "fieldPath": format!(".{field}")})
    };
    let policy = &mut spec["properties"]["runPolicy"];
    // Kubeflow's Python SDK cannot read a job that has no runPolicy.
    policy["default"] = json!({});
    policy["x-kubernetes-validations"] = json!([
        immutable("managedBy", crate::RunPolicy::OPERATOR),
        immutable("restartScope", "Replica"),
        immutable("services", "PerReplica"),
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

fn structural<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::openapi3().with(|settings| settings.inline_subschemas = true).into_generator();
    simplify(generator.into_root_schema_for::<T>().as_value(), "", true)
}

/// Keeps the keywords that a CRD allows. Kubernetes' own types lose their descriptions, which would make the CRD too
/// large for a client-side apply.
fn simplify(schema: &Value, field: &str, described: bool) -> Value {
    let description = schema["description"].as_str().unwrap_or_default();
    let inside = described && !["template", "metrics", "minResources", "labelSelector"].contains(&field);
    let mut simple = Map::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let value = match (keyword.as_str(), value) {
            ("description", _) if described => description.replace('\n', " ").into(),
            ("items" | "additionalProperties", _) => simplify(value, "", inside),
            ("properties", Value::Object(fields)) => {
                fields.iter().map(|(name, schema)| (name.clone(), simplify(schema, name, inside))).collect()
            }
            ("type" | "format" | "required" | "x-kubernetes-int-or-string", _) => value.clone(),
            _ => continue,
        };
        simple.insert(keyword.clone(), value);
    }
    // Besides ports, only quantities are int-or-string, which would refuse `cpu: 0.5`. Admission checks them.
    if simple.contains_key("x-kubernetes-int-or-string") && field != "port" {
        return json!({"x-kubernetes-preserve-unknown-fields": true, "nullable": true});
    }
    if field == "creationTimestamp" {
        return json!({"type": "string", "nullable": true});
    }
    if field == "fieldsV1" {
        simple.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
    }
    simple.into()
}
