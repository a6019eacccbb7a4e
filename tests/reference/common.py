"""What the fixture scripts share."""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "packages/models/test/fixtures"

# Where tokenizers tend to disagree.
HARD_TEXTS = [
    "How much is that pair of jeans?",
    "Gospić",
    "caf\u00e9 cafe\u0301",
    "Cretaceous–Paleogene",
    "那条牛仔裤 a\U00020000b \uf900",
    "nice 👍🏽 hat👩‍👩‍👧",
    "a" * 100 + " " + "a" * 101,
    "constructor __proto__ toString hasOwnProperty",
    "ΟΔΟΣ İstanbul Straße",
    "  two\tspaces\r\nand\u00a0more\u3000here ",
    "zero\u200bwidth\u00ad \x00null \ufffd \ufeffmark\x0bup\x85down",
    "it's $5.99, isn't it?! ^_^ `x` «red» ¿no?",
    "the [MASK] hat [SEP] the <mask> hat </s> [mask]",
    "ﬁne ＪＥＡＮＳ ½ 한국어 ｶﾞ …",
    "",
    " ",
]


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, separators=(",", ":")) + "\n")


def rounded(tensor) -> list[float]:
    """Flat, with the digits that a float32 holds."""
    return [float(f"{value:.7g}") for value in tensor.flatten().tolist()]


def encodings(tokenizer) -> list[dict]:
    """Every hard text alone, then pairs, whole and truncated."""

    def case(text: str, pair: str | None = None, max_length: int | None = None) -> dict:
        batch = [text if pair is None else (text, pair)]
        limits = {"truncation": True, "max_length": max_length} if max_length else {}
        encoded = tokenizer(batch, return_token_type_ids=True, **limits)
        inputs = {"text": text, "textPair": pair, "maxLength": max_length}
        return {
            **{key: value for key, value in inputs.items() if value is not None},
            "ids": encoded["input_ids"][0],
            "typeIds": encoded["token_type_ids"][0],
        }

    short, long = "the red hat", HARD_TEXTS[0] + " the black one"
    pairs = [(short, long), (long, short), (long, long), (short, ""), (long, None)]
    return [case(text) for text in HARD_TEXTS] + [case(*pair, limit) for pair in pairs for limit in (None, 8, 11)]


def entities(results: list[dict]) -> list[dict]:
    return [
        {"label": r.get("entity_group", r.get("entity")), "score": float(r["score"]), "start": int(r["start"]), "end": int(r["end"])}
        for r in results
    ]
