//! Turns a Rust type into the kind of OpenAPI schema that a CRD allows.

use crate::json::entries;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

pub(crate) fn structural<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::openapi3()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    simplify(generator.into_root_schema_for::<T>().as_value(), "", true)
}

/// References that Kubernetes accepts without a name, though its Rust types require one.
const NAME_IS_OPTIONAL: [&str; 8] = [
    "configMap",
    "configMapKeyRef",
    "configMapRef",
    "imagePullSecrets",
    "nodePublishSecretRef",
    "secret",
    "secretKeyRef",
    "secretRef",
];

fn drop_required(schema: &mut Map<String, Value>, field: &str) {
    if let Some(Value::Array(mut required)) = schema.remove("required") {
        required.retain(|name| name != field);
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
    }
}

/// Keeps the keywords that a CRD allows. Kubernetes' own types lose their descriptions, which would make the CRD too
/// large for a client-side apply.
fn simplify(schema: &Value, field: &str, described: bool) -> Value {
    let description = schema["description"].as_str().unwrap_or_default();
    let is_autoscalers = field == "metrics" && schema["items"]["properties"]["resource"].is_object();
    let inside = described && !is_autoscalers && !["template", "minResources", "labelSelector"].contains(&field);
    let mut simple = Map::new();
    for (keyword, value) in entries(schema) {
        let value = match (keyword.as_str(), value) {
            ("description", _) if described => description.replace('\n', " ").into(),
            ("items" | "additionalProperties", _) => simplify(value, "", inside),
            ("properties", Value::Object(fields)) => fields
                .iter()
                .map(|(name, schema)| (name.clone(), simplify(schema, name, inside)))
                .collect(),
            ("type" | "format" | "required" | "x-kubernetes-int-or-string", _) => value.clone(),
            _ => continue,
        };
        simple.insert(keyword.clone(), value);
    }
    if NAME_IS_OPTIONAL.contains(&field) {
        match simple.get_mut("items") {
            Some(Value::Object(item)) => drop_required(item, "name"),
            _ => drop_required(&mut simple, "name"),
        }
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
