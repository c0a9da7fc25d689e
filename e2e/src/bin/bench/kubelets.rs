//! Times restarts on a real kubelet. The programs leave files in a folder of this machine, whose times are compared.

use crate::contender::Contender;
use crate::statistics::Figures;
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

/// One node with the chart as it is installed by default. All runs share it.
static CLUSTER: LazyLock<(Shell, Process)> = LazyLock::new(|| {
    let (shell, cluster) = Shell::throwaway_with("nodes", "--nodes 1");
    let install = "helm install tfjob charts/tfjob-operator -n tfjob-system --create-namespace --wait";
    shell.run(&format!(
        r#"export TFJOB_CLUSTER=nodes-{}
        hack/cluster load "$(hack/image shell)" "$(hack/image pytorch)" "$(hack/image operator)"
        hack/cluster run {install}"#,
        std::process::id()
    ));
    (shell, cluster)
});

fn kubectl(arguments: &str, input: &str) {
    let script = format!(
        "TFJOB_CLUSTER=nodes-{} hack/cluster run kubectl {arguments}",
        std::process::id()
    );
    CLUSTER.0.run_with(&script, input);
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
    fn await_marks(&self, prefix: &str, count: usize) -> SystemTime {
        let look = || {
            let files = fs::read_dir(&self.marks).unwrap().flatten();
            let own = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
            let times = Vec::from_iter(own.map(|file| file.metadata().unwrap().modified().unwrap()));
            times.iter().max().copied().filter(|_| times.len() == count)
        };
        poll(look).unwrap_or_else(|| panic!("there are not {count} files named {prefix}"))
    }

    /// The seconds from one mark until every program has left one with this prefix.
    fn seconds(&self, from: &str, until: &str) -> f64 {
        let end = self.await_marks(until, self.size);
        end.duration_since(self.await_marks(from, 1)).unwrap().as_secs_f64()
    }

    fn recovery(&self) -> f64 {
        std::thread::sleep(SETTLING);
        self.mark("crash");
        self.seconds("crashed", "started-1-")
    }
}

impl Drop for Marked {
    fn drop(&mut self) {
        kubectl("delete tfjobs,pytorchjobs --all --cascade=foreground", "");
    }
}

fn fields(contender: &Contender) -> String {
    format!("runPolicy: {{restartScope: Job, {}}}", contender.run_policy)
}

pub fn trivial_programs(contender: &Contender, count: usize) -> Figures {
    let script = ": >/marks/started-$JOB_ATTEMPT-$HOSTNAME; [ $HOSTNAME-$JOB_ATTEMPT = a-worker-0-0 ] || idle
        until [ -e /marks/crash ]; do sleep 0.2; done; echo 'KeyError: 1'; : >/marks/crashed; exit 1";
    let job = Marked::submit(
        jobs::job(Kind::TFJob, "a", &format!("Worker={count}"), script, &fields(contender)),
        count,
    );
    vec![
        ("first start, s", job.seconds("submitted", "started-0-")),
        ("from the crash, s", job.recovery()),
    ]
}

/// The first attempt's `torchrun`s start together on the word, in pods that are up. That is the time of a bare start.
pub fn ddp(contender: &Contender) -> Figures {
    let script = r#"[ $JOB_ATTEMPT != 0 ] || { python -c "import torch.distributed.run"; : >/marks/up-$RANK; }
        until [ -e /marks/go ]; do sleep 0.02; done; exec torchrun --nproc-per-node=1 /marks/steps.py"#;
    let job = jobs::job(Kind::PyTorchJob, "a", "Master=1 Worker=1", script, &fields(contender));
    let job = Marked::submit(jobs::with_pod(job, "", "image: tfjob.test/pytorch:1"), 2);
    fs::write(job.marks.join("steps.py"), include_str!("ddp_steps.py")).unwrap();
    job.await_marks("up-", 2);
    std::thread::sleep(SETTLING);
    job.mark("go");
    let (bare, recovery) = (job.seconds("go", "started-0-"), job.recovery());
    vec![
        ("a bare torchrun to its first step, s", bare),
        ("from the crash to the next step, s", recovery),
        ("their ratio", recovery / bare),
    ]
}
