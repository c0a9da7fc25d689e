//! `kubectl train ui`, in a real browser.

use super::progress::REPORT;
use super::sweeps::run_descents;
use super::*;
use std::io::{Read, Write};
use std::net::TcpStream;
use tfjob_e2e::browser::{Browser, ENTER, TAB};
use tfjob_e2e::user::User;

const PYTHON: &str = "tfjob.test/pytorch:1";
const MARKUP: &str = "<img src=x onerror=alert(1)><b id=markup>bold</b>";
const NAMES: &str = "tbody a.name";

fn with_gpus(job: Value, count: u32, container: &str) -> Value {
    with_pod(
        job,
        "",
        &format!("resources: {{limits: {{example.com/gpu: {count}}}}}, {container}"),
    )
}

#[test]
fn runs_are_found_and_compared_and_the_cluster_shows_who_holds_what() {
    let (_turn, space) = shared("ui-runs");
    let user = User::new(&space);
    let browser = Browser::open(&user);
    browser.await_text(".notice", "There are no jobs in namespace ui-runs");
    assert_eq!(browser.texts("main > p"), [""; 0]);
    browser.check_view("empty");

    run_descents(&user);
    space.submit(&with_gpus(tfjob("trains", "Worker=2", ""), 2, ""));
    space.submit(&with_gpus(
        tfjob("idle", "Worker=1", ""),
        3,
        "image: tfjob.test/none:1, imagePullPolicy: Never",
    ));
    space.submit(&with_gpus(tfjob("too-large", "Worker=1", ""), 99, ""));
    browser.await_texts(
        ".pills button",
        &["All 6", "Running 1", "Waiting 2", "Failed 0", "Succeeded 3"],
    );
    browser.await_text("tr[data-key$=too-large]", "Insufficient example.com/gpu");
    browser.check_view("jobs");

    // With the keyboard alone: search, tick the one row, and open its job.
    browser.press("/diverged");
    browser.await_texts(NAMES, &["lr-1"]);
    browser.until("the row's checkbox", || {
        browser.press(TAB);
        browser.evaluate("document.activeElement.type") == "checkbox"
    });
    browser.press(" ");
    browser.await_text(".heading a", "Compare 1 run");
    browser.press(&format!("{TAB}{ENTER}"));
    browser.await_text(".why", "diverged: loss is NaN");
    browser.await_text("figure", "loss was NaN or infinite by step 19.");
    browser.await_text(".commands", "kubectl train rerun tfjob/lr-1 -n ui-runs");

    browser.go("jobs?state=Succeeded&sort=loss");
    browser.reload();
    browser.await_texts(NAMES, &["lr-3", "lr-2", "lr-1"]);
    browser.click("tr[data-key$=lr-2] input");
    browser.await_text(".heading a", "Compare 1 run");
    browser.click("tr[data-key$=lr-3] input");
    browser.await_text(".heading a", "Compare 2 runs");
    browser.click("nav a[href^='#/compare']");
    browser.await_texts("td.argument", &["0.1", "0.01"]);
    browser.click("select[name=metric] option[value=accuracy]");
    browser.await_texts("select[name=descending] option:checked", &["Highest"]);
    browser.go("jobs?search=lr%3D0.01");
    browser.await_texts(NAMES, &["lr-2"]);
    browser.click("a.tag");
    browser.await_texts("td.argument", &["0.1", "0.01", "1.03"]);
    let lengths =
        "document.querySelector('curve-chart').data?.filter((trace) => trace.line).map((trace) => trace.y.length)";
    browser.until("three whole curves", || {
        browser.evaluate(lengths) == json!([30, 30, 30])
    });
    assert_eq!(browser.texts("curve-chart .js-line").len(), 3);
    browser.check_view("compare");

    browser.click("nav a[href$=cluster]");
    browser.await_text(".remark", "covers only ui-runs");
    browser.await_texts(".tiles > :not(:last-child) b", &["7", "3", "99"]);
    browser.await_texts("[data-key='Jobs that hold accelerators'] a", &["idle", "trains"]);
    browser.await_text("[data-key='Jobs that wait']", "too-large");
    browser.await_text("[data-key='Who holds them']", "ui-runs:author");
    browser.check_view("cluster");
    browser.click("a[href$=too-large]");
    browser.await_text(".why", "Why it waits");
    browser.check_view("waiting");
    browser.go("job/ui-runs/tfjob/trains");
    browser.await_texts(".nodes li", &["localworker-0 Runningworker-1 Running"]);

    let loaded = browser.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)");
    assert!(
        loaded
            .as_array()
            .unwrap()
            .iter()
            .all(|url| url.as_str().unwrap().starts_with(browser.origin()))
    );

    // A browser drops its requests when the machine's network changes.
    browser.go("job/ui-runs/tfjob/lr-2");
    browser.block(&["widgets.js"]);
    browser.reload();
    browser.await_text("main > p", "reload it");
    browser.block(&["plotly.js"]);
    browser.reload();
    let dropped = "new Promise((done) => addEventListener('error', (event) => done(event.target.src), true))";
    assert_eq!(browser.evaluate(dropped), format!("{}/plotly.js", browser.origin()));
    browser.block(&[]);
    browser.until("a curve", || !browser.texts("curve-chart .js-line").is_empty());
}

#[test]
fn a_viewer_sees_a_job_restart_fail_and_hang_and_its_markup_stays_text() {
    let (_turn, space) = shared("ui-viewer");
    let program = format!(
        r#"{REPORT}
print("{MARKUP} is logged", flush=True)
is_second = os.path.exists("/gate/first")
for step in range(20 * is_second, 20 + 20 * is_second):
    report(100 if step % 20 == 19 else step, {{"loss": 1 / (step + 1), "{MARKUP}": step, "step": step}})
while not os.path.exists("/gate/second" if is_second else "/gate/first"):
    time.sleep(0.1)
raise ValueError("{MARKUP}")
"#
    );
    let policy = "runPolicy: {reportProgress: true, backoffLimit: 1}";
    space.submit(&with_python(
        gated(&space, Kind::TFJob, "a", "Worker=1:OnFailure", "", policy),
        PYTHON,
        &program,
    ));
    let hangs = tfjob(
        "hangs",
        "Worker=1",
        "runPolicy: {stallTimeoutSeconds: 8, backoffLimit: 0}",
    );
    let program = "import time\ndef load_batch(): time.sleep(999)\nprint('step 1', flush=True)\nload_batch()";
    space.submit(&with_python(hangs, PYTHON, program));

    let browser = Browser::open(&User::with_role(&space, "viewer", "view"));
    let has_no_markup = || assert_eq!(browser.texts("#markup, main img"), [""; 0]);
    browser.go("job/ui-viewer/tfjob/a/logs");
    browser.await_text("live-log", &format!("{MARKUP} is logged"));
    has_no_markup();
    open(&space, "first");
    browser.await_text("live-log", "The replica has been started again.");
    browser.check_view("logs");
    browser.click(".tabs a[href$=overview]");
    browser.await_texts("figcaption", &["loss", MARKUP]);
    browser.await_text("curve-chart", "restart");
    browser.await_text(".heading .badge", "Running");

    open(&space, "second");
    browser.await_text(".why.bad .lead", &format!("ValueError: {MARKUP}"));
    browser.await_texts(".timeline .bad", &["Attempt 0", "Attempt 0, continued"]);
    browser.await_text("[data-key='Where the time went']", "recovering");
    has_no_markup();
    browser.check_view("job");
    browser.click("[data-key=Attempts] tbody a");
    browser.await_text("pre.text", &format!("ValueError: {MARKUP}"));
    has_no_markup();
    browser.click(".tabs a[href$=manifest]");
    browser.await_text("pre.text", "training.kubeflow.org/submitted-by");
    has_no_markup();
    browser.check_view("manifest");
    browser.go("jobs");
    browser.await_text("tr[data-key$='/a']", MARKUP);
    browser.click("select[name=metric] option:last-child");
    browser.await_text("th", MARKUP);
    has_no_markup();
    browser.go("compare?jobs=ui-viewer/tfjob/a");
    browser.click("select[name=metric] option:last-child");
    browser.await_text("h2", MARKUP);
    has_no_markup();

    browser.go("job/ui-viewer/tfjob/hangs/stacks");
    browser.await_text(".frames", "load_batch");
    browser.check_view("stacks");
    for view in [
        "jobs?namespace=tfjob-system",
        "jobs?namespace=*",
        "job/tfjob-system/tfjob/a",
    ] {
        browser.go("job/ui-viewer/tfjob/none");
        browser.await_text(".notice", "There is no job");
        browser.go(view);
        browser.await_text(".notice", "No permission");
    }
    browser.check_view("forbidden");
    only_the_holder_of_the_address_is_served(&browser);
}

fn only_the_holder_of_the_address_is_served(browser: &Browser) {
    let host = browser.origin().strip_prefix("http://").unwrap();
    let token = browser.address.split_once("token=").unwrap().1;
    let status = |method: &str, host_header: &str, token: &str| {
        let mut stream = TcpStream::connect(host).unwrap();
        let headers = format!("Host: {host_header}\r\nAuthorization: Bearer {token}\r\nConnection: close");
        write!(
            stream,
            "{method} /api/jobs?namespace=ui-viewer HTTP/1.1\r\n{headers}\r\n\r\n"
        )
        .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(!answer.to_lowercase().contains("access-control-allow"));
        answer[9..12].to_owned()
    };
    assert_eq!(status("GET", host, token), "200");
    assert_eq!(
        [status("GET", host, ""), status("GET", host, &"0".repeat(64))],
        ["401"; 2]
    );
    assert_eq!(status("GET", "example.com", token), "421");
    assert_eq!(status("POST", host, token), "405");
    assert!(host.starts_with("127.0.0.1:"));
    assert!(
        !browser
            .evaluate("location.href + document.cookie")
            .to_string()
            .contains(token)
    );
    // To a browser this is another origin, which has no token.
    browser.load(&browser.origin().replace("127.0.0.1", "localhost"));
    browser.await_text(".notice", "This page is locked");
}

#[test]
fn the_page_says_that_the_api_server_is_away_and_goes_on_when_it_is_back() {
    let (_turn, space) = exclusive("ui-outage");
    space.submit(&tfjob("before", "Worker=1", "runPolicy: {suspend: true}"));
    let mut browser = Browser::open(&User::new(&space));
    browser.await_texts(NAMES, &["before"]);
    std::thread::scope(|scope| {
        scope.spawn(|| SHELL.run("hack/cluster restart-apiserver"));
        browser.await_text(".outage", "The cluster cannot be reached");
        assert_eq!(browser.texts(NAMES), ["before"]);
        browser.check_view("disconnected");
    });
    let after = tfjob("after", "Worker=1", "runPolicy: {suspend: true}");
    eventually("admission works", || space.try_submit(&after, "").is_ok());
    space.delete("tfjobs/before");
    browser.await_texts(NAMES, &["after"]);
    browser.await_texts(".outage", &[]);
    browser.plugin.child.kill().unwrap();
    browser.await_text(".outage", "The plugin has stopped");
}

/// Starts to note the longest time for which the page does not respond, in `longestTask`.
const WATCH_TASKS: &str = "(window.longestTask = 0, new PerformanceObserver((tasks) => {
    for (const task of tasks.getEntries()) longestTask = Math.max(longestTask, task.duration);
}).observe({type: 'longtask'}))";

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_log_of_100_mb_takes_little_memory_in_the_plugin_and_the_page() {
    let (_turn, space) = training("ui-flood");
    let program = r#"
import os, time
print("ready", flush=True)
while not os.path.exists("/gate/flood"): time.sleep(0.1)
for line in range(1_000_000):
    print(f"line {line:07}", "x" * 87)
    if line % 1000 == 0: time.sleep(0.02)
while True: print("the end", flush=True); time.sleep(1)
"#;
    space.submit(&with_python(
        gated(&space, Kind::TFJob, "a", "Worker=1", "", ""),
        PYTHON,
        program,
    ));
    let browser = Browser::open(&User::new(&space));
    browser.go("job/ui-flood/tfjob/a/logs");
    browser.await_text("live-log", "ready");
    browser.evaluate(WATCH_TASKS);
    open(&space, "flood");
    browser.await_text("live-log > :last-child", "the end");
    let characters = browser.evaluate("document.querySelector('live-log').textContent.length");
    let (peak, pause) = (browser.plugin.peak_mib(), browser.evaluate("longestTask"));
    println!("{peak:.0} MiB; {characters} characters kept; the longest pause was {pause} ms");
    assert!(peak < 150. && characters.as_u64() <= Some(4_000_000));
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn five_thousand_jobs_and_two_thousand_replicas_take_little_memory() {
    let _turn = training("ui-scale");
    let (shell, _cluster) = Shell::throwaway("ui");
    shell.install_crds();
    shell.run("helm template a charts/tfjob-operator -s templates/user-rbac.yaml | kubectl create -f -");
    let space = Space::new(&shell, "many");
    let job = shell
        .run("kubectl train run hack/within.py --image i --workers 4 --gpus 8 --dry-run -- --lr 1 | sed '/^---$/,$d'");
    let metrics =
        Value::from_iter((0..12).map(|number| json!({"name": format!("loss{number}"), "value": "0.123456789"})));
    let status =
        json!({"conditions": [{"type": "Succeeded", "status": "True"}], "trainerStatus": {"metrics": metrics}});
    tfjob_e2e::in_parallel(&Vec::from_iter(1..5000), |number| {
        space.submit(&merged(
            yaml(&job),
            &json!({"metadata": {"name": format!("job-{number}")}}),
        ));
        space.patch(&format!("pytorchjobs/job-{number}/status"), json!({"status": status}));
    });
    space.submit(&tfjob("wide", "Worker=2000", ""));
    let mut owners = tfjob_api::outputs::owned_by(&space.get("tfjobs/wide"));
    owners[0]["controller"] = true.into();
    tfjob_e2e::in_parallel(&Vec::from_iter(0..2000), |index| {
        use tfjob_api::labels::{JOB_NAME, OPERATOR_NAME};
        let labels = json!({JOB_NAME: "wide", OPERATOR_NAME: Kind::TFJob.profile().controller});
        let metadata = json!({"name": format!("wide-worker-{index}"), "labels": labels, "ownerReferences": owners});
        let spec = json!({"nodeName": format!("node-{}", index / 8), "containers": [{"name": "a", "image": "i"}]});
        space.create("pods", &json!({"metadata": metadata, "spec": spec}));
    });

    let browser = Browser::open(&User::new(&space));
    for condition in ["with the listing", "once the plugin has the list"] {
        browser.await_text(".pager", "1 to 100 of 5,000 jobs");
        let milliseconds = browser.evaluate("Math.round(performance.now())");
        println!("the table is shown after {milliseconds} ms, {condition}");
        browser.reload();
    }
    browser.await_text(".pager", "5,000 jobs");
    browser.evaluate(WATCH_TASKS);
    let began = std::time::Instant::now();
    browser.press("/job-4321");
    browser.await_texts(NAMES, &["job-4321"]);
    println!("a search takes {:?}", began.elapsed());
    let began = std::time::Instant::now();
    browser.go("job/many/tfjob/wide");
    browser.until("every replica", || browser.texts(".nodes .square").len() == 2000);
    println!("2,000 replicas are shown in {:?}", began.elapsed());
    space.delete("pods/wide-worker-7");
    browser.await_text(".legend", "Stopping 1");
    let (peak, pause) = (browser.plugin.peak_mib(), browser.evaluate("longestTask"));
    println!("{peak:.0} MiB; the longest pause was {pause} ms");
    browser.check_view("wide");
    assert!(peak < 150.);
}
