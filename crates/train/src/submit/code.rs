//! Ships a script or a folder in a ConfigMap.
//!
//! The ConfigMap is named after its contents, and every job that runs it is an owner. So it is deleted when the last of
//! those jobs is deleted.

use crate::cluster::{CONFLICT, Cluster, code, plain};
use crate::job::StoredJob;
use anyhow::{Context, bail, ensure};
use k8s_openapi::{ByteString, api::core::v1::ConfigMap};
use kube::api::{ApiResource, Patch, PatchParams};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The annotation on a job that names the ConfigMap with its code.
pub const ANNOTATION: &str = "training.kubeflow.org/code";
/// A ConfigMap holds at most 1 MiB.
const MAX_BYTES: usize = 1_000_000;
const MAX_FILES: usize = 200;
const USUAL_ENTRIES: [&str; 3] = ["train.py", "main.py", "__main__.py"];
const ADVICE: &str = "put data on a volume, and list what need not go in .gitignore";

#[derive(Default)]
pub struct Code {
    /// The name of the script or folder. The job is named after it.
    pub title: String,
    /// The path of the file to run.
    pub entry: String,
    pub has_shebang: bool,
    /// Each file's key in the ConfigMap, by its path.
    pub keys: BTreeMap<String, String>,
    pub config_map: Value,
}

impl Code {
    pub fn gather(path: &Path, entry: Option<&Path>) -> anyhow::Result<Self> {
        let whole = path
            .canonicalize()
            .with_context(|| format!("cannot read {}", path.display()))?;
        let mut files = read_files(path)?;
        let entry = choose_entry(path, entry, &files)?;
        let program = files.entry(entry.clone()).or_default();
        if !entry.ends_with(".py")
            && let Ok(text) = str::from_utf8(program)
        {
            // Unlike Python, a shell fails on the byte-order mark and the CRLFs that Windows editors add.
            *program = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into();
        }
        let has_shebang = program.starts_with(b"#!");

        let mut keys = BTreeMap::new();
        let mut config_map = json!({"apiVersion": "v1", "kind": "ConfigMap", "immutable": true});
        for (number, (path, bytes)) in files.into_iter().enumerate() {
            let key = format!("file-{number}");
            match String::from_utf8(bytes) {
                Ok(text) if !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t') => {
                    config_map["data"][&key] = text.into()
                }
                Ok(text) => config_map["binaryData"][&key] = json!(ByteString(text.into())),
                Err(error) => config_map["binaryData"][&key] = json!(ByteString(error.into_bytes())),
            }
            keys.insert(path, key);
        }
        config_map["metadata"] = json!({"name": format!("train-code-{}", tfjob_api::digest(&config_map))});
        let title = whole.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            title,
            entry,
            has_shebang,
            keys,
            config_map,
        })
    }

    /// Reads the code of an existing job. Returns None if the job was not made from a script.
    pub async fn of_job(cluster: &Cluster, job: &StoredJob) -> anyhow::Result<Option<Self>> {
        let Some(name) = job.object["metadata"]["annotations"][ANNOTATION].as_str() else {
            return Ok(None);
        };
        let stored = cluster
            .api::<ConfigMap>()
            .get(name)
            .await
            .map_err(plain)
            .with_context(|| format!("cannot read the code of {job}"))?;
        let mut config_map = json!(stored);
        config_map["metadata"] = json!({"name": name});
        Ok(Some(Self {
            config_map,
            ..Self::default()
        }))
    }

    pub fn name(&self) -> &str {
        self.config_map["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub async fn attach(&self, cluster: &Cluster, job: &StoredJob) -> kube::Result<()> {
        let owners = json!([{"apiVersion": job.kind.api_version(), "kind": job.kind.profile().kind, "name": job.name(), "uid": job.uid()}]);
        let mut config_map = self.config_map.clone();
        config_map["metadata"]["ownerReferences"] = owners.clone();
        match cluster.create(&ApiResource::erase::<ConfigMap>(&()), &config_map).await {
            Err(error) if code(&error) == Some(CONFLICT) => {
                let one_more = Patch::Strategic(json!({"metadata": {"ownerReferences": owners}}));
                cluster
                    .api::<ConfigMap>()
                    .patch(self.name(), &PatchParams::default(), &one_more)
                    .await
                    .map(drop)
            }
            created => created.map(drop),
        }
    }
}

/// Reads the files to ship, keyed by their paths in the folder. Hidden files and files that git ignores are left out.
fn read_files(root: &Path) -> anyhow::Result<BTreeMap<String, Vec<u8>>> {
    let folder = if root.is_dir() {
        root
    } else {
        root.parent().unwrap_or(root)
    };
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(false)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| entry.file_name() != "__pycache__");
    let mut files = BTreeMap::new();
    let mut total = 0;
    for entry in walk.build() {
        let path = entry?.into_path();
        if !path.is_file() {
            continue;
        }
        let mut bytes = Vec::new();
        let read = std::fs::File::open(&path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        total += read.with_context(|| format!("cannot read {}", path.display()))?;
        files.insert(within(folder, &path)?, bytes);
        ensure!(
            files.len() <= MAX_FILES,
            "{} has more than the limit of {MAX_FILES} files; {ADVICE}",
            root.display()
        );
        if total > MAX_BYTES
            && let Some((largest, _)) = files.iter().max_by_key(|(_, bytes)| bytes.len())
        {
            bail!(
                "{} is over the limit of 1 MB, with {largest} the largest file so far; {ADVICE}",
                root.display()
            );
        }
    }
    Ok(files)
}

fn within(folder: &Path, path: &Path) -> anyhow::Result<String> {
    let inner = PathBuf::from_iter(
        path.strip_prefix(folder)
            .unwrap_or(path)
            .components()
            .filter(|part| *part != std::path::Component::CurDir),
    );
    Ok(inner
        .to_str()
        .with_context(|| format!("the name of {} is not UTF-8", path.display()))?
        .to_owned())
}

fn choose_entry(root: &Path, chosen: Option<&Path>, files: &BTreeMap<String, Vec<u8>>) -> anyhow::Result<String> {
    if let Some(chosen) = chosen {
        let entry = within(root, chosen)?;
        ensure!(
            files.contains_key(&entry),
            "{entry} is not among the files of {} that are shipped",
            root.display()
        );
        return Ok(entry);
    }
    let mut candidates = Vec::from_iter(files.keys());
    if candidates.len() > 1 {
        candidates.retain(|path| path.ends_with(".py") && !path.contains('/'));
    }
    match (
        USUAL_ENTRIES.iter().find(|usual| files.contains_key(**usual)),
        &candidates[..],
    ) {
        (Some(usual), _) => Ok((*usual).into()),
        (None, [only]) => Ok((*only).clone()),
        _ => bail!(
            "cannot tell which file of {} to run; name it with --entry",
            root.display()
        ),
    }
}
