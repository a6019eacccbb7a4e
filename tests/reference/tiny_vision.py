"""Writes the image files, preprocessed pixels, and tiny DETR, OWL-ViT and ResNet checkpoints that `npm test` compares with."""

import base64
import io
import struct
import zlib

import numpy as np
import torch
from common import FIXTURES, HARD_TEXTS, rounded, write_json
from PIL import Image, ImageCms, ImageOps
from safetensors.torch import save_file
from timm.data import create_transform
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    CLIPTokenizer,
    ConvNextImageProcessorPil,
    DetrConfig,
    DetrForObjectDetection,
    DetrImageProcessorPil,
    OwlViTConfig,
    OwlViTForObjectDetection,
    OwlViTImageProcessorPil,
    ResNetConfig,
    ResNetForImageClassification,
)
from transformers.image_transforms import get_resize_output_image_size, get_size_with_aspect_ratio

random = np.random.default_rng(0)
torch.manual_seed(0)


def noise(width, height, mode="RGB"):
    return Image.frombytes(mode, (width, height), random.bytes(width * height * len(mode)))


def saved(image, format, **options) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def deep_png(width, height) -> bytes:
    """Pillow reads 16-bit RGB, and cannot write it."""
    rows = b"".join(b"\0" + random.bytes(6 * width) for _ in range(height))
    chunks = [b"IHDR" + struct.pack(">2I5B", width, height, 16, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def text(data: bytes) -> str:
    return base64.b64encode(data).decode()


PICTURE = noise(7, 5).resize((53, 38), Image.NEAREST)
STRIPES = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (64, 32)))


def files():
    clear = noise(5, 3, "RGBA")
    clear.putpixel((0, 0), (200, 100, 50, 0))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # Swapping the tags of two primaries makes a profile that no decoder could apply unseen.
    swapped = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    cases = {
        "PNG": saved(noise(5, 3), "PNG"),
        "PNG with colour under alpha 0": saved(clear, "PNG"),
        "PNG in grey": saved(noise(5, 3, "L"), "PNG"),
        "PNG in grey with alpha": saved(noise(5, 3, "LA"), "PNG"),
        "PNG of 1 bit": saved(noise(5, 3).convert("1"), "PNG"),
        "PNG with a palette": saved(noise(5, 3).quantize(4), "PNG", transparency=1),
        "PNG with a colour profile": saved(noise(5, 3), "PNG", icc_profile=swapped),
        "PNG with orientation 6": saved(noise(4, 2), "PNG", exif=exif(6)),
        "JPEG": saved(noise(19, 9), "JPEG"),
        "JPEG, progressive": saved(noise(9, 5), "JPEG", progressive=True, subsampling=0),
        "JPEG in grey": saved(noise(5, 3, "L"), "JPEG", optimize=True),
        "JPEG with a colour profile": saved(noise(5, 3), "JPEG", icc_profile=swapped, optimize=True, subsampling=0),
        **{f"JPEG with orientation {n}": saved(noise(4, 2), "JPEG", exif=exif(n), optimize=True, subsampling=0) for n in range(2, 9)},
        "WebP": saved(noise(9, 5), "WEBP"),
        "WebP with colour under alpha 0": saved(clear, "WEBP", lossless=True, exact=True),
        **{f"WebP with orientation {n}": saved(clear, "WEBP", lossless=True, exact=True, exif=exif(n)) for n in range(2, 9)},
        "PNG of 16 bits": deep_png(5, 3),
    }
    for name, data in cases.items():
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
        yield {"name": name, "file": text(data), "width": image.width, "height": image.height, "rgb": text(image.tobytes())}


def sizes():
    sides = [(640, 480), (1920, 1018), (1018, 1920), (800, 800), (801, 1335), (2666, 1001), (2666, 1003), (37, 4001), (1334, 800)]
    for width, height in sides + random.integers(50, 5000, (40, 2)).tolist():
        shape = np.empty((3, height, width), np.uint8)
        yield {
            "size": [width, height],
            "detr": get_size_with_aspect_ratio((height, width), 800, 1333)[::-1],
            "torchvision": get_resize_output_image_size(shape, 800, False, 1333, "channels_first")[::-1],
        }


def pixel_values(processor, image=PICTURE):
    return processor(image, return_tensors="pt").pixel_values


def preprocessed():
    def case(name, file, config, image, values):
        values = values.permute(0, 2, 3, 1)
        return {"name": name, "files": {file: config}, "image": text(saved(image, "PNG")), "shape": values.shape, "values": rounded(values)}

    def transformers_case(name, Processor, config, image=PICTURE):
        typed = {**config, "feature_extractor_type": Processor.__name__.replace("ImageProcessorPil", "FeatureExtractor")}
        return case(name, "preprocessor_config.json", typed, image, pixel_values(Processor(**config), image.convert("RGB")))

    yield transformers_case("ResNet's crop", ConvNextImageProcessorPil, {"size": 8, "crop_pct": 0.7, "resample": 3})
    yield transformers_case("DETR's longest edge", DetrImageProcessorPil, {"size": {"shortest_edge": 9, "longest_edge": 10}})
    yield transformers_case("OWL-ViT's defaults", OwlViTImageProcessorPil, {"size": {"height": 6, "width": 9}})
    raw = {"size": {"height": 2, "width": 17}, "resample": 2, "do_rescale": False, "do_normalize": False}
    yield transformers_case("stripes shrunk from 64 to 17", OwlViTImageProcessorPil, raw, STRIPES)
    for mode in ("center", "squash"):
        config = {"input_size": [3, 8, 8], "crop_pct": 0.7, "crop_mode": mode, "interpolation": "bicubic"}
        yield case(f"timm's {mode}", "config.json", {"pretrained_cfg": config}, PICTURE, create_transform(**config)(PICTURE)[None])


def store(name, model, processor):
    """Saves the model with weights that make every part count, and returns it in float64."""
    folder = FIXTURES / "vision" / name
    with torch.no_grad():
        for key, tensor in model.state_dict().items():
            if key.endswith("running_var") or (tensor.ndim == 1 and key.endswith("weight")):
                tensor.uniform_(0.7, 1.3)
            elif tensor.is_floating_point():
                tensor.normal_(0, 1.3 * tensor[0].numel() ** -0.5 if tensor.ndim > 1 else 0.2)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    PICTURE.save(folder / "picture.png")
    return folder, model.double().eval()


def detections(result, names):
    boxes = torch.minimum(result["boxes"].clamp(min=0), torch.tensor(PICTURE.size * 2))
    boxes[:, 2:] -= boxes[:, :2]
    rows = [
        {"label": names[label], "score": score, "box": rounded(box)}
        for label, score, box in zip(result["labels"].tolist(), rounded(result["scores"]), boxes)
    ]
    return sorted(rows, key=lambda row: -row["score"])


BACKBONE = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1], "layer_type": "basic"}
LABELS = {"id2label": dict(enumerate(["hat", "coat", "jeans"]))}


def resnet():
    processor = ConvNextImageProcessorPil(size={"shortest_edge": 24})
    folder, model = store("resnet", ResNetForImageClassification(ResNetConfig(**BACKBONE, **LABELS)), processor)
    logits = model(pixel_values(processor).double()).logits[0]
    rows = [{"label": model.config.id2label[i], "score": logits.softmax(0)[i].item()} for i in logits.argsort(descending=True).tolist()]
    write_json(folder / "expected.json", rows)


def detr():
    layers = {f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in {"layers": 2, "attention_heads": 2, "ffn_dim": 16}.items()}
    config = DetrConfig(backbone_config=ResNetConfig(**BACKBONE), d_model=16, num_queries=5, **layers, **LABELS)
    processor = DetrImageProcessorPil(size={"shortest_edge": 40, "longest_edge": 48})
    folder, model = store("detr", DetrForObjectDetection(config), processor)
    [result] = processor.post_process_object_detection(model(pixel_values(processor).double()), 0, [PICTURE.size[::-1]])

    pixels, mask = torch.randn(2, 3, 20, 36), torch.ones(2, 20, 36)
    mask[1, 13:], mask[1, :, 22:] = 0, 0
    outputs = model(pixels.double(), pixel_mask=mask)
    (outputs.logits.tanh().sum() + outputs.pred_boxes.sum()).backward()
    parameters = dict(model.named_parameters())
    watched = ["model.query_position_embeddings.weight", "model.encoder.layers.0.self_attn.k_proj.weight", "model.decoder.layers.0.encoder_attn.q_proj.weight"]
    tensors = {"pixelValues": pixels.permute(0, 2, 3, 1), "logits": outputs.logits, "predBoxes": outputs.pred_boxes}
    tensors |= {name: parameters[name].grad for name in watched}
    save_file({name: tensor.detach().float().contiguous() for name, tensor in tensors.items()}, folder / "expected.safetensors")
    # save_pretrained writes the old names, and the modules have the new ones.
    save_file({name: tensor.float() for name, tensor in model.state_dict().items()}, folder / "new-names.safetensors")
    write_json(folder / "expected.json", detections(result, config.id2label))


def clip_tokenizer(folder):
    merges = [("t", "h"), ("th", "e</w>"), ("h", "a"), ("ha", "t</w>"), ("e", "a"), ("n", "s</w>"), ("r", "e"), ("'", "s</w>")]
    letters = sorted(ByteLevel.alphabet())
    tokens = letters + [f"{letter}</w>" for letter in letters] + ["".join(pair) for pair in merges] + ["<|startoftext|>", "<|endoftext|>"]
    write_json(folder / "vocab.json", {token: id for id, token in enumerate(tokens)})
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *map(" ".join, merges)]) + "\n")
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "CLIPTokenizer", "pad_token": "!"})
    return CLIPTokenizer.from_pretrained(folder)


def owlvit():
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    text_config = {**tower, "vocab_size": 522, "bos_token_id": 520, "eos_token_id": 521}
    config = OwlViTConfig(text_config=text_config, vision_config={**tower, "image_size": 32, "patch_size": 8}, projection_dim=16)
    processor = OwlViTImageProcessorPil(size={"height": 32, "width": 32})
    folder, model = store("owlvit", OwlViTForObjectDetection(config), processor)
    tokenizer = clip_tokenizer(folder)
    queries = ["the hat", "The red jeans", "a coat"]
    inputs = tokenizer(queries, padding="max_length", max_length=16, return_tensors="pt")
    outputs = model(pixel_values=pixel_values(processor).double(), **inputs)
    [result] = processor.post_process_object_detection(outputs, 0, [PICTURE.size[::-1]])
    expected = {
        "encodings": [{"text": text, "ids": tokenizer(text).input_ids} for text in HARD_TEXTS],
        "queries": queries,
        "inputIds": inputs.input_ids.flatten().tolist(),
        "logits": rounded(outputs.logits),
        "predBoxes": rounded(outputs.pred_boxes),
        "detections": detections(result, queries),
    }
    write_json(folder / "expected.json", expected)


if __name__ == "__main__":
    write_json(FIXTURES / "images.json", {"files": list(files()), "sizes": list(sizes()), "preprocessed": list(preprocessed())})
    resnet()
    detr()
    owlvit()
