//! `kubectl train take-over`: moves the launchers of mpi-operator's running jobs from their batch Jobs to their MPIJobs.
//!
//! The operator has no right to touch batch Jobs, so this is done once, with the admin's own rights.

use crate::cli::TakeOver;
use crate::cluster::{Cluster, FORBIDDEN, code, plain, resource};
use crate::job::StoredJob;
use crate::{list, screen};
use anyhow::{Context, bail, ensure};
use k8s_openapi::api::{batch::v1::Job as BatchJob, core::v1::Pod};
use kube::api::{Api, DeleteParams, ListParams, ResourceExt};
use serde_json::json;
use std::time::Duration;
use tfjob_api::{Kind, labels, outputs::owned_by, status::State};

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
            job.name(),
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
            "No job needs to be taken over. This command has looked in {}.",
            list::scope(&cluster, &flags.jobs)
        ));
    }
    Ok(())
}

/// Returns the name of a replica's pod, given the name that this operator would choose. The two differ only for a
/// launcher that has been taken over, which keeps its batch Job's random suffix until the job restarts.
pub async fn actual_pod_name(pods: &Api<Pod>, job: &StoredJob, usual: &str) -> kube::Result<String> {
    if job.kind != Kind::MPIJobV2beta1 || usual != batch_job_name(job) {
        return Ok(usual.into());
    }
    let old = ListParams::default().labels(&format!("{BATCH_JOB_NAME}={usual}"));
    // The job also owns the pods of the launcher's earlier tries, but does not control them.
    let adopted = pods.list_metadata(&old).await?.into_iter().find(|pod| {
        let mut owners = pod.owner_references().iter();
        owners.any(|owner| owner.uid == job.uid() && owner.controller == Some(true))
    });
    Ok(adopted.map_or(usual.into(), |pod| pod.name_any()))
}

fn batch_job_name(job: &StoredJob) -> String {
    format!("{}-launcher", job.name())
}

/// A running mpi-operator would answer the deletion of a batch Job by starting a second launcher.
async fn ensure_mpi_operator_has_stopped(cluster: &Cluster) -> anyhow::Result<()> {
    let alive = ListParams::default()
        .labels(MPI_OPERATOR)
        .fields("status.phase!=Succeeded,status.phase!=Failed");
    let pods = match Api::<Pod>::all(cluster.client.clone()).list_metadata(&alive).await {
        // A user who may list only their own namespace's pods has to rely on the admin for this.
        Err(error) if code(&error) == Some(FORBIDDEN) => return Ok(()),
        answer => answer.map_err(plain)?,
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
async fn take_over(cluster: &Cluster, name: &str) -> anyhow::Result<Option<String>> {
    // The job is read again, because the jobs before it may have taken a while.
    let Some(job) = cluster.find_if_any(name).await?.filter(|job| !job.has_ended()) else {
        return Ok(None);
    };
    ensure!(
        job.status.observed_generation.is_some(),
        "tfjob-operator has not looked at this job yet; check that its chart has MPIJob in `kinds`, and mpi.version=v2beta1"
    );
    let batch_job = batch_job_name(&job);
    let found = cluster
        .api::<BatchJob>()
        .get_metadata_opt(&batch_job)
        .await
        .map_err(plain)?;
    let has_batch_job = found.is_some_and(|found| found.owner_references().iter().any(|owner| owner.uid == job.uid()));
    if has_moved_on(&job)? {
        if has_batch_job {
            cluster.delete(&resource::<BatchJob>(), &batch_job).await?;
        }
        return Ok(has_batch_job.then(|| format!("deleted its old batch Job {batch_job}, which it no longer uses")));
    }

    let mut pods = OldPods::of(cluster, &job, &batch_job).await?;
    ensure!(
        !pods.launchers.is_empty() || job.status.state() != Some(State::Running),
        "its launcher's pod is gone, so it may have finished; delete the job, or suspend and resume it to run it again"
    );
    if has_batch_job {
        release_pods(cluster, &batch_job).await?;
        pods = OldPods::of(cluster, &job, &batch_job).await?;
    }
    pods.adopt(cluster, &job).await
}

/// Whether the job has no use for an old launcher: it is suspended, has restarted, or has a launcher of its own.
/// The job's reason cannot tell, because any trouble with a worker takes the place of `HandOverNeeded`.
fn has_moved_on(job: &StoredJob) -> anyhow::Result<bool> {
    let ledger = &job.status.ledger;
    let has_launcher = job
        .spec()?
        .chief()
        .is_some_and(|launcher| ledger.seen.contains_key(&launcher.name));
    Ok(job.status.state() == Some(State::Suspended) || ledger.attempt() > 0 || has_launcher)
}

/// Deletes a batch Job, and leaves its pods. While it exists, it would replace a pod that is taken from it.
async fn release_pods(cluster: &Cluster, name: &str) -> anyhow::Result<()> {
    let batch_jobs = cluster.api::<BatchJob>();
    batch_jobs.delete(name, &DeleteParams::orphan()).await.map_err(plain)?;
    let released = async {
        while batch_jobs.get_metadata_opt(name).await.map_err(plain)?.is_some() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    };
    tokio::time::timeout(RELEASE_TIMEOUT, released)
        .await
        .with_context(|| format!("batch Job {name} is still being deleted"))?
}

/// The pods that mpi-operator made for a job.
struct OldPods {
    /// The oldest comes first.
    launchers: Vec<Pod>,
    workers: Vec<Pod>,
}

impl OldPods {
    async fn of(cluster: &Cluster, job: &StoredJob, batch_job: &str) -> anyhow::Result<Self> {
        let old = ListParams::default().labels(&format!("{},!{}", job.pod_selector(), labels::ATTEMPT));
        let pods = cluster.api::<Pod>().list(&old).await.map_err(plain)?;
        let (mut launchers, mut workers): (Vec<_>, Vec<_>) = pods
            .into_iter()
            .filter(|pod| pod.metadata.deletion_timestamp.is_none())
            .partition(|pod| pod.labels().get(BATCH_JOB_NAME).is_some_and(|name| name == batch_job));
        launchers.sort_by_key(ResourceExt::creation_timestamp);
        workers.retain(|pod| job.owns(pod));
        Ok(Self { launchers, workers })
    }

    async fn adopt(mut self, cluster: &Cluster, job: &StoredJob) -> anyhow::Result<Option<String>> {
        let pods = resource::<Pod>();
        let Some(newest) = self.launchers.pop() else {
            // A new launcher gets a new ssh key, which the old workers would refuse.
            for worker in &self.workers {
                cluster.delete(&pods, &worker.name_any()).await?;
            }
            return Ok(
                (!self.workers.is_empty()).then(|| "it had not begun to train, so it starts with new pods".into())
            );
        };
        // The pods of the launcher's earlier tries are deleted with the job, as they would have been.
        for earlier in self.launchers {
            cluster.add_owner(&pods, &earlier.name_any(), &job.object).await?;
        }
        let mut owners = owned_by(&job.object);
        owners[0]["controller"] = true.into();
        let name = newest.name_any();
        cluster
            .patch(&pods, &name, json!({"metadata": {"ownerReferences": owners}}))
            .await?;
        Ok(Some(format!("took over its launcher, pod {name}")))
    }
}
