"""Exports a ResNet-18 with random weights from PyTorch, with an input and PyTorch's answer.

Needs torch and torch-mlir. Writes resnet18.mlir, image.npy and answer.npy.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch_mlir import fx


def conv_norm(inputs: int, outputs: int, window: int, stride: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, window, stride, padding=window // 2, bias=False)
    nn.init.kaiming_normal_(conv.weight, mode="fan_out")
    norm = nn.BatchNorm2d(outputs)
    # As after training; the initial statistics would make the norm an identity.
    nn.init.normal_(norm.running_mean, std=0.2)
    nn.init.uniform_(norm.running_var, 1, 2)
    nn.init.normal_(norm.bias, std=0.2)
    return nn.Sequential(conv, norm)


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.body = nn.Sequential(
            conv_norm(inputs, outputs, 3, stride), nn.ReLU(), conv_norm(outputs, outputs, 3, 1)
        )
        self.shortcut = nn.Identity() if stride == 1 else conv_norm(inputs, outputs, 1, stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.body(x) + self.shortcut(x))


def resnet18() -> nn.Module:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    return nn.Sequential(
        conv_norm(3, 64, 7, 2),
        nn.ReLU(),
        nn.MaxPool2d(3, stride=2, padding=1),
        *map(Block, widths, widths[1:]),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(512, 1000),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dialect", choices=["linalg-on-tensors", "tosa"])
    parser.add_argument("--side", type=int, default=224, help="height and width of the image")
    parser.set_defaults(dialect="linalg-on-tensors")
    args = parser.parse_args()

    torch.manual_seed(0)
    model, image = resnet18().eval(), torch.randn(1, 3, args.side, args.side)
    module = fx.export_and_import(model, image, output_type=args.dialect, func_name="forward")
    args.folder.mkdir(parents=True, exist_ok=True)
    (args.folder / "resnet18.mlir").write_text(str(module))
    np.save(args.folder / "image.npy", image.numpy())
    np.save(args.folder / "answer.npy", model(image).detach().numpy())


if __name__ == "__main__":
    main()
