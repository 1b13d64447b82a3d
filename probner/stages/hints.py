"""The type-word prior: from the language model's predictions to each mention's hints."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from probner.corpus import Sentences, Spans
from probner.embeddings.prompter import Prompter
from probner.language import EntityType, Language
from probner.stages.mentions import Mentions, normalised, pooled
from probner.stages.prompts import mention_prompts, sample_of
from probner.stages.type_words import Kind, kinds_of

PROMPTS = 4000  # for names, and as many again for phrases
# A type is written in lower case if phrases draw this many times the probability that names do.
COMMON_RATIO = 1.5
# The probability that a type's words must beat, or the candidate is of some other kind.
NAME_FLOOR = 0.003
PHRASE_FLOOR = 0.05
# Between "person" and "politician", the general type's words count for this much.
GENERAL_WEIGHT = 0.01
OWN_SHARE = 0.3  # of a mention's evidence; the rest comes from all mentions spelled alike


@dataclass(frozen=True)
class Questioner:
    """Asks the language model about candidates, for the types and the background `kinds`."""

    prompter: Prompter
    language: Language
    types: Sequence[EntityType]
    kinds: list[Kind]

    @classmethod
    def about(
        cls, types: Sequence[EntityType], language: Language, prompter: Prompter
    ) -> "Questioner":
        return cls(prompter, language, types, kinds_of(types, language, prompter))

    @property
    def owners(self) -> Tensor:
        """[groups] the kind that each group of words belongs to."""
        return torch.tensor([number for number, kind in enumerate(self.kinds) for _ in kind.groups])

    def by_kind(self, evidence: Tensor) -> Tensor:
        """[M, groups] -> [M, kinds]"""
        return evidence @ torch.eye(len(self.kinds))[self.owners]

    def ask(self, sentences: Sentences, spans: Spans) -> Tensor:
        """[M, groups] the probability of each group's words; rows that were not sampled are 0."""
        asked = sample_of(len(spans), PROMPTS, seed=0)  # the same for every fit, so it is cached
        evidence = torch.zeros(len(spans), len(self.owners))
        if len(asked):
            states = self.prompter.states(mention_prompts(sentences, spans[asked], self.language))
            found = self._sums(states, [group for kind in self.kinds for group in kind.groups])
            evidence[asked] = self._told_apart(found, sentences, spans[asked]) + 1e-7
        return evidence

    def _sums(self, states: Tensor, groups: list[list[int]]) -> Tensor:
        probabilities = self.prompter.probabilities(
            states, [piece for group in groups for piece in group]
        )
        return torch.stack(
            [part.sum(1) for part in probabilities.split(list(map(len, groups)), 1)], 1
        )

    def _told_apart(self, evidence: Tensor, sentences: Sentences, spans: Spans) -> Tensor:
        """Types such as "rock band" and "jazz band" share their noun by "other ___ bands"."""
        by_noun = defaultdict(list)
        for column, owner in enumerate(self.owners.tolist()):
            if owner < len(self.types) and not self.types[owner].general:
                by_noun[tuple(self.kinds[owner].pieces)].append(column)
        for pieces, rivals in by_noun.items():
            if len(rivals) > 1 and pieces:
                rows = evidence[:, rivals[0]].argsort(descending=True)[: PROMPTS // 4].numpy()
                blank = [None, self.prompter.word_of(pieces[0])][
                    :: -1 if self.language.head_first else 1
                ]
                states = self.prompter.states(
                    mention_prompts(sentences, spans[rows], self.language, blank)
                )
                modifiers = [self.kinds[self.owners[rival]].modifiers for rival in rivals]
                odds = self._sums(states, modifiers) + torch.tensor(
                    [1e-7 if m else 0.01 for m in modifiers]
                )
                evidence[rows[:, None], rivals] *= odds / odds.sum(1, keepdim=True)
        return evidence

    def common_types(self, of_names: Tensor, of_phrases: Tensor) -> Tensor:
        """[kinds] whether each is a type that is mostly written without capitals."""
        names, phrases = (
            self.by_kind(each).sum(0) * max(1, len(each) / PROMPTS)
            for each in (of_names, of_phrases)
        )
        common = torch.zeros(len(self.kinds), dtype=torch.bool)
        for number, each in enumerate(self.types):
            by_words = not each.general and bool(phrases[number] > COMMON_RATIO * names[number])
            common[number] = by_words or 2 * sum(map(str.islower, each.examples)) > len(
                each.examples
            )
        return common

    def hints(self, mentions: Mentions, evidence: Tensor, common: Tensor) -> Tensor:
        """[M, kinds + 2], where the last two are other names and other phrases.

        Rows sum to 1, or to 0 where nothing was asked about the mention's spelling.
        """
        evidence = self.by_kind(_shared(mentions, evidence))
        asked, is_phrase = (
            evidence.any(1, keepdim=True),
            torch.from_numpy(mentions.is_phrase)[:, None],
        )
        for general, narrower in self._families(evidence[~is_phrase[:, 0]], common).items():
            family = evidence[:, [general, *narrower]]
            total = family.sum(1, keepdim=True)
            family[:, 0] *= GENERAL_WEIGHT
            evidence[:, [general, *narrower]] = normalised(family) * total
        # The language's own types cover all names between them.
        name_floor = 0.0 if all(each.general for each in self.types) else NAME_FLOOR
        other_phrase = evidence[:, ~common].sum(1, keepdim=True) + PHRASE_FLOOR
        columns = [
            evidence * (common | ~is_phrase),
            name_floor * ~is_phrase,
            other_phrase * is_phrase,
        ]
        return normalised(torch.cat(columns, 1)) * asked

    def by_component(
        self, mentions: Mentions, evidence: Tensor, hints: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Share each kind's hint among its groups: [M, groups + 2], and each column's kind."""
        evidence = _shared(mentions, evidence) + 1e-9
        shares = evidence / self.by_kind(evidence)[:, self.owners]
        owners = torch.cat([self.owners, len(self.kinds) + torch.arange(2)])
        return hints[:, owners] * torch.nn.functional.pad(shares, (0, 2), value=1), owners

    def _families(self, evidence: Tensor, common: Tensor) -> dict[int, list[int]]:
        """The general types asked for, each with the narrower types that its words cover."""
        shares, count = normalised(evidence), len(self.types)
        broad = [k for k in range(len(self.kinds)) if k >= count or self.types[k].general]
        families = defaultdict(list)
        for k in range(count):
            if broad and k not in broad and not common[k]:
                families[broad[int((shares[:, k] @ shares[:, broad]).argmax())]].append(k)
        return {general: narrower for general, narrower in families.items() if general < count}


def _shared(mentions: Mentions, evidence: Tensor) -> Tensor:
    return pooled(evidence, mentions.strings, OWN_SHARE, known=evidence.any(1))
