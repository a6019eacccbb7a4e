"""What the MDETR and UNINEXT references share. Boxes are cx, cy, w, h in 0-1."""

import math

import torch
import torch.nn.functional as F
from torch import nn
from torchvision.models.resnet import BasicBlock, Bottleneck
from torchvision.ops import FrozenBatchNorm2d, box_convert, box_iou, generalized_box_iou


class Backbone(nn.Module):
    """Torchvision's ResNet at any depths and widths, giving every stage."""

    def __init__(self, config: dict):
        super().__init__()
        block = Bottleneck if config["layer_type"] == "bottleneck" else BasicBlock
        width = config["embedding_size"]
        self.conv1 = nn.Conv2d(3, width, 7, 2, 3, bias=False)
        self.bn1 = FrozenBatchNorm2d(width)
        self.stages = len(config["depths"])
        for stage, (depth, out) in enumerate(zip(config["depths"], config["hidden_sizes"])):
            blocks = []
            for index in range(depth):
                stride = 2 if stage > 0 and index == 0 else 1
                shortcut = None
                if stride > 1 or width != out:
                    shortcut = nn.Sequential(nn.Conv2d(width, out, 1, stride, bias=False), FrozenBatchNorm2d(out))
                blocks.append(block(width, out // block.expansion, stride, shortcut, norm_layer=FrozenBatchNorm2d))
                width = out
            self.add_module(f"layer{stage + 1}", nn.Sequential(*blocks))

    def forward(self, pixels):
        x = F.max_pool2d(F.relu(self.bn1(self.conv1(pixels))), 3, 2, 1)
        maps = []
        for stage in range(self.stages):
            x = getattr(self, f"layer{stage + 1}")(x)
            maps.append(x)
        return maps


class Mlp(nn.Module):
    def __init__(self, *sizes: int):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in zip(sizes, sizes[1:]))

    def forward(self, x):
        for layer in self.layers[:-1]:
            x = F.relu(layer(x))
        return self.layers[-1](x)


class Resizer(nn.Module):
    def __init__(self, text_width: int, width: int):
        super().__init__()
        self.fc = nn.Linear(text_width, width)
        self.layer_norm = nn.LayerNorm(width, eps=1e-12)

    def forward(self, x):
        return self.layer_norm(self.fc(x))


def padding_at(padding, feature_map):
    return F.interpolate(padding[None].float(), size=feature_map.shape[-2:]).bool()[0]


def sines(values, channels: int):
    """[...] in 0-1 -> [..., channels]"""
    index = torch.arange(channels)
    angles = 2 * math.pi * values[..., None] / 10000 ** (2 * (index // 2) / channels)
    return torch.where(index % 2 == 0, angles.sin(), angles.cos())


def sine_positions(padding, width: int, offset: float = 0):
    """[B, h, w] -> [B, h·w, width]"""
    y, x = ((~padding).cumsum(axis).to(torch.get_default_dtype()) for axis in (1, 2))
    axes = [(y - offset) / (y[:, -1:, :] + 1e-6), (x - offset) / (x[:, :, -1:] + 1e-6)]
    return torch.cat([sines(axis, width // 2) for axis in axes], -1).flatten(1, 2)


def corners(boxes):
    return box_convert(boxes, "cxcywh", "xyxy")


def pairwise_iou(a, b):
    return box_iou(corners(a), corners(b))


def pairwise_giou(a, b):
    return generalized_box_iou(corners(a), corners(b))


def box_losses(predicted, gold):
    """The sums of L1 and of 1 - GIoU over matched pairs."""
    return (predicted - gold).abs().sum(), (1 - pairwise_giou(predicted, gold).diag()).sum()
