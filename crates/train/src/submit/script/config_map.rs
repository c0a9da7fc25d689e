//! The two forms in which small code is stored in a ConfigMap: as one archive, or as a key for each file.

use super::pods::{ARCHIVE_KEY, CODE_VOLUME};
use crate::code::Code;
use anyhow::{Context, ensure};
use k8s_openapi::{ByteString, api::core::v1::ConfigMap};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tfjob_api::json::items;
use tfjob_folder::{Archive, Content};

/// A ConfigMap holds at most 1 MiB.
pub const MAX_BYTES: usize = 1_000_000;
/// Each file takes an entry in every pod's spec.
const MAX_FILES: usize = 200;
/// The mode of every file in format 2, which stored none.
const FORMER_MODE: u64 = 0o755;

fn empty(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "immutable": true})
}

pub fn of_archive(name: &str, archive: &Archive) -> Value {
    let mut config_map = empty(name);
    config_map["binaryData"][ARCHIVE_KEY] = json!(ByteString(archive.bytes.clone()));
    config_map
}

/// Returns the ConfigMap, and the `items` of the volume that mounts it.
pub fn of_files(name: &str, code: &Code) -> anyhow::Result<(Value, Vec<Value>)> {
    let mut config_map = empty(name);
    let mut files = BTreeMap::new();
    let too_much = |amount: String| {
        format!("with no volume, the code's limit is 1 MB and {MAX_FILES} files, and this is {amount}")
    };
    ensure!(
        code.size() <= MAX_BYTES as u64,
        too_much(crate::screen::size(code.size()))
    );
    for (path, content) in &code.0 {
        let Content::File { mode, bytes } = content else {
            continue;
        };
        let key = format!("file-{}", files.len());
        match str::from_utf8(bytes) {
            Ok(text) if !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t') => {
                config_map["data"][&key] = text.into()
            }
            _ => config_map["binaryData"][&key] = json!(ByteString(bytes.clone())),
        }
        files.insert(path.clone(), (key, if mode & 0o100 == 0 { 0o644 } else { 0o755 }));
    }
    // A ConfigMap has no links, so a link's files appear a second time.
    let mut linked = Vec::new();
    for (link, content) in &code.0 {
        let Content::Link(target) = content else { continue };
        let target = target.to_string_lossy();
        for (path, file) in &files {
            let rest = path
                .strip_prefix(target.trim_start_matches("../"))
                .filter(|rest| rest.is_empty() || rest.starts_with('/'));
            linked.extend(rest.map(|rest| (format!("{link}{rest}"), file.clone())));
        }
    }
    files.extend(linked);
    ensure!(files.len() <= MAX_FILES, too_much(format!("{} files", files.len())));
    let items = files
        .iter()
        .map(|(path, (key, mode))| json!({"key": key, "path": path, "mode": mode}));
    Ok((config_map, items.collect()))
}

/// Reads either form. `pod` is the spec of a pod that mounts the ConfigMap.
pub fn read(config_map: ConfigMap, pod: &Value) -> anyhow::Result<Code> {
    let texts = config_map
        .data
        .into_iter()
        .flatten()
        .map(|(key, text)| (key, text.into_bytes()));
    let mut data = BTreeMap::from_iter(
        texts.chain(
            config_map
                .binary_data
                .into_iter()
                .flatten()
                .map(|(key, bytes)| (key, bytes.0)),
        ),
    );
    if let Some(archive) = data.remove(ARCHIVE_KEY) {
        return Code::unpack(&Archive::new(archive));
    }
    let volume = items(&pod["volumes"])
        .iter()
        .find(|volume| volume["name"] == CODE_VOLUME);
    let mut code = Code::default();
    for item in items(&volume.context("the job does not mount it")?["configMap"]["items"]) {
        let path = item["path"].as_str().unwrap_or_default();
        let bytes = item["key"]
            .as_str()
            .and_then(|key| data.get(key))
            .with_context(|| format!("it lacks {path}"))?;
        let mode = item["mode"].as_u64().unwrap_or(FORMER_MODE) as u32;
        code.0.insert(
            path.into(),
            Content::File {
                mode,
                bytes: bytes.clone(),
            },
        );
    }
    Ok(code)
}
