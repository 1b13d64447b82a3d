"""Label Studio's JSON tasks, for a `Labels` tag named "label" over a `Text` tag named "text"."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

from probner.corpus import Document
from probner.errors import ProbnerError
from probner.formats.options import Reading
from probner.formats.records import Placed, beside, read_records
from probner.progress import log

SOURCES = ("annotations", "predictions")
BARE_TASK_KEYS = {"id", "data", "meta"}


def are_tasks(values: list[Any]) -> bool:
    """Whether every value keeps its text under "data", and is not a record that has such a key."""
    return all(
        isinstance(task, dict)
        and isinstance(task.get("data"), dict)
        and "text" not in task
        and (task.keys() <= BARE_TASK_KEYS or any(source in task for source in SOURCES))
        for task in values
    )


def read(tasks: list[Any], reading: Reading) -> Iterator[Document]:
    """With labels, each task's last annotation; predictions serve only if no task has one."""
    column = reading.options.text_column
    reading.options = replace(reading.options, text_column=column and column.removeprefix("data."))
    if reading.labelled:
        return read_records(_labelled(tasks, reading), reading)
    return read_records(((f"task {n}", task["data"]) for n, task in enumerate(tasks, 1)), reading)


def _labelled(tasks: list[Any], reading: Reading) -> Iterator[Placed]:
    source = "annotations" if any(task.get("annotations") for task in tasks) else "predictions"
    missing = 0
    for number, task in enumerate(tasks, 1):
        # An export may give only the ids of predictions, and a draft has no result.
        done = [
            each["result"]
            for each in _objects(task.get(source))
            if not each.get("was_cancelled") and each.get("result") is not None
        ]
        missing += not done
        if done:
            with reading.record(f"task {number}"):
                if not isinstance(done[-1], list):
                    raise ProbnerError('its "result" is not a list')
                regions = [each for each in _objects(done[-1]) if each.get("type") == "labels"]
                entities = [region.get("value") for region in regions]
                yield f"task {number}", task["data"] | {"entities": entities}
    if missing:
        log.warning("%s: left out %d tasks whose %s have no result", reading.name, missing, source)


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def write(documents: Iterable[Document], stream: IO[str]) -> None:
    """Tasks with the entities as pre-annotations. Offsets count code points, as there."""
    stream.write("[")
    for number, document in enumerate(documents):
        regions = [
            {
                "id": f"{number}-{start}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {
                    "start": start,
                    "end": end,
                    "text": text,
                    "labels": [label],
                    "score": score,
                },
            }
            for start, end, text, label, score in document.entities
        ]
        score = min((entity.score for entity in document.entities), default=1.0)
        task = {
            "data": beside(document.fields, ["text"]) | {"text": document.text},
            "predictions": [{"model_version": "probner", "score": score, "result": regions}],
        }
        stream.write("\n" if number == 0 else ",\n")
        stream.write(json.dumps(task, ensure_ascii=False, default=str))
    stream.write("\n]\n")
