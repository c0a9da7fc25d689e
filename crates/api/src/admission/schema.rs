//! An offline version of the API server's strict schema check, with advice on misspelt and misplaced fields.

use crate::json::{entries, items};
use crate::{Diagnostic, Diagnostics, Kind, Severity, crd, text};
use serde_json::{Map, Value};
use std::sync::LazyLock;

const UNKNOWN: &str = "unknown field";

/// The schema of one kind.
pub struct Schema(Value);

impl Schema {
    pub fn of(kind: Kind) -> Self {
        let mut schema = crd::schema(kind);
        let role = &schema["properties"]["spec"]["properties"][kind.profile().replicas_field]["additionalProperties"];
        schema["properties"]["metadata"] = role["properties"]["template"]["properties"]["metadata"].clone();
        Self(schema)
    }

    /// The schema of `runPolicy`, which is the same for all kinds.
    pub(crate) fn of_run_policy() -> &'static Self {
        static SCHEMA: LazyLock<Schema> =
            LazyLock::new(|| Schema(crd::schema(Kind::ALL[0])["properties"]["spec"]["properties"]["runPolicy"].take()));
        &SCHEMA
    }

    /// Reports wrong types and missing or unknown fields. Removes the invalid values, and the nulls that the API server
    /// would drop, so that the rest can still be judged. An unknown pod field that resembles no known field may be
    /// newer than this schema, so it is kept, with a warning.
    pub fn check(&self, object: &mut Value) -> Vec<Diagnostic> {
        self.check_at("", object)
    }

    pub(crate) fn check_at(&self, path: &str, object: &mut Value) -> Vec<Diagnostic> {
        let mut walk = Walk {
            ancestors: Vec::new(),
            diagnostics: Diagnostics::default(),
            unknown_fields: 0,
        };
        walk.value(&self.0, object, path);
        walk.diagnostics.into_vec()
    }

    /// Reports unknown fields in pod templates, which the API server lets through. Like other unknown fields, they are
    /// refused only if the client asked for strict validation. `old` is the job before an update.
    pub fn unknown_pod_fields(&self, mut object: Value, old: Option<Value>, is_strict: bool) -> Vec<Diagnostic> {
        let mut diagnostics = self.check(&mut object);
        let is_unknown = |diagnostic: &Diagnostic| !diagnostic.refuses() || diagnostic.message.starts_with(UNKNOWN);
        diagnostics.retain(|diagnostic| diagnostic.path.contains(".template.spec.") && is_unknown(diagnostic));
        if let Some(mut old) = old
            && !diagnostics.is_empty()
        {
            let known = self.check(&mut old);
            diagnostics.retain(|diagnostic| !known.contains(diagnostic));
        }
        if !is_strict {
            diagnostics
                .iter_mut()
                .for_each(|diagnostic| diagnostic.severity = Severity::Warning);
        }
        diagnostics
    }
}

struct Walk<'a> {
    /// The paths and schemas of the maps that enclose the current value, outermost first.
    ancestors: Vec<(String, &'a Value)>,
    diagnostics: Diagnostics,
    unknown_fields: usize,
}

fn join(path: &str, field: &str) -> String {
    if path.is_empty() {
        field.to_owned()
    } else {
        format!("{path}.{field}")
    }
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    entries(&schema["properties"])
}

fn keeps_unknown_fields(schema: &Value) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true
}

impl<'a> Walk<'a> {
    /// Returns whether to keep the value.
    fn value(&mut self, schema: &'a Value, value: &mut Value, path: &str) -> bool {
        let is_int_or_string = schema["x-kubernetes-int-or-string"] == true;
        let expected = match (schema["type"].as_str(), &mut *value) {
            (None, _) if keeps_unknown_fields(schema) => return true,
            (Some("object"), Value::Object(map)) => {
                self.map(schema, map, path);
                return true;
            }
            (Some("array"), Value::Array(list)) => {
                for (position, item) in list.iter_mut().enumerate() {
                    self.value(&schema["items"], item, &format!("{path}[{position}]"));
                }
                return true;
            }
            (Some("string"), Value::String(_)) | (Some("boolean"), Value::Bool(_)) => return true,
            (_, Value::String(_)) if is_int_or_string => return true,
            (_, Value::Number(number)) if is_int_or_string && number.is_i64() => return true,
            (Some("integer"), Value::Number(number)) => match number.as_i64() {
                Some(number) if schema["format"] != "int32" || i32::try_from(number).is_ok() => return true,
                _ if schema["format"] == "int32" => "a whole number that fits in 32 bits",
                _ => "a whole number that fits in 64 bits",
            },
            (Some("string"), Value::Number(_) | Value::Bool(_)) => "text: put it in quotes",
            (Some("string"), _) => "text",
            (Some("integer"), _) => "a whole number, without quotes",
            (Some("boolean"), _) => "true or false, without quotes",
            (Some("array"), _) => "a list",
            (Some("object"), _) => "a map",
            _ => "a whole number or a name",
        };
        self.diagnostics
            .refuse(path, format!("is {}; write {expected}", text::shown(value)));
        false
    }

    fn map(&mut self, schema: &'a Value, map: &mut Map<String, Value>, path: &str) {
        for required in items(&schema["required"]).iter().filter_map(Value::as_str) {
            if map.get(required).is_none_or(Value::is_null) {
                self.diagnostics.refuse(join(path, required), "is missing; add it");
            }
        }
        self.ancestors.push((path.to_owned(), schema));
        map.retain(
            |field, value| match schema["properties"].get(field).or(schema.get("additionalProperties")) {
                Some(schema) if value.is_null() => schema["nullable"] == true,
                Some(schema) => self.value(schema, value, &join(path, field)),
                None => {
                    self.unknown_fields += 1;
                    self.unknown_fields <= Diagnostics::LIMIT && self.unknown_field(schema, path, field)
                }
            },
        );
        self.ancestors.pop();
    }

    /// Returns whether to keep the field.
    fn unknown_field(&mut self, schema: &Value, path: &str, field: &str) -> bool {
        let advice = self.advice(schema, field);
        // Kubernetes names its fields in camel case.
        let could_be_new =
            field.starts_with(|c: char| c.is_ascii_lowercase()) && field.chars().all(|c| c.is_ascii_alphanumeric());
        if advice.is_none() && could_be_new && keeps_unknown_fields(schema) {
            let message = "is not known to this operator; it is passed to the pod unchanged, and a cluster that does not support it ignores it";
            self.diagnostics.warn(join(path, field), message);
            return true;
        }
        self.diagnostics.refuse(
            join(path, field),
            format!("{UNKNOWN}; {}", advice.as_deref().unwrap_or("remove it")),
        );
        false
    }

    fn advice(&self, schema: &Value, field: &str) -> Option<String> {
        let known = || fields(schema).map(|(name, _)| name.as_str());
        let misspelt = text::closest(field, known());
        let elsewhere = || {
            self.ancestors
                .iter()
                .rev()
                .find_map(|(path, schema)| find(schema, path, field, 3))
        };
        let longer = || known().find(|name| field.len() > 4 && name.to_lowercase().ends_with(&field.to_lowercase()));
        match (misspelt, elsewhere()) {
            (Some(meant), _) => Some(format!("did you mean {meant}?")),
            (None, Some(place)) => Some(format!("it belongs at {place}")),
            (None, None) => longer().map(|meant| format!("did you mean {meant}?")),
        }
    }
}

/// The shallowest place below `schema`, within `depth` levels, that has `field`.
fn find(schema: &Value, path: &str, field: &str, depth: usize) -> Option<String> {
    let mut level = vec![(path.to_owned(), schema)];
    for _ in 0..=depth {
        if let Some((path, _)) = level
            .iter()
            .find(|(_, schema)| schema["properties"].get(field).is_some())
        {
            return Some(join(path, field));
        }
        let children = level
            .iter()
            .flat_map(|(path, schema)| fields(schema).map(|(name, child)| (join(path, name), child)));
        let inner = children.map(
            |(path, child)| match (child.get("items"), child.get("additionalProperties")) {
                (Some(item), _) => (format!("{path}[]"), item),
                (_, Some(entry)) => (format!("{path}.*"), entry),
                _ => (path, child),
            },
        );
        level = inner.collect();
    }
    None
}
