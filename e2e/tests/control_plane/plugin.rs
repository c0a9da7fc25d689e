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
    user.write("big/train.py", "");
    user.write("big/data.csv", &"1,".repeat(600_000));
    user.write("bad.yaml", &tfjob("bad", "Wroker=1 Worker=1", "").to_string());
    user.run("sed -E 's/127.0.0.1:[0-9]+/127.0.0.1:1/' config >away");
    for (arguments, expected) in [
        ("why nothing", "there is no job nothing in namespace troubles"),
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
            "run big --image i",
            "big is over the limit of 1 MB, with data.csv the largest",
        ),
        ("run b.py --image i", "cannot read b.py: No such file"),
        (
            "run a.py --image i --name twin",
            "already exists; choose another --name",
        ),
        ("run -f bad.yaml", "did you mean Worker?"),
    ] {
        let (code, out, errors) = user.try_run(&format!("kubectl train {arguments}"));
        assert!(
            code == 2 && out.is_empty() && errors.lines().count() == 1 && errors.contains(expected),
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
