"""MDETR (Kamath et al., 2021) and its losses, written from its description, under the published tensor names."""

import torch
import torch.nn.functional as F
from grounder_parts import Backbone, Mlp, Resizer, box_losses, padding_at, pairwise_giou, sine_positions
from scipy.optimize import linear_sum_assignment
from torch import nn


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int):
        super().__init__()
        self.self_attn = nn.MultiheadAttention(width, heads, batch_first=True)
        self.linear1, self.linear2 = nn.Linear(width, inner), nn.Linear(inner, width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x, positions, padding):
        placed = x + positions
        x = self.norm1(x + self.self_attn(placed, placed, x, key_padding_mask=padding, need_weights=False)[0])
        return self.norm2(x + self.linear2(F.relu(self.linear1(x))))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int):
        super().__init__()
        self.self_attn = nn.MultiheadAttention(width, heads, batch_first=True)
        self.cross_attn_image = nn.MultiheadAttention(width, heads, batch_first=True)
        self.linear1, self.linear2 = nn.Linear(width, inner), nn.Linear(inner, width)
        self.norm1, self.norm3, self.norm4 = (nn.LayerNorm(width) for _ in range(3))

    def forward(self, x, queries, memory, positions, padding):
        x = self.norm1(x + self.self_attn(x + queries, x + queries, x, need_weights=False)[0])
        seen = self.cross_attn_image(x + queries, memory + positions, memory, key_padding_mask=padding, need_weights=False)
        x = self.norm3(x + seen[0])
        return self.norm4(x + self.linear2(F.relu(self.linear1(x))))


class Mdetr(nn.Module):
    def __init__(self, config: dict, text_encoder: nn.Module):
        super().__init__()
        width = config["hidden_size"]
        sizes = (width, config["num_attention_heads"], config["intermediate_size"])
        self.backbone = nn.ModuleList([nn.ModuleDict({"body": Backbone(config["backbone_config"])})])
        self.input_proj = nn.Conv2d(config["backbone_config"]["hidden_sizes"][-1], width, 1)
        self.query_embed = nn.Embedding(config["num_queries"], width)
        self.class_embed = nn.Linear(width, config["max_text_length"])
        self.bbox_embed = Mlp(width, width, width, 4)
        self.contrastive_align_projection_image = nn.Linear(width, config["contrastive_size"])
        self.contrastive_align_projection_text = nn.Linear(width, config["contrastive_size"])
        encoder = nn.ModuleList(EncoderLayer(*sizes) for _ in range(config["encoder_layers"]))
        decoder = nn.ModuleList(DecoderLayer(*sizes) for _ in range(config["decoder_layers"]))
        self.transformer = nn.ModuleDict(
            {
                "text_encoder": text_encoder,
                "resizer": Resizer(config["text_config"]["hidden_size"], width),
                "encoder": nn.ModuleDict({"layers": encoder}),
                "decoder": nn.ModuleDict({"layers": decoder, "norm": nn.LayerNorm(width)}),
            }
        )

    def forward(self, pixels, padding, input_ids, attention_mask):
        """Gives logits, boxes and projected queries as [layers, B, queries, ...], and the projected tokens."""
        parts = self.transformer
        features = self.input_proj(self.backbone[0].body(pixels)[-1])
        padding = padding_at(padding, features)
        text = parts.resizer(parts.text_encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state)
        memory = torch.cat([features.flatten(2).transpose(1, 2), text], 1)
        positions = torch.cat([sine_positions(padding, text.shape[-1]), torch.zeros_like(text)], 1)
        padding = torch.cat([padding.flatten(1), attention_mask == 0], 1)
        for layer in parts.encoder.layers:
            memory = layer(memory, positions, padding)

        queries = self.query_embed.weight.expand(len(pixels), -1, -1)
        x, hidden = torch.zeros_like(queries), []
        for layer in parts.decoder.layers:
            x = layer(x, queries, memory, positions, padding)
            hidden.append(parts.decoder.norm(x))
        hidden = torch.stack(hidden)
        return {
            "logits": self.class_embed(hidden),
            "boxes": self.bbox_embed(hidden).sigmoid(),
            "queries": F.normalize(self.contrastive_align_projection_image(hidden), dim=-1),
            "tokens": F.normalize(self.contrastive_align_projection_text(memory[:, -text.shape[1] :]), dim=-1),
        }


def scores(outputs):
    return 1 - outputs["logits"][-1].softmax(-1)[..., -1]


def contrast(similarity, positive):
    rows = positive.any(1)
    return (similarity.logsumexp(1) - (similarity * positive).sum(1) / (positive.sum(1) + 1e-6))[rows].sum()


def losses(outputs, gold_boxes: list, gold_tokens: list) -> dict:
    """For each sample, `gold_boxes` has [n, 4], and `gold_tokens` [n, classes] of zeros and ones."""
    total = dict.fromkeys(["softToken", "l1", "giou", "contrastive"], 0)
    for layer in range(len(outputs["logits"])):
        for sample, (gold, marks) in enumerate(zip(gold_boxes, gold_tokens)):
            logits, boxes, queries = (outputs[key][layer, sample] for key in ("logits", "boxes", "queries"))
            cost = -logits.softmax(-1) @ marks.T + 5 * torch.cdist(boxes, gold, p=1) - 2 * pairwise_giou(boxes, gold)
            chosen, matched = linear_sum_assignment(cost.detach())

            target = torch.zeros_like(logits)
            target[:, -1] = 0.1
            target[chosen] = marks[matched]
            total["softToken"] += -(target * logits.log_softmax(-1)).sum()
            l1, giou = box_losses(boxes[chosen], gold[matched])
            total["l1"] += 5 * l1
            total["giou"] += 2 * giou

            similarity = queries @ outputs["tokens"][sample].T / 0.07
            positive = torch.zeros_like(similarity, dtype=torch.bool)
            positive[chosen] = marks[matched, : positive.shape[1]] > 0
            total["contrastive"] += (contrast(similarity, positive) + contrast(similarity.T, positive.T)) / 2
    return {name: value / max(1, sum(map(len, gold_boxes))) for name, value in total.items()}
