"""A plot for each stage, for notebooks. Each takes optional axes, and returns them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from probner.corpus import Sentences
from probner.errors import needing_extra

with needing_extra("plots"):
    from matplotlib import pyplot
    from matplotlib.axes import Axes


def _axes(axes: Axes | None, width: float = 6, height: float = 3.5) -> Axes:
    return axes or pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _literal(texts: Sequence[str]) -> list[str]:
    """Text that matplotlib will not read as mathematics."""
    return [text.replace("$", r"\$") for text in texts]


def plot_histories(histories: Mapping[str, Sequence[float]], axes: Axes | None = None) -> Axes:
    """Objectives, step by step."""
    axes = _axes(axes)
    for name, history in histories.items():
        axes.plot(history, label=name)
    axes.set(xlabel="step", ylabel="objective per observation")
    axes.legend()
    return axes


def plot_words(
    sentences: Sentences, number: int, values: Any, rows: Sequence[str], axes: Axes | None = None
) -> Axes:
    """Probabilities [N] or [N, len(rows)], such as a prior or marginals, along one sentence."""
    span = slice(sentences.bounds[number], sentences.bounds[number + 1])
    words = sentences.words[span]
    axes = _axes(axes, 1.5 + 0.45 * len(words), 1.3 + 0.25 * len(rows))
    axes.imshow(
        np.asarray(values[span]).reshape(len(words), -1).T, "Blues", vmin=0, vmax=1, aspect="auto"
    )
    axes.set_xticks(range(len(words)), _literal(words), rotation=45, ha="right")
    axes.set_yticks(range(len(rows)), _literal(rows))
    return axes


def plot_points(vectors: Any, groups: Any, names: Sequence[str], axes: Axes | None = None) -> Axes:
    """Vectors [M, D] in their groups [M], in the plane that best separates the groups' means.

    Groups that have no name are drawn in grey.
    """
    vectors, groups, axes = np.asarray(vectors), np.asarray(groups), _axes(axes, 6, 4.5)
    means = np.stack([vectors[groups == group].mean(0) for group in np.unique(groups)])
    places = vectors @ np.linalg.svd(means - means.mean(0)).Vh[:2].T
    xs, ys, unnamed = places[:, 0], places[:, 1], (groups < 0) | (groups >= len(names))
    axes.scatter(xs[unnamed], ys[unnamed], s=8, color="lightgrey")
    for group, name in enumerate(_literal(names)):
        axes.scatter(xs[groups == group], ys[groups == group], s=10, alpha=0.7, label=name)
    axes.set(xticks=[], yticks=[])
    axes.legend()
    return axes


def plot_weights(weights: Mapping[str, Any], axes: Axes | None = None) -> Axes:
    """Mixture weights by component: [K], or draws [S, K], which get 90% intervals."""
    axes, width = _axes(axes), 0.8 / len(weights)
    for number, (name, values) in enumerate(weights.items()):
        low, middle, high = np.quantile(np.atleast_2d(np.asarray(values)), [0.05, 0.5, 0.95], 0)
        places = np.arange(len(middle)) + number * width
        axes.bar(places, middle, width, yerr=[middle - low, high - middle], label=name)
    axes.set(xlabel="component", ylabel="weight")
    axes.legend()
    return axes
