//! Reads a job, and the other objects in its file, from a manifest.

use super::Draft;
use crate::screen;
use anyhow::{anyhow, bail, ensure};
use std::path::Path;
use tfjob_api::Kind;
use tfjob_manifest::{Item, Problem};

pub fn read(path: &Path) -> anyhow::Result<Draft> {
    let file = path.display();
    let locate = |problem: Problem| anyhow!(problem.in_file(path));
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
        companions,
        ..Draft::new(kind, job)
    })
}
