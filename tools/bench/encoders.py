"""A model's encoder in onnxruntime and PyTorch, each in the fastest forms that we know.

The peers have the scaling folded into their first layer, and neither check values nor fill gaps.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

Array: TypeAlias = NDArray[Any]
Layers = list[tuple[Array, Array]]
BATCHES = (256, 1024, 4096)


def read_encoder(run: Path) -> Layers:
    """Of a model with logistic hidden units and a linear code."""
    tensors = load_file(run / "model.safetensors")
    depth = sum(name.startswith("layers.") for name in tensors) // 4
    (weight, bias), *rest = (
        (tensors[f"layers.{i}.weight"], tensors[f"layers.{i}.bias"]) for i in range(depth)
    )
    weight = weight * tensors["input.scale"]
    return [(weight.astype(np.float32), (bias - weight @ tensors["input.offset"]).astype(np.float32)), *rest]


def onnx_session(layers: Layers, element: int, threads: int = 0) -> onnxruntime.InferenceSession:
    """With 0 threads, it chooses."""
    nodes, constants = [helper.make_node("Cast", ["rows"], ["in0"], to=TensorProto.FLOAT)], []
    for i, (weight, bias) in enumerate(layers):
        sums = "codes" if i + 1 == len(layers) else f"sums{i}"
        constants += [numpy_helper.from_array(weight, f"w{i}"), numpy_helper.from_array(bias, f"b{i}")]
        nodes.append(helper.make_node("Gemm", [f"in{i}", f"w{i}", f"b{i}"], [sums], transB=1))
        if sums != "codes":
            nodes.append(helper.make_node("Sigmoid", [sums], [f"in{i + 1}"]))
    rows = helper.make_tensor_value_info("rows", element, [None, layers[0][0].shape[1]])
    codes = helper.make_tensor_value_info("codes", TensorProto.FLOAT, [None, len(layers[-1][1])])
    graph = helper.make_graph(nodes, "encoder", [rows], [codes], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def onnx_on_one_row(layers: Layers, row: Array, codes: Array) -> Iterator[Callable[[], object]]:
    """Calls that write the row's code to `codes`, or return it."""
    for threads in 1, 0:
        session = onnx_session(layers, TensorProto.FLOAT, threads)
        binding = session.io_binding()
        binding.bind_cpu_input("rows", row)
        binding.bind_output("codes", "cpu", 0, np.float32, codes.shape, codes.ctypes.data)
        yield partial(session.run_with_iobinding, binding)
        yield partial(session.run, ["codes"], {"rows": row})


def in_batches(encode: Callable[[Array], Array], batch: int, rows: Array) -> Array:
    return np.concatenate([encode(rows[first : first + batch]) for first in range(0, len(rows), batch)])


def onnx_on_bytes(layers: Layers) -> Iterator[Callable[[Array], Array]]:
    session = onnx_session(layers, TensorProto.UINT8)
    for batch in BATCHES:
        yield partial(in_batches, lambda rows: session.run(["codes"], {"rows": rows})[0], batch)


def torch_on_bytes(layers: Layers) -> Iterator[Callable[[Array], Array]]:
    """With MKL; and with oneDNN, whose weights are packed beforehand and whose activation is fused."""
    import torch

    plain = [(torch.from_numpy(weight), torch.from_numpy(bias)) for weight, bias in layers]

    def encode(packed: list[torch.Tensor] | None, rows: Array) -> Array:
        with torch.inference_mode():
            signal = torch.from_numpy(rows).float()
            for i, (weight, bias) in enumerate(plain):
                hidden = i + 1 < len(plain)
                if packed:
                    activation = "sigmoid" if hidden else "none"
                    signal = torch.ops.mkldnn._linear_pointwise(signal, packed[i], bias, activation, [], "")
                else:
                    signal = torch.nn.functional.linear(signal, weight, bias)
                    signal = signal.sigmoid_() if hidden else signal
            return np.asarray(signal)

    for onednn, batch in product((True, False), BATCHES):
        packed = (
            [torch.ops.mkldnn._reorder_linear_weight(weight, batch) for weight, _ in plain]
            if onednn
            else None
        )
        yield partial(in_batches, partial(encode, packed), batch)
