//! `kubectl train delete`.

use crate::cli::Delete;
use crate::cluster::Cluster;
use crate::job::StoredJob;
use crate::outputs::{self, Outputs};
use crate::{list, screen};
use anyhow::Context;
use tfjob_api::outputs::Claim;

pub async fn run(cluster: &Cluster, flags: Delete) -> anyhow::Result<()> {
    // Every name is looked up first, so that a misspelt one deletes nothing.
    let mut targets = Vec::new();
    match (flags.outputs, &flags.jobs.selector) {
        (true, None) => {
            for name in &flags.jobs.names {
                let found = Outputs::find_unambiguous(cluster, name).await;
                targets.push(found.context("nothing was deleted")?);
            }
        }
        (true, Some(selector)) => {
            for job in list::labelled(cluster, selector).await? {
                targets.push(Outputs::of_job(cluster, job).await?);
            }
            for claim in outputs::claims(cluster, Some(selector)).await? {
                // A job that exists is chosen only by the labels that it has now.
                let found = Outputs::of_claim(cluster, claim).await?;
                targets.extend(found.job.is_none().then_some(found));
            }
            anyhow::ensure!(
                !targets.is_empty(),
                "no job or outputs in namespace {} have the labels {selector}",
                cluster.namespace
            );
        }
        (false, _) => {
            for job in list::chosen(cluster, &flags.jobs)
                .await
                .context("nothing was deleted")?
            {
                targets.push(Outputs::of_job(cluster, job).await?);
            }
        }
    }
    for Outputs { job, claim } in targets {
        if let Some(job) = &job {
            cluster.delete(&job.kind.resource(), job.name()).await?;
            screen::print(&format!("{job} deleted"))?;
        }
        match (claim, job) {
            (Some(claim), _) if flags.outputs => {
                outputs::delete_claim(cluster, &claim).await?;
                screen::print(&format!("persistentvolumeclaim/{} deleted", claim.name()))?;
            }
            (Some(claim), Some(job)) if !claim.is_owned() && claim.is_bound() => {
                screen::eprint(&what_is_kept(&job, &claim))
            }
            (Some(claim), Some(job)) if claim.contents().is_some_and(|contents| contents.files > 0) => {
                screen::eprint(&format!(
                    "The outputs of {job} have been pulled, so they are deleted too"
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

fn what_is_kept(job: &StoredJob, claim: &Claim) -> String {
    let what = match claim.contents() {
        Some(contents) => format!("The outputs of {job} are kept: {}", outputs::describe(contents)),
        None => format!("The outputs of {job} are kept, if it wrote any"),
    };
    let name = job.name();
    format!(
        "{what}. `kubectl train pull {name}` fetches them, and `kubectl train delete --outputs {name}` deletes them"
    )
}
