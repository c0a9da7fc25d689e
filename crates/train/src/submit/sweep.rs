//! `--sweep` makes a job for each combination of values. The jobs share their code and their Secrets.

use super::{Draft, changes, script, send};
use crate::cli::{Axis, Changes, Submission};
use crate::cluster::Cluster;
use crate::job::StoredJob;
use crate::{list, screen, wait};
use anyhow::{Context, bail, ensure};
use serde_json::Value;
use std::process::ExitCode;
use tfjob_api::{json::items, labels};

const MAX_JOBS: usize = 256;

/// A value for each of the sweep's names.
type Combination<'a> = Vec<(&'a str, &'a str)>;

pub struct Sweep {
    name: String,
    /// Each job, and its values in words.
    pub drafts: Vec<(Draft, String)>,
}

impl Sweep {
    pub fn new(mut base: Draft, submission: &Submission) -> anyhow::Result<Self> {
        let typed = &submission.changes;
        let combinations = combinations(&submission.sweep)?;
        let metadata = &base.job["metadata"];
        let generated = || super::fresh_name(metadata["generateName"].as_str().unwrap_or("sweep"));
        let name = metadata["name"].as_str().map_or_else(generated, String::from);
        base.shared_code = Some(script::attachment_name(&base.job, "code"));

        let has_place = |text: &str| {
            submission
                .sweep
                .iter()
                .any(|axis| text.contains(&placeholder(&axis.name)))
        };
        let variables = typed.env.iter().filter(|(_, value)| has_place(value));
        let variables = Vec::from_iter(variables.map(|(name, _)| name.as_str())).join(",");
        let metadata = &mut base.job["metadata"];
        if let Some(earlier) = metadata["annotations"][labels::SWEPT_VARIABLES].as_str() {
            ensure!(
                !typed.env.is_empty() || !typed.args.is_empty(),
                "this job got its sweep's values through the variables {earlier}, so say where the new ones go, with -e VARIABLE={{NAME}} or after --"
            );
        }
        changes::set_entry(metadata, "labels", labels::SWEEP, Some(&name));
        if !variables.is_empty() {
            changes::set_entry(metadata, "annotations", labels::SWEPT_VARIABLES, Some(&variables));
        }

        let digits = combinations.len().to_string().len();
        let mut drafts = Vec::new();
        for (number, combination) in (1..).zip(&combinations) {
            let mut draft = base.clone();
            draft.job["metadata"]["name"] = format!("{name}-{number:0digits$}").into();
            draft.check_name()?;
            give_values(&mut draft, typed, combination)?;
            let values = Vec::from_iter(combination.iter().map(|(name, value)| format!("{name}={value}")));
            drafts.push((draft, values.join(" ")));
        }
        Ok(Self { name, drafts })
    }

    /// Submits the jobs one by one. Those that were submitted before an error stay, since they may be training already.
    pub async fn submit(self, cluster: &Cluster, detach: bool) -> anyhow::Result<ExitCode> {
        let (name, count) = (&self.name, self.drafts.len());
        let selector = format!("{}={name}", labels::SWEEP);
        let earlier = list::labelled(cluster, &selector).await?;
        ensure!(
            earlier.is_empty(),
            "there is a sweep named {name} already; choose another --name, or delete it with `kubectl train delete -l {selector}`"
        );
        let mut jobs = Vec::<StoredJob>::new();
        for (draft, values) in self.drafts {
            let job = send::submit_part_of_sweep(cluster, draft).await.inspect_err(|_| {
                if !jobs.is_empty() {
                    let done = jobs.len();
                    screen::eprint(&format!("{done} of the sweep's {count} jobs were submitted before this one, and go on. `kubectl train delete -l {selector}` deletes them."));
                }
            })?;
            screen::eprint(&format!("{} has {values}", job.name()));
            jobs.push(job);
        }
        screen::eprint(&format!(
            "`kubectl train list -l {selector} --sort loss` ranks them by their loss"
        ));
        if detach {
            jobs.iter().try_for_each(|job| screen::print(&job.to_string()))?;
            return Ok(ExitCode::SUCCESS);
        }
        tokio::select! {
            code = wait::for_all(cluster, &jobs, None) => code,
            interrupted = crate::signals::caught() => {
                screen::eprint(&format!("\nThe sweep is still running. `kubectl train delete -l {selector}` stops it."));
                Err(interrupted.into())
            }
        }
    }
}

fn placeholder(name: &str) -> String {
    format!("{{{name}}}")
}

fn combinations(axes: &[Axis]) -> anyhow::Result<Vec<Combination<'_>>> {
    let count = axes
        .iter()
        .fold(1usize, |count, axis| count.saturating_mul(axis.values.len()));
    ensure!(
        count <= MAX_JOBS,
        "this sweep has {count} combinations, and the limit is {MAX_JOBS}"
    );
    let mut combinations = vec![Combination::new()];
    for Axis { name, values } in axes {
        if combinations[0].iter().any(|(known, _)| known == name) {
            bail!("--sweep has {name} twice; give all its values at once, with commas between them");
        }
        for start in std::mem::take(&mut combinations) {
            combinations.extend(values.iter().map(|value| [&start[..], &[(name, value)]].concat()));
        }
    }
    Ok(combinations)
}

/// A value replaces `{name}` in what was typed after `--` or `-e`. Unless that is a whole value, it is added as `--name=value`.
fn give_values(draft: &mut Draft, typed: &Changes, combination: &Combination) -> anyhow::Result<()> {
    let fill = |text: &String| {
        let replace = |text: String, (name, value): &(&str, &str)| text.replace(&placeholder(name), value);
        combination.iter().fold(text.clone(), replace)
    };
    let filled = Changes {
        args: typed.args.iter().map(fill).collect(),
        env: typed
            .env
            .iter()
            .map(|(name, value)| (name.clone(), fill(value)))
            .collect(),
        ..Changes::default()
    };
    changes::apply(draft.kind, &mut draft.job, &filled)?;
    for (name, value) in combination {
        let mut texts = typed.args.iter().chain(typed.env.iter().map(|(_, value)| value));
        if !texts.any(|text| takes_value(text, name)) {
            add_argument(draft, name, value).with_context(|| {
                format!("--{name} would not reach the program; write -e VARIABLE={{{name}}}, or put {{{name}}} in the arguments after --")
            })?;
        }
    }
    Ok(())
}

/// Whether the placeholder is a whole value. Within a longer one, such as `out/{lr}`, it only names something.
fn takes_value(text: &str, name: &str) -> bool {
    let start = text.strip_suffix(&placeholder(name));
    start.is_some_and(|start| start.is_empty() || (start.ends_with('=') && start.matches('=').count() == 1))
}

fn add_argument(draft: &mut Draft, name: &str, value: &str) -> anyhow::Result<()> {
    if let Some(script) = draft
        .script
        .as_ref()
        .and_then(|script| script.shell_script_without_arguments())
    {
        bail!("{script} does not pass on \"$@\"");
    }
    changes::for_each_pod(draft.kind, &mut draft.job, |mut pod| {
        let main = &*pod.main();
        let variables = items(&main["env"]).iter().map(|variable| &variable["value"]);
        let words = items(&main["command"])
            .iter()
            .chain(items(&main["args"]))
            .chain(variables);
        let is_stray = words.filter_map(Value::as_str).any(|word| takes_value(word, name));
        ensure!(!is_stray, "{{{name}}} is not replaced in --command or in a manifest");
        Ok(())
    })?;
    changes::add_argument(draft.kind, &mut draft.job, &format!("--{name}={value}"))
}
