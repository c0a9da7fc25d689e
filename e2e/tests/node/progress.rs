//! Progress reports from real clients.

use super::*;
use tfjob_api::metric_history::{KEY, MetricHistory};

/// Python that defines `report(percent, metrics)`, with no framework to import.
pub const REPORT: &str = r#"
import json, os, ssl, sys, time, urllib.request
url, token, authority = (os.environ["KUBEFLOW_TRAINER_SERVER_" + name] for name in ("URL", "TOKEN", "CA_CERT"))
context = ssl.create_default_context(cafile=authority)
def report(percent, metrics, timeout=30):
    metrics = [{"name": name, "value": value} for name, value in metrics.items()]
    body = json.dumps({"trainerStatus": {"progressPercentage": percent, "metrics": metrics}}).encode()
    headers = {"Authorization": "Bearer " + open(token).read()}
    urllib.request.urlopen(urllib.request.Request(url, body, headers), context=context, timeout=timeout)
"#;

const REPORTING: &str = "runPolicy: {reportProgress: true}";

fn metric<'a>(job: &'a Value, name: &str) -> Option<&'a Value> {
    let metrics = job["status"]["trainerStatus"]["metrics"].as_array()?;
    metrics
        .iter()
        .find(|metric| metric["name"] == name)
        .map(|metric| &metric["value"])
}

#[test]
fn the_keras_example_reports() {
    let (_turn, space) = training("keras-progress");
    submit_example(&space, "keras-progress", |_| {});
    space.await_state("tfjobs/keras-progress", "Succeeded Completed");
    let done = space.await_that("tfjobs/keras-progress", |job| job["status"]["progress"] == "100%");
    assert!(
        metric(&done, "loss").is_some() && done["status"]["timeLeft"].is_null(),
        "{done:#}"
    );
}

/// Like Hugging Face's callback, the program loads the CA once. Each new controller has a new certificate.
#[test]
fn reports_go_on_through_a_change_of_leader_and_of_certificate() {
    let (_guard, space) = exclusive("progress-handover");
    let program = r#"
step = 0
while True:
    step += 1
    percent = 100 if os.path.exists("/gate/later") else 10
    try:
        report(percent, {"loss": step}, timeout=5)
        print("sent", step, flush=True)
    except OSError as error:
        print(error)
    time.sleep(1)
"#;
    space.submit(&with_python(
        gated(&space, Kind::TFJob, "a", "Worker=1", "", REPORTING),
        "tfjob.test/pytorch:1",
        &format!("{REPORT}{program}"),
    ));
    space.await_that("tfjobs/a", |job| job["status"]["progress"] == "10%");
    // These reports are only in the controller's memory when it is told to stop.
    let sent = space.await_log("a-worker-0", "sent 4").matches("sent").count();
    SHELL.run("kubectl -n tfjob-system delete pods -l app.kubernetes.io/component=controller");
    open(&space, "later");
    space.await_that("tfjobs/a", |job| job["status"]["progress"] == "100%");
    let history = space.until("the later reports in the history", || {
        let config_maps = space.list("configmaps");
        let text = config_maps.values().find_map(|stored| stored["data"][KEY].as_str())?;
        Some(serde_json::from_str::<MetricHistory>(text).unwrap()).filter(|history| history.points.len() > sent)
    });
    let losses = Vec::from_iter(history.curve(0).map(|(_, values)| values.mean));
    assert_eq!(losses[..4], [1., 2., 3., 4.]);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn an_unmodified_hugging_face_trainer_and_kubeflows_sdk_report() {
    let (_turn, space) = training("hugging-face");
    let trainer = r#"
import time, torch, transformers
class Sentences(torch.utils.data.Dataset):
    def __len__(self): return 400
    def __getitem__(self, index):
        time.sleep(0.1)
        return {"input_ids": torch.arange(8), "labels": torch.arange(8)}
model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=1, n_head=1, n_embd=8, vocab_size=8))
arguments = transformers.TrainingArguments("/tmp/out", num_train_epochs=1, logging_steps=1, save_strategy="no")
transformers.Trainer(model, arguments, train_dataset=Sentences()).train()
"#;
    let image = "tfjob.test/transformers:1";
    space.submit(&with_python(
        job(Kind::PyTorchJob, "a", "Master=1:Never", "", REPORTING),
        image,
        trainer,
    ));
    let midway = space.await_that("pytorchjobs/a", |job| {
        job["status"]["timeLeft"].is_string() || job["status"]["completionTime"].is_string()
    });
    assert!(metric(&midway, "loss").is_some(), "{midway:#}");
    let table = space.kubectl("get pytorchjob a -o wide");
    println!("{table}");
    assert!(table.contains("PROGRESS") && table.contains('%'));
    space.await_state("pytorchjobs/a", "Succeeded Completed");
    space.await_that("pytorchjobs/a", |job| job["status"]["progress"] == "100%");

    let sdk = "from kubeflow.trainer import update_trainjob_status as update; assert update(42, 90, {'loss': 0.25})";
    space.submit(&with_python(tfjob("b", "Worker=1", REPORTING), image, sdk));
    space.await_state("tfjobs/b", "Succeeded Completed");
    space.await_that("tfjobs/b", |job| {
        job["status"]["progress"] == "42%" && metric(job, "loss") == Some(&json!("0.25"))
    });
}
