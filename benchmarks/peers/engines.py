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
        settings = {"INFERENCE_PRECISION_HINT": "bf16", "NUM_STREAMS": streams}
        self.compiled = openvino.Core().compile_model(folder / "model.xml", "CPU", settings)
        self.own = threading.local()

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        if not hasattr(self.own, "request"):
            self.own.request = self.compiled.create_infer_request()
        return self.own.request.infer(inputs, share_inputs=True)[0]
