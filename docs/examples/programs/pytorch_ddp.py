"""Fits a small network with DistributedDataParallel under torchrun, and resumes from its checkpoint after a restart."""

import os
import time
from pathlib import Path

import torch
from torch import distributed, nn

EPOCHS = int(os.environ.get("EPOCHS", "10"))
STEPS_PER_EPOCH = 20
CHECKPOINT = Path("/checkpoints/latest.pt")


def main() -> None:
    distributed.init_process_group("gloo")
    rank, size = distributed.get_rank(), distributed.get_world_size()
    torch.manual_seed(1)
    network, done = nn.Sequential(nn.Linear(4, 16), nn.Tanh(), nn.Linear(16, 1)), 0
    if CHECKPOINT.exists():
        weights, done = torch.load(CHECKPOINT)
        network.load_state_dict(weights)
        print(f"attempt {os.environ.get('JOB_ATTEMPT', '0')} resumed after epoch {done}", flush=True)
    model = nn.parallel.DistributedDataParallel(network)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    for epoch in range(done + 1, EPOCHS + 1):
        # Each batch follows from the epoch's number, so a resumed run ends exactly as an unbroken one does.
        torch.manual_seed(epoch * 10_000 + rank)
        for features in torch.randn(STEPS_PER_EPOCH, 64, 4):
            loss = nn.functional.mse_loss(model(features), features @ torch.tensor([[1.0], [-2.0], [0.5], [3.0]]))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if rank == 0:
            # Renamed into place, so that a kill never leaves half a checkpoint.
            torch.save((network.state_dict(), epoch), CHECKPOINT.with_suffix(".new"))
            CHECKPOINT.with_suffix(".new").replace(CHECKPOINT)
        print(f"epoch {epoch} loss {loss.item():.6f} on {size} processes", flush=True)
        # Stands in for the time that a real epoch takes.
        time.sleep(0.5)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
