"""Writes tiny ResNets and the map operations, with PyTorch's outputs and gradients in float64."""

import torch
import torch.nn.functional as F
import transformers
from common import FIXTURES
from safetensors.torch import save_file

FOLDER = FIXTURES / "resnet"


def save(tensors: dict, name: str) -> None:
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    save_file({key: t.detach().float().contiguous() for key, t in tensors.items()}, FOLDER / name / "expected.safetensors")


def channels_last(x):
    return x.permute(0, 2, 3, 1)


def write_classifier(name: str, **settings) -> None:
    torch.manual_seed(0)
    config = transformers.ResNetConfig(
        embedding_size=4, id2label={0: "hat", 1: "jeans", 2: "sofa"}, architectures=["ResNetForImageClassification"], **settings
    )
    model = transformers.ResNetForImageClassification(config).eval()
    with torch.no_grad():
        # A fresh batch norm does nothing, which would hide mistakes.
        for norm in (module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)):
            norm.weight.normal_(1, 0.3), norm.bias.normal_(0.2, 0.3), norm.running_mean.normal_(0, 0.3), norm.running_var.uniform_(0.5, 2)
            norm.requires_grad_(False)
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    config.to_json_file(FOLDER / name / "config.json")
    save_file(model.state_dict(), FOLDER / name / "model.safetensors")

    pixels, cotangent = torch.randn(2, 3, 21, 18).double(), torch.randn(2, 3)
    logits = model.double()(pixels).logits
    (logits * cotangent).sum().backward()
    gradients = {f"gradient.{key}": each.grad for key, each in model.named_parameters() if each.requires_grad}
    save({"pixelValues": channels_last(pixels), "logits": logits, "cotangent": cotangent, **gradients}, name)


def write_operations() -> None:
    torch.manual_seed(0)
    x, weight, gain, bias = torch.randn(2, 6, 26, 14).double(), torch.randn(3, 6, 3, 2).double(), *torch.randn(2, 6).double()
    maps = {
        "x": x,
        "conv2d": F.conv2d(x, weight, stride=(3, 2), padding=(2, 1), dilation=(2, 3)),
        "avgPool2d": F.avg_pool2d(x, 3, stride=2, padding=1),
        # In float32, and at these sizes, the source pixel is not always the one that exact arithmetic gives.
        "upsampleNearest": F.interpolate(x.float(), size=(22, 46)),
        "groupNorm": F.group_norm(x, 2, gain, bias),
    }
    save({**{key: channels_last(each) for key, each in maps.items()}, "weight": weight, "gain": gain, "bias": bias}, "operations")


if __name__ == "__main__":
    write_classifier("basic", layer_type="basic", depths=[1, 1], hidden_sizes=[4, 8])
    write_classifier("bottleneck", depths=[2, 1], hidden_sizes=[16, 16])
    write_classifier("bottleneck-1x1", depths=[1, 1], hidden_sizes=[16, 16], downsample_in_bottleneck=True)
    write_operations()
