"""The GPU's code path, on a simulated GPU. This finds tensors on the wrong device, and no more."""

import sys
import weakref

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from probner import Recognizer
from probner.inference import SVI
from probner.pipeline.default_recipe import DefaultRecipe, TextStage
from probner.refine import Training

BRIEF = Training(epochs=1, min_steps=30)
# Libraries are told of a second CPU, so that they pass the device on but call no CUDA.
GPU, SECOND_CPU = torch.device("cuda"), torch.device("cpu", 1)


def asked_by_probner(depth):
    frame = sys._getframe(depth + 1)
    through_model = frame.f_code.co_qualname.startswith("ModuleUtilsMixin.device")
    return through_model or frame.f_globals["__name__"].startswith("probner")


def is_gpu(place):
    return isinstance(place, str | torch.device) and torch.device(place) in {GPU, SECOND_CPU}


class SimulatedGpu(TorchFunctionMode):
    """Notes which storages would be on a GPU, and refuses what CUDA does."""

    def __init__(self):
        super().__init__()
        self.storages = weakref.WeakSet()

    def holds(self, tensor):
        return tensor.untyped_storage() in self.storages

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = dict(options or {}), getattr(function, "__name__", "")
        tensors = [each for each in tree_leaves([arguments, options]) if isinstance(each, Tensor)]
        there = [self.holds(each) for each in tensors]
        wanted = options.get("device")
        if is_gpu(wanted):
            options["device"] = "cpu"
        if name == "__get__" and there[0] and function.__self__ in (Tensor.device, Tensor.is_cpu):
            if function.__self__ is Tensor.is_cpu:
                return not asked_by_probner(1)
            return GPU if asked_by_probner(1) else SECOND_CPU
        if name in {"numpy", "__array__"} and there[0]:
            raise TypeError("a tensor on the GPU was given to NumPy")
        if name in {"to", "cpu", "type_as"}:
            places = [each for each in arguments if isinstance(each, str | torch.device)]
            arguments = ["cpu" if is_gpu(each) else each for each in arguments]
            wanted = "cpu" if name == "cpu" else next(iter(places), wanted)
            goal = there[-1]
        elif name in {"__getitem__", "__setitem__", "copy_"}:
            goal = there[0]
            indexes = [t for t in tree_leaves(arguments[1]) if isinstance(t, Tensor) and t.ndim]
            if name != "copy_" and not goal and any(map(self.holds, indexes)):
                raise RuntimeError("a tensor on the CPU was indexed from the GPU")
            picks = any(getattr(t, "ndim", 0) for t in tree_leaves(arguments[1]))
            if name == "__setitem__" and picks:
                self.require_one_device(name, [arguments[0], arguments[2]])
        elif name in {"__set__", "_has_compatible_shallow_copy_type", "_parse_to", "view_as"}:
            return function(*arguments, **options)
        else:
            goal = there[0] if name.startswith("new_") else any(there)
            self.require_one_device(name, tensors)
        if wanted is not None:
            goal = is_gpu(wanted)
        result = function(*arguments, **options)
        moved = isinstance(result, Tensor) and tensors and goal != there[0]
        if moved and result.untyped_storage() is tensors[0].untyped_storage():
            result = result.clone()
        for each in tree_leaves(result if goal else []):
            if isinstance(each, Tensor):
                self.storages.add(each.untyped_storage())
        return result

    def require_one_device(self, name, values):
        places = {
            self.holds(t) for t in values if isinstance(t, Tensor) and (t.ndim or self.holds(t))
        }
        if len(places) > 1:
            raise RuntimeError(f"{name} got tensors on two devices")


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: asked_by_probner(1))
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    with SimulatedGpu() as simulated:
        yield simulated


def test_the_simulation_refuses_what_cuda_does(gpu):
    here, there = torch.arange(3), torch.arange(3).to("cuda") * 2
    assert (there[here].cpu() + here + torch.tensor(1)).tolist() == [1, 4, 7]
    for mistake in there.numpy, lambda: here + there, lambda: here[there]:
        with pytest.raises((TypeError, RuntimeError)):
            mistake()


def check_fit(gpu, texts, folder, **settings):
    ner = Recognizer(training=BRIEF, device="cuda", **settings).fit(texts)
    assert gpu.holds(ner.model_.tagger.network.output.weight)
    assert gpu.holds(ner.model_.stages["types"].data.vectors)
    ner.save(folder)
    assert Recognizer.load(folder, "cuda").predict(texts[:2]) == ner.predict(texts[:2])


def test_the_default_recipe(gpu, corpus, tmp_path):
    types = {"person": {"examples": ["Ada Byron"]}, "country": {}}
    unfilled = DefaultRecipe(text=TextStage(min_words=0))
    check_fit(gpu, corpus[:6], tmp_path, types=types, tagger="fast", recipe=unfilled)


def test_the_paper_recipe(gpu, corpus, tmp_path, saved_models):
    encoder, brief = str(saved_models / "encoder"), SVI(steps=3, learning_rate=0.0002)
    settings = {"recipe": "paper", "tagger": "contextual", "inference": brief}
    check_fit(gpu, corpus[:20], tmp_path, embeddings=encoder, **settings)
