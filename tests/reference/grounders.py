"""Writes a tiny MDETR and UNINEXT, with their outputs, losses and some gradients in float64."""

import re

import mdetr
import torch
import uninext
from common import FIXTURES, write_json
from safetensors.torch import save_file
from transformers import BertConfig, BertModel, RobertaConfig, RobertaModel

torch.set_default_dtype(torch.float64)

TEXT = {"vocab_size": 24, "hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 3, "intermediate_size": 16, "max_position_embeddings": 16}
SHARED = {
    "hidden_size": 16,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "encoder_layers": 2,
    "num_queries": 12,
    "max_text_length": 12,
    "backbone_config": {"layer_type": "bottleneck", "embedding_size": 8, "depths": [1, 1, 1], "hidden_sizes": [16, 32, 32]},
}
MDETR = {"model_type": "mdetr", **SHARED, "decoder_layers": 2, "contrastive_size": 8, "text_config": {**TEXT, "type_vocab_size": 1, "layer_norm_eps": 1e-5}}
UNINEXT = {
    "model_type": "uninext",
    **SHARED,
    "decoder_layers": 3,
    "num_feature_levels": 3,
    "num_points": 2,
    "num_groups": 4,
    "fusion_size": 40,
    "proposal_size": 0.2,
    "num_denoising": 6,
    "text_config": TEXT,
}

# Three samples: padded on the right, padded below, and one with nothing to find.
SIZES = [(56, 50), (38, 72), (56, 72)]
LENGTHS = [7, 4, 5]
BOXES = [[[0.3, 0.4, 0.4, 0.35], [0.7, 0.55, 0.3, 0.5], [0.33, 0.42, 0.45, 0.3]], [[0.5, 0.5, 0.6, 0.55]], []]
TOKENS = [[[1, 2], [4, 5], [2]], [[1, 2]], []]
GRADIENTS = (
    r"(layer2|res3)\.0\.conv2\.weight|input_proj|word_embeddings|resizer|_embed|iou_head|contrastive|b_attn"
    r"|enc_output|ref_point_head|coder\.layers\.0\.(self|cross)_attn|decoder\.norm"
)


def golden(steps):
    """Draws that JavaScript repeats exactly."""
    return (steps * steps * 0.6180339887498949) % 1


def randomize(model) -> None:
    """Every tensor matters, and is exact in float16."""
    for name, tensor in model.state_dict().items():
        if tensor.ndim > 1:
            values = torch.randn_like(tensor) * (1 if re.search(r"_embed(dings)?\.weight", name) else tensor[0].numel() ** -0.5)
        else:
            values = torch.randn_like(tensor) * 0.2 + name.endswith(("weight", "running_var"))
        if re.search(r"bbox_embed\.\d\.layers\.2", name):
            values *= 0.3
        tensor.copy_(values.half())


def inputs(pad: int):
    padding = torch.ones(3, 56, 72, dtype=torch.bool)
    for sample, (height, width) in enumerate(SIZES):
        padding[sample, :height, :width] = False
    pixels = (4 * golden(torch.arange(padding.numel() * 3)) - 2).float().double().reshape(3, 56, 72, 3) * ~padding[..., None]
    mask = (torch.arange(7) < torch.tensor(LENGTHS)[:, None]).long()
    return pixels.permute(0, 3, 1, 2), padding, torch.randint(2, 24, (3, 7)).masked_fill(mask == 0, pad), mask


def write(config: dict, model, batch, outputs: dict, losses: dict, rename=lambda name: name, others=()) -> None:
    sum(losses.values()).backward()
    gradients = {rename(name): tensor.grad for name, tensor in model.named_parameters() if tensor.grad is not None}
    expected = {f"gradient.{name}": tensor for name, tensor in gradients.items() if re.search(GRADIENTS, name)}
    expected |= {f"output.{name}": tensor for name, tensor in outputs.items()} | {f"loss.{name}": tensor for name, tensor in losses.items()}
    expected = {name: tensor.detach().float().contiguous() for name, tensor in expected.items()}
    weights = {rename(name): tensor.half() for name, tensor in model.state_dict().items()} | {name: torch.zeros(1) for name in others}
    folder = FIXTURES / "models" / config["model_type"]
    write_json(folder / "config.json", config)
    targets = [[{"box": box, "tokens": tokens} for box, tokens in zip(*sample)] for sample in zip(BOXES, TOKENS)]
    write_json(folder / "inputs.json", {"sizes": SIZES, "ids": batch[2].tolist(), "mask": batch[3].tolist(), "targets": targets})
    save_file(weights, folder / "model.safetensors")
    save_file(expected, folder / "expected.safetensors")


torch.manual_seed(0)
gold = [torch.tensor(boxes).reshape(-1, 4) for boxes in BOXES]

model = mdetr.Mdetr(MDETR, RobertaModel(RobertaConfig(**MDETR["text_config"]))).eval()
randomize(model)
batch = inputs(pad=1)
outputs = model(*batch)
marks = [torch.tensor([[float(t in each) for t in range(12)] for each in tokens]).reshape(-1, 12) for tokens in TOKENS]
answer = {"scores": mdetr.scores(outputs), "boxes": outputs["boxes"][-1]}
write(MDETR, model, batch, answer, mdetr.losses(outputs, gold, marks))

model = uninext.Uninext(UNINEXT, BertModel(BertConfig(**TEXT), add_pooling_layer=False)).eval()
randomize(model)
batch = inputs(pad=0)
draws = iter(golden(torch.arange(1000)).tolist())
denoising = uninext.make_denoising(gold, UNINEXT["num_denoising"], lambda count: torch.tensor([next(draws) for _ in range(count)]))
outputs = model(*batch)
answer = {"scores": uninext.scores(outputs), "boxes": outputs["boxes"][-1]}
losses = uninext.losses(model(*batch, denoising), gold, denoising)
write(UNINEXT, model, batch, answer, losses, uninext.published_name, ["detr.controller.layers.0.bias", "criterion._iter"])
