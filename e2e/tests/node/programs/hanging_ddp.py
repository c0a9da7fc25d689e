"""Trains with DDP. In each attempt, one rank goes wrong in the way that the next argument names."""

import itertools
import os
import sys
import threading
import time

import torch
import torch.distributed as dist

FAULT = sys.argv[1 + int(os.environ["JOB_ATTEMPT"])]
RANK = int(os.environ["RANK"])
LOCK = threading.Lock()


class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 10**7

    def __getitem__(self, index):
        if (FAULT, RANK, index) == ("loader", 1, 40):
            time.sleep(1e6)  # loader
        return torch.rand(16)


def train(model, batch):
    """Does the work of one step. The slow rank does three times as much."""
    for _ in range(60 if (FAULT, RANK) == ("slow", 2) else 20):
        torch.rand(256, 256) @ torch.rand(256, 256)
    loss = model(batch).square().mean()
    loss.backward()
    return loss.detach()


dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(16, 1))
batches = iter(torch.utils.data.DataLoader(Rows(), batch_size=8, num_workers=2))
for step in range(9) if FAULT == "none" else itertools.count():
    loss = train(model, next(batches))
    if (FAULT, RANK, step) == ("sleep", 2, 5):
        time.sleep(1e6)  # sleep
    if (FAULT, RANK, step) == ("lock", 0, 5):
        threading.Thread(target=LOCK.acquire).start()
        time.sleep(0.1)
        LOCK.acquire()  # lock
    if (FAULT, RANK, step) == ("skip", 3, 5):
        break
    dist.all_reduce(loss)  # wait
    if RANK == 0 and step % 4 == 0:
        print(f"step {step} loss {loss.item():.4f}")
dist.barrier()  # skip
dist.destroy_process_group()
