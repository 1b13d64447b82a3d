"""Types without type words, and readable names for them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from probner.embeddings.prompter import CHUNK_PROMPTS, Prompter
from probner.embeddings.reduction import whitened
from probner.evidence import Categories, Category, Mentions
from probner.evidence.denoising import denoise_prior
from probner.evidence.mentions import pooled
from probner.evidence.templates import mention_prompts, sample_of, varied_sample
from probner.evidence.type_words import whole_pieces
from probner.inference import EM
from probner.language import EntityType
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import DirichletProcess
from probner.stages.combination import TypeEvidence
from probner.stages.views import VIEW_SIZE, as_view, consensus, merged, shared_directions


@dataclass(frozen=True)
class DiscoveryStage:
    """Clusters the names by what the language model predicts for them, and by their vectors.

    Attributes:
        max_prompts: how many names are asked about.
        repeats: of one spelling among those, so that none makes a type of its own.
        predicted_words: how many of the likeliest fillers describe a name.
        background_even: the probability of dates and titles at which a name is as likely out as in.
        doubt: how far hints are drawn toward their mean, so that the type model can differ.
        own_share: of a mention's hints; the rest comes from all mentions spelled alike.
        most_types: the truncation of the Dirichlet process that chooses the number of types.
        smallest_type: the least share of the mentions for which it counts a type.
    """

    max_prompts: int = 4000
    repeats: int = 6
    predicted_words: int = 1500
    background_even: float = 0.15
    doubt: float = 0.2
    own_share: float = 0.3
    most_types: int = 12
    smallest_type: float = 0.04

    def run(self, mentions: Mentions, count: int | Literal["auto"], seed: int) -> TypeEvidence:
        """Hints for `count` new types, each with a readable name, and last for what is left out."""
        text, prompter = mentions.text, mentions.text.prompter
        asked = sample_of(len(mentions), self.max_prompts, seed=0)  # fixed, so that it is cached
        asked = asked[varied_sample(mentions.spellings[asked], self.repeats, self.max_prompts, 0)]
        states = prompter.states(
            mention_prompts(text.sentences, mentions.spans[asked], text.language)
        )
        background = whole_pieces(" ".join(text.language.background.values()).split(), prompter)
        said = prompter.probabilities(states, background).sum(1)
        own = mentions.own[asked, :VIEW_SIZE]
        out = denoise_prior(own, said / (said + self.background_even), temperature=2) > 0.5
        kept = asked[~out.numpy()]
        memberships = self._clusters(mentions, kept, states[~out], count, seed)
        names = readable_names(prompter, states[~out], memberships)

        hints = torch.zeros(len(mentions), len(names) + 1)
        hints[kept.tolist(), :-1], hints[asked[out.numpy()].tolist(), -1] = memberships, 1
        mean = hints[asked].mean(0)
        hints[asked] = hints[asked].lerp(mean, self.doubt)
        hints = pooled(hints, mentions.spellings, self.own_share, hints.any(1))
        examined = hints.any(1)
        hints[~examined] = mean
        members = [*map(Category, names, range(len(names))), Category("dates and titles")]
        categories = Categories(list(map(EntityType, names)), members)
        return TypeEvidence(mentions, categories, hints, examined)

    def _clusters(
        self, mentions: Mentions, rows: np.ndarray, states: Tensor, count: int | str, seed: int
    ) -> Tensor:
        """Memberships [R, count] for the mentions in `rows`, whose blanks have `states` [R, H]."""
        prompter = mentions.text.prompter
        chunks = prompter.distributions(states[:512])
        usual = sum((chunk.sum(0) for chunk in chunks), torch.zeros(1))
        likeliest = usual.topk(min(self.predicted_words, len(usual))).indices.tolist()
        weights = prompter.probabilities(states, likeliest).sqrt()
        views = weights, mentions.own[rows, :VIEW_SIZE], mentions.context[rows]
        predicted, own, context = map(as_view, views)
        if not isinstance(count, int):
            count = self._how_many(predicted, own, seed)
        pairs = [(own, context), (predicted, context), (predicted, own)]
        # Small clusters are pure. The meaning of their words shows that teams are like companies.
        nouns = torch.tensor([_may_be_noun(prompter.word_of(piece)) for piece in likeliest])
        meanings = torch.nn.functional.normalize(weights * nouns @ prompter.word_vectors(likeliest))
        return merged(consensus(pairs, count, seed, finely=True), meanings, count)

    def _how_many(self, predicted: Tensor, own: Tensor, seed: int) -> int:
        """The number of sizeable components that a Dirichlet process mixture keeps."""
        points = Points(whitened(shared_directions(predicted, own, 10)))
        components = min(self.most_types, len(points) // 10 + 2)
        model = GaussianMixture(components, DirichletProcess(), "tied", 2)
        sizes = np.bincount(EM().fit(model, points, seed).model.decode(points))
        return max(2, int((sizes >= self.smallest_type * len(points)).sum()))


def _may_be_noun(word: str | None) -> bool:
    return len(word or "") > 3


def readable_names(prompter: Prompter, states: Tensor, memberships: Tensor) -> list[str]:
    """For each cluster of prompts [M, K], a word that the model predicts for it above others."""
    parts = zip(memberships.T.split(CHUNK_PROMPTS, 1), prompter.distributions(states), strict=True)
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
