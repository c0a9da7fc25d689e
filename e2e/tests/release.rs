//! What `make dist` writes, used as an admin would: on a fresh cluster, and from a folder outside the checkout.

use serde_json::{Value, json};
use tfjob_api::Kind;
use tfjob_e2e::jobs::{job, yaml};
use tfjob_e2e::{eventually, shell::Shell, space::Space};

const RELEASE: &str = "tfjob -n tfjob-system --wait";

/// A copy of `dist/`, and a cluster that has nothing of the operator.
struct Download(Shell);

impl Download {
    fn new() -> Self {
        let shell = Shell::from_environment();
        shell.run(&format!(
            "folder='{}/download'; rm -rf \"$folder\"; cp -r dist \"$folder\"
             cp docs/examples/programs/mpi_regression.py \"$folder\"",
            shell.state.display()
        ));
        Self(shell)
    }

    /// Runs a script in the download's folder, with the plugin that was unpacked there on the `PATH`.
    #[track_caller]
    fn run(&self, script: &str) -> String {
        let folder = self.0.state.join("download");
        self.0
            .run(&format!("cd '{}'; PATH=$PWD/bin:$PATH; {script}", folder.display()))
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        let all = "crd,namespace,clusterrole,clusterrolebinding,mutatingwebhookconfiguration,\
            validatingwebhookconfiguration,validatingadmissionpolicy,validatingadmissionpolicybinding";
        let _ = self.0.try_with(
            &format!(
                "kubectl delete {all} -l app.kubernetes.io/name=tfjob-operator; kubectl delete namespace tfjob-system"
            ),
            "",
        );
    }
}

#[test]
fn the_chart_installs_and_the_plugin_trains_a_model() {
    let download = Download::new();
    download.run("sha256sum --check --strict SHA256SUMS");
    let krew = yaml(&download.run("cat train.yaml"))["spec"]["platforms"][0].take();
    let archive = krew["uri"].as_str().unwrap().rsplit('/').next().unwrap();
    download.run(&format!(
        "echo {} {archive} | sha256sum --check; mkdir bin; tar -xf {archive} -C bin; test -x bin/{}",
        krew["sha256"], krew["bin"]
    ));
    let sbom: Value = serde_json::from_str(&download.run("cat sbom.spdx.json")).unwrap();
    assert!(
        sbom["packages"]
            .as_array()
            .unwrap()
            .iter()
            .any(|package| package["name"] == "rustls")
    );
    let files = download.run("tar -xOf tfjob-operator-image-*.tar layer.tar | tar -t | grep -v /$ | xargs");
    assert_eq!(
        files,
        "etc/passwd etc/group etc/nsswitch.conf tfjob-operator tfjob-supervisor\n"
    );

    train_pull_and_browse(&download);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_plugin_from_cargo_install_trains_a_model() {
    let download = Download::new();
    download.run("cp -r \"$TFJOB_INSTALLED_PLUGIN/bin\" .");
    train_pull_and_browse(&download);
}

fn train_pull_and_browse(download: &Download) {
    download.run(&format!(
        "test \"$(command -v kubectl-train)\" = \"$PWD/bin/kubectl-train\"
         helm install {RELEASE} tfjob-operator-*.tgz --create-namespace --set 'kinds={{MPIJob}}'"
    ));
    let space = Space::new(&download.0, "model");
    let save = r#"    if rank == 0: print(round(slope), file=open("slope.txt", "w"), flush=True)"#;
    download.run(&format!("sed -i '/if abs(slope/i\\{save}' mpi_regression.py"));
    let log = download.run(
        "kubectl train run -n model mpi_regression.py --kind mpi --image tfjob.test/openmpi5:1 --workers 2 --name fit",
    );
    let losses = Vec::from_iter(
        log.lines()
            .filter_map(|line| line.split_once(" loss ")?.1.split(' ').next()?.parse::<f64>().ok()),
    );
    assert!(matches!(losses[..], [first, .., last] if last < first / 4.), "{log}");
    assert_eq!(
        download.run("kubectl train pull -n model fit >&2; cat fit/slope.txt"),
        "3\n"
    );

    let served = download.run(
        r#"coproc UI { exec kubectl-train ui -n model --no-browser; }
        trap 'kill $UI_PID' EXIT
        read -r address <&"${UI[0]}"
        no_proxy='*' python3 -c '
import sys, urllib.request as web
site, token = sys.argv[1].split("/#token=")
for path in "/", "/api/jobs?namespace=model":
    print(web.urlopen(web.Request(site + path, headers={"Authorization": "Bearer " + token})).read().decode())
' "$address""#,
    );
    assert!(served.contains("<html") && served.contains("Succeeded"), "{served}");
    drop(space);
}

#[test]
fn a_webhook_on_the_hosts_network_serves_and_can_be_upgraded_on_one_node() {
    let download = Download::new();
    let values = "webhook.hostNetwork=true,webhook.replicas=1,webhook.metricsPort=18080,webhook.probePort=18081";
    // Helm returns only once a job has been admitted.
    download.run(&format!(
        "helm install {RELEASE} tfjob-operator-*.tgz --create-namespace --set {values}
         helm upgrade {RELEASE} tfjob-operator-*.tgz --set {values},log.format=json"
    ));
    let addresses = download.run(
        "kubectl -n tfjob-system get pods -l app.kubernetes.io/component=webhook -o jsonpath='{..podIP} {..hostIP}'",
    );
    assert!(
        addresses
            .split_once(' ')
            .is_some_and(|(pod, host)| pod == host && !pod.is_empty()),
        "{addresses}"
    );
}

#[test]
fn the_plain_manifests_install_and_can_be_applied_again() {
    let download = Download::new();
    let apply = "kubectl apply --server-side -f tfjob-operator.yaml";
    download.run(&format!(
        "tar -xf tfjob-operator-linux-*.tar.gz; {apply}; ./tfjob-operator wait; {apply}"
    ));
    let space = Space::new(&download.0, "plain");
    space.submit(&job(Kind::PyTorchJob, "a", "Master=1 Worker=1", "true", ""));
    space.await_state("pytorchjobs/a", "Succeeded Completed");
}

#[test]
fn running_jobs_go_on_through_an_upgrade_from_the_previous_release_and_back() {
    let download = Download::new();
    download.run(&format!(
        "helm install {RELEASE} \"$TFJOB_PREVIOUS_DIST\"/*.tgz --create-namespace \
           --set 'kinds={{TFJob,PyTorchJob,JAXJob,XGBoostJob,PaddleJob,MPIJob}}'"
    ));
    let space = Space::new(&download.0, "upgrade");
    let whole = "runPolicy: {restartScope: Job}";
    let jobs = [
        (Kind::TFJob, "tf", "PS=1 Worker=1", ""),
        (Kind::TFJob, "shards", "Worker=2", ""),
        (Kind::PyTorchJob, "whole", "Master=1 Worker=1", whole),
        (Kind::PyTorchJob, "ddp", "Master=1 Worker=1", ""),
        (Kind::XGBoostJob, "xgb", "Master=1 Worker=1", ""),
        (Kind::JAXJob, "jax", "Worker=2", ""),
        (Kind::PaddleJob, "paddle", "Worker=2", ""),
        (Kind::MPIJob, "mpi", "Launcher=1 Worker=1", ""),
    ];
    let first_workers = jobs.map(|(_, name, ..)| format!("{name}-worker-0")).join(" ");
    let jobs = jobs.map(|(kind, name, roles, fields)| {
        space.submit(&job(kind, name, roles, "idle", fields));
        format!("{}/{name}", kind.profile().plural)
    });
    let await_running = |disruptions: usize| {
        for job in &jobs {
            space.await_that(job, |job| {
                job["status"]["ready"] == "2/2" && job["status"]["disruptions"] == disruptions
            });
            assert_eq!(space.await_state(job, "Running")["status"]["restarts"], 0);
        }
    };
    let pods = || {
        Vec::from_iter(
            space
                .list("pods")
                .into_values()
                .map(|pod| json!([pod["metadata"]["uid"], pod["status"]["containerStatuses"]])),
        )
    };
    await_running(0);

    let upgrade = format!("helm upgrade {RELEASE} tfjob-operator-*.tgz");
    let changes = [
        format!("{upgrade} --reuse-values"),
        format!("helm rollback {RELEASE}"),
        format!("{upgrade} --reset-then-reuse-values"),
    ];
    for (number, change) in changes.iter().enumerate() {
        let before = pods();
        download.run(change);
        eventually("the old replicas have gone", || {
            download.run("kubectl -n tfjob-system get pods -o name").lines().count() == 4
        });
        // Once this probe job has been reconciled, so have the other jobs.
        let probe = format!("probe-{number}");
        space.submit(&job(
            Kind::TFJob,
            &probe,
            "Worker=1",
            "true",
            "runPolicy: {cleanPodPolicy: All}",
        ));
        space.await_state(&format!("tfjobs/{probe}"), "Succeeded Completed");
        eventually("the probe's pod has gone", || pods().len() == before.len());
        assert_eq!(pods(), before, "{change}");
        let master = || space.get("pods/ddp-master-0")["metadata"]["uid"].take();
        let first_master = master();
        space.kubectl(&format!("delete pod {first_workers}"));
        await_running(number + 1);
        assert_eq!(master(), first_master, "a stored job keeps its restart scope");
    }
}
