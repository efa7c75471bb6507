"""Converts a Transformers checkpoint to OpenVINO, as FOLDER/model.xml. NNCF quantises it for int8.

The quantiser sees one random batch, which is enough to time the result.
"""

import argparse
from pathlib import Path

import openvino
import torch
import transformers


class VisualTower(torch.nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.tower = transformers.AutoModel.from_pretrained(name).eval()
        self.size = min(224, getattr(self.tower.config, "image_size", 224))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        output = self.tower(pixel_values=pixels)
        is_resnet = self.tower.config.model_type == "resnet"
        return output.pooler_output if is_resnet else output.last_hidden_state[:, 0]


class TextTower(torch.nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.tower = transformers.AutoModel.from_pretrained(name).eval()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        tokens = self.tower(input_ids=ids, attention_mask=mask).last_hidden_state
        return (tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["visual", "text"])
    parser.add_argument("tower")
    parser.add_argument("precision", choices=["bf16", "int8"])
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()

    if options.kind == "visual":
        tower = VisualTower(options.tower)
        example = [torch.randn(1, 3, tower.size, tower.size)]
        shapes = [[-1, 3, tower.size, tower.size]]
    else:
        tower = TextTower(options.tower)
        example = [torch.randint(1000, (2, 12)), torch.ones(2, 12, dtype=torch.long).tril(10)]
        shapes = [[-1, -1], [-1, -1]]
        transformers.AutoTokenizer.from_pretrained(options.tower).save_pretrained(options.folder)
    model = openvino.convert_model(tower.eval(), example_input=tuple(example), input=shapes)
    if options.precision == "int8":
        import nncf

        model = nncf.quantize(
            model,
            nncf.Dataset([[tensor.numpy() for tensor in example]]),
            model_type=nncf.ModelType.TRANSFORMER,
            subset_size=1,
            advanced_parameters=nncf.AdvancedQuantizationParameters(disable_bias_correction=True),
        )
    openvino.save_model(model, options.folder / "model.xml")


if __name__ == "__main__":
    main()
