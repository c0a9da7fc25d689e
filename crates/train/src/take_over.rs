//! `kubectl train take-over`: moves the launchers of mpi-operator's running jobs from their batch Jobs to their MPIJobs.
//!
//! The operator has no right to touch batch Jobs, so this is done once, with the admin's own rights.

use crate::cli::TakeOver;
use crate::cluster::{Cluster, plain, resource};
use crate::job::StoredJob;
use crate::{list, screen};
use anyhow::{Context, bail, ensure};
use k8s_openapi::api::{batch::v1::Job as BatchJob, core::v1::Pod};
use kube::api::{Api, DeleteParams, ListParams, ResourceExt};
use serde_json::json;
use std::time::Duration;
use tfjob_api::{Kind, outputs::owned_by, status::Reason};

/// The label that mpi-operator's own manifests give its pod.
const MPI_OPERATOR: &str = "app.kubernetes.io/name=mpi-operator";
/// Kubernetes puts the name of a batch Job in this label of its pods.
const BATCH_JOB_NAME: &str = "batch.kubernetes.io/job-name";
/// How long Kubernetes' garbage collector gets to release a batch Job's pods.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(60);

pub async fn run(cluster: &Cluster, flags: TakeOver) -> anyhow::Result<()> {
    let kinds = Vec::from_iter(
        cluster
            .kinds
            .iter()
            .copied()
            .filter(|kind| *kind == Kind::MPIJobV2beta1),
    );
    if kinds.is_empty() {
        screen::eprint(
            "There is nothing to take over: this cluster has no MPIJob v2beta1, which is mpi-operator's kind.",
        );
        return Ok(());
    }
    ensure_mpi_operator_has_stopped(cluster).await?;
    let cluster = Cluster {
        kinds,
        ..cluster.clone()
    };
    let (mut taken, mut failed) = (0, 0);
    for job in list::fetch(&cluster, &flags.jobs, list::whole).await? {
        let namespace = job.namespace().to_owned();
        let subject = format!("{job} in namespace {namespace}");
        match take_over(
            &Cluster {
                namespace,
                ..cluster.clone()
            },
            &job,
        )
        .await
        {
            Ok(None) => {}
            Ok(Some(outcome)) => {
                taken += 1;
                screen::print(&format!("{subject}: {outcome}"))?;
            }
            Err(error) => {
                failed += 1;
                screen::eprint(&format!("{subject}: {error:#}"));
            }
        }
    }
    ensure!(
        failed == 0,
        "{failed} of the jobs could not be taken over; it is safe to run this command again"
    );
    if taken == 0 {
        screen::eprint(&format!(
            "No job in {} needs to be taken over.",
            list::scope(&cluster, &flags.jobs)
        ));
    }
    Ok(())
}

/// A running mpi-operator would answer the deletion of a batch Job by starting a second launcher.
async fn ensure_mpi_operator_has_stopped(cluster: &Cluster) -> anyhow::Result<()> {
    let running = ListParams::default()
        .labels(MPI_OPERATOR)
        .fields("status.phase=Running");
    // A user who may list only their own namespace's pods has to rely on the admin for this.
    let Ok(pods) = Api::<Pod>::all(cluster.client.clone()).list_metadata(&running).await else {
        return Ok(());
    };
    match pods.items.first() {
        None => Ok(()),
        Some(pod) => bail!(
            "mpi-operator is still running, as pod {} in namespace {}; scale its Deployment to 0, and run this again once that pod is gone",
            pod.name_any(),
            pod.namespace().unwrap_or_default()
        ),
    }
}

/// Says what was done, if the job needed anything. After an interruption at any point, a second call finishes the work.
async fn take_over(cluster: &Cluster, job: &StoredJob) -> anyhow::Result<Option<String>> {
    if job.has_ended() {
        return Ok(None);
    }
    let name = format!("{}-launcher", job.name());
    let batch_jobs = cluster.api::<BatchJob>();
    let batch_job = batch_jobs.get_metadata_opt(&name).await.map_err(plain)?;
    let has_batch_job =
        batch_job.is_some_and(|found| found.owner_references().iter().any(|owner| owner.uid == job.uid()));
    if job.status.reason != Some(Reason::HandOverNeeded) {
        if !has_batch_job {
            return Ok(None);
        }
        ensure!(
            job.status.observed_generation.is_some(),
            "tfjob-operator has not looked at this job yet; check that its chart has MPIJob in `kinds`, and mpi.version=v2beta1"
        );
        // The job is suspended, or has restarted since the install. Either way, its launcher is now the operator's to make.
        cluster.delete(&resource::<BatchJob>(), &name).await?;
        return Ok(Some(format!(
            "deleted its old batch Job {name}, which it no longer uses"
        )));
    }
    if has_batch_job {
        batch_jobs.delete(&name, &DeleteParams::orphan()).await.map_err(plain)?;
        // While a batch Job exists, it would replace a pod that is taken from it.
        let released = async {
            while batch_jobs.get_metadata_opt(&name).await.map_err(plain)?.is_some() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            anyhow::Ok(())
        };
        tokio::time::timeout(RELEASE_TIMEOUT, released)
            .await
            .with_context(|| format!("batch Job {name} is still being deleted"))??;
    }
    adopt_launcher(cluster, job, &name).await.map(Some)
}

async fn adopt_launcher(cluster: &Cluster, job: &StoredJob, batch_job: &str) -> anyhow::Result<String> {
    let pods = resource::<Pod>();
    let of_job = ListParams::default().labels(&job.pod_selector());
    let all = cluster.api::<Pod>().list(&of_job).await.map_err(plain)?;
    let (mut launchers, workers): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|pod| pod.labels().get(BATCH_JOB_NAME).is_some_and(|name| name == batch_job));
    // An earlier job of the same name may have left pods.
    launchers.retain(|pod| {
        pod.creation_timestamp()
            .is_some_and(|time| time.0.as_second() >= job.created())
    });
    launchers.sort_by_key(ResourceExt::creation_timestamp);
    let Some(newest) = launchers.pop() else {
        // A new launcher gets a new ssh key, which the old workers would refuse.
        for worker in workers.iter().filter(|pod| job.owns(pod)) {
            cluster.delete(&pods, &worker.name_any()).await?;
        }
        return Ok("it has no launcher pod, so it starts again with new workers".into());
    };
    // The pods of the launcher's earlier tries are deleted with the job, as they would have been.
    for earlier in launchers {
        cluster.add_owner(&pods, &earlier.name_any(), &job.object).await?;
    }
    let mut owners = owned_by(&job.object);
    owners[0]["controller"] = true.into();
    let name = newest.name_any();
    cluster
        .patch(&pods, &name, json!({"metadata": {"ownerReferences": owners}}))
        .await?;
    Ok(format!("took over its launcher, pod {name}"))
}
