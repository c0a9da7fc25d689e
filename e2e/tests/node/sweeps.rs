//! Sweeps, and what the terminal says of them the next morning.

use super::progress::REPORT;
use super::*;
use tfjob_e2e::user::User;

/// Gradient descent on a parabola. With a rate above 1 it overflows, and reports NaN from then on.
const DESCENT: &str = r#"
rate, weight = float(sys.argv[1].removeprefix("--lr=")), 1.0
for step in range(1, 31):
    weight -= 2 * rate * weight
    report(step * 3, {"loss": weight * weight if abs(weight) < 3 else float("nan"), "step": step})
report(100, {"accuracy": 1 - min(abs(weight), 1)})
"#;

/// Gives the first node accelerators, which no program uses.
pub fn add_gpus() {
    let capacity = json!({"status": {"capacity": {"example.com/gpu": "64"}}});
    SHELL.run(&format!(
        "kubectl patch node local --subresource status -p '{capacity}'
         kubectl wait node/local --for 'jsonpath={{.status.allocatable.example\\.com/gpu}}=64' --timeout 120s"
    ));
}

/// Runs the jobs `lr-1`, `lr-2` and `lr-3` to their end. The first diverges, and the last does best.
pub fn run_descents(user: &User) {
    add_gpus();
    user.write("descent/train.py", &format!("{REPORT}{DESCENT}"));
    user.run(
        "kubectl train run descent --kind tensorflow --image tfjob.test/pytorch:1 --name lr \
           --gpus 2 --gpu-resource example.com/gpu --sweep lr=1.03,0.01,0.1",
    );
}

fn column(table: &str, title: &str) -> Vec<String> {
    let start = table.find(title).unwrap_or_else(|| panic!("no {title} in {table}"));
    let cell = |line: &str| {
        line.get(start..)
            .unwrap_or_default()
            .split("   ")
            .next()
            .unwrap()
            .to_owned()
    };
    table.lines().skip(1).map(cell).collect()
}

#[test]
fn a_sweep_shares_its_code_and_is_ranked_summed_and_drawn() {
    let (_turn, space) = shared("sweep");
    let user = User::new(&space);
    run_descents(&user);
    let table = user.run("kubectl train list --metric loss --sort loss --since 1d");
    assert_eq!(column(&table, "NAME"), ["lr-3", "lr-2", "lr-1"], "{table}");
    assert_eq!(column(&table, "LOSS"), ["1.532e-6", "0.2976", "NaN"]);
    assert_eq!(column(&table, "ARGUMENTS"), ["lr=0.1", "lr=0.01", "lr=1.03"]);
    assert_eq!(column(&table, "CAUSE"), ["", "", "diverged: loss is NaN"]);
    assert_eq!(column(&table, "USER"), ["sweep:author"; 3]);

    let why = space.until("the whole curve", || {
        Some(user.run("kubectl train why lr-1")).filter(|why| why.contains("step 30"))
    });
    println!("{table}{why}");
    assert!(
        why.contains("▄▄▀▀") && why.contains("loss was NaN or infinite by step 19."),
        "{why}"
    );
    let used = space.until("the GPUs' release", || {
        Some(yaml(&user.run("kubectl train usage -o yaml"))["items"][0].take()).filter(|used| used["gpusHeld"] == 0)
    });
    let jobs = space.list("tfjobs");
    let seconds: i64 = jobs
        .values()
        .map(|job| job["status"]["accelerators"]["seconds"].as_i64().unwrap())
        .sum();
    assert!(
        seconds > 0 && (used["gpuHours"].as_f64().unwrap() * 3600.).round() as i64 == seconds,
        "{used}"
    );

    let code = Vec::from_iter(
        space
            .list("configmaps")
            .into_keys()
            .filter(|name| name.contains("-code-")),
    );
    assert_eq!(code.len(), 1);
    user.run("kubectl train delete lr-1 lr-2");
    space.await_that(&format!("configmaps/{}", code[0]), |code| {
        code["metadata"]["ownerReferences"].as_array().unwrap().len() == 1
    });
    user.run("kubectl train delete -l training.kubeflow.org/sweep=lr");
    space.await_names("configmaps", "kube-root-ca.crt");
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_sweep_of_real_trainers_is_ranked_rightly_as_soon_as_wait_returns() {
    let (_turn, space) = training("trainers");
    let user = User::new(&space);
    let trainer = r#"
import json, torch, transformers
(arguments,) = transformers.HfArgumentParser(transformers.TrainingArguments).parse_args_into_dataclasses()
transformers.set_seed(1)
sentences = [{"input_ids": ids, "labels": ids} for ids in (torch.arange(start, start + 8) % 16 for start in range(800))]
model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=1, n_head=1, n_embd=16, vocab_size=16))
trainer = transformers.Trainer(model, arguments, train_dataset=sentences)
trainer.train()
print("LAST", json.dumps([entry["loss"] for entry in trainer.state.log_history if "loss" in entry][-1]))
"#;
    user.write("model/train.py", trainer);
    user.run(
        "kubectl train run model --image tfjob.test/transformers:1 --name lr --detach \
           --sweep learning_rate=1e-4,1e30,1e-2,1e-3 -- --output_dir out --logging_steps 10 --num_train_epochs 1",
    );
    let table =
        user.run("kubectl train wait -l training.kubeflow.org/sweep=lr; kubectl train list --metric loss --sort loss");
    println!("{table}");
    assert_eq!(column(&table, "NAME"), ["lr-3", "lr-4", "lr-1", "lr-2"]);
    assert!(column(&table, "CAUSE")[3].starts_with("diverged"));
    for (name, shown) in column(&table, "NAME").iter().zip(column(&table, "LOSS")).take(3) {
        let log = user.run(&format!("kubectl train logs {name}"));
        let last: f64 = log
            .split("LAST ")
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert!(
            (shown.parse::<f64>().unwrap() / last - 1.).abs() < 1e-3,
            "{name} ended with {last}"
        );
    }
}
