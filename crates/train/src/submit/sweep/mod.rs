//! `--sweep` makes a job for each combination of values. The jobs share their code and their Secrets.

#[cfg(test)]
mod tests;
mod values;

pub use values::inherit;

use super::{Draft, changes, script, send};
use crate::cli::{Axis, Submission};
use crate::cluster::Cluster;
use crate::job::StoredJob;
use crate::{list, screen, wait};
use anyhow::{bail, ensure};
use std::process::ExitCode;
use tfjob_api::{labels, status::State};
use values::{give_values, placeholder};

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

        let variables = typed.env.iter().filter(|(_, value)| {
            submission
                .sweep
                .iter()
                .any(|axis| value.contains(&placeholder(&axis.name)))
        });
        let variables = Vec::from_iter(variables.map(|(name, _)| name.as_str())).join(",");
        let metadata = &mut base.job["metadata"];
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
                    screen::eprint(&format!("{done} of the sweep's {count} jobs were submitted before this one, and are still running. `kubectl train delete -l {selector}` deletes them."));
                }
            })?;
            screen::eprint(&format!("{} has {values}", job.name()));
            jobs.push(job);
        }
        let advice = format!("`kubectl train list -l {selector} --sort loss` ranks them by their loss");
        if detach {
            screen::eprint(&advice);
            jobs.iter().try_for_each(|job| screen::print(&job.to_string()))?;
            return Ok(ExitCode::SUCCESS);
        }
        tokio::select! {
            code = wait::for_all(cluster, &jobs, None) => {
                let ended = list::labelled(cluster, &selector).await.unwrap_or_default();
                let succeeded = ended.iter().filter(|job| job.status.state() == Some(State::Succeeded)).count();
                code.inspect(|_| screen::eprint(&format!("{succeeded} of {count} jobs succeeded. {advice}")))
            }
            interrupted = crate::signals::caught() => {
                screen::eprint(&format!("\nThe sweep is still running. `kubectl train delete -l {selector}` stops it."));
                Err(interrupted.into())
            }
        }
    }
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
