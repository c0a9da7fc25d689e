"""Fits boosted trees to a sine wave with XGBoost, on rows that are sharded across the master and the workers."""

import os
import socket
import sys
import time

import numpy as np
import xgboost
from xgboost import collective, tracker

EPOCHS = int(os.environ.get("EPOCHS", "10"))


def train() -> float:
    """Returns the model's error over the whole wave."""
    rank, size = collective.get_rank(), collective.get_world_size()
    # Each shard covers half of the wave, so no process can learn all of it alone.
    shard = np.pi * (np.random.default_rng(rank).random((1000, 1)) + rank % 2)
    rows = xgboost.DMatrix(shard, label=np.sin(shard))
    model = None
    for epoch in range(1, EPOCHS + 1):
        model = xgboost.train({"max_depth": 4, "eta": 0.5, "nthread": 1}, rows, num_boost_round=1, xgb_model=model)
        loss = float(model.eval(rows).split(":")[-1])
        print(f"epoch {epoch} loss {loss:.6f} on {size} processes", flush=True)
        # Stands in for the time that a real epoch takes.
        time.sleep(0.5)
    assert model is not None
    wave = np.linspace(0, 2 * np.pi, 200)
    return float(np.abs(model.inplace_predict(wave[:, None]) - np.sin(wave)).mean())


def main() -> None:
    rank, size, port = (int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "MASTER_PORT"))
    master = socket.gethostbyname(os.environ["MASTER_ADDR"])
    if rank == 0:
        rendezvous = tracker.RabitTracker(n_workers=size, host_ip=master, port=port, sortby="task")
        rendezvous.start()
    with collective.CommunicatorContext(
        dmlc_tracker_uri=master, dmlc_tracker_port=port, dmlc_task_id=f"{rank:06}", dmlc_retry=20
    ):
        error = train()
    if rank == 0:
        rendezvous.wait_for()
    if not error < 0.05:
        sys.exit(f"the model misses the wave by {error:.3f} on average")


if __name__ == "__main__":
    main()
