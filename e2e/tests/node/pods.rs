//! What a job's pods find when they start, and what edits do to them.

use super::*;

#[test]
fn a_worker_waits_for_its_masters_name_under_restricted_security_and_a_quota() {
    let (_guard, space) = shared("name-wait");
    space.kubectl("label namespace name-wait pod-security.kubernetes.io/enforce=restricted");
    space.kubectl("create quota all --hard requests.cpu=20m,limits.cpu=1,requests.memory=128Mi,limits.memory=128Mi");
    space.await_that("resourcequotas/all", |quota| quota["status"]["used"].is_object());
    let script = "case $HOSTNAME in *-master-*) idle;; esac; getent hosts $MASTER_ADDR && echo found && idle";
    let mut job = with_pod(
        job(Kind::PyTorchJob, "a", "Master=1:Never Worker=1:Never", script, ""),
        "securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}",
        "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}},
         resources: {requests: {cpu: 10m}, limits: {cpu: 500m, memory: 64Mi}}",
    );
    job["spec"]["pytorchReplicaSpecs"]["Master"]["template"]["spec"]["schedulingGates"] = json!([{"name": "late"}]);
    space.submit(&job);
    space.await_that("pytorchjobs/a", |job| {
        let message = job["status"]["message"].as_str().unwrap_or_default();
        message.starts_with("pod a-worker-0 waits for the name a-master-0 to resolve")
    });
    space.patch("pods/a-master-0", json!({"spec": {"schedulingGates": null}}));
    space.await_log("a-worker-0", "found");
    assert_eq!(retries(&space.await_state("pytorchjobs/a", "Running")), [0, 0]);
}

#[test]
fn correcting_an_image_in_the_job_lets_it_run() {
    let (_guard, space) = shared("typo");
    let right = job(Kind::TFJob, "a", "Worker=1", "true", "runPolicy: {backoffLimit: 0}");
    space.submit(&with_pod(right.clone(), "", "image: tfjob.test/typo:1"));
    space.await_reason("tfjobs/a", "ImagePullBackOff");
    space.patch("tfjobs/a", json!({"spec": right["spec"]}));
    assert_eq!(retries(&space.await_state("tfjobs/a", "Succeeded Completed")), [0, 0]);
}

#[test]
fn every_rank_learns_the_new_size_of_a_job_that_restarts_as_a_whole() {
    let (_guard, space) = shared("resize");
    let fields = "runPolicy: {restartScope: Job, backoffLimit: 0}";
    space.submit(&job(
        Kind::PyTorchJob,
        "a",
        "Master=1 Worker=1",
        "echo size $WORLD_SIZE; idle",
        fields,
    ));
    space.await_log("a-worker-0", "size 2");
    let output = space.kubectl("scale pytorchjob a --replicas 2 2>&1");
    assert!(output.contains("the whole job restarts at its new size"), "{output}");
    for pod in ["a-master-0", "a-worker-0", "a-worker-1"] {
        space.await_log(pod, "size 3");
    }
    assert_eq!(retries(&space.await_state("pytorchjobs/a", "Running")), [0, 1]);
}

#[test]
fn a_pod_on_the_hosts_network_resolves_the_jobs_names() {
    let (_guard, space) = shared("host-network");
    let script = "until getent hosts a-worker-0.host-network.svc; do sleep 1; done";
    space.submit(&with_pod(
        job(Kind::TFJob, "a", "Worker=1", script, ""),
        "hostNetwork: true",
        "",
    ));
    space.await_state("tfjobs/a", "Succeeded Completed");
}

#[test]
fn variables_and_new_pod_fields_reach_the_containers() {
    let (_guard, space) = shared("variables");
    let init = "initContainers: [{name: fetch, image: 'tfjob.test/shell:1', command: [sh, -c, 'test $RANK = 0']}]";
    let own = "env: [{name: PYTHONUNBUFFERED, value: '0'}, {name: OUTPUT, value: '/out/$(RANK)'}]";
    let job = job(
        Kind::PyTorchJob,
        "a",
        "Master=1:Never",
        "echo $PYTHONUNBUFFERED $OUTPUT $HOSTNAME",
        "",
    );
    space.submit(&with_pod(job, &format!("{init}, hostnameOverride: renamed"), own));
    space.await_state("pytorchjobs/a", "Succeeded Completed");
    assert_eq!(space.log("a-master-0"), "0 /out/0 renamed\n");
}
