//! Takes manifests through the steps that the API server and the webhook would.

use serde_json::Value;
use std::collections::HashMap;
use tfjob_api::admission::defaults;
use tfjob_api::admission::schema::Schema;
use tfjob_api::{Diagnostic, Kind, Settings, Severity, admission, size, text};

/// The kind that an object is meant to be, with its version, or with the reason why the cluster would not serve it.
pub fn identify(object: &Value) -> Option<(Kind, Result<&'static str, Diagnostic>)> {
    let written = object["kind"].as_str();
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    let (group, version) = api_version.split_once('/').unwrap_or((Kind::GROUP, ""));
    let has_replicas = |kind: &Kind| object["spec"].get(kind.profile().replicas_field).is_some();
    let kind = written
        .and_then(|name| name.parse().ok())
        .or_else(|| Kind::all().find(has_replicas))?
        .in_version(version);
    // Other projects have kinds of the same names, in groups of their own. Kubeflow's early operators had subgroups.
    if !group.ends_with(&format!(".{}", Kind::GROUP)) {
        text::closest(group, [Kind::GROUP, "kubeflow"])?;
    }
    let versions = kind.profile().versions;
    let served = match versions
        .iter()
        .find(|served| **served == version && group == Kind::GROUP)
    {
        _ if written != Some(kind.profile().kind) => Err(Diagnostic::refused(
            "kind",
            format!("is {}; write {kind}", text::shown(&object["kind"])),
        )),
        Some(version) => Ok(*version),
        None => {
            let message = format!(
                "is {}, which is not served; write {}",
                text::quoted(api_version),
                text::alternatives(&Vec::from_iter(kind.same_named().map(Kind::api_version)))
            );
            Err(Diagnostic::refused("apiVersion", message))
        }
    };
    Some((kind, served))
}

/// Returns a warning for an object of an unknown kind in Kubeflow's group, which a user might expect to be checked.
pub fn passed_over(object: &Value) -> Option<Diagnostic> {
    object["apiVersion"]
        .as_str()?
        .strip_prefix(Kind::GROUP)?
        .strip_prefix('/')?;
    let message = format!(
        "is {}, which is not checked; this operator runs {}",
        text::shown(&object["kind"]),
        Kind::alternatives()
    );
    Some(Diagnostic::new(Severity::Warning, "kind", message))
}

pub struct Judge {
    settings: Settings,
    schemas: HashMap<Kind, Schema>,
}

impl Judge {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            schemas: HashMap::new(),
        }
    }

    /// Changes a job to what would be stored, and returns its diagnostics. Returns None for any other object.
    pub fn admit(&mut self, object: &mut Value, namespace: &str) -> Option<(Kind, Vec<Diagnostic>)> {
        let (kind, version) = identify(object)?;
        if let Err(error) = size::check(&object.to_string()) {
            return Some((kind, vec![Diagnostic::refused("the job", error.to_string())]));
        }
        let mut diagnostics = Vec::from_iter(version.clone().err());
        diagnostics.extend(
            self.schemas
                .entry(kind)
                .or_insert_with(|| Schema::of(kind))
                .check(object),
        );
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            let written = metadata.entry("namespace").or_insert_with(|| "".into());
            if *written == "" {
                *written = namespace.into();
            }
        }
        defaults::on_create(kind, version.unwrap_or(kind.version()), object, &self.settings);
        let mut judged = admission::judge(kind, object, None, &self.settings);
        // The schema check has removed each invalid value, so to report its absence would only repeat the error.
        let is_within = |inner: &str, outer: &str| {
            inner
                .strip_prefix(outer)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        judged.retain(|diagnostic| {
            !diagnostics
                .iter()
                .filter(|known| known.refuses())
                .any(|known| is_within(&diagnostic.path, &known.path) || is_unreadable(diagnostic, known))
        });
        diagnostics.extend(judged);
        Some((kind, diagnostics))
    }
}

/// Whether decoding stopped at the field that the schema check has already reported.
fn is_unreadable(diagnostic: &Diagnostic, known: &Diagnostic) -> bool {
    diagnostic.message.starts_with("missing field") && known.path.starts_with(&diagnostic.path)
}
