"""Times JAX on the stencil of derivatives.rs and its gradient.

The folder has the inputs, and gets the outputs. Each line of input is a number of runs, and is answered with
the seconds that they took.
"""

import os
import sys
import time

# The benchmark's own arrays are on the same GPU.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import numpy as np

folder, n, platform = sys.argv[1], int(sys.argv[2]), sys.argv[3]


def load(name, side):
    data = np.fromfile(os.path.join(folder, name), np.float32).reshape(side, side)
    return jax.device_put(data, jax.devices(platform)[0])


def diffuse(u, rate):
    centre = u[1:-1, 1:-1]
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return centre + rate * (around - 4 * centre)


@jax.jit
def with_gradient(u, rate, weights):
    out, pull_back = jax.vjp(diffuse, u, rate)
    return out, *pull_back(weights)


inputs = load("u", n + 2), load("rate", n), load("weights", n)
for name, output in zip(["out", "by_u", "by_rate"], with_gradient(*inputs)):
    np.asarray(output).tofile(os.path.join(folder, name))

for line in sys.stdin:
    start = time.perf_counter()
    for _ in range(int(line)):
        outputs = with_gradient(*inputs)
    jax.block_until_ready(outputs)
    print(time.perf_counter() - start, flush=True)
