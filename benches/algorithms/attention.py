"""Times attention for attention.rs: cuDNN's through PyTorch, and a kernel in Triton.

A line of input with a peer's name and a shape chooses what to time. A line with a number of runs is answered
with the seconds that they took.
"""

import sys

import torch
import triton
import triton.language as tl
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention


@triton.jit
def attend(state, q, k_ptr, v_ptr, rows, start, end, DIM: tl.constexpr, KEYS: tl.constexpr, MASKED: tl.constexpr):
    out, top, total = state
    for first in range(start, end, KEYS):
        keys = first + tl.arange(0, KEYS)
        offsets = keys[:, None] * DIM + tl.arange(0, DIM)[None, :]
        scores = tl.dot(q, tl.trans(tl.load(k_ptr + offsets)))
        if MASKED:
            scores = tl.where(keys[None, :] <= rows[:, None], scores, -1e30)
        scale: tl.constexpr = 1.44269504 / DIM**0.5
        new_top = tl.maximum(top, tl.max(scores, 1) * scale)
        weights = tl.exp2(scores * scale - new_top[:, None])
        decay = tl.exp2(top - new_top)
        total = total * decay + tl.sum(weights, 1)
        out = tl.dot(weights.to(tl.float16), tl.load(v_ptr + offsets), out * decay[:, None])
        top = new_top
    return out, top, total


TILES = [(128, 128, 8, 3), (128, 64, 8, 3), (128, 64, 4, 3), (64, 64, 4, 3)]


@triton.autotune(
    [triton.Config({"ROWS": m, "KEYS": n}, num_warps=warps, num_stages=stages) for m, n, warps, stages in TILES],
    key=["DIM"],
)
@triton.jit
def causal(out_ptr, q_ptr, k_ptr, v_ptr, LEN: tl.constexpr, DIM: tl.constexpr, ROWS: tl.constexpr, KEYS: tl.constexpr):
    # The longest rows start first.
    first, head = LEN - (tl.program_id(0) + 1) * ROWS, tl.program_id(1) * LEN * DIM
    rows = first + tl.arange(0, ROWS)
    offsets = head + rows[:, None] * DIM + tl.arange(0, DIM)[None, :]
    q = tl.load(q_ptr + offsets)
    state = tl.zeros([ROWS, DIM], tl.float32), tl.full([ROWS], -1e30, tl.float32), tl.zeros([ROWS], tl.float32)
    state = attend(state, q, k_ptr + head, v_ptr + head, rows, 0, first, DIM, KEYS, False)
    out, _, total = attend(state, q, k_ptr + head, v_ptr + head, rows, first, first + ROWS, DIM, KEYS, True)
    tl.store(out_ptr + offsets, (out / total[:, None]).to(tl.float16))


def prepare(peer, batch, heads, kv_heads, queries, keys, dim):
    # One query sees every key, so the heads of a group can be the queries of one head.
    is_decoding = queries == 1
    q_shape = (batch, kv_heads, heads // kv_heads, dim) if is_decoding else (batch, heads, queries, dim)
    kv_shape = (batch, kv_heads, keys, dim)
    q, k, v = (torch.randn(shape, device="cuda", dtype=torch.float16) for shape in (q_shape, kv_shape, kv_shape))
    out = torch.empty_like(q)

    def by_pytorch():
        return scaled_dot_product_attention(q, k, v, is_causal=not is_decoding)

    def by_triton():
        causal[lambda tile: (queries // tile["ROWS"], batch * heads)](out, q, k, v, queries, dim)
        return out

    if peer == "triton":
        torch.testing.assert_close(by_triton(), by_pytorch(), atol=1e-2, rtol=0)
    # In decoding, the peer is FlashAttention, which splits the keys.
    backend = SDPBackend.FLASH_ATTENTION if is_decoding else SDPBackend.CUDNN_ATTENTION
    return by_triton if peer == "triton" else by_pytorch, backend


for line in sys.stdin:
    first, *shape = line.split()
    if shape:
        run, backend = prepare(first, *map(int, shape))
        continue
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with sdpa_kernel(backend):
        start.record()
        for _ in range(int(first)):
            run()
        end.record()
    end.synchronize()
    print(start.elapsed_time(end) / 1e3, flush=True)
