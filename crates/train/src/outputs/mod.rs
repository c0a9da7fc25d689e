//! The volume claims that hold scripts' outputs, and `kubectl train outputs`, which lists them.

pub mod helper;
mod pull;

pub use pull::pull;

use crate::cli::{self, JobScope};
use crate::cluster::{Cluster, plain, resource};
use crate::job::{StoredJob, seconds_since};
use crate::{list, screen};
use anyhow::bail;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::api::ListParams;
use serde_json::Value;
use tfjob_api::outputs::{Claim, Contents, helper_pod};
use tfjob_api::{Kind, labels, text};

/// A job and its claim. Either may be gone, but not both.
pub struct Outputs {
    pub job: Option<StoredJob>,
    pub claim: Option<Claim>,
}

impl Outputs {
    pub async fn of_job(cluster: &Cluster, job: StoredJob) -> anyhow::Result<Self> {
        let claim = match job.outputs_claim() {
            Some(name) => cluster.api().get_opt(name).await.map_err(plain)?.map(Claim),
            None => None,
        };
        // A copy of a job's manifest names the claim too, but has no claim of its own.
        let is_own = |claim: &Claim| {
            let is_recorded =
                claim.job_uid().is_none_or(|uid| uid == job.uid()) || claim.job() == Some((job.kind, job.name()));
            is_recorded && !claim.is_terminating()
        };
        Ok(Self {
            claim: claim.filter(is_own),
            job: Some(job),
        })
    }

    /// Finds outputs by the name of their job, which may have been deleted, or of their claim. A job that exists is
    /// preferred to deleted ones of its name.
    pub async fn find(cluster: &Cluster, written: &str) -> anyhow::Result<Self> {
        match cluster.find_if_any(written).await? {
            Some(job) => Self::of_job(cluster, job).await,
            None => Self::find_among_claims(cluster, written, None).await,
        }
    }

    /// Like [`Self::find`], but it refuses a name that more than one job has had.
    pub async fn find_unambiguous(cluster: &Cluster, written: &str) -> anyhow::Result<Self> {
        Self::find_among_claims(cluster, written, cluster.find_if_any(written).await?).await
    }

    /// `live` is the job that has the name now, if there is one.
    async fn find_among_claims(cluster: &Cluster, written: &str, live: Option<StoredJob>) -> anyhow::Result<Self> {
        let (kind, name) = written
            .split_once('/')
            .map_or((None, written), |(kind, name)| (cli::kind(kind).ok(), name));
        let is_named = |(own_kind, own_name): (Kind, &str)| {
            own_name == name && kind.is_none_or(|kind| kind.same_named().any(|same| same == own_kind))
        };
        let mut found = claims(cluster, None).await?;
        found.retain(|claim| claim.name() == written || claim.job().is_some_and(is_named));
        let others = found
            .iter()
            .filter(|claim| live.as_ref().and_then(StoredJob::outputs_claim) != Some(claim.name()));
        if others.count() + usize::from(live.is_some()) > 1 {
            let names = text::alternatives(&Vec::from_iter(found.iter().map(Claim::name)));
            bail!(
                "several jobs have been named {name}; write the claim that you mean, {names}, as `kubectl train outputs` lists it"
            );
        }
        if let Some(job) = live {
            return Self::of_job(cluster, job).await;
        }
        let Some(claim) = found.pop() else {
            bail!(
                "{}, and `kubectl train outputs` what deleted jobs have left",
                cluster.no_such_job(written)
            )
        };
        Self::of_claim(cluster, claim).await
    }

    pub async fn of_claim(cluster: &Cluster, claim: Claim) -> anyhow::Result<Self> {
        let mut job = None;
        if let Some((kind, _)) = claim.job() {
            let users = cluster
                .list(&kind.resource(), &ListParams::default().labels(&claim.users_selector()))
                .await?;
            job = claim.own_job(users).map(|object| StoredJob::new(kind, object));
        }
        Ok(Self {
            job,
            claim: Some(claim),
        })
    }
}

/// The claims of outputs. `selector` may narrow them by the labels of their jobs.
pub async fn claims(cluster: &Cluster, selector: Option<&str>) -> anyhow::Result<Vec<Claim>> {
    let selector = Vec::from_iter([labels::OUTPUTS_OF].into_iter().chain(selector)).join(",");
    let list = cluster
        .api()
        .list(&ListParams::default().labels(&selector))
        .await
        .map_err(plain)?;
    Ok(list
        .into_iter()
        .map(Claim)
        .filter(|claim| !claim.is_terminating())
        .collect())
}

/// The job's pods that mount the claim, and have not ended.
pub async fn writers(cluster: &Cluster, claim: &Claim) -> anyhow::Result<Vec<Value>> {
    let mut pods = cluster
        .list(
            &resource::<Pod>(),
            &ListParams::default().labels(&claim.users_selector()),
        )
        .await?;
    pods.retain(|pod| claim.is_in_use_by(pod));
    Ok(pods)
}

pub async fn delete_claim(cluster: &Cluster, claim: &Claim) -> anyhow::Result<()> {
    cluster
        .delete(&resource::<PersistentVolumeClaim>(), claim.name())
        .await?;
    // Kubernetes keeps a claim for as long as any pod names it.
    let helpers = ListParams::default().labels(&helper_pod::selector(claim.name()));
    for pod in cluster.list(&resource::<Pod>(), &helpers).await? {
        cluster
            .delete(&resource::<Pod>(), pod["metadata"]["name"].as_str().unwrap_or_default())
            .await?;
    }
    Ok(())
}

pub fn describe(contents: Contents) -> String {
    format!(
        "{}, {}",
        screen::count(contents.files, "file"),
        screen::size(contents.bytes)
    )
}

pub async fn list(cluster: &Cluster) -> anyhow::Result<()> {
    let mut claims = claims(cluster, None).await?;
    if claims.is_empty() {
        screen::eprint(&format!("There are no outputs in namespace {}.", cluster.namespace));
        return Ok(());
    }
    claims.sort_by_key(|claim| claim.0.metadata.creation_timestamp.clone());
    let claim_and_state =
        |kind, text: &str| list::whole(kind, text).map(|job| (job.outputs_claim().map(String::from), job.state()));
    let states = std::collections::HashMap::<_, _>::from_iter(
        list::fetch(cluster, &JobScope::default(), claim_and_state).await?,
    );
    let mut rows = vec![Vec::from_iter(
        "JOB STATE HOLDS KEPT SIZE AGE CLAIM".split(' ').map(String::from),
    )];
    for claim in claims {
        let size = claim
            .0
            .spec
            .as_ref()
            .and_then(|spec| spec.resources.as_ref()?.requests.as_ref()?.get("storage"));
        let age = claim
            .0
            .metadata
            .creation_timestamp
            .as_ref()
            .map_or(0, |time| seconds_since(time.0));
        rows.push(vec![
            claim.job().map_or("-", |(_, name)| name).into(),
            states
                .get(&Some(claim.name().into()))
                .map_or("Deleted", |state| state)
                .into(),
            claim.contents().map_or("-".into(), describe),
            if claim.is_owned() {
                "while the job exists"
            } else {
                "until pulled"
            }
            .into(),
            size.map_or("-".into(), |size| size.0.clone()),
            text::duration(age),
            claim.name().into(),
        ]);
    }
    Ok(screen::table(rows)?)
}
