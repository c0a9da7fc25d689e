//! PyTorchJobs under the launchers that people use, with nothing set for them.

use super::*;

const PYTORCH: &str = "tfjob.test/pytorch:1";

#[test]
fn workers_with_no_master_form_one_group_and_a_ranks_exit_code_passes_through_torchrun() {
    let (_turn, space) = training("only-workers");
    let program = "
import os, time, torch, torch.distributed as group
group.init_process_group('gloo')
total = torch.ones(1)
group.all_reduce(total)
time.sleep(999) if group.get_rank() == 0 else os._exit(40 + int(total))";
    let rule = "{action: FailJob, onExitCodes: {operator: In, values: [42]}}";
    let fields = format!("runPolicy: {{podFailurePolicy: {{rules: [{rule}]}}}}");
    space.submit(&with_python(
        job(Kind::PyTorchJob, "a", "Worker=2", "", &fields),
        PYTORCH,
        program,
    ));
    let failed = space.await_state("pytorchjobs/a", "Failed PodFailurePolicy");
    let failure = &failed["status"]["lastFailure"];
    assert_eq!(json!([failure["pod"], failure["exitCode"]]), json!(["a-worker-1", 42]));
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_checkpoint_on_sigterm_gets_the_pods_whole_grace() {
    let (_turn, space) = training("slow-checkpoint");
    let program = "
import os, signal, sys, time
def save(*_):
    time.sleep(45)
    open('/gate/saved', 'w').close()
    sys.exit(0)
if not os.path.exists('/gate/saved'):
    signal.signal(signal.SIGTERM, save)
    print('training', flush=True)
    time.sleep(999)";
    let job = with_python(
        gated(&space, Kind::PyTorchJob, "a", "Master=1", "", ""),
        PYTORCH,
        program,
    );
    space.submit(&with_pod(job, "terminationGracePeriodSeconds: 120", ""));
    space.await_log("a-master-0", "training");
    evict(&space, "a-master-0");
    let job = space.await_state("pytorchjobs/a", "Succeeded Completed");
    assert_eq!(retries(&job), [0, 1]);
    assert_eq!(job["status"]["history"][0]["killedBeforeStopping"], Value::Null);
}

/// Runs `program` with plain `python` in three pods. It prints its rank, the group's size and the sum of the ranks.
fn assert_one_group(name: &str, program: &str) {
    let (_turn, space) = training(name);
    let container = json!({"image": "tfjob.test/transformers:1", "command": ["python", "-c", program]});
    let mut job = job(Kind::PyTorchJob, "a", "Master=1:Never Worker=2:Never", "", "");
    pod_specs(&mut job).for_each(|spec| json_patch::merge(&mut spec["containers"][0], &container));
    space.submit(&job);
    space.await_state("pytorchjobs/a", "Succeeded Completed");
    for (rank, pod) in ["a-master-0", "a-worker-0", "a-worker-1"].into_iter().enumerate() {
        space.await_log(pod, &format!("rank {rank} of 3 sums 3"));
    }
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn accelerate_under_plain_python_forms_one_group() {
    let program = "
import accelerate, torch
group = accelerate.Accelerator()
total = group.reduce(torch.tensor(group.process_index), 'sum')
print(f'rank {group.process_index} of {group.num_processes} sums {int(total)}')";
    assert_one_group("accelerate", program);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn hugging_faces_trainer_under_plain_python_forms_one_group() {
    let program = "
import torch, transformers
class Model(torch.nn.Linear):
    def forward(self, x, labels):
        return {'loss': (super().forward(x) - labels).pow(2).mean()}
arguments = transformers.TrainingArguments('/tmp/out', max_steps=2, save_strategy='no', report_to=[])
rows = [{'x': torch.ones(1), 'labels': torch.ones(1)}] * 48
trainer = transformers.Trainer(Model(1, 1), arguments, train_dataset=rows)
trainer.train()
total = trainer.accelerator.reduce(torch.tensor(arguments.process_index), 'sum')
print(f'rank {arguments.process_index} of {arguments.world_size} sums {int(total)}')";
    assert_one_group("trainer", program);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn lightning_under_plain_python_forms_one_group() {
    let program = "
import lightning, torch
class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)
    def training_step(self, batch):
        total = self.all_gather(torch.tensor(self.global_rank)).sum()
        print(f'rank {self.global_rank} of {self.trainer.world_size} sums {int(total)}')
        return self.layer(batch).sum()
trainer = lightning.Trainer(num_nodes=3, strategy='ddp', max_steps=2, barebones=True)
trainer.fit(Model(), torch.utils.data.DataLoader(torch.ones(12, 1)))";
    assert_one_group("lightning", program);
}
