import numpy as np
import onnx
import onnxruntime

from molxlate.nn.onnx_export import with_quantised_products

_TWO_LAYERS = """
    <ir_version: 9, opset_import: ["": 18]>
    layers (float[N, 64] x) => (float[N, 3] y) {
        [wide] hidden = Gemm(x, large, bias)
        [thin] y = MatMul(hidden, small)
    }
"""


def test_only_large_products_go_to_eight_bits_and_suit_inputs_of_any_size(tmp_path):
    rng, model = np.random.default_rng(0), onnx.parser.parse_model(_TWO_LAYERS)
    shapes = {"large": (64, 64), "bias": (64,), "small": (64, 3)}
    weights = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights.values(), weights))

    rounded = with_quantised_products(model, tmp_path)
    arrays = list(map(onnx.numpy_helper.to_array, rounded.graph.initializer))
    assert {a.shape: a.dtype for a in arrays if a.ndim == 2} == {(64, 64): "i1", (64, 3): "f4"}
    session = onnxruntime.InferenceSession(rounded.SerializeToString())
    for size in (1, 1000):
        x = size * rng.standard_normal((5, 64), np.float32)
        exact = (x @ weights["large"] + weights["bias"]) @ weights["small"]
        assert abs(session.run(None, {"x": x})[0] - exact).mean() < 0.03 * exact.std()
