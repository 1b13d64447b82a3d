import gzip
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from probner import ProbnerError
from probner.corpus import Sentences
from probner.embeddings.cache import cached
from probner.embeddings.encoder import Encoder
from probner.embeddings.prompter import Prompter
from probner.embeddings.reduction import cat_lazily
from probner.embeddings.static import distil_vectors, is_vector_file, read_vectors
from probner.hardware import fast_dtype

WORDS, VECTORS = ["the", "köln", "0"], np.array([[0.5, -1], [2, 0.25], [1, 1]], np.float32)


@pytest.fixture(params=["0", "1"], ids=["floats", "bytes where there is VNNI"])
def encoder(saved_models, monkeypatch, request):
    monkeypatch.setenv("PROBNER_INT8", request.param)
    return Encoder(str(saved_models / "encoder"), layers=[1, 2], device="cpu")


def test_word_vectors_are_the_means_of_the_whole_models_pieces(encoder):
    rows = [["Marie", "Curie", "left", "Zürich"], ["Hi"]]
    vectors, whole = (
        encoder.encode(Sentences.from_lists(rows)),
        AutoModel.from_pretrained(encoder.name),
    )
    expected = []
    for words in rows:
        pieces = encoder.tokenizer(words, is_split_into_words=True, return_tensors="pt")
        states = torch.stack(whole(**pieces, output_hidden_states=True).hidden_states[1:3], 2)[0]
        expected += [
            states[slice(*pieces.word_to_tokens(word))].mean(0) for word in range(len(words))
        ]
    torch.testing.assert_close(vectors.float(), torch.stack(expected), atol=0.05, rtol=0)


def test_every_word_gets_a_vector(encoder):
    words = ["[MASK]", "\u0301", "😀", "y" * 5000, *["Curie"] * 700]
    vectors = encoder.encode(Sentences.from_lists([words])).float()
    assert vectors.shape == (704, 2, encoder.size)
    assert (vectors.std(2) > 0.1).all()


def test_blanks_get_the_whole_models_predictions(encoder):
    prompter = Prompter(encoder)
    (found,) = prompter.distributions(
        prompter.states([["a", None], ["Curie", "and", None, "left"]])
    )
    ids = encoder.tokenizer("Curie and", add_special_tokens=False).input_ids
    rest = encoder.tokenizer("left").input_ids
    batch = torch.tensor([[rest[0], *ids, encoder.tokenizer.mask_token_id, *rest[1:]]])
    whole = AutoModelForMaskedLM.from_pretrained(encoder.name, dtype=fast_dtype(encoder.device))
    expected = whole(batch).logits[0, 1 + len(ids)].float().softmax(0)
    tolerance = 0.05 if prompter.transformer.precision == torch.int8 else 0.02
    torch.testing.assert_close(found[1], expected, rtol=tolerance, atol=0)


def test_piece_vectors_are_scaled_sums(encoder):
    table, words = encoder.piece_vectors(), ["a", "Zürich", "Curie's"]
    for word, found in zip(words, table.lookup(words), strict=True):
        ids = encoder.tokenizer(word, add_special_tokens=False).input_ids
        expected = table.vectors[ids].sum(0, dtype=float) / len(ids) ** 0.5
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_parts_are_joined_as_they_come():
    whole = torch.arange(14).view(7, 2)
    assert torch.equal(cat_lazily(iter(whole.split(3)), 7), whole)


def test_the_cache_is_bounded_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("PROBNER_CACHE", str(tmp_path))
    monkeypatch.setenv("PROBNER_CACHE_GB", "1e-5")
    computed = []

    def get(key):
        for path in tmp_path.rglob("*.vectors"):  # age the entries, since clocks are coarse
            os.utime(path, (0, path.stat().st_mtime - 10))
        return cached([key], lambda: computed.append(key) or torch.full([1000], float(ord(key))))

    assert [chr(int(get(key)[0])) for key in "abacab"] == list("abacab")
    assert computed == list("abcb")
    for path in tmp_path.rglob("*.vectors"):
        path.write_bytes(b"damaged")
    assert get("b")[0] == ord("b")
    for path in tmp_path.rglob("*.vectors"):  # damage that keeps the size
        path.write_bytes(path.read_bytes()[:-1] + b"\0")
    assert get("b")[-1] == ord("b")


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize(
    "options", [{"write_header": False}, {}, {"binary": True}], ids=["glove", "text", "binary"]
)
def test_vector_files(tmp_path, options, suffix):
    table, path = KeyedVectors(2), tmp_path / f"vectors{suffix}"
    table.add_vectors(WORDS, VECTORS)
    table.save_word2vec_format(str(path), **options)
    found = read_vectors(path).lookup(["the", "Köln", "1990", "unknown"])
    np.testing.assert_allclose(found, [*VECTORS, VECTORS.mean(0)])


def test_fasttext_models(tmp_path):
    model = FastText([WORDS], vector_size=4, min_count=1, bucket=20)
    save_facebook_model(model, str(tmp_path / "m.bin"))
    (tmp_path / "m.bin.gz").write_bytes(gzip.compress((tmp_path / "m.bin").read_bytes()))
    for name in "m.bin", "m.bin.gz":
        np.testing.assert_allclose(
            read_vectors(tmp_path / name).lookup(WORDS), model.wv[WORDS], atol=1e-6
        )


@pytest.mark.parametrize("folders", [("", ""), ("hash", "embeddings")])
def test_senna_files(tmp_path, folders):
    words, vectors = (
        Path(tmp_path, folders[0], "words.lst"),
        Path(tmp_path, folders[1], "embeddings.txt"),
    )
    for path in words, vectors:
        path.parent.mkdir(exist_ok=True)
    words.write_text("\n".join(WORDS), encoding="utf-8")
    np.savetxt(vectors, VECTORS)
    for choice in tmp_path, vectors:
        assert is_vector_file(choice)
        np.testing.assert_allclose(read_vectors(choice).lookup(WORDS), VECTORS)


def test_other_files_are_not_vectors(tmp_path):
    (tmp_path / "a.txt").write_text("just some prose\n")
    with pytest.raises(ProbnerError, match="not GloVe"):
        read_vectors(tmp_path / "a.txt")


def test_distilling_averages_each_words_uses():
    vectors = torch.tensor([[0.0, 0], [3, 4], [6, 8], [3, 0]])
    a, b, c = distil_vectors(Sentences.from_lists([["a", "b", "a", "c"]]), vectors).vectors
    assert np.linalg.norm([a - b, a - c], axis=1) == pytest.approx([0, 4], abs=1e-5)


def test_an_encoder_without_its_vocabulary_is_refused(saved_models, tmp_path):
    for name in "config.json", "model.safetensors":
        (tmp_path / name).write_bytes((saved_models / "encoder" / name).read_bytes())
    with pytest.raises(ProbnerError, match="cannot load the encoder"):
        Encoder(str(tmp_path))


@pytest.mark.parametrize("kind", ["roberta", "distilbert", "modernbert", "albert", "deberta-v2"])
def test_other_architectures_fill_blanks_as_they_do_whole(saved_models, tmp_path, kind):
    tokenizer = AutoTokenizer.from_pretrained(saved_models / "encoder")
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    torch.manual_seed(0)
    whole = AutoModelForMaskedLM.from_config(config).eval()
    torch.nn.init.normal_(whole.get_output_embeddings().weight, std=0.3)
    for part in tokenizer, whole:
        part.save_pretrained(tmp_path)
    prompter = Prompter(Encoder(str(tmp_path), device="cpu"))
    (found,) = prompter.distributions(prompter.states([["a", "b", "c", None], ["a", None]]))
    expected = whole(tokenizer("a [MASK]", return_tensors="pt").input_ids).logits[0, 2]
    torch.testing.assert_close(found[1].log(), expected.log_softmax(0), atol=0.15, rtol=0)
