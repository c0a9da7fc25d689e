//! The causes of failures, as found in real programs' logs.

use super::*;

in_both_modes!(
    #[ignore = "slow: run by `make test-all`"]
    an_exception_on_a_worker_is_seen_past_torchrun_and_the_masters_error,
    #[ignore = "slow: run by `make test-all`"]
    an_exception_in_a_tensorflow_worker_is_the_cause,
    #[ignore = "slow: run by `make test-all`"]
    three_causes_and_their_logs_outlive_the_pods,
    #[ignore = "slow: run by `make test-all`"]
    a_crash_loop_shows_its_cause_while_it_loops,
    #[ignore = "slow: run by `make test-all`"]
    junk_escapes_and_a_line_of_100_megabytes_stay_bounded_text,
);

fn an_exception_on_a_worker_is_seen_past_torchrun_and_the_masters_error(mode: Mode) {
    let (_turn, space) = mode.take("cause-pytorch", &[Need::Processors]);
    // The worker drops its connections and lingers, so that the master exits first.
    let program = r#"
import atexit, time, torch, torch.distributed as dist
dist.init_process_group("gloo")
if dist.get_rank() == 1:
    atexit.register(time.sleep, 60)
    atexit.register(dist.destroy_process_group)
    {}["label"]
dist.all_reduce(torch.ones(4))
"#;
    space.submit(&with_python(
        job(Kind::PyTorchJob, "a", "Master=1:Never Worker=1:Never", "", ""),
        "tfjob.test/pytorch:1",
        program,
    ));
    let failed = space.await_state("pytorchjobs/a", "Failed ReplicaFailed");
    assert_eq!(
        message(&failed),
        "container pytorch of pod a-worker-0 failed: KeyError: 'label'"
    );
    assert_eq!(failed["status"]["lastFailure"]["message"], "KeyError: 'label'");
    assert!(kept_log(&space, &failed, 0).contains("line 7, in <module>"));
}

fn an_exception_in_a_tensorflow_worker_is_the_cause(mode: Mode) {
    let (_turn, space) = mode.take("cause-tensorflow", &[Need::Processors]);
    let program = r#"
import tensorflow as tf
strategy = tf.distribute.MultiWorkerMirroredStrategy()
if strategy.cluster_resolver.task_id == 1:
    tf.matmul(tf.ones([2, 5]), tf.ones([3, 3]))
strategy.reduce("SUM", strategy.run(lambda: tf.ones(4)), axis=None)
"#;
    space.submit(&with_python(
        tfjob("a", "Worker=2", ""),
        "tensorflow/tensorflow:2.21.0",
        program,
    ));
    let failed = space.await_state("tfjobs/a", "Failed ReplicaFailed");
    assert!(
        message(&failed).contains("a-worker-1") && message(&failed).contains("Matrix size-incompatible"),
        "{failed:#}"
    );
}

fn three_causes_and_their_logs_outlive_the_pods(mode: Mode) {
    let (_guard, space) = mode.shared("history");
    let script = r#"echo attempt $JOB_ATTEMPT
        case $JOB_ATTEMPT in
          0) echo "KeyError: 'label'"; exit 1;;
          1) printf -v data %0200000000d 0;;
          2) echo no more data; exit 3;;
        esac"#;
    let fields = "runPolicy: {restartScope: Job, backoffLimit: 2, cleanPodPolicy: All}";
    space.submit(&with_pod(
        job(Kind::TFJob, "a", "Worker=1", script, fields),
        "",
        "resources: {limits: {memory: 64Mi}}",
    ));
    space.await_that("tfjobs/a", |job| {
        message(job).contains("(OOMKilled): it exceeded its memory limit of 64Mi")
    });
    let failed = space.await_state("tfjobs/a", "Failed BackoffLimitExceeded");
    space.await_names("pods", "");
    for (attempt, cause) in [
        "KeyError: 'label'",
        "it exceeded its memory limit of 64Mi",
        "attempt 2 | no more data",
    ]
    .into_iter()
    .enumerate()
    {
        let entry = &failed["status"]["history"][attempt];
        assert_eq!(
            json!([entry["attempt"], entry["node"], entry["cause"], entry["charged"]]),
            json!([attempt, "local", cause, true])
        );
        assert!(kept_log(&space, &failed, attempt).starts_with(&format!("attempt {attempt}\n")));
    }
    // The job failed twice on the only node that it can use, and still ran there again.
    assert_eq!(failed["status"]["avoidedNodes"], json!(["local"]));
    let config_map = format!("configmaps/{}", failed["status"]["evidence"].as_str().unwrap());
    space.delete("tfjobs/a");
    space.await_that(&config_map, Value::is_null);
}

fn a_crash_loop_shows_its_cause_while_it_loops(mode: Mode) {
    let (_guard, space) = mode.shared("crash-loop");
    let script = "echo 'ValueError: no such model'; for n in 1 2 3 4; do echo tidying up; done; exit 1";
    space.submit(&job(Kind::TFJob, "a", "Worker=1:OnFailure", script, ""));
    let looping = space.await_that("tfjobs/a", |job| {
        job["status"]["reason"] == "CrashLoopBackOff" && job["status"]["restarts"].as_i64() >= Some(2)
    });
    assert!(
        message(&looping).ends_with("(Error): ValueError: no such model"),
        "{looping:#}"
    );
    assert!(kept_log(&space, &looping, 0).starts_with("ValueError"));
}

fn junk_escapes_and_a_line_of_100_megabytes_stay_bounded_text(mode: Mode) {
    // Megabytes of log must arrive before the read times out, so nothing else may load the machine.
    let (_guard, space) = mode.take("junk", &[Need::Operator]);
    let script = r#"for ((n = 0; n < 100; n++)); do printf %01000000d 0; done; echo
        printf '\xff\xfe\0\a\e]0;title\a\e[2J\n\e[31mKeyError:\e[0m \xc2\x9b1\n'; exit 1"#;
    space.submit(&job(Kind::TFJob, "a", "Worker=1", script, ""));
    let failed = space.await_state("tfjobs/a", "Failed ReplicaFailed");
    assert!(message(&failed).ends_with("(Error): KeyError: 1"), "{failed:#}");
    let log = kept_log(&space, &failed, 0);
    assert!(
        log.len() <= 32 << 10 && !log.contains(|c: char| c.is_control() && c != '\n'),
        "{log:?}"
    );
}
