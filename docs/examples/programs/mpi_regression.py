"""Fits a line by gradient descent with mpi4py. Each rank has its own rows, and an all-reduce sums the gradients."""

import os
import random
import sys
import time

from mpi4py import MPI

EPOCHS = int(os.environ.get("EPOCHS", "20"))


def main() -> None:
    world = MPI.COMM_WORLD
    rank, size = world.Get_rank(), world.Get_size()
    total = world.allreduce(rank + 1)
    # One write, so that mpirun cannot put another rank's line inside it.
    sys.stdout.write(f"rank {rank} of {size} on {MPI.Get_processor_name().split('.')[0]} sums {total}\n")
    sys.stdout.flush()

    shard = random.Random(rank)
    rows = [(x, 3 * x + 1) for x in (shard.uniform(-1, 1) for _ in range(100))]
    count = len(rows) * size
    slope = offset = 0.0
    for epoch in range(1, EPOCHS + 1):
        errors = [(x, slope * x + offset - y) for x, y in rows]
        slope -= world.allreduce(sum(x * error for x, error in errors)) / count
        offset -= world.allreduce(sum(error for _, error in errors)) / count
        loss = world.allreduce(sum(error**2 for _, error in errors)) / count
        if rank == 0:
            print(f"epoch {epoch} loss {loss:.6f} on {size} processes", flush=True)
        time.sleep(0.1)
    if abs(slope - 3) > 0.05:
        sys.exit(f"the slope is {slope:.3f}, and should be 3")


if __name__ == "__main__":
    main()
