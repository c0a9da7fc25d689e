//! Learns what the cluster allows by dry runs, since the `edit` role cannot read its settings.

use super::script::PREPARE;
use crate::cluster::Cluster;
use k8s_openapi::api::core::v1::Pod;
use kube::api::PostParams;
use serde_json::{Value, json};
use tfjob_api::Kind;
use tfjob_api::json::{entries, items};
use tfjob_api::outputs::{self, helper_pod};

const DRY_RUN: PostParams = PostParams {
    dry_run: true,
    field_manager: None,
};

fn unused_name() -> String {
    format!("probe-{}", crate::transaction::random_suffix())
}

/// Asks admission which image it gives to a container that runs the operator's binary.
pub async fn operators_image(cluster: &Cluster) -> Option<String> {
    let kind = *cluster.kinds.first()?;
    let mut job = super::script::new_job(kind, &unused_name());
    super::changes::for_each_pod(kind, &mut job, |mut pod| {
        pod.main()["image"] = "none".into();
        pod.template["spec"]["initContainers"] = json!([{"name": PREPARE, "command": [outputs::BINARY]}]);
        Ok(())
    })
    .ok()?;
    let admitted = cluster
        .jobs(kind)
        .create(&DRY_RUN, &serde_json::from_value(job).ok()?)
        .await
        .ok()?;
    image_in(kind, &admitted.data)
}

pub fn pod_specs(kind: Kind, job: &Value) -> impl Iterator<Item = &Value> {
    entries(&job["spec"][kind.profile().replicas_field]).map(|(_, role)| &role["template"]["spec"])
}

pub fn image_in(kind: Kind, job: &Value) -> Option<String> {
    let mut containers = pod_specs(kind, job).flat_map(|pod| items(&pod["initContainers"]));
    Some(
        containers.find(|container| outputs::runs_binary(container))?["image"]
            .as_str()?
            .into(),
    )
}

/// Whether the namespace accepts a pod only if it does not ask to run as root, as OpenShift does.
pub async fn forbids_root(cluster: &Cluster) -> bool {
    let [as_root, _, as_anyone] = helper_pod::variants(&unused_name(), "probe", "none", "idle");
    let accepts = async |pod| {
        let Ok(pod) = serde_json::from_value(pod) else {
            return false;
        };
        cluster.api::<Pod>().create(&DRY_RUN, &pod).await.is_ok()
    };
    !accepts(as_root).await && accepts(as_anyone).await
}
