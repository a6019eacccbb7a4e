"""Records what PyTorch gives with published checkpoints, for tests/parity."""

import torch
import transformers
from common import ROOT, encodings, entities, rounded, write_json

TEXTS = ["How much is the café table in Gospić?", "Angela Merkel liked those jeans."]
ENCODERS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]
CLASSIFIERS = ["distilbert/distilbert-base-uncased-finetuned-sst-2-english", "cross-encoder/ms-marco-MiniLM-L6-v2"]
TAGGERS = ["dslim/bert-base-NER"]
# Every 37th value reaches each token and, since 37 is prime, many columns, and keeps the files small.
STRIDE = 37


def record(name: str) -> dict:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    batch = tokenizer(TEXTS, padding=True, return_tensors="pt")
    expected = {"name": name, "texts": TEXTS, "stride": STRIDE, "encodings": encodings(tokenizer)}
    if name in ENCODERS:
        model, loading = transformers.AutoModel.from_pretrained(name, output_loading_info=True)
        outputs = model(**batch)
        expected["outputs"] = {"lastHiddenState": rounded(outputs.last_hidden_state.flatten()[::STRIDE])}
        if not loading["missing_keys"]:
            expected["outputs"]["poolerOutput"] = rounded(outputs.pooler_output.flatten()[::STRIDE])
        mask = batch["attention_mask"].unsqueeze(-1)
        mean = (outputs.last_hidden_state * mask).sum(1) / mask.sum(1)
        # Only this repository's modules.json ends in Normalize.
        expected["features"] = rounded((torch.nn.functional.normalize(mean) if name == ENCODERS[0] else mean).flatten()[::STRIDE])
    elif name in CLASSIFIERS:
        classify = transformers.pipeline("text-classification", name, top_k=None, function_to_apply="none")
        results = classify([*TEXTS, {"text": TEXTS[0], "text_pair": TEXTS[1]}])
        expected["labels"] = [[{"label": r["label"], "logit": r["score"]} for r in result] for result in results]
    else:
        tag = transformers.pipeline("token-classification", name)
        expected["entities"] = {way: [entities(tag(text, aggregation_strategy=way)) for text in TEXTS] for way in ("none", "simple", "first")}
    return expected


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    for name in ENCODERS + CLASSIFIERS + TAGGERS:
        write_json(ROOT / "tests/parity/fixtures" / f"{name.split('/')[1]}.json", record(name))
