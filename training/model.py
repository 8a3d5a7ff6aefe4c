"""The network: the first half of MobileNetV4-Conv-S (Qin et al. 2024) under a small decoder.

It gives no mask, but a linear colour rule for each second pixel. Applied to the photo's own
pixels, that keeps edges sharp at any size.
"""

from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from pathlib import Path

import onnx
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# A rule weighs brightness, and two differences that are small between a leaf and its ground.
_OPPONENTS = torch.tensor([[1 / 6, 1 / 6, 1 / 6], [-2, 2, 0], [0, 1, -1]])


class Layer(nn.Sequential):
    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: int,
        stride: int = 1,
        groups: int = 1,
        relu: bool = True,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
        self.bn = nn.BatchNorm2d(outputs)
        if relu:
            self.act = nn.ReLU(inplace=True)

    def forward(self, features: Tensor) -> Tensor:
        if self.conv.kernel_size[0] < 5:
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):  # in bfloat16 these take ten times as long
            return super().forward(features.float()).to(features.dtype)


class Bottleneck(nn.Sequential):
    """Its parts have the names that the pretrained weights use."""

    def __init__(self, inputs: int, wide: int, first: int, middle: int, stride: int = 1) -> None:
        super().__init__()
        self.skips = stride == 1
        if first:
            self.dw_start = Layer(inputs, inputs, first, groups=inputs, relu=False)
        self.pw_exp = Layer(inputs, wide, 1)
        if middle:
            self.dw_mid = Layer(wide, wide, middle, stride, groups=wide)
        self.pw_proj = Layer(wide, 96, 1, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        changed = super().forward(features)
        return features + changed if self.skips else changed


class Rise(nn.Module):
    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.coarse = nn.Conv2d(coarse, outputs, 1, bias=False)
        self.fine = Layer(fine, outputs, 1, relu=False)
        self.mix = Layer(outputs, outputs, 3)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        doubled = functional.interpolate(self.coarse(coarse), scale_factor=2.0)
        return self.mix(functional.relu(doubled + self.fine(fine)))


class PlantNetwork(nn.Module):
    """From RGB, as (level − 114) / 58, to each rule's weights of those three and its constant."""

    def __init__(self) -> None:
        super().__init__()
        self.fixed_ends: list[Tensor] = []  # for export: OpenCV is quicker with plain weights
        self.conv_stem = nn.Conv2d(3, 32, 3, 2, 1, bias=False)
        self.opponent_stem = nn.Parameter(torch.zeros(32, 3, 3, 3))
        self.bn1 = nn.BatchNorm2d(32)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(Layer(32, 32, 3, 2), Layer(32, 32, 1)),
                nn.Sequential(Layer(32, 96, 3, 2), Layer(96, 64, 1)),
                nn.Sequential(
                    Bottleneck(64, 192, 5, 5, stride=2),
                    *(Bottleneck(96, 192, 0, 3) for _ in range(4)),
                    Bottleneck(96, 384, 3, 0),
                ),
            ]
        )
        self.rises = nn.ModuleList([Rise(96, 64, 48), Rise(48, 32, 32), Rise(32, 32, 16)])
        self.rule = nn.Conv2d(16, 4, 1)
        nn.init.normal_(self.rule.weight, std=0.02)
        self.rule.bias.data = torch.tensor([0.0, 0, 0, -2])
        self.register_buffer("to_rgb", torch.block_diag(_OPPONENTS, torch.ones(1, 1)))

    def start_from_imagenet(self) -> None:
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        self.load_state_dict(weights, strict=False)

    def start_from(self, exported: Path, sample: Tensor) -> None:
        """Export folds each normalisation into its convolution. A sample batch parts them again."""
        graph = onnx.load(exported).graph
        stored = {each.name: each for each in graph.initializer} | {
            node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"
        }
        *folded, (weights, constants) = (
            [torch.tensor(onnx.numpy_helper.to_array(stored[name])) for name in node.input[1:]]
            for node in graph.node
            if node.op_type == "Conv"
        )
        to_rule = self.to_rgb.inverse()
        self.rule.weight.data = torch.einsum("ciyx,ck->kiyx", weights, to_rule)
        self.rule.bias.data = constants @ to_rule
        layers = [each for each in self.modules() if isinstance(each, nn.Conv2d | nn.BatchNorm2d)]
        with ExitStack() as hooks, torch.no_grad():
            for conv, following in pairwise(layers):
                if isinstance(conv, nn.Conv2d):
                    conv.weight.data, *shift = folded.pop(0)
                    if shift:
                        gain = (
                            conv.weight.flatten(1).norm(dim=1)
                            / conv.weight[0].numel() ** 0.5
                            / 0.05
                        )
                        conv.weight /= gain.view(-1, 1, 1, 1) + 1e-9
                        unfold = partial(_unfold, gain, *shift)
                        hooks.enter_context(following.register_forward_pre_hook(unfold))
            self.eval()(sample)
        self.train()

    def ends(self) -> tuple[Tensor, Tensor, Tensor]:
        """The first layer's weights, and the last one's weights and constants, in terms of RGB."""
        return (
            self.conv_stem.weight + torch.einsum("okyx,kc->ocyx", self.opponent_stem, _OPPONENTS),
            torch.einsum("kiyx,kc->ciyx", self.rule.weight, self.to_rgb),
            self.rule.bias @ self.to_rgb,
        )

    def forward(self, rgb: Tensor) -> Tensor:
        stem, *rule = self.fixed_ends or self.ends()
        levels = [functional.relu(self.bn1(functional.conv2d(rgb, stem, None, 2, 1)))]
        for block in self.blocks:
            levels.append(block(levels[-1]))
        features = levels.pop()
        for rise in self.rises:
            features = rise(features, levels.pop())
        return functional.conv2d(features, *rule)


def _unfold(gain: Tensor, shift: Tensor, norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    norm.running_var, norm.running_mean = torch.var_mean(inputs[0], (0, 2, 3))
    norm.weight.data = gain * (norm.running_var + norm.eps).sqrt()
    norm.bias.data = gain * norm.running_mean + shift


def log_odds(rules: Tensor, rgb: Tensor) -> Tensor:
    rules = functional.interpolate(rules.float(), scale_factor=2.0, mode="bilinear")
    return (rules[:, :3] * rgb).sum(1) + rules[:, 3]
