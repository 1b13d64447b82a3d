"""Type words as evidence: how likely the language model finds them after each mention."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Spans
from probner.embeddings.prompter import Prompter
from probner.evidence.base import EvidenceSource
from probner.evidence.categories import OTHER_NAME, OTHER_PHRASE, Categories
from probner.evidence.mentions import Mentions, normalised, pooled
from probner.evidence.templates import IN_CONTEXT, Phrasing, mention_prompts, sample_of
from probner.evidence.text import EncodedText
from probner.evidence.type_words import TypeWords, type_words_of


@dataclass(frozen=True)
class PromptEvidence(EvidenceSource):
    """Fills the blank of "... *mention* and other ___", and sums each category's plural nouns.

    Attributes:
        phrasings: the ways in which each candidate is asked about. Their answers are averaged.
        max_prompts: how many names are asked about, and as many other candidates.
        own_share: of a mention's evidence; the rest comes from all mentions spelled alike.
        name_floor: the probability that a type's words must beat, or a name is of another kind.
        phrase_floor: the same for other candidates.
        common_ratio: a type is written in lower case if phrases draw this many times the
            probability that names do.
        general_weight: between "person" and "politician", what the general type's words count for.
        misc_weight: what the words for works, events and products count for. They are many, and
            fit names of every type.
        unasked_misc_weight: the same beside a user's own types, which are mostly of those kinds.
        least_evidence: a type matches nothing if even its likeliest mentions score less.
    """

    phrasings: tuple[Phrasing, ...] = (IN_CONTEXT,)
    max_prompts: int = 4000
    own_share: float = 0.3
    name_floor: float = 0.003
    phrase_floor: float = 0.035
    common_ratio: float = 2.0
    general_weight: float = 0.01
    least_evidence: float = 0.01
    misc_weight: float = 0.25
    unasked_misc_weight: float = 0.1

    def score_types(self, mentions: Mentions, categories: Categories, prior: Tensor) -> Tensor:
        words = type_words_of(categories, mentions.text.language, mentions.text.prompter)
        is_name, answers = torch.from_numpy(mentions.is_name), torch.zeros_like(prior)
        for rows in is_name, ~is_name:
            answers[rows] = self.ask(mentions.text, mentions.spans[rows.numpy()], categories, words)
        common = self._common_types(answers, is_name, categories)

        shares = pooled(answers, mentions.spellings, self.own_share, answers.any(1))
        examined = shares.any(1, keepdim=True)
        self._prefer_narrow_types(shares, is_name, common, categories)
        is_misc = torch.tensor([each.family == "MISC" for each in categories])
        weights = torch.where(categories.labels < 0, self.unasked_misc_weight, self.misc_weight)
        shares[:, is_misc] *= self.misc_weight if categories.all_general else weights[is_misc]
        leftover = shares[:, ~common].sum(1) + self.phrase_floor
        shares *= (common | is_name[:, None]) & ~self._absent_types(answers, categories)
        # The language's own types cover all names between them.
        name_floor = 0.0 if categories.all_general else self.name_floor
        shares[:, categories.named(OTHER_NAME)] = name_floor * is_name[:, None]
        shares[:, categories.named(OTHER_PHRASE)] = (leftover * ~is_name)[:, None]
        return torch.where(examined, normalised(shares).log(), torch.nan)

    def ask(
        self, text: EncodedText, spans: Spans, categories: Categories, words: list[TypeWords]
    ) -> Tensor:
        """The probability [M, K] of each category's `words`. Rows that were not sampled are 0."""
        asked = sample_of(len(spans), self.max_prompts, seed=0)  # fixed, so that it is cached
        answers = torch.zeros(len(spans), len(words))
        if len(asked):
            groups, found = [each.plurals for each in words], torch.ones(len(asked), len(words))
            for each in self.phrasings:
                prompts = mention_prompts(
                    text.sentences, spans[asked], text.language, phrasing=each
                )
                sums = _sums(text.prompter, text.prompter.states(prompts), groups)
                found *= sums ** (1 / len(self.phrasings))
            self._split_shared_nouns(found, text, spans[asked], categories, words)
            answers[asked] = found + 1e-7 * torch.tensor(list(map(bool, groups)))
        return answers

    def _split_shared_nouns(
        self,
        answers: Tensor,
        text: EncodedText,
        spans: Spans,
        categories: Categories,
        words: list[TypeWords],
    ) -> None:
        """Types such as "rock band" and "jazz band" share their noun by "other ___ bands"."""
        by_noun = defaultdict(list)
        for column, category in enumerate(categories):
            if not category.plurals and words[column].plurals:
                by_noun[tuple(words[column].plurals)].append(column)
        for pieces, rivals in by_noun.items():
            if len(rivals) > 1:
                rows = answers[:, rivals[0]].argsort(descending=True)[: self.max_prompts // 4]
                blank = [None, text.prompter.word_of(pieces[0])]
                blank = blank[::-1] if text.language.head_first else blank
                prompts = mention_prompts(text.sentences, spans[rows.numpy()], text.language, blank)
                modifiers = [words[rival].modifiers for rival in rivals]
                odds = _sums(text.prompter, text.prompter.states(prompts), modifiers)
                odds += torch.tensor([1e-7 if each else 0.01 for each in modifiers])
                answers[rows[:, None], rivals] *= normalised(odds)

    def _common_types(self, answers: Tensor, is_name: Tensor, categories: Categories) -> Tensor:
        """[K] whether each category is a type that is mostly written without capitals."""
        names, phrases = (
            answers[rows].sum(0) * max(1, int(rows.sum()) / self.max_prompts)
            for rows in (is_name, ~is_name)
        )
        common = torch.zeros(len(categories), dtype=torch.bool)
        for column, category in enumerate(categories):
            if category.label >= 0 and category.family is None:
                examples = categories.types[category.label].examples
                by_examples = 2 * sum(map(str.islower, examples)) > len(examples)
                common[column] = by_examples or phrases[column] > self.common_ratio * names[column]
        return common

    def _absent_types(self, answers: Tensor, categories: Categories) -> Tensor:
        """[K] whether each category is a user's type that nothing in the text matches."""
        strongest = answers.topk(min(3, len(answers)), dim=0).values.mean(0)
        unaided = [
            each.label >= 0 and each.family is None and not categories.types[each.label].examples
            for each in categories
        ]
        return torch.tensor(unaided) & (strongest < self.least_evidence)

    def _prefer_narrow_types(
        self, shares: Tensor, is_name: Tensor, common: Tensor, categories: Categories
    ) -> None:
        """Move a general type's probability in `shares` [M, K] to the user's types within it."""
        names = np.array([each.name for each in categories])
        broad = list(dict.fromkeys(each.name for each in categories if each.plurals))
        of_names = normalised(shares[is_name])
        of_broad = of_names @ torch.from_numpy(names[:, None] == np.array(broad, str)).float()
        narrower = defaultdict(list)
        for column, category in enumerate(categories):
            if broad and category.label >= 0 and category.family is None and not common[column]:
                narrower[broad[int((of_names[:, column] @ of_broad).argmax())]].append(column)
        for name, columns in narrower.items():
            general = (categories.named(name) & (categories.labels >= 0)).nonzero()[:, 0].tolist()
            if general:
                family = shares[:, general + columns]
                total = family.sum(1, keepdim=True)
                family[:, : len(general)] *= self.general_weight
                shares[:, general + columns] = normalised(family) * total


def _sums(prompter: Prompter, states: Tensor, groups: list[list[int]]) -> Tensor:
    """The total probability [M, groups] of each group of pieces, at the blanks' states [M, H]."""
    probabilities = prompter.probabilities(states, [piece for group in groups for piece in group])
    return torch.stack([part.sum(1) for part in probabilities.split(list(map(len, groups)), 1)], 1)
