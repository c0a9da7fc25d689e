//! The metrics about jobs, and the chart's alerts and dashboard, on a real Prometheus.

use super::*;

#[test]
fn promtool_sees_each_alert_fire_and_stay_silent() {
    let shell = &OPERATOR.shell;
    let chart = "helm template tfjob charts/tfjob-operator -n tfjob-system --set metrics.alertRules=true";
    let rules = yaml(&shell.run(&format!("{chart} --show-only templates/alerts.yaml")))["spec"].take();
    std::fs::write(shell.state.join("rules.yaml"), rules.to_string()).unwrap();
    let cases = include_str!("alerts.yaml");
    std::fs::write(shell.state.join("alerts.yaml"), cases).unwrap();
    shell.run("cd \"$TFJOB_CLUSTER_STATE\"; promtool check rules rules.yaml; promtool test rules alerts.yaml");
    for group in rules["groups"].as_array().unwrap() {
        for rule in group["rules"].as_array().unwrap() {
            let name = rule["alert"].as_str().unwrap();
            assert!(cases.contains(&format!("alertname: {name}")), "{name} is not tested");
        }
    }
}

struct Prometheus {
    port: u16,
    _process: tfjob_e2e::shell::Process,
}

impl Prometheus {
    fn start() -> Self {
        let shell = &OPERATOR.shell;
        let targets =
            [&OPERATOR.controller, &OPERATOR.webhook].map(|process| format!("127.0.0.1:{}", process.metrics_port));
        let scrape = json!({"job_name": "operator", "scrape_interval": "1s", "static_configs": [{"targets": targets}]});
        let file = shell.state.join("prometheus.yaml");
        std::fs::write(&file, json!({"scrape_configs": [scrape]}).to_string()).unwrap();
        let port = local::reserve_port();
        let command = format!(
            "prometheus --config.file '{0}' --storage.tsdb.path '{0}.data' --web.listen-address 127.0.0.1:{port}",
            file.display()
        );
        Self {
            port,
            _process: shell.start("prometheus", "admin", &command),
        }
    }

    /// Waits until the query gives a number for which `passes` is true.
    #[track_caller]
    fn await_value(&self, query: &str, passes: impl Fn(f64) -> bool) {
        let encoded = String::from_iter(query.bytes().map(|byte| format!("%{byte:02X}")));
        let value = || {
            let answer: Value =
                serde_json::from_str(&local::fetch(self.port, &format!("/api/v1/query?query={encoded}"))?).ok()?;
            answer["data"]["result"][0]["value"][1].as_str()?.parse().ok()
        };
        eventually(&format!("{query} is right"), || value().is_some_and(&passes));
    }

    #[track_caller]
    fn expect(&self, metric: &str, labels: &str, expected: f64) {
        let query = format!(r#"sum(tfjob_operator_{metric}{{job_namespace="gpus",{labels}}}) or vector(0)"#);
        self.await_value(&query, |value| value == expected);
    }
}

#[test]
fn promtools_prometheus_follows_a_job_and_its_gpus_and_answers_the_whole_dashboard() {
    let space = space("gpus");
    let prometheus = Prometheus::start();
    let submit = |name| {
        let job = tfjob(name, "Worker=2:ExitCode", "runPolicy: {cleanPodPolicy: None}");
        space.submit(&with_pod(
            job,
            "nodeName: gpus",
            "resources: {limits: {nvidia.com/gpu: 4}}",
        ));
    };
    let run = |name: &str| {
        (0..2).for_each(|index| space.report(&format!("{name}-worker-{index}"), None));
        space.await_state(&format!("tfjobs/{name}"), "Running");
    };

    submit("a");
    prometheus.expect(
        "jobs_by_reason",
        r#"kind="TFJob",state="Created",reason="Starting""#,
        1.,
    );
    prometheus.expect("job_idle_accelerators", r#"job_name="a""#, 8.);
    prometheus.expect("job_waiting", r#"job_name="a""#, 1.);
    run("a");
    prometheus.expect("accelerators", r#"running="true""#, 8.);
    for (metric, labels) in [
        ("job_idle_accelerators", ""),
        ("job_waiting", ""),
        ("jobs_by_reason", r#"state="Created""#),
    ] {
        prometheus.expect(metric, labels, 0.);
    }
    let rate = r#"irate(tfjob_operator_accelerator_seconds_total{job_namespace="gpus",running="true"}[1m])"#;
    prometheus.await_value(rate, |gpus| (7.5..8.5).contains(&gpus));

    let mut killed = tfjob_e2e::jobs::pod_status(Some(137));
    killed["status"]["containerStatuses"][0]["state"]["terminated"]["reason"] = "Error".into();
    space.patch("pods/a-worker-1/status", killed);
    space.await_that("pods/a-worker-1", |pod| pod["status"]["phase"] == "Pending");
    run("a");
    prometheus.expect("restarts_by_reason_total", r#"reason="Error""#, 1.);
    prometheus.expect("job_restarts", r#"job_name="a""#, 1.);

    // A second job makes each histogram move between two scrapes. It ends with a worker left running.
    submit("b");
    run("b");
    space.report("b-worker-1", Some(137));
    space.await_that("pods/b-worker-1", |pod| pod["status"]["phase"] == "Pending");
    run("b");
    space.report("b-worker-0", Some(0));
    prometheus.expect("jobs_by_reason", r#"state="Succeeded""#, 1.);
    prometheus.expect("job_idle_accelerators", r#"job_name="b""#, 4.);

    submit("c");
    let dashboard: Value = serde_json::from_str(&space.shell.run("cat charts/tfjob-operator/dashboard.json")).unwrap();
    for panel in dashboard["panels"].as_array().unwrap() {
        for target in panel["targets"].as_array().unwrap() {
            let query = target["expr"]
                .as_str()
                .unwrap()
                .replace("$namespace", "gpus")
                .replace(" or vector(0)", "");
            let query = query.replace("$__range", "1h").replace("$__rate_interval", "5m");
            prometheus.await_value(&query, f64::is_finite);
        }
    }

    space.delete("tfjobs");
    prometheus.expect("jobs_by_reason", "", 0.);
    prometheus.expect("accelerators", "", 0.);
}

#[test]
fn accelerators_that_are_claimed_through_dra_count_as_others_do() {
    let space = space("claims");
    let asks = |count| {
        let request = |name, class| json!({"name": name, "exactly": {"deviceClassName": class, "count": count}});
        json!({"devices": {"requests": [request("gpu", "gpu.example.com"), request("nic", "net.example.com")]}})
    };
    space.create(
        "resourceclaimtemplates",
        &json!({"metadata": {"name": "each"}, "spec": {"spec": asks(2)}}),
    );
    space.create(
        "resourceclaims",
        &json!({"metadata": {"name": "shared"}, "spec": asks(1)}),
    );
    let pod = "nodeName: claims, resourceClaims: [{name: each, resourceClaimTemplateName: each}, {name: shared, resourceClaimName: shared}]";
    space.submit(&with_pod(
        tfjob("a", "Worker=2", ""),
        pod,
        "resources: {limits: {nvidia.com/gpu: 4}}",
    ));
    let listed = space.shell.run("kubectl train list -n claims");
    assert_eq!(
        listed.lines().nth(1).unwrap().split_whitespace().nth(4),
        Some("13"),
        "{listed}"
    );

    // The test stands in for the scheduler and a DRA driver.
    let pods = space.await_names("pods", "a-worker-0 a-worker-1");
    let claims = space.until("a claim for each pod", || {
        Some(space.list("resourceclaims")).filter(|claims| claims.len() == 3)
    });
    for (name, claim) in claims {
        let users = pods
            .iter()
            .filter(|(pod, _)| name == "shared" || name.starts_with(*pod));
        let users = users.map(|(name, pod)| json!({"resource": "pods", "name": name, "uid": pod["metadata"]["uid"]}));
        let count = claim["spec"]["devices"]["requests"][0]["exactly"]["count"]
            .as_i64()
            .unwrap();
        let devices = (0..count).flat_map(|number| {
            [("gpu", "gpu.example.com"), ("nic", "net.example.com")]
                .map(|(request, driver)| json!({"request": request, "driver": driver, "pool": "a", "device": format!("{name}-{number}")}))
        });
        let status = json!({"allocation": {"devices": {"results": Value::from_iter(devices)}}, "reservedFor": Value::from_iter(users)});
        space.patch(&format!("resourceclaims/{name}/status"), json!({"status": status}));
    }
    let await_held = |count: u32| {
        let line = format!("tfjob_operator_accelerators{{job_namespace=\"claims\",running=\"false\"}} {count}\n");
        eventually(&line, || OPERATOR.controller.metrics().contains(&line));
    };
    await_held(13);
    space.report("a-worker-1", Some(0));
    await_held(7);
}
