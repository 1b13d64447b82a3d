"""Static word vectors: read from files, trained on the corpus, or distilled from an encoder."""

import gzip
import re
import shutil
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor

from probner.corpus import Sentences
from probner.embeddings.reduction import CHUNK_ROWS, principal_components
from probner.embeddings.tables import WordVectors
from probner.errors import ProbnerError, located, needing_extra

# Beyond the corpus's own words, a table keeps this many: files list the commonest first.
KEPT_WORDS = 200_000
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def is_vector_file(choice: object) -> bool:
    """Whether a choice of embeddings is a vector file or a SENNA folder."""
    if not isinstance(choice, str | PathLike):
        return False
    path = Path(choice)
    return (
        path.is_file() or path.suffix in {".txt", ".vec", ".bin", ".gz"} or bool(_senna_files(path))
    )


def read_vectors(choice: str | PathLike[str], needed: Iterable[str] = ()) -> WordVectors:
    """GloVe, word2vec or fastText vectors, as text or binary and perhaps gzipped; or SENNA's."""
    path = Path(choice).resolve()
    with located(choice):
        if not path.exists():
            raise ProbnerError("no such vector file")
        try:
            table = (
                _read_senna(*files) if (files := _senna_files(path)) else _read_with_gensim(path)
            )
        except ProbnerError:
            raise
        except (
            ValueError,
            EOFError,
            OSError,
            TypeError,
            IndexError,
            AssertionError,
            NotImplementedError,
        ) as error:
            raise ProbnerError(
                f"these are not GloVe, word2vec, fastText or SENNA vectors ({error})"
            ) from error
    rows = sorted({*range(min(KEPT_WORDS, len(table.words))), *map(table.find, needed)} - {-1})
    return WordVectors([table.words[row] for row in rows], table.vectors[rows])


def _senna_files(path: Path) -> list[Path]:
    """The word list and the vectors, side by side or in SENNA's own subfolders."""
    for names in ("words.lst", "embeddings.txt"), ("hash/words.lst", "embeddings/embeddings.txt"):
        for folder in path, path.parent, path.parent.parent:
            files = [folder / name for name in names]
            if path in {folder if folder == path else None, *files} and all(
                map(Path.is_file, files)
            ):
                return files
    return []


def _read_senna(words: Path, vectors: Path) -> WordVectors:
    table = WordVectors(
        words.read_text(encoding="utf-8").split(), np.loadtxt(vectors, np.float32, ndmin=2)
    )
    if len(table.words) != len(table.vectors):
        raise ProbnerError(f"there are {len(table.words)} words for {len(table.vectors)} vectors")
    return table


def _read_with_gensim(path: Path) -> WordVectors:
    with needing_extra("vectors"):
        from gensim.models import KeyedVectors
        from gensim.models.fasttext import load_facebook_vectors

    opened = gzip.open if path.suffix == ".gz" else open
    with opened(path, "rb") as stream:
        first, second = stream.readline(1 << 16), stream.readline(1 << 16)
    if first.startswith(FASTTEXT_MAGIC):
        # gensim misreads these files when they are compressed.
        with opened(path, "rb") as stream, TemporaryDirectory() as folder:
            with Path(folder, "plain").open("wb") as plain:
                shutil.copyfileobj(stream, plain)
            loaded = load_facebook_vectors(plain.name)
    else:
        has_header = bool(re.fullmatch(rb"\d+ \d+\s*", first))
        binary = has_header and not re.fullmatch(rb"\S+( [-+.\deE]+)+\s*", second)
        loaded = KeyedVectors.load_word2vec_format(
            str(path), binary=binary, no_header=not has_header, unicode_errors="replace"
        )
    words = [word for word in loaded.index_to_key if word is not None]  # None pads for repeats
    return WordVectors(words, loaded.vectors[: len(words)])


def train_vectors(sentences: Sentences, seed: int = 0) -> WordVectors:
    """Skip-gram vectors with the paper's size and window for Spanish."""
    with needing_extra("vectors"):
        from gensim.models import Word2Vec

    epochs = min(50, max(5, 3_000_000 // len(sentences.words)))
    options = {"vector_size": 64, "window": 5, "min_count": 1, "sg": 1, "epochs": epochs}
    trained = Word2Vec(list(sentences), seed=seed, workers=1, **options).wv  # one worker repeats
    return WordVectors(trained.index_to_key, trained.vectors)


def distil_vectors(sentences: Sentences, vectors: Tensor, size: int = 100) -> WordVectors:
    """Each word's mean contextual vector, from vectors [N, H], in fewer dimensions."""
    words, rows = sentences.vocabulary
    sums, index = torch.zeros(len(words), vectors.shape[1]), torch.from_numpy(rows)
    for chunk, where in zip(vectors.split(CHUNK_ROWS), index.split(CHUNK_ROWS), strict=True):
        sums.index_add_(0, where, chunk.float())
    means = sums / torch.bincount(index)[:, None]
    return WordVectors(words, principal_components(means, size).numpy())
