"""Clusters on which two views of a mention agree.

Clustering a mention's own vectors splits by topic. What they share with its context, or with what
the language model says of it, is mostly its type.
"""

from itertools import product

import torch
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import normalize

from probner.corpus.ragged import Ints
from probner.embeddings.reduction import principal_components, whitened
from probner.models.starts import kmeans_memberships

VIEW_SIZE = 64

Pair = tuple[Tensor, Tensor]


def neighbours(vectors: Tensor, starts: Ints, ends: Ints) -> Tensor:
    """The words on either side of each range: [N, D] -> [M, 2 D]."""
    return torch.cat([vectors[starts - 1], vectors[ends % len(vectors)]], 1)


def as_view(vectors: Tensor) -> Tensor:
    """Uncorrelated columns of unit variance, few enough for the number of rows."""
    return whitened(principal_components(vectors, min(VIEW_SIZE, max(2, len(vectors) // 10))))


def shared_directions(first: Tensor, second: Tensor, size: int) -> Tensor:
    """Unit vectors [M, size] along two views' canonical directions, weighted by correlation."""
    left, correlations, right = torch.linalg.svd(first.T @ second, full_matrices=False)
    return normalize((whitened(first @ left + second @ right.T) * correlations)[:, :size])


def consensus(pairs: list[Pair], count: int, seed: int) -> Tensor:
    """Memberships [M, count]. Any one clustering is fickle, so cluster by the places in many."""
    return kmeans_memberships(_places(pairs, count, seed), count, seed)


def merged_consensus(said: Tensor, own: Tensor, context: Tensor, count: int, seed: int) -> Tensor:
    """As `consensus` for three views [M, D], but parted finely and then merged.

    k-means alone would sooner cut a large type in two than keep a small one apart.
    """
    pairs = [(said, context), (said, own)]
    coarse = _places(pairs, count, seed)
    fine = _places([(own, context), *pairs], count, seed, [count, count * 3 // 2, count * 9 // 4])
    groups = kmeans_memberships(fine, max(count, min(4 * count, len(fine) // 10)), seed).T
    while len(groups) > count:
        directions = normalize(groups @ coarse)
        likeness = (directions @ directions.T).fill_diagonal_(-1)
        first, second = sorted(divmod(int(likeness.argmax()), len(groups)))
        groups[first] += groups[second]
        groups = torch.cat([groups[:second], groups[second + 1 :]])
    return groups[groups.sum(1).argsort(descending=True, stable=True)].T


def _places(pairs: list[Pair], count: int, seed: int, tries: list[int] | None = None) -> Tensor:
    """Side by side, one-hot memberships in k-means of each pair, with each number of clusters."""
    sizes = [size + max(0, count - 4) for size in range(4, 13, 2)]
    views = [shared_directions(*pair, size).numpy() for pair, size in product(pairs, sizes)]
    places, tries = [], tries or [count + more for more in (-1, 0, 1, 2)]
    for turn, (view, wanted) in enumerate(product(views, tries)):
        clusters = min(max(2, wanted), len(view))
        kmeans = KMeans(clusters, n_init=1, random_state=(100 * seed + turn) % 2**32)
        places.append(torch.eye(clusters)[kmeans.fit_predict(view)])
    return torch.cat(places, 1)
