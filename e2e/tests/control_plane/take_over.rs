//! `kubectl train take-over`, on jobs that are stored as mpi-operator stores them, under Kubernetes' real Job controller.

use super::*;
use tfjob_e2e::jobs::merged;

const JOBS: &str = "mpijobs.v2beta1";

/// Stores an MPIJob with these roles, its first worker and, if `has_launcher`, the batch Job that runs its launcher.
fn store_as_mpi_operator(space: &Space, name: &str, roles: &str, fields: &str, has_launcher: bool) {
    let job = job(Kind::MPIJobV2beta1, name, roles, "idle", fields);
    let stored: Value = serde_json::from_str(&space.try_submit(&job, "").unwrap()).unwrap();
    let owner = json!({"apiVersion": job["apiVersion"], "kind": "MPIJob", "name": name, "uid": stored["metadata"]["uid"], "controller": true});
    let labels = |role: &str| {
        json!({
            "training.kubeflow.org/operator-name": "mpi-operator",
            "training.kubeflow.org/job-name": name,
            "training.kubeflow.org/job-role": role,
        })
    };
    let pod = merged(
        job["spec"]["mpiReplicaSpecs"]["Launcher"]["template"]["spec"].clone(),
        &json!({"restartPolicy": "Never"}),
    );
    let is_suspended = job["spec"]["runPolicy"]["suspend"] == true;
    if !is_suspended && roles.contains("Worker") {
        let labels = merged(labels("worker"), &json!({"training.kubeflow.org/replica-index": "0"}));
        let metadata = json!({"name": format!("{name}-worker-0"), "labels": labels, "ownerReferences": [owner]});
        space.create("pods", &json!({"metadata": metadata, "spec": pod}));
    }
    if has_launcher {
        let batch_job = json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": format!("{name}-launcher"), "ownerReferences": [owner]},
            "spec": {"suspend": is_suspended, "template": {"metadata": {"labels": labels("launcher")}, "spec": pod}},
        });
        space.shell.run_with(
            &format!("kubectl -n {} create -f -", space.name),
            &batch_job.to_string(),
        );
    }
}

fn await_launcher(space: &Space, job: &str) -> String {
    let pods = format!("pods?labelSelector=batch.kubernetes.io/job-name={job}-launcher");
    space.until("the launcher has a pod", || space.list(&pods).into_keys().next())
}

fn report(space: &Space, pod: &str, exit: Option<i32>) {
    let mut status = tfjob_e2e::jobs::pod_status(exit);
    status["status"]["containerStatuses"][0]["name"] = Kind::MPIJobV2beta1.profile().container.into();
    space.patch(&format!("pods/{pod}/status"), status);
}

#[test]
fn one_command_takes_over_every_job_of_mpi_operator() {
    let (shell, _cluster) = Shell::throwaway("take-over");
    local::install(
        &shell,
        "tfjob",
        "--set 'kinds={MPIJob}',mpi.version=v2beta1",
        local::reserve_port(),
    );
    shell.run("kubectl delete mutatingwebhookconfiguration,validatingwebhookconfiguration tfjob-operator");
    let [one, other] = ["one", "other"].map(|name| Space::new(&shell, name));
    let both = "Launcher=1 Worker=1";
    store_as_mpi_operator(&one, "running", both, "", true);
    store_as_mpi_operator(&one, "interrupted", both, "", true);
    store_as_mpi_operator(&one, "troubled", both, "", true);
    store_as_mpi_operator(&one, "alone", "Launcher=1", "runLauncherAsWorker: true", true);
    store_as_mpi_operator(&other, "suspended", both, "runPolicy: {suspend: true}", true);
    store_as_mpi_operator(&other, "early", both, "", false);
    store_as_mpi_operator(&other, "lost", both, "", false);
    let launchers = ["running", "interrupted", "troubled", "alone"].map(|job| (job, await_launcher(&one, job)));
    let running = json!({"status": {"conditions": [{"type": "Running", "status": "True"}]}});
    for (job, launcher) in &launchers {
        report(&one, launcher, None);
        one.patch(&format!("{JOBS}/{job}/status"), running.clone());
    }
    other.patch(&format!("{JOBS}/lost/status"), running);
    for worker in ["running-worker-0", "interrupted-worker-0"] {
        report(&one, worker, None);
    }
    let unplaced = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no room"});
    one.patch(
        "pods/troubled-worker-0/status",
        json!({"status": {"conditions": [unplaced]}}),
    );
    let uids = |space: &Space| {
        Vec::from_iter(
            space
                .list("pods")
                .into_values()
                .map(|pod| pod["metadata"]["uid"].clone()),
        )
    };
    let before = [uids(&one), uids(&other)];
    let take_over = || shell.try_with("kubectl train take-over -A 2>&1", "");

    one.kubectl("run old --image i --labels app.kubernetes.io/name=mpi-operator");
    assert!(
        take_over()
            .unwrap_err()
            .contains("mpi-operator is still running, as pod old in namespace one")
    );
    one.delete("pods/old");
    assert!(
        take_over()
            .unwrap_err()
            .contains("tfjob-operator has not looked at this job yet")
    );
    assert_eq!([uids(&one), uids(&other)], before);

    let _controller = Component::start(&shell, "tfjob", "controller", "");
    for (space, job, state) in [
        (&one, "running", "Running HandOverNeeded"),
        (&one, "interrupted", "Running HandOverNeeded"),
        (&one, "troubled", "Running Unschedulable"),
        (&one, "alone", "Running HandOverNeeded"),
        (&other, "suspended", "Suspended Suspended"),
        (&other, "early", "Created HandOverNeeded"),
        (&other, "lost", "Running HandOverNeeded"),
    ] {
        space.await_state(&format!("{JOBS}/{job}"), state);
    }
    one.kubectl("delete job interrupted-launcher --cascade=orphan");
    let output = take_over().unwrap_err();
    assert!(
        output.contains("mpijob/lost in namespace other: its launcher's pod is gone"),
        "{output}"
    );
    assert_eq!(
        output.matches("took over its launcher").count(),
        launchers.len(),
        "{output}"
    );
    assert_eq!(shell.run("kubectl get jobs.batch -A -o name"), "");
    other.await_names("pods", "early-launcher early-worker-0 lost-worker-0");
    assert_eq!(uids(&other)[2], before[1][1]);

    other.delete(&format!("{JOBS}/lost"));
    report(&one, "troubled-worker-0", None);
    for (job, _) in &launchers {
        let status = one.await_state(&format!("{JOBS}/{job}"), "Running")["status"].take();
        assert_eq!(json!([status["restarts"], status["disruptions"]]), json!([0, 0]));
    }
    assert!(take_over().unwrap().starts_with("No job needs to be taken over."));
    assert_eq!(uids(&one), before[0]);
    for (job, launcher) in &launchers {
        // The plugin finds the launcher under its old name. With no node, its log is empty and no shell can open.
        let refusal = shell.try_with(&format!("kubectl train shell -n one {job} --role launcher -- true"), "");
        let expected = format!("pod {launcher} does not have a host assigned");
        assert!(refusal.as_ref().unwrap_err().contains(&expected), "{refusal:?}");
        report(&one, launcher, Some(0));
        one.await_state(&format!("{JOBS}/{job}"), "Succeeded Completed");
        shell.run(&format!("kubectl train logs -n one {job}"));
    }
}
