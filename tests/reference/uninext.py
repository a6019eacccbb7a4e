"""UNINEXT's referring-expression path (Yan et al., 2023) and its losses, written from its description."""

import re

import torch
import torch.nn.functional as F
from grounder_parts import Backbone, Mlp, Resizer, box_losses, corners, padding_at, pairwise_giou, pairwise_iou, sine_positions, sines
from scipy.optimize import linear_sum_assignment
from torch import nn
from torchvision.ops import box_convert, sigmoid_focal_loss


def logit(x):
    x = x.clamp(0, 1)
    return (x.clamp(min=1e-5) / (1 - x).clamp(min=1e-5)).log()


def masked_mean(x, mask):
    return (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


class Fusion(nn.Module):
    def __init__(self, width: int, text_width: int, inner: int, heads: int):
        super().__init__()
        self.heads = heads
        self.layer_norm_v, self.layer_norm_l = nn.LayerNorm(width), nn.LayerNorm(text_width)
        self.gamma_v, self.gamma_l = nn.Parameter(torch.ones(width) / 6), nn.Parameter(torch.ones(text_width) / 6)
        self.attn = nn.ModuleDict()
        for side, size in (("v", width), ("l", text_width)):
            self.attn[f"{side}_proj"], self.attn[f"values_{side}_proj"] = nn.Linear(size, inner), nn.Linear(size, inner)
            self.attn[f"out_{side}_proj"] = nn.Linear(inner, size)

    def forward(self, image, text, text_mask):
        image, text = self.layer_norm_v(image), self.layer_norm_l(text)
        split = lambda name, x: self.attn[name](x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        join = lambda name, x: self.attn[name](x.transpose(1, 2).flatten(2))
        queries, keys = split("v_proj", image), split("l_proj", text)
        similarity = (queries @ keys.mT / keys.shape[-1] ** 0.5).clamp(-50000, 50000)
        read = similarity.masked_fill(text_mask[:, None, None] == 0, -torch.inf).softmax(-1) @ split("values_l_proj", text)
        seen = similarity.mT.softmax(-1) @ split("values_v_proj", image)
        return image + self.gamma_v * join("out_v_proj", read), text + self.gamma_l * join("out_l_proj", seen)


class DeformableAttention(nn.Module):
    def __init__(self, config: dict):
        super().__init__()
        width = config["hidden_size"]
        self.layout = (config["num_attention_heads"], config["num_feature_levels"], config["num_points"])
        samples = self.layout[0] * self.layout[1] * self.layout[2]
        self.sampling_offsets, self.attention_weights = nn.Linear(width, 2 * samples), nn.Linear(width, samples)
        self.value_proj, self.output_proj = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, query, reference, memory, shapes, padding):
        """`reference` is [B, Q, levels, 2 or 4]."""
        heads, _, points = self.layout
        values = self.value_proj(memory).masked_fill(padding[..., None], 0).split([h * w for h, w in shapes], 1)
        offsets = self.sampling_offsets(query).unflatten(-1, (*self.layout, 2))
        weights = self.attention_weights(query).unflatten(-1, (heads, -1)).softmax(-1).unflatten(-1, (-1, points))
        reference = reference[:, :, None, :, None]
        if reference.shape[-1] == 2:
            locations = reference + offsets / torch.tensor(shapes).flip(1)[:, None]
        else:
            locations = reference[..., :2] + offsets * reference[..., 2:] / (2 * points)
        total = 0
        for level, (value, shape) in enumerate(zip(values, shapes)):
            picture = value.mT.reshape(len(query) * heads, -1, *shape)
            grid = 2 * locations[:, :, :, level].transpose(1, 2).flatten(0, 1) - 1
            sampled = F.grid_sample(picture, grid, align_corners=False)
            total = total + (sampled * weights[:, :, :, level].transpose(1, 2).flatten(0, 1)[:, None]).sum(-1)
        return self.output_proj(total.reshape(len(query), -1, query.shape[1]).mT)


class EncoderLayer(nn.Module):
    def __init__(self, config: dict):
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.self_attn = DeformableAttention(config)
        self.linear1, self.linear2 = nn.Linear(width, inner), nn.Linear(inner, width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x, positions, reference, shapes, padding):
        x = self.norm1(x + self.self_attn(x + positions, reference, x, shapes, padding))
        return self.norm2(x + self.linear2(F.relu(self.linear1(x))))


class DecoderLayer(nn.Module):
    def __init__(self, config: dict):
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.self_attn = nn.MultiheadAttention(width, config["num_attention_heads"], batch_first=True)
        self.cross_attn = DeformableAttention(config)
        self.linear1, self.linear2 = nn.Linear(width, inner), nn.Linear(inner, width)
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(width) for _ in range(3))

    def forward(self, x, positions, hidden, *sampling):
        x = self.norm2(x + self.self_attn(x + positions, x + positions, x, attn_mask=hidden, need_weights=False)[0])
        x = self.norm1(x + self.cross_attn(x + positions, *sampling))
        return self.norm3(x + self.linear2(F.relu(self.linear1(x))))


class RetrievalHead(nn.Module):
    def __init__(self, width: int, text_width: int):
        super().__init__()
        self.dot_product_projection_text = nn.Linear(text_width, width)
        self.log_scale, self.bias0 = nn.Parameter(torch.zeros(1)), nn.Parameter(torch.zeros(1))
        self.bias_lang = nn.Parameter(torch.zeros(text_width))

    def forward(self, x, sentence):
        unit = F.normalize(sentence, dim=-1)
        match = (x * self.dot_product_projection_text(unit / 2)[:, None]).sum(-1) / self.log_scale.exp()
        return match + (unit @ self.bias_lang)[:, None] + self.bias0


class Uninext(nn.Module):
    def __init__(self, config: dict, text_encoder: nn.Module):
        super().__init__()
        self.config = config
        width, text_width, depth = config["hidden_size"], config["text_config"]["hidden_size"], config["decoder_layers"]
        channels = config["backbone_config"]["hidden_sizes"][1 - config["num_feature_levels"] :]
        convolutions = [nn.Conv2d(size, width, 1) for size in channels] + [nn.Conv2d(channels[-1], width, 3, 2, 1)]
        self.text_encoder = text_encoder
        self.backbone = Backbone(config["backbone_config"])
        self.input_proj = nn.ModuleList(nn.Sequential(each, nn.GroupNorm(config["num_groups"], width)) for each in convolutions)
        self.level_embed = nn.Parameter(torch.randn(len(convolutions), width))
        self.tgt_embed = nn.Embedding(config["num_queries"], width)
        self.fusion = Fusion(width, text_width, config["fusion_size"], config["num_attention_heads"])
        self.encoder = nn.ModuleList(EncoderLayer(config) for _ in range(config["encoder_layers"]))
        self.decoder = nn.ModuleList(DecoderLayer(config) for _ in range(depth))
        self.enc_output, self.enc_output_norm = nn.Linear(width, width), nn.LayerNorm(width)
        self.ref_point_head = Mlp(2 * width, width, width)
        self.class_embed = nn.ModuleList(RetrievalHead(width, text_width) for _ in range(depth))
        self.class_embed.append(nn.ModuleDict({"body": nn.Linear(width, 1)}))
        self.iou_head = nn.ModuleList(nn.Linear(width, 1) for _ in range(depth))
        self.bbox_embed = nn.ModuleList(Mlp(width, width, width, 4) for _ in range(depth + 1))
        self.resizer = Resizer(text_width, width)

    def forward(self, pixels, padding, input_ids, attention_mask, denoising=None):
        width = self.config["hidden_size"]
        stages = self.backbone(pixels)[1 - len(self.input_proj) :]
        maps = [project(stage) for project, stage in zip(self.input_proj, [*stages, stages[-1]])]
        paddings = [padding_at(padding, each) for each in maps]
        shapes = [tuple(each.shape[-2:]) for each in maps]
        valid = torch.stack([torch.stack([(~each[:, 0]).sum(1), (~each[:, :, 0]).sum(1)], -1) for each in paddings], 1)
        ratios = valid / torch.tensor(shapes).flip(1)
        positions = torch.cat([sine_positions(each, width, 0.5) + level for each, level in zip(paddings, self.level_embed)], 1)
        padding = torch.cat([each.flatten(1) for each in paddings], 1)
        proposals = []
        for level, (h, w) in enumerate(shapes):
            centres = (torch.cartesian_prod(torch.arange(h), torch.arange(w)).flip(1) + 0.5) / valid[:, level, None]
            proposals.append(torch.cat([centres, torch.full_like(centres, self.config["proposal_size"] * 2**level)], -1))
        proposals = torch.cat(proposals, 1)

        text = self.text_encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        memory, fused = self.fusion(torch.cat([each.flatten(2).mT for each in maps], 1), text, attention_mask)
        sentence = masked_mean(fused, attention_mask)
        for layer in self.encoder:
            memory = layer(memory, positions, proposals[:, :, None, :2] * ratios[:, None], shapes, padding)

        unusable = (padding | ((proposals <= 0.01) | (proposals >= 0.99)).any(-1))[..., None]
        encoded = self.enc_output_norm(self.enc_output(memory.masked_fill(unusable, 0)))
        encoder_logits = self.class_embed[-1].body(encoded)[..., 0]
        encoder_boxes = (self.bbox_embed[-1](encoded) + proposals.logit().masked_fill(unusable, torch.inf)).sigmoid()
        best = encoder_logits.topk(self.config["num_queries"]).indices
        reference = encoder_boxes.take_along_dim(best[..., None], 1)
        x, hidden = self.tgt_embed.weight.expand(len(pixels), -1, -1), None
        if denoising:
            content = self.resizer(masked_mean(text, attention_mask))[:, None] * denoising["real"][..., None]
            x, reference = torch.cat([content, x], 1), torch.cat([logit(denoising["boxes"]).sigmoid(), reference], 1)
            group = torch.cat([denoising["group"], torch.full((best.shape[1],), -1)])
            hidden = (group[:, None] != group) & (group >= 0)

        layers, undetached = [], reference
        for index, layer in enumerate(self.decoder):
            scaled = reference[:, :, None] * ratios.repeat(1, 1, 2)[:, None]
            positions = self.ref_point_head(sines(scaled[:, :, 0, [1, 0, 2, 3]], width // 2).flatten(2))
            x = layer(x, positions, hidden, scaled, memory, shapes, padding)
            shift = self.bbox_embed[index](x)
            layers.append((self.class_embed[index](x, sentence), (shift + logit(undetached)).sigmoid(), self.iou_head[index](x)[..., 0]))
            undetached = (shift + logit(reference)).sigmoid()
            reference = undetached.detach()
        logits, boxes, iou_logits = map(torch.stack, zip(*layers))
        return {"logits": logits, "boxes": boxes, "iouLogits": iou_logits, "encoderLogits": encoder_logits, "encoderBoxes": encoder_boxes}


PUBLISHED_NAMES = [
    (r"^backbone\.conv1", "backbone.stem.conv1"),
    (r"^backbone\.bn1", "backbone.stem.conv1.norm"),
    (r"^backbone\.layer(\d)", lambda match: f"backbone.res{int(match[1]) + 1}"),
    (r"\.bn(\d)", r".conv\1.norm"),
    (r"downsample\.0", "shortcut"),
    (r"downsample\.1", "shortcut.norm"),
    (r"^backbone", "backbone.0.backbone"),
    (r"^(encoder|decoder)", r"\1.layers"),
    (r"^fusion", "encoder.vl_layers.0.b_attn"),
    (r"^ref_point_head", "decoder.ref_point_head"),
    (r"^(encoder|decoder|level_embed|tgt_embed|enc_output)", r"transformer.\1"),
    (r"^(?!text_encoder|resizer)", "detr.detr."),
    (r"^resizer", "detr.resizer"),
    (r"^text_encoder", "text_encoder.body.model"),
]


def published_name(name: str) -> str:
    for pattern, replacement in PUBLISHED_NAMES:
        name = re.sub(pattern, replacement, name)
    return name


def scores(outputs):
    return (outputs["logits"][-1].sigmoid() * outputs["iouLogits"][-1].sigmoid()).sqrt()


def make_denoising(gold_boxes: list, count: int, uniform) -> dict:
    """`uniform(n)` gives n draws: for each sample, group, kind, box and corner coordinate, a sign and then a size."""
    most = max(map(len, gold_boxes))
    groups = max(1, count // most)
    boxes = torch.full((len(gold_boxes), groups, 2, most, 4), 0.5)
    real = torch.zeros(boxes.shape[:-1])
    for sample, gold in enumerate(gold_boxes):
        sign, size = uniform(groups * len(gold) * 16).reshape(groups, 2, len(gold), 4, 2).unbind(-1)
        shift = torch.where(sign < 0.5, -1, 1) * (size + torch.arange(2)[:, None, None]) * gold[:, 2:].repeat(1, 2) / 2
        boxes[sample, :, :, : len(gold)] = box_convert((corners(gold) + shift).clamp(0, 1), "xyxy", "cxcywh")
        real[sample, :, :, : len(gold)] = 1
    return {"boxes": boxes.flatten(1, 3), "real": real.flatten(1), "group": torch.arange(groups).repeat_interleave(2 * most), "most": most}


def focal_cost(logits):
    p = logits.sigmoid()[:, None]
    return -0.25 * (1 - p) ** 2 * p.log() + 0.75 * p**2 * (1 - p).log()


def sim_ota(logits, boxes, gold):
    if len(gold) == 0:
        return [], []
    distance = (boxes[:, None, :2] - gold[:, :2]).abs()
    inside, near = (distance < gold[:, 2:] / 2).all(-1), (distance < 2.5 / 32).all(-1)
    cost = focal_cost(logits) - 3 * pairwise_giou(boxes, gold) + 100 * ~(inside & near) + 10000 * ~(inside | near).any(1, keepdim=True)
    wanted = pairwise_iou(boxes, gold).topk(min(10, len(boxes)), dim=0).values.sum(0).int().clamp(min=1)
    taken = cost.argsort(dim=0, stable=True).argsort(0) < wanted
    contested = taken.sum(1) > 1
    taken[contested] = F.one_hot(cost[contested].argmin(1), len(gold)).bool()
    for column in range(len(gold)):
        if not taken[:, column].any():
            taken[cost[:, column].masked_fill(taken.any(1), torch.inf).argmin(), column] = True
    return [indices.tolist() for indices in taken.nonzero().T]


def hungarian(logits, boxes, gold):
    return linear_sum_assignment(2 * focal_cost(logits) + 5 * torch.cdist(boxes, gold, p=1) - 2 * pairwise_giou(boxes, gold))


def losses(outputs, gold_boxes: list, denoising=None) -> dict:
    total = dict.fromkeys(["focal", "l1", "giou", "iou"], 0)

    def add_set(logits, boxes, match, iou_logits=None):
        pairs = [match(*each) for each in zip(logits.detach(), boxes.detach(), gold_boxes)]
        where = ([sample for sample, (chosen, _) in enumerate(pairs) for _ in chosen], [int(q) for chosen, _ in pairs for q in chosen])
        gold = torch.cat([each[matched] for each, (_, matched) in zip(gold_boxes, pairs)])
        count = max(1, len(gold))
        target = torch.zeros_like(logits)
        target[where] = 1
        l1, giou = box_losses(boxes[where], gold)
        total["focal"] += 2 * sigmoid_focal_loss(logits, target, reduction="sum") / count
        total["l1"] += 5 * l1 / count
        total["giou"] += 2 * giou / count
        if iou_logits is not None:
            overlap = pairwise_iou(boxes[where], gold).diag().detach()
            total["iou"] += F.binary_cross_entropy_with_logits(iou_logits[where], overlap, reduction="sum") / count

    def positives(logits, boxes, gold):
        starts = range(0, len(logits), 2 * denoising["most"])
        return [start + i for start in starts for i in range(len(gold))], [*range(len(gold))] * len(starts)

    noised = len(denoising["group"]) if denoising else 0
    add_set(outputs["encoderLogits"], outputs["encoderBoxes"], hungarian)
    for logits, boxes, iou_logits in zip(outputs["logits"], outputs["boxes"], outputs["iouLogits"]):
        add_set(logits[:, noised:], boxes[:, noised:], sim_ota, iou_logits[:, noised:])
        if denoising:
            add_set(logits[:, :noised], boxes[:, :noised], positives)
    return total
