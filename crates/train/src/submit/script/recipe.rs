//! What the user asked of a script's job. It is stored with the job, so that a rerun can build on it.

use super::program::Program;
use super::{CODE, config_map};
use crate::cli::{ScriptFlags, Submission};
use crate::cluster::{Cluster, plain};
use crate::code::{Code, Filters, Selection, Why};
use crate::job::StoredJob;
use crate::outputs::{Outputs, helper::Helper};
use crate::screen;
use crate::transaction::Transaction;
use anyhow::{Context, bail, ensure};
use k8s_openapi::api::core::v1::ConfigMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::Path;
use tfjob_api::json::items;

pub const ANNOTATION: &str = "training.kubeflow.org/script";
const USUAL_REQUIREMENTS: &str = "requirements.txt";

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recipe {
    pub(super) program: Program,
    /// The path of the requirements file within the code.
    pub requirements: Option<String>,
    pub storage: Storage,
    filters: Filters,
    /// A digest of the command that was made from the program.
    pub(super) command_digest: String,
    /// Whether the job has a command that this plugin did not make, as after an edit to a `--dry-run` manifest.
    #[serde(skip)]
    pub(super) keeps_command: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    pub size: Option<String>,
    pub class: Option<String>,
    pub is_off: bool,
}

impl Recipe {
    fn new(program: Program) -> Self {
        Self {
            program,
            requirements: None,
            storage: Storage::default(),
            filters: Filters::default(),
            command_digest: String::new(),
            keeps_command: false,
        }
    }

    pub(super) fn stored(job: &StoredJob) -> Option<Self> {
        serde_json::from_str(job.annotation(ANNOTATION)?).ok()
    }

    /// The recipe of an existing job, or None if the job has no shipped code.
    pub fn of(job: &StoredJob) -> anyhow::Result<Option<Self>> {
        if job.annotation(ANNOTATION).or(job.annotation(CODE)).is_none() {
            return Ok(None);
        }
        let spec = job.spec()?;
        let role = spec.deciding_role().with_context(|| format!("{job} has no replicas"))?;
        let command = &spec.template(role).container(&role.main).unwrap_or(&Value::Null)["command"];
        // Format 2 stored no recipe, and ended the command with the script.
        let mut recipe = Self::stored(job).unwrap_or_else(|| {
            let words = Vec::from_iter(
                items(command)
                    .iter()
                    .filter_map(|word| Some(word.as_str()?.replace("$$", "$"))),
            );
            let entry = words.last().and_then(|last| last.strip_prefix("./")).map(String::from);
            Self::new(entry.map_or(Program::Command(words), Program::Entry))
        });
        recipe.keeps_command = recipe.command_digest != tfjob_api::digest(command);
        Ok(Some(recipe))
    }

    /// Gathers a script or a folder. `earlier` is the recipe of the job that is run again.
    pub fn gather(path: &Path, submission: &Submission, earlier: Option<Self>) -> anyhow::Result<(Self, Selection)> {
        let flags = &submission.script;
        let folder = if path.is_dir() {
            path
        } else {
            path.parent().unwrap_or(path)
        };
        let has = |file: &&Path| crate::code::is_within(folder, file);
        let requirements = flags.requirements.as_deref().or(earlier
            .as_ref()
            .and_then(|earlier| earlier.requirements.as_ref())
            .map(Path::new));
        let named = Vec::from_iter(flags.entry.as_deref().into_iter().chain(requirements.filter(has)));
        let mut filters = earlier
            .as_ref()
            .map(|earlier| earlier.filters.clone())
            .unwrap_or_default();
        filters.include.retain(|file| has(&file.as_path()));
        filters.include.extend(flags.filters.include.iter().cloned());
        filters.exclude.extend(flags.filters.exclude.iter().cloned());
        filters.secrets.extend(env_file_names(submission));
        let mut selection = Selection::gather(path, &filters, &named)?;
        for pattern in selection
            .unused_patterns
            .iter()
            .filter(|pattern| flags.filters.exclude.contains(pattern))
        {
            screen::eprint(&format!(
                "warning: --exclude {pattern} matches nothing in {}",
                path.display()
            ));
        }

        let chosen = match (&flags.entry, earlier.as_ref().map(|earlier| &earlier.program)) {
            (Some(entry), _) => Some(Program::Entry(
                selection
                    .path_of(entry)
                    .with_context(|| format!("{} is not a file", entry.display()))?,
            )),
            _ if flags.command.is_some() => flags.command.clone().map(|words| Program::Command(words.0)),
            (None, Some(command @ Program::Command(_))) => Some(command.clone()),
            _ if !path.is_dir() => path
                .file_name()
                .and_then(|name| selection.path_of(name.as_ref()))
                .map(Program::Entry),
            (None, earlier) => earlier.cloned(),
        };
        let program = match chosen {
            Some(program) => program,
            None => {
                let is_withheld = |(path, why): &(&String, &Why)| Program::is_usual_entry(path) && **why == Why::Secret;
                if let Some((script, _)) = selection.left_out.iter().find(is_withheld) {
                    bail!(
                        "{script} seems to hold a secret; pass that with --env-file, or ship it with --include {script}"
                    );
                }
                Program::guess(&selection.code, &path.display().to_string())?
            }
        };
        let shipped_requirements = match requirements {
            Some(file) if has(&file) => Some(
                selection
                    .path_of(file)
                    .with_context(|| format!("{} is not a file", file.display()))?,
            ),
            Some(file) if flags.requirements.is_some() => Some(selection.code.add_requirements(file)?),
            Some(_) => bail!(
                "the old job's requirements are not in {}; name them with --requirements",
                path.display()
            ),
            None => None,
        };
        let mut recipe = earlier.unwrap_or_else(|| Self::new(program.clone()));
        recipe.keeps_command &= recipe.program == program && !flags.changes_program();
        (recipe.program, recipe.requirements) = (program, shipped_requirements);
        recipe.filters = selection.filters.clone();
        recipe.storage.change(flags);
        Ok((recipe, selection))
    }

    /// Applies the flags to a job that keeps the code that it has.
    pub fn change(&mut self, submission: &Submission, code: &mut Code) -> anyhow::Result<()> {
        let flags = &submission.script;
        self.filters.secrets.extend(env_file_names(submission));
        ensure!(!flags.has_filters(), "--exclude and --include need --code");
        if let Some(entry) = &flags.entry {
            self.program = Program::Entry(crate::code::inner_path(entry)?);
        }
        if let Some(words) = &flags.command {
            self.program = Program::Command(words.0.clone());
        }
        if let Some(file) = &flags.requirements {
            let shipped = crate::code::inner_path(file)
                .ok()
                .filter(|path| code.bytes(path).is_some());
            // The shipped copy keeps its place, so that the files which it includes are found.
            let is_current = |path: &String| {
                std::fs::read(file)
                    .ok()
                    .is_none_or(|bytes| code.bytes(path) == Some(&bytes))
            };
            self.requirements = Some(match shipped.filter(is_current) {
                Some(path) => path,
                None => code.add_requirements(file)?,
            });
        }
        self.keeps_command &= !flags.changes_program();
        self.storage.change(flags);
        Ok(())
    }

    pub fn mention_unused_requirements(&self, selection: &Selection) {
        if self.requirements.is_none() && selection.root.join(USUAL_REQUIREMENTS).is_file() {
            screen::eprint(&format!(
                "{USUAL_REQUIREMENTS} is not installed; `--requirements {USUAL_REQUIREMENTS}` does that"
            ));
        }
    }
}

fn env_file_names(submission: &Submission) -> impl Iterator<Item = String> {
    let files = submission.changes.env_file.iter();
    files.filter_map(|file| Some(file.file_name()?.to_str()?.to_owned()))
}

impl Storage {
    fn change(&mut self, flags: &ScriptFlags) {
        if flags.changes_outputs() {
            self.is_off = flags.no_outputs;
            self.size = flags.outputs_size.clone().or(self.size.take());
            self.class = flags.outputs_class.clone().or(self.class.take());
        }
    }
}

/// Reads the code of an existing job, from its ConfigMap or else from its claim.
pub async fn read_code(cluster: &Cluster, job: &StoredJob) -> anyhow::Result<Code> {
    if let Some(name) = job.annotation(CODE) {
        let stored = cluster.api::<ConfigMap>().get(name).await.map_err(plain)?;
        return read_config_map(stored, job);
    }
    let claim = Outputs::of_job(cluster, job.clone()).await?.claim;
    let claim = claim
        .filter(|claim| claim.is_bound())
        .context("its volume is gone, or never received it")?;
    let transaction = Transaction::new(cluster);
    let reading = async {
        Helper::start_for(&transaction, &claim)
            .await?
            .session(|session| session.read_code())
            .await
    };
    Code::unpack(&transaction.run(reading).await?)
}

fn read_config_map(config_map: ConfigMap, job: &StoredJob) -> anyhow::Result<Code> {
    let spec = job.spec()?;
    config_map::read(
        config_map,
        spec.deciding_role()
            .map_or(&Value::Null, |role| spec.template(role).spec()),
    )
}

/// Recognises a manifest that `--dry-run` printed, and takes its code and its claim out of the file's other objects.
/// Each job that is run from it then gets a claim of its own, and never resumes from an earlier job's files.
pub fn take_from_manifest(job: &StoredJob, objects: &mut Vec<Value>) -> anyhow::Result<Option<(Recipe, Code)>> {
    let Some(mut recipe) = Recipe::stored(job).map_or(Ok(None), |_| Recipe::of(job))? else {
        return Ok(None);
    };
    let mut take = |kind: &str, name: Option<&str>| {
        let position = objects
            .iter()
            .position(|object| object["kind"] == kind && name.is_some_and(|name| object["metadata"]["name"] == name));
        position.map(|position| objects.remove(position))
    };
    let config_map = take("ConfigMap", job.annotation(CODE));
    let config_map = config_map.context(
        "this job was made from a script whose code is not in the file; use `run` with that script, or `rerun`",
    )?;
    if let Some(claim) = take("PersistentVolumeClaim", job.outputs_claim()) {
        recipe.storage.size = claim["spec"]["resources"]["requests"]["storage"]
            .as_str()
            .map(String::from);
        recipe.storage.class = claim["spec"]["storageClassName"].as_str().map(String::from);
    }
    let code = serde_json::from_value(config_map)
        .map_err(Into::into)
        .and_then(|config_map| read_config_map(config_map, job));
    Ok(Some((recipe, code.context("cannot read the code in the file")?)))
}
