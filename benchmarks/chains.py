"""The chain models' sums, side by side with each peer."""

from pathlib import Path

import numpy as np
import pyro.distributions as dist
import torch
import torchcrf
from common import COMPARISON, ENGLISH, Corpus, best_seconds, compare, header, run_sections
from hmmlearn.hmm import GaussianHMM as PeerHMM

from probner.corpus.alignment import to_labelled
from probner.corpus.ragged import bounds_of
from probner.inference.pomegranate import by_length, to_hmm
from probner.inference.unconstrained import Unconstrained
from probner.kernels.chain import viterbi
from probner.models import GaussianHMM, Sequences
from probner.models.gaussians import covariances
from probner.refine import CRF


def ghmm(data: Path) -> None:
    """English train's sentences and words, with random 100-d vectors and three full Gaussians."""
    sentences, _, _ = to_labelled(Corpus(data / ENGLISH).split("train"), "en")
    words, rows = sentences.vocabulary
    torch.manual_seed(0)
    names = torch.tensor([float(word[0].isupper()) for word in words])
    table = torch.randn(len(words), 100) + 0.3 * names[:, None]
    static = Sequences(table, sentences.bounds, rows=rows)
    per_token = Sequences(table[rows], sentences.bounds)
    model = GaussianHMM().initialised(Sequences(table, sentences.bounds, names, rows))
    batches = [per_token.vectors[at] for at in by_length(per_token) if at.shape[1] > 1]

    def pomegranate_step() -> None:
        hmm = to_hmm(model)
        for batch in batches:
            hmm.summarize(batch)
        hmm.from_summaries()

    def hmmlearn_step() -> None:
        hmm = PeerHMM(3, "full", n_iter=1, init_params="st", implementation="scaling")
        hmm.means_, hmm.covars_ = (
            model.values["means"].numpy(),
            covariances(model.values).double().numpy(),
        )
        hmm.fit(per_token.vectors.numpy(), per_token.lengths)

    header(*COMPARISON)
    peers = {
        "pomegranate": best_seconds(pomegranate_step),
        "hmmlearn": best_seconds(hmmlearn_step, 1),
    }
    fastest = min(peers, key=peers.get)
    for name, each in ("static", static), ("per-token", per_token):
        ours = best_seconds(lambda each=each: model.maximise(each, model.expect(each)[1]), 5)
        compare(f"GHMM EM step, {name} vectors", fastest, peers[fastest], ours)

    batch, free = per_token[np.arange(0, len(per_token), 50)], Unconstrained(model)
    mask = torch.from_numpy(np.arange(batch.lengths.max()) < batch.lengths[:, None])
    padded = torch.zeros(*mask.shape, 100).masked_scatter(mask[..., None], batch.vectors)
    leaves = [
        model.values["means"].clone(),
        torch.linalg.cholesky(covariances(model.values)),
        torch.zeros(3),
        torch.zeros(3, 3),
    ]
    means, roots, initial, moves = (leaf.requires_grad_() for leaf in leaves)

    def discrete_hmm() -> None:
        emission = dist.MultivariateNormal(means, scale_tril=roots, validate_args=False)
        dist.DiscreteHMM(initial, moves, emission.mask(mask[..., None])).log_prob(
            padded
        ).sum().backward()

    ours = best_seconds(
        lambda: model.distribution(free.values(), batch).log_prob(batch.vectors).backward(), 10
    )
    compare(
        f"GHMM likelihood and gradient, {len(batch)} sentences",
        "Pyro `DiscreteHMM`",
        best_seconds(discrete_hmm, 10),
        ours,
    )


def crf(data: Path) -> None:
    """32 sentences of 30 words, and 9 tags."""
    ours, theirs, bounds = CRF(4), torchcrf.CRF(9), bounds_of([30] * 32)
    padded, flat = (torch.randn(*shape, 9, requires_grad=True) for shape in [(30, 32), (960,)])
    tags = torch.zeros(30, 32, dtype=torch.long)
    path = tags.flatten().numpy()
    header(*COMPARISON)
    for name, peer, own in [
        (
            "loss and gradient",
            lambda: theirs(padded, tags).backward(),
            lambda: ours(flat, path, bounds).sum().backward(),
        ),
        ("Viterbi", lambda: theirs.decode(padded), lambda: viterbi(ours.chain(flat, bounds))),
    ]:
        compare(f"CRF {name}", "pytorch-crf", best_seconds(peer, 100), best_seconds(own, 100))


if __name__ == "__main__":
    run_sections(__doc__, [ghmm, crf])
