"""Types without type words, and readable names for them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from probner.corpus.ragged import Flags, Ints
from probner.embeddings.pieces import whole_words
from probner.embeddings.prompter import CHUNK_PROMPTS, Prompter
from probner.embeddings.reduction import range_means, whitened
from probner.evidence import Categories, Category, Mentions, ReferenceEvidence
from probner.evidence.denoising import denoise_prior
from probner.evidence.mentions import normalised, pooled
from probner.evidence.templates import ALONE, mention_prompts, sample_of, varied_sample
from probner.evidence.type_words import whole_pieces
from probner.inference import EM
from probner.language import EntityType, Language
from probner.models.data import Points
from probner.models.mixture import GaussianMixture
from probner.models.priors import DirichletProcess
from probner.stages.combination import TypeEvidence
from probner.stages.views import (
    VIEW_SIZE,
    as_view,
    consensus,
    merged,
    shared_directions,
    subdivided,
)


@dataclass(frozen=True)
class DiscoveryStage:
    """Clusters the names by what the language model predicts for them, and by their vectors.

    Attributes:
        max_prompts: how many names are asked about.
        naming_prompts: how many of them are asked about again, alone, to name the types.
        min_names: only a corpus with fewer has names of the reference text clustered too.
        repeats: of one spelling among those, so that none makes a type of its own.
        predicted_words: how many of the likeliest fillers describe a name.
        background_even: the probability of dates and titles at which a name is as likely out as in.
        doubt: how far hints are drawn toward their mean, so that the type model can differ.
        own_share: of a mention's hints; the rest comes from all mentions spelled alike.
        most_types: the truncation of the Dirichlet process that chooses the number of types.
        smallest_type: the least share of the mentions that a type may then have.
        reference_weight: of the reference model's types, against the meaning of the predicted
            words, when small clusters merge. With 0 it has no say in the clusters.
        reference: weighs each mention's hints by how the new types go with the reference model's.
    """

    max_prompts: int = 4000
    naming_prompts: int = 1000
    min_names: int = 200
    repeats: int = 6
    predicted_words: int = 1500
    background_even: float = 0.15
    doubt: float = 0.2
    own_share: float = 0.3
    most_types: int = 12
    smallest_type: float = 0.04
    reference_weight: float = 0.35
    reference: ReferenceEvidence = field(default_factory=ReferenceEvidence)

    def run(self, mentions: Mentions, count: int | Literal["auto"], seed: int) -> TypeEvidence:
        """Hints for `count` new types, each with a readable name, and last for what is left out."""
        text = mentions.text
        own = max(self.min_names, int((mentions.spans.starts < text.corpus_words).sum()))
        # The sample is fixed, so that it is cached.
        asked = sample_of(min(own, len(mentions)), self.max_prompts, seed=0)
        asked = asked[varied_sample(mentions.spellings[asked], self.repeats, self.max_prompts, 0)]
        states = text.prompter.states(
            mention_prompts(text.sentences, mentions.spans[asked], text.language)
        )
        out = self._is_background(mentions, asked, states)
        kept, states = asked[~out], states[torch.from_numpy(~out)]
        memberships = self._clusters(mentions, kept, states, count, seed)
        names = self._names(mentions[kept], states, memberships)
        members = [*map(Category, names, range(len(names))), Category("dates and titles")]
        categories = Categories(list(map(EntityType, names)), members)

        hints = torch.zeros(len(mentions), len(categories))
        hints[kept, :-1], hints[asked[out], -1] = memberships, 1
        mean = hints[asked].mean(0)
        hints[asked] = hints[asked].lerp(mean, self.doubt)
        hints = pooled(hints, mentions.spellings, self.own_share, hints.any(1))
        examined, scores = hints.any(1), self.reference.score_types(mentions, categories, hints)
        hints[~examined] = mean
        if scores is not None:
            hints = (hints.log() + scores).softmax(1)
        return TypeEvidence(mentions, categories, hints, examined)

    def _is_background(self, mentions: Mentions, rows: Ints, states: Tensor) -> Flags:
        """[R] whether the mentions in `rows`, whose blanks have `states`, are dates or titles."""
        text = mentions.text
        words = " ".join(text.language.background.values()).split()
        said = text.prompter.probabilities(states, whole_pieces(words, text.prompter)).sum(1)
        prior = said / (said + self.background_even)
        out = denoise_prior(mentions.own[rows, :VIEW_SIZE], prior, temperature=2) > 0.5
        if text.reference is not None:
            out &= _reference_tags(mentions[rows]).sum(1) < 0.5
        return out.numpy()

    def _clusters(
        self, mentions: Mentions, rows: Ints, states: Tensor, count: int | str, seed: int
    ) -> Tensor:
        """Memberships [R, count] for the mentions in `rows`, whose blanks have `states` [R, H]."""
        prompter = mentions.text.prompter
        chunks = prompter.distributions(states[:512])
        usual = sum((chunk.sum(0) for chunk in chunks), torch.zeros(1))
        likeliest = usual.topk(min(self.predicted_words, len(usual))).indices.tolist()
        weights = prompter.probabilities(states, likeliest).sqrt()
        views = weights, mentions.own[rows, :VIEW_SIZE], mentions.context[rows]
        predicted, own, context = map(as_view, views)
        least = 0.0
        if not isinstance(count, int):
            count, least = self._how_many(predicted, own, seed), self.smallest_type
        pairs = [(own, context), (predicted, context), (predicted, own)]
        groups = consensus(pairs, count, seed, finely=True)
        # Small clusters are pure. The meaning of their words shows that teams are like companies.
        nouns = torch.tensor([_may_be_noun(prompter.word_of(piece)) for piece in likeliest])
        meanings = torch.nn.functional.normalize(weights * nouns @ prompter.word_vectors(likeliest))
        if mentions.text.reference is not None and self.reference_weight:
            families = normalised(_reference_tags(mentions[rows]))
            groups = subdivided(groups, families.argmax(1))
            meanings = torch.cat([meanings, self.reference_weight * families], 1)
        return merged(groups, meanings, count, least)

    def _names(self, mentions: Mentions, states: Tensor, memberships: Tensor) -> list[str]:
        """A name for each cluster [M, K] of the mentions, whose blanks have `states` [M, H].

        In context, "Italian and other ___" draws only adjectives, so some are also asked alone.
        """
        text, rows = mentions.text, sample_of(len(mentions), self.naming_prompts, seed=0)
        prompter, spans = text.prompter, mentions.spans[rows]
        alone = prompter.states(
            mention_prompts(text.sentences, spans, text.language, phrasing=ALONE)
        )
        firsts = typical_words(prompter, states, memberships, 10)
        seconds = typical_words(prompter, alone, memberships[rows], 200)
        candidates = [first + second for first, second in zip(firsts, seconds, strict=True)]
        return readable_names(candidates, text.language, whole_words(prompter.tokenizer))

    def _how_many(self, predicted: Tensor, own: Tensor, seed: int) -> int:
        """The number of sizeable components that a Dirichlet process mixture keeps."""
        points = Points(whitened(shared_directions(predicted, own, 10)))
        components = min(self.most_types, len(points) // 10 + 2)
        model = GaussianMixture(components, DirichletProcess(), "tied", 2)
        sizes = np.bincount(EM().fit(model, points, seed).model.decode(points))
        return max(2, int((sizes >= self.smallest_type * len(points)).sum()))


def _reference_tags(mentions: Mentions) -> Tensor:
    """[M, C] the probability of each of the reference model's types. The rest is for no name."""
    tags, spans = mentions.text.reference_marginals, mentions.spans
    return range_means(tags[:, 1::2] + tags[:, 2::2], spans.starts, spans.ends)


def _may_be_noun(word: str | None) -> bool:
    return len(word or "") > 3


def typical_words(
    prompter: Prompter, states: Tensor, memberships: Tensor, count: int
) -> list[list[str]]:
    """For each cluster [M, K] of blanks [M, H], the `count` words most typical of it."""
    parts = zip(memberships.T.split(CHUNK_PROMPTS, 1), prompter.distributions(states), strict=True)
    mass = sum((weights @ predictions for weights, predictions in parts), torch.zeros(1))
    best = (mass.square() / (mass.sum(0) + 1e-9)).topk(min(count, mass.shape[1])).indices
    return [list(filter(None, map(prompter.word_of, pieces))) for pieces in best.tolist()]


def readable_names(
    candidates: list[list[str]], language: Language, vocabulary: list[str]
) -> list[str]:
    """From each list, the first plural noun that no earlier list took, or else a number."""
    names: list[str] = []
    for words in candidates:
        nouns = (word.lower() for word in words if names_a_kind(word, language, vocabulary))
        names.append(next((noun for noun in nouns if noun not in names), f"type {len(names) + 1}"))
    return names


def names_a_kind(word: str, language: Language, vocabulary: Iterable[str]) -> bool:
    """Whether a word is the plural of a common noun, as "December" and "famous" are not."""
    is_common = word.istitle() if language.capitalised_nouns else word.islower()
    stem = word[: max(2, len(word) - 3)]
    singulars = (each for each in vocabulary if each.startswith(stem))
    return (
        is_common
        and _may_be_noun(word)
        and any(word in language.plurals_of(each) for each in singulars)
    )
