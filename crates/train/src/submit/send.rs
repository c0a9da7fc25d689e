//! Creates a job and all that it needs, or else nothing.
//!
//! What the job needs comes first, so that it never exists without its code. The exception is large code for a
//! volume that binds only once the job's own pod is placed. The submission then stays open until the code is uploaded.

use super::new_claim::NewClaim;
use super::probes::{self, pod_specs};
use super::script::{Equipped, Layout};
use super::storage::{self, NoStorage};
use super::{Draft, attachments, companions};
use crate::cluster::{self, CONFLICT, Cluster, plain, resource};
use crate::job::StoredJob;
use crate::outputs::helper;
use crate::signals::Interrupted;
use crate::transaction::Transaction;
use crate::wait::{self, Outcome};
use crate::{logs, screen};
use anyhow::{Context, anyhow, bail};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::api::ApiResource;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::process::ExitCode;
use tfjob_api::json::items;
use tfjob_api::{Kind, labels};

struct Submission<'a> {
    cluster: &'a Cluster,
    transaction: &'a Transaction<'a>,
    draft: &'a Draft,
    detach: bool,
    /// The job, once it has been created.
    job: RefCell<Option<StoredJob>>,
}

pub async fn submit(cluster: &Cluster, draft: Draft, detach: bool) -> anyhow::Result<ExitCode> {
    let (code, job) = create(cluster, draft, detach).await?;
    if detach {
        screen::print(&job.to_string())?;
    }
    Ok(code)
}

/// Returns the job, and prints nothing on standard output.
pub async fn submit_part_of_sweep(cluster: &Cluster, draft: Draft) -> anyhow::Result<StoredJob> {
    Ok(create(cluster, draft, true).await?.1)
}

async fn create(cluster: &Cluster, mut draft: Draft, detach: bool) -> anyhow::Result<(ExitCode, StoredJob)> {
    let missing = companions::sort_out(cluster, &mut draft).await?;
    let transaction = Transaction::new(cluster);
    let submission = Submission {
        cluster,
        transaction: &transaction,
        draft: &draft,
        detach,
        job: RefCell::default(),
    };
    let result = transaction.run(submission.try_each_layout(&missing)).await;
    if result.as_ref().is_err_and(anyhow::Error::is::<Interrupted>) {
        screen::eprint(&match submission.job.take().filter(|_| transaction.is_committed()) {
            Some(job) => format!(
                "\n{job} is still running. `kubectl train logs -f {job}` follows it, and `kubectl train delete {job}` stops it."
            ),
            None if draft.shared_code.is_some() => "\nThe rest of the sweep was not submitted.".into(),
            None => "\nNothing was submitted.".into(),
        });
    }
    Ok((result?, submission.job.take().context("no job was created")?))
}

fn has_writable_claim(kind: Kind, job: &Value) -> bool {
    pod_specs(kind, job).any(|pod| {
        let is_own_claim = |mount: &Value| {
            let mut volumes = items(&pod["volumes"]).iter();
            volumes.any(|volume| {
                let claim = &volume["persistentVolumeClaim"]["claimName"];
                volume["name"] == mount["name"]
                    && claim.is_string()
                    && *claim != job["metadata"]["labels"][labels::OUTPUTS]
            })
        };
        let mut mounts = items(&pod["containers"])
            .iter()
            .flat_map(|container| items(&container["volumeMounts"]));
        mounts.any(|mount| mount["readOnly"] != true && is_own_claim(mount))
    })
}

impl<'a> Submission<'a> {
    async fn try_each_layout(&self, companions: &[(ApiResource, Value)]) -> anyhow::Result<ExitCode> {
        let Draft { kind, job, script, .. } = self.draft;
        let Some(script) = script else {
            let bare = Equipped {
                job: job.clone(),
                claim_name: None,
                config_map: None,
                upload: None,
            };
            return self.send(bare, Layout::Ephemeral, companions).await;
        };
        let runs_as_root = script.recipe.storage.is_off || !probes::forbids_root(self.cluster).await;
        let mut reasons = Vec::new();
        for layout in script.layouts(*kind, job)? {
            match self
                .send(self.draft.equip(script, layout, runs_as_root)?, layout, companions)
                .await
            {
                Err(error) if error.is::<NoStorage>() => reasons.push(error.to_string()),
                result => return result,
            }
            self.transaction.undo().await;
        }
        reasons.dedup();
        let problem = format!(
            "the cluster cannot provide a volume for the job's outputs ({})",
            reasons.join("; ")
        );
        if !has_writable_claim(*kind, job) {
            bail!(
                "{problem}, so nothing was submitted; try another --outputs-class or --outputs-size, save to a claim of your own with --volume, or run with --no-outputs and lose what it writes"
            );
        }
        let equipped = self
            .draft
            .equip(script, Layout::Ephemeral, runs_as_root)
            .with_context(|| problem.clone())?;
        screen::eprint(&format!(
            "warning: {problem}, so only what it writes to its --volume is kept"
        ));
        self.send(equipped, Layout::Ephemeral, companions).await
    }

    async fn send(
        &self,
        equipped: Equipped,
        layout: Layout,
        companions: &[(ApiResource, Value)],
    ) -> anyhow::Result<ExitCode> {
        let Equipped {
            mut job,
            claim_name,
            config_map,
            upload,
        } = equipped;
        let kind = self.draft.kind;
        let jobs = resource_in_written_version(kind, &job);
        // Most refusals come here, before anything has been created.
        let admitted = self.cluster.try_create(&jobs, &job).await.map_err(explain_refusal)?;
        job["metadata"]["name"] = admitted["metadata"]["name"].clone();

        if upload.is_some() && self.draft.shared_code.is_some() {
            screen::eprint_once("The code is over 1 MB, so it is uploaded to each job's own volume");
        }
        let mut new_claim = None;
        if let Some((name, script)) = claim_name.as_ref().zip(self.draft.script.as_ref()) {
            let too_old = || NoStorage("this cluster's operator is older than this plugin".into());
            let image = probes::image_in(kind, &admitted).ok_or_else(too_old)?;
            let mut claim = storage::claim(name, kind, &job, layout, &script.recipe.storage);
            claim["metadata"]["annotations"][helper::IMAGE] = image.as_str().into();
            new_claim = Some(NewClaim::create(self.transaction, claim, layout, &image, upload).await?);
        }
        for (resource, object) in companions {
            companions::create(self.transaction, resource, object).await?;
        }
        let mut attached = Vec::new();
        for object in config_map.iter().chain(&self.draft.attachments) {
            let resource =
                attachments::resource_of(object["kind"].as_str().unwrap_or_default()).context("unknown kind")?;
            let name = object["metadata"]["name"].as_str().unwrap_or_default();
            // The first job of a sweep creates what the others share.
            if self.draft.shared_code.is_none() || self.cluster.get(&resource, name).await?.is_none() {
                let created = self.transaction.create(&resource, object.clone()).await;
                created
                    .map_err(plain)
                    .with_context(|| format!("cannot create {}", companions::title(object)))?;
            }
            attached.push((resource, name));
        }
        let job = StoredJob::new(
            kind,
            self.transaction.create(&jobs, job).await.map_err(explain_refusal)?,
        );
        for (resource, name) in attached {
            self.cluster.add_owner(&resource, name, &job.object).await?;
        }
        if let Some(name) = &claim_name {
            let labelled = json!({"metadata": {"labels": {labels::JOB_UID: job.uid()}}});
            self.cluster
                .patch(&resource::<PersistentVolumeClaim>(), name, labelled)
                .await?;
        }
        if !companions.is_empty() {
            let titles = Vec::from_iter(companions.iter().map(|(_, object)| companions::title(object)));
            screen::eprint(&format!("Created {}", titles.join(", ")));
        }
        self.job.replace(Some(job.clone()));
        self.see_through(&job, new_claim, layout).await
    }

    /// Completes the submission, and then follows the job unless it is detached.
    async fn see_through(
        &self,
        job: &StoredJob,
        new_claim: Option<NewClaim<'a>>,
        layout: Layout,
    ) -> anyhow::Result<ExitCode> {
        let keeps_outputs = new_claim.is_some();
        let starting = async {
            let Some(new_claim) = new_claim else {
                self.transaction.commit();
                return Ok(());
            };
            let spec = job.spec()?;
            let first = spec.replica_name(spec.first_role().context("the job has no pod that trains")?, 0);
            let runs_on_launcher = self.draft.script.as_ref().is_some_and(|script| script.runs_on_launcher);
            let warn = || {
                if layout == Layout::FirstPod && (spec.pods_with_ranks() > 1 || runs_on_launcher) {
                    screen::eprint_once(&format!(
                        "warning: this storage cannot be shared between nodes, so only the files of {first} are kept, and a restart begins in a fresh folder; to resume from checkpoints, choose a ReadWriteMany --outputs-class"
                    ));
                }
            };
            new_claim.await_start(job, &first, self.detach, warn).await
        };
        if self.detach {
            starting.await?;
            return Ok(ExitCode::SUCCESS);
        }
        screen::eprint_once(&format!("{job} is submitted"));
        let ended = tokio::select! {
            biased;
            Err(error) = starting => return Err(error),
            ended = logs::follow_new_job(self.cluster, job.clone()) => ended,
        };
        self.transaction.commit();
        let ended = ended?;
        let advice = ended.as_ref().and_then(crate::facts::advice::missing_module);
        let outcome = wait::conclude(job, ended);
        match (outcome, advice) {
            (Outcome::Succeeded, _) if keeps_outputs => {
                screen::eprint(&format!("`kubectl train pull {}` fetches what it wrote", job.name()))
            }
            (Outcome::Failed, Some(advice)) => screen::eprint(advice),
            _ => {}
        }
        Ok(outcome.into())
    }
}

/// The job's resource, in the API version that its manifest is written for.
fn resource_in_written_version(kind: Kind, job: &Value) -> ApiResource {
    let mut resource = kind.resource();
    if let Some((_, version)) = job["apiVersion"].as_str().and_then(|written| written.split_once('/')) {
        resource.api_version = format!("{}/{version}", Kind::GROUP);
        resource.version = version.into();
    }
    resource
}

fn explain_refusal(error: kube::Error) -> anyhow::Error {
    match cluster::code(&error) {
        Some(CONFLICT) => anyhow!("{}; choose another --name, or delete that job", plain(error)),
        _ => plain(error),
    }
}
