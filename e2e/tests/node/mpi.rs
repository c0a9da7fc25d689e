//! MPIJob, with real MPIs on two nodes.

use super::*;
use tfjob_e2e::user::User;

const SLOW: &str = "[mpirun, --bind-to, none, env, EPOCHS=100, python, /programs/mpi_regression.py]";

fn resource(job: &Value) -> String {
    let plural = if job["apiVersion"] == "kubeflow.org/v1" {
        "mpijobs"
    } else {
        "mpijobs.v2beta1"
    };
    format!("{plural}/{}", job["metadata"]["name"].as_str().unwrap())
}

/// The example MPIJob, named after the MPI implementation that it uses, with a worker on each node.
fn example(space: &Space, kind: Kind, mpi: &str, fields: &str) -> Value {
    let _ = SHELL.try_with(
        &format!(
            "kubectl -n {} create configmap example-programs --from-file docs/examples/programs --from-file e2e/tests/node/programs",
            space.name
        ),
        "",
    );
    let mut job = with_pod(
        yaml(&SHELL.run("cat docs/examples/mpi.yaml")),
        "",
        &format!("image: 'tfjob.test/{mpi}:1'"),
    );
    let apart = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"spread": mpi}}});
    let template = json!({
        "metadata": {"labels": {"spread": mpi}},
        "spec": {
            "tolerations": [{"key": "spare"}],
            "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}},
        },
    });
    let spec = merged(
        json!({"mpiReplicaSpecs": {"Worker": {"template": template}}}),
        &yaml(&format!("{{{fields}}}")),
    );
    job = merged(
        job,
        &json!({"apiVersion": kind.api_version(), "metadata": {"name": mpi}, "spec": spec}),
    );
    job
}

fn launching(mut job: Value, command: &str) -> Value {
    job["spec"]["mpiReplicaSpecs"]["Launcher"]["template"]["spec"]["containers"][0]["command"] = yaml(command);
    job
}

/// Waits for the job's end, and checks the sum and each rank's host.
#[track_caller]
fn assert_reduced(space: &Space, job: &Value, expected_retries: [i64; 2]) {
    let name = job["metadata"]["name"].as_str().unwrap();
    assert_eq!(
        retries(&space.await_state(&resource(job), "Succeeded Completed")),
        expected_retries
    );
    let log = space.await_log(&format!("{name}-launcher"), "epoch 20 loss");
    for rank in 0..4 {
        assert!(
            log.contains(&format!("rank {rank} of 4 on {name}-worker-{} sums 10", rank / 2)),
            "{log}"
        );
    }
    assert_learned(&log);
    space.await_names(
        &format!("pods?labelSelector=training.kubeflow.org/job-name={name}"),
        &format!("{name}-launcher"),
    );
}

fn survive_an_eviction(space: &Space, job: Value) {
    let name = job["metadata"]["name"].as_str().unwrap().to_owned();
    let job = launching(job, SLOW);
    space.submit(&job);
    space.await_log(&format!("{name}-launcher"), "epoch 2 loss");
    evict(space, &format!("{name}-worker-1"));
    assert_reduced(space, &job, [0, 1]);
}

/// Trains with one rank in each of two workers. Neither rank could learn the expected weights alone.
fn train_with(space: &Space, kind: Kind, image: &str, command: &str) {
    let job = launching(example(space, kind, image, "slotsPerWorker: 1"), command);
    space.submit(&job);
    assert_eq!(
        retries(&space.await_state(&resource(&job), "Succeeded Completed")),
        [0, 0]
    );
    let log = space.log(&format!("{image}-launcher"));
    for rank in 0..2 {
        assert!(
            log.contains(&format!("rank {rank} of 2 on {image}-worker-{rank} learned 3.00 2.00")),
            "{log}"
        );
    }
}

/// Runs a shell script in which one rank raises an exception while the other waits for it.
fn train_a_script(user: &User, mpi: &str, flags: &str) {
    user.write("p/settings", "SECRET=two\n");
    user.write("p/go.sh", "python -u sum.py\n");
    user.write(
        "p/sum.py",
        "import os\nfrom mpi4py import MPI\nworld = MPI.COMM_WORLD\nseen = world.gather(os.environ['PLAIN'] + os.environ['SECRET'])\n\
         if world.rank == 0:\n    open('seen', 'w').write(' '.join(seen))\nworld.barrier()\nif world.rank == 1:\n    {}['label']\nworld.barrier()\n",
    );
    let (code, out, errors) = user.try_run(&format!(
        "kubectl train run p --kind mpi --image tfjob.test/{mpi}:1 --name script-{mpi} --workers 2 --retries 0 -e PLAIN=one --env-file p/settings {flags}"
    ));
    assert!(code == 1 && errors.contains("KeyError: 'label'"), "{out}{errors}");
    assert_eq!(
        user.run(&format!("kubectl train pull script-{mpi} >&2; cat script-{mpi}/seen")),
        "onetwo onetwo"
    );
}

#[test]
fn v1_reduces_across_two_nodes_and_an_evicted_worker_costs_one_free_restart() {
    let (_turn, space) = take("mpi", &[Need::Processors, Need::SecondNode]);
    survive_an_eviction(&space, example(&space, Kind::MPIJob, "openmpi5", ""));
}

#[test]
fn the_plugin_runs_a_script_under_mpirun_and_says_why_it_failed() {
    let (_turn, space) = training("mpi-script");
    train_a_script(&User::new(&space), "openmpi5", "--entry go.sh");
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn v1_works_with_the_other_mpis() {
    let (_turn, space) = take("mpi-v1", &[Need::Processors, Need::SecondNode]);
    let user = User::new(&space);
    let _index = projects::serve_index(&space, &user, "p");
    let storage = outputs::NodeStorage::new(&space, &["local"]);
    user.run("head -c 3000000 /dev/urandom >p/data");
    train_a_script(
        &user,
        "openmpi5",
        &format!("--requirements requirements.txt --outputs-class {}", storage.0),
    );
    for mpi in ["openmpi4", "mpich", "intelmpi"] {
        train_a_script(&user, mpi, "");
        let mut job = example(&space, Kind::MPIJob, mpi, "");
        if mpi != "openmpi4" {
            job = launching(job, "[mpirun, -iface, eth0, python, /programs/mpi_regression.py]");
        }
        space.submit(&job);
        assert_reduced(&space, &job, [0, 0]);
    }
    for name in ["train-20261229191548", &"a".repeat(50)] {
        let mut job = example(&space, Kind::MPIJob, "openmpi4", "");
        job["metadata"]["name"] = name.into();
        space.submit(&job);
        assert_reduced(&space, &job, [0, 0]);
    }
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn horovod_and_deepspeed_train_across_two_pods_under_v1() {
    let (_turn, space) = take("mpi-frameworks", &[Need::Processors, Need::SecondNode]);
    train_with(
        &space,
        Kind::MPIJob,
        "horovod",
        "[mpirun, -iface, eth0, python, /programs/horovod_regression.py]",
    );
    train_with(
        &space,
        Kind::MPIJob,
        "deepspeed",
        "[mpirun, --bind-to, none, python, /programs/deepspeed_regression.py]",
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn v2beta1_works_with_every_mpi() {
    let (_guard, space) = take("mpi-v2beta1", &[Need::Operator, Need::SecondNode]);
    let change_to = |version: &str| {
        let upgrade = format!("helm upgrade {} --set mpi.version={version}", release());
        let refusal = SHELL.try_with(&upgrade, "").unwrap_err();
        assert!(
            refusal.contains(&format!("mpi.version is {version}, but this cluster's CRD")),
            "{refusal}"
        );
        SHELL.run(&format!("kubectl delete crd mpijobs.kubeflow.org; {upgrade}"));
        availability::await_rollout(&space);
    };
    change_to("v2beta1");
    let kind = Kind::MPIJobV2beta1;
    survive_an_eviction(&space, example(&space, kind, "openmpi5", ""));
    for (mpi, fields) in [
        ("openmpi4", "launcherCreationPolicy: WaitForWorkersReady"),
        ("mpich", "mpiImplementation: MPICH"),
        ("intelmpi", "mpiImplementation: Intel"),
    ] {
        let mut job = example(&space, kind, mpi, fields);
        // The workers' sshd starts later than ssh's own retries would cover.
        let late_sshd = yaml("[sh, -c, 'sleep 15; exec /usr/sbin/sshd -De']");
        job["spec"]["mpiReplicaSpecs"]["Worker"]["template"]["spec"]["containers"][0]["command"] = late_sshd;
        if mpi == "intelmpi" {
            job = launching(job, "[mpirun, python, /programs/mpi_regression.py]");
        }
        space.submit(&job);
        assert_reduced(&space, &job, [0, 0]);
    }
    let keys = Vec::from_iter(
        space
            .list("secrets")
            .into_values()
            .map(|secret| secret["data"]["ssh-publickey"].to_string()),
    );
    assert_eq!(std::collections::BTreeSet::from_iter(&keys).len(), 4);

    let horovodrun = "[horovodrun, -np, '2', --hostfile, /etc/mpi/hostfile, python, /programs/horovod_regression.py]";
    train_with(&space, kind, "horovod", horovodrun);
    train_with(
        &space,
        kind,
        "deepspeed",
        "[deepspeed, /programs/deepspeed_regression.py]",
    );

    let script = "[mpirun, --bind-to, none, cat, /etc/hostname]";
    let mut job = launching(
        example(&space, kind, "openmpi5", "runLauncherAsWorker: true, slotsPerWorker: 1"),
        script,
    );
    // With an fsGroup, the kubelet makes the SSH key readable by the group.
    job = with_pod(job, "securityContext: {fsGroup: 1000}", "");
    job["metadata"]["name"] = "joined".into();
    space.submit(&job);
    space.await_state(&resource(&job), "Succeeded Completed");
    for host in ["joined-launcher", "joined-worker-0", "joined-worker-1"] {
        space.await_log("joined-launcher", host);
    }
    let user = User::new(&space);
    for mpi in ["openmpi5", "openmpi4", "mpich", "intelmpi"] {
        train_a_script(&user, mpi, "--entry go.sh");
    }
    change_to("v1");
}

#[test]
fn a_launcher_can_exec_into_its_own_workers_and_no_other_pod() {
    let (_guard, space) = shared("mpi-rights");
    let submit = |name, roles, pod| space.submit(&with_pod(job(Kind::MPIJob, name, roles, "idle", ""), pod, ""));
    submit("own", "Launcher=1 Worker=1", "");
    submit("alone", "Launcher=1", "");
    // Two jobs that share an account must not share its rights.
    submit("shares", "Launcher=1 Worker=1", "serviceAccountName: default");
    submit("too", "Launcher=1 Worker=1", "serviceAccountName: default");
    let exec = |job: &str, pod: &str| {
        let launcher = format!("kubectl -n {} exec {job}-launcher -c mpi", space.name);
        SHELL
            .try_with(
                &format!(
                    "{launcher} -- /etc/mpi/kubexec.sh {pod} 'echo $HOSTNAME; exit 7' || echo \"exit $?\"; exit 1"
                ),
                "",
            )
            .unwrap_err()
    };
    let jobs = ["own", "alone", "shares", "too"];
    for job in jobs {
        space.await_state(&format!("mpijobs/{job}"), "Running");
    }
    for job in jobs {
        for pod in ["own-worker-0", "shares-worker-0", "own-launcher"] {
            let answer = exec(job, pod);
            if pod == format!("{job}-worker-0") {
                assert!(answer.starts_with(&format!("{pod}\nexit 7\n")), "{answer}");
            } else {
                assert!(
                    answer.contains("403") || answer.contains("forbidden"),
                    "{job} into {pod}: {answer}"
                );
            }
        }
    }

    // Another pod has the name of the job's second worker.
    let container = json!({"name": "mpi", "image": "tfjob.test/shell:1", "command": ["sleep", "999"]});
    let spec = json!({"containers": [container], "terminationGracePeriodSeconds": 1});
    space.create("pods", &json!({"metadata": {"name": "squat-worker-1"}, "spec": spec}));
    submit("squat", "Launcher=1 Worker=2", "");
    space.await_state("mpijobs/squat", "Created NameInUse");
    let can_exec = |account: &str, pod: &str| {
        let account = format!("system:serviceaccount:{}:{account}", space.name);
        SHELL
            .try_with(
                &format!(
                    "kubectl -n {} auth can-i create pods/{pod} --subresource exec --as {account}",
                    space.name
                ),
                "",
            )
            .is_ok()
    };
    assert_eq!(
        [
            can_exec("own-launcher", "own-worker-0"),
            can_exec("squat-launcher", "squat-worker-1"),
            can_exec("default", "too-worker-0")
        ],
        [true, false, false]
    );
    let controller = "system:serviceaccount:tfjob-system:tfjob-operator-controller";
    for verb in ["get", "list", "watch", "patch"] {
        assert!(
            SHELL
                .try_with(
                    &format!("kubectl -n {} auth can-i {verb} secrets --as {controller}", space.name),
                    ""
                )
                .is_err()
        );
    }
}

#[test]
fn a_launchers_own_error_does_not_wait_for_a_node_that_answers() {
    let (_turn, space) = take("mpi-error", &[Need::SecondNode]);
    let script = "case $HOSTNAME in *-worker-*) idle;; esac; pass fail; echo \"KeyError: 'label'\"; exit 1";
    let mut job = gated(
        &space,
        Kind::MPIJob,
        "a",
        "Launcher=1:Never Worker=1",
        script,
        "runPolicy: {backoffLimit: 3}",
    );
    let worker = &mut job["spec"]["mpiReplicaSpecs"]["Worker"]["template"]["spec"];
    worker["nodeName"] = "node-2".into();
    space.submit(&job);
    space.await_state("mpijobs/a", "Running");
    open(&space, "fail");
    let status = space.await_state("mpijobs/a", "Failed ReplicaFailed")["status"].take();
    let second = |time: &Value| time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second();
    let waited = second(&status["completionTime"]) - second(&status["lastFailure"]["time"]);
    println!("MEASURED: a launcher's error failed its job after {waited} s");
    assert!(waited < 59, "it waited as for a silent node");
    let why = User::new(&space).try_run("kubectl train why a").1;
    assert!(
        why.contains("KeyError") && why.contains("although its backoffLimit is 3"),
        "{why}"
    );
}

#[test]
fn workers_that_exit_at_once_are_told_to_keep_running() {
    let (_turn, space) = shared("mpi-early");
    let script = "case $HOSTNAME in *-launcher) idle;; esac";
    space.submit(&job(Kind::MPIJob, "a", "Launcher=1 Worker=2", script, ""));
    let failed = space.await_state("mpijobs/a", "Failed ReplicaFailed");
    assert!(
        message(&failed).contains("a-worker-") && message(&failed).contains("keep running"),
        "{failed:#}"
    );
}

#[test]
fn ranks_run_in_the_default_container() {
    let (_turn, space) = shared("mpi-proxy");
    let script = "case $HOSTNAME in *-worker-*) idle;; esac; /etc/mpi/kubexec.sh a-worker-0 'echo in $PLACE'";
    let mut job = job(Kind::MPIJob, "a", "Launcher=1 Worker=1", script, "");
    let worker = &mut job["spec"]["mpiReplicaSpecs"]["Worker"]["template"];
    worker["metadata"] = json!({"annotations": {"kubectl.kubernetes.io/default-container": "main"}});
    worker["spec"]["containers"] = json!(["proxy", "main"].map(|name| {
        let own = json!({"name": name, "env": [{"name": "PLACE", "value": name}]});
        merged(worker["spec"]["containers"][0].clone(), &own)
    }));
    space.submit(&job);
    space.await_state("mpijobs/a", "Succeeded Completed");
    assert_eq!(space.log("a-launcher"), "in main\n");
}

#[test]
fn an_mpijob_whose_launcher_names_an_account_waits_quietly() {
    let (_turn, space) = shared("quiet");
    space.kubectl("create quota team --hard count/pods=0");
    space.await_that("resourcequotas/team", |quota| quota["status"]["used"].is_object());
    let job = job(Kind::MPIJob, "a", "Launcher=1 Worker=2", "", "");
    space.submit(&with_pod(job, "serviceAccountName: default", ""));
    space.await_reason("mpijobs/a", "QuotaExceeded");
    let requests = || {
        let audit = space.shell.read("audit.jsonl");
        let own = audit
            .lines()
            .filter(|line| line.contains("/namespaces/quiet/") && line.contains("operator-controller"));
        Vec::from_iter(own.map(String::from))
    };
    // The test measures time by the controller's own delays between tries to create a pod.
    let attempts = || {
        requests()
            .iter()
            .filter(|line| line.contains(r#"/pods?","verb":"create""#))
            .count()
    };
    let first = attempts();
    eventually("three more attempts", || attempts() >= first + 3);
    assert!(requests().len() < 50, "{:#?}", requests());
}
