"""Writes small vocabularies of our own, and the ids that transformers gives with them."""

import string

from common import FIXTURES, HARD_TEXTS, encodings, write_json
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoTokenizer

WORDS = (
    "the red black hat jeans how much is that pair of one cafe café gos Gos ##pic ##pić cretaceous paleo ##gene – 那 条 \U00020000 "
    "constructor proto _ aaaaaaaaaa ##aaaaaaaaaa οδοσ οδος istanbul ##ß zero ##width mask ? ! , . ' $ ^ ` « [ ] 👍"
).split()
WORD_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *string.ascii_lowercase]
WORD_PIECES += [f"##{letter}" for letter in string.ascii_lowercase]
FOLDER = FIXTURES / "tokenizers"


def record(name: str, config: dict) -> None:
    write_json(FOLDER / name / "tokenizer_config.json", config)
    tokenizer = AutoTokenizer.from_pretrained(FOLDER / name)
    # Offsets count code points in Python and UTF-16 units in JavaScript; this text has none that differ.
    text = "  Gospić's café–hat, ЖЖ 那条 [MASK] Paleogene मोदी jeans!"
    offsets = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
    write_json(FOLDER / name / "expected.json", {"encodings": encodings(tokenizer), "spans": {"text": text, "offsets": offsets}})


if __name__ == "__main__":
    for name, lowercase in [("uncased", True), ("cased", False)]:
        (FOLDER / name).mkdir(parents=True, exist_ok=True)
        (FOLDER / name / "vocab.txt").write_text("\n".join(WORD_PIECES) + "\n")
        record(name, {"tokenizer_class": "BertTokenizer", "do_lower_case": lowercase})

    (FOLDER / "byte-level").mkdir(parents=True, exist_ok=True)
    bpe = ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    bpe.train_from_iterator(HARD_TEXTS, vocab_size=340, min_frequency=1, special_tokens=specials, show_progress=False)
    bpe.save_model(str(FOLDER / "byte-level"))
    # As in the published RoBERTa, the mask swallows the space before it.
    mask = {"content": "<mask>", "lstrip": True, "special": True, "normalized": False}
    record("byte-level", {"tokenizer_class": "RobertaTokenizer", "added_tokens_decoder": {"4": mask}})
