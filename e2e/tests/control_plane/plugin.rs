//! The tests of `kubectl train` that need no running pod.

use super::*;
use tfjob_e2e::user::User;

#[test]
fn each_trouble_gets_one_clear_sentence() {
    let space = space("troubles");
    let user = User::new(&space);
    space.submit(&tfjob("twin", "Worker=1", ""));
    space.submit(&job(Kind::PyTorchJob, "twin", "Master=1", "idle", ""));
    user.write("a.py", "");
    user.write("nb.ipynb", "{}");
    user.write("big/train.py", "");
    user.write("big/data.csv", &"1,".repeat(600_000));
    user.write("bad.yaml", &tfjob("bad", "Wroker=1 Worker=1", "").to_string());
    user.run("sed -E 's/127.0.0.1:[0-9]+/127.0.0.1:1/' config >away");
    for (arguments, expected) in [
        ("why nothing", "there is no job nothing in namespace troubles"),
        ("pull nothing", "`kubectl train outputs` what deleted jobs have left"),
        ("wait twin", "twin is ambiguous; write tfjob/twin or pytorchjob/twin"),
        ("logs tfjob/twin --role ps", "tfjob/twin has no role ps; write worker"),
        ("logs tfjob/twin --attempt 0", "no log of tfjob/twin has been kept"),
        ("run a.py --image i --kind jax", "this cluster has no CRD for JAXJob"),
        (
            "why twin -n default",
            "you have no permission to read jobs in namespace default",
        ),
        ("list -A", "you have no permission to list jobs in all namespaces"),
        (
            "run a.py --image i -n default",
            "cannot create resource \"pytorchjobs\"",
        ),
        (
            "list --kubeconfig away",
            "cannot reach the cluster at https://127.0.0.1:1/: Connection refused",
        ),
        ("list --kubeconfig nowhere", "cannot find a cluster"),
        ("list --context other", "cannot find a cluster"),
        (
            "run big --image i --no-outputs",
            "with no volume, the code's limit is 1 MB",
        ),
        ("run a.py --image i --name line_fit", "\"line_fit\" cannot name a job"),
        ("run nb.ipynb --image i", "nb.ipynb is a notebook"),
        ("run a.py --image i --env-file bad.yaml", "bad.yaml:1: write NAME=VALUE"),
        ("rerun tfjob/twin --requirements a.py", "need a script or a folder"),
        ("pull tfjob/twin", "tfjob/twin keeps no outputs"),
        ("shell tfjob/twin --index 1", "tfjob/twin has 1 worker, counted from 0"),
        ("delete -l a=b", "no job in namespace troubles has the labels a=b"),
        ("run b.py --image i", "cannot read b.py: No such file"),
        (
            "run a.py --image i --name twin",
            "already exists; choose another --name",
        ),
        ("run -f bad.yaml", "did you mean Worker?"),
    ] {
        let (code, out, errors) = user.try_run(&format!("kubectl train {arguments}"));
        let complaints = errors
            .lines()
            .filter(|line| !line.starts_with("Shipping 1 file") && !line.starts_with("Shipping 2 files"));
        assert!(
            code == 2 && out.is_empty() && complaints.count() == 1 && errors.contains(expected),
            "{arguments}: {code} {errors}"
        );
    }
    space.await_names("configmaps", "kube-root-ca.crt");
}

#[test]
fn a_dry_run_prints_what_kubectl_can_apply() {
    let space = space("dry-run");
    let user = User::new(&space);
    user.write("My Model.py", "\tprint('yes')\r\n");
    user.run("kubectl train run 'My Model.py' --image i --workers 2 --gpus 4 --dry-run --kubeconfig nowhere >job.yaml");
    assert!(space.list("pytorchjobs").is_empty());
    user.run("kubectl apply -f job.yaml");
    let stored = space.list("pytorchjobs").into_values().next().unwrap();
    let prepare = &stored["spec"]["pytorchReplicaSpecs"]["Master"]["template"]["spec"]["initContainers"][0];
    assert!(prepare["image"].as_str().unwrap().starts_with("tfjob-operator:"));
    // The claim has no volume here, so it holds nothing, and is deleted with its job.
    let claim = space.list("persistentvolumeclaims").into_keys().next().unwrap();
    space.await_that(&format!("persistentvolumeclaims/{claim}"), |claim| {
        claim["metadata"]["labels"]["training.kubeflow.org/job-uid"] == stored["metadata"]["uid"]
    });
    let table = user.run("kubectl train list");
    let row = Vec::from_iter(table.lines().nth(1).unwrap().split_whitespace());
    assert!(
        row[0].starts_with("my-model-") && row[1] == "PyTorchJob" && row[4] == "8",
        "{table}"
    );
    for format in ["json", "yaml"] {
        assert_eq!(
            yaml(&user.run(&format!("kubectl train list -o {format}")))["items"][0]["metadata"]["name"],
            row[0]
        );
    }
    assert_eq!(user.run("kubectl __complete train why my"), format!("{}\n:4\n", row[0]));
    assert_eq!(user.run("kubectl __complete train re"), "rerun\nresume\n:4\n");
    user.run("kubectl delete pytorchjobs --all");
    space.await_names("persistentvolumeclaims", "");
}

#[test]
fn wait_tells_each_ending_apart_and_draws_a_bar_only_on_a_terminal() {
    let space = space("wait");
    let user = User::new(&space);
    space.submit(&tfjob("a", "Worker=1", ""));
    space.report("a-worker-0", None);
    space.await_state("tfjobs/a", "Running");
    space.patch(
        "tfjobs/a/status",
        json!({"status": {"trainerStatus": {"progressPercentage": 50}, "timeLeft": "2m"}}),
    );
    let (code, _, plain) = user.try_run("kubectl train wait a --timeout 2s");
    assert!(
        code == 3 && plain.contains("tfjob/a 50%, 2m left\n") && !plain.contains('\x1b'),
        "{plain}"
    );
    let on_terminal =
        user.run("python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' kubectl train wait a --timeout 2s");
    assert!(
        on_terminal.contains("[###############---------------] 50%, 2m left"),
        "{on_terminal}"
    );

    let mut waiting = user.start("wait", "wait a");
    eventually("it waits", || user.read("wait.errors").contains("Running"));
    assert_eq!(user.run("kubectl train delete a"), "tfjob/a deleted\n");
    assert_eq!(waiting.await_exit_code(), Some(4));
}

#[test]
fn a_message_cannot_take_over_the_terminal() {
    let space = space("escapes");
    let user = User::new(&space);
    space.submit(&tfjob(
        "a",
        "Worker=1",
        "runPolicy: {managedBy: kueue.x-k8s.io/multikueue}",
    ));
    let text = "a\x1b[2J\x1b]0;title\x07\u{9b}b";
    let failed = json!([{"type": "Failed", "status": "True"}]);
    let history = json!([{"attempt": 0, "pod": text, "node": text, "reason": text, "cause": text, "charged": true}]);
    space.patch("tfjobs/a/status", json!({"status": {"conditions": failed, "reason": text, "message": text, "progress": text, "history": history}}));
    for command in ["list", "why a", "wait a"] {
        let (_, out, errors) = user.try_run(&format!("kubectl train {command}"));
        let all = out + &errors;
        assert!(
            all.contains("ab") && !all.contains(|c: char| c.is_control() && c != '\n'),
            "{all:?}"
        );
    }
}

#[test]
fn kubectl_lists_every_kind_and_selects_by_state() {
    let space = space("category");
    let mut annotated = tfjob("a", "Worker=1", "");
    annotated["metadata"]["annotations"] = json!({"training.kubeflow.org/run-policy": "suspend: true"});
    space.submit(&annotated);
    space.submit(&job(Kind::PyTorchJob, "b", "Master=1", "idle", ""));
    space.await_state("tfjobs/a", "Suspended Suspended");
    // kubectl looks for a category only in its cache, which may be from before the CRDs were installed.
    space.kubectl("api-resources");
    assert_eq!(
        space.kubectl("get training -o name | sort"),
        "pytorchjob.kubeflow.org/b\ntfjob.kubeflow.org/a\n"
    );
    if space.api.get("/version")["minor"] == "30" {
        return println!("LEFT OUT: Kubernetes 1.30 cannot select custom resources by a field");
    }
    assert_eq!(
        space.kubectl("get training -o name --field-selector status.state=Suspended"),
        "tfjob.kubeflow.org/a\n"
    );
}

#[test]
fn several_jobs_are_awaited_and_deleted_by_name_or_by_label() {
    let space = space("several");
    let user = User::new(&space);
    user.write("a.py", "");
    for (name, team) in [("a", "x"), ("b", "x"), ("c", "y")] {
        user.run(&format!("kubectl train run a.py --image i --kind tensorflow --no-outputs --retries 0 -d --name {name} --label team={team}"));
    }
    let code = |command: &str| user.try_run(&format!("kubectl train {command}")).0;
    space.report("a-worker-0", Some(0));
    space.await_state("tfjobs/a", "Succeeded Completed");
    assert_eq!(code("wait -l team=x --timeout 1s"), 3);
    space.report("b-worker-0", Some(0));
    space.report("c-worker-0", Some(1));
    assert_eq!(
        [code("wait -l team=x"), code("wait a c b"), code("delete a misspelt")],
        [0, 1, 2]
    );
    assert_eq!(
        user.run("kubectl train delete -l team=x"),
        "tfjob/a deleted\ntfjob/b deleted\n"
    );
    space.await_names("tfjobs", "c");
    // A reader that leaves early is no error.
    let closed = "python3 -c 'import os, sys; reader, writer = os.pipe(); os.close(reader); os.dup2(writer, 1); os.execvp(\"kubectl\", sys.argv[1:])'";
    assert_eq!(
        user.try_run(&format!("{closed} kubectl train list")),
        (0, String::new(), String::new())
    );
}

/// An OpenID provider that replaces the refresh token each time. Its ID tokens are the user's service account token.
const PROVIDER: &str = r#"
import http.server, json, sys, urllib.parse
class Provider(http.server.BaseHTTPRequestHandler):
    uses = 0
    def answer(self, code, **body):
        self.send_response(code); self.send_header("Content-Type", "application/json"); self.end_headers()
        self.wfile.write(json.dumps(body).encode())
    def do_GET(self):
        self.answer(200, token_endpoint=f"http://127.0.0.1:{sys.argv[1]}/token")
    def do_POST(self):
        form = urllib.parse.parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if form["refresh_token"] != [f"refresh-{Provider.uses}"]:
            return self.answer(400, error="invalid_grant")
        Provider.uses += 1
        self.answer(200, access_token="a", token_type="Bearer", id_token=sys.argv[2], refresh_token=f"refresh-{Provider.uses}")
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Provider).serve_forever()
"#;

#[test]
fn an_expired_oidc_token_is_refreshed_and_kubectl_stays_logged_in() {
    let space = space("oidc");
    let user = User::new(&space);
    user.write("provider.py", PROVIDER);
    let (port, token) = (local::reserve_port(), space.kubectl("create token author"));
    let _provider = space.shell.start(
        "provider",
        "admin",
        &format!("python3 '{}/provider.py' {port} {token}", user.home.display()),
    );
    eventually("the provider listens", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    // The token's claims are {"exp":1}.
    let expire = "kubectl config set-credentials person --auth-provider-arg id-token=e30.eyJleHAiOjF9.e30 >/dev/null";
    user.run(&format!(
        "kubectl config set-credentials person --auth-provider oidc --auth-provider-arg client-id=a,refresh-token=refresh-0,idp-issuer-url=http://127.0.0.1:{port}
         kubectl config set-context --current --user person"
    ));
    for command in ["train list", "get tfjobs", "train list"] {
        user.run(&format!("{expire}; kubectl {command}"));
    }
    assert!(user.read("config").contains("refresh-3"));
    let (code, _, errors) = user.try_run(&format!(
        "sed -i s/refresh-3/revoked/ config; {expire}; kubectl train list"
    ));
    assert!(
        code == 2 && errors.lines().count() == 1 && errors.contains("cannot refresh your login"),
        "{errors}"
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn listing_5000_jobs_takes_no_more_memory_than_kubectl() {
    let (shell, _cluster) = Shell::throwaway("list");
    shell.install_crds();
    let space = Space::new(&shell, "many");
    let job = shell.run("kubectl train run hack/within.py --image i --workers 4 --gpus 8 --dry-run | sed '/^---$/,$d'");
    tfjob_e2e::in_parallel(&Vec::from_iter(0..5000), |number| {
        space.submit(&tfjob_e2e::jobs::merged(
            yaml(&job),
            &json!({"metadata": {"name": format!("job-{number}")}}),
        ));
    });
    let measure = "import resource, subprocess, sys, time; began = time.time()
lines = subprocess.check_output(sys.argv[1:]).count(10)
print(lines, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, round(time.time() - began, 1))";
    let [theirs, ours] = ["kubectl get pytorchjobs -A", "kubectl-train list -A"].map(|command| {
        let figures = shell.run(&format!("python3 -c '{measure}' {command}"));
        println!("{command}: lines, MiB and seconds: {figures}");
        Vec::from_iter(figures.split(' ').take(2).map(|figure| figure.parse::<u32>().unwrap()))
    });
    assert!(ours[0] == 5001 && ours[1] <= theirs[1]);
}
