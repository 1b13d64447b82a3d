"""The recipe of Luo, Zhao and Zhan (2020): static vectors, and no type words."""

from dataclasses import replace

import torch
from torch.nn.functional import normalize

from probner.corpus import Spans
from probner.embeddings.reduction import principal_components, whitened
from probner.embeddings.static import distil_vectors
from probner.errors import ProbnerError
from probner.inference.base import ClosedForm
from probner.models.data import Points
from probner.pipeline.labelling import Labelling, Parts, require_mentions
from probner.pipeline.sources import Sources
from probner.progress import log
from probner.stages import paper
from probner.stages.types import Typing

# The length of each word's vector in a span's. It sets the reconstruction error against the energy.
WORD_LENGTH = 30.0


def label_as_in_paper(sources: Sources, parts: Parts, count: int | str) -> Labelling:
    if not isinstance(count, int):
        raise ProbnerError("the paper recipe needs a number of types: use --discover K")
    sentences, fitter = sources.restored, parts.fitter
    words, rows = sentences.vocabulary
    vectors = None
    if sources.is_static:
        for_spans = for_types = sources.word_vectors.lookup(words)
    else:
        vectors = sources.encoder.encode(sentences, cache=True)
        for_spans = distil_vectors(sentences, vectors[:, -1]).vectors
        for_types = distil_vectors(sentences, vectors.flatten(1), 200).vectors

    log.info("Finding names")
    table = torch.from_numpy(for_spans)
    dictionary = paper.coarse_dictionary(words, table, fitter.seed)
    table = whitened(principal_components(table, table.shape[1]))
    found = paper.fit_until_drift(
        sentences, table, dictionary, fitter, parts.span_model or paper.span_model()
    )
    names = paper.merge_phrases(
        sentences, paper.filter_single_words(sentences, found.spans, dictionary)
    )
    require_mentions(sentences, names)

    log.info("Clustering %d names", len(names))
    directions = normalize(torch.from_numpy(for_types - for_types.mean(0)))[rows]
    start = paper.warm_start(sentences, directions, names, count, fitter.seed)
    data = Points(
        fitter.tensor(WORD_LENGTH * paper.span_vectors(directions, names)), fitter.tensor(start)
    )
    model = parts.type_model(count, parts.prior)
    # The method chosen fits the GHMM; the DAGMM can only be fitted by gradients.
    result = (fitter if isinstance(model, ClosedForm) else replace(fitter, method=None)).fit(
        model, data
    )
    typing = Typing(result.model.marginals(data).cpu(), result, data)

    clustered = Spans.from_tags(2 * dictionary[rows], sentences.bounds)
    stages = {"dictionary": clustered, "spans": found, "names": names, "types": typing}
    spans = replace(names, labels=typing.posteriors.argmax(1).numpy())
    return Labelling(sentences, spans, [f"type {k + 1}" for k in range(count)], stages, vectors)
