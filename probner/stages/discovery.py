"""Types without type words, and readable names for them."""

import numpy as np
import torch
from torch import Tensor

from probner.corpus.ragged import Ints
from probner.embeddings.prompter import CHUNK_PROMPTS, Prompter
from probner.embeddings.reduction import whitened
from probner.inference import EM
from probner.language import Language
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import DirichletProcess
from probner.stages.fitting import either, sharpened
from probner.stages.hints import OWN_SHARE
from probner.stages.mentions import Mentions, pooled
from probner.stages.type_words import general_kind
from probner.stages.views import VIEW_SIZE, as_view, consensus, merged, shared_directions

PREDICTED_WORDS = 1500
REPEATS = 6  # of one spelling among the mentions clustered, so that none makes a type of its own
# The probability of background words at which a mention is as likely out as in.
BACKGROUND_EVEN = 0.15
DOUBT = 0.2  # how far hints are drawn toward their mean, so that the type model can differ
MOST_TYPES = 12  # the truncation of the Dirichlet process
SMALLEST_TYPE = 0.04  # as a share of the mentions


def discover(
    mentions: Mentions,
    asked: Ints,
    states: Tensor,
    prompter: Prompter,
    language: Language,
    count: int | str,
    seed: int,
) -> Tensor:
    """Hints [M, K + 1] for `count` types, or "auto", and last for dates and titles.

    `states` [len(asked), H] are the language model's at the blank, for the mentions `asked` about.
    """
    background = general_kind("", language.background.values(), prompter).pieces
    said, own = prompter.probabilities(states, background).sum(1), mentions.own[:, :VIEW_SIZE]
    out = sharpened(own[asked], either(said / (said + BACKGROUND_EVEN)), 2)[:, 1].numpy() > 0.5
    kept = asked[~out]

    usual = sum((chunk.sum(0) for chunk in prompter.distributions(states[:512])), torch.zeros(1))
    likeliest = usual.topk(min(PREDICTED_WORDS, len(usual))).indices.tolist()
    weights = prompter.probabilities(states[torch.from_numpy(~out)], likeliest).sqrt()
    predicted, own, context = map(as_view, (weights, own[kept], mentions.context[kept]))
    if not isinstance(count, int):
        count = _how_many(predicted, own, seed)
    pairs = [(own, context), (predicted, context), (predicted, own)]
    # Small clusters are pure. What their words mean tells that teams and companies go together.
    nouns = torch.tensor([_may_be_noun(prompter.word_of(piece)) for piece in likeliest])
    meanings = torch.nn.functional.normalize(weights * nouns @ prompter.word_vectors(likeliest))
    memberships = merged(consensus(pairs, count, seed, finely=True), meanings, count)

    hints = torch.zeros(len(mentions), memberships.shape[1] + 1)
    hints[kept.tolist(), :-1], hints[asked[out].tolist(), -1] = memberships, 1
    hints[asked] = hints[asked].lerp(hints[asked].mean(0), DOUBT)
    return pooled(hints, mentions.strings, OWN_SHARE, hints.any(1))


def _may_be_noun(word: str | None) -> bool:
    return len(word or "") > 3


def _how_many(predicted: Tensor, own: Tensor, seed: int) -> int:
    """The number of sizeable components that a Dirichlet process mixture keeps."""
    points = Points(whitened(shared_directions(predicted, own, 10)))
    model = GaussianMixture(min(MOST_TYPES, len(points) // 10 + 2), DirichletProcess(), "tied", 2)
    sizes = np.bincount(EM().fit(model, points, seed).model.decode(points))
    return max(2, int((sizes >= SMALLEST_TYPE * len(points)).sum()))


def readable_names(prompter: Prompter, states: Tensor, labels: Ints, count: int) -> list[str]:
    """For each group of prompts, a word that the model predicts for it above the others."""
    members = torch.from_numpy(labels == np.arange(count)[:, None]).float()
    parts = zip(members.split(CHUNK_PROMPTS, 1), prompter.distributions(states), strict=True)
    mass = sum((weights @ predictions for weights, predictions in parts), torch.zeros(1))
    names: list[str] = []
    for scores in mass.square() / (mass.sum(0) + 1e-9):
        words = (
            prompter.word_of(piece) for piece in scores.topk(min(100, len(scores))).indices.tolist()
        )
        nouns = [
            word for word in words if word and _may_be_noun(word) and word.lower() not in names
        ]
        names.append(
            min(nouns[:10], key=str.istitle).lower() if nouns else f"type {len(names) + 1}"
        )
    return names
