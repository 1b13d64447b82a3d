"""The Gaussian hidden Markov model with cluster-embedding emissions (Luo et al., eqs. 1 to 3)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from torch import Tensor
from torch.distributions import constraints

from probner.corpus.ragged import Ints, bounds_of, owners
from probner.corpus.spans import allowed_moves
from probner.kernels.autograd import as_array
from probner.kernels.chain import Chain, forward_backward, viterbi
from probner.models.base import Model, Values
from probner.models.chain import HiddenChain
from probner.models.data import Sequences
from probner.models.gaussians import Covariance, Emission, GaussianPrior, Gaussians
from probner.models.starts import kmeans_memberships
from probner.seeding import seeded

# Finite, so that enumeration never meets inf - inf.
FORBIDDEN = -1e9
# Keeps a probability that EM would drive to zero inside the open simplex.
TINY = 1e-10
# The paper's table: cluster 0 is O, and cluster 1 is B or I.
CLUSTER_EMBEDDING = ((1.0, 0.0, 0.0), (0.0, 0.5, 0.5))


class Counts(NamedTuple):
    """Expected uses of each state per vector [V, K], and of moves [1 + K, K], starts first."""

    weights: Tensor
    moves: Tensor


class GaussianHMM(Model[Sequences]):
    """States O, B and I, each emitting a word's vector and its cluster.

    Args:
        covariance: full, tied or diagonal.
        temperature: divides the Gaussian log-density.
        cluster_embedding: [2, 3] the score of each state for cluster 0 and for cluster 1.
        train_clusters: whether to fit that table. Its rows then stay on the simplex, and its
            zeros start slightly above zero.
        prior: a prior on the Gaussians, which also puts a flat Dirichlet on each probability row.
        gaussian_of_state: the number of the Gaussian that each state emits from. With (0, 1, 1),
            B and I share one, so they cannot become two kinds of word.
        anchor: the strength of a conjugate prior centred on the Gaussians that the data's
            `evidence` implies: each word is also observed this many times in the states that its
            evidence gives it. This keeps the optimum near the evidence.
    """

    states = 3

    def __init__(
        self,
        covariance: Covariance = "full",
        temperature: float = 1.0,
        cluster_embedding: Sequence[Sequence[float]] = CLUSTER_EMBEDDING,
        train_clusters: bool = False,
        prior: GaussianPrior | None = None,
        gaussian_of_state: Sequence[int] = (0, 1, 2),
        anchor: float = 0.0,
    ) -> None:
        super().__init__()
        self.gaussian_of_state, self.anchor = torch.tensor(gaussian_of_state), anchor
        self.gaussians = Gaussians(covariance, temperature, prior)
        self.cluster_embedding = torch.tensor(cluster_embedding, dtype=torch.float64)
        self.train_clusters = train_clusters
        self.pseudocount = 1.0 if prior else 0.0
        opens, follows = allowed_moves(1)
        # One site per row, holding only its allowed moves.
        self.rows = dict(
            zip(("start", "after_O", "after_B", "after_I"), [opens, *follows], strict=True)
        )

    def globals(self) -> Values:
        values = self.gaussians.sites(self)
        for name in [*self.rows, *(["cluster_embedding"] if self.train_clusters else [])]:
            flat = dist.Dirichlet(torch.ones_like(self.values[name])).to_event()
            prior = flat if self.gaussians.prior else None
            values[name] = self.parameter(name, constraints.simplex, prior)
        return values

    def observe(self, values: Values, data: Sequences) -> None:
        pyro.sample("words", self.distribution(values, data), obs=data.vectors)
        if self._is_anchored(data):
            pyro.factor("anchor", self._anchor_scores(values, data).sum())

    def observe_states(self, values: Values, data: Sequences) -> None:
        """The same density, with a site for each position's state, to be enumerated."""
        initial, transitions = self.log_moves(values)
        vectors = data.per_word(data.vectors)
        evidence = data.per_word(self.cluster_scores(values, data))
        state = None
        with pyro.plate("sentences", len(data), dim=-1):
            if self._is_anchored(data):
                sentence = torch.from_numpy(owners(data.bounds)).to(vectors.device)
                scores = self._anchor_scores(values, data)
                pyro.factor("anchor", scores.new_zeros(len(data)).index_add(0, sentence, scores))
            for t in pyro.markov(range(data.lengths.max())):
                at = torch.from_numpy(np.minimum(data.bounds[:-1] + t, data.bounds[1:] - 1))
                with pyro.poutine.mask(mask=torch.from_numpy(data.lengths > t).to(vectors.device)):  # type: ignore[call-overload]
                    logits = initial if state is None else transitions[state]
                    state = pyro.sample(
                        f"state_{t}",
                        dist.Categorical(logits=logits),
                        infer={"enumerate": "parallel"},
                    )
                    pyro.sample(f"word_{t}", self._emission(values, state), obs=vectors[at])
                    pyro.factor(f"cluster_{t}", evidence[at, state])

    def read_states(self, sampled: Mapping[str, Tensor], data: Sequences) -> Ints:
        """The sites of `observe_states` as flat states [N]."""
        padded = torch.stack([sampled[f"state_{t}"] for t in range(data.lengths.max())], 1)
        return padded.cpu().numpy()[np.arange(padded.shape[1]) < data.lengths[:, None]]

    def log_moves(self, values: Values) -> tuple[Tensor, Tensor]:
        """The initial [K] and transition [K, K] log-probabilities."""
        logs = torch.cat([values[name] for name in self.rows]).log()
        allowed = torch.from_numpy(np.stack(list(self.rows.values()))).to(logs.device)
        table = logs.new_full(allowed.shape, FORBIDDEN).masked_scatter(allowed, logs)
        return table[0], table[1:]

    def cluster_scores(self, values: Values, data: Sequences) -> Tensor:
        """log p(v | z) [V, K], averaged over each word's uncertain cluster, plus any evidence."""
        scores = data.vectors.new_zeros(len(data.vectors), self.states)
        if data.evidence is not None:
            scores = data.evidence.to(scores).log().clamp_min(FORBIDDEN)
        if data.clusters is None:
            return scores
        table = values.get("cluster_embedding", self.cluster_embedding).to(data.vectors)
        mixed = torch.lerp(table[0], table[1], data.clusters[:, None].to(table))
        return scores + mixed.clamp_min(TINY).log()

    def emission_scores(self, values: Values, data: Sequences) -> Tensor:
        """[V, K]"""
        return self._log_densities(values, data.vectors) + self.cluster_scores(values, data)

    def _log_densities(self, values: Values, vectors: Tensor) -> Tensor:
        """Vectors [V, D] -> tempered log-densities [V, K] under each state's Gaussian."""
        densities = self.gaussians.log_densities(values, vectors)
        return densities.index_select(1, self.gaussian_of_state.to(vectors.device))

    def _emission(self, values: Values, states: Tensor) -> Emission:
        return self.gaussians.given(values, self.gaussian_of_state.to(states.device)[states])

    def _is_anchored(self, data: Sequences) -> bool:
        return self.anchor > 0 and data.evidence is not None

    def _anchor_scores(self, values: Values, data: Sequences) -> Tensor:
        """[N] each word's term in the anchoring prior."""
        assert data.evidence is not None
        densities = self._log_densities(values, data.vectors)
        return self.anchor * data.per_word((data.evidence.to(densities) * densities).sum(1))

    def distribution(self, values: Values, data: Sequences) -> HiddenChain:
        """The distribution of vectors for sentences with the lengths and clusters of `data`."""
        clusters = self.cluster_scores(values, data)
        return HiddenChain(
            *self.log_moves(values),
            data.bounds,
            lambda vectors: data.per_word(self._log_densities(values, vectors) + clusters),
            lambda states: self._emission(values, states).sample(),
            data.vectors.shape,
        )

    def chain(self, data: Sequences) -> Chain:
        """The kernel's scores under this model's values."""
        initial, transitions = map(as_array, self.log_moves(self.values))
        emissions = as_array(self.emission_scores(self.values, data))
        return Chain(emissions, transitions, initial, np.zeros(self.states), data.bounds, data.rows)

    def decode(self, data: Sequences) -> Ints:
        """The best path [N]."""
        return viterbi(self.chain(data))

    def marginals(self, data: Sequences) -> Tensor:
        """Each word's posterior over states [N, K]."""
        return torch.from_numpy(forward_backward(self.chain(data), count_moves=False).marginals)

    def sample(self, lengths: Sequence[int], seed: int = 0) -> tuple[Sequences, Ints]:
        """Sentences of the given lengths, without clusters, and their states [N]."""
        blank = Sequences(self.values["means"][:0], bounds_of(lengths))
        with seeded(seed):
            chain = self.distribution(self.values, blank)
            states = chain.sample_states()
            return Sequences(chain.emit(states), blank.bounds), states.cpu().numpy()

    def initial_values(self, data: Sequences, seed: int) -> Values:
        """Estimates from the clusters and evidence alone, or from k-means without either."""
        if data.clusters is None and data.evidence is None:
            guess = kmeans_memberships(data.vectors, self.states, seed).clamp_min(1e-3).log()
        else:
            guess = self.cluster_scores({}, data)
        # A name is taken to continue, so that B and I start apart.
        moves = np.array([[0.0, 0.0, FORBIDDEN], [0.0, -4.0, 0.0], [0.0, -4.0, 0.0]])
        chain = Chain(as_array(guess), moves, moves[0], np.zeros(3), data.bounds, data.rows)
        values = self.maximise(data, _count(chain, data)[1])
        if self.train_clusters:
            values["cluster_embedding"] = _normalised(self.cluster_embedding + 1e-3).to(guess)
        return values

    def expect(self, data: Sequences) -> tuple[float, Counts]:
        """The E-step: the log-likelihood, and the expected counts."""
        log_likelihood, counts = _count(self.chain(data), data)
        if self._is_anchored(data):
            log_likelihood += float(self._anchor_scores(self.values, data).double().sum())
        return log_likelihood, counts

    def maximise(self, data: Sequences, counts: Counts) -> Values:
        """The M-step."""
        weights = counts.weights
        if data.evidence is not None and self.anchor:
            anchors = data.per_vector(as_array(data.per_word(data.evidence)))
            weights = (weights + self.anchor * anchors) / (1 + self.anchor)
        sharing = torch.nn.functional.one_hot(self.gaussian_of_state).to(weights)
        # Data that is seen 1 + anchor times is data at a temperature that much lower.
        repeats = 1 + self.anchor * self._is_anchored(data)
        gaussians = replace(self.gaussians, temperature=self.gaussians.temperature / repeats)
        values = gaussians.estimate(data.observations, weights @ sharing, self.values)
        values |= self.move_values(counts.moves)
        if "cluster_embedding" in self.values and data.clusters is not None:
            table, names = (
                self.values["cluster_embedding"],
                data.clusters[:, None].to(counts.weights),
            )
            share = names * table[1] / torch.lerp(table[0], table[1], names)
            uses = torch.stack([counts.weights * (1 - share), counts.weights * share]).sum(1)
            values["cluster_embedding"] = _normalised(uses + self.pseudocount)
        return values

    def move_values(self, moves: Tensor) -> Values:
        """The best probabilities for counts [1 + K, K] of moves from the start and each state."""
        rows = zip(self.rows.items(), moves + self.pseudocount, strict=True)
        return {name: _normalised(row[allowed]) for (name, allowed), row in rows}


def _count(chain: Chain, data: Sequences) -> tuple[float, Counts]:
    posterior = forward_backward(chain)
    moves = np.vstack([posterior.marginals[data.bounds[:-1]].sum(0), posterior.moves.sum(0)])
    counts = Counts(data.per_vector(posterior.marginals), torch.from_numpy(moves).to(data.vectors))
    return float(posterior.log_partition.sum()), counts


def _normalised(counts: Tensor) -> Tensor:
    counts = counts + 1e-6
    return counts / counts.sum(-1, keepdim=True)
