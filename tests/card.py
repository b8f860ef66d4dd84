"""A stand-in for a graphics card: CPU tensors that keep CUDA's rules, and count its costs."""

from collections import Counter
from typing import ClassVar

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

_WAITS = {"cpu", "item", "tolist", "__bool__", "__float__", "__int__", "__index__", "nonzero"}


class OnCard(torch.Tensor):
    """Refuses to become an array, and to meet an array or a tensor of the host."""

    calls: ClassVar = Counter()
    """Of "operations", "waits" for the card, and "numbers" brought to the host."""

    @property
    def device(self):
        return torch.device("cuda", 0)

    @classmethod
    def __torch_function__(cls, function, types, arguments=(), named=None):
        name = function.__name__
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        for each in tree_leaves((arguments, named)):
            if isinstance(each, np.ndarray) or (type(each) is torch.Tensor and each.ndim):
                raise RuntimeError(f"{name} expected all tensors to be on the same device")
        cls.calls["operations"] += name != "__get__"
        cls.calls["waits"] += name in _WAITS
        if name != "cpu":
            return super().__torch_function__(function, types, arguments, named)
        with torch._C.DisableTorchFunctionSubclass():
            cls.calls["numbers"] += arguments[0].numel()
            return arguments[0].clone()


def install(monkeypatch):
    """Make "cuda" a device that gives `OnCard` tensors."""

    def placing(make):
        def made(*arguments, device=None, **named):
            tensor = make(*arguments, **named)
            return tensor.as_subclass(OnCard) if "cuda" in str(device) else tensor

        return made

    def to(tensor, device):
        assert "cuda" in str(device)
        return tensor if type(tensor) is OnCard else tensor.clone().as_subclass(OnCard)

    for name in ("empty", "arange", "tensor"):
        monkeypatch.setattr(torch, name, placing(getattr(torch, name)))
    monkeypatch.setattr(torch.Tensor, "to", to)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    OnCard.calls.clear()
