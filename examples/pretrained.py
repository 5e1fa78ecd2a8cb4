"""Fetches a model from Hugging Face and saves it as ONNX, for classify.py and detect.py."""

from pathlib import Path
from typing import Any

import torch
import transformers

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


def export(kind: Any, name: str, file: str, side: int, outputs: list[str]) -> dict[int, str]:
    """Makes the file unless it exists, and returns the names of the model's classes."""
    if not Path(file).exists():
        model = kind.from_pretrained(name, attn_implementation="eager").eval()
        forward = model.forward
        model.forward = lambda images: tuple(forward(images)[output] for output in outputs)
        torch.onnx.export(
            model,
            (torch.zeros(2, 3, side, side),),
            file,
            input_names=["images"],
            output_names=outputs,
            dynamic_axes={port: {0: "batch"} for port in ["images", *outputs]},
            dynamo=False,
        )
    return dict(transformers.AutoConfig.from_pretrained(name).id2label)
