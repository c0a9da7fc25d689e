"""Fits y = 3x + 2 with Horovod. Each rank has its own data, and all must end with the same weights."""

import socket

import horovod.torch as hvd
import torch

hvd.init()
torch.manual_seed(hvd.rank())
model = torch.nn.Linear(1, 1)
optimizer = hvd.DistributedOptimizer(torch.optim.SGD(model.parameters(), lr=0.1), model.named_parameters())
hvd.broadcast_parameters(model.state_dict(), root_rank=0)

# Alone, a rank would learn a slope that is off by this much. The ranks' errors cancel out.
skew = hvd.rank() - (hvd.size() - 1) / 2
inputs = torch.linspace(-1, 1, 32).unsqueeze(1)
for _ in range(200):
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(inputs), (3 + skew) * inputs + 2).backward()
    optimizer.step()

weights = f"{model.weight.item():.2f} {model.bias.item():.2f}"
print(f"rank {hvd.rank()} of {hvd.size()} on {socket.gethostname()} learned {weights}", flush=True)
