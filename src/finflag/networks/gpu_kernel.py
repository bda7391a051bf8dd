"""GATv2's attention on a CUDA GPU, fused in Triton.

A *pair* is a node and a head. A program has ``SLOTS`` slots, and each slot walks the edges of one pair. A
document node has hundreds of edges, so each of its pairs gets a whole program, whose slots deal them out.
Nothing is added atomically, so a run can be repeated exactly.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from finflag.graphs.document_graph import PlacedGraph
from finflag.networks import cpu_kernel

_SLOPE = tl.constexpr(float(cpu_kernel.SLOPE))
_NUMBERS_A_PROGRAM = 1024
_WARPS = 4

# Triton reads annotations as its own types, and a pointer or a block has none.
# mypy: allow-untyped-defs, allow-incomplete-defs


@triton.jit
def _walk(starts, nodes, documents, HEADS: tl.constexpr, SLOTS: tl.constexpr):
    """Each slot's pair and its range of edges, and how many turns the longest walk takes."""
    program, slot = tl.program_id(0), tl.arange(0, SLOTS)[:, None]
    shared = program < documents * HEADS
    pair = tl.where(shared, program, documents * HEADS + (program - documents * HEADS) * SLOTS + slot)
    live = pair < nodes * HEADS
    first = tl.load(starts + pair // HEADS, live, 0) + tl.where(shared, slot, 0)
    last = tl.load(starts + pair // HEADS + 1, live, 0)
    step = tl.where(shared, SLOTS, 1)
    return shared, pair, live, first, last, step, tl.cdiv(tl.max(last - first), step)


@triton.jit
def _read(array, pair, live, WIDTH: tl.constexpr, COLUMNS: tl.constexpr):
    column = tl.arange(0, COLUMNS)[None, :]
    return tl.load(array + pair.to(tl.int64) * WIDTH + column, live & (column < WIDTH), 0).to(tl.float32)


@triton.jit
def _write(array, pair, live, values, WIDTH: tl.constexpr, COLUMNS: tl.constexpr):
    column = tl.arange(0, COLUMNS)[None, :]
    tl.store(array + pair.to(tl.int64) * WIDTH + column, values, live & (column < WIDTH))


@triton.jit
def _total(values, shared):
    """Over the slots of one pair."""
    if shared:
        values = tl.zeros_like(values) + tl.sum(values, 0, keep_dims=True)
    return values


@triton.jit
def _slope(values):
    return tl.where(values > 0, 1.0, _SLOPE)


@triton.jit
def _score(sent, own, towards):
    return tl.sum(towards * (sent + own) * _slope(sent + own), 1, keep_dims=True)


@triton.jit(do_not_specialize=["nodes", "documents"])
def _attend(
    source, target, attention, bias, mask, output, normalisers, starts, sources, nodes, documents,
    HEADS: tl.constexpr, WIDTH: tl.constexpr, SLOTS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """The softmax is taken on the way, by rescaling the sums whenever a higher score turns up."""
    shared, pair, live, edge, last, step, turns = _walk(starts, nodes, documents, HEADS, SLOTS)
    head = pair % HEADS
    own, towards = _read(target, pair, live, WIDTH, COLUMNS), _read(attention, head, live, WIDTH, COLUMNS)
    highest, total = tl.full((SLOTS, 1), -1e30, tl.float32), tl.zeros((SLOTS, 1), tl.float32)
    sums = tl.zeros((SLOTS, COLUMNS), tl.float32)
    for _ in range(turns):
        real = edge < last
        sent = _read(source, tl.load(sources + edge, real, 0) * HEADS + head, real, WIDTH, COLUMNS)
        score = _score(sent, own, towards)
        higher = tl.where(real, tl.maximum(highest, score), highest)
        fading, raised = tl.exp(highest - higher), tl.where(real, tl.exp(score - higher), 0.0)
        highest, total = higher, total * fading + raised
        sums = sums * fading + raised * tl.load(mask + edge, real, 0) * sent
        edge += step
    higher = tl.where(shared, tl.max(highest), highest)
    fading = tl.exp(highest - higher)
    total = _total(total * fading, shared)
    sums = _total(sums * fading, shared) / total + _read(bias, head, live, WIDTH, COLUMNS)
    _write(output, pair, live, sums, WIDTH, COLUMNS)
    tl.store(normalisers + pair, higher + tl.log(total), live)


@triton.jit
def _weigh(sent, own, towards, d_own, normaliser, real):
    """An edge's weight, computed again, and the gradient of its mask."""
    weight = tl.where(real, tl.exp(_score(sent, own, towards) - normaliser), 0.0)
    return weight, weight * tl.sum(d_own * sent, 1, keep_dims=True)


@triton.jit(do_not_specialize=["nodes", "documents"])
def _back_to_targets(
    source, target, attention, mask, normalisers, d_output, expectations, d_target, d_attention, d_masks,
    starts, sources, nodes, documents,
    HEADS: tl.constexpr, WIDTH: tl.constexpr, SLOTS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """``d_attention`` has a row a node. ``d_masks`` is [edges, heads], or None."""
    shared, pair, live, first, last, step, turns = _walk(starts, nodes, documents, HEADS, SLOTS)
    head = pair % HEADS
    own, towards = _read(target, pair, live, WIDTH, COLUMNS), _read(attention, head, live, WIDTH, COLUMNS)
    d_own, normaliser = _read(d_output, pair, live, WIDTH, COLUMNS), tl.load(normalisers + pair, live, 0)
    expected = tl.zeros((SLOTS, 1), tl.float32)
    d_bent, d_towards = tl.zeros((SLOTS, COLUMNS), tl.float32), tl.zeros((SLOTS, COLUMNS), tl.float32)
    for lap in tl.static_range(2):  # The second needs the first's sum.
        for turn in range(turns):
            edge = first + turn * step
            real = edge < last
            sent = _read(source, tl.load(sources + edge, real, 0) * HEADS + head, real, WIDTH, COLUMNS)
            weight, d_mask = _weigh(sent, own, towards, d_own, normaliser, real)
            kept = tl.load(mask + edge, real, 0)
            if lap == 0:
                expected += kept * d_mask
                if d_masks is not None:
                    tl.store(d_masks + edge * HEADS + head, d_mask, real)
            else:
                d_value = (kept * d_mask - weight * expected) * _slope(sent + own)
                d_bent, d_towards = d_bent + d_value, d_towards + d_value * (sent + own)
        if lap == 0:
            expected = _total(expected, shared)
    tl.store(expectations + pair, expected, live)
    _write(d_target, pair, live, _total(d_bent, shared) * towards, WIDTH, COLUMNS)
    _write(d_attention, pair, live, _total(d_towards, shared), WIDTH, COLUMNS)


@triton.jit(do_not_specialize=["targets", "nodes", "documents"])
def _back_to_sources(
    source, target, attention, mask, normalisers, d_output, expectations, d_source, opposites, targets,
    starts, sources, nodes, documents,
    HEADS: tl.constexpr, WIDTH: tl.constexpr, SLOTS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Every edge has an opposite, so the nodes that a node sends to are those that it receives from."""
    shared, pair, live, edge, last, step, turns = _walk(starts, nodes, documents, HEADS, SLOTS)
    head = pair % HEADS
    sent, towards = _read(source, pair, live, WIDTH, COLUMNS), _read(attention, head, live, WIDTH, COLUMNS)
    sums = tl.zeros((SLOTS, COLUMNS), tl.float32)
    for _ in range(turns):
        receiver = tl.load(sources + edge, edge < last, targets)
        real, theirs = receiver < targets, receiver * HEADS + head
        kept = tl.load(mask + tl.load(opposites + edge, edge < last, 0), real, 0)
        own, d_own = (
            _read(target, theirs, real, WIDTH, COLUMNS),
            _read(d_output, theirs, real, WIDTH, COLUMNS),
        )
        weight, d_mask = _weigh(sent, own, towards, d_own, tl.load(normalisers + theirs, real, 0), real)
        d_score = kept * d_mask - weight * tl.load(expectations + theirs, real, 0)
        sums += d_score * _slope(sent + own) * towards + weight * kept * d_own
        edge += step
    _write(d_source, pair, live, _total(sums, shared), WIDTH, COLUMNS)


def _launch(kernel: Any, graph: PlacedGraph, nodes: int, shape: torch.Size, *arguments: Any) -> None:
    heads, width = shape
    columns = 1 << (width - 1).bit_length()
    slots = min(max(_NUMBERS_A_PROGRAM // columns, 2), 64)
    programs = graph.documents * heads - (graph.documents - nodes) * heads // slots
    with torch.cuda.device_of(graph.starts):
        kernel[(programs,)](
            *arguments, graph.starts, graph.sources, nodes, graph.documents, heads, width, slots, columns,
            num_warps=_WARPS,
        )  # fmt: skip


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, graph: PlacedGraph, *tensors: Tensor) -> Tensor:
        source, target, attention, _, mask = tensors
        output, normalisers = torch.empty_like(target), mask.new_empty(len(target), len(attention))
        _launch(_attend, graph, len(target), attention.shape, *tensors, output, normalisers)
        context.graph = graph
        context.save_for_backward(source, target, attention, mask, normalisers)
        return output

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        saved, graph, d_output = context.saved_tensors, context.graph, d_output.contiguous()
        source, target, attention, mask, normalisers = saved
        nodes, shape = len(target), attention.shape
        *_, wants_attention, wants_bias, wants_mask = context.needs_input_grad
        d_source, d_target = torch.empty_like(source), torch.empty_like(target)
        d_attention = attention.new_empty(nodes, *shape)
        d_masks = mask.new_zeros(len(mask), len(attention)) if wants_mask else None
        known = *saved, d_output, torch.empty_like(normalisers)
        _launch(_back_to_targets, graph, nodes, shape, *known, d_target, d_attention, d_masks)
        _launch(_back_to_sources, graph, len(source), shape, *known, d_source, graph.opposites, nodes)
        return (
            None,
            d_source,
            d_target,
            d_attention.sum(0) if wants_attention else None,
            d_output.sum(0, dtype=attention.dtype) if wants_bias else None,
            None if d_masks is None else d_masks.sum(1),
        )


def attend(
    graph: PlacedGraph, source: Tensor, target: Tensor, attention: Tensor, bias: Tensor, mask: Tensor
) -> Tensor:
    """The layer's output for the first ``len(target)`` nodes. Each node has its own row of ``source``."""
    return _Attention.apply(graph, source, target, attention, bias, mask)
