"""Label Studio's JSON tasks, for a `Labels` tag named "label" over a `Text` tag named "text"."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from probner.corpus import Document
from probner.formats.jsonl import read_records
from probner.formats.records import beside
from probner.progress import log


def are_tasks(values: list[Any]) -> bool:
    return all(isinstance(task, dict) and isinstance(task.get("data"), dict) for task in values)


def read(tasks: list[Any], labelled: bool, text_field: str | None) -> Iterator[Document]:
    """With `labelled`, each task's last annotation; predictions serve only if no task has one."""
    source = "annotations" if any(task.get("annotations") for task in tasks) else "predictions"
    records = []
    for number, task in enumerate(tasks, 1):
        done = [each for each in task.get(source) or [] if not each.get("was_cancelled")]
        if not labelled:
            records.append((f"task {number}", task["data"]))
        elif done:
            records.append((f"task {number}", task["data"] | {"entities": _items(done[-1])}))
    if len(records) < len(tasks):
        log.warning("Left out %d tasks that have no %s", len(tasks) - len(records), source)
    return read_records(records, labelled, text_field)


def _items(annotation: dict[str, Any]) -> list[dict[str, Any]]:
    regions = [each for each in annotation.get("result", []) if each.get("type") == "labels"]
    values = [region.get("value", {}) for region in regions]
    return [value | {"label": label} for value in values for label in value.get("labels", [])]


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
        stream.write(("\n" if number == 0 else ",\n") + json.dumps(task, ensure_ascii=False))
    stream.write("\n]\n")
