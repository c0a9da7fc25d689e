//! Times restarts on a real kubelet. The programs leave files in a folder of this machine, whose times are compared.

use crate::contender::{Contender, Driver};
use crate::statistics::{Figures, NEXT_STEP};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};
use tfjob_api::Kind;
use tfjob_e2e::shell::{Process, Shell};
use tfjob_e2e::{jobs, poll};

/// The kubelet gets this long to finish reporting the pods' start.
const SETTLING: Duration = Duration::from_secs(5);

/// One node, which all runs share.
static CLUSTER: LazyLock<(Shell, Process)> = LazyLock::new(|| {
    let (shell, cluster) = Shell::throwaway_with("nodes", "--nodes 1");
    shell.run(&format!(
        r#"export TFJOB_CLUSTER=nodes-{}
        hack/cluster load "$(hack/image shell)" "$(hack/image pytorch)" "$(hack/image operator)""#,
        std::process::id()
    ));
    (shell, cluster)
});

#[derive(Clone, Copy)]
pub enum Fault {
    Crash,
    Eviction,
}

fn on_cluster(command: &str) -> String {
    format!(
        "env TFJOB_CLUSTER=nodes-{} hack/cluster run {command}",
        std::process::id()
    )
}

fn kubectl(arguments: &str, input: &str) {
    CLUSTER.0.run_with(&on_cluster(&format!("kubectl {arguments}")), input);
}

/// Makes the contender the cluster's only operator. Another operator runs until its `Process` is dropped.
fn install(contender: &Contender) -> Option<Process> {
    let helm = |arguments: &str| {
        CLUSTER
            .0
            .run(&on_cluster(&format!("helm {arguments} -n tfjob-system --wait")))
    };
    helm("upgrade --install tfjob charts/tfjob-operator --create-namespace");
    let Driver::Command(command) = &contender.driver else {
        return None;
    };
    // The CRDs stay.
    helm("uninstall tfjob");
    kubectl("-n tfjob-system wait pods --all --for delete", "");
    Some(CLUSTER.0.start("operator", "admin", &on_cluster(command)))
}

/// A job that has the folder `marks` at `/marks`. It is deleted when this is dropped.
struct Marked {
    marks: PathBuf,
    size: usize,
}

impl Marked {
    fn submit(job: Value, size: usize) -> Self {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        let marks = CLUSTER.0.state.join(format!("marks-{}", RUNS.fetch_add(1, Relaxed)));
        fs::create_dir(&marks).unwrap();
        let volumes = json!([{"name": "marks", "hostPath": {"path": marks}}]);
        let job = jobs::with_pod(
            job,
            &format!("volumes: {volumes}"),
            "volumeMounts: [{name: marks, mountPath: /marks}]",
        );
        let marked = Self { marks, size };
        marked.mark("submitted");
        kubectl("create -f -", &job.to_string());
        marked
    }

    fn mark(&self, name: &str) {
        fs::write(self.marks.join(name), "").unwrap();
    }

    /// Waits for `count` files whose names have this prefix, and returns the time of the last.
    fn await_marks(&self, prefix: &str, count: usize) -> Option<SystemTime> {
        let look = || {
            let files = fs::read_dir(&self.marks).unwrap().flatten();
            let own = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
            let times = Vec::from_iter(own.map(|file| file.metadata().unwrap().modified().unwrap()));
            times.iter().max().copied().filter(|_| times.len() == count)
        };
        poll(look)
    }

    /// The seconds from one mark until every program has left one with this prefix. They are infinite if that never happens.
    fn seconds(&self, from: &str, until: &str) -> f64 {
        let start = self.await_marks(from, 1).expect(from);
        let end = self.await_marks(until, self.size);
        end.map_or(f64::INFINITY, |end| end.duration_since(start).unwrap().as_secs_f64())
    }

    fn recovery(&self, fault: Fault) -> f64 {
        std::thread::sleep(SETTLING);
        match fault {
            // The program leaves the mark itself, as it crashes.
            Fault::Crash => self.mark("crash"),
            Fault::Eviction => {
                let eviction =
                    json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "a-worker-0"}});
                let evict = "kubectl create --raw /api/v1/namespaces/default/pods/a-worker-0/eviction -f -";
                let script = format!(r#"sh -c ': >"$0"; {evict}' '{}/fault'"#, self.marks.display());
                CLUSTER.0.run_with(&on_cluster(&script), &eviction.to_string());
            }
        }
        self.seconds("fault", "started-1-")
    }
}

impl Drop for Marked {
    fn drop(&mut self) {
        kubectl("delete tfjobs,pytorchjobs --all --cascade=foreground", "");
    }
}

pub fn trivial_programs(contender: &Contender, count: usize) -> Figures {
    let script = ": >/marks/started-$JOB_ATTEMPT-$HOSTNAME; [ $HOSTNAME-$JOB_ATTEMPT = a-worker-0-0 ] || idle
        until [ -e /marks/crash ]; do sleep 0.2; done; echo 'KeyError: 1'; : >/marks/fault; exit 1";
    let fields = format!("runPolicy: {{restartScope: Job, {}}}", contender.run_policy);
    let _operator = install(contender);
    let job = Marked::submit(
        jobs::job(Kind::TFJob, "a", &format!("Worker={count}"), script, &fields),
        count,
    );
    vec![
        ("first start, s", job.seconds("submitted", "started-0-")),
        ("from the crash, s", job.recovery(Fault::Crash)),
    ]
}

/// Every contender gets the same manifest, as one would write it for Kubeflow.
///
/// The first attempt's `torchrun`s start together on a signal, in pods that are up. That is the time of a bare start.
pub fn ddp(contender: &Contender, fault: Fault) -> Figures {
    let script = r#"[ -e /marks/go ] || { python -c "import torch.distributed.run"; : >/marks/up-$RANK; }
        until [ -e /marks/go ]; do sleep 0.02; done; exec torchrun --nproc-per-node=1 /marks/steps.py"#;
    let fields = format!("runPolicy: {{{}}}", contender.run_policy);
    let job = jobs::job(
        Kind::PyTorchJob,
        "a",
        "Master=1:OnFailure Worker=1:OnFailure",
        script,
        &fields,
    );
    let _operator = install(contender);
    let job = Marked::submit(jobs::with_pod(job, "", "image: tfjob.test/pytorch:1"), 2);
    fs::write(job.marks.join("steps.py"), include_str!("ddp_steps.py")).unwrap();
    job.await_marks("up-", 2).expect("the pods start");
    std::thread::sleep(SETTLING);
    job.mark("go");
    vec![
        ("a bare torchrun to its first step, s", job.seconds("go", "started-0-")),
        (NEXT_STEP, job.recovery(fault)),
    ]
}
