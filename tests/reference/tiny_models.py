"""Writes a tiny checkpoint of each architecture and head, with PyTorch's outputs and gradients in float64."""

import re

import torch
import transformers
from common import FIXTURES, entities, rounded, write_json
from safetensors.torch import save_file
from tiny_tokenizers import FOLDER as TOKENIZERS
from tiny_tokenizers import WORD_PIECES

HEADS = {"bare": "Model", "sequence": "ForSequenceClassification", "token": "ForTokenClassification"}
LABELS = {"sequence": ["hat", "jeans", "other"], "token": ["O", "B-HAT", "I-HAT", "B-JEANS", "I-JEANS"]}
SIZES = {"hidden_size": 10, "num_attention_heads": 2, "intermediate_size": 7}
TEXTS = ["the red hat", "How much is that pair of black jeans?", "", "Gospić's café–hat, Paleogene jeans!"]


def camel(name: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), name)


def settings(family: str, head: str) -> dict:
    layers = 2 if head == "bare" else 1
    shared = {"vocab_size": 13, "max_position_embeddings": 12}
    if head in LABELS:
        shared["id2label"] = dict(enumerate(LABELS[head]))
    roberta = {**SIZES, "num_hidden_layers": layers, "type_vocab_size": 1, "layer_norm_eps": 1e-2}
    return shared | {
        # This one also serves the pipelines, so it fits the small vocabulary.
        "Bert": {**SIZES, "num_hidden_layers": layers, "vocab_size": len(WORD_PIECES), "max_position_embeddings": 32},
        "Roberta": roberta,
        "XLMRoberta": {**roberta, "hidden_act": "gelu_new"},
        "DistilBert": {"dim": 10, "n_heads": 2, "hidden_dim": 7, "n_layers": layers},
        "Lxmert": {**SIZES, "l_layers": 2, "r_layers": 1, "x_layers": 2, "visual_feat_dim": 9},
    }[family]


def inputs_for(family: str) -> dict:
    """Rows that are full, padded on the right and padded on the left."""
    mask = torch.tensor([[1] * 7, [1] * 4 + [0] * 3, [0] * 2 + [1] * 5])
    pad = 1 if "Roberta" in family else 0
    inputs = {"input_ids": torch.randint(2, 13, mask.shape).masked_fill(mask == 0, pad), "attention_mask": mask}
    if family in ("Bert", "Lxmert"):
        inputs["token_type_ids"] = torch.randint(0, 2, mask.shape)
    if family == "Lxmert":
        inputs["visual_feats"] = torch.randn(3, 5, 9).double()
        inputs["visual_pos"] = torch.rand(3, 5, 4).double()
        inputs["visual_attention_mask"] = torch.tensor([[1, 1, 1, 0, 0], [1] * 5, [1, 0, 0, 0, 0]])
    return inputs


def write_case(family: str, head: str):
    torch.manual_seed(0)
    model_class = getattr(transformers, family + HEADS[head])
    config = model_class.config_class(**settings(family, head), architectures=[model_class.__name__])
    model = model_class(config).eval()
    with torch.no_grad():
        # The default start has zero biases and nearly uniform attention, which would hide mistakes.
        for name, parameter in model.named_parameters():
            parameter.normal_(1 if re.search(r"norm\.weight", name, re.I) else 0, 0.4)
    folder = FIXTURES / "models" / f"{config.model_type}-{head}"
    folder.mkdir(parents=True, exist_ok=True)
    config.to_json_file(folder / "config.json")
    save_file(model.state_dict(), folder / "model.safetensors")

    model.double()
    inputs = inputs_for(family)
    expected = {f"input.{camel(name)}": value for name, value in inputs.items()}
    loss = 0
    for name, output in model(**inputs).items():
        expected[f"output.{camel(name)}"] = output
        expected[f"cotangent.{camel(name)}"] = cotangent = torch.randn(output.shape)
        loss = loss + (output * cotangent).sum()
    loss.backward()
    expected |= {f"gradient.{name}": parameter.grad for name, parameter in model.named_parameters()}
    required = {name: value for name, value in inputs.items() if name in ("input_ids", "visual_feats", "visual_pos")}
    expected |= {f"default.{camel(name)}": output for name, output in model(**required).items()}
    narrow = {name: (t.float() if t.is_floating_point() else t.int()).detach().contiguous() for name, t in expected.items()}
    save_file(narrow, folder / "expected.safetensors")
    return model.float()


@torch.no_grad()
def write_pipelines(models: dict) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(TOKENIZERS / "uncased")
    hidden = [models["bare"](**tokenizer(text, return_tensors="pt")).last_hidden_state[0] for text in TEXTS]
    poolings = {
        "mean": lambda h: h.mean(0),
        "cls": lambda h: h[0],
        "max": lambda h: h.amax(0),
        "mean_sqrt_len_tokens": lambda h: h.sum(0) / len(h) ** 0.5,
    }
    classify = transformers.pipeline("text-classification", models["sequence"], tokenizer=tokenizer, top_k=None)
    tag = transformers.pipeline("token-classification", models["token"], tokenizer=tokenizer)
    expected = {
        "texts": TEXTS,
        "features": {name: [rounded(pool(h)) for h in hidden] for name, pool in poolings.items()},
        "labels": classify([*TEXTS, {"text": TEXTS[0], "text_pair": TEXTS[1]}]),
        "entities": {way: [entities(tag(text, aggregation_strategy=way)) for text in TEXTS] for way in ("none", "simple", "first")},
    }
    write_json(FIXTURES / "pipelines.json", expected)


if __name__ == "__main__":
    write_pipelines({head: write_case("Bert", head) for head in HEADS})
    for family in ("Roberta", "XLMRoberta", "DistilBert"):
        for head in HEADS:
            write_case(family, head)
    write_case("Lxmert", "bare")
