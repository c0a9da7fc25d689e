//! Reads a job from a manifest, and creates the other objects in that file.

use super::Draft;
use crate::cluster::{CONFLICT, Cluster, code, plain};
use crate::screen;
use anyhow::{Context, anyhow, bail, ensure};
use kube::api::{GroupVersionKind, TypeMeta};
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;
use tfjob_api::Kind;
use tfjob_manifest::{Item, Problem};

pub fn read(path: &Path) -> anyhow::Result<Draft> {
    let file = path.display();
    let locate = |problem: Problem| match problem.line {
        Some(line) => anyhow!("{file}:{line}: {}", problem.message),
        None => anyhow!("{file} {}", problem.message),
    };
    let mut jobs = Vec::new();
    let mut companions = Vec::new();
    for item in tfjob_manifest::items(&tfjob_manifest::load(path).map_err(locate)?) {
        match item.map_err(locate)? {
            Item::Warning(problem) => screen::eprint(&format!("warning: {}", locate(problem))),
            Item::Object(object) => {
                ensure!(
                    object.value["metadata"].is_object(),
                    "{file}:{}: this object has no metadata",
                    object.line_of("metadata")
                );
                let text = |field: &str| object.value[field].as_str().unwrap_or_default();
                match Kind::of(text("apiVersion"), text("kind")) {
                    Some(kind) => jobs.push((kind, object.value)),
                    None => companions.push(object.value),
                }
            }
        }
    }
    let (kind, job) = match jobs.len() {
        0 => bail!("{file} has no {}", Kind::alternatives()),
        1 => jobs.remove(0),
        count => bail!("{file} has {count} jobs, and this command follows one; submit them with `kubectl apply`"),
    };
    Ok(Draft {
        kind,
        job,
        code: None,
        companions,
    })
}

pub async fn create_companion(cluster: &Cluster, object: &Value) -> anyhow::Result<()> {
    let name = format!(
        "{} {}",
        object["kind"].as_str().unwrap_or("the object"),
        object["metadata"]["name"].as_str().unwrap_or_default()
    );
    let create = async {
        let kind = GroupVersionKind::try_from(TypeMeta::deserialize(object)?)?;
        let (resource, traits) = kube::discovery::pinned_kind(&cluster.client, &kind)
            .await
            .map_err(plain)?;
        ensure!(
            traits.scope == kube::discovery::Scope::Namespaced,
            "it belongs to no namespace, so use `kubectl apply` for it"
        );
        match cluster.create(&resource, object).await {
            Ok(_) => screen::eprint(&format!("{name} is created")),
            Err(error) if code(&error) == Some(CONFLICT) => {
                screen::eprint(&format!("{name} exists, and is left as it is"))
            }
            Err(error) => return Err(plain(error)),
        }
        Ok(())
    };
    create.await.with_context(|| format!("cannot create {name}"))
}
