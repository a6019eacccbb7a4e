"""Writes what the published image models make of a picture: `hub_vision.py [PICTURE OUT.json]`."""

import sys
from pathlib import Path

import timm
import torch
from common import HARD_TEXTS, ROOT, rounded, write_json
from PIL import Image, ImageOps
from transformers import (
    CLIPTokenizer,
    ConvNextImageProcessorPil,
    DetrForObjectDetection,
    DetrImageProcessorPil,
    OwlViTForObjectDetection,
    OwlViTImageProcessorPil,
    ResNetForImageClassification,
)

FOLDER = ROOT / "tests/parity/fixtures"
picture, out = map(Path, sys.argv[1:] or [FOLDER / "shop.jpg", FOLDER / "vision.json"])
image = ImageOps.exif_transpose(Image.open(picture)).convert("RGB")
torch.set_grad_enabled(False)


def pixel_values(Processor, name):
    return Processor.from_pretrained(name)(image, return_tensors="pt").pixel_values


def in_pixels(corners):
    """As x, y, width and height, cut to the picture."""
    boxes = torch.minimum(corners.clamp(min=0), torch.tensor(image.size * 2))
    boxes[:, 2:] -= boxes[:, :2]
    return boxes


def resnet(name):
    model = ResNetForImageClassification.from_pretrained(name)
    return rounded(model(pixel_values(ConvNextImageProcessorPil, name)).logits)


def timm_resnet(name):
    model = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return rounded(model(transform(image)[None]))


def detr(name):
    model = DetrForObjectDetection.from_pretrained(name)
    outputs = model(pixel_values(DetrImageProcessorPil, name))
    [result] = DetrImageProcessorPil().post_process_object_detection(outputs, 0, [image.size[::-1]])
    best = result["scores"].argsort(descending=True)[:10]
    return {
        "logits": rounded(outputs.logits.flatten()[::7]),
        "predBoxes": rounded(outputs.pred_boxes),
        "labels": [model.config.id2label[label] for label in result["labels"][best].tolist()],
        "scores": rounded(result["scores"][best]),
        "boxes": rounded(in_pixels(result["boxes"][best])),
    }


def owlvit(name):
    tokenizer, model = CLIPTokenizer.from_pretrained(name), OwlViTForObjectDetection.from_pretrained(name)
    queries = ["the blue jeans", "A red jacket"]
    inputs = tokenizer(queries, padding="max_length", return_tensors="pt")
    outputs = model(pixel_values=pixel_values(OwlViTImageProcessorPil, name), **inputs)
    [result] = OwlViTImageProcessorPil().post_process_object_detection(outputs, -1, [image.size[::-1]])
    return {
        "encodings": [{"text": text, "ids": tokenizer(text).input_ids} for text in HARD_TEXTS],
        "queries": queries,
        "scores": rounded(outputs.logits[0].T.sigmoid()),
        "boxes": rounded(in_pixels(result["boxes"])),
    }


runs = {"microsoft/resnet-50": resnet, "timm/resnet18.a1_in1k": timm_resnet, "facebook/detr-resnet-50": detr, "google/owlvit-base-patch32": owlvit}
write_json(out, {name: run(name) for name, run in runs.items()})
