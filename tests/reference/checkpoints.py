"""Writes the pickled checkpoints that the readers are tested on, and the values that they hold."""

import argparse
import collections
import pickle

import numpy as np
import torch
from common import FIXTURES, ROOT, write_json
from safetensors.torch import load_file

OUT = ROOT / "packages/runtime/src/pickled/fixtures"


class Loud:
    """Python would run this on loading."""

    def __reduce__(self):
        return (print, ("a checkpoint ran code",))


def weights() -> collections.OrderedDict:
    base = torch.randn(4, 6)
    flat = torch.randn(20)
    tagged = torch.randn(2)
    tagged.note = "an attribute"
    return collections.OrderedDict(
        plain=base,
        tied=base,
        transposed=base.t(),
        sliced=base[1:, 1::2],
        first=flat[2:8].view(2, 3),
        second=flat[11:15],
        expanded=torch.arange(3).expand(2, 3),
        channels_last=torch.randn(2, 3, 2, 2).contiguous(memory_format=torch.channels_last),
        parameter=torch.nn.Parameter(torch.randn(3)),
        tagged=tagged,
        half=torch.randn(3, 3).half().t(),
        brain=torch.randn(3).bfloat16(),
        double=torch.randn(2).double(),
        count=torch.tensor(-70000),
        flags=torch.tensor([True, False]),
        empty=torch.zeros(0, 2),
        größe=torch.tensor([1, 2], dtype=torch.int32),
    )


def expected(tensors: dict) -> dict:
    return {name: [list(t.shape), t.detach().float().flatten().tolist()] for name, t in tensors.items()}


def python2_pickle(name: bytes, values: np.ndarray) -> None:
    """Python 2 wrote the same instructions as Python 3, but with strings for both text and bytes."""

    class Pickler(pickle._Pickler):
        def save_string(self, value):
            data = value.encode() if isinstance(value, str) else value
            self.write(pickle.BINSTRING + len(data).to_bytes(4, "little") + data)

        dispatch = {**pickle._Pickler.dispatch, str: save_string, bytes: save_string}

    with (OUT / "python2.pkl").open("wb") as file:
        Pickler(file, protocol=2).dump({"model": {name: values}, "__author__": b"caf\xe9"})


def main() -> None:
    torch.manual_seed(0)
    OUT.mkdir(parents=True, exist_ok=True)
    state = weights()
    training = {
        "model": {"module.plain": torch.ones(2)},
        "model_ema": collections.OrderedDict((f"module.{name}", t) for name, t in state.items()),
        "optimizer": {"state": {0: {"exp_avg": torch.randn(5), "phase": torch.randn(2, dtype=torch.cfloat)}}},
        "args": argparse.Namespace(lr=1e-4, sizes=(1, 2**40, -(2**70)), names={"a"}, raw=b"\xff", hook=Loud()),
        "loss": torch.tensor(0.5),
    }
    torch.save(training, OUT / "training.pth")
    torch.save(training, OUT / "legacy.pth", _use_new_zipfile_serialization=False)
    torch.save({"state_dict": state, "model_ema": None, "seen": frozenset([1])}, OUT / "lightning.ckpt", pickle_protocol=4)
    torch.save(torch.nn.Linear(2, 2), OUT / "module.pth")

    arrays = {
        "matrix": torch.randn(3, 4).numpy(),
        "fortran": np.asfortranarray(torch.randn(2, 3, 2).numpy()),
        "long": np.array([-1, 200]),
        "half": np.array([1.5, -2], dtype=np.float16),
        "empty": np.zeros((0, 2), dtype=np.float32),
    }
    for protocol in (2, 5):
        (OUT / f"protocol{protocol}.pkl").write_bytes(pickle.dumps({"model": arrays, "__author__": "us"}, protocol))
    python2_pickle(b"matrix", arrays["matrix"])
    write_json(OUT / "expected.json", {"torch": expected(state), "numpy": expected({k: torch.tensor(a) for k, a in arrays.items()})})

    bert = list(load_file(FIXTURES / "models/bert-bare/model.safetensors").items())
    shards = {f"pytorch_model-{n + 1}.bin": dict(bert[n::2]) for n in range(2)}
    folder = FIXTURES / "pickled/bert-bare"
    write_json(folder / "pytorch_model.bin.index.json", {"weight_map": {key: file for file, shard in shards.items() for key in shard}})
    for legacy, (file, shard) in enumerate(shards.items()):
        torch.save(shard, folder / file, _use_new_zipfile_serialization=not legacy)


if __name__ == "__main__":
    main()
