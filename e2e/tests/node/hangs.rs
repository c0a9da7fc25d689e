//! The stall check, on jobs that are slow or that hang.

use super::*;

in_both_modes!(
    #[ignore = "slow: run by `make test-all`"]
    a_slow_job_that_logs_is_left_alone_until_it_stops,
);

fn a_slow_job_that_logs_is_left_alone_until_it_stops(mode: Mode) {
    let (_guard, space) = mode.shared("slow");
    let script = "case $HOSTNAME in *-1) for ((n = 0; n < 10; n++)); do echo step $n; sleep 4; done;; *) echo ready;; esac; idle";
    space.submit(&job(
        Kind::TFJob,
        "a",
        "Worker=3",
        script,
        &format!(
            "runPolicy: {{stallTimeoutSeconds: 12, supervise: {}}}",
            space.supervises
        ),
    ));
    let failed = space.await_state("tfjobs/a", "Failed Stalled");
    assert!(kept_log(&space, &failed, 0).contains("step 9\n"), "{failed:#}");
    space.await_names("pods", "");
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn an_all_reduce_with_a_sleeping_rank_restarts_and_finishes_from_its_checkpoint() {
    [Mode::Plain, Mode::Supervised]
        .into_iter()
        .for_each(restart_after_a_hang);
}

fn restart_after_a_hang(mode: Mode) {
    let (_turn, space) = mode.take("hang", &[Need::Processors]);
    // The example pauses after each epoch. One rank's third pause never ends.
    let program = r#"
import os, runpy, time
sleep, pauses = time.sleep, iter([0, 0, 1e6])
if os.environ["RANK"] == "1" and os.environ["JOB_ATTEMPT"] == "0":
    time.sleep = lambda _: sleep(next(pauses))
runpy.run_path("/programs/pytorch_ddp.py", run_name="__main__")
"#;
    submit_example(&space, "pytorch-ddp", |job| {
        set_length(job, 10);
        *job = with_python(job.take(), "tfjob.test/pytorch:1", program);
        job["spec"]["runPolicy"]["stallTimeoutSeconds"] = 45.into();
        job["spec"]["runPolicy"]["supervise"] = space.supervises.into();
    });
    let done = space.await_state("pytorchjobs/pytorch-ddp", "Succeeded Completed");
    assert_eq!(
        (retries(&done), &done["status"]["history"][0]["reason"]),
        ([1, 0], &json!("Stalled"))
    );
    assert!(kept_log(&space, &done, 0).contains("epoch 3 loss"));
    assert!(
        space
            .log("pytorch-ddp-master-0")
            .contains("attempt 1 resumed after epoch 3")
    );
}
