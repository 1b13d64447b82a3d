"""Clusters on which two views of a mention agree.

Clustering a mention's own vectors splits by topic. What they share with its context, or with what
the language model says of it, is mostly its type.
"""

from itertools import product

import torch
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from probner.embeddings.reduction import principal_components, whitened
from probner.models.starts import kmeans_memberships

VIEW_SIZE = 64


def as_view(vectors: Tensor) -> Tensor:
    """Uncorrelated columns of unit variance, few enough for the number of rows."""
    return whitened(principal_components(vectors, min(VIEW_SIZE, max(2, len(vectors) // 10))))


def shared_directions(first: Tensor, second: Tensor, size: int) -> Tensor:
    """Unit vectors [M, size] along two views' canonical directions, weighted by correlation."""
    left, correlations, right = torch.linalg.svd(first.T @ second, full_matrices=False)
    return normalize((whitened(first @ left + second @ right.T) * correlations)[:, :size])


def consensus(
    pairs: list[tuple[Tensor, Tensor]], count: int, seed: int, finely: bool = False
) -> Tensor:
    """Memberships [M, count], or `finely` four times as many columns.

    Any one clustering is fickle, so this clusters by the places in many.
    """
    sizes = [size + max(0, count - 4) for size in range(4, 13, 2)]
    views = [shared_directions(*pair, size).numpy() for pair, size in product(pairs, sizes)]
    tries = [count, count * 3 // 2, count * 9 // 4] if finely else range(count - 1, count + 3)
    votes = []
    for turn, (view, wanted) in enumerate(product(views, tries)):
        clusters = min(max(2, wanted), len(view))
        kmeans = KMeans(clusters, n_init=1, random_state=(100 * seed + turn) % 2**32)
        votes.append(torch.eye(clusters)[kmeans.fit_predict(view)])
    if finely:
        count = max(count, min(4 * count, len(views[0]) // 10))
    return kmeans_memberships(torch.cat(votes, 1), count, seed)


def subdivided(memberships: Tensor, groups: Tensor) -> Tensor:
    """Split each cluster [M, K] by the points' `groups` [M]. Empty clusters are dropped."""
    parts = (memberships[:, :, None] * one_hot(groups)[:, None]).flatten(1)
    return parts[:, parts.any(0)]


def merged(memberships: Tensor, vectors: Tensor, count: int, least: float = 0.0) -> Tensor:
    """[M, K] -> [M, count], the largest first, by Ward's method on vectors [M, D].

    Any group with less than the `least` share of the points then joins another, while two remain.
    """
    groups, smallest = memberships.T.clone(), least * len(memberships)
    while len(groups) > count or (len(groups) > 2 and groups.sum(1).min() < smallest):
        sizes = groups.sum(1, keepdim=True).clamp_min(1e-9)
        means = groups @ vectors / sizes
        costs = torch.cdist(means, means).square() * sizes * sizes.T / (sizes + sizes.T)
        if len(groups) <= count:
            costs[sizes[:, 0] >= smallest] = torch.inf
        first, second = sorted(divmod(int(costs.fill_diagonal_(torch.inf).argmin()), len(groups)))
        groups[first] += groups[second]
        groups = torch.cat([groups[:second], groups[second + 1 :]])
    return groups[groups.sum(1).argsort(descending=True, stable=True)].T
