//! Reads what surrounds one claim, and takes the next step.

use super::decide::{self, Step, Surroundings};
use anyhow::Context;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::api::{Api, ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, Preconditions};
use serde_json::{Value, json};
use std::time::Duration;
use tfjob_api::outputs::{self, Claim, Contents, helper_pod};
use tfjob_api::{Kind, labels};

const TIMEOUT: Duration = Duration::from_secs(60);

struct Visit<'a> {
    client: &'a kube::Client,
    claim: &'a Claim,
    claims: Api<PersistentVolumeClaim>,
    pods: Api<DynamicObject>,
    check_name: String,
}

pub async fn visit(client: &kube::Client, claim: &Claim, age: Duration, image: &str) -> anyhow::Result<()> {
    let visit = Visit {
        client,
        claim,
        claims: Api::namespaced(client.clone(), claim.namespace()),
        pods: Api::namespaced_with(client.clone(), claim.namespace(), &ApiResource::erase::<Pod>(&())),
        check_name: format!("{}-check", claim.name()),
    };
    let work = async {
        if claim.is_terminating() || decide::is_settled(claim) {
            return visit.delete_ended_helpers().await;
        }
        let (kind, _) = claim.job().context("the claim names no job")?;
        let seen = visit.look(kind, age).await?;
        visit.take(decide::next_step(claim, &seen), &seen, image).await
    };
    tokio::time::timeout(TIMEOUT, work).await?
}

impl Visit<'_> {
    async fn list_pods(&self, selector: &str) -> kube::Result<Vec<Value>> {
        let pods = self.pods.list(&ListParams::default().labels(selector)).await?;
        Ok(pods.items.iter().map(|pod| json!(pod)).collect())
    }

    async fn look(&self, kind: Kind, age: Duration) -> anyhow::Result<Surroundings> {
        let jobs = Api::<DynamicObject>::namespaced_with(self.client.clone(), self.claim.namespace(), &kind.resource());
        let jobs = jobs
            .list(&ListParams::default().labels(&self.claim.users_selector()))
            .await?;
        let pods = self.list_pods(&self.claim.users_selector()).await?;
        let check = self.pods.get_opt(&self.check_name).await?.map(|pod| json!(pod));
        Ok(Surroundings {
            job: self.claim.own_job(jobs.iter().map(|job| json!(job)).collect()),
            pods,
            check: check.filter(|pod| pod["metadata"]["labels"][labels::OUTPUTS_HELPER] == self.claim.name()),
            age,
        })
    }

    async fn take(&self, step: Step, seen: &Surroundings, image: &str) -> anyhow::Result<()> {
        let holding = |contents: Contents| json!({labels::OUTPUTS_CONTENTS: json!(contents).to_string()});
        match (step, &seen.job) {
            (Step::Wait, _) | (Step::RecordJob, None) => return Ok(()),
            (Step::RecordJob, Some(job)) => {
                let labels =
                    json!({labels::JOB_UID: job["metadata"]["uid"], labels::OUTPUTS_OF: job["metadata"]["name"]});
                return self.patch_metadata(json!({"labels": labels})).await;
            }
            (Step::StartCheck, _) => return self.start_check(image).await,
            (Step::PatchCheck(patch), _) => {
                self.pods
                    .patch(&self.check_name, &PatchParams::default(), &Patch::Merge(patch))
                    .await?;
                return Ok(());
            }
            (Step::DropCheck, _) => {}
            (Step::Keep(contents), _) => self.patch_metadata(json!({"annotations": holding(contents)})).await?,
            (Step::Free, Some(job)) => {
                let owners = outputs::owned_by(job);
                self.patch_metadata(json!({"annotations": holding(Contents::default()), "ownerReferences": owners}))
                    .await?;
            }
            (Step::Free, None) => {
                let metadata = self.claim.0.metadata.clone();
                let unchanged = Preconditions {
                    uid: metadata.uid,
                    resource_version: metadata.resource_version,
                };
                self.claims
                    .delete(self.claim.name(), &DeleteParams::default().preconditions(unchanged))
                    .await?;
            }
        }
        if seen.check.is_some() {
            self.pods.delete(&self.check_name, &DeleteParams::default()).await?;
        }
        Ok(())
    }

    /// Changes the claim's metadata, unless the claim has changed since it was read.
    async fn patch_metadata(&self, mut metadata: Value) -> anyhow::Result<()> {
        metadata["resourceVersion"] = json!(self.claim.0.metadata.resource_version);
        let patch = Patch::Merge(json!({"metadata": metadata}));
        self.claims
            .patch(self.claim.name(), &PatchParams::default(), &patch)
            .await?;
        Ok(())
    }

    async fn start_check(&self, image: &str) -> anyhow::Result<()> {
        let mut result = Ok(());
        for mut pod in helper_pod::variants(&self.check_name, self.claim.name(), image, "check") {
            // A pod that has no node does not hold up the claim's deletion, and would be left pending.
            pod["metadata"]["ownerReferences"] = outputs::owned_by(&json!(self.claim.0));
            result = self
                .pods
                .create(&Default::default(), &serde_json::from_value(pod)?)
                .await
                .map(drop);
            if !matches!(&result, Err(kube::Error::Api(status)) if status.code < 500) {
                break;
            }
        }
        Ok(result?)
    }

    /// Kubernetes keeps a deleted claim for as long as any pod names it, even one that has ended.
    async fn delete_ended_helpers(&self) -> anyhow::Result<()> {
        for pod in self.list_pods(&helper_pod::selector(self.claim.name())).await? {
            if let Some(name) = pod["metadata"]["name"].as_str()
                && (name == self.check_name || helper_pod::has_ended(&pod))
            {
                self.pods.delete(name, &DeleteParams::default()).await?;
            }
        }
        Ok(())
    }
}
