"""Running a model that convert.py wrote."""

import os
import threading
from pathlib import Path

import numpy as np
import openvino

STREAMS = len(os.sched_getaffinity(0))


class OpenVinoModel:
    """Each calling thread gets a core, and keeps its request. A lone caller gets all cores."""

    def __init__(self, folder: Path, streams: int = STREAMS) -> None:
        core = openvino.Core()
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        settings = {"INFERENCE_PRECISION_HINT": "bf16" if has_bf16 else "f32", "NUM_STREAMS": streams}
        self.compiled = core.compile_model(folder / "model.xml", "CPU", settings)
        self.own = threading.local()

    def frame_side(self) -> int:
        return self.compiled.input().partial_shape[2].get_length()

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        if not hasattr(self.own, "request"):
            self.own.request = self.compiled.create_infer_request()
        return self.own.request.infer(inputs, share_inputs=True)[0]
