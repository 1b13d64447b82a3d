import pytest
import torch
from transformers import AutoModel

from probner.corpus import Sentences
from probner.embeddings.encoder import Encoder
from probner.embeddings.pretrained import load_tokenizer
from probner.embeddings.transformer import Transformer
from probner.hardware import multiplies_bytes

pytestmark = pytest.mark.skipif(not multiplies_bytes(torch.device("cpu")), reason="needs VNNI")

NAME = "google-bert/bert-base-cased"


@pytest.fixture(scope="module")
def encoder():
    return Encoder(NAME, device="cpu")


@pytest.fixture(scope="module")
def rows(corpus):
    return [paragraph.split() for paragraph in corpus[:12]]


def test_bytes_give_nearly_the_vectors_that_floats_do(encoder, rows, monkeypatch):
    monkeypatch.setenv("PROBNER_INT8", "0")
    plain = Encoder(NAME, device="cpu")
    assert encoder.transformer.precision == torch.int8 != plain.transformer.precision
    ours, exact = (each.encode(Sentences.from_lists(rows[:2])).float() for each in (encoder, plain))
    assert torch.cosine_similarity(ours - exact.mean(0), exact - exact.mean(0), 2).min() > 0.99


def test_vectors_depend_on_neither_the_batch_nor_the_threads(encoder, rows):
    alone = torch.cat([encoder.encode(Sentences.from_lists([row])) for row in rows])
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert torch.equal(encoder.encode(Sentences.from_lists(rows)), alone)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize("shift", [0, 1000])
def test_a_model_with_a_huge_activation_stays_in_floats(saved_models, shift):
    name = str(saved_models / "encoder")
    model = AutoModel.from_pretrained(name).requires_grad_(False)
    layer = model.encoder.layer[0]
    layer.intermediate.dense.bias[0] += shift
    layer.output.dense.weight[:, 0] = 0
    precision = Transformer(model, load_tokenizer(name)).precision
    assert precision == (torch.float32 if shift else torch.int8)
