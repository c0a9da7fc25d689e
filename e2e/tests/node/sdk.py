"""Creates a job of each kind with the unmodified SDK, waits for it, reads its log and deletes it."""

import os
import sys

from kubeflow.training import TrainingClient, models


def train():
    import os

    print("trained as", os.environ.get("TF_CONFIG") or os.environ["RANK"])


def from_model(kind, field, container, role, variable):
    """The SDK makes only the first two kinds from a function."""
    command = ["sh", "-c", f"echo trained as ${variable} in attempt $JOB_ATTEMPT"]
    pod = {"containers": [{"name": container, "image": "tfjob.test/shell:1", "command": command}]}
    replicas = {role: models.KubeflowOrgV1ReplicaSpec(replicas=1, template={"spec": pod})}
    spec = getattr(models, f"KubeflowOrgV1{kind}Spec")(run_policy=models.KubeflowOrgV1RunPolicy(), **{field: replicas})
    metadata = models.V1ObjectMeta(name=kind.lower())
    job = getattr(models, f"KubeflowOrgV1{kind}")
    metadata.annotations = {"training.kubeflow.org/run-policy": "restartScope: Job"}
    return {"job": job(api_version="kubeflow.org/v1", kind=kind, metadata=metadata, spec=spec)}


def from_function(kind, image, **replicas):
    return {"name": kind.lower(), "train_func": train, "base_image": image, **replicas}


for kind, arguments, master, identity in [
    ("TFJob", from_function("TFJob", "tensorflow/tensorflow:2.21.0", num_chief_replicas=1), "chief", '"type":"chief"'),
    (
        "PyTorchJob",
        from_function("PyTorchJob", "tfjob.test/pytorch:1", num_workers=2, num_procs_per_worker=1),
        "master",
        "as 0",
    ),
    ("JAXJob", from_model("JAXJob", "jax_replica_specs", "jax", "Worker", "PROCESS_ID"), "worker", "0 in attempt 0"),
    ("XGBoostJob", from_model("XGBoostJob", "xgb_replica_specs", "xgboost", "Master", "RANK"), "master", "as 0"),
    (
        "PaddleJob",
        from_model("PaddleJob", "paddle_replica_specs", "paddle", "Worker", "PADDLE_NNODES"),
        "worker",
        "as 1",
    ),
    ("MPIJob", from_model("MPIJob", "mpi_replica_specs", "mpi", "Launcher", "HYDRA_LAUNCHER"), "launcher", "as rsh"),
]:
    client = TrainingClient(config_file=os.environ["KUBECONFIG"], namespace=sys.argv[1], job_kind=kind)
    name = kind.lower()
    client.create_job(**arguments)
    client.wait_for_job_conditions(name, wait_timeout=240, polling_interval=1)
    assert client.is_job_created(name) and client.is_job_succeeded(name)
    assert not (client.is_job_running(name) or client.is_job_restarting(name) or client.is_job_failed(name))
    logs, _ = client.get_job_logs(name)
    pod = f"{name}-{master}" if kind == "MPIJob" else f"{name}-{master}-0"
    assert list(logs) == [pod] and identity in logs[pod], logs
    client.delete_job(name)
    assert client.list_jobs() == []
    print(kind, "ok")
