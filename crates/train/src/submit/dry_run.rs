//! Prints what a submission would create.

use super::{Draft, companions, storage};
use crate::cli::Format;
use crate::screen;
use serde_json::Value;
use std::process::ExitCode;

/// An object that several jobs share is printed once.
pub fn print(
    drafts: impl IntoIterator<Item = Draft>,
    format: Option<Format>,
    namespace: Option<&str>,
) -> anyhow::Result<ExitCode> {
    let mut objects = Vec::new();
    for draft in drafts {
        for mut object in objects_of(draft)? {
            if let Some(namespace) = namespace {
                object["metadata"]["namespace"] = namespace.into();
            }
            if !objects.contains(&object) {
                objects.push(object);
            }
        }
    }
    screen::objects(&objects, format.unwrap_or(Format::Yaml))?;
    Ok(ExitCode::SUCCESS)
}

fn objects_of(draft: Draft) -> anyhow::Result<Vec<Value>> {
    let mut objects = Vec::new();
    match &draft.script {
        None => objects.push(draft.job),
        Some(script) => {
            let layout = script.layouts(draft.kind, &draft.job)?[0];
            let equipped = draft.equip(script, layout, true)?;
            if equipped.upload.is_some() {
                screen::eprint_once(
                    "warning: the code is too large for a manifest, so this job can start only through `run`",
                );
            }
            let claim = equipped
                .claim_name
                .map(|name| storage::claim(&name, draft.kind, &equipped.job, layout, &script.recipe.storage));
            objects.extend([Some(equipped.job), equipped.config_map, claim].into_iter().flatten());
        }
    }
    for object in draft.attachments {
        if object["kind"] == "Secret" {
            screen::eprint_once(&format!(
                "warning: the job needs {}, which is not printed",
                companions::title(&object)
            ));
        } else {
            objects.push(object);
        }
    }
    objects.extend(draft.companions);
    Ok(objects)
}
