//! What a script writes outlives its pods, and `kubectl train pull` brings it home.

use super::plugin::IN_SHELL;
use super::*;
use tfjob_e2e::user::User;

const CLAIMS: &str = "persistentvolumeclaims";

/// A StorageClass like that of most clouds: each volume is `ReadWriteOnce`, is tied to one node, and binds late.
/// It has one volume on each of the given nodes.
pub struct NodeStorage(pub String);

impl NodeStorage {
    pub fn new(space: &Space, nodes: &[&str]) -> Self {
        let name = format!("{}-{}", space.name, nodes.join("-"));
        let mut objects = vec![json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name, "labels": {"class": name}},
            "provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer",
        })];
        for node in nodes {
            let path = SHELL.run(&format!("mktemp -d '{}/{name}-XXXX'", SHELL.state.display()));
            let on_node = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [node]});
            let spec = json!({
                "storageClassName": name, "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "20Gi"}, "local": {"path": path.trim()},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
            });
            objects.push(json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"generateName": format!("{name}-"), "labels": {"class": name}}, "spec": spec}));
        }
        SHELL.run_with(
            "kubectl create -f -",
            &String::from_iter(objects.iter().map(Value::to_string)),
        );
        Self(name)
    }
}

impl Drop for NodeStorage {
    fn drop(&mut self) {
        let _ = SHELL.try_with(
            &format!("kubectl delete storageclass,pv -l class={} --wait=false", self.0),
            "",
        );
    }
}

/// Stores a suspended job named `base`, whose reruns put each pod on a node of its own. No flag tolerates the taint
/// that keeps other tests off the second node.
pub fn store_spread_job(space: &Space, user: &User, arguments: &str) {
    let manifest = user.run(&format!(
        "kubectl train run {arguments} --name base --dry-run | sed '/^---$/,$d'"
    ));
    let mut job = merged(yaml(&manifest), &json!({"spec": {"runPolicy": {"suspend": true}}}));
    let apart = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {}, "matchLabelKeys": ["training.kubeflow.org/job-name"]});
    for pod in pod_specs(&mut job) {
        pod["tolerations"] = json!([{"key": "spare"}]);
        pod["affinity"] = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}});
    }
    space.submit(&job);
}

fn claim_of(space: &Space, job: &str) -> String {
    let job = space.get(&format!("tfjobs/{job}"));
    format!(
        "{CLAIMS}/{}",
        job["metadata"]["labels"]["training.kubeflow.org/outputs"]
            .as_str()
            .unwrap()
    )
}

#[test]
fn pods_share_a_folder_that_outlives_restarts_failure_and_deletion() {
    let (_guard, space) = shared("outputs");
    let user = User::new(&space);
    user.write(
        "p/go.sh",
        r#"ls /workspace; mkdir -p out; echo $JOB_ATTEMPT >>out/$HOSTNAME; chmod 600 out/$HOSTNAME; : >seen-$JOB_ATTEMPT-$HOSTNAME
        until [ -e seen-$JOB_ATTEMPT-a-worker-0 ] && [ -e seen-$JOB_ATTEMPT-a-worker-1 ]; do sleep 0.1; done
        case $HOSTNAME in *-1) echo "ValueError: no good"; exit 1;; esac; trap exit TERM; sleep 999 & wait"#,
    );
    let (code, out, errors) = user.try_run(&format!(
        "kubectl train run p {IN_SHELL} --name a --workers 2 --retries 1"
    ));
    assert!(code == 1 && out.starts_with("from-the-image\n"), "{out}{errors}");
    // Each thing is said once: the submission, and the cause of each of the two attempts.
    assert_eq!(
        [
            errors.to_lowercase().matches("submitted").count(),
            errors.matches("no good").count()
        ],
        [1, 2],
        "{errors}"
    );
    // The master is gone, and it was not the one that failed.
    space.await_names("pods?labelSelector=training.kubeflow.org/job-name", "a-worker-1");
    assert!(user.run("kubectl train logs a").ends_with("ValueError: no good\n"));
    space.delete("pods/a-worker-1");
    space.await_names("pods?labelSelector=training.kubeflow.org/job-name", "");
    assert_eq!(user.run("kubectl train logs a --tail 1"), "ValueError: no good\n");

    let claim = claim_of(&space, "a");
    eventually("the claim is checked", || {
        user.run("kubectl train outputs").contains("6 files, 8 B")
    });
    let (_, _, said) = user.try_run("kubectl train delete a");
    assert!(said.contains("The outputs of tfjob/a are kept: 6 files"), "{said}");
    assert!(user.run("kubectl train outputs").contains("Deleted"));
    user.write("a/train.py", "");
    let (code, _, errors) = user.try_run(&format!("kubectl train pull a -n {}", space.name));
    assert!(
        code == 2 && errors.contains(&format!("`kubectl train pull a a-outputs -n {}`", space.name)),
        "{errors}"
    );
    assert_eq!(user.run("ls a; rm a/train.py"), "train.py\n");
    user.write("a/out/a-worker-0", "mine");
    let (code, _, errors) = user.try_run("kubectl train pull a");
    assert!(
        code == 2 && errors.contains("--force") && user.read("a/out/a-worker-0") == "mine",
        "{errors}"
    );
    let on_terminal = user.run("python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' kubectl train pull a new");
    assert!(
        on_terminal.contains("] 4 B of 8 B") && on_terminal.contains("Pulled 6 files"),
        "{on_terminal}"
    );
    assert_eq!(
        user.run("cat new/out/*; ls new/go.sh 2>/dev/null || true"),
        "0\n1\n0\n1\n"
    );
    space.await_that(&claim, Value::is_null);
    space.await_names("pods", "");
}

#[test]
fn a_claim_goes_with_its_job_only_if_it_is_empty_or_has_been_pulled() {
    let (_guard, space) = shared("freed");
    let user = User::new(&space);
    user.write(
        "go.sh",
        r#"[ -z "$1" ] || echo weights >"$1"; [ -z "$2" ] || { trap exit TERM; sleep 999 & wait; }"#,
    );
    let jobs = [
        ("empty", ""),
        ("pulled", "model"),
        ("expired", "model"),
        ("freed", "model"),
        ("stopped", "'' idle"),
    ];
    let claims = jobs.map(|(name, arguments)| {
        user.run(&format!(
            "kubectl train run go.sh {IN_SHELL} --name {name} --label name={name} -d -- {arguments}"
        ));
        claim_of(&space, name)
    });
    user.run("kubectl train wait empty pulled expired freed; kubectl train pull pulled");
    space.await_state("tfjobs/stopped", "Running");
    space.patch(
        "tfjobs/expired",
        json!({"spec": {"runPolicy": {"ttlSecondsAfterFinished": 0}}}),
    );
    space.await_that(&claims[0], |claim| claim["metadata"]["ownerReferences"].is_array());
    assert_eq!(
        user.try_run("kubectl train delete empty pulled").2,
        "The outputs of tfjob/pulled have been pulled, so they are deleted too\n"
    );
    user.run("kubectl train delete stopped; kubectl train delete freed --outputs");
    space.await_names("tfjobs", "");
    space.await_that(&claims[2], |claim| {
        claim["metadata"]["annotations"]["training.kubeflow.org/outputs-contents"].is_string()
    });
    space.await_names(CLAIMS, claims[2].rsplit('/').next().unwrap());
    user.run("kubectl train delete --outputs -l name=expired");
    space.await_names(CLAIMS, "");
}

#[test]
fn each_run_of_a_printed_manifest_has_its_own_claim_and_a_reused_name_deletes_nothing_by_mistake() {
    let (_guard, space) = shared("printed");
    let user = User::new(&space);
    user.write("go.sh", "ls; echo weights >model");
    // The claim's label has the old name, until the controller mends it.
    user.run(&format!("kubectl train run go.sh {IN_SHELL} --name draft --dry-run | sed 's/^  name: draft$/  name: a/' >job.yaml; kubectl apply -f job.yaml"));
    let first = claim_of(&space, "a");
    space.await_that(&first, |claim| {
        claim["metadata"]["labels"]["training.kubeflow.org/outputs-of"] == "a"
    });
    user.run("kubectl train wait a; kubectl train delete a");
    assert_eq!(user.run("kubectl train run -f job.yaml"), "go.sh\n");
    let (code, _, said) = user.try_run("kubectl train delete --outputs a");
    assert!(
        code == 2 && said.contains("several jobs have been named a") && !space.get("tfjobs/a").is_null(),
        "{said}"
    );
    assert_eq!(
        user.run(&format!(
            "kubectl train pull {} >&2; cat a/model",
            first.rsplit('/').next().unwrap()
        )),
        "weights\n"
    );
}

#[test]
fn on_disks_of_one_node_a_single_pod_resumes_and_several_begin_afresh() {
    let (_turn, space) = take("one-node-disks", &[Need::SecondNode]);
    let user = User::new(&space);
    let storage = NodeStorage::new(&space, &["node-2"]);
    user.write(
        "p/go.sh",
        r#"echo "sees: $(ls -m data checkpoint 2>/dev/null)"; echo "$HOSTNAME $JOB_ATTEMPT" >>checkpoint; echo saved
        trap 'exit 143' TERM; until [ -e /tmp/end ]; do sleep 0.2; done"#,
    );
    // This is too much for a ConfigMap.
    user.run("head -c 3000000 /dev/urandom >p/data");
    store_spread_job(&space, &user, &format!("p --entry go.sh {IN_SHELL}"));
    user.run(&format!(
        "kubectl train rerun base --code p --name one -d --outputs-class {}",
        storage.0
    ));
    space.await_log("one-worker-0", "sees: data\nsaved");
    evict(&space, "one-worker-0");
    space.await_log("one-worker-0", "sees: checkpoint, data\nsaved");
    user.run("kubectl train pull one early; kubectl train shell one -- touch /tmp/end; kubectl train wait one; kubectl train pull one");
    assert_eq!(
        [user.read("early/checkpoint"), user.read("one/checkpoint")],
        ["one-worker-0 0\none-worker-0 1\n"; 2]
    );

    // The second pod may take either node, so the first must find a disk on both.
    let storage = NodeStorage::new(&space, &["local", "node-2"]);
    let (code, _, said) = user.try_run(&format!(
        "kubectl train rerun one --name two --workers 2 -d --outputs-class {}",
        storage.0
    ));
    assert!(
        code == 0 && said.contains("only the files of two-worker-0 are kept"),
        "{said}"
    );
    for attempt in [0, 1] {
        await_recovery(&space, "tfjobs/two", attempt);
        for pod in ["two-worker-0", "two-worker-1"] {
            assert_eq!(space.await_log(pod, "saved"), "sees: data\nsaved\n");
        }
        if attempt == 0 {
            evict(&space, "two-worker-1");
        }
    }
    // The second pod had to wait for the first, or it might have taken the only node that has the disk.
    let affinity = space.get("pods/two-worker-1")["spec"]["affinity"]["podAffinity"].to_string();
    assert!(affinity.contains("kubernetes.io/os"), "{affinity}");
    user.run("for n in 0 1; do kubectl train shell two --index $n -- touch /tmp/end; done; kubectl train wait two; kubectl train pull two");
    assert_eq!(
        user.run("cat two/earlier-attempts/0/checkpoint two/checkpoint"),
        "two-worker-0 0\ntwo-worker-0 1\n"
    );

    let (code, _, said) = user.try_run("kubectl train rerun one --name three --outputs-size 1Ti");
    assert!(
        code == 2 && said.contains("nothing was submitted") && space.get("tfjobs/three").is_null(),
        "{said}"
    );
}

#[test]
fn a_job_in_format_2_is_listed_read_and_run_again() {
    let (_guard, space) = shared("format-2");
    let user = User::new(&space);
    space.kubectl("apply -f e2e/tests/node/programs/format-2-job.yaml");
    user.run("kubectl train wait old; kubectl train why old");
    assert!(user.run("kubectl train list").contains("Succeeded"));
    assert_eq!(user.run("kubectl train logs old"), "hello first from /workspace\n");
    for flags in ["--name new", "--no-outputs"] {
        assert_eq!(
            user.run(&format!("kubectl train rerun old {flags} -- second")),
            "hello second from /workspace\n"
        );
    }
    user.run("kubectl train pull new");
    assert_eq!(user.run("ls new; cat new/model"), "model\nweights\n");
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_gigabyte_is_pulled_in_little_memory_after_an_interruption() {
    let (_turn, space) = training("gigabyte");
    let user = User::new(&space);
    user.write("fill.py", "import hashlib, os\ndata = os.urandom(10**9)\nopen('model', 'wb').write(data)\nprint(hashlib.sha256(data).hexdigest())");
    let digest = user.run("kubectl train run fill.py --kind tensorflow --image tfjob.test/pytorch:1 --name a");
    let mut pulling = user.start("pull", &format!("pull a '{}/a'", user.home.display()));
    let partial = || {
        std::fs::read_dir(user.home.join("a/.kubectl-train-partial"))
            .ok()?
            .next()?
            .ok()?
            .metadata()
            .ok()
    };
    eventually("a third has arrived", || {
        partial().is_some_and(|file| file.len() > 300_000_000)
    });
    assert!(pulling.peak_mib() < 64., "{} MiB", pulling.peak_mib());
    SHELL.run(&format!("kill -INT {}", pulling.child.id()));
    assert_eq!(pulling.await_exit_code(), Some(130));
    assert!(!user.home.join("a/model").exists());
    assert_eq!(
        user.run("kubectl train pull a >&2; ls -A a; sha256sum <a/model | cut -d' ' -f1; rm -r a"),
        format!("model\n{digest}")
    );
}
