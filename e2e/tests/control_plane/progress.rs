//! The server for progress reports, with real tokens. The tests on a node have real clients.

use super::*;
use tfjob_e2e::api::Api;

pub fn audience(space: &Space, job: &str) -> String {
    tfjob_api::progress::audience(Kind::TFJob, &space.name, job)
}

/// A client with a token that the kubelet would give this pod, had it asked for this audience.
pub fn client(space: &Space, pod: &str, audience: &str) -> Api {
    space.await_object(&format!("pods/{pod}"));
    let token = tfjob_e2e::supervisor::token(space, pod, audience);
    let secret = space
        .api
        .get("/api/v1/namespaces/tfjob-system/secrets/tfjob-operator-progress");
    Api::direct(
        OPERATOR.controller.progress_port,
        "tfjob-operator-progress.tfjob-system.svc",
        &secret["data"]["ca.crt"],
        &token,
    )
}

pub fn submit(space: &Space, name: &str) {
    space.submit(&tfjob(name, "Worker=1", "runPolicy: {reportProgress: true}"));
}

#[test]
fn a_token_works_only_for_its_own_job() {
    let other = space("tokens-other");
    let space = space("tokens");
    [(&space, "a"), (&space, "b"), (&other, "a")]
        .into_iter()
        .for_each(|(space, name)| submit(space, name));
    let wanted = audience(&space, "a");
    let send = |client: Api| {
        client.send(
            "POST",
            &format!("/apis/{wanted}"),
            &json!({"trainerStatus": {"progressPercentage": 1}}),
        )
    };
    for stranger in [
        client(&space, "b-worker-0", &audience(&space, "b")),
        client(&space, "b-worker-0", &wanted),
        client(&other, "a-worker-0", &wanted),
        client(&space, "a-worker-0", "https://kubernetes.default.svc"),
    ] {
        assert_eq!(
            send(stranger).unwrap_err(),
            "the token is not that of one of this job's pods"
        );
    }
    assert!(space.get("tfjobs/a")["status"]["trainerStatus"].is_null());
    send(client(&space, "a-worker-0", &wanted)).unwrap();
    space.await_that("tfjobs/a", |job| job["status"]["progress"] == "1%");
}

#[test]
fn reports_are_answered_at_once_and_only_the_latest_is_written_later() {
    let space = space("reports");
    submit(&space, "a");
    let client = client(&space, "a-worker-0", &audience(&space, "a"));
    let send = |report| {
        client.send(
            "POST",
            &format!("/apis/{}", audience(&space, "a")),
            &json!({"trainerStatus": report}),
        )
    };
    send(json!({"progressPercentage": 1, "estimatedRemainingSeconds": 4800, "metrics": [{"name": "loss", "value": "2"}]})).unwrap();
    space.await_that("tfjobs/a", |job| job["status"]["progress"] == "1%");
    // The controller's own writes keep the report.
    space.report("a-worker-0", None);
    let first = space.await_state("tfjobs/a", "Running")["status"]["trainerStatus"].take();
    let row = space.kubectl("get tfjob a -o wide --no-headers");
    assert!(
        row.split_whitespace().collect::<Vec<_>>().ends_with(&["1%", "1h20m"]),
        "{row}"
    );

    (2..=99).for_each(|percent| _ = send(json!({"progressPercentage": percent})).unwrap());
    let last = space.await_that("tfjobs/a", |job| job["status"]["progress"] == "99%")["status"]["trainerStatus"].take();
    let time = |report: &Value| {
        report["lastUpdatedTime"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
            .as_second()
    };
    assert!(
        time(&last) - time(&first) >= 15 && last["metrics"].is_null(),
        "{first} {last}"
    );

    assert!(
        send(json!({"progressPercentage": "half"}))
            .unwrap_err()
            .contains("not a report")
    );
    assert!(
        send(json!({"padding": "x".repeat(65 << 10)}))
            .unwrap_err()
            .contains("over 64 KiB")
    );
}

#[test]
fn the_last_report_is_stored_with_the_outcome() {
    let space = space("last-report");
    for (name, last) in [("whole", 100), ("cut-short", 80)] {
        submit(&space, name);
        let (job, pod) = (format!("tfjobs/{name}"), format!("{name}-worker-0"));
        let client = client(&space, &pod, &audience(&space, name));
        let path = format!("/apis/{}", audience(&space, name));
        let send = |percent: u32| {
            client.send(
                "POST",
                &path,
                &json!({"trainerStatus": {"progressPercentage": percent}}),
            )
        };
        space.report(&pod, None);
        send(5).unwrap();
        space.await_that(&job, |job| job["status"]["progress"] == "5%");
        send(last).unwrap();
        if last == 100 {
            space.await_that(&job, |job| job["status"]["progress"] == "100%");
            let evaluated = json!({"progressPercentage": 100, "metrics": [{"name": "accuracy", "value": "1"}]});
            let before = space.get(&job)["status"]["trainerStatus"]["lastUpdatedTime"].take();
            client
                .send("POST", &path, &json!({"trainerStatus": evaluated}))
                .unwrap();
            let after = space.await_that(&job, |job| job["status"]["trainerStatus"]["metrics"].is_array());
            let [before, after] = [&before, &after["status"]["trainerStatus"]["lastUpdatedTime"]]
                .map(|time| time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second());
            assert!(
                after - before < tfjob_api::progress::WRITE_SECONDS,
                "a second report of 100% is not held back"
            );
        }
        space.report(&pod, Some(0));
        let ended = space.await_state(&job, "Succeeded Completed");
        assert_eq!(ended["status"]["progress"], format!("{last}%"));
    }
}

#[test]
fn a_job_that_reports_too_much_is_refused_unparsed_and_another_is_not() {
    let space = space("loud");
    let [loud, quiet] = ["loud", "quiet"].map(|name| {
        submit(&space, name);
        let audience = audience(&space, name);
        let client = client(&space, &format!("{name}-worker-0"), &audience);
        move |report: &Value| client.send("POST", &format!("/apis/{audience}"), report)
    });
    let no_report = json!({"trainerStatus": {"progressPercentage": "x".repeat(60 << 10)}});
    let answers = std::sync::Mutex::new(Vec::new());
    tfjob_e2e::in_parallel(&[(); 32], |()| {
        let answer = loud(&no_report).unwrap_err();
        answers.lock().unwrap().push(answer);
        quiet(&json!({"trainerStatus": {"progressPercentage": 1}})).unwrap();
    });
    let answers = answers.into_inner().unwrap();
    for words in ["not a report", "this job reports too much"] {
        assert!(answers.iter().any(|answer| answer.contains(words)), "{words}");
    }
}
