//! `kubectl train run` submits all of a job or none of it. This cluster has no storage.

use super::*;
use tfjob_e2e::stall::Stall;
use tfjob_e2e::user::User;

const WITH_SECRET: &str = "--image i --no-outputs --env-file settings --detach";

fn author(space: &Space) -> User<'_> {
    let user = User::new(space);
    user.write("a.py", "");
    user.write("settings", "TOKEN=hunter2\n");
    user
}

/// The names of the jobs, and of what may be created for them.
fn leftovers(space: &Space) -> Vec<String> {
    let all = ["pytorchjobs", "configmaps", "secrets", "persistentvolumeclaims"]
        .into_iter()
        .flat_map(|plural| space.list(plural));
    let kept =
        all.filter(|(name, object)| name != "kube-root-ca.crt" && object["metadata"]["deletionTimestamp"].is_null());
    kept.map(|(name, _)| name).collect()
}

#[test]
fn with_no_storage_a_script_runs_only_if_it_has_somewhere_else_to_write() {
    let space = space("no-storage");
    let user = author(&space);
    for flags in [
        "",
        "--workers 2 --volume data:/data:ro",
        "--outputs-class missing --env-file settings",
    ] {
        let (code, out, errors) = user.try_run(&format!("kubectl train run a.py --image i -d {flags}"));
        let ways_on = ["nothing was submitted", "--outputs-class", "--volume", "--no-outputs"];
        assert!(
            code == 2 && out.is_empty() && ways_on.iter().all(|words| errors.contains(words)),
            "{errors}"
        );
        assert_eq!(leftovers(&space), [""; 0]);
    }
    let (code, out, errors) = user.try_run("kubectl train run a.py --image i -d --name a --volume models:/models");
    assert!(
        code == 0 && out == "pytorchjob/a\n" && errors.contains("only what it writes to its --volume is kept"),
        "{errors}"
    );
    user.run("kubectl train run a.py --image i -d --name b --no-outputs; kubectl train rerun b -d --name c");
    space.await_names("persistentvolumeclaims", "");
}

#[test]
fn a_signal_or_a_refusal_half_way_leaves_nothing() {
    let space = space("half-way");
    let user = author(&space);
    let stall = Stall::of(&space, "secrets", "create secret generic probe");
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let home = user.home.display();
        let mut running = user.start(
            "run",
            &format!("run '{home}/a.py' --image i --no-outputs --env-file '{home}/settings'"),
        );
        eventually("the code is stored", || !leftovers(&space).is_empty());
        space.shell.run(&format!("kill -{signal} {}", running.child.id()));
        assert_eq!(running.await_exit_code(), Some(code));
        assert!(user.read("run.errors").contains("Nothing was submitted") && leftovers(&space).is_empty());
    }
    drop(stall);

    space.kubectl("create quota none --hard count/secrets=0");
    space.await_that("resourcequotas/none", |quota| quota["status"]["used"].is_object());
    let (code, _, errors) = user.try_run(&format!("kubectl train run a.py {WITH_SECRET}"));
    assert!(
        code == 2 && errors.contains("exceeded quota") && leftovers(&space).is_empty(),
        "{errors}"
    );
}

#[test]
fn a_signal_at_any_moment_leaves_a_whole_job_or_nothing() {
    let space = space("any-moment");
    let user = author(&space);
    let mut whole = 0;
    // The signal comes ever later, until a submission completes.
    for step in 1.. {
        let (name, delay) = (format!("job{step}"), 0.004 * 1.25_f64.powi(step));
        let (code, ..) = user.try_run(&format!(
            "timeout --preserve-status {delay} kubectl-train run a.py --name {name} {WITH_SECRET}"
        ));
        whole += usize::from(code == 0);
        assert!(code == 0 || code == 143, "{code}");
        let left = leftovers(&space);
        let has_job = left.contains(&name);
        assert_eq!(
            left.iter().filter(|left| left.split('-').next() == Some(&name)).count(),
            3 * usize::from(has_job),
            "{left:?}"
        );
        if whole == 2 {
            break;
        }
    }
    user.run("kubectl delete pytorchjobs --all");
    eventually("each job has taken its objects along", || leftovers(&space).is_empty());
}

#[test]
fn deleting_an_older_job_with_the_same_code_never_disturbs_a_new_one() {
    let space = space("same-code");
    let user = author(&space);
    user.run(
        "run() { kubectl-train run a.py --image i --no-outputs -d --name job$1; }; run 0
         for n in {1..100}; do kubectl-train delete job$((n - 1)) & run $n; wait $!; done",
    );
    let code = space.get("pytorchjobs/job100")["metadata"]["annotations"]["training.kubeflow.org/code"].take();
    eventually("only the last job and its code are left", || {
        json!(leftovers(&space)) == json!(["job100", code])
    });
}

#[test]
fn the_values_of_an_env_file_are_only_in_a_secret_that_a_rerun_copies() {
    let space = space("env-file");
    let user = author(&space);
    let (_, out, errors) = user.try_run(&format!("kubectl train run a.py {WITH_SECRET} --dry-run"));
    user.run(&format!(
        "kubectl train run a.py --name a {WITH_SECRET}; kubectl train rerun a --name b -d; kubectl train delete a"
    ));
    let shown = out + &errors + &user.run("kubectl get pytorchjobs,configmaps -o yaml");
    assert!(!shown.contains("hunter2") && !shown.contains("aHVudGVyMg"));
    let main = space.await_object("pods/b-master-0")["spec"]["containers"][0].take();
    let name = main["envFrom"][0]["secretRef"]["name"].as_str().unwrap();
    assert_eq!(
        space.await_names("secrets", name)[name]["data"],
        json!({"TOKEN": "aHVudGVyMg=="})
    );
}

#[test]
fn an_edited_manifest_runs_what_is_in_the_file_and_older_jobs_keep_theirs() {
    let space = space("edited");
    let user = User::new(&space);
    let run = |name: &str, script: &str, port: u16| {
        let job = with_pod(
            tfjob(name, "Worker=1", ""),
            "volumes: [{name: code, configMap: {name: script}}]",
            "",
        );
        let code = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "script"}, "data": {"train.py": script}});
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "board"}, "spec": {"ports": [{"port": port}]}});
        user.write("job.yaml", &format!("{job}\n---\n{code}\n---\n{service}"));
        user.try_run("kubectl train run -f job.yaml -d")
    };
    let script_of = |job: &str| {
        let pod = space.await_object(&format!("pods/{job}-worker-0"));
        let name = pod["spec"]["volumes"][0]["configMap"]["name"].as_str().unwrap();
        space.get(&format!("configmaps/{name}"))["data"]["train.py"].take()
    };
    assert_eq!(
        [run("a", "old", 80).0, run("b", "old", 80).0, run("c", "new", 80).0],
        [0; 3]
    );
    assert_eq!(space.list("configmaps").len(), 3);
    user.run("kubectl train rerun c --name d -d; kubectl train delete c");
    eventually("the deleted job's copy has gone", || {
        space.list("configmaps").len() == 3
    });
    assert_eq!(["a", "b", "d"].map(script_of), ["old", "old", "new"]);

    let (code, _, errors) = run("e", "old", 81);
    assert!(
        code == 2 && errors.contains("Service board exists, and differs") && space.get("tfjobs/e").is_null(),
        "{errors}"
    );
}
