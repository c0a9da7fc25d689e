"""Creates a job of each kind with the unmodified SDK, waits for it, reads its log and deletes it."""

import os
import sys

from kubeflow.training import TrainingClient


def train():
    import os

    print("trained as", os.environ.get("TF_CONFIG") or os.environ["RANK"])


for kind, image, replicas, master, identity in [
    ("TFJob", "tensorflow/tensorflow:2.21.0", {"num_chief_replicas": 1}, "chief", '"type":"chief"'),
    ("PyTorchJob", "tfjob.test/pytorch:1", {"num_workers": 2, "num_procs_per_worker": 1}, "master", "as 0"),
]:
    client = TrainingClient(config_file=os.environ["KUBECONFIG"], namespace=sys.argv[1], job_kind=kind)
    name = kind.lower()
    client.create_job(name=name, train_func=train, base_image=image, **replicas)
    client.wait_for_job_conditions(name, wait_timeout=240, polling_interval=1)
    assert client.is_job_created(name) and client.is_job_succeeded(name)
    assert not (client.is_job_running(name) or client.is_job_restarting(name) or client.is_job_failed(name))
    logs, _ = client.get_job_logs(name)
    assert list(logs) == [f"{name}-{master}-0"] and identity in logs[f"{name}-{master}-0"], logs
    client.delete_job(name)
    assert client.list_jobs() == []
    print(kind, "ok")
