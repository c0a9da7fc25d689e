use super::order::Order;
use super::summary::{Summary, short_number};
use super::usage::{self, Grouping};
use super::{arguments, curves, faults};
use crate::job::StoredJob;
use crate::resource_claims::Claims;
use serde_json::{Value, json};
use tfjob_api::metric_history::MetricHistory;
use tfjob_api::status::Metric;
use tfjob_api::{Kind, labels};

const START: &str = "1970-01-01T00:00:00Z";

fn stored(name: &str, arguments: &str, state: &str, mut status: Value) -> StoredJob {
    let container = json!({
        "name": "tensorflow",
        "args": Vec::from_iter(arguments.split_whitespace()),
        "env": [{"name": "TOKEN", "value": name}],
        "resources": {"limits": {"nvidia.com/gpu": 4}},
    });
    status["conditions"] = json!([{"type": state, "status": "True"}]);
    let annotations = json!({labels::SUBMITTED_BY: format!("system:serviceaccount:ml:{}", &name[..1])});
    let metadata = json!({"name": name, "namespace": "ml", "creationTimestamp": START, "annotations": annotations});
    let spec =
        json!({"tfReplicaSpecs": {"Worker": {"replicas": 2, "template": {"spec": {"containers": [container]}}}}});
    StoredJob::new(
        Kind::TFJob,
        json!({"metadata": metadata, "spec": spec, "status": status}),
    )
}

fn summary(name: &str, arguments: &str, state: &str, status: Value) -> Summary {
    Summary::of(&stored(name, arguments, state, status))
}

#[test]
fn runs_that_diverged_or_did_not_report_rank_last_in_both_directions() {
    let run = |name, loss: &str, norm: &str| {
        let metrics = json!([{"name": "loss", "value": loss}, {"name": "grad_norm", "value": norm}]);
        summary(name, "", "Succeeded", json!({"trainerStatus": {"metrics": metrics}}))
    };
    let only_earlier = json!({"earlierMetrics": [{"name": "train_loss", "value": "9"}]});
    let mut runs = [
        run("nan", "nan", "1"),
        run("hidden", "0.0", "nan"),
        summary("silent", "", "Failed", json!({})),
        run("ten", "10", "inf"),
        run("small", "1e-05", "1"),
        summary("nine", "", "Succeeded", only_earlier),
        run("zero", "0.0", "0"),
    ];
    assert_eq!(runs[0].cause.as_deref(), Some("diverged: loss is NaN"));
    assert_eq!(
        runs[1].cause.as_deref(),
        Some("diverged: grad_norm is NaN, and loss reads 0")
    );
    for (order, expected) in [("loss", "zero small nine ten"), ("-loss", "ten nine small zero")] {
        runs.sort_by(|one, other| Order::new(order).compare(one, other, 0));
        let names = runs.each_ref().map(|run| run.name.as_str()).join(" ");
        assert_eq!(names, format!("{expected} nan hidden silent"));
    }
}

#[test]
fn only_the_arguments_that_differ_within_a_family_are_shown_and_no_variable_is() {
    let runs = [
        ("a-10001", "data --lr 0.1 --shift -1 --epochs=3 model.depth=2"),
        (
            "a-10002",
            "data --lr 0.1 --shift -2 --epochs 3 model.depth=4 --fast --lr=0.2",
        ),
        ("b-10001", "other --lr 0.3"),
    ];
    let runs = runs.map(|(name, arguments)| summary(name, arguments, "Running", json!({})));
    assert_eq!(
        arguments::lines(&runs.each_ref(), runs.iter()),
        [
            "lr=0.1 shift=-1 model.depth=2",
            "shift=-2 model.depth=4 fast=true lr=0.2",
            ""
        ]
    );
}

#[test]
fn the_cause_is_the_programs_and_the_duration_leaves_out_the_queue() {
    let fault =
        json!({"attempt": 3, "pod": "a-worker-0", "reason": "Error", "cause": "KeyError: 'x'", "charged": true});
    let spent = json!({"queuedSeconds": 900, "startingSeconds": 5, "runningSeconds": 50, "recoveringSeconds": 5});
    let status = |reason| json!({"reason": reason, "message": "the message", "history": [fault], "timeSpent": spent});
    let failed = summary("a", "", "Failed", status("BackoffLimitExceeded"));
    assert_eq!(
        (failed.cause.as_deref(), failed.duration(9999)),
        (Some("KeyError: 'x'"), Some(60))
    );
    let late = summary("a", "", "Failed", status("DeadlineExceeded"));
    assert_eq!(late.cause.as_deref(), Some("the message"));
}

#[test]
fn the_fault_that_failed_a_job_is_not_said_to_use_a_retry() {
    let history = [true, false, true].map(|charged| json!({"attempt": 0, "pod": "", "reason": "", "charged": charged}));
    for (state, reason, last) in [
        ("Failed", "BackoffLimitExceeded", "not retried"),
        ("Failed", "ReplicaFailed", "not retried"),
        ("Failed", "PodFailurePolicy", "not retried"),
        ("Failed", "Stalled", "not retried"),
        ("Failed", "DeadlineExceeded", "yes"),
        ("Failed", "StartupDeadlineExceeded", "yes"),
        ("Succeeded", "Completed", "yes"),
    ] {
        let job = stored("a", "", state, json!({"reason": reason, "history": history}));
        let shown = Vec::from_iter(faults::of(&job).iter().map(|fault| fault.uses_retry));
        assert_eq!(shown, ["yes", "no", last], "{reason}");
    }
}

#[test]
fn usage_counts_what_is_held_idle_wanted_and_used() {
    let holding = |held| json!({"seconds": 3600, "held": held, "since": START});
    let jobs = [
        summary("a1", "", "Running", json!({"accelerators": holding(8)})),
        summary(
            "a2",
            "",
            "Succeeded",
            json!({"accelerators": {"seconds": 7200, "held": 0}}),
        ),
        summary(
            "b1",
            "",
            "Created",
            json!({"reason": "Unschedulable", "accelerators": holding(4)}),
        ),
        summary("c-from-before-the-account", "", "Running", json!({})),
        summary("c-pulls-its-image", "", "Created", json!({"reason": "Starting"})),
    ];
    let (groups, total) = usage::sum(jobs.iter(), Grouping::User, &Claims::default(), 1800);
    let figures = |sum: &usage::Usage| (sum.gpus_held, sum.gpus_idle, sum.gpus_wanted, sum.gpu_hours);
    assert_eq!(
        Vec::from_iter(groups.iter().map(|sum| (sum.name.as_str(), figures(sum)))),
        [
            ("ml:c", (16, 8, 0, 0.)),
            ("ml:a", (8, 0, 0, 7.)),
            ("ml:b", (4, 4, 4, 3.))
        ]
    );
    assert_eq!(figures(&total), (28, 12, 4, 10.));
}

#[test]
fn a_curve_marks_a_restart_and_remarks_on_a_nan() {
    let mut history = MetricHistory::default();
    for (second, loss) in [(1, "3"), (2, "nan"), (9, "2")] {
        let metrics = [("accuracy", "1"), ("loss", loss), ("step", &second.to_string())].map(|(name, value)| Metric {
            name: name.into(),
            value: value.into(),
        });
        history.record(second * 1000 + 500, &metrics);
    }
    let fault = json!({"attempt": 0, "pod": "", "reason": "", "charged": true, "time": "1970-01-01T00:00:02Z"});
    let loss = curves::of(&stored("a", "", "Running", json!({"history": [fault]})), &history).remove(0);
    assert_eq!(
        Vec::from_iter(loss.points.iter().map(|point| (point.mean, point.follows_restart))),
        [(Some(3.), false), (None, false), (Some(2.), true)]
    );
    assert_eq!(
        loss.remark.unwrap(),
        "loss was NaN or infinite by step 2, and has been a number again since."
    );
}

#[test]
fn a_failed_job_has_restarted_after_its_last_fault_unless_that_fault_failed_it() {
    let mut history = MetricHistory::default();
    let loss = [Metric {
        name: "loss".into(),
        value: "1".into(),
    }];
    history.record(1000, &loss);
    history.record(9000, &loss);
    let fault = json!({"attempt": 0, "pod": "", "reason": "", "charged": true, "time": "1970-01-01T00:00:02Z"});
    for (reason, has_restarted) in [("DeadlineExceeded", true), ("BackoffLimitExceeded", false)] {
        let job = stored("a", "", "Failed", json!({"reason": reason, "history": [fault]}));
        let curve = curves::of(&job, &history).remove(0);
        assert_eq!(curve.points[1].follows_restart, has_restarted, "{reason}");
    }
}

#[test]
fn numbers_are_short() {
    let numbers = [
        0.,
        0.123456,
        1e-5,
        2.34567e-7,
        120_001.,
        1234.56,
        f64::NAN,
        f64::INFINITY,
    ];
    assert_eq!(
        numbers.map(short_number).join(" "),
        "0 0.1235 1e-5 2.346e-7 120001 1235 NaN inf"
    );
}
