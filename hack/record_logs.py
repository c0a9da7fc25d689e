"""Makes real frameworks fail, and saves their logs in crates/controller/logs for the tests of the cause extractor.

Usage: hack/tools pytorch tensorflow jax openmpi4 openmpi5 mpich intelmpi
       unshare -rnu sh -c 'ip link set lo up; hostname localhost; python3 hack/record_logs.py [NAME...]'
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENTS = Path(os.environ.get("TFJOB_CACHE", ROOT / ".cache")) / "env"


@dataclass
class Case:
    """One program, run as each of `pods` pods. Under torchrun or mpirun, each pod has `processes` ranks."""

    framework: str
    program: str
    pods: int = 1
    processes: int = 1


def all_reduce(fault: str) -> str:
    return f"""
import os, signal, sys, torch, torch.distributed as dist
dist.init_process_group("gloo")
for step in range(1000):
    dist.all_reduce(torch.ones(4))
    print(f"rank {{dist.get_rank()}} step {{step}}")
    if step == 5 and dist.get_rank() == 1:
        {fault}
"""


def mpi_all_reduce(fault: str) -> str:
    return f"""
import os, signal, sys
from mpi4py import MPI
world = MPI.COMM_WORLD
for step in range(1000):
    world.allreduce(1)
    if step == 5 and world.rank == 1:
        {fault}
"""


MPIS = ["openmpi4", "openmpi5", "mpich", "intelmpi"]
MPI_FAULTS = {
    "exception": '{}["label"]',
    "killed": "os.kill(os.getpid(), signal.SIGKILL)",
    "segfault": "os.kill(os.getpid(), signal.SIGSEGV)",
    "gives-up": 'print("the loss is NaN, giving up"); os._exit(3)',
}
DATA_LOADER = """
import torch
class Data(torch.utils.data.Dataset):
    def __len__(self): return 8
    def __getitem__(self, index): return open(f"/data/{index}.jpg")
list(torch.utils.data.DataLoader(Data(), num_workers=1))
"""
CHAINED = """
try:
    {}["rate"]
except KeyError as error:
    raise ValueError("the configuration has no learning rate") from error
"""
HANDLED = """
import sys, traceback
try:
    open("/checkpoints/latest.pt")
except OSError:
    traceback.print_exc()
for step in range(100):
    print("step", step)
sys.exit("the loss is NaN, giving up")
"""
TENSORFLOW_WORKERS = """
import tensorflow as tf
strategy = tf.distribute.MultiWorkerMirroredStrategy()
for step in range(1000):
    strategy.reduce("SUM", strategy.run(lambda: tf.ones(4)), axis=None)
    if step == 5 and strategy.cluster_resolver.task_id == 1:
        {}["label"]
"""
TENSORFLOW_GRAPH = """
import tensorflow as tf
@tf.function(input_signature=[tf.TensorSpec([None, None])])
def step(batch): return tf.matmul(batch, tf.ones([3, 3]))
step(tf.ones([2, 5]))
"""
KERAS = """
import keras, numpy
keras.Sequential([keras.Input([3]), keras.layers.Dense(1)]).predict(numpy.ones([2, 5]))
"""
JAX_WORKERS = """
import os, time, jax
rank = int(os.environ["INDEX"])
jax.distributed.initialize("127.0.0.1:6666", 2, rank, heartbeat_timeout_seconds=10, shutdown_timeout_seconds=10)
batch = jax.numpy.ones(3)
if rank == 1:
    batch.reshape(2, 2)
time.sleep(100)
"""

CASES = {
    "torchrun-two-pods": Case("pytorch", all_reduce('{}["label"]'), pods=2),
    "torchrun-three-ranks": Case("pytorch", all_reduce("torch.ones(2, 3) @ torch.ones(2, 3)"), processes=3),
    "torchrun-segfault": Case("pytorch", all_reduce("os.kill(os.getpid(), signal.SIGSEGV)"), processes=2),
    "torchrun-killed": Case("pytorch", all_reduce("os.kill(os.getpid(), signal.SIGKILL)"), processes=2),
    "torchrun-data-loader": Case("pytorch", DATA_LOADER),
    "torchrun-chained": Case("pytorch", CHAINED),
    "torchrun-handled": Case("pytorch", HANDLED),
    "torchrun-syntax": Case("pytorch", "print('a'"),
    "torchrun-no-cuda": Case("pytorch", "import torch; torch.ones(1).cuda()"),
    "tensorflow-two-pods": Case("tensorflow", TENSORFLOW_WORKERS, pods=2),
    "tensorflow-graph": Case("tensorflow", TENSORFLOW_GRAPH),
    "tensorflow-keras": Case("tensorflow", KERAS),
    "jax-two-pods": Case("jax", JAX_WORKERS, pods=2),
    "jax-tracer": Case("jax", "import jax; jax.jit(lambda x: x if x > 0 else -x)(1.0)"),
}
CASES |= {
    f"{mpi}-{name}": Case(mpi, mpi_all_reduce(fault), processes=2) for mpi in MPIS for name, fault in MPI_FAULTS.items()
}
# Intel MPI reports this just as it reports the ranks that it kills itself.
del CASES["intelmpi-killed"]
CASES["openmpi5-slots"] = Case("openmpi5", "", processes=3)


def start(case: Case, index: int, folder: Path) -> subprocess.Popen[bytes]:
    command = [str(ENVIRONMENTS / case.framework / "bin/python")]
    if case.framework == "pytorch":
        command += ["-m", "torch.distributed.run", f"--nnodes={case.pods}", f"--node-rank={index}"]
        command += [f"--nproc-per-node={case.processes}", "--master-addr=127.0.0.1"]
    variables = {"PYTHONUNBUFFERED": "1", "INDEX": str(index), "HOME": str(folder)}
    if case.framework in MPIS:
        programs = ENVIRONMENTS / case.framework / "bin"
        variables["PATH"] = f"{programs}:/usr/bin:/bin"
        variables |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        slots = ["-host", "localhost:2"] if case.framework.startswith("openmpi") else []
        command = [str(programs / "mpirun"), *slots, "-n", str(case.processes), *command, "-m", "mpi4py"]
    if case.pods > 1:
        workers = [f"127.0.0.1:{2222 + number}" for number in range(case.pods)]
        variables["TF_CONFIG"] = json.dumps(
            {"cluster": {"worker": workers}, "task": {"type": "worker", "index": index}}
        )
    with (folder / f"{index}.log").open("wb") as log:
        return subprocess.Popen([*command, "train.py"], cwd=folder, env=variables, stdout=log, stderr=log)


def record(name: str, case: Case) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "train.py").write_text(case.program)
        for index, process in enumerate([start(case, index, folder) for index in range(case.pods)]):
            process.wait()
            log = (folder / f"{index}.log").read_text()
            log = log.replace(str(ENVIRONMENTS / case.framework), "/usr/local").replace(scratch, "/workspace")
            suffix = f"-{index}" if case.pods > 1 else ""
            (ROOT / f"crates/controller/logs/{name}{suffix}.log").write_text(log)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or CASES:
        record(chosen, CASES[chosen])
