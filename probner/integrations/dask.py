"""Tagging on a Dask cluster.

The client reads the input and sends out the batches that a single process would tag, so the output
is the same. Workers need probner and any encoder, but none of the client's files.
"""

import hashlib
import json
import logging
import secrets
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from probner.corpus import Document, Entity
from probner.corpus.documents import as_documents
from probner.errors import ProbnerError, needing_extra
from probner.files import replacing
from probner.pipeline import storage
from probner.pipeline.prediction import batches
from probner.pipeline.recognizer import Recognizer
from probner.progress import log

with needing_extra("dask"):
    import dask.config
    from dask.system import CPU_COUNT
    from distributed import Client, LocalCluster, WorkerPlugin, get_worker

BATCHES_PER_THREAD = 4
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class _Model(WorkerPlugin):
    """Carries the model's files to every worker, including those that join later."""

    def __init__(self, files: dict[str, bytes], device: str | None) -> None:
        self.files, self.device = files, device

    def setup(self, worker: Any) -> None:
        self.loading = Lock()
        self.recognizer: Recognizer | None = None

    def loaded(self) -> Recognizer:
        with self.loading:
            if self.recognizer is None:
                with TemporaryDirectory() as folder:
                    for name, content in self.files.items():
                        Path(folder, name).write_bytes(content)
                    self.recognizer = Recognizer.load(folder, self.device)
            return self.recognizer


def _tag(plugin: str, batch: list[Document], min_score: float) -> str:
    model: Any = get_worker().plugins[plugin]
    return json.dumps([document.entities for document in model.loaded().predict(batch, min_score)])


@contextmanager
def connect(scheduler: str | None = None, workers: int = 1) -> Iterator[Client]:
    """A client of the scheduler at an address, or of a new cluster on loopback."""
    with ExitStack() as stack:
        cluster: Any = scheduler
        if scheduler is None:
            # Dask sets these to 1, and a worker's BLAS reads them as it starts.
            threads = dict.fromkeys(THREAD_VARIABLES, max(1, CPU_COUNT // workers))
            setting = "distributed.nanny.pre-spawn-environ"
            stack.enter_context(dask.config.set({setting: dask.config.get(setting) | threads}))
            cluster = stack.enter_context(
                LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    memory_limit=None,
                    silence_logs=logging.ERROR,
                )
            )
        try:
            client = Client(cluster, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ProbnerError(
                f"no Dask scheduler answers at {scheduler}: check the address"
            ) from error
        yield stack.enter_context(client)


def stream_on(
    client: Client,
    recognizer: Recognizer,
    texts: Iterable[Any],
    parts: Path,
    min_score: float = 0.0,
) -> Iterator[Document]:
    """As `Recognizer.stream`. Finished batches are kept in `parts`, and a rerun skips them."""
    files = storage.to_files(recognizer.model_, {})
    identity = files[storage.MANIFEST] + str(min_score).encode()
    plugin, used, skipped = f"probner-{secrets.token_hex(8)}", set(), 0
    client.register_plugin(_Model(files, recognizer.device), name=plugin)
    pending: deque[tuple[list[Document], Path, Any]] = deque()
    try:
        for batch in batches(as_documents(texts)):
            bare = [Document(document.text, tokens=document.tokens) for document in batch]
            content = json.dumps([(document.text, document.tokens) for document in bare]).encode()
            part = parts / f"{hashlib.sha256(identity + content).hexdigest()}.entities"
            used.add(part)
            is_whole = _is_whole(part, len(batch))
            skipped += is_whole
            future = None if is_whole else client.submit(_tag, plugin, bare, min_score, pure=False)
            pending.append((batch, part, future))
            while len(pending) > BATCHES_PER_THREAD * max(1, sum(client.nthreads().values())):
                yield from _finished(*pending.popleft())
        while pending:
            yield from _finished(*pending.popleft())
    finally:
        with suppress(OSError):  # the scheduler may be what failed
            client.unregister_worker_plugin(plugin)
    for stale in set(parts.glob("*.entities")) - used:
        stale.unlink()
    log.info("%d of %d parts were already finished", skipped, len(used))


def _is_whole(part: Path, documents: int) -> bool:
    """Whether an earlier run left this part, and nothing has emptied or cut it since."""
    with suppress(OSError, ValueError, TypeError):
        return len(_read_part(part)) == documents
    return False


def _read_part(part: Path) -> list[list[Entity]]:
    return [[Entity(*each) for each in entities] for entities in json.loads(part.read_bytes())]


def _finished(batch: list[Document], part: Path, future: Any) -> Iterator[Document]:
    if future is not None:
        with replacing(part) as draft:
            draft.write_text(future.result())
    for document, entities in zip(batch, _read_part(part), strict=True):
        yield Document(document.text, entities, document.fields, document.tokens)
