//! Validation, defaults and conversion for the two versions of MPIJob.

use super::*;
use tfjob_api::admission::defaults;
use tfjob_api::admission::schema::Schema;
use tfjob_api::{Settings, admission};

const V1: Kind = Kind::MPIJob;
const V2: Kind = Kind::MPIJobV2beta1;
const USUAL: &str = "Launcher=1 Worker=2";

#[test]
#[rustfmt::skip]
fn errors_name_the_field_and_the_fix() {
    let odd_name = "mpiReplicaSpecs: {Worker: {template: {spec: {containers: [{name: \"a'; id\", image: i}]}}}}";
    for (kind, roles, patch, refuses, expected) in [
        (V1, "Worker=2", "", true, "has no Launcher replica"),
        (V1, "Launcher=2", "", true, "a job has one Launcher"),
        (V1, "Launcher=1 Worker=", "", false, "so the launcher runs alone"),
        (V2, "Launcher=1 Worker=", "", true, "write 1 or more, or remove the role"),
        (V1, USUAL, "mainContainer: other", true, "which the workers do not have"),
        (V1, USUAL, odd_name, true, "cannot name a container"),
        (V1, USUAL, "slotsPerWorker: -1", true, "write 1 or more"),
        (V1, USUAL, "successPolicy: ChiefAndWorkers", true, "workers never exit"),
        (V1, USUAL, "runPolicy: {managedBy: kubeflow.org/mpi-operator}", true, "write kubeflow.org/training-operator"),
        (V2, USUAL, "mpiImplementation: openmpi", true, "did you mean OpenMPI?"),
        (V2, USUAL, "launcherCreationPolicy: WaitForWorkerReady", true, "did you mean WaitForWorkersReady?"),
    ] {
        let diagnostics = admission::judge(kind, &manifest(kind, roles, patch), None, &Settings::default());
        assert!(matches!(&diagnostics[..], [only] if only.refuses() == refuses && only.message.contains(expected)), "{diagnostics:?}");
    }
}

#[test]
fn each_version_has_its_own_defaults_and_manager() {
    for (kind, policy, manager) in [(V1, "Never", "training-operator"), (V2, "OnFailure", "mpi-operator")] {
        let mut job = manifest(
            kind,
            USUAL,
            &format!("runPolicy: {{managedBy: kubeflow.org/{manager}}}"),
        );
        defaults::on_create(kind, kind.version(), &mut job, &Settings::default());
        let roles = &job["spec"]["mpiReplicaSpecs"];
        assert_eq!(
            [&roles["Launcher"]["restartPolicy"], &roles["Worker"]["restartPolicy"]],
            [policy, "Never"]
        );
        assert!(job["metadata"]["annotations"][tfjob_api::labels::SUBMITTED_AS].is_null());
        assert!(
            !admission::read(kind, &job, &Settings::default())
                .unwrap()
                .policy
                .is_managed_elsewhere()
        );
    }
}

#[test]
fn a_converted_job_is_sound_and_retries_as_before() {
    for (from, to, patch, needed) in [
        (V1, V2, "cleanPodPolicy: All, mainContainer: mpi", "/usr/sbin/sshd"),
        (
            V2,
            V1,
            "mpiImplementation: MPICH, sshAuthMountPath: /a, runPolicy: {managedBy: kubeflow.org/mpi-operator}",
            "/bin/sh",
        ),
    ] {
        let mut job = manifest(from, USUAL, patch);
        let before = admission::read(from, &job, &Settings::default()).unwrap();
        let warnings = admission::convert_to_version(from, to, &mut job).unwrap();
        assert!(warnings[0].message.contains(needed), "{warnings:?}");
        assert_eq!(job["apiVersion"], to.api_version());
        assert_eq!(Schema::of(to).check(&mut job), []);
        let after = admission::read(to, &job, &Settings::default()).unwrap();
        assert_eq!(after.diagnostics, []);
        assert_eq!(after.roles[0].restart_policy, before.roles[0].restart_policy);
        assert_eq!(
            (after.policy.backoff_limit, after.outline.policy.clean_pod_policy),
            (Some(6), before.outline.policy.clean_pod_policy)
        );
    }
}

#[test]
fn a_version_tells_kinds_of_one_name_apart() {
    let written = ["mpijob", "MPIJob.v1", "mpijob.V2beta1"];
    assert_eq!(written.map(|name| name.parse::<Kind>().unwrap()), [V1, V1, V2]);
    assert_eq!(Kind::of("kubeflow.org/v2beta1", "MPIJob"), Some(V2));
    for kind in Kind::all() {
        assert_eq!(kind.api_version(), format!("{}/{}", Kind::GROUP, kind.version()));
        assert_eq!(kind.full_name().parse(), Ok(kind));
    }
}
