//! One tenant's slow or huge jobs. The benchmark measures what they cost.

use super::*;
use tfjob_api::size::MAX_STORED_BYTES;
use tfjob_e2e::in_parallel;
use tfjob_e2e::jobs::{padded, summary};
use tfjob_e2e::stall::Stall;

#[test]
fn a_namespace_whose_pod_webhook_hangs_holds_up_nothing_else() {
    let stuck = space("stuck");
    let stall = Stall::new(&stuck);
    for number in 0..30 {
        stuck.submit(&tfjob(
            &format!("j{number}"),
            "Worker=5",
            "runPolicy: {services: PerJob}",
        ));
    }
    stuck.submit(&tfjob("hurried", "Worker=5", "runPolicy: {activeDeadlineSeconds: 1}"));
    let free = space("not-stuck");
    free.submit(&tfjob("a", "Worker=2", ""));
    free.await_names("pods", "a-worker-0 a-worker-1");
    stuck.await_state("tfjobs/hurried", "Failed DeadlineExceeded");

    // The last job's turn has not come, and yet it says why it waits.
    assert!(
        stuck
            .await_reason("tfjobs/j29", "CreateSlow")
            .contains("admission webhook")
    );
    // A job that is suspended stops waiting for its turn at once, while a job far ahead of it still waits.
    stuck.patch("tfjobs/j28", json!({"spec": {"runPolicy": {"suspend": true}}}));
    stuck.await_state("tfjobs/j28", "Suspended Suspended");
    stuck.await_reason("tfjobs/j15", "CreateSlow");
    assert!(
        stuck
            .await_reason("tfjobs/j0", "CreateRefused")
            .contains("silent.tfjob.test")
    );
    drop(stall);
    stuck.await_object("pods/j29-worker-4");
    assert_eq!(
        stuck
            .list("pods?labelSelector=training.kubeflow.org/job-name=hurried")
            .len(),
        0
    );
}

#[test]
fn jobs_that_arrive_together_are_made_whole_before_the_last_is_begun() {
    let space = space("backlog");
    let names = Vec::from_iter((0..40).map(|number| format!("j{number}")));
    in_parallel(&names, |name| {
        space.submit(&tfjob(name, "Worker=12", "runPolicy: {services: PerJob}"))
    });
    space.await_that("pods", |pods| pods["items"].as_array().unwrap().len() == 40 * 12);

    // Nothing has changed these pods, so their versions give the order of their creation.
    let pods = space.list("pods");
    let versions_of = |worker: &str| {
        let version = |job| pods[&format!("{job}-{worker}")]["metadata"]["resourceVersion"].as_str();
        Vec::from_iter(names.iter().map(|job| version(job).unwrap().parse::<u64>().unwrap()))
    };
    let last_begun = versions_of("worker-0").into_iter().max().unwrap();
    let whole_by_then = versions_of("worker-11").iter().filter(|end| **end < last_begun).count();
    assert!(whole_by_then >= 20, "only {whole_by_then} of 40 jobs were whole");
}

#[test]
fn the_largest_job_runs_and_a_larger_one_is_refused() {
    let space = space("largest");
    let job = |name, bytes| padded(tfjob(name, "Worker=1", ""), bytes);
    let refusal = space.try_submit(&job("over", MAX_STORED_BYTES), "").unwrap_err();
    assert!(refusal.contains("the limit is 1152 KiB"), "{refusal}");
    let markup = with_pod(
        tfjob("markup", "Worker=1", ""),
        "",
        &format!("args: ['{}']", "<".repeat(200_000)),
    );
    assert!(
        space
            .try_submit(&markup, "")
            .unwrap_err()
            .contains("the limit is 1152 KiB")
    );

    space.submit(&job("a", MAX_STORED_BYTES - 2000));
    let pod = space.await_object("pods/a-worker-0");
    assert_eq!(
        pod["spec"]["containers"][0]["args"][0].as_str().unwrap().len(),
        MAX_STORED_BYTES - 2000
    );
    space.report("a-worker-0", Some(0));
    space.await_state("tfjobs/a", "Succeeded Completed");

    // The ledger is largest when the job has the maximum number of replicas, and each has an entry.
    let uid = |number| format!("{number:036}");
    let charged = Value::from_iter((0..tfjob_api::MAX_REPLICAS).map(|number| (uid(number), i32::MAX)));
    let elsewhere = "runPolicy: {managedBy: kueue.x-k8s.io/multikueue}";
    space.submit(&padded(tfjob("b", "Worker=1", elsewhere), MAX_STORED_BYTES - 2000));
    space.patch(
        "tfjobs/b/status",
        json!({"status": {"ledger": {"charged": charged}, "message": "x".repeat(100_000)}}),
    );
}

#[test]
fn a_stored_job_past_the_limit_runs_or_else_says_how_large_it_is() {
    let space = space("oversized");
    smuggle(
        &space,
        &padded(tfjob("roomy", "Worker=1", ""), MAX_STORED_BYTES + 100_000),
    );
    space.report("roomy-worker-0", None);
    space.await_state("tfjobs/roomy", "Running");
    space.patch("tfjobs/roomy", json!({"spec": {"runPolicy": {"suspend": true}}}));
    space.await_names("pods", "");

    let job = |bytes| padded(tfjob("tight", "Worker=1", ""), bytes);
    unguarded(&space, || {
        let mut sizes = (0..=1536 << 10).rev().step_by(128);
        assert!(sizes.any(|bytes| space.try_submit(&job(bytes), "").is_ok()));
    });
    let warning = await_event(&space, "JobTooLarge");
    assert!(warning.contains("takes 1536 KiB"), "{warning}");
    assert_eq!(summary(&space.get("tfjobs/tight")), "");
}
