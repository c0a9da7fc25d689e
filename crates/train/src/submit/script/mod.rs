//! What sets a job that runs shipped code apart from one that comes from a manifest.

mod config_map;
mod launchers;
mod pods;
mod program;
mod recipe;
mod skeleton;

pub use launchers::file_name;
pub use pods::{PREPARE, note_from_preparation};
pub use program::without_packages;
pub use recipe::{Recipe, Storage, read_code, take_from_manifest};
pub use skeleton::job as new_job;

use super::changes::{self, PodOfRole};
use crate::code::Code;
use crate::job::StoredJob;
use crate::transaction::random_suffix;
use pods::Folder;
use serde_json::{Value, json};
use tfjob_api::{Job, Kind, Settings, admission, labels};
use tfjob_folder::Archive;

/// The annotation on a job that names the ConfigMap with its code. Larger code is only on the job's claim.
pub const CODE: &str = "training.kubeflow.org/code";
pub const GIT_COMMIT: &str = "training.kubeflow.org/git-commit";
/// A claim's name is also the value of a label, and so has at most 63 characters.
const MAX_STEM: usize = 49;

/// Where a job keeps its working folder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Every pod mounts one `ReadWriteMany` claim.
    Shared,
    /// The first pod mounts a `ReadWriteOnce` claim.
    FirstPod,
    /// There is no claim, and the folder is lost with its pod.
    Ephemeral,
}

pub struct Script {
    pub recipe: Recipe,
    /// Whether the program is an MPI launcher's, and not that of each rank.
    pub runs_on_launcher: bool,
    code: Code,
    archive: Archive,
}

/// A job that is ready to be created, and what it needs.
pub struct Equipped {
    pub job: Value,
    pub claim_name: Option<String>,
    pub config_map: Option<Value>,
    /// The code, if it is too large for a ConfigMap and must be uploaded to the claim.
    pub upload: Option<Archive>,
}

/// A name for an object that belongs to one job, such as `train-outputs-kqzvw`.
pub fn attachment_name(job: &Value, purpose: &str) -> String {
    let metadata = &job["metadata"];
    let name = metadata["name"]
        .as_str()
        .or(metadata["generateName"].as_str())
        .unwrap_or("job");
    format!(
        "{}-{purpose}-{}",
        name[..name.floor_char_boundary(MAX_STEM)].trim_end_matches('-'),
        random_suffix()
    )
}

fn read(kind: Kind, job: &Value) -> anyhow::Result<Job> {
    Ok(admission::read(kind, job, &Settings::default())?)
}

/// Wraps a command so that it sees the packages that a job's program sees.
pub fn in_program_environment(job: &StoredJob, command: Vec<String>) -> Vec<String> {
    match Recipe::stored(job).and_then(|recipe| recipe.requirements) {
        Some(_) => program::with_packages(command, str::to_owned),
        None => command,
    }
}

impl Script {
    /// Sets the job's commands, unless the recipe says that they are the user's own.
    pub fn new(kind: Kind, job: &mut Value, mut recipe: Recipe, mut code: Code) -> anyhow::Result<Self> {
        if let program::Program::Entry(path) = &recipe.program
            && !path.ends_with(".py")
        {
            code.make_runnable(path);
        }
        let mut runs_on_launcher = false;
        if !recipe.keeps_command {
            let processes = kind.profile().script.processes_field.map(|field| &job["spec"][field]);
            let processes = processes.map_or(1, |count| {
                count.to_string().trim_matches('"').parse().unwrap_or(u32::MAX)
            });
            let commands =
                recipe
                    .program
                    .commands(&read(kind, job)?, processes, &code, recipe.requirements.is_some())?;
            changes::for_each_pod(kind, job, |mut pod| {
                match (pod.role.is_host, &commands.host) {
                    (false, _) => changes::set_command(kind, pod.main(), &commands.main),
                    (true, Some(command)) => pod.main()["command"] = json!(command),
                    (true, None) => {}
                }
                Ok(())
            })?;
            runs_on_launcher = commands.runs_on_launcher;
            if runs_on_launcher {
                crate::screen::eprint("The program starts the ranks itself, so it runs once, on the launcher");
            }
            recipe.command_digest = tfjob_api::digest(&json!(commands.main));
        }
        Ok(Self {
            recipe,
            runs_on_launcher,
            archive: code.pack()?,
            code,
        })
    }

    /// The shipped shell script that the job runs, if that script never reads its arguments.
    pub fn shell_script_without_arguments(&self) -> Option<&str> {
        let path = match &self.recipe.program {
            program::Program::Entry(path) => path,
            program::Program::Command(words) => launchers::program_in(words)?,
        };
        let text = launchers::text_of(path, &self.code);
        let first_line = text.lines().next()?;
        let is_shell = path.ends_with(".sh") || (first_line.starts_with("#!") && first_line.ends_with("sh"));
        let reads_them = ["$@", "$*", "$1", "${@", "${*", "${1", "getopts"]
            .iter()
            .any(|sign| text.contains(sign));
        (is_shell && !reads_them).then_some(path)
    }

    /// The layouts to try, best first. A volume of one node is what most clusters have, and is enough for one pod.
    pub fn layouts(&self, kind: Kind, job: &Value) -> anyhow::Result<Vec<Layout>> {
        Ok(match read(kind, job)?.total_replicas() {
            _ if self.recipe.storage.is_off => vec![Layout::Ephemeral],
            1 => vec![Layout::FirstPod, Layout::Shared],
            _ => vec![Layout::Shared, Layout::FirstPod],
        })
    }

    /// The jobs of a sweep name one ConfigMap, `shared_code`. Without a claim it holds files, and not an archive.
    pub fn equip(
        &self,
        kind: Kind,
        job: &Value,
        layout: Layout,
        runs_as_root: bool,
        shared_code: Option<&str>,
    ) -> anyhow::Result<Equipped> {
        let code_name = match (shared_code, layout) {
            (None, _) => attachment_name(job, "code"),
            (Some(name), Layout::Ephemeral) => format!("{name}-files"),
            (Some(name), _) => name.into(),
        };
        let claim_name = (layout != Layout::Ephemeral).then(|| attachment_name(job, "outputs"));
        let is_small = self.archive.bytes.len() <= config_map::MAX_BYTES;
        let (config_map, folder) = match claim_name.clone() {
            None => {
                let (object, items) = config_map::of_files(&code_name, &self.code)?;
                (
                    Some(object),
                    Folder::Ephemeral {
                        config_map: code_name.clone(),
                        items,
                    },
                )
            }
            Some(name) => (
                is_small.then(|| config_map::of_archive(&code_name, &self.archive)),
                Folder::Claim {
                    name,
                    is_shared: layout == Layout::Shared,
                    digest: self.archive.digest.clone(),
                    config_map: is_small.then(|| code_name.clone()),
                    runs_as_root,
                },
            ),
        };
        for map in ["labels", "annotations"] {
            let entries = &job["metadata"][map];
            anyhow::ensure!(
                entries.is_null() || entries.is_object(),
                "the job's {map} are not a map"
            );
        }
        let mut job = job.clone();
        changes::for_each_pod(kind, &mut job, |PodOfRole { role, template, main }| {
            let requirements = self.recipe.requirements.as_deref().filter(|_| !role.awaits_workers);
            pods::equip(template, main, &folder, requirements)
        })?;
        if layout == Layout::FirstPod && config_map.is_none() && !kind.profile().pods.needs_services {
            // The other pods fetch the code from the first, by its name.
            job["spec"]["runPolicy"]["services"] = "PerReplica".into();
        }
        let metadata = &mut job["metadata"];
        changes::set_entry(
            metadata,
            "annotations",
            recipe::ANNOTATION,
            Some(&json!(self.recipe).to_string()),
        );
        changes::set_entry(
            metadata,
            "annotations",
            CODE,
            config_map.as_ref().map(|_| code_name.as_str()),
        );
        changes::set_entry(metadata, "labels", labels::OUTPUTS, claim_name.as_deref());
        Ok(Equipped {
            job,
            claim_name,
            upload: config_map.is_none().then(|| self.archive.clone()),
            config_map,
        })
    }
}
