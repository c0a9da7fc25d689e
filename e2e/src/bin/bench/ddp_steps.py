"""Trains with DistributedDataParallel, and leaves a file at its first step. Rank 1 crashes when told to."""

from pathlib import Path

import torch
from torch import distributed, nn

MARKS = Path("/marks")
IS_RESTARTED = (MARKS / "fault").exists()

distributed.init_process_group("gloo")
rank = distributed.get_rank()
model = nn.parallel.DistributedDataParallel(nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
first_step = MARKS / f"started-{IS_RESTARTED:d}-{rank}"
while True:
    optimizer.zero_grad()
    model(torch.randn(64, 4)).square().mean().backward()
    optimizer.step()
    if not first_step.exists():
        first_step.touch()
    if rank == 1 and not IS_RESTARTED and (MARKS / "crash").exists():
        (MARKS / "fault").touch()
        raise RuntimeError("a crash")
