from dataclasses import dataclass, field

import numpy as np
import pytest
import torch
import torchcrf
from threadpoolctl import threadpool_limits

from probner.corpus import Sentences, Spans
from probner.corpus.ragged import bounds_of, owners
from probner.embeddings.tables import WordVectors
from probner.kernels.chain import viterbi
from probner.refine import CRF, Inputs, NeuralTagger, PolicySelector, Training, train
from probner.refine.pooling import pooled_types
from probner.refine.selector import Evidence, advantages
from probner.refine.swapping import respelled, swapped
from probner.refine.training import PAPER_TRAINING
from probner.tagging import decode


def test_the_crf_agrees_with_pytorch_crf():
    generator, lengths = torch.Generator().manual_seed(0), [6, 1, 4]
    bounds, mask = bounds_of(lengths), torch.arange(6) < torch.tensor(lengths)[:, None]
    ours, theirs = CRF(2).double(), torchcrf.CRF(5, batch_first=True).double()
    ours.moves.data.normal_(generator=generator)
    moves = ours.moves.detach().masked_fill(~torch.from_numpy(ours.allowed), -1e4)
    theirs.transitions.data, theirs.start_transitions.data, theirs.end_transitions.data = (
        moves[:5],
        *moves[5:],
    )
    emissions = torch.randn(3, 6, 5, generator=generator, dtype=torch.float64, requires_grad=True)
    tags = torch.tensor([[1, 2, 0, 3, 4, 3], [3, 0, 0, 0, 0, 0], [0, 1, 1, 2, 0, 0]])
    weights = torch.tensor([1.0, 2.0, -0.5], dtype=torch.float64)

    found = ours(emissions[mask], tags[mask].numpy(), bounds)
    expected = -theirs(emissions, tags, mask, reduction="none")
    torch.testing.assert_close(found, expected)
    gradients = torch.autograd.grad(found @ weights, [emissions, ours.moves])
    parameters = [emissions, theirs.transitions, theirs.start_transitions, theirs.end_transitions]
    by_emission, *by_move = torch.autograd.grad(expected @ weights, parameters)
    torch.testing.assert_close(gradients, (by_emission, torch.vstack(by_move)))
    best = [tag for path in theirs.decode(emissions, mask) for tag in path]
    assert viterbi(ours.chain(emissions[mask], bounds)).tolist() == best


def test_an_entity_scores_its_least_certain_decision():
    emissions = torch.tensor([[0.2, 0.8, 0], [0.6, 0, 0.4], [0.1, 0.9, 0]]).log()
    spans = decode(CRF(1).chain(emissions, bounds_of([2, 1])))
    # The first sentence's paths: O O 0.12, B O 0.48, B I 0.32.
    np.testing.assert_allclose(spans.scores, [0.6 / 0.92, 0.9], rtol=1e-6)


def toy_corpus(count):
    """Sentences in which words that start with P and L are entities, and their tags."""
    rng = np.random.default_rng(0)
    words = [f"{kind}{number}" for kind in "wwwwPL" for number in range(15)]
    sentences = Sentences.from_lists(
        rng.choice(words, rng.integers(3, 15)).tolist() for _ in range(count)
    )
    table = WordVectors(words, rng.normal(size=(len(words), 16)).astype(np.float32))
    return sentences, np.array(["wP L".index(word[0]) for word in sentences.words]), Inputs(table)


def trained(sentences, tags, inputs, training, selector=None):
    tagger = NeuralTagger.untrained(["P", "L"], inputs, device="cpu")
    return tagger, train(tagger.network, inputs.features(sentences), tags, training, selector)


@pytest.mark.parametrize(
    "training", [Training(min_steps=60), PAPER_TRAINING], ids=["adam", "paper"]
)
def test_a_tagger_learns_whatever_its_batch(training):
    sentences, tags, inputs = toy_corpus(150)
    tagger, history = trained(sentences, tags, inputs, training)
    assert history[-1] > history[0]
    together = tagger.chain(sentences)
    assert (viterbi(together) == tags).mean() > 0.97
    alone, positions = sentences.select(np.array([7]))
    np.testing.assert_allclose(
        tagger.chain(alone).emissions, together.emissions[positions], atol=1e-4
    )


@pytest.mark.parametrize("scale", [1, 8], ids=["mild", "saturated"])
def test_the_frozen_network_agrees_with_torch(scale):
    sentences, _, inputs = toy_corpus(600)
    sentences += Sentences.from_lists([["Überschallgeschwindigkeit"], ["日本", "1,5", "U.S."]])
    tagger = NeuralTagger.untrained(["P", "L"], inputs, device="cpu")
    tagger.network.crf.moves.data.normal_()
    tagger.network.from_static[0].weight.data *= scale**2
    expected, found = tagger.chain(sentences), tagger.finished("cpu").chain(sentences)
    for theirs, ours in zip(expected[:4], found[:4], strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-5)
    for threads in 1, 2:
        with threadpool_limits(threads):
            assert (tagger.finished("cpu").chain(sentences).emissions == found.emissions).all()


def test_a_word_takes_its_type_from_its_own_document_only():
    words = ["Pirelli", "said", "PIRELLI", "Pirelli"]
    sentences = Sentences(words, np.array([0, 2, 3, 4]), np.array([0, 0, 1]))
    unsure, outside, sure = [0, 3, 0, 2.8, 0], [9, 0, 0, 0, 0], [0, 0, 0, 6, 0]
    emissions = np.array([unsure, outside, sure, unsure], np.float32)
    pooled = pooled_types(emissions, sentences)
    assert pooled.argmax(1).tolist() == [3, 0, 3, 1]
    np.testing.assert_allclose(pooled[[1, 3]], emissions[[1, 3]], atol=1e-6)


def test_only_names_are_respelled():
    sentences = Sentences.from_lists([["Then", "Oslo", "Bank", "sued", "a", "bank", "in", "Quito"]])
    spans = Spans.from_tags(np.array([0, 1, 2, 0, 0, 0, 0, 1]), sentences.bounds)
    made = [respelled(sentences, spans, 1.0, seed).words for seed in range(20)]
    assert {words[1] for words in made} == {"Oslo", "Balo", "Qulo"}
    assert {(words[0], *words[2:7]) for words in made} == {
        ("Then", "Bank", "sued", "a", "bank", "in")
    }


@dataclass
class Watched(PolicySelector):
    rounds: list = field(default_factory=list)

    def select(self, evidence, rng):
        self.rounds.append(super().select(evidence, rng))
        return self.rounds[-1]


def test_the_selector_rejects_planted_noise_far_above_chance():
    sentences, tags, inputs = toy_corpus(1500)
    rng, sentence = np.random.default_rng(1), owners(sentences.bounds)
    noisy = np.where(
        (rng.random(len(sentences)) < 0.15)[sentence] & (rng.random(len(tags)) < 0.3),
        rng.choice([0, 1, 3], len(tags)),
        tags,
    )
    corrupted = np.bincount(sentence, noisy != tags) > 0
    selector = Watched(keep=0.85)
    tagger, _ = trained(
        sentences, noisy, inputs, Training(5, min_steps=0, batch_words=512), selector
    )
    rejected = ~selector.rounds[0]
    assert rejected.mean() == pytest.approx(0.15, abs=0.04)
    assert rejected[corrupted].mean() > 0.6 > 0.1 > rejected[~corrupted].mean()
    # Relabelled sentences are no longer suspect.
    assert selector.rounds[-1][corrupted].mean() > 0.6
    assert (viterbi(tagger.chain(sentences)) == tags).mean() > 0.98


def test_the_reward_favours_neither_short_nor_empty_sentences():
    rng = np.random.default_rng(0)
    lengths = rng.integers(3, 40, 2000)
    counts = rng.binomial(lengths, 0.15)
    raw = -rng.gamma(1 + 0.05 * lengths + counts)
    rewards = advantages(Evidence(None, None, raw, lengths, counts))
    for size in lengths, counts:
        assert np.corrcoef(raw, size)[0, 1] < -0.5
        assert abs(np.corrcoef(rewards, size)[0, 1]) < 0.06


def test_swapped_mentions_keep_their_types_and_sentences():
    sentences = Sentences.from_lists([["Ann", "Lee", "saw", "Lima"], ["Bo"], ["New", "York", "!"]])
    spans = Spans.from_tags(np.array([1, 2, 0, 3, 1, 3, 4, 0]), sentences.bounds)
    made, moved = swapped(sentences, spans, seed=1)
    person, place, other_person, other_place = moved.texts(made.words)
    assert made.words != sentences.words
    assert {person, other_person} <= {"Ann Lee", "Bo"}
    assert list(map(" ".join, made)) == [f"{person} saw {place}", other_person, f"{other_place} !"]
