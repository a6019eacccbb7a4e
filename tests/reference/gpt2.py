"""Writes a tiny GPT-2 with PyTorch's outputs and gradients in float64, and the published GPT-2's greedy output."""

import torch
import transformers
from common import FIXTURES, HARD_TEXTS, ROOT, rounded, write_json
from safetensors.torch import save_file

PUBLISHED = "openai-community/gpt2"
PROMPTS = ["How much is that pair of jeans?", "日本の首都は", "Alan Turing theorized that computers would one day become", ""]
STRIDE = 211


def greedy(model, tokenizer, prompt: str, count: int) -> dict:
    ids = tokenizer(prompt, add_special_tokens=False).input_ids or [model.config.bos_token_id]
    end = model.config.eos_token_id
    mask = torch.ones(1, len(ids), dtype=torch.long)
    output = model.generate(torch.tensor([ids]), attention_mask=mask, max_new_tokens=count, do_sample=False, pad_token_id=end)
    new = [token for token in output[0, len(ids) :].tolist() if token != end]
    text = tokenizer.decode(new, clean_up_tokenization_spaces=False)
    return {"prompt": prompt, "promptIds": ids, "ids": new, "text": text}


def write_tiny() -> None:
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(FIXTURES / "tokenizers/byte-level")
    sizes = {"vocab_size": 340, "n_positions": 72, "n_embd": 8, "n_head": 2, "n_layer": 2, "n_inner": 12}
    config = transformers.GPT2Config(
        **sizes, bos_token_id=0, eos_token_id=2, scale_attn_by_inverse_layer_idx=True, architectures=["GPT2LMHeadModel"]
    )
    model = transformers.GPT2LMHeadModel(config).eval()
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.normal_(1 if "ln_" in name and "weight" in name else 0, 0.1 if "bias" in name else 0.5)
    folder = FIXTURES / "models/gpt2"
    folder.mkdir(parents=True, exist_ok=True)
    config.to_json_file(folder / "config.json")
    save_file({name: value.detach() for name, value in model.named_parameters()}, folder / "model.safetensors")

    model.double()
    mask = torch.tensor([[1] * 6, [0] * 2 + [1] * 4])
    inputs = {"inputIds": torch.randint(340, mask.shape), "attentionMask": mask, "positionIds": (mask.cumsum(1) - 1).clamp(min=0)}
    logits = model(inputs["inputIds"], attention_mask=mask, position_ids=inputs["positionIds"]).logits
    targets = torch.randint(340, mask.shape).masked_fill(mask == 0, -100)
    torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten()).backward()
    expected = {
        **inputs,
        "targets": targets,
        "logits": logits,
        "unmaskedHidden": model.transformer(inputs["inputIds"]).last_hidden_state,
        **{f"gradient.{name}": parameter.grad for name, parameter in model.named_parameters()},
    }
    narrow = {name: (t.float() if t.is_floating_point() else t.int()).detach().contiguous() for name, t in expected.items()}
    save_file(narrow, folder / "expected.safetensors")
    write_json(folder / "greedy.json", [greedy(model, tokenizer, prompt, 24) for prompt in (PROMPTS[0], "那条 👍", "")])


@torch.no_grad()
def write_published() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(PUBLISHED)
    model = transformers.GPT2LMHeadModel.from_pretrained(PUBLISHED).eval()
    runs = [greedy(model, tokenizer, prompt, 32) for prompt in PROMPTS]
    logits = model(torch.tensor([runs[0]["promptIds"]])).logits
    texts = [*HARD_TEXTS, "one<|endoftext|> two , three n't ."]
    expected = {
        "name": PUBLISHED,
        "encodings": [{"text": text, "ids": tokenizer(text).input_ids} for text in texts],
        "stride": STRIDE,
        "logits": rounded(logits[0, -1, ::STRIDE]),
        "runs": runs,
    }
    write_json(ROOT / "tests/parity/fixtures/gpt2.json", expected)


if __name__ == "__main__":
    write_tiny()
    write_published()
