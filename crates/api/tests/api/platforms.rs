//! What jobs and pods get so that they work beside other systems: KAI, OpenShift, MPIs and their launchers.

use super::*;
use tfjob_api::{Job, NameWait, Settings, admission};

const V1: Kind = Kind::MPIJob;
const V2: Kind = Kind::MPIJobV2beta1;

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn read(kind: Kind, job: &Value) -> Job {
    admission::read(kind, job, &Settings::default()).unwrap()
}

fn warnings(kind: Kind, job: &Value) -> String {
    String::from_iter(
        admission::judge(kind, job, None, &Settings::default())
            .into_iter()
            .map(|diagnostic| diagnostic.message),
    )
}

/// An MPIJob whose launcher's pod spec and main container have these fields, in YAML.
fn launching(kind: Kind, workers: u32, pod: &str, container: &str) -> Value {
    let mut job = admitted(kind, &format!("Launcher=1 Worker={workers}"), "");
    let spec = &mut job["spec"]["mpiReplicaSpecs"]["Launcher"]["template"]["spec"];
    json_patch::merge(spec, &yaml(&format!("{{{pod}}}")));
    json_patch::merge(&mut spec["containers"][0], &yaml(&format!("{{{container}}}")));
    job
}

fn launchers_pod(kind: Kind, job: &Value) -> Value {
    let job = read(kind, job);
    let role = job.chief().unwrap();
    let mut pod = json!({"spec": job.template(role).spec()});
    job.framework.customize_pod(&job, role, 0, "secret", &mut pod);
    pod["spec"].take()
}

fn volume_at(pod: &Value, path: &str) -> Value {
    let mut mounts = pod["containers"][0]["volumeMounts"].as_array().unwrap().iter();
    mounts
        .find(|mount| mount["mountPath"] == path)
        .map(|mount| mount["name"].clone())
        .unwrap_or_default()
}

fn launchers_variable(kind: Kind, job: &Value, name: &str) -> Option<String> {
    let job = read(kind, job);
    let variables = job.framework.environment(&job, job.chief().unwrap(), 0);
    variables
        .into_iter()
        .find(|(held, _)| *held == name)
        .and_then(|(_, value)| text_of(value))
}

#[test]
fn kai_is_told_the_size_of_a_gang_that_it_cannot_count() {
    for (kind, roles, expected) in [
        (Kind::TFJob, "Worker=2", None),
        (Kind::TFJob, "Worker=2 PS=0", Some(2)),
        (Kind::XGBoostJob, "Master=1", Some(1)),
        (Kind::XGBoostJob, "Master=1 Worker=2", None),
        (Kind::JAXJob, "worker=3", Some(3)),
        (V1, "Launcher=1", Some(1)),
    ] {
        let size = |scheduler| {
            admitted(kind, roles, scheduler)["spec"]["runPolicy"]["schedulingPolicy"]["minAvailable"].as_i64()
        };
        assert_eq!(
            [size("schedulerName: kai-scheduler"), size("schedulerName: volcano")],
            [expected, None],
            "{kind} {roles}"
        );
    }
    let settings = Settings::default();
    let old = admitted(Kind::PyTorchJob, "Master=0 Worker=4", "schedulerName: kai-scheduler");
    let mut resized = old.clone();
    resized["spec"]["pytorchReplicaSpecs"]["Worker"]["replicas"] = 2.into();
    tfjob_api::admission::defaults::on_update(Kind::PyTorchJob, &mut resized, &old, &settings);
    assert_eq!(resized["spec"]["runPolicy"]["schedulingPolicy"]["minAvailable"], 2);
    let scaled = admission::judge_scale(Kind::PyTorchJob, &old, 2, &settings);
    assert!(
        scaled
            .iter()
            .any(|diagnostic| diagnostic.refuses() && diagnostic.message.contains("KAI would never"))
    );

    let paddle = admitted(Kind::PaddleJob, "Worker=2", "schedulerName: kai-scheduler");
    assert!(warnings(Kind::PaddleJob, &paddle).contains("not as a gang"));
}

#[test]
#[rustfmt::skip]
fn an_init_container_asks_for_no_profile_or_user_that_openshift_would_refuse() {
    let operator = NameWait::Operator { image: "i".into(), tries: None };
    let shell = NameWait::Shell { image: "i".into(), tries: 1 };
    for (wait, main, expected) in [
        (&operator, "{}", "[null, null, true]"),
        (&operator, "{seccompProfile: {type: RuntimeDefault}}", "[{type: RuntimeDefault}, null, true]"),
        (&shell, "{}", "[null, null, null]"),
        (&shell, "{runAsUser: 1000}", "[null, 1000, true]"),
        (&shell, "{runAsNonRoot: true}", "[null, 65532, true]"),
    ] {
        let mut job = manifest(Kind::PyTorchJob, "Master=1 Worker=1", "");
        job["spec"]["pytorchReplicaSpecs"]["Worker"]["template"]["spec"]["containers"][0]["securityContext"] = yaml(main);
        let mut job = read(Kind::PyTorchJob, &job);
        job.outline.name_wait = Some(wait.clone());
        let context = &job.waiting_containers(job.workers().unwrap())[0]["securityContext"];
        assert_eq!(json!(["seccompProfile", "runAsUser", "runAsNonRoot"].map(|field| &context[field])), yaml(expected), "{main}");
    }
}

#[test]
fn a_v1_launcher_runs_as_the_default_account_with_its_own_token() {
    let pod = launchers_pod(V1, &launching(V1, 2, "", ""));
    assert!(pod["serviceAccountName"].is_null());
    assert_eq!(
        volume_at(&pod, "/var/run/secrets/kubernetes.io/serviceaccount"),
        "mpi-job-token"
    );
}

#[test]
fn a_pod_with_an_fs_group_gets_a_private_copy_of_the_ssh_key() {
    for (pod, volume) in [("", "ssh-auth"), ("securityContext: {fsGroup: 1000}", "ssh-auth-copy")] {
        assert_eq!(
            volume_at(&launchers_pod(V2, &launching(V2, 2, pod, "")), "/root/.ssh"),
            volume
        );
    }
}

#[test]
#[rustfmt::skip]
fn deepspeeds_launcher_finds_the_hostfile_or_is_warned_of() {
    for (kind, workers, command, has_hostfile, warning) in [
        (V2, 2, "[deepspeed, a.py]", true, ""),
        (V2, 2, "[sh, -c, 'cd /a && A=1 /bin/deepspeed a.py']", true, ""),
        (V2, 2, "[deepspeed, --hostfile, /etc/mpi/hostfile, a.py]", false, ""),
        (V2, 2, "[sh, -c, 'pip install deepspeed; python a.py --deepspeed']", false, ""),
        (V2, 1, "[deepspeed, a.py]", true, "--force_multi"),
        (V2, 1, "[deepspeed, --force_multi, a.py]", true, ""),
        (V1, 2, "[deepspeed, a.py]", false, "mpirun python"),
        (V1, 2, "[mpirun, python, a.py, deepspeed]", false, ""),
    ] {
        let job = launching(kind, workers, "", &format!("command: {command}"));
        let warned = warnings(kind, &job);
        assert!(warned.contains(warning) && warned.is_empty() == warning.is_empty(), "{command}: {warned}");
        assert_eq!(!volume_at(&launchers_pod(kind, &job), "/job/hostfile").is_null(), has_hostfile, "{command}");
    }
}

#[test]
fn elastic_horovod_is_told_the_slots_and_warned_of_its_blacklist() {
    for (flags, line_end, is_warned) in [
        ("", "svc:1\n", true),
        ("--slots-per-host 8 --blacklist-cooldown-range 5 60", "svc\n", false),
    ] {
        let job = launching(
            V2,
            2,
            "",
            &format!("command: [sh, -c, 'horovodrun --host-discovery-script s {flags}']"),
        );
        assert_eq!(warnings(V2, &job).contains("--blacklist-cooldown-range"), is_warned);
        let job = read(V2, &job);
        assert!(job.framework.files(&job, &[0])["discover_hosts.sh"].ends_with(line_end));
    }
}

#[test]
fn mpirun_gets_the_variables_that_it_reads_and_none_that_hide_the_users() {
    let plain = launching(V2, 2, "", "");
    let with_port = launching(V2, 2, "", "env: [{name: OMPI_MCA_plm_rsh_args, value: -p 2222}]");
    let has_ours = [&plain, &with_port].map(|job| launchers_variable(V2, job, "PRTE_MCA_plm_ssh_args").is_some());
    assert_eq!(has_ours, [true, false]);

    let mpich = admitted(V2, "Launcher=1 Worker=2", "mpiImplementation: MPICH");
    assert!(launchers_variable(V2, &mpich, "HYDRA_LAUNCHER_EXTRA_ARGS").is_some());

    for (name, is_naive) in [
        ("train-20261229", false),
        ("train-20261229191548", true),
        (&"a".repeat(42), true),
    ] {
        let mut job = launching(V1, 2, "", "");
        job["metadata"]["name"] = name.into();
        assert_eq!(
            launchers_variable(V1, &job, "OMPI_MCA_regx").is_some(),
            is_naive,
            "{name}"
        );
    }
}
