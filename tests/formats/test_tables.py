"""Results as DataFrames, workbooks and Parquet."""

import gzip

import openpyxl
import pandas
import pytest

from probner import (
    DistinctEntity,
    Document,
    Entity,
    ProbnerError,
    read_labelled,
    to_frame,
    write_documents,
)
from probner.formats import xlsx
from probner.formats.tables import entity_table
from probner.formats.writing import write_table

DOCUMENTS = [
    Document("=A1 left", [Entity(0, 3, "=A1", "ORG", 0.5)], {"id": 1, "zip": "007", "mixed": 2}),
    Document("Nobody", fields={"id": 10**17, "zip": "#N/A\x07", "mixed": {"a": [1]}}),
]


def test_a_frame_has_typed_columns_and_every_document():
    frame = to_frame(iter(DOCUMENTS))
    assert frame.iloc[0].tolist() == [1, 0, 3, "=A1", "ORG", 0.5, 1, "007", 2]
    assert frame["start"].dtype == "Int64" and frame["entity"].isna().tolist() == [False, True]
    assert list(to_frame([])) == ["document", "start", "end", "entity", "label", "score"]


def test_parquet_keeps_types(tmp_path):
    write_documents(DOCUMENTS, tmp_path / "a.parquet")
    frame = pandas.read_parquet(tmp_path / "a.parquet")
    assert frame.iloc[0].tolist() == [1, 0, 3, "=A1", "ORG", 0.5, 1, "007", "2"]
    assert frame.iloc[1].tolist()[-3:] == [10**17, "#N/A\x07", '{"a": [1]}']


def test_text_in_a_workbook_stays_text(tmp_path):
    write_documents(DOCUMENTS, tmp_path / "a.xlsx")
    _, first, second = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    assert [cell.value for cell in first] == [1, 0, 3, "=A1", "ORG", 0.5, 1, "007", 2]
    assert [cell.value for cell in second[6:8]] == [str(10**17), "#N/A_x0007_"]
    assert {cell.data_type for cell in (*first, *second)} == {"n", "s"}


def test_what_a_sheet_cannot_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 2)
    for documents in DOCUMENTS, [Document("", fields={"long": "x" * 40_000})]:
        with pytest.raises(ProbnerError, match=r"write \.parquet"):
            write_documents(documents, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", ["spacy", "xlsx", "parquet", "csv", "json", "html"])
def test_lone_surrogates_and_huge_integers_are_written(tmp_path, extension):
    fields = {"id": 10**30, "\ud800": ["\ud800"]}
    path = tmp_path / f"a.{extension}"
    write_documents([Document("\ud800 Ann", [Entity(2, 5, "Ann", "PER")], fields)], path)
    if extension == "spacy":
        (document,) = read_labelled(path)
        assert (document.entities[0].text, document.fields["id"]) == ("Ann", str(10**30))
    elif extension in {"xlsx", "parquet"}:
        read = pandas.read_excel if extension == "xlsx" else pandas.read_parquet
        assert read(path)["entity"].tolist() == ["Ann"]
    else:
        assert str(10**30) in path.read_text("utf-8")


def test_aliases_are_a_list_wherever_the_format_has_lists(tmp_path):
    entities = [DistinctEntity("Ann Lee", "PER", 3, 1, ["Lee", "Ann"])]
    write_table(entity_table(entities), tmp_path / "a.parquet", "parquet")
    write_table(entity_table(entities), tmp_path / "a.csv.gz", "csv")
    assert list(pandas.read_parquet(tmp_path / "a.parquet")["aliases"][0]) == ["Lee", "Ann"]
    assert b"Ann Lee,PER,3,1,Lee; Ann" in gzip.decompress((tmp_path / "a.csv.gz").read_bytes())
    assert to_frame(entities).iloc[0].tolist() == list(entities[0])
