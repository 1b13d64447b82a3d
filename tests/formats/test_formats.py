import csv
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probner import Document, Entity, ProbnerError, read_documents, read_labelled, write_documents
from probner.corpus.schemes import read_tags, write_tags

FIRST, SECOND = 'José said, "go"; then\nleft Köln today', "Ann flew to Lima, Peru on Monday"
TAGGED = Document(
    "😀 Ann  Lee\r\nsaw <b>Lima</b>. ",
    [Entity(2, 10, "Ann  Lee", "PER", 0.5), Entity(19, 23, "Lima", "big city", 0.25)],
    {"id": "=1+1"},
)


def table(separator=",", header=("id", "text"), above=""):
    quoted = [f'"{text.replace(chr(34), 2 * chr(34))}"' for text in (FIRST, SECOND)]
    rows = [header, ("1", quoted[0]), ("", ""), (), ("2", ""), ("3", quoted[1])]
    return above + "".join(separator.join(row) + "\r\n" for row in rows)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", ["", "Survey of 2020, final\r\n\r\n", "Export{0}\r\n{0}\r\n"])
@pytest.mark.parametrize("name", ["text", " Text", "comment"])
def test_tables_as_spreadsheets_save_them(saved, encoding, separator, above, name):
    path = saved("in.CSV", table(separator, ("id", name), above.format(separator)), encoding)
    documents = read_documents(path, encoding=encoding if encoding == "cp1252" else None)
    found = [(document.fields["id"], document.text) for document in documents]
    assert found == [("1", FIRST), ("2", ""), ("3", SECOND)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            'text\nWe left, Ann stayed\n""\n"Hi, Bo"\n',
            ["We left, Ann stayed", "", "Hi, Bo"],
        ),
        (
            "a.csv",
            "1,Ann flew to Lima today.\n2,Bo did not fly.\n",
            ["Ann flew to Lima today.", "Bo did not fly."],
        ),
        ("a.tsv", 'id\ttext\n1\t"Go," she said\n2\tOK\n', ['"Go," she said', "OK"]),
        ("a.jsonl", '{"Text": "a\\u2028"}\n\n{"Text": null}\r\n', ["a\u2028", ""]),
        ("a.json", '["a", "b"]', ["a", "b"]),
        ("a.json", '{"body": "a"}\n{"body": "b"}', ["a", "b"]),
        ("a.txt", "one\r\ntwo", ["one\r\ntwo"]),
        ("a.txt", "", [""]),
    ],
)
def test_other_inputs(saved, name, content, expected):
    assert [document.text for document in read_documents(saved(name, content))] == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            f'title,body\n"{SECOND}","{SECOND}"\n',
            "--text-column to one of 'title', 'body'",
        ),
        ("a.csv", "id,text\n1,a\n2,b, and c\n", "line 3 has 3 cells"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "line 2 has a quote"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"id": 2}\n', "line 2: the field 'text' is missing"),
        ("a.jsonl", '{"text": 7}', "holds int"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" * 5, "is not utf-8 text"),
        ("a.txt", bytes(500), "not a text file"),
        ("a.spacy", b"nonsense", "not a spaCy DocBin"),
    ],
)
def test_bad_input_names_its_cause(saved, name, content, message):
    with pytest.raises(ProbnerError, match=f"{name}: .*{message}"):
        list(read_documents(saved(name, content)))


def test_a_folder_is_read_in_order_without_hidden_files(saved, tmp_path):
    for name in "b.txt", "a.txt", ".hidden.txt", "picture.png":
        saved(name, name)
    assert [document.text for document in read_documents(tmp_path)] == ["a.txt", "b.txt"]


@pytest.mark.parametrize(
    "content",
    [
        "-DOCSTART- -X- O O\n\nAnn NNP I-NP I-PER\nLee NNP I-NP I-PER\n# # I-NP O\n\n"
        "Lima NNP I-NP I-LOC\n",
        "# a comment\r\nAnn\tB-PER\r\nLee\tE-PER\r\n#\tO\r\n\t\r\n\r\n# two words\r\nLima\tS-LOC",
        "Ann  B-PER\nLee\tL-PER \n# O\n\nLima U-LOC\n\n",
        "# newdoc id = 1\n# text = Ann\n1\tAnn\tB-PER\t-\tx\n2\tLee\tI-PER\t-\tx\n"
        "3\t#\tO\t-\t-\n\n1\tLima\tB-LOC\t-\tx\n",
    ],
)
def test_conll_dialects(saved, content):
    path = saved("a.conll", content)
    (document,) = read_labelled(path)
    assert document.text == "Ann Lee #\nLima"
    assert document.entities == [Entity(0, 7, "Ann Lee", "PER"), Entity(10, 14, "Lima", "LOC")]
    assert list(read_documents(path)) == [Document(document.text)]


def test_conll_without_tags_is_text_but_not_labels(saved):
    path = saved("a.conll", "#\n#tag\n1\n\n2\n")
    assert [document.text for document in read_documents(path)] == ["# #tag 1\n2"]
    with pytest.raises(ProbnerError, match="no column holds tags"):
        list(read_labelled(path))


@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from([None, "A", "B-c"])), max_size=6))
def test_every_scheme_reads_alike(runs):
    edges = [sum(size for size, _ in runs[:count]) for count in range(len(runs) + 1)]
    ranges = [
        (*span, label) for span, (_, label) in zip(pairwise(edges), runs, strict=True) if label
    ]
    iob2 = write_tags(ranges, edges[-1])
    iob1, iobes, bilou = iob2.copy(), iob2.copy(), iob2.copy()
    for start, end, label in ranges:
        if not start or iob2[start - 1][2:] != label:
            iob1[start] = f"I-{label}"
        iobes[end - 1] = f"{'S' if end - start == 1 else 'E'}-{label}"
        bilou[end - 1] = f"{'U' if end - start == 1 else 'L'}-{label}"
    assert [read_tags(tags) for tags in (iob1, iob2, iobes, bilou)] == [ranges] * 4


@given(
    texts=st.lists(
        st.text(
            st.characters(min_codepoint=32, exclude_categories=["Cs", "Cc"])
            | st.sampled_from('",;\n'),
            max_size=20,
        ).map(lambda t: "x" + t),
        min_size=1,
        max_size=4,
    )
)
def test_any_text_survives_json_lines_and_csv(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("texts")
    write_documents(map(Document, texts), folder / "a.jsonl")
    with (folder / "a.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("id", "text"), *enumerate(texts)])
    assert [document.text for document in read_documents(folder)] == texts * 2


@pytest.mark.parametrize("extension", ["jsonl", "json", "spacy"])
def test_exports_are_read_back(tmp_path, extension):
    write_documents([TAGGED, Document("")], tmp_path / f"out.{extension}")
    found, empty = read_labelled(tmp_path / f"out.{extension}")
    assert (found.text, found.fields, empty) == (TAGGED.text, TAGGED.fields, Document(""))
    assert [entity[:4] for entity in found.entities] == [entity[:4] for entity in TAGGED.entities]


def test_spacy_reads_the_docbin(tmp_path):
    import spacy

    write_documents([TAGGED], tmp_path / "out.spacy")
    (doc,) = (
        spacy.tokens.DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("en").vocab)
    )
    assert doc.text == TAGGED.text
    assert [(span.text, span.label_) for span in doc.ents] == [
        ("Ann  Lee", "PER"),
        ("Lima", "big city"),
    ]


def test_label_studio_corrections_replace_the_predictions(tmp_path):
    path = tmp_path / "tasks.json"
    write_documents([TAGGED] * 3, path)
    tasks = json.loads(path.read_text(encoding="utf-8"))
    region = tasks[0]["predictions"][0]["result"][0]
    assert tasks[0]["data"]["text"] == TAGGED.text
    assert (region["from_name"], region["to_name"], region["type"]) == ("label", "text", "labels")
    assert region["value"].items() >= {"start": 2, "end": 10, "labels": ["PER"]}.items()
    corrected = region | {"value": {"start": 2, "end": 6, "text": "Ann ", "labels": ["NAME"]}}
    tasks[0]["annotations"] = [{"result": [corrected], "was_cancelled": False}]
    tasks[1]["annotations"] = [{"result": [], "was_cancelled": True}]
    path.write_text(json.dumps(tasks))
    assert [document.entities for document in read_labelled(path)] == [
        [Entity(2, 5, "Ann", "NAME")]
    ]


def test_conll_output_keeps_tokens_and_markers(saved, tmp_path):
    content = "U.S.-led\tB-X\nit's\tO\n\n-DOCSTART-\tO\n\n#\tB-X\nb\tB-X\n\n"
    write_documents(read_labelled(saved("a.conll", content)), tmp_path / "b.conll")
    assert (tmp_path / "b.conll").read_text() == content


def test_users_text_stays_text(tmp_path):
    formula = Document("@SUM(A1)", [Entity(0, 4, "@SUM", "-x")], {"=name": 1, "label": "kept"})
    write_documents([TAGGED, Document("none"), formula], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["document"] for row in rows] == ["1", "1", "2", "3"]
    assert rows[0]["id"] == "'=1+1"
    assert (
        rows[3].items()
        >= {"entity": "'@SUM", "label": "'-x", "'=name": "1", "input_label": "kept"}.items()
    )
    write_documents([TAGGED], tmp_path / "out.html")
    for page in (tmp_path / "out.html").read_text(encoding="utf-8"), TAGGED._repr_html_():
        assert "<b>" not in page
        assert "&lt;b&gt;<mark" in page


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_an_interrupted_write_leaves_the_earlier_file(saved, tmp_path, failure):
    def documents():
        yield TAGGED
        raise failure

    path = saved("out.jsonl", "earlier")
    with pytest.raises(failure):
        write_documents(documents(), path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]
