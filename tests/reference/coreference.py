"""One training step of the first paper's coreference model, built from transformers' LXMERT layers.

It attends in full and pads to 50 tokens, as the authors do. Both sides make the weights from their names.
"""

import zlib

import numpy as np
import torch
from common import ROOT, rounded, write_json
from torch import nn
from transformers import BertTokenizer, LxmertConfig
from transformers.models.lxmert.modeling_lxmert import LxmertEmbeddings, LxmertLayer, LxmertXLayer

WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] system user : we have these the one please how much is that red blue jacket hat 3 7 12 40".split()
TURNS = [
    {
        "context": ["SYSTEM : We have these", "7 12", "USER : The red one please"],
        "objects": [(7, "red jacket", 1), (12, "blue jacket", 2), (3, "red hat", 1)],
        "referents": [7],
    },
    {"context": ["", "", "USER : How much is that hat"], "objects": [(40, "blue hat", 1), (3, "jacket", 1)], "referents": [40]},
]
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
TINY = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 32, "vocab_size": 32, "visual_feat_dim": 8}
CONFIGS = {
    "full": {"vocab_size": 30868, "l_layers": 5, "r_layers": 3, "x_layers": 3},
    "tiny": {**TINY, "l_layers": 1, "r_layers": 1, "x_layers": 2},
    "language-only": {**TINY, "l_layers": 1, "vision": False, "head": "linear"},
}
# The rate at the last step of the authors' runs.
RATE = 5e-5 * 2849 / 9110


def noise(name: str, *shape: int) -> torch.Tensor:
    """Uniform in -1 to 1."""
    bits = np.arange(np.prod(shape), dtype=np.uint32) * np.uint32(2654435761) + np.uint32(zlib.adler32(name.encode()))
    bits = (bits ^ (bits >> 15)) * np.uint32(2246822519)
    bits = (bits ^ (bits >> 13)) * np.uint32(3266489917)
    return torch.from_numpy((bits >> 8).astype(np.float32) / 2**23 - 1).reshape(shape)


def named(**modules: nn.Module) -> nn.ModuleDict:
    return nn.ModuleDict(modules)


class Coreference(nn.Module):
    def __init__(self, settings: dict):
        super().__init__()
        config = LxmertConfig(**settings, **NO_DROPOUT)
        size = config.hidden_size
        norm = lambda width=size: nn.LayerNorm(width, eps=1e-12)
        stack = lambda layer, depth: nn.ModuleList(layer(config) for _ in range(depth))
        bert = named(embeddings=LxmertEmbeddings(config), encoder=named(layer=stack(LxmertLayer, config.l_layers)))
        self.vision = settings.get("vision", True)
        if self.vision:
            norms = {f"{name}_layer_norm": norm() for name in ("visn", "box", "final")}
            bert.encoder["visn_fc"] = named(visn_fc=nn.Linear(config.visual_feat_dim, size), box_fc=nn.Linear(4, size), **norms)
            bert.encoder["r_layers"] = stack(LxmertLayer, config.r_layers)
            bert.encoder["x_layers"] = stack(LxmertXLayer, config.x_layers)
            bert.update({f"{name}_pooler": named(dense=nn.Linear(size, size)) for name in ("lang", "vis")})
        self.lxrt_encoder = named(model=named(bert=bert))
        sequential = nn.Sequential(nn.Linear(size, 2 * size), nn.GELU(), norm(2 * size), nn.Linear(2 * size, 1))
        self.logit_fc = nn.Linear(size, 1) if settings.get("head") == "linear" else sequential

    def forward(self, ids, types, features, boxes, counts):
        bert = self.lxrt_encoder.model.bert
        mask = (ids == 0)[:, None, None] * -10000.0
        language = bert.embeddings(ids, types)
        for layer in bert.encoder.layer:
            language = layer(language, mask)[0]
        if not self.vision:
            return self.logit_fc(language[:, 0])[:, 0]
        fc = bert.encoder.visn_fc
        parts = fc.visn_layer_norm(fc.visn_fc(features)) + fc.box_layer_norm(fc.box_fc(boxes))
        vision = fc.final_layer_norm(parts + bert.embeddings.position_embeddings(counts))[:, None]
        for layer in bert.encoder.r_layers:
            vision = layer(vision, None)[0]
        for layer in bert.encoder.x_layers:
            language, vision = layer(language, mask, vision, None)[:2]
        pooled = bert.lang_pooler.dense(language[:, 0]).tanh() * bert.vis_pooler.dense(vision[:, 0]).tanh()
        return self.logit_fc(pooled)[:, 0]


def step(settings: dict) -> dict:
    model = Coreference(settings)
    for name, weight in model.named_parameters():
        values = noise(name, *weight.shape)
        is_gain = weight.dim() == 1 and name.endswith("weight")
        weight.data = values / weight.shape[1] ** 0.5 if weight.dim() == 2 else values * 0.1 + is_gain

    tokenizer = BertTokenizer(vocab={word: id for id, word in enumerate(WORDS)})
    pieces = lambda text: tokenizer(text, add_special_tokens=False)["input_ids"]
    padded = lambda row: row + [0] * (50 - len(row))
    losses, logits = [], []
    for turn in TURNS:
        context = pieces("[CLS] " + " [SEP] ".join(turn["context"]) + " [SEP]")
        own = [pieces(f"{id} {description} [SEP]") for id, description, _ in turn["objects"]]
        logit = model(
            torch.tensor([padded(context + row) for row in own]),
            torch.tensor([padded([0] * len(context) + [1] * len(row)) for row in own]),
            torch.stack([noise(f"features {id}", settings.get("visual_feat_dim", 2048)) for id, *_ in turn["objects"]]),
            torch.stack([noise(f"box {id}", 4) for id, *_ in turn["objects"]]),
            torch.tensor([count for *_, count in turn["objects"]]),
        )
        targets = torch.tensor([float(id in turn["referents"]) for id, *_ in turn["objects"]])
        losses.append(nn.functional.binary_cross_entropy_with_logits(logit, targets))
        logits.append(logit)
    loss = torch.stack(losses).mean()
    loss.backward()

    def summary(values: torch.Tensor) -> list[float]:
        """Its norm, and its product with a fixed direction."""
        values = values.double()
        return rounded(torch.stack([values.norm(), (values * noise("direction", *values.shape)).sum()]))

    tensors = {}
    for name, weight in model.named_parameters():
        grad, weight = weight.grad, weight.data
        # BertAdam's first step.
        moved = weight - RATE * (0.1 * grad / ((0.001 * grad**2).sqrt() + 1e-6) + 0.01 * weight)
        tensors[name] = {"gradient": summary(grad), "change": summary(moved - weight)}
    probabilities = rounded(torch.cat(logits).sigmoid())
    return {"config": {**settings, **NO_DROPOUT}, "loss": loss.item(), "probabilities": probabilities, "tensors": tensors}


if __name__ == "__main__":
    cases = {name: step(settings) for name, settings in CONFIGS.items()}
    write_json(ROOT / "packages/dialogue/src/fixtures/coreference.json", {"words": WORDS, "turns": TURNS, "cases": cases})
