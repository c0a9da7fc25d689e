//! Times the restart of a whole job. Its pods are on a node, so they are removed only once the kubelet stops them.

use crate::stage::{NAMESPACE, Stage};
use crate::statistics::Figures;
use crate::tally::Tally;
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use tfjob_api::labels::{ATTEMPT, JOB_NAME};
use tfjob_e2e::api::path;
use tfjob_e2e::{in_parallel, jobs};

const WORKERS: usize = 500;
/// The longest time that a container takes to stop. The fastest stops at once.
const SLOWEST_STOP: Duration = Duration::from_secs(3);
const NODE: &str = "stand-in";

pub fn restart(stage: &Stage) -> Figures {
    let pods = path(NAMESPACE, "pods");
    let batch = stage.batch_with(
        &["large".into()],
        &format!("Worker={WORKERS}:OnFailure"),
        "restartScope: Job",
    );
    let own = format!("{JOB_NAME}%3Dlarge");
    stage.launch(&batch, &own);
    let mut templates = Vec::from_iter(batch.children.iter().filter(|child| child["kind"] == "Pod").cloned());
    let names = Vec::from_iter(
        templates
            .iter()
            .map(|pod| pod["metadata"]["name"].as_str().unwrap().to_owned()),
    );
    in_parallel(&names, |name| {
        let binding = json!({"metadata": {"name": name}, "target": {"name": NODE}});
        stage.api.write("POST", &format!("{pods}/{name}/binding"), &binding);
        stage
            .api
            .write("PATCH", &format!("{pods}/{name}/status"), &jobs::pod_status(None));
    });
    stage.await_quiet(Duration::from_secs(2));

    let old = Tally::of_names(&stage.api, "pods", &format!("{own},{ATTEMPT}%3D0"));
    let new = Tally::of_names(&stage.api, "pods", &format!("{own},{ATTEMPT}%3D1"));
    let stopping = Tally::of_deletions(&stage.api, &own);
    old.await_count(|count| count == WORKERS);
    let requests = stage.requests().len();
    let start = Instant::now();
    std::thread::scope(|scope| {
        scope.spawn(|| stop_pods(stage, &stopping, &names));
        stage.api.write(
            "PATCH",
            &format!("{pods}/{}/status", names[0]),
            &jobs::pod_status(Some(1)),
        );
        if stage.is_client() {
            in_parallel(&names, |name| {
                stage.api.write("DELETE", &format!("{pods}/{name}"), &Value::Null)
            });
            old.await_count(|count| count == 0);
            for pod in &mut templates {
                pod["metadata"]["labels"][ATTEMPT] = "1".into();
            }
            in_parallel(&templates, |pod| stage.api.write("POST", &pods, pod));
        }
        new.await_count(|count| count == WORKERS);
    });
    let mut figures = vec![("recovery, s", start.elapsed().as_secs_f64())];
    if !stage.is_client() {
        figures.push(("requests", (stage.requests().len() - requests) as f64));
    }
    figures
}

/// Stands in for the kubelets: each terminating pod stops after its own delay, reports its exit, and is removed.
/// The first pod is skipped: it has already failed, so the API server removes it at once.
fn stop_pods(stage: &Stage, stopping: &Tally, names: &[String]) {
    let pods = path(NAMESPACE, "pods");
    std::thread::scope(|scope| {
        for (number, name) in names.iter().enumerate().skip(1) {
            let pod = format!("{pods}/{name}");
            scope.spawn(move || {
                while !stopping.has(name) {
                    std::thread::sleep(Duration::from_millis(100));
                }
                // The stride is coprime to the count, so that pods do not stop in the order of their deletion.
                std::thread::sleep(SLOWEST_STOP * (number * 137 % WORKERS) as u32 / WORKERS as u32);
                stage
                    .api
                    .write("PATCH", &format!("{pod}/status"), &jobs::pod_status(Some(143)));
                // The pod has ended, so a deletion by the operator may have removed it already.
                let _ = stage.api.send("DELETE", &pod, &json!({"gracePeriodSeconds": 0}));
            });
        }
    });
}
