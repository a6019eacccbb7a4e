"""Writes what torchvision, Pillow and transformers give for the runtime's detection operations."""

import numpy as np
import torch
from common import ROOT, rounded, write_json
from PIL import Image
from torchvision import ops
from torchvision.models.detection._utils import BoxCoder
from torchvision.models.detection.anchor_utils import AnchorGenerator
from transformers.models.deformable_detr.modeling_deformable_detr import MultiScaleDeformableAttention

torch.manual_seed(0)


def floats(*shape: int, spread: float = 1, centre: float = 0) -> torch.Tensor:
    """With three decimals, which keeps the file small."""
    return ((2 * torch.rand(shape) - 1) * spread + centre).round(decimals=3)


def array(tensor: torch.Tensor) -> dict:
    return {"shape": list(tensor.shape), "data": rounded(tensor.detach())}


def boxes_within(count: int, side: int) -> torch.Tensor:
    centres = floats(count, 2, spread=side / 2, centre=side / 2)
    reach = side / 2 * 0.05 ** torch.rand(count, 1) * floats(count, 2, spread=0.3, centre=1)
    return torch.cat([centres - reach, centres + reach], 1).round(decimals=2)


def channels_first(x: torch.Tensor) -> torch.Tensor:
    return x.permute(0, 3, 1, 2)


def channels_last(x: torch.Tensor) -> torch.Tensor:
    return x.permute(0, 2, 3, 1)


def differentiated(function, inputs: list[torch.Tensor], **more) -> dict:
    """The result, and the inputs' gradients for a random gradient of it."""
    inputs = [x.requires_grad_() for x in inputs]
    out = function(*inputs)
    grad_out = floats(*out.shape)
    gradients = torch.autograd.grad(out, inputs, grad_out)
    arrays = {"inputs": [array(x) for x in inputs], "gradients": [array(x) for x in gradients]}
    return {**arrays, "out": array(out), "gradOut": array(grad_out), **more}


def roi_align_case(aligned: bool, ratio: int) -> dict:
    # No width, no area, far larger than the map, over its edge, and outside it.
    hard = torch.tensor([[9, 5, 9, 21], [7, 7, 7, 7], [-301, -203, 410, 333], [25, 17, 47, 39], [-50, -40, -20, -9.0]])
    corners = torch.cat([boxes_within(7, 32), hard])
    boxes = torch.cat([torch.arange(len(corners))[:, None] % 2, corners], 1)
    return differentiated(
        lambda x: channels_last(ops.roi_align(channels_first(x), boxes, (3, 2), 0.25, ratio, aligned)),
        [floats(2, 7, 9, 3)],
        boxes=array(boxes),
        options={"outputSize": [3, 2], "spatialScale": 0.25, "samplingRatio": ratio, "aligned": aligned},
    )


def pyramid_case() -> dict:
    pooler = ops.MultiScaleRoIAlign(["0", "1", "2"], 2, 2, canonical_scale=32)
    on_the_limits = torch.tensor([[3, 5, 19, 21], [8, 4, 40, 36], [8, 4, 39.9, 36]])
    boxes = torch.cat([boxes_within(21, 64), on_the_limits]).view(2, 12, 4)

    def pool(*maps: torch.Tensor) -> torch.Tensor:
        named = {str(level): channels_first(x) for level, x in enumerate(maps)}
        return channels_last(pooler(named, list(boxes), [(64, 64)] * 2))

    options = {"outputSize": 2, "spatialScale": [1 / 4, 1 / 8, 1 / 16], "samplingRatio": 2, "canonicalSize": 32}
    return differentiated(pool, [floats(2, side, side, 1) for side in (16, 8, 4)], boxes=array(boxes), options=options)


def nms_case() -> dict:
    boxes, scores, groups = boxes_within(400, 100), torch.randperm(400) / 400, torch.randint(3, (400,))
    kept = [
        {
            "iouThreshold": threshold,
            "alone": ops.nms(boxes, scores, threshold).tolist(),
            "grouped": ops.batched_nms(boxes, scores, groups, threshold).tolist(),
        }
        for threshold in (0, 0.3, 0.7)
    ]
    return {"boxes": array(boxes), "scores": array(scores), "groups": groups.tolist(), "kept": kept}


def decode_case() -> dict:
    generator = AnchorGenerator(((32,),), ((0.5, 1, 2),))
    (anchors,) = generator.grid_anchors([[3, 5]], [[torch.tensor(16)] * 2])
    deltas = floats(len(anchors), 8, spread=25)
    out = BoxCoder((10, 10, 5, 5)).decode_single(deltas, anchors)
    grid = {"width": 5, "stride": 16, "cells": generator.cell_anchors[0].tolist()}
    return {"grid": grid, "anchors": array(anchors), "deltas": array(deltas), "out": array(out)}


def resize_cases() -> dict:
    noise = np.random.default_rng(0).integers(0, 256, (23, 37, 4), dtype=np.uint8)
    stripes = np.broadcast_to((np.arange(64, dtype=np.uint8) % 2 * 255)[None, :, None], (2, 64, 4))
    pictures = {"noise": noise, "stripes": np.ascontiguousarray(stripes)}

    def case(picture: str, filter: str, height: int, width: int) -> dict:
        image = Image.fromarray(pictures[picture]).convert("RGB").resize((width, height), Image.Resampling[filter.upper()])
        return {"picture": picture, "options": {"size": [height, width], "filter": filter}, "rgb": list(image.tobytes())}

    sizes = [("noise", 9, 14), ("noise", 31, 41), ("noise", 23, 5), ("noise", 1, 1), ("stripes", 2, 17)]
    cases = [case(picture, filter, *size) for filter in ("bilinear", "bicubic", "lanczos") for picture, *size in sizes]
    window = Image.fromarray(noise).convert("RGB").crop((5, 2, 35, 21)).resize((13, 25), Image.Resampling.BICUBIC)
    options = {
        "source": {"left": 5, "top": 2, "width": 30, "height": 19},
        "size": [25, 13],
        "filter": "bicubic",
        "crop": {"left": 1, "top": 8, "width": 9, "height": 11},
        "flip": True,
    }
    mirrored = window.crop((1, 8, 10, 19)).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    cases.append({"picture": "noise", "options": options, "rgb": list(mirrored.tobytes())})
    return {
        "pictures": {name: {"shape": x.shape[:2], "rgba": x.flatten().tolist()} for name, x in pictures.items()},
        "cases": cases,
    }


def deformable_case() -> dict:
    shapes = [(4, 6), (2, 3), (1, 2)]
    starts = torch.tensor([0, 24, 30])

    def attend(value: torch.Tensor, locations: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        return MultiScaleDeformableAttention()(value, torch.tensor(shapes), shapes, starts, locations, weights, 64)

    # Off the pixels' centres, where the gradient jumps.
    locations = floats(2, 5, 2, 3, 2, 2, spread=0.7, centre=0.5) + 0.0003
    return differentiated(attend, [floats(2, 32, 2, 3), locations, floats(2, 5, 2, 3, 2)], shapes=shapes)


def grid_sample_case(align_corners: bool) -> dict:
    return differentiated(
        lambda x, grid: channels_last(torch.nn.functional.grid_sample(channels_first(x), grid, align_corners=align_corners)),
        [floats(2, 4, 5, 3), floats(2, 3, 4, 2, spread=1.4) + 0.0003],
        options={"alignCorners": align_corners},
    )


write_json(
    ROOT / "packages/runtime/test/fixtures/detection.json",
    {
        "roiAlign": [roi_align_case(aligned, ratio) for aligned in (False, True) for ratio in (0, 2)] + [pyramid_case()],
        "nms": nms_case(),
        "decodeBoxes": decode_case(),
        "resize": resize_cases(),
        "deformableAttention": deformable_case(),
        "gridSample": [grid_sample_case(False), grid_sample_case(True)],
    },
)
