//! Gives a new job its namespace's default queue. Without the label, Kueue would queue the job's pods one by one.

use crate::review::Answer;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};
use serde_json::json;
use std::time::Duration;
use tfjob_api::{Diagnostic, labels};

const DEFAULT: &str = "default";
/// This is well within the API server's timeout for the webhook.
const TIMEOUT: Duration = Duration::from_secs(3);

pub async fn add_default(answer: &mut Answer, client: kube::Client) {
    let Some(job) = answer.unqueued.take() else { return };
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("kueue.x-k8s.io", "v1beta2", "LocalQueue"));
    let queues = Api::<DynamicObject>::namespaced_with(client, &job.namespace, &resource);
    let found = async { anyhow::Ok(tokio::time::timeout(TIMEOUT, queues.get(DEFAULT)).await??) };
    match found.await {
        Ok(_) => {
            let (path, value) = match job.has_labels {
                true => (
                    format!("/metadata/labels/{}", labels::KUEUE_QUEUE.replace('/', "~1")),
                    json!(DEFAULT),
                ),
                false => ("/metadata/labels".into(), json!({labels::KUEUE_QUEUE: DEFAULT})),
            };
            answer.patch.0.extend(serde_json::from_value(
                json!({"op": "add", "path": path, "value": value}),
            ));
        }
        Err(error) if matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 404) => {}
        // The job is refused, because without a queue it might run outside its quota.
        Err(error) => answer.diagnostics.push(Diagnostic::refused(
            "the job",
            format!("names no queue, and its namespace's default one cannot be looked up: {error}"),
        )),
    }
}
