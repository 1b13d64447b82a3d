"""A file is read rightly, or refused with the option that settles it."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probner import ProbnerError, files, read_documents, read_labelled

A, B, C = "Ann flew to Lima on Monday.", "Bo stayed in Oslo all week.", "Cy left Rome for Bonn."


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", f"from,kind,body\nAl,photo,{A}\nJo,text,Me too\nAl,text,{B}\n", [A, "Me too", B]),
        ("a.csv", f"N/A,{A}\n7,{B}\n", [A, B]),
        ("a.csv", f"{A}\n{B}\n", [A, B]),
        ("a.csv", f"7,Who is Ann?\n8,{B}\n9,{C}\n", ["Who is Ann?", B, C]),
        ("a.csv", f"id,Where did you go?\n1,{A}\n2,{B}\n", [A, B]),
        ("a.csv", f"id,Tell us about your trip.\n1,{A}\n2,{B}\n", [A, B]),
        ("a.csv", f",Opinion\n0,{A}\n1,{B}\n", [A, B]),
        ("a.csv", f"Customer feedback\nYes, {A}\nNo, {B}\n", [f"Yes, {A}", f"No, {B}"]),
        ("a.csv", f"name,opinion\nAl, {A}\nJo, {B}\n", [A, B]),
        ("a.csv", f"id, body\n1, {A}\n2, {B}\n", [A, B]),
        ("a.csv", f"id;body;price\n1;{A};2,5\n2;{B};3,5\n", [A, B]),
        ("a.csv", f"id,text\n1,{A}\nid,text\n2,{B}\n", [A, B]),
        ("a.csv", f"Our trips\n\nreview\n{A}\n", [A]),
        ("a.csv", f"sep=;\nreview\nYes, {A}\n", [f"Yes, {A}"]),
        ("a.csv", "id,comment\n", []),
        ("a.csv", "company\nSiemens\nToyota\n", ["Siemens", "Toyota"]),
        ("a.tsv", f'id\ttext\n1\t"{A}\n{B}"\n', [f"{A}\n{B}"]),
        ("a.json", {"status": "ok", "hits": {"items": [{"body": A}, {"body": B}]}}, [A, B]),
        ("a.json", {"count": 2, "texts": [A, B]}, [A, B]),
        ("a.json", [{"body": A, "data": {"lang": "en"}}], [A]),
        ("a.json", {"data": [{"id": "a1", "text": "Hi"}]}, ["Hi"]),
        ("a.jsonl", {"id": "a1", "doc": {"lang": "en", "body": A}}, [A]),
        ("a.txt", "\x1b[1;31mAnn\x1b[0m left.", ["Ann left."]),
        pytest.param("a.txt", "a " * 10**5 + "José", ["a " * 10**5 + "José"], id="late accent"),
    ],
)
def test_files_that_leave_no_doubt(saved, texts_of, name, content, expected):
    content = content if isinstance(content, str) else json.dumps(content)
    assert texts_of(saved(name, content)) == expected


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.csv", f"Who is Ann?\n{B}\n", {"header_row": 0}, ["Who is Ann?", B]),
        ("a.csv", f"Al,text,{A}\nJo,text,{B}\n", {"header_row": 0}, [A, B]),
        ("a.csv", f"Al,text,Me too\nJo,photo,{B}\n", {"header_row": 0}, ["Me too", B]),
        ("a.csv", f"Excellent\n{B}\n", {"header_row": 0}, ["Excellent", B]),
        (
            "a.csv",
            f"review\nSo so,{A}\nFine,{B}\n",
            {"separator": "none"},
            [f"So so,{A}", f"Fine,{B}"],
        ),
        ("a.tsv", f'text\n"{A}\n6"\n', {"quotes": False}, [f'"{A}', '6"']),
        ("a.jsonl", '{"id": "abc", "n": 3}', {"text_column": "id"}, ["abc"]),
        ("a.csv", f"Al,Loved it\nJo,{B}\n", {"header_row": 0}, ["Loved it", B]),
        ("a.csv", f"Name,Any remarks?\nJo,{B}\n", {"header_row": 1}, [B]),
        ("a.csv", f"Saved,on Monday at noon.\nid,text\n1,{A}\n", {"header_row": 2}, [A]),
        ("a.csv", f"Yes, {A}\nNo, {B}\n", {"separator": "none"}, [f"Yes, {A}", f"No, {B}"]),
        ("a.tsv", f'id\ttext\n1\t"{A}\n2\t6"\n', {"quotes": False}, [f'"{A}', '6"']),
        ("a.csv", f'id,text\n1,"{A}\n2,6"\n', {"quotes": True}, [f"{A}\n2,6"]),
        ("a.tsv", f'id\ttext\n1\t"{A}\n2\t{B}\n', {"quotes": False}, [f'"{A}', B]),
        (
            "a.json",
            json.dumps({"note": A, "docs": [{"text": B}]}),
            {"text_column": "docs.text"},
            [B],
        ),
        ("a.jsonl", '{"lang": "en", "doc": {"a": "Hi"}}', {"text_column": "doc.a"}, ["Hi"]),
        ("a.json", '{"status": "ok", "docs": []}', {"text_column": "docs"}, []),
        ("a.txt", "Łódź".encode("latin2"), {"encoding": "latin2"}, ["Łódź"]),
        ("a.md", "# Москва".encode("cp1251"), {"encoding": "cp1251"}, ["Москва"]),
        ("a.html", "<p>Köln".encode("cp1252"), {"encoding": "cp1252"}, ["Köln"]),
        ("a.eml", "To: a@b.c\n\nKöln".encode("cp1252"), {"encoding": "cp1252"}, ["Köln"]),
        ("a.jsonl", '"a"\n{\n7\n"b"\n', {"skip_bad_records": True}, ["a", "b"]),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(
    saved, texts_of, name, content, options, expected
):
    path, (option,) = saved(name, content), options
    with pytest.raises(ProbnerError, match=f"--(no-)?{option.replace('_', '-')}"):
        texts_of(path)
    assert texts_of(path, **options) == expected


def test_a_stray_byte_is_located(saved, texts_of):
    with pytest.raises(ProbnerError, match="0x92 on line 9001 is not utf-8"):
        texts_of(saved("a.txt", "José Müller\n".encode() * 9000 + b"it\x92s\n"))


def test_items_of_a_list_keep_their_records_fields(saved):
    record = {"chat": 7, "messages": [{"by": "Al", "body": {"text": A, "lang": "en"}}]}
    (document,) = read_documents(saved("a.jsonl", json.dumps(record)))
    assert document.fields == {"chat": 7, "by": "Al", "body": {"lang": "en"}}


def test_bad_records_and_files_are_skipped_and_reported(saved, texts_of, tmp_path, caplog):
    saved("a.csv", b'id,text\n1,one\n2,"open\n3,x,y\n4,caf\xe9\n5,two\n')
    saved("b.jsonl", b'{"text": "\xff"}\n{"id": 1}\n' + b"[" * 10**5 + b'\n{"text": "three"}\n')
    saved("c.pdf", b"nonsense")
    assert texts_of(tmp_path, skip_bad_records=True) == ["one", "two", "three"]
    places = "a.csv: line 3", "a.csv: line 4", "a.csv: line 5", "b.jsonl: line 2", "c.pdf"
    assert all(place in caplog.text for place in (*places, "skipped: 7"))
    with pytest.raises(ProbnerError, match="every record was skipped"):
        texts_of(tmp_path / "c.pdf", skip_bad_records=True)


def test_a_folder_names_what_it_skips(saved, texts_of, tmp_path, caplog):
    for name in "a.png", "b.doc", "~$c.docx", "d.md":
        saved(name, "Ann")
    assert texts_of(tmp_path) == ["Ann"]
    assert "other kinds: a.png, b.doc\n" in caplog.text
    with pytest.raises(ProbnerError, match=r"save it as \.docx"):
        texts_of(tmp_path / "b.doc")


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), min_size=1, max_size=5))
def test_gzip_changes_no_text(tmp_path_factory, texts_of, texts):
    path = tmp_path_factory.mktemp("packed") / "a.jsonl.gz"
    lines = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    path.write_bytes(gzip.compress("".join(lines).encode()))
    assert texts_of(path.parent) == texts


def test_bad_archives_are_refused_before_any_document(saved, monkeypatch):
    monkeypatch.setattr(files, "FREE_EXPANSION_BYTES", 10**6)
    packed = gzip.compress(b'"a"\n' * 10**6)
    for content, message in (packed, "which is the limit"), (packed[:99], "not a whole gzip"):
        with pytest.raises(ProbnerError, match=message):
            next(read_documents(saved("a.jsonl.gz", content)))


def entities_in(path, **options):
    return [(e.text, e.label) for each in read_labelled(path, **options) for e in each.entities]


def conllu(*rows):
    return "".join(f"{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t{misc}\n" for n, word, misc in rows)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "acid -X- _ B-music genre\nhouse -X- _ I-music genre\nis -X- _ O\n",
            [("acid house", "music genre")],
        ),
        ("jazz\tB-music genre\nis\tO\n", [("jazz", "music genre")]),
        ("in O\nNew York B-LOC\nnow O\n", [("New York", "LOC")]),
        ("Al B-PER\n  B-PER\nBo I-PER\nsat O\n", [("Al", "PER"), ("Bo", "PER")]),
        ("Al B-PER B-NP\nsat O B-VP\n", [("Al", "PER")]),
        ("Al B-NP O\nsat B-VP O\n", []),
        ("word\ttag\nAl\tPERSON\nLee\tPERSON\nsat\tO\n", [("Al Lee", "PERSON")]),
        ("Al B\nBo B\nLee I\nsat O\n", [("Al", "ENTITY"), ("Bo Lee", "ENTITY")]),
        (
            conllu(
                (1, "Banco", "NER=B-ORG|SpaceAfter=No"),
                ("2-3", "del", "_"),
                (2, "de", "NER=I-ORG"),
                (3, "el", "NER=I-ORG"),
                ("3.1", "es", "_"),
                (4, "Sur", "NER=I-ORG"),
                (5, "abre", "_"),
            ),
            [("Banco del Sur", "ORG")],
        ),
        (
            conllu(("1-2", "Al's", "_"), (1, "Al", "name=B-PER"), (2, "'s", "name=O")),
            [("Al", "PER")],
        ),
    ],
)
def test_conll_labels(saved, content, expected):
    assert entities_in(saved("a.conll", content)) == expected


@pytest.mark.parametrize(
    "content", ["Al B-PER B-name\nsat O O\n", "Al B-NP NNP\nsat B-VP VBD\n. O .\n"]
)
def test_a_doubtful_tag_column_is_chosen(saved, content):
    path = saved("a.conll", content)
    with pytest.raises(ProbnerError, match="--tag-column"):
        entities_in(path)
    assert entities_in(path, tag_column=2)[0] == ("Al", content.split()[1][2:])


WORDS = st.text("abÉ#-.1_", min_size=1, max_size=4)


@given(st.lists(st.tuples(WORDS, st.sampled_from(["PER", "big city", None])), min_size=1))
def test_any_conllu_sentence_is_read_back(tmp_path_factory, words):
    path = tmp_path_factory.mktemp("conllu") / "a.conllu"
    rows = [(n, w, f"NER={f'B-{tag}' if tag else 'O'}") for n, (w, tag) in enumerate(words, 1)]
    path.write_text("# text = x\n" + conllu(*rows), encoding="utf-8")
    assert entities_in(path) == [(word, tag) for word, tag in words if tag]
    assert next(read_documents(path)).text == " ".join(word for word, _ in words)


@pytest.mark.parametrize(
    "labels",
    [
        {"label": [[0, 3, "PER"]]},
        {"label": ["travel"], "entities": [[0, 3, "PER"]]},
        {"entities": [{"id": 1, "start_offset": 0, "end_offset": 3, "label": "PER"}]},
        {"spans": [{"start": 0, "end": 3, "label": "PER"}]},
        {"label": [{"start": 0, "end": 3, "text": "Ann", "labels": ["PER"]}]},
    ],
)
def test_annotation_tools_exports(saved, labels):
    assert entities_in(saved("a.jsonl", json.dumps({"text": A} | labels))) == [("Ann", "PER")]


@pytest.mark.parametrize("task", [{"annotations": [{"result": None}]}, {"predictions": [12]}])
def test_tasks_without_results_are_left_out(saved, texts_of, task, caplog):
    path = saved("a.json", json.dumps([{"data": {"text": A}} | task]))
    assert not list(read_labelled(path))
    assert "left out 1 tasks" in caplog.text
    assert texts_of(path, text_column="data.text") == [A]


def test_unannotated_spacy_docs_are_left_out(tmp_path, texts_of):
    import spacy

    docs = list(spacy.blank("en").pipe([A, B]))
    docs[1].ents = []
    spacy.tokens.DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    assert [document.text for document in read_labelled(tmp_path)] == [B]
    assert texts_of(tmp_path) == [A, B]
