//! `kubectl train take-over`, on jobs that are stored as mpi-operator stores them, under Kubernetes' real Job controller.

use super::*;
use tfjob_e2e::jobs::merged;

/// Stores an MPIJob with one worker and, if `has_launcher`, the batch Job that runs its launcher.
fn store_as_mpi_operator(space: &Space, name: &str, fields: &str, has_launcher: bool) {
    let job = job(Kind::MPIJobV2beta1, name, "Launcher=1 Worker=1", "idle", fields);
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
        job["spec"]["mpiReplicaSpecs"]["Worker"]["template"]["spec"].clone(),
        &json!({"restartPolicy": "Never"}),
    );
    let is_suspended = job["spec"]["runPolicy"]["suspend"] == true;
    if !is_suspended {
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
    store_as_mpi_operator(&one, "running", "", true);
    store_as_mpi_operator(&one, "suspended", "runPolicy: {suspend: true}", true);
    store_as_mpi_operator(&other, "interrupted", "", true);
    store_as_mpi_operator(&other, "early", "", false);
    let launchers =
        [(&one, "running"), (&other, "interrupted")].map(|(space, job)| (space, job, await_launcher(space, job)));
    for (space, job, launcher) in &launchers {
        report(space, launcher, None);
        report(space, &format!("{job}-worker-0"), None);
    }
    let uids = || {
        [&one, &other].map(|space| {
            Vec::from_iter(
                space
                    .list("pods")
                    .into_values()
                    .map(|pod| pod["metadata"]["uid"].clone()),
            )
        })
    };
    let before = uids();
    let take_over = || shell.try_with("kubectl train take-over -A 2>&1", "");

    one.kubectl("run old --image i --labels app.kubernetes.io/name=mpi-operator");
    report(&one, "old", None);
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
    assert_eq!(uids(), before);

    let _controller = Component::start(&shell, "tfjob", "controller", "");
    for (space, job) in [(&one, "running"), (&other, "interrupted"), (&other, "early")] {
        let job = space.await_state(&format!("mpijobs.v2beta1/{job}"), "Created HandOverNeeded");
        let message = job["status"]["message"].to_string();
        assert!(message.contains("kubectl train take-over"), "{message}");
    }
    one.await_state("mpijobs.v2beta1/suspended", "Suspended Suspended");
    other.kubectl("delete job interrupted-launcher --cascade=orphan");
    let output = take_over().unwrap();
    assert_eq!(output.lines().count(), 4, "{output}");
    assert_eq!(shell.run("kubectl get jobs.batch -A -o name"), "");

    for (space, job, _) in &launchers {
        let job = space.await_state(&format!("mpijobs.v2beta1/{job}"), "Running");
        assert_eq!(
            json!([job["status"]["restarts"], job["status"]["disruptions"]]),
            json!([0, 0])
        );
    }
    other.await_object("pods/early-launcher");
    let after = uids();
    assert_eq!(after[0], before[0]);
    assert_eq!(
        after[1][2..],
        before[1][1..],
        "only the job with no launcher gets new pods"
    );
    assert_eq!(
        take_over().unwrap(),
        "No job in all namespaces needs to be taken over.\n"
    );
    for (space, job, launcher) in &launchers {
        report(space, launcher, Some(0));
        space.await_state(&format!("mpijobs.v2beta1/{job}"), "Succeeded Completed");
    }
}
