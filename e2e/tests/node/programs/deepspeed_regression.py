"""Fits y = 3x + 2 with DeepSpeed's ZeRO. Each rank has its own data, and all must end with the same weights."""

import socket

import deepspeed
import torch

# This shortcut between the ranks of one machine is compiled on first use, and the image has no compiler.
deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
deepspeed.init_distributed("gloo")
rank, size = torch.distributed.get_rank(), torch.distributed.get_world_size()
model = torch.nn.Linear(1, 1)
config = {
    "train_micro_batch_size_per_gpu": 32,
    "zero_optimization": {"stage": 1, "reduce_bucket_size": 1000},
    "zero_allow_untested_optimizer": True,
}
engine, *_ = deepspeed.initialize(model=model, optimizer=torch.optim.SGD(model.parameters(), lr=0.1), config=config)

# Alone, a rank would learn a slope that is off by this much. The ranks' errors cancel out.
skew = rank - (size - 1) / 2
inputs = torch.linspace(-1, 1, 32).unsqueeze(1)
for _ in range(200):
    engine.backward(torch.nn.functional.mse_loss(engine(inputs), (3 + skew) * inputs + 2))
    engine.step()

weights = f"{model.weight.item():.2f} {model.bias.item():.2f}"
print(f"rank {rank} of {size} on {socket.gethostname()} learned {weights}", flush=True)
