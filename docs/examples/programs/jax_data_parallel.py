"""Fits a linear model with JAX, on a batch that is sharded across the workers."""

import os
import sys
import time

import jax
import numpy as np

EPOCHS = int(os.environ.get("EPOCHS", "10"))
STEPS_PER_EPOCH = 5
TRUE_WEIGHTS = np.array([1.0, -2.0, 0.5, 3.0])


def mean_squared_error(weights: jax.Array, features: jax.Array, targets: jax.Array) -> jax.Array:
    return ((features @ weights - targets) ** 2).mean()


@jax.jit
def step(weights: jax.Array, features: jax.Array, targets: jax.Array) -> tuple[jax.Array, jax.Array]:
    # The mean is over every process's rows, so JAX adds the all-reduce itself.
    loss, gradient = jax.value_and_grad(mean_squared_error)(weights, features, targets)
    return weights - 0.2 * gradient, loss


def main() -> None:
    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    # Waits up to five minutes for the coordinator's name to resolve and for every worker to join.
    jax.distributed.initialize(
        coordinator_address=f"{os.environ['COORDINATOR_ADDRESS']}:{os.environ['COORDINATOR_PORT']}",
        num_processes=int(os.environ["NUM_PROCESSES"]),
        process_id=int(os.environ["PROCESS_ID"]),
        cluster_detection_method="deactivate",
    )
    rank, size = jax.process_index(), jax.process_count()

    # Each shard has every other feature blanked, so no process can find all the weights alone.
    shard = np.random.default_rng(rank).normal(size=(256, 4))
    shard[:, rank % 2 :: 2] = 0
    by_row = jax.NamedSharding(jax.sharding.Mesh(jax.devices(), ("rows",)), jax.P("rows"))
    features = jax.make_array_from_process_local_data(by_row, shard)
    targets = jax.make_array_from_process_local_data(by_row, shard @ TRUE_WEIGHTS)

    weights = jax.numpy.zeros(4)
    for epoch in range(1, EPOCHS + 1):
        for _ in range(STEPS_PER_EPOCH):
            weights, loss = step(weights, features, targets)
        print(f"epoch {epoch} loss {loss.item():.6f} on {size} processes", flush=True)
        # Stands in for the time that a real epoch takes.
        time.sleep(0.5)
    jax.distributed.shutdown()
    if not np.allclose(weights, TRUE_WEIGHTS, atol=0.05):
        sys.exit(f"found the weights {weights}, not {TRUE_WEIGHTS}")


if __name__ == "__main__":
    main()
