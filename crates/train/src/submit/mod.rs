//! `kubectl train run` and `rerun`.

mod changes;
mod code;
mod file;
mod script;
#[cfg(test)]
mod tests;

use crate::cli::{Connection, Format, Rerun, Run, Submission};
use crate::cluster::{self, CONFLICT, Cluster, plain};
use crate::job::StoredJob;
use crate::{logs, screen, wait};
use anyhow::{Context, bail};
use code::Code;
use serde_json::{Value, json};
use std::process::ExitCode;
use tfjob_api::{Kind, MAX_REPLICAS};

const INTERRUPTED: u8 = 130;
/// The longest stem of a generated name. It leaves room in a pod's name for a suffix, the role and the index.
const MAX_STEM: usize = 40;

/// A job that has yet to be submitted, and the objects to create with it.
struct Draft {
    kind: Kind,
    job: Value,
    code: Option<Code>,
    /// The other objects in the job's manifest.
    companions: Vec<Value>,
}

pub async fn run(connection: &Connection, flags: Run) -> anyhow::Result<ExitCode> {
    let mut draft = match (&flags.script, &flags.filename) {
        (Some(path), _) => {
            let code = Code::gather(path, flags.entry.as_deref())?;
            let name = fresh_name(&code.title);
            Draft {
                kind: flags.kind,
                job: script::job(flags.kind, &name, &code),
                code: Some(code),
                companions: Vec::new(),
            }
        }
        (None, Some(path)) => file::read(path)?,
        (None, None) => bail!("name a script, or a manifest with -f"),
    };
    draft.adjust(&flags.submission)?;
    let written = draft.job["metadata"]["namespace"].as_str().map(String::from);
    if let (Some(written), Some(chosen)) = (&written, &connection.namespace)
        && written != chosen
    {
        bail!("the manifest's namespace is {written}, but -n says {chosen}");
    }
    if flags.submission.dry_run {
        return draft.print(flags.submission.output, connection.namespace.as_deref());
    }
    let mut cluster = Cluster::connect(connection).await?;
    cluster.namespace = written.unwrap_or(cluster.namespace);
    draft.submit(&cluster, flags.submission.detach).await
}

pub async fn rerun(cluster: &Cluster, old: &StoredJob, flags: Rerun) -> anyhow::Result<ExitCode> {
    let mut metadata = json!({"name": fresh_name(without_suffix(old.name()))});
    for field in ["labels", "annotations"] {
        if let Some(Value::Object(entries)) = old.object["metadata"].get(field) {
            let own = entries
                .iter()
                .filter(|(key, _)| !key.starts_with("kubectl.kubernetes.io/"));
            metadata[field] = Value::Object(own.map(|(key, value)| (key.clone(), value.clone())).collect());
        }
    }
    let mut job = json!({"apiVersion": old.kind.api_version(), "kind": old.kind.profile().kind, "metadata": metadata, "spec": old.object["spec"]});
    if let Some(suspend) = job.pointer_mut("/spec/runPolicy/suspend") {
        *suspend = false.into();
    }
    let mut draft = Draft {
        kind: old.kind,
        code: Code::of_job(cluster, old).await?,
        job,
        companions: Vec::new(),
    };
    draft.adjust(&flags.submission)?;
    if flags.submission.dry_run {
        return draft.print(flags.submission.output, Some(&cluster.namespace));
    }
    draft.submit(cluster, flags.submission.detach).await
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

fn without_suffix(name: &str) -> &str {
    match name.rsplit_once('-') {
        Some((stem, suffix)) if suffix.len() == 5 && suffix.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}

impl Draft {
    fn adjust(&mut self, submission: &Submission) -> anyhow::Result<()> {
        if let Some(name) = &submission.name {
            self.job["metadata"]["name"] = name.as_str().into();
        }
        anyhow::ensure!(
            submission
                .changes
                .workers
                .is_none_or(|count| count.get() <= MAX_REPLICAS),
            "a job may have {MAX_REPLICAS} workers at most"
        );
        changes::apply(self.kind, &mut self.job, &submission.changes)
    }

    fn print(self, format: Option<Format>, namespace: Option<&str>) -> anyhow::Result<ExitCode> {
        let mut objects = vec![self.job];
        objects.extend(self.code.map(|code| code.config_map));
        objects.extend(self.companions);
        if let Some(namespace) = namespace {
            objects
                .iter_mut()
                .for_each(|object| object["metadata"]["namespace"] = namespace.into());
        }
        screen::objects(&objects, format.unwrap_or(Format::Yaml))?;
        Ok(ExitCode::SUCCESS)
    }

    async fn submit(mut self, cluster: &Cluster, detach: bool) -> anyhow::Result<ExitCode> {
        let served = cluster.served(self.kind)?;
        if served != self.kind {
            let version = served.version();
            anyhow::ensure!(
                self.code.is_some(),
                "this cluster has {served} in {version} only; `tfjob-operator convert --to {version}` rewrites the manifest"
            );
            tfjob_api::admission::convert_to_version(self.kind, served, &mut self.job)?;
            self.kind = served;
        }
        // From here on, Ctrl-C cannot leave a job without its code.
        let mut interrupts = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
        let mut resource = self.kind.resource();
        if let Some((_, version)) = self.job["apiVersion"]
            .as_str()
            .and_then(|written| written.split_once('/'))
        {
            resource.api_version = format!("{}/{version}", Kind::GROUP);
            resource.version = version.into();
        }
        let job = match cluster.create(&resource, &self.job).await {
            Ok(stored) => StoredJob::new(self.kind, stored),
            Err(error) if cluster::code(&error) == Some(CONFLICT) => {
                bail!("{}; choose another --name, or delete that job", plain(error))
            }
            Err(error) => return Err(plain(error)),
        };
        if let Err(error) = self.create_the_rest(cluster, &job).await {
            cluster
                .delete(&job)
                .await
                .with_context(|| format!("{error:#}, and {job} is left behind"))?;
            return Err(error);
        }
        if detach {
            screen::print(&job.to_string())?;
            return Ok(ExitCode::SUCCESS);
        }
        screen::eprint(&format!("{job} is submitted"));
        tokio::select! {
            ended = logs::follow_new_job(cluster, job.clone()) => Ok(wait::conclude(&job, ended?)),
            _ = interrupts.recv() => {
                screen::eprint(&format!("\n{job} is still running. `kubectl train logs -f {job}` follows it, and `kubectl train delete {job}` stops it."));
                Ok(INTERRUPTED.into())
            }
        }
    }

    /// Creates the code's ConfigMap and the manifest's other objects. The job is created first, so that a rejected job
    /// leaves nothing behind. Its pods wait for these objects.
    async fn create_the_rest(&self, cluster: &Cluster, job: &StoredJob) -> anyhow::Result<()> {
        if let Some(code) = &self.code {
            code.attach(cluster, job)
                .await
                .map_err(plain)
                .context("cannot ship the code")?;
        }
        for companion in &self.companions {
            file::create_companion(cluster, companion).await?;
        }
        Ok(())
    }
}
