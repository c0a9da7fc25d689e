"""Fits a linear model with Paddle's DataParallel, under paddle.distributed.launch."""

import sys

import numpy as np
import paddle
from paddle import distributed, nn

EPOCHS = 10
STEPS_PER_EPOCH = 5
TRUE_WEIGHTS = np.array([1.0, -2.0, 0.5, 3.0], dtype="float32")


def main() -> None:
    # The launcher has already waited for every pod, and it chooses gloo when there is no GPU.
    distributed.init_parallel_env()
    rank, size = distributed.get_rank(), distributed.get_world_size()

    # Each shard has every other feature blanked, so no process can find all the weights alone.
    shard = np.random.default_rng(rank).normal(size=(256, 4)).astype("float32")
    shard[:, rank % 2 :: 2] = 0
    features, targets = paddle.to_tensor(shard), paddle.to_tensor(shard @ TRUE_WEIGHTS[:, None])

    network = nn.Linear(4, 1, weight_attr=nn.initializer.Constant(0), bias_attr=False)
    model = paddle.DataParallel(network)
    optimizer = paddle.optimizer.SGD(0.2, parameters=model.parameters())
    for epoch in range(1, EPOCHS + 1):
        for _ in range(STEPS_PER_EPOCH):
            loss = nn.functional.mse_loss(model(features), targets)
            optimizer.clear_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch} loss {loss.item():.6f} on {size} processes", flush=True)

    weights = network.weight.numpy().ravel()
    if not np.allclose(weights, TRUE_WEIGHTS, atol=0.05):
        sys.exit(f"found the weights {weights}, not {TRUE_WEIGHTS}")


if __name__ == "__main__":
    main()
