//! The steps of docs/tasks/take-over.md, on jobs that are stored as Kubeflow's operator stores them.

use super::*;

/// Stores a job with a status, pods and Services like Kubeflow's.
fn store_as_kubeflow(space: &Space, job: &Value, states: &[(&str, &str)]) {
    let name = job["metadata"]["name"].as_str().unwrap();
    let kind = tfjob_e2e::jobs::kind_of(job);
    let profile = kind.profile();
    let time = "2026-01-01T00:00:00Z";
    let stored: Value = serde_json::from_str(&space.try_submit(job, "").unwrap()).unwrap();
    let owner = json!({"apiVersion": job["apiVersion"], "kind": job["kind"], "name": name, "uid": stored["metadata"]["uid"], "controller": true});
    let mut counts = json!({});
    for (role, spec) in job["spec"][profile.replicas_field].as_object().unwrap() {
        let labels = json!({
            "training.kubeflow.org/operator-name": profile.controller,
            "training.kubeflow.org/job-name": name,
            "training.kubeflow.org/replica-type": role.to_lowercase(),
            "training.kubeflow.org/replica-index": "0",
        });
        let index = if profile.role(role).unwrap().is_indexed {
            "-0"
        } else {
            ""
        };
        let metadata = json!({"name": format!("{name}-{}{index}", role.to_lowercase()), "labels": labels, "ownerReferences": [owner]});
        let pod = merged(spec["template"]["spec"].clone(), &json!({"restartPolicy": "Never"}));
        space.create("pods", &json!({"metadata": metadata, "spec": pod}));
        if profile.pods.needs_services {
            space.create(
                "services",
                &json!({"metadata": metadata, "spec": {"clusterIP": "None", "selector": labels}}),
            );
        }
        counts[role] = if states.len() > 2 {
            json!({"succeeded": 1})
        } else {
            json!({"active": 1})
        };
    }
    let condition = |(state, status): &(&str, &str)| json!({"type": state, "status": status, "reason": format!("{kind}{state}"), "lastTransitionTime": time});
    let conditions = Vec::from_iter(states.iter().map(condition));
    let status = json!({"conditions": conditions, "replicaStatuses": counts, "startTime": time, "completionTime": (states.len() > 2).then_some(time)});
    space.patch(&format!("{}/{name}/status", profile.plural), json!({"status": status}));
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn kubeflows_jobs_are_adopted_untouched_and_can_be_handed_back() {
    let Ok(folder) = std::env::var("TFJOB_CRDS") else {
        return println!("LEFT OUT: TFJOB_CRDS names no folder");
    };
    let (_guard, space) = exclusive("migration");
    let plurals = || Kind::distinct().map(|kind| kind.profile().plural);
    let crds = String::from_iter(plurals().map(|plural| format!("crd/{plural}.kubeflow.org ")));
    let kubeflows = String::from_iter(plurals().map(|plural| format!("-f '{folder}/kubeflow.org_{plural}.yaml' ")));
    SHELL.run(&format!(
        "helm uninstall tfjob -n tfjob-system --wait; kubectl delete {crds}
         kubectl apply --server-side {kubeflows}; await CRDs kubectl wait --for condition=Established {crds}"
    ));
    let running = [("Created", "True"), ("Running", "True")];
    let script = "case $HOSTNAME in *-ps-*) idle;; done-*) exit;; esac; pass end";
    let job = |kind, name, roles| gated(&space, kind, name, roles, script, "");
    store_as_kubeflow(&space, &job(Kind::TFJob, "tf", "PS=1 Worker=1"), &running);
    let mut adopted = vec![("tfjobs/tf".to_owned(), "2/2")];
    for kind in Kind::distinct().filter(|kind| *kind != Kind::TFJob) {
        let profile = kind.profile();
        let (roles, ready) = match profile.roles.iter().find(|role| role.is_chief) {
            Some(chief) => (format!("{}=1 Worker=1", chief.name), "2/2"),
            None => ("Worker=1".into(), "1/1"),
        };
        let stored = gated(
            &space,
            kind,
            profile.framework,
            &roles,
            script,
            "runPolicy: {cleanPodPolicy: None}",
        );
        store_as_kubeflow(&space, &stored, &running);
        adopted.push((format!("{}/{}", profile.plural, profile.framework), ready));
    }
    store_as_kubeflow(
        &space,
        &job(Kind::TFJob, "done", "PS=1 Worker=1"),
        &[("Created", "True"), ("Running", "False"), ("Succeeded", "True")],
    );
    space.await_names("pods?fieldSelector=status.phase=Pending", "");
    let pods = fingerprints(&space);
    let finished = space.get("tfjobs/done");

    SHELL.run(&format!(
        "helm install {} --take-ownership --force-conflicts",
        release()
    ));
    for (job, ready) in &adopted {
        space.await_that(job, |job| job["status"]["ready"] == *ready);
    }
    open(&space, "end");
    for (job, _) in &adopted {
        let status = space.await_state(job, "Succeeded Completed")["status"].take();
        assert_eq!(
            json!([status["restarts"], status["disruptions"], status["startTime"]]),
            json!([0, 0, "2026-01-01T00:00:00Z"])
        );
    }
    // A job without a clean-up policy keeps its pods, as it would have under Kubeflow.
    assert_eq!(
        (fingerprints(&space), &space.get("tfjobs/done")["status"]),
        (pods.clone(), &finished["status"])
    );

    SHELL.run(&format!(
        "helm uninstall tfjob -n tfjob-system --wait; kubectl apply --server-side --force-conflicts {kubeflows}"
    ));
    space.await_that("tfjobs/tf", |job| summary(job) == "Succeeded");
    assert_eq!(fingerprints(&space), pods);
    SHELL.run(&format!(
        "helm install {} --take-ownership --force-conflicts",
        release()
    ));
}
