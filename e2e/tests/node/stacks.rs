//! Hangs and slow ranks in real frameworks, as a user with the `edit` role sees them.

use super::*;
use tfjob_e2e::user::User;

const DDP: &str = include_str!("programs/hanging_ddp.py");
const TWO_BY_TWO: &str =
    "kubectl train run train.py --image tfjob.test/pytorch:1 --workers 2 --processes 2 --no-outputs -d";

/// The place in `train.py` of the line that ends in this comment.
fn line_of(program: &str, comment: &str) -> String {
    let position = program.lines().position(|line| line.ends_with(&format!("# {comment}")));
    format!("train.py:{}", position.unwrap() + 1)
}

fn json_of(user: &User, arguments: &str) -> Value {
    let (_, out, _) = user.try_run(&format!("kubectl train stacks {arguments} -o json"));
    serde_json::from_str(&out).unwrap_or_default()
}

/// Waits until `stacks` shows one odd rank at this line, and returns that rank.
fn await_odd(space: &Space, user: &User, job: &str, line: &str) -> Value {
    let last = std::cell::RefCell::new(Value::Null);
    let found = tfjob_e2e::poll(|| {
        last.replace(json_of(user, job));
        let first = last.borrow()["groups"][0].clone();
        let is_alone = first["isOdd"] == true && first["count"] == 1;
        (is_alone && first["place"]["line"].as_str()?.ends_with(line)).then(|| first["members"][0].clone())
    });
    found.unwrap_or_else(|| panic!("{}: no rank is odd at {line}: {:#}", space.name, last.borrow()))
}

/// Gives a job that already hangs a short timeout, and returns the job once this many faults are in its history.
fn time_out(space: &Space, job: &str, faults: usize) -> Value {
    space.patch(job, json!({"spec": {"runPolicy": {"stallTimeoutSeconds": 3}}}));
    space.await_that(job, |job| job["status"]["history"][faults - 1].is_object())
}

#[test]
fn a_stuck_data_loader_is_named_while_it_hangs_and_afterwards() {
    let (_turn, space) = training("stuck-loader");
    let user = User::new(&space);
    user.write("train.py", DDP);
    user.run(&format!("{TWO_BY_TWO} --name a --retries 0 -- loader"));
    let line = line_of(DDP, "loader");
    assert_eq!(await_odd(&space, &user, "a", &line)["rank"], 1);

    let job = time_out(&space, "pytorchjobs/a", 1);
    let fault = &job["status"]["history"][0];
    let node = fault["node"].as_str().unwrap();
    assert_eq!(
        (&fault["pod"], &fault["rank"], &job["status"]["avoidedNodes"]),
        (&json!("a-master-0"), &json!(1), &json!([node]))
    );
    let culprit = format!("rank 1 (a-master-0 on {node})");
    assert!(
        message(&job).contains(&format!("{culprit} is in Rows.__getitem__ at ")),
        "{job:#}"
    );
    for command in ["why a", "stacks a", "stacks a --attempt 0"] {
        let out = user.run(&format!("kubectl train {command}"));
        let has_row = |cells: [&str; 3]| out.lines().any(|row| cells.iter().all(|cell| row.contains(cell)));
        assert!(
            has_row(["1 rank ", &culprit, &line]) && has_row(["3 ranks", "0, 2-3", "backward"]),
            "{out}"
        );
    }
    assert!(user.run("kubectl train logs a").contains("step 4 loss"));
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn each_kind_of_hang_names_its_rank_and_line_and_the_job_recovers() {
    let (_turn, space) = training("four-hangs");
    let user = User::new(&space);
    user.write("train.py", DDP);
    user.run(&format!(
        "{TWO_BY_TWO} --name a --retries 4 --stall-timeout 45s -- sleep loader skip lock none"
    ));
    for (attempt, (fault, rank)) in [("sleep", 2), ("loader", 1), ("skip", 3), ("lock", 0)]
        .into_iter()
        .enumerate()
    {
        let job = space.await_that("pytorchjobs/a", |job| job["status"]["history"][attempt].is_object());
        let entry = &job["status"]["history"][attempt];
        let pod = ["a-master-0", "a-worker-0"][rank / 2];
        assert_eq!(
            (&entry["rank"], &entry["pod"]),
            (&json!(rank), &json!(pod)),
            "{entry:#}"
        );
        assert!(
            entry["line"].as_str().unwrap().ends_with(&line_of(DDP, fault)),
            "{entry:#}"
        );
    }
    let spent = &space.await_state("pytorchjobs/a", "Succeeded Completed")["status"]["timeSpent"];
    println!("{}", user.run("kubectl train why a"));
    assert!(spent["confirmedRecoveries"].as_i64() >= Some(3) && spent["recoveringSeconds"].as_i64() > Some(4 * 45));
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_rank_that_is_three_times_slower_is_named_and_in_an_even_job_none_is() {
    let (_turn, space) = training("slow-rank");
    let user = User::new(&space);
    user.write("train.py", DDP);
    for (name, slow, least) in [("slow", json!([2]), 9), ("even", json!([]), 10)] {
        user.run(&format!("{TWO_BY_TWO} --name {name} -- {name}"));
        space.await_log(&format!("{name}-master-0"), "step 8 loss");
        let mut right = 0;
        for _ in 0..10 {
            let report = json_of(&user, &format!("{name} --sample 10s"));
            let ranks = report["ranks"].as_array().unwrap();
            println!(
                "{name}: {}",
                Value::from_iter(ranks.iter().map(|rank| json!([rank["rank"], rank["waitingShare"]])))
            );
            assert!(ranks.len() == 4 && ranks.iter().all(|rank| rank["waitingShare"].is_number()));
            let named = ranks.iter().filter(|rank| rank["isSlow"] == true);
            right += usize::from(Value::from_iter(named.map(|rank| rank["rank"].clone())) == slow);
        }
        assert!(right >= least, "{name}: {right} of 10");
        user.run(&format!("kubectl train delete {name}"));
        space.await_names("pods", "");
    }
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_hang_is_named_with_one_rank_in_each_pod_and_among_spawned_ranks() {
    let (_turn, space) = training("rank-shapes");
    let user = User::new(&space);
    for (name, program, rank) in [("one", ONE_PER_POD, json!(1)), ("spawned", SPAWNED, Value::Null)] {
        user.write("train.py", program);
        user.run(&format!(
            "kubectl train run train.py --image tfjob.test/pytorch:1 --name {name} --workers 2 --no-outputs -d"
        ));
        let odd = await_odd(&space, &user, name, &line_of(program, "hang"));
        assert_eq!((&odd["pod"], &odd["rank"]), (&json!(format!("{name}-worker-0")), &rank));
        user.run(&format!("kubectl train delete {name}"));
    }
}

const TENSORFLOW: &str = r#"import time, tensorflow as tf
strategy = tf.distribute.MultiWorkerMirroredStrategy()
@tf.function
def step():
    return strategy.reduce("SUM", strategy.run(lambda: tf.constant(1.0)), None)
for number in range(9):
    if (strategy.cluster_resolver.task_id, number) == (1, 3):
        time.sleep(1e6)  # hang
    print(step().numpy())
"#;
const ONE_PER_POD: &str = r#"import time, torch.distributed as dist
dist.init_process_group("gloo")
if dist.get_rank() == 1:
    time.sleep(1e6)  # hang
dist.barrier()
"#;
const SPAWNED: &str = r#"import os, time, torch.distributed as dist, torch.multiprocessing as mp
def work(local, pod):
    dist.init_process_group("gloo", f"tcp://{os.environ['MASTER_ADDR']}:29999", rank=2 * pod + local, world_size=4)
    if dist.get_rank() == 3:
        time.sleep(1e6)  # hang
    dist.barrier()
if __name__ == "__main__":
    mp.spawn(work, (int(os.environ["RANK"]),), nprocs=2)
"#;
const JAX: &str = r#"import os, time, jax
from jax.experimental import multihost_utils
env = os.environ
jax.config.update("jax_cpu_collectives_implementation", "gloo")
address = f"{env['COORDINATOR_ADDRESS']}:{env['COORDINATOR_PORT']}"
jax.distributed.initialize(address, 2, int(env["PROCESS_ID"]), cluster_detection_method="deactivate")
for number in range(9):
    if (jax.process_index(), number) == (1, 3):
        time.sleep(1e6)  # hang
    print(multihost_utils.process_allgather(jax.numpy.ones(1)))
"#;
const MPI: &str = r#"import time
from mpi4py import MPI
world = MPI.COMM_WORLD
for number in range(9):
    if (world.rank, number) == (1, 3):
        time.sleep(1e6)  # hang
    print(world.allreduce(number))
"#;

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_hang_is_named_in_tensorflow_jax_and_mpi4py() {
    let (_turn, space) = training("other-hangs");
    let user = User::new(&space);
    for (kind, image, program, rank) in [
        ("tensorflow", "tensorflow/tensorflow:2.21.0", TENSORFLOW, Value::Null),
        ("jax", "tfjob.test/jax:1", JAX, json!(1)),
        ("mpi", "tfjob.test/openmpi5:1", MPI, json!(1)),
    ] {
        user.write("train.py", program);
        user.run(&format!(
            "kubectl train run train.py --kind {kind} --image {image} --name {kind} --workers 2 --retries 0 --no-outputs -d"
        ));
        let line = line_of(program, "hang");
        await_odd(&space, &user, kind, &line);
        println!("{}", user.run(&format!("kubectl train stacks {kind}")));
        let plural = format!("{}jobs", kind.replace("tensorflow", "tf"));
        let job = time_out(&space, &format!("{plural}/{kind}"), 1);
        let fault = &job["status"]["history"][0];
        assert_eq!(
            (&fault["pod"], &fault["rank"]),
            (&json!(format!("{kind}-worker-1")), &rank)
        );
        assert!(fault["line"].as_str().unwrap().ends_with(&line), "{fault:#}");
    }
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_job_that_shows_only_a_tqdm_bar_succeeds_and_its_bar_can_be_followed() {
    let (_turn, space) = shared("tqdm");
    let user = User::new(&space);
    let program = "import time, tqdm\nfor _ in tqdm.trange(320): time.sleep(0.1)";
    let job = tfjob("a", "Worker=1", "runPolicy: {stallTimeoutSeconds: 8}");
    space.submit(&with_python(job, "tfjob.test/transformers:1", program));
    let _follower = user.start("follow", "logs -f a");
    eventually("the bar is seen", || user.read("follow.out").contains("/320"));
    assert!(!user.read("follow.out").contains("320/320"));
    space.await_state("tfjobs/a", "Succeeded Completed");
    let log = space.log("a-worker-0");
    assert!(log.contains("320/320") && log.matches("/320").count() < 15, "{log}");
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_silent_job_with_no_timeout_says_so_and_runs_on() {
    let (_turn, space) = exclusive("silent");
    let upgrade = |flags: &str| SHELL.run(&format!("helm upgrade {} --reset-values {flags}", release()));
    upgrade("--set 'controller.extraArgs={--silence-seconds=20}'");
    let user = User::new(&space);
    user.write("train.py", DDP);
    user.run(&format!("{TWO_BY_TWO} --name a -- sleep"));
    space.await_log("a-master-0", "step 4 loss");
    let line = line_of(DDP, "sleep");
    space.await_that("pytorchjobs/a", |job| message(job).contains(&line));
    let before = fingerprints(&space);
    let (list, why) = (user.run("kubectl train list"), user.run("kubectl train why a"));
    assert!(list.contains("Running") && list.contains("Silent"), "{list}");
    assert!(why.contains("Silent for") && why.contains("0-1, 3"), "{why}");
    upgrade("");
    assert_eq!(fingerprints(&space), before);
}
