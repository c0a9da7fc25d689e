//! `kubectl train run` and `rerun`. They make a draft of a job, apply the flags to it, and send it.

mod attachments;
mod changes;
mod companions;
mod dry_run;
mod env_file;
mod file;
mod new_claim;
mod probes;
mod script;
mod send;
mod storage;
mod sweep;
#[cfg(test)]
mod tests;

pub use probes::operators_image;
pub use script::{in_program_environment, note_from_preparation};

use crate::cli::{Connection, Rerun, Run, Submission};
use crate::cluster::Cluster;
use crate::code::{Code, Selection};
use crate::job::{StoredJob, without_suffix};
use crate::screen;
use anyhow::{Context, bail, ensure};
use script::{Equipped, Layout, Recipe, Script};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::rc::Rc;
use sweep::Sweep;
use tfjob_api::{Kind, MAX_REPLICAS, Settings, admission, labels, text};

/// The longest stem of a generated name. It leaves room in a pod's name for a suffix, the role and the index.
const MAX_STEM: usize = 40;

/// A job that has yet to be submitted, and the objects to create with it.
#[derive(Clone)]
struct Draft {
    kind: Kind,
    job: Value,
    script: Option<Rc<Script>>,
    /// The name of the ConfigMap with the code, if the job is part of a sweep, whose jobs share their attachments.
    shared_code: Option<String>,
    /// The ConfigMaps and Secrets that belong to this job alone.
    attachments: Vec<Value>,
    /// The other objects in the job's manifest.
    companions: Vec<Value>,
}

pub async fn run(connection: &Connection, flags: Run) -> anyhow::Result<ExitCode> {
    let submission = &flags.submission;
    let gathered = flags
        .script
        .as_ref()
        .map(|path| Recipe::gather(path, submission, None))
        .transpose()?;
    let manifest = flags.filename.as_deref().map(file::read).transpose()?;
    let mut cluster = match submission.dry_run {
        true => None,
        false => Some(Cluster::connect(connection).await?),
    };
    let served = |kind| cluster.as_ref().map_or(Ok(kind), |cluster| cluster.served(kind));
    let draft = match (gathered, manifest) {
        (Some((recipe, selection)), _) => {
            let kind = served(flags.kind)?;
            let mut draft = Draft::new(kind, script::new_job(kind, &fresh_name(&selection.title)));
            draft.adjust(submission)?;
            draft.ship(recipe, selection)?;
            draft
        }
        (None, Some(mut draft)) => {
            let served = served(draft.kind)?;
            let version = served.version();
            ensure!(
                served == draft.kind,
                "this cluster has {served} in {version} only; `tfjob-operator convert --to {version}` rewrites the manifest"
            );
            let written = StoredJob::new(draft.kind, draft.job.clone());
            draft.adjust(submission)?;
            match script::take_from_manifest(&written, &mut draft.companions)? {
                Some((mut recipe, mut code)) => {
                    recipe.change(submission, &mut code)?;
                    draft.set_script(recipe, code)?;
                }
                None => refuse_script_flags(submission)?,
            }
            draft
        }
        (None, None) => bail!("name a script, or a manifest with -f"),
    };
    let written = draft.job["metadata"]["namespace"].as_str().map(String::from);
    if let (Some(written), Some(chosen)) = (&written, &connection.namespace) {
        ensure!(
            written == chosen,
            "the manifest's namespace is {written}, but -n says {chosen}"
        );
    }
    if let Some((cluster, written)) = cluster.as_mut().zip(written) {
        cluster.namespace = written;
    }
    draft
        .deliver(cluster.as_ref(), submission, connection.namespace.as_deref())
        .await
}

pub async fn rerun(cluster: &Cluster, old: &StoredJob, flags: Rerun) -> anyhow::Result<ExitCode> {
    let submission = &flags.submission;
    let mut metadata = json!({"name": fresh_name(without_suffix(old.name()))});
    for field in ["labels", "annotations"] {
        if let Some(Value::Object(entries)) = old.object["metadata"].get(field) {
            let own = entries
                .iter()
                .filter(|(key, _)| !key.starts_with("kubectl.kubernetes.io/") && *key != labels::SUBMITTED_BY);
            metadata[field] = Value::Object(own.map(|(key, value)| (key.clone(), value.clone())).collect());
        }
    }
    let mut job = json!({"apiVersion": old.kind.api_version(), "kind": old.kind.profile().kind, "metadata": metadata, "spec": old.object["spec"]});
    if let Some(suspend) = job.pointer_mut("/spec/runPolicy/suspend") {
        *suspend = false.into();
    }
    let mut draft = Draft::new(old.kind, job);
    draft.adjust(submission)?;
    draft
        .attachments
        .extend(attachments::copy_from(cluster, old, &mut draft.job).await);
    match (Recipe::of(old)?, &flags.code) {
        (Some(earlier), Some(path)) => {
            let (recipe, selection) = Recipe::gather(path, submission, Some(earlier))?;
            draft.ship(recipe, selection)?;
        }
        (Some(mut recipe), None) => {
            let reading = script::read_code(cluster, old).await;
            let mut code =
                reading.with_context(|| format!("cannot read the code of {old}, so give it again with --code"))?;
            recipe.change(submission, &mut code)?;
            draft.set_script(recipe, code)?;
        }
        (None, Some(_)) => bail!("{old} came from a manifest, and has no shipped code for --code to replace"),
        (None, None) => refuse_script_flags(submission)?,
    }
    sweep::inherit(&mut draft, submission)?;
    draft
        .deliver(
            (!submission.dry_run).then_some(cluster),
            submission,
            Some(&cluster.namespace),
        )
        .await
}

fn refuse_script_flags(submission: &Submission) -> anyhow::Result<()> {
    let flags = &submission.script;
    ensure!(
        !(flags.changes_program() || flags.has_filters() || flags.changes_outputs()),
        "the flags for code and its outputs, such as --requirements, need a script or a folder, and not a manifest"
    );
    Ok(())
}

/// Makes a job name with a random suffix, such as `train-48213`.
fn fresh_name(title: &str) -> String {
    let words = Vec::from_iter(
        title
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty()),
    );
    let mut stem = words.join("-").to_lowercase();
    if !stem.starts_with(char::is_alphabetic) {
        stem.insert_str(0, "job-");
    }
    stem.truncate(MAX_STEM);
    format!("{}-{}", stem.trim_end_matches('-'), fastrand::u32(10_000..100_000))
}

impl Draft {
    fn new(kind: Kind, job: Value) -> Self {
        Self {
            kind,
            job,
            script: None,
            shared_code: None,
            attachments: Vec::new(),
            companions: Vec::new(),
        }
    }

    fn adjust(&mut self, submission: &Submission) -> anyhow::Result<()> {
        let changes = &submission.changes;
        if let Some(name) = &submission.name {
            self.job["metadata"]["name"] = name.as_str().into();
        }
        ensure!(
            changes.workers.is_none_or(|count| count.get() <= MAX_REPLICAS),
            "a job may have {MAX_REPLICAS} workers at most"
        );
        let mut variables = BTreeMap::new();
        for file in &changes.env_file {
            variables.extend(env_file::read(file)?);
        }
        if !variables.is_empty() {
            let name = script::attachment_name(&self.job, "env");
            changes::pass_secret(self.kind, &mut self.job, &name, &variables)?;
            self.attachments.push(
                json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": variables}),
            );
        }
        changes::apply(self.kind, &mut self.job, changes)?;
        self.check_name()
    }

    /// The API server would answer a bad name with a regular expression.
    fn check_name(&self) -> anyhow::Result<()> {
        let Some(name) = self.job["metadata"]["name"].as_str() else {
            return Ok(());
        };
        let valid = fresh_name(name);
        ensure!(
            text::has_dns_label_syntax(name) && name.starts_with(char::is_alphabetic),
            "{} cannot name a job; start with a letter and use only a-z, 0-9 and '-', as in {}",
            text::quoted(name),
            without_suffix(&valid)
        );
        let diagnostics = admission::judge(self.kind, &self.job, None, &Settings::default());
        match diagnostics
            .into_iter()
            .find(|diagnostic| diagnostic.refuses() && diagnostic.path == "metadata.name")
        {
            Some(diagnostic) => bail!("the name {}", diagnostic.message),
            None => Ok(()),
        }
    }

    /// Gives the job the code that was gathered, and says what that is.
    fn ship(&mut self, recipe: Recipe, mut selection: Selection) -> anyhow::Result<()> {
        let description = selection.describe();
        self.set_script(recipe.clone(), std::mem::take(&mut selection.code))?;
        changes::set_entry(
            &mut self.job["metadata"],
            "annotations",
            script::GIT_COMMIT,
            selection.commit.as_deref(),
        );
        screen::eprint(&description);
        recipe.mention_unused_requirements(&selection);
        Ok(())
    }

    fn set_script(&mut self, recipe: Recipe, code: Code) -> anyhow::Result<()> {
        self.script = Some(Script::new(self.kind, &mut self.job, recipe, code)?.into());
        Ok(())
    }

    /// Gives a script's job its code and its working folder.
    fn equip(&self, script: &Script, layout: Layout, runs_as_root: bool) -> anyhow::Result<Equipped> {
        script.equip(self.kind, &self.job, layout, runs_as_root, self.shared_code.as_deref())
    }

    /// Submits the job, or the sweep that is made from it. Without a cluster, it prints them.
    async fn deliver(
        self,
        cluster: Option<&Cluster>,
        submission: &Submission,
        namespace: Option<&str>,
    ) -> anyhow::Result<ExitCode> {
        match (cluster, submission.sweep.is_empty()) {
            (Some(cluster), true) => send::submit(cluster, self, submission.detach).await,
            (Some(cluster), false) => Sweep::new(self, submission)?.submit(cluster, submission.detach).await,
            (None, true) => dry_run::print([self], submission.output, namespace),
            (None, false) => {
                let drafts = Sweep::new(self, submission)?.drafts;
                dry_run::print(drafts.into_iter().map(|(draft, _)| draft), submission.output, namespace)
            }
        }
    }
}
