"""The Gaussian hidden Markov model with cluster-embedding emissions (Luo et al., eqs. 1 to 3)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from torch import Tensor
from torch.distributions import constraints

from probner.corpus.ragged import Ints, bounds_of
from probner.errors import ProbnerError
from probner.kernels.autograd import as_array
from probner.kernels.chain import Chain, forward_backward, viterbi
from probner.kernels.sampling import sample_paths
from probner.models.base import Model, Term, Units, Values
from probner.models.chain import HiddenChain
from probner.models.data import FORBIDDEN, Sequences
from probner.models.emissions import Emission, Emitter
from probner.models.gaussians import Covariance, GaussianPrior, chosen_emission
from probner.models.moves import Moves, normalised
from probner.models.starts import favouring_evidence, kmeans_memberships
from probner.seeding import seeded

# Keeps a probability that EM would drive to zero inside the open simplex.
TINY = 1e-10


class Counts(NamedTuple):
    """Expected uses of each state per vector [V, K], and of moves [1 + K, K], starts first."""

    weights: Tensor
    moves: Tensor


class GaussianHMM(Model[Sequences]):
    """A chain of K states, each emitting a word's vector and its cluster. By default O, B and I.

    Args:
        covariance: full, tied or diagonal.
        temperature: divides the emission's log-density.
        cluster_embedding: [2, K] the score of each state for cluster 0 and for cluster 1. By
            default, as in the paper, the first state has cluster 0 and the others share cluster 1.
        train_clusters: whether to fit that table. Its rows then stay on the simplex, and its
            zeros start slightly above zero.
        prior: a prior on the Gaussians. An emission with a `prior` also puts a flat Dirichlet on
            each row of probabilities.
        gaussian_of_state: [K] the number of the component that each state emits from; by default
            its own. With (0, 1, 1), B and I share one, so they cannot become two kinds of word.
        anchor: the strength of a conjugate prior centred on the components that the data's
            `evidence` implies: each word is also observed this many times in the states that its
            evidence gives it. This keeps the optimum near the evidence.
        moves: the states, and which may follow which.
        emission: replaces the Gaussians, and with them `covariance` and `prior`.
    """

    density_methods = (*Model.density_methods, "distribution")

    def __init__(
        self,
        covariance: Covariance = "full",
        temperature: float = 1.0,
        cluster_embedding: Sequence[Sequence[float]] | None = None,
        train_clusters: bool = False,
        prior: GaussianPrior | None = None,
        gaussian_of_state: Sequence[int] | None = None,
        anchor: float = 0.0,
        *,
        moves: Moves | None = None,
        emission: Emission | None = None,
    ) -> None:
        super().__init__()
        self.moves = moves or Moves.bio()
        self.states = count = len(self.moves)
        self.emitter = Emitter(chosen_emission(emission, covariance, prior), temperature, anchor)
        self.has_priors = getattr(self.emitter.emission, "prior", None) is not None
        self.train_clusters = train_clusters
        if cluster_embedding is None:
            others = range(count - 1)
            cluster_embedding = [[1, *(0 for _ in others)], [0, *(1 / len(others) for _ in others)]]
        self.cluster_embedding = torch.tensor(cluster_embedding, dtype=torch.float64)
        if self.cluster_embedding.shape != (2, count):
            raise ProbnerError(f"{count} states need a cluster embedding of shape [2, {count}]")
        shared = list(range(count) if gaussian_of_state is None else gaussian_of_state)
        if len(shared) != count or set(shared) != set(range(max(shared) + 1)):
            raise ProbnerError(f"gaussian_of_state needs {count} numbers, from 0 up without gaps")
        self.gaussian_of_state = torch.tensor(shared)

    @property
    def _simplex_sites(self) -> list[str]:
        return [*self.moves.sites, *(["cluster_embedding"] if self.train_clusters else [])]

    def globals(self) -> Values:
        values = self.emitter.emission.sites(self)
        for name in self._simplex_sites:
            prior = None
            if self.has_priors:
                prior = dist.Dirichlet(torch.ones_like(self.values[name])).to_event()
            values[name] = self.parameter(name, constraints.simplex, prior)
        return values

    def observe(self, values: Values, data: Sequences) -> None:
        scores = self.emitter.scores(values, data.vectors)
        pyro.sample("words", self.distribution(values, data, scores), obs=data.vectors)
        if self._anchors(data) is not None:
            pyro.factor("anchor", self.anchor_score(data, scores))

    def observe_states(self, values: Values, data: Sequences) -> None:
        """The same density, with a site for each position's state, to be enumerated."""
        initial, transitions = self.log_moves(values)
        scores = self.emitter.scores(values, data.vectors)
        places = np.minimum(
            data.bounds[:-1] + np.arange(data.lengths.max())[:, None], data.bounds[1:] - 1
        )
        vectors, densities, evidence = (
            data.per_word(table)[places].unbind()
            for table in (data.vectors, scores, self.cluster_scores(values, data))
        )
        component, sentence = self.gaussian_of_state.to(scores.device), np.arange(len(data))
        state = None
        with pyro.plate("sentences", len(data), dim=-1):
            if self._anchors(data) is not None:
                pyro.factor(
                    "anchor", (self.anchor_score(data, scores) / len(data)).expand(len(data))
                )
            for t in pyro.markov(range(len(places))):
                with pyro.poutine.mask(mask=torch.from_numpy(data.lengths > t).to(scores.device)):  # type: ignore[call-overload]
                    logits = initial if state is None else transitions[state]
                    state = pyro.sample(
                        f"state_{t}",
                        dist.Categorical(logits=logits),
                        infer={"enumerate": "parallel"},
                    )
                    word = self.emitter.given(values, component[state], vectors[t], densities[t])
                    pyro.sample(f"word_{t}", word, obs=vectors[t])
                    pyro.factor(f"cluster_{t}", evidence[t][sentence, state])

    def read_states(self, sampled: Mapping[str, Tensor], data: Sequences) -> Ints:
        """The sites of `observe_states` as flat states [N]."""
        padded = torch.stack([sampled[f"state_{t}"] for t in range(data.lengths.max())], 1)
        return padded.cpu().numpy()[np.arange(padded.shape[1]) < data.lengths[:, None]]

    def log_moves(self, values: Values) -> tuple[Tensor, Tensor]:
        """The initial [K] and transition [K, K] log-probabilities."""
        table = self.moves.log_table(values, next(iter(values.values())))
        return table[0], table[1:]

    def cluster_scores(self, values: Values, data: Sequences) -> Tensor:
        """log p(v | z) [V, K], averaged over each word's uncertain cluster, plus any evidence."""
        scores = data.vectors.new_zeros(len(data.vectors), self.states)
        if data.evidence is not None:
            if data.evidence.shape != scores.shape:
                raise ProbnerError(
                    f"the evidence needs the shape {tuple(scores.shape)}: "
                    "a row for each vector, and a column for each state"
                )
            scores = data.evidence.to(scores).log().clamp_min(FORBIDDEN)
        if data.clusters is None:
            return scores
        table = values.get("cluster_embedding", self.cluster_embedding).to(data.vectors)
        mixed = torch.lerp(table[0], table[1], data.clusters[:, None].to(table))
        return scores + mixed.clamp_min(TINY).log()

    def emission_scores(
        self, values: Values, data: Sequences, scores: Tensor | None = None
    ) -> Tensor:
        """[V, K] all that each word says of each state. `scores` [V, G] are the components'."""
        scores = self.emitter.scores(values, data.vectors) if scores is None else scores
        by_state = scores.index_select(1, self.gaussian_of_state.to(scores.device))
        return by_state + self.cluster_scores(values, data)

    def _by_component(self, weights: Tensor) -> Tensor:
        """[V, K] -> [V, G], added up over the states that share a component."""
        return weights @ torch.nn.functional.one_hot(self.gaussian_of_state).to(weights)

    def _anchors(self, data: Sequences) -> Tensor | None:
        if not self.emitter.anchor or data.evidence_counts is None:
            return None
        return self._by_component(data.evidence_counts)

    def anchor_score(self, data: Sequences, scores: Tensor) -> Tensor:
        """The log-density of the anchoring prior, from the components' scores [V, G]."""
        if (anchors := self._anchors(data)) is None:
            return scores.new_zeros(())
        return self.emitter.anchor_scores(scores, anchors).sum()

    def distribution(
        self, values: Values, data: Sequences, scores: Tensor | None = None
    ) -> HiddenChain:
        """The distribution of vectors for sentences with the lengths and evidence of `data`."""

        def score(vectors: Tensor) -> Tensor:
            own = scores if vectors is data.vectors else self.emitter.scores(values, vectors)
            return data.per_word(self.emission_scores(values, data, own))

        def emit(states: Tensor) -> Tensor:
            return self.emitter.sample(values, self.gaussian_of_state.to(states.device)[states])

        return HiddenChain(*self.log_moves(values), data.bounds, score, emit, data.vectors.shape)

    def chain(self, data: Sequences, emissions: Tensor | None = None) -> Chain:
        """The kernel's scores under this model's values, or with other `emissions` [V, K]."""
        values = self.point_globals()
        emissions = self.emission_scores(values, data) if emissions is None else emissions
        initial, transitions = map(as_array, self.log_moves(values))
        final = np.zeros(self.states)
        return Chain(as_array(emissions), transitions, initial, final, data.bounds, data.rows)

    def decode(self, data: Sequences) -> Ints:
        """The best path [N]."""
        return viterbi(self.chain(data))

    def marginals(self, data: Sequences) -> Tensor:
        """Each word's posterior over states [N, K]."""
        return torch.from_numpy(forward_backward(self.chain(data), count_moves=False).marginals)

    def sample_paths(self, data: Sequences, count: int, seed: int = 0) -> Ints:
        """Paths [count, N] from the posterior over states, given the words and their evidence."""
        return sample_paths(self.chain(data), count, np.random.default_rng(seed))

    def log_likelihoods(self, data: Sequences) -> Tensor:
        """[S] the normalised log-density of each sentence's vectors, without temperature or anchor.

        It is conditional on the sentence's clusters and evidence.
        """
        values = self.point_globals()
        densities = self.emitter.scores(values, data.vectors) * self.emitter.temperature
        joint, given = (
            forward_backward(self.chain(data, scores), count_moves=False).log_partition
            for scores in (
                self.emission_scores(values, data, densities),
                self.cluster_scores(values, data),
            )
        )
        return torch.from_numpy(joint - given)

    def sample(self, lengths: Sequence[int], seed: int = 0) -> tuple[Sequences, Ints]:
        """Sentences of the given lengths, without clusters, and their states [N]."""
        blank = Sequences(torch.empty(0, 0), bounds_of(lengths))
        with seeded(seed):
            chain = self.distribution(self.point_globals(), blank)
            states = chain.sample_states()
            return Sequences(chain.emit(states), blank.bounds), states.cpu().numpy()

    def initial_values(self, data: Sequences, seed: int) -> Values:
        """Estimates from the clusters and evidence alone, or from k-means without either."""
        if data.clusters is None and data.evidence is None:
            groups = kmeans_memberships(data.vectors, int(self.gaussian_of_state.max()) + 1, seed)
            guess = groups[:, self.gaussian_of_state].clamp_min(1e-3).log()
        else:
            guess = self.cluster_scores({}, data)
        moves, final = self.moves.guess(), np.zeros(self.states)
        chain = Chain(as_array(guess), moves[1:], moves[0], final, data.bounds, data.rows)
        counts = _count(chain, data)[1]
        weights = self._weights(data, counts)
        weights = weights * (data.observations.count / float(weights.double().sum()))
        start = favouring_evidence(data.observations, weights, guess)
        values = self.emitter.emission.initial_values(*start)
        values |= self.move_values(counts.moves)
        if self.train_clusters:
            values["cluster_embedding"] = normalised(self.cluster_embedding + 1e-3).to(guess)
        return values

    def units(self) -> Units:
        return dict.fromkeys(self.values, 1.0) | self.emitter.emission.units(self.values)

    def with_flat_priors(self, data: Sequences) -> Self:
        return self if self._anchors(data) is None else self._with_flat(self.values)

    def expect(self, data: Sequences) -> tuple[float, Counts]:
        """The E-step: the log-density of the data, and the expected counts."""
        values = self.point_globals()
        scores = self.emitter.scores(values, data.vectors)
        total, counts = _count(self.chain(data, self.emission_scores(values, data, scores)), data)
        return total + float(self.anchor_score(data, scores.double())), counts

    def _weights(self, data: Sequences, counts: Counts) -> Tensor:
        return self.emitter.weights(self._by_component(counts.weights), self._anchors(data))

    def maximise(self, data: Sequences, counts: Counts) -> Values:
        """The M-step of every site that has a closed form."""
        values = self.emitter.maximise(self, data.observations, self._weights(data, counts))
        values |= self.move_values(counts.moves)
        if self.train_clusters and data.clusters is not None:
            table, names = (
                self.values["cluster_embedding"],
                data.clusters[:, None].to(counts.weights),
            )
            share = names * table[1] / torch.lerp(table[0], table[1], names)
            uses = torch.stack([counts.weights * (1 - share), counts.weights * share]).sum(1)
            values["cluster_embedding"] = normalised(uses + float(self.has_priors))
        return values

    def open_terms(self, data: Sequences, counts: Counts | None = None) -> list[Term]:
        """The parts of the M-step with no closed form. The start, without counts, has none."""
        if counts is None:
            return []
        return self.emitter.open_terms(self, data.vectors, self._weights(data, counts))

    def move_values(self, moves: Tensor) -> Values:
        """The best probabilities for counts [1 + K, K] of moves from the start and each state."""
        return self.moves.estimate(moves + float(self.has_priors))


def _count(chain: Chain, data: Sequences) -> tuple[float, Counts]:
    posterior = forward_backward(chain)
    moves = np.vstack([posterior.marginals[data.bounds[:-1]].sum(0), posterior.moves.sum(0)])
    counts = Counts(data.per_vector(posterior.marginals), torch.from_numpy(moves).to(data.vectors))
    return float(posterior.log_partition.sum()), counts
