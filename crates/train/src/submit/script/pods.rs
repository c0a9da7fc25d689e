//! Gives a job's pods their working folder, and the init containers that fill it.

use super::program::shell;
use crate::submit::changes::set_entry;
use anyhow::{Context, ensure};
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use tfjob_api::json::{append, append_by_key, items};
use tfjob_api::{helper_container, labels, outputs, progress};
use tfjob_folder::{WORK, WORKING_DIR};

/// A folder that a pod's init containers share with its program.
pub const SET_UP: &str = "/kubectl-train/set-up";
pub const PREPARE: &str = "prepare-folder";
const INSTALL: &str = "install-requirements";
const FOLDER_VOLUME: &str = "workspace";
pub const CODE_VOLUME: &str = "code";
const SET_UP_VOLUME: &str = "set-up";
pub const ARCHIVE_KEY: &str = "code.tar.gz";
/// The working folder of the jobs that format 2 stored.
const FORMER_WORKING_DIR: &str = "/workspace";

/// Where the working folder lives.
pub enum Folder {
    Claim {
        name: String,
        /// Whether every pod mounts the claim. If not, only the first does.
        is_shared: bool,
        digest: String,
        /// The ConfigMap with the archive, if the code is small enough for one.
        config_map: Option<String>,
        runs_as_root: bool,
    },
    /// An `emptyDir`, with the files of a ConfigMap mounted in it.
    Ephemeral { config_map: String, items: Vec<Value> },
}

/// Equips a pod template, in place of whatever an earlier submission gave it.
pub fn equip(template: &mut Value, main: usize, folder: &Folder, requirements: Option<&str>) -> anyhow::Result<()> {
    let is_map = |value: &Value| value.is_null() || value.is_object();
    let metadata = &template["metadata"];
    ensure!(
        [metadata, &metadata["labels"], &metadata["annotations"]]
            .into_iter()
            .all(is_map),
        "a template's metadata, labels and annotations must be maps"
    );
    strip(template, main);
    let (claim, first_pods_volume) = match folder {
        Folder::Claim { name, is_shared, .. } => (Some(name.as_str()), (!is_shared).then_some(FOLDER_VOLUME)),
        Folder::Ephemeral { .. } => (None, None),
    };
    set_entry(&mut template["metadata"], "labels", labels::OUTPUTS, claim);
    set_entry(
        &mut template["metadata"],
        "annotations",
        labels::FIRST_POD_VOLUME,
        first_pods_volume,
    );
    let pod = &mut template["spec"];
    let mut container = pod["containers"][main].take();
    let working_dir = container["workingDir"]
        .as_str()
        .context("the container has no workingDir")?
        .to_owned();
    for mount in items(&container["volumeMounts"]).to_vec() {
        let path = mount["mountPath"].as_str().unwrap_or_default().trim_end_matches('/');
        ensure!(
            path != working_dir,
            "a volume cannot be mounted at {path}, which is the working folder; mount it beneath"
        );
        // A script that reads ./data still finds a volume that is mounted at /workspace/data.
        if let Some(rest) = path
            .strip_prefix(FORMER_WORKING_DIR)
            .filter(|rest| rest.starts_with('/'))
            && working_dir == WORKING_DIR
        {
            let mut again = mount.clone();
            again["mountPath"] = format!("{WORKING_DIR}{rest}").into();
            append_by_key(&mut container, "volumeMounts", "mountPath", again);
        }
    }
    append(pod, "volumes", json!({"name": SET_UP_VOLUME, "emptyDir": {}}));
    append(
        &mut container,
        "volumeMounts",
        json!({"name": SET_UP_VOLUME, "mountPath": SET_UP}),
    );
    let mut init = Vec::new();
    match folder {
        Folder::Claim {
            name,
            digest,
            config_map,
            runs_as_root,
            ..
        } => {
            append(
                pod,
                "volumes",
                json!({"name": FOLDER_VOLUME, "persistentVolumeClaim": {"claimName": name}}),
            );
            append(
                &mut container,
                "volumeMounts",
                json!({"name": FOLDER_VOLUME, "mountPath": working_dir, "subPath": WORK}),
            );
            append_by_key(
                &mut container,
                "env",
                "name",
                json!({"name": progress::TOKEN_VARIABLE, "value": token_link()}),
            );
            let mut prepare = prepare(&container, name, digest);
            if let Some(name) = config_map {
                append(
                    pod,
                    "volumes",
                    json!({"name": CODE_VOLUME, "configMap": {"name": name}}),
                );
                append(
                    &mut prepare,
                    "volumeMounts",
                    json!({"name": CODE_VOLUME, "mountPath": "/code"}),
                );
                append(&mut prepare, "args", format!("--code=/code/{ARCHIVE_KEY}").into());
            }
            // A new volume usually belongs to root.
            if *runs_as_root {
                prepare["securityContext"] = json!({"runAsUser": 0});
            }
            init.push(prepare);
        }
        Folder::Ephemeral { config_map, items } => {
            append(pod, "volumes", json!({"name": FOLDER_VOLUME, "emptyDir": {}}));
            append(
                pod,
                "volumes",
                json!({"name": CODE_VOLUME, "configMap": {"name": config_map, "items": items}}),
            );
            append(
                &mut container,
                "volumeMounts",
                json!({"name": FOLDER_VOLUME, "mountPath": working_dir}),
            );
            // Each top-level file or folder is mounted separately, so that the program can write beside them.
            for top in BTreeSet::from_iter(items.iter().filter_map(|item| item["path"].as_str()?.split('/').next())) {
                let mount = json!({"name": CODE_VOLUME, "mountPath": format!("{working_dir}/{top}"), "subPath": top});
                append_by_key(&mut container, "volumeMounts", "mountPath", mount);
            }
        }
    }
    init.extend(requirements.map(|file| install(&container, file)));
    init.extend(items(&pod["initContainers"]).iter().cloned());
    if !init.is_empty() {
        pod["initContainers"] = init.into();
    }
    pod["containers"][main] = container;
    Ok(())
}

fn token_link() -> String {
    format!("{SET_UP}/progress-token")
}

fn strip(template: &mut Value, main: usize) {
    fn remove(owner: &mut Value, list: &str, is_ours: impl Fn(&Value) -> bool) {
        if let Some(Value::Array(items)) = owner.get_mut(list) {
            items.retain(|item| !is_ours(item));
        }
    }
    let is_our_volume = |item: &Value| {
        [FOLDER_VOLUME, CODE_VOLUME, SET_UP_VOLUME]
            .iter()
            .any(|name| item["name"] == *name)
    };
    let pod = &mut template["spec"];
    remove(pod, "volumes", is_our_volume);
    remove(pod, "initContainers", |container| {
        container["name"] == PREPARE || container["name"] == INSTALL
    });
    remove(&mut pod["containers"][main], "volumeMounts", is_our_volume);
    remove(&mut pod["containers"][main], "env", |variable| {
        variable["value"] == token_link()
    });
}

/// The init container that unpacks the code. Admission gives it the operator's image.
fn prepare(main: &Value, claim: &str, digest: &str) -> Value {
    let mut container = helper_container::with_resources_of(main, PREPARE, "");
    if let Some(fields) = container.as_object_mut() {
        fields.remove("image");
    }
    let from_field = |name, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
    container["command"] = json!([outputs::BINARY, "folder", "prepare"]);
    container["args"] = json!([
        format!("--owner=$(JOB_NAME)/{claim}"),
        format!("--digest={digest}"),
        format!("--token-link={}", token_link())
    ]);
    container["env"] = json!([
        from_field("POD_NAME", "metadata.name"),
        from_field("JOB_NAME", &format!("metadata.labels['{}']", labels::JOB_NAME))
    ]);
    container["volumeMounts"] = json!([{"name": FOLDER_VOLUME, "mountPath": outputs::MOUNT_PATH}, {"name": SET_UP_VOLUME, "mountPath": SET_UP}]);
    container
}

/// The init container that installs the requirements. It sees what the program sees, such as `PIP_INDEX_URL`.
fn install(main: &Value, file: &str) -> Value {
    let mut container = helper_container::with_resources_of(main, INSTALL, "");
    if let Some(fields) = container.as_object_mut() {
        fields.remove("imagePullPolicy");
        for field in [
            "image",
            "imagePullPolicy",
            "securityContext",
            "workingDir",
            "volumeMounts",
            "env",
            "envFrom",
        ] {
            fields.extend(main.get(field).map(|value| (field.to_owned(), value.clone())));
        }
    }
    container["command"] = shell(include_str!("install.sh"), &[SET_UP, file]).into();
    container
}

/// What the init container that prepared the folder has to tell the user, if it succeeded.
pub fn note_from_preparation(pod: &Pod) -> Option<&str> {
    let mut statuses = pod.status.as_ref()?.init_container_statuses.iter().flatten();
    let ending = statuses
        .find(|status| status.name == PREPARE)?
        .state
        .as_ref()?
        .terminated
        .as_ref()?;
    ending.message.as_deref().filter(|_| ending.exit_code == 0)
}
