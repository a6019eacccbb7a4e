"""A tiny Faster R-CNN run by torchvision in float64, switched to Detectron2's conventions and saved under its names."""

import pickle
import re
from functools import partial

import torch
import torch.nn.functional as F
from common import FIXTURES, rounded, write_json
from torch import nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.resnet import Bottleneck
from torchvision.ops import FrozenBatchNorm2d, MultiScaleRoIAlign, poolers, roi_align

CONFIG = {
    "model_type": "faster-rcnn",
    "id2label": {0: "red_hat", 1: "blue_hat", 2: "red_shoes"},
    "stem_width": 8,
    "depths": [1, 1, 2, 1],
    "widths": [16, 32, 32, 48],
    "pyramid_channels": 8,
    "anchor_sizes": [8, 16, 32, 64, 128],
    "proposals_per_level": 30,
    "proposals": 40,
    "training_proposals_per_level": 30,
    "training_proposals": 40,
    "anchor_samples": 32,
    "region_samples": 16,
    "pooler_resolution": 3,
    "canonical_size": 48,
    "head_width": 16,
    "score_threshold": 0.25,
    "detection_iou": 0.5,
    "detections": 100,
}
HEIGHT, WIDTH = 128, 192
IMAGES = [
    {"height": 120, "width": 180, "objects": [([21, 30, 52, 65], 0), ([100, 9, 171, 70], 2), ([60, 81, 69, 104], 1)]},
    {"height": 128, "width": 150, "objects": [([12, 20, 99, 110], 1)]},
]
# One for each level, then an empty one and one over the edge.
BOXES = [[5, 6, 20, 19], [40, 50, 75, 76], [90, 20, 150, 90], [3, 4, 170, 115], [30, 30, 30, 50], [160, 100, 220, 150]]
NAMES = [
    (r"backbone\.body\.conv1", "backbone.bottom_up.stem.conv1"),
    (r"backbone\.body\.bn1", "backbone.bottom_up.stem.conv1.norm"),
    (r"backbone\.body\.layer(\d)", lambda m: f"backbone.bottom_up.res{int(m[1]) + 1}"),
    (r"\.bn(\d)", r".conv\1.norm"),
    (r"downsample\.0", "shortcut"),
    (r"downsample\.1", "shortcut.norm"),
    (r"fpn\.inner_blocks\.(\d)\.0", lambda m: f"fpn_lateral{int(m[1]) + 2}"),
    (r"fpn\.layer_blocks\.(\d)\.0", lambda m: f"fpn_output{int(m[1]) + 2}"),
    (r"rpn\.head\.conv\.0\.0", "proposal_generator.rpn_head.conv"),
    (r"rpn\.head\.cls_logits", "proposal_generator.rpn_head.objectness_logits"),
    (r"rpn\.head\.bbox_pred", "proposal_generator.rpn_head.anchor_deltas"),
    (r"fc6", "fc1"),
    (r"fc7", "fc2"),
]

# Detectron2 aligns its pooler and uses a plain L1. Sampling takes the first candidates, which both sides can do.
poolers.roi_align = partial(roi_align, aligned=True)
F.smooth_l1_loss = lambda a, b, beta, reduction: F.l1_loss(a, b, reduction=reduction)
torch.randperm = lambda count, **_: torch.arange(count)


class UnroundedAnchors(AnchorGenerator):
    def generate_anchors(self, scales, aspect_ratios, **_):
        root = torch.tensor(aspect_ratios, dtype=torch.float64).sqrt()
        w, h = scales[0] / root, scales[0] * root
        return torch.stack([-w, -h, w, h], 1) / 2


def block(width: int, out: int, stride: int) -> Bottleneck:
    shortcut = nn.Sequential(nn.Conv2d(width, out, 1, stride, bias=False), FrozenBatchNorm2d(out))
    made = Bottleneck(width, out // 4, 1, shortcut if width != out or stride > 1 else None, norm_layer=FrozenBatchNorm2d)
    made.conv1.stride = (stride, stride)
    return made


def build() -> FasterRCNN:
    c = CONFIG
    width = c["stem_width"]
    body = nn.Sequential()
    body.conv1, body.bn1 = nn.Conv2d(3, width, 7, 2, 3, bias=False), FrozenBatchNorm2d(width)
    body.relu, body.maxpool = nn.ReLU(), nn.MaxPool2d(3, 2, 1)
    for stage, (depth, out) in enumerate(zip(c["depths"], c["widths"])):
        blocks = [block(width, out, 2 if stage else 1)] + [block(out, out, 1) for _ in range(depth - 1)]
        body.add_module(f"layer{stage + 1}", nn.Sequential(*blocks))
        width = out
    levels = {f"layer{stage + 1}": str(stage) for stage in range(4)}
    model = FasterRCNN(
        BackboneWithFPN(body, levels, c["widths"], c["pyramid_channels"]),
        rpn_anchor_generator=UnroundedAnchors([(size,) for size in c["anchor_sizes"]], [(0.5, 1, 2)] * 5),
        rpn_pre_nms_top_n_train=c["training_proposals_per_level"],
        rpn_pre_nms_top_n_test=c["proposals_per_level"],
        rpn_post_nms_top_n_train=c["training_proposals"],
        rpn_post_nms_top_n_test=c["proposals"],
        rpn_batch_size_per_image=c["anchor_samples"],
        box_roi_pool=MultiScaleRoIAlign(list("0123"), c["pooler_resolution"], 0, canonical_scale=c["canonical_size"]),
        box_head=TwoMLPHead(c["pyramid_channels"] * c["pooler_resolution"] ** 2, c["head_width"]),
        box_predictor=FastRCNNPredictor(c["head_width"], len(c["id2label"]) + 1),
        box_score_thresh=c["score_threshold"],
        box_nms_thresh=c["detection_iou"],
        box_detections_per_img=c["detections"],
        box_batch_size_per_image=c["region_samples"],
    )
    for name, tensor in model.state_dict().items():
        if tensor.dim() > 1:
            tensor.normal_(0, (0.2 if "bbox_pred" in name else 1.2) / tensor[0].numel() ** 0.5)
        elif name.endswith(("weight", "running_var")):
            tensor.uniform_(0.7, 1.3)
        else:
            tensor.normal_(0, 0.1)
    return model.double()


def as_detectron2(tensors) -> dict:
    """There the background is the last class, and has no box."""
    renamed = {}
    for name, tensor in tensors:
        for pattern, replacement in NAMES:
            name = re.sub(pattern, replacement, name)
        if "cls_score" in name:
            tensor = tensor.roll(-1, 0)
        if "box_predictor.bbox_pred" in name:
            tensor = tensor[4:]
        renamed[name] = tensor.float().contiguous()
    return renamed


def main() -> None:
    torch.manual_seed(0)
    model = build()
    index = torch.arange(len(IMAGES) * HEIGHT * WIDTH * 3, dtype=torch.float64)
    pixels = (index * index % 10007 / 5003 - 1).float().double().view(-1, HEIGHT, WIDTH, 3).permute(0, 3, 1, 2)
    sizes = [(image["height"], image["width"]) for image in IMAGES]
    heads = model.roi_heads

    model.eval()
    with torch.no_grad():
        maps = model.backbone(pixels[:1])
        features = heads.box_head(heads.box_roi_pool(maps, [torch.tensor(BOXES).double()], sizes[:1]))
        probabilities = heads.box_predictor(features)[0].softmax(1)[:, 1:]
        (found,), _ = heads(maps, model.rpn(ImageList(pixels[:1], sizes[:1]), maps)[0], sizes[:1])

    model.train()
    targets = [
        {
            "boxes": torch.tensor([box for box, _ in image["objects"]]).double(),
            "labels": torch.tensor([label + 1 for _, label in image["objects"]]),
        }
        for image in IMAGES
    ]
    maps = model.backbone(pixels)
    proposals, losses = model.rpn(ImageList(pixels, sizes), maps, targets)
    losses |= heads(maps, proposals, sizes, targets)[1]
    sum(losses.values()).backward()
    gradients = as_detectron2((name, p.grad) for name, p in model.named_parameters())

    folder = FIXTURES / "rcnn/faster-rcnn"
    write_json(folder / "config.json", CONFIG)
    unused = {"roi_heads.mask_head.predictor.bias": torch.zeros(3)}
    arrays = {name: tensor.numpy() for name, tensor in (as_detectron2(model.state_dict().items()) | unused).items()}
    (folder / "model_final.pkl").write_bytes(pickle.dumps({"model": arrays, "__author__": "Deixis"}, protocol=4))
    write_json(
        folder / "expected.json",
        {
            "shape": [len(IMAGES), HEIGHT, WIDTH, 3],
            "images": [{**i, "objects": [{"box": b, "label": k} for b, k in i["objects"]]} for i in IMAGES],
            "given": {"boxes": BOXES, "roiFeatures": rounded(features), "probabilities": rounded(probabilities)},
            "found": {
                "boxes": rounded(found["boxes"]),
                "scores": rounded(found["scores"]),
                "classes": (found["labels"] - 1).tolist(),
            },
            "losses": {
                "objectness": losses["loss_objectness"].item(),
                "anchorDeltas": losses["loss_rpn_box_reg"].item(),
                "classes": losses["loss_classifier"].item(),
                "boxDeltas": losses["loss_box_reg"].item(),
            },
            "everyFifthGradient": {name: rounded(value.flatten()[::5]) for name, value in gradients.items()},
        },
    )


main()
