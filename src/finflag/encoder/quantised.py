"""A BERT encoder as an 8-bit ONNX graph.

The graph is written directly from the weights, in ONNX Runtime's fused operators, so it does not depend
on how a version of torch traces a version of transformers.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from finflag.encoder.views import layers_of_views

# Without VNNI a CPU adds pairs of byte products in 16 bits. Weights of 7 bits cannot overflow that sum,
# so every CPU computes the same integers.
WEIGHT_LIMIT = 63


class _Graph:
    def __init__(self, weights: Mapping[str, np.ndarray], epsilon: float) -> None:
        self.weights = weights
        self.epsilon = epsilon
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        domain, _, operator = operator.rpartition(".")
        self.nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def affine(self, *names: str) -> tuple[str, str, str]:
        """The named linear layers side by side: 8-bit weights, a scale for each column, and the bias."""
        weight = np.concatenate([self.weights[f"{name}.weight"] for name in names]).T
        bias = np.concatenate([self.weights[f"{name}.bias"] for name in names])
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / WEIGHT_LIMIT
        integers = np.rint(weight / scale).astype(np.int8)
        return self.constant(integers), self.constant(scale), self.constant(bias)

    def linear(self, value: str, name: str) -> str:
        weight, scale, bias = self.affine(name)
        return self.apply("com.microsoft.DynamicQuantizeMatMul", value, weight, scale, "", bias)

    def attend(self, value: str, name: str, heads: int) -> str:
        weight, scale, bias = self.affine(f"{name}.query", f"{name}.key", f"{name}.value")
        integers, step, zero = outputs = [f"{value}.{part}" for part in ("integers", "step", "zero")]
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [value], outputs))
        inputs = integers, weight, bias, step, scale, "", zero
        return self.apply("com.microsoft.QAttention", *inputs, num_heads=heads)

    def add_and_normalise(self, value: str, skip: str, name: str) -> str:
        gain, bias = (self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        total = self.apply("Sum", value, skip)  # "Add" would be fused into a slower operator.
        return self.apply("LayerNormalization", total, gain, bias, epsilon=self.epsilon)


def quantise_bert(weights: Mapping[str, np.ndarray], *, layers: int, heads: int, epsilon: float) -> bytes:
    """A model from ``pieces`` and ``positions``, both [1, length], to [1, length, width] for each view."""
    graph = _Graph(weights, epsilon)
    table = {
        kind: weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
    }
    words = graph.apply("Gather", graph.constant(table["word"]), "pieces")
    places = graph.apply("Gather", graph.constant(table["position"] + table["token_type"][0]), "positions")
    states = [graph.add_and_normalise(words, places, "embeddings")]
    for layer in range(layers):
        name = f"encoder.layer.{layer}"
        value = graph.attend(states[-1], f"{name}.attention.self", heads)
        value = graph.linear(value, f"{name}.attention.output.dense")
        attended = graph.add_and_normalise(value, states[-1], f"{name}.attention.output")
        value = graph.apply("com.microsoft.Gelu", graph.linear(attended, f"{name}.intermediate.dense"))
        value = graph.linear(value, f"{name}.output.dense")
        states.append(graph.add_and_normalise(value, attended, f"{name}.output"))
    views = [graph.apply("Sum", *view) for view in layers_of_views(states)]
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, [1, "n"]) for n in ("pieces", "positions")]
    outputs = [helper.make_tensor_value_info(view, TensorProto.FLOAT, None) for view in views]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return model.SerializeToString()
