//! `kubectl train pull`.

use super::helper::{self, Helper};
use super::{Outputs, delete_claim, describe, writers};
use crate::cli::Pull;
use crate::cluster::{Cluster, resource};
use crate::code::PULLED_MARKER;
use crate::job::StoredJob;
use crate::screen::{self, Bar};
use crate::signals::Interrupted;
use crate::transaction::Transaction;
use anyhow::{Context, ensure};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};
use tfjob_api::labels;
use tfjob_api::outputs::{Claim, Contents, owned_by};
use tfjob_folder::{Progress, PullOptions, Pulled};

const REDRAW: Duration = Duration::from_millis(100);
/// How long to wait for the last pods of a job that has ended. They may be saving a checkpoint.
const STOP_TIMEOUT: Duration = Duration::from_secs(35);
const MAX_NAMED: usize = 5;

fn holds_code(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    !folder.join(PULLED_MARKER).exists() && entries.any(|entry| entry.path().extension().is_some_and(|end| end == "py"))
}

pub async fn pull(cluster: &Cluster, flags: Pull) -> anyhow::Result<()> {
    let Outputs { job, claim } = Outputs::find(cluster, &flags.job).await?;
    let claim = claim.with_context(|| match job.as_ref().and_then(|job| job.outputs_claim()) {
        Some(name) => format!("the claim of {}, {name}, has been deleted", flags.job),
        None => format!(
            "{} keeps no outputs; only a script that is run without --no-outputs does",
            flags.job
        ),
    })?;
    ensure!(
        claim.is_bound(),
        "{} has not started, so it has written nothing",
        flags.job
    );
    let name = claim.job().map_or(claim.name(), |(_, name)| name);
    // A job is often named after its project's folder. The next run would ship the outputs, and resume from them.
    ensure!(
        flags.folder.is_some() || !holds_code(name.as_ref()),
        "the folder {name} holds your code; name another, as in `kubectl train pull {} {name}-outputs`",
        flags.job
    );
    let folder = flags.folder.unwrap_or_else(|| name.into());
    // This is settled before any file is listed. Otherwise a file could be written after the list, and be lost.
    let is_final = job.as_ref().is_none_or(StoredJob::has_ended) && await_writers(cluster, &claim).await?;

    let is_new_in_project = folder.is_relative() && !folder.exists();
    let transaction = Transaction::new(cluster);
    let copying = async {
        let helper = Helper::start_for(&transaction, &claim).await?;
        let (folder, options) = (
            folder.clone(),
            PullOptions {
                source: claim.name().into(),
                is_final,
                force: flags.force,
            },
        );
        helper
            .session(move |session| tfjob_folder::pull(session, &folder, &options, progress_bar()))
            .await
    };
    let result = transaction.run(copying).await;
    if is_new_in_project && folder.exists() {
        // Otherwise the next `run .` would ship the model.
        std::fs::write(
            folder.join(PULLED_MARKER),
            "`kubectl train run` does not ship this folder.\n",
        )?;
    }
    let pulled = result.inspect_err(|error| {
        if error.is::<Interrupted>() {
            screen::eprint("\nThe pull is not complete. The same command continues it.");
        }
    })?;
    report(&pulled, name, &folder)?;
    if is_final {
        release(cluster, job.as_ref(), &claim, &pulled).await
    } else {
        screen::eprint(&format!(
            "{name} has not stopped, so it may write more, and its newest files may be incomplete"
        ));
        Ok(())
    }
}

/// Waits a while for the pods that write to the claim to end. Returns whether they have.
async fn await_writers(cluster: &Cluster, claim: &Claim) -> anyhow::Result<bool> {
    let began = Instant::now();
    while !writers(cluster, claim).await?.is_empty() {
        if began.elapsed() > STOP_TIMEOUT {
            return Ok(false);
        } else if began.elapsed() > helper::QUIET_WAIT / 3 {
            screen::eprint_once("Waiting for the job's last pods to stop");
        }
        tokio::time::sleep(helper::poll_interval(began)).await;
    }
    Ok(true)
}

fn progress_bar() -> impl FnMut(Progress) {
    let mut bar = Bar::new();
    let mut drawn: Option<Instant> = None;
    move |Progress {
              done_bytes,
              total_bytes,
          }| {
        if drawn.is_none_or(|drawn| drawn.elapsed() > REDRAW) {
            let caption = format!("{} of {}", screen::size(done_bytes), screen::size(total_bytes));
            bar.draw(done_bytes.saturating_mul(100) / total_bytes.max(1), &caption);
            drawn = Some(Instant::now());
        }
    }
}

fn report(pulled: &Pulled, job: &str, folder: &Path) -> anyhow::Result<()> {
    let copied = describe(Contents {
        files: pulled.files,
        bytes: pulled.bytes,
    });
    let folder = folder.display();
    screen::print(&match (pulled.files, pulled.present_files) {
        (0, 0) if pulled.missed.is_empty() => format!("{job} has written no file in its working folder"),
        (_, 0) => format!("Pulled {copied}, into {folder}"),
        (_, present) => format!(
            "Pulled {copied}, into {folder}, which already had {}",
            screen::count(present, "file")
        ),
    })?;
    if pulled.replaced > 0 {
        screen::eprint(&format!(
            "The pull replaced {} there",
            screen::count(pulled.replaced, "file")
        ));
    }
    if !pulled.outside_links.is_empty() {
        let links = screen::some_of(&pulled.outside_links, MAX_NAMED);
        screen::eprint(&format!("Left out, as links to outside the working folder: {links}"));
    }
    ensure!(
        pulled.missed.is_empty(),
        "could not copy {}",
        screen::some_of(&pulled.missed, MAX_NAMED)
    );
    Ok(())
}

/// Lets the claim be deleted along with its job, now that the user has all that it holds.
async fn release(cluster: &Cluster, job: Option<&StoredJob>, claim: &Claim, pulled: &Pulled) -> anyhow::Result<()> {
    let pods = cluster.list(&resource::<Pod>(), &Default::default()).await?;
    let is_helper = |pod: &Value| pod["metadata"]["labels"][labels::OUTPUTS_HELPER].is_string();
    if let Some(pod) = pods.iter().find(|pod| claim.is_in_use_by(pod) && !is_helper(pod)) {
        let pod = pod["metadata"]["name"].as_str().unwrap_or_default();
        screen::eprint(&format!("Claim {} is kept, because pod {pod} mounts it", claim.name()));
        return Ok(());
    }
    let Some(job) = job else {
        delete_claim(cluster, claim).await?;
        screen::eprint(&format!(
            "Its job has been deleted and you have every file, so claim {} is deleted",
            claim.name()
        ));
        return Ok(());
    };
    let contents = Contents {
        files: pulled.files + pulled.present_files,
        bytes: pulled.bytes + pulled.present_bytes,
    };
    let metadata = json!({"ownerReferences": owned_by(&job.object), "annotations": {labels::OUTPUTS_CONTENTS: json!(contents).to_string()}});
    cluster
        .patch(
            &resource::<PersistentVolumeClaim>(),
            claim.name(),
            json!({"metadata": metadata}),
        )
        .await
}
