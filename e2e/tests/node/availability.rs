//! Jobs and admission keep working through failures and upgrades of the operator and the API server.

use super::*;
use std::time::Instant;
use tfjob_e2e::api::path;

/// Waits until only the present release's four pods are left, and all are ready.
pub fn await_rollout(space: &Space) {
    space.until("the operator's pods", || {
        let pods = space
            .api
            .get(&(path("tfjob-system", "pods") + "?labelSelector=app.kubernetes.io/component"));
        let ready = pods["items"]
            .as_array()?
            .iter()
            .map(|pod| pod["status"]["containerStatuses"][0]["ready"] == true);
        ready.eq([true; 4]).then_some(())
    });
}

/// Does something to the leader's pod, and reports how long the Lease took to change hands.
fn handover(space: &Space, title: &str, disturb: impl FnOnce(&str)) -> (String, Value) {
    let lease = || space.api.get(&(path("tfjob-system", "leases") + "/tfjob-operator"))["spec"].take();
    await_rollout(space);
    let renewed = lease()["renewTime"].take();
    let holder = |lease: &Value| lease["holderIdentity"].as_str().map(str::to_owned);
    let leader = space.until("a live leader", || {
        Some(lease())
            .filter(|lease| lease["renewTime"] != renewed)
            .and_then(|lease| holder(&lease))
    });
    let pod = leader.split('_').next().unwrap().to_owned();
    let start = Instant::now();
    disturb(&pod);
    let next = space.until("a new leader", || {
        Some(lease()).filter(|lease| holder(lease).is_some_and(|holder| holder != leader))
    });
    println!("MEASURED: the handover after {title} took {:.1?}", start.elapsed());
    (pod, next)
}

#[test]
fn fifty_jobs_end_rightly_while_the_leader_and_the_api_server_fail() {
    let (_guard, space) = exclusive("availability");
    let pod_path = |pod: &str| format!("{}/{pod}", path("tfjob-system", "pods"));
    // A worker's first run fails when its gate opens, and its second gives the job's result. Each run leaves a line.
    for number in 0..50 {
        let script = format!(
            "case $HOSTNAME in *-ps-*) idle;; esac
             [ -e /gate/runs-{number} ] && again=yes; echo >>/gate/runs-{number}
             pass {}; [ $again ] && exit {}; exit 137",
            number % 4,
            i32::from(number % 10 == 0),
        );
        let roles = if number % 5 == 0 {
            "PS=1 Worker=1:ExitCode"
        } else {
            "Worker=1:ExitCode"
        };
        space.submit(&gated(
            &space,
            Kind::TFJob,
            &format!("j{number}"),
            roles,
            &script,
            "backoffLimit: 1",
        ));
    }
    space.until("all to run", || {
        space
            .list("tfjobs")
            .values()
            .all(|job| summary(job) == "Running")
            .then_some(())
    });

    handover(&space, "a kill", |pod| {
        open(&space, "0");
        SHELL.run(&format!("hack/cluster kill-pod tfjob-system {pod}"));
    });
    let (cut_off, lease) = handover(&space, "a cut-off", |pod| {
        open(&space, "1");
        SHELL.run(&format!(
            "hack/cluster cut-off {}",
            space.api.get(&pod_path(pod))["status"]["podIP"]
        ));
    });
    let exit = space.until("the old leader's exit", || {
        let container = space.api.get(&pod_path(&cut_off))["status"]["containerStatuses"][0].take();
        let mut states = [&container["state"], &container["lastState"]].into_iter();
        states.find_map(|state| state.get("terminated").cloned())
    });
    SHELL.run("hack/cluster reconnect");
    assert!(
        exit["message"].as_str().unwrap().contains("could not renew the Lease"),
        "{exit:#}"
    );
    assert!(
        exit["finishedAt"].as_str() < lease["acquireTime"].as_str(),
        "{exit:#}\n{lease:#}"
    );
    handover(&space, "a graceful stop", |pod| {
        open(&space, "2");
        space.api.write("DELETE", &pod_path(pod), &Value::Null);
    });
    open(&space, "3");
    space.await_that("tfjobs/j3", |job| job["status"]["restarts"] == 1);
    SHELL.run("hack/cluster restart-apiserver");

    for number in 0..50 {
        let ending = if number % 10 == 0 {
            "Failed ReplicaFailed"
        } else {
            "Succeeded Completed"
        };
        let status = space.await_state(&format!("tfjobs/j{number}"), ending)["status"].take();
        let runs = SHELL.read(&format!("gate-availability/runs-{number}")).len();
        assert_eq!(
            json!([status["restarts"], status["disruptions"], runs]),
            json!([1, 0, 2]),
            "j{number}"
        );
    }
    space.await_names("pods?labelSelector=training.kubeflow.org/replica-type=ps", "");
    space.await_names("services", "");
    SHELL.run("tfjob-operator wait");
}

/// When the certificate in the webhook's Secret expires, in seconds since 1970.
fn served_certificate_expiry(space: &Space) -> i64 {
    let secret = space
        .api
        .get(&(path("tfjob-system", "secrets") + "/tfjob-operator-webhook"));
    let chain: k8s_openapi::ByteString = serde_json::from_value(secret["data"]["tls.crt"].clone()).unwrap();
    let (_, leaf) = x509_parser::pem::parse_x509_pem(&chain.0).unwrap();
    leaf.parse_x509().unwrap().validity().not_after.timestamp()
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn no_job_is_refused_through_rotations_and_rolling_upgrades() {
    let (_guard, space) = exclusive("rotation");
    // The API server keeps its connections open, so an expired certificate need not get any job refused here.
    let expiry = || {
        let now = jiff::Timestamp::now().as_second();
        let expiry = served_certificate_expiry(&space);
        assert!(expiry >= now, "the served certificate has expired");
        expiry
    };
    let submit = |number: u32| {
        let job = tfjob(&format!("j{number}"), "Worker=1", "runPolicy: {suspend: true}");
        // A dry run passes through the same admission, and leaves less to clean up.
        space
            .try_submit(&job, if number.is_multiple_of(50) { "" } else { "dryRun=All" })
            .err()
    };
    let (submitted, refusals) = std::thread::scope(|scope| {
        let upgrades = scope.spawn(|| {
            let upgrade = |values: &str| {
                SHELL.run(&format!("helm upgrade {} {values}", release()));
                await_rollout(&space);
            };
            let tomorrow = jiff::Timestamp::now().as_second() + 24 * 3600;
            upgrade("--set webhook.certificateLifetimeSeconds=40,log.level=debug");
            eventually("a short-lived certificate is served", || expiry() < tomorrow);
            let first = expiry();
            eventually("it is replaced, with no restart", || expiry() != first);
            upgrade("--reset-values");
            eventually("a long-lived certificate is served again", || expiry() > tomorrow);
        });
        let answers = Vec::from_iter((0..200_000).take_while(|_| !upgrades.is_finished()).map(submit));
        (answers.len(), Vec::from_iter(answers.into_iter().flatten()))
    });
    println!("MEASURED: {submitted} submissions");
    assert!(
        refusals.is_empty() && submitted > 100,
        "{} of {submitted} were refused: {:?}",
        refusals.len(),
        refusals.first()
    );
}
