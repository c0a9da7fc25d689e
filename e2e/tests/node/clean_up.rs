//! What happens to a job's programs once the job has ended, or their pods are deleted.

use super::*;

#[test]
fn no_program_of_a_job_that_has_ended_starts_again() {
    let (_turn, space) = shared("halted");
    space.submit(&job(
        Kind::TFJob,
        "a",
        "Worker=1:OnFailure",
        "echo out of luck; exit 1",
        "backoffLimit: 1",
    ));
    space.await_state("tfjobs/a", "Failed BackoffLimitExceeded");
    // The kubelet starts nothing in a pod of this phase.
    let pod = space.await_that("pods/a-worker-0", |pod| pod["status"]["phase"] == "Failed");
    assert_eq!(
        pod["status"]["containerStatuses"][0]["restartCount"], 1,
        "{:#}",
        pod["status"]
    );
    assert_eq!(space.log("a-worker-0"), "out of luck\n");
}

#[test]
fn a_pod_that_logs_outlives_the_grace_and_a_silent_one_is_named() {
    let (_turn, space) = shared("grace");
    let script = "case $HOSTNAME in
        *-chief-*) pass start;;
        *-worker-*) idle;;
        *) until [ -e /gate/end ]; do echo scoring; sleep 1; done; echo saved;;
    esac";
    let fields = "runPolicy: {cleanPodGraceSeconds: 8, cleanPodMaxGraceSeconds: 600}";
    space.submit(&gated(
        &space,
        Kind::TFJob,
        "a",
        "Chief=1 Worker=1 Evaluator=1",
        script,
        fields,
    ));
    space.await_that("tfjobs/a", |job| job["status"]["ready"] == "3/3");
    open(&space, "start");
    space.await_names("pods", "a-chief-0 a-evaluator-0");
    open(&space, "end");
    space.await_log("a-evaluator-0", "saved");
    let job = space.await_state("tfjobs/a", "Succeeded Completed");
    assert_eq!(job["status"]["stoppedReplicas"], json!({"Worker": "0"}));
}

#[test]
fn the_history_says_when_a_program_was_killed_before_it_had_stopped() {
    let (_turn, space) = shared("slow-to-stop");
    let job = job(Kind::TFJob, "a", "Worker=1", "trap idle TERM; echo started; idle", "");
    space.submit(&with_pod(job, "terminationGracePeriodSeconds: 3", ""));
    space.await_log("a-worker-0", "started");
    evict(&space, "a-worker-0");
    let job = await_recovery(&space, "tfjobs/a", 1);
    assert_eq!(job["status"]["history"][0]["killedBeforeStopping"], "a-worker-0");
}
