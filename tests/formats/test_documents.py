"""Pages, e-mail, Word, PDF, workbooks and Parquet."""

import datetime
import html
import io
import re
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer, Table

from probner import ProbnerError, files, read_documents, read_labelled

WORD = st.text("abAZéñ&<>*_`#[]=\"'1", min_size=1, max_size=6).map("x{}".format)
BLOCKS = st.lists(st.lists(WORD, min_size=1, max_size=6).map(" ".join), min_size=1, max_size=4)


def write_html(path, blocks):
    cells = "".join(f"<td>{html.escape(block)}" for block in blocks)
    path.write_text(f"<!DOCTYPE html><script>let A</script><table><tr>{cells}</table>", "utf-8")


def write_markdown(path, blocks):
    items = (re.sub(r"([^\w ]|_)", r"\\\1", block) for block in blocks)
    path.write_text("".join(f"- **{item}**\n" for item in items), "utf-8")


def write_mail(path, blocks):
    message = EmailMessage()
    message["Subject"] = blocks[0]
    message.set_content("\n\n".join(blocks[1:]), charset="latin-1", cte="quoted-printable")
    path.write_bytes(bytes(message))


def write_word(path, blocks):
    document = docx.Document()
    for cell, block in zip(document.add_table(1, len(blocks)).rows[0].cells, blocks, strict=True):
        cell.text = block
    document.save(path)


def write_pdf(path, blocks):
    canvas = Canvas(str(path))
    for number, block in enumerate(blocks):
        canvas.drawString(50, 700 - 40 * number, block)
    canvas.save()


def write_workbook(path, blocks):
    book = openpyxl.Workbook()
    for row in [("id", "text"), *enumerate(blocks)]:
        book.active.append(row)
    book.save(path)


def write_parquet(path, blocks):
    pyarrow.parquet.write_table(pyarrow.table({"doc": [{"text": each} for each in blocks]}), path)


WRITERS = {
    "html": write_html,
    "md": write_markdown,
    "eml": write_mail,
    "docx": write_word,
    "pdf": write_pdf,
    "xlsx": write_workbook,
    "parquet": write_parquet,
}


@pytest.mark.parametrize("extension", WRITERS)
@settings(max_examples=25)
@given(blocks=BLOCKS)
def test_any_blocks_are_read_back_apart(tmp_path_factory, texts_of, extension, blocks):
    folder = tmp_path_factory.mktemp(extension)
    WRITERS[extension](folder / f"a.{extension}", blocks)
    assert "\n\n".join(texts_of(folder)) == "\n\n".join(blocks)


@pytest.mark.parametrize("extension", ["eml", "docx", "pdf", "xlsx", "parquet"])
@settings(max_examples=25)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, texts_of, extension, data):
    path = tmp_path_factory.mktemp(extension) / f"a.{extension}"
    WRITERS[extension](path, ["Ann left", "Bo stayed"])
    content = path.read_bytes()
    start = int(data.draw(st.floats(0, 1)) * len(content))
    path.write_bytes(content[:start] + data.draw(st.binary(max_size=9)) + content[start + 9 :])
    try:
        assert all(isinstance(text, str) for text in texts_of(path))
    except ProbnerError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.html",
            "<title>News</title><style>p{font:Arial}</style><!-- Bo --><nav><a>Home</a><a>Help</a>"
            "</nav><p>A<b>nn</b> &amp;\n Al<sup>1</sup> ran <code>Foo</code> in Oslo<br>Rome</p>"
            "<pre>Bar()</pre><div hidden>Cy</div><ul><li>Lima<li>Bonn</ul>",
            ["News", "Home", "Help", "Ann & Al 1 ran … in Oslo", "Rome", "Lima", "Bonn"],
        ),
        ("a.htm", '<meta charset="windows-1251">Москва'.encode("cp1251"), ["Москва"]),
        ("a.html", "<p>Köln".encode("utf-16"), ["Köln"]),
        pytest.param("a.html", "<span>" * 5000 + "Ann", ["Ann"], id="deep"),
        (
            "a.md",
            "---\nlayout: Post\n---\n# Trip\n[Ann](http://x.example/Bo) ran `Foo` in\nOslo.\n\n"
            "```\nBar()\n```\n\n    Baz()\n\n|a|b|\n|-|-|\n|Lima|Bonn|\n",
            ["Trip", "Ann ran … in Oslo.", "a", "b", "Lima", "Bonn"],
        ),
    ],
)
def test_markup_and_code_are_not_text(saved, texts_of, name, content, expected):
    assert texts_of(saved(name, content)) == ["\n\n".join(expected)]


def test_an_email_gives_each_text_once(saved, caplog):
    inner, message = EmailMessage(), EmailMessage()
    inner["Subject"] = "Oslo"
    inner.set_content("<style>Arial</style><p>Bo agreed.", subtype="html")
    message["From"], message["Subject"] = "José <j@example.org>", "Köln"
    message.set_content("> Ann\n> Lee left.")
    message.add_alternative("<p>Ann Lee left.", subtype="html")
    message.add_attachment(inner)
    message.add_attachment(b"%PDF", "application", "pdf", filename="plan.pdf")
    (document,) = read_documents(saved("a.eml", bytes(message)))
    assert document.text == "Köln\n\nAnn\nLee left.\n\nOslo\n\nBo agreed."
    assert document.fields["from"] == "José <j@example.org>"
    assert "plan.pdf" in caplog.text


def test_word_gives_the_text_as_it_is_shown(tmp_path, texts_of):
    document = docx.Document()
    paragraph = document.add_paragraph("A")
    for change, text in ("ins", "nn\tLima"), ("moveFrom", "Bo"):
        wrapper = docx.oxml.OxmlElement(f"w:{change}")
        wrapper.append(paragraph.add_run(text)._r)
        paragraph._p.append(wrapper)
    paragraph.add_run("Cy").font.hidden = True
    document.add_paragraph("Foo()", document.styles.add_style("Source Code", 1))
    document.sections[0].footer.paragraphs[0].text = "Acme"
    document.save(tmp_path / "a.docx")
    assert texts_of(tmp_path) == ["Ann\n\nLima\n\nAcme"]


def test_a_pdfs_lines_are_joined_and_its_cells_are_not(tmp_path, texts_of):
    prose, cells = "Marie Curie left Warsaw for Paris. " * 9, [["Ann Lee", "Lima"], ["Bo", "Oslo"]]
    story = [Paragraph("Report"), Paragraph(prose), Spacer(1, 20), Table(cells, 90, 13)]
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build(story)
    blocks = texts_of(tmp_path)[0].split("\n\n")
    assert blocks == ["Report", prose.strip(), "Ann Lee", "Lima", "Bo", "Oslo"]


@pytest.mark.parametrize(("angle", "leading"), [(0, 14), (0, 24), (90, 14), (270, 14)])
def test_words_that_a_pdf_wraps_are_whole(tmp_path, texts_of, angle, leading):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.setPageRotation(angle)
    canvas.translate(300, 400)
    canvas.rotate(angle)
    for row, line in enumerate(["Ann went on to Lon-", "don and to Baden-", "Baden by train."]):
        canvas.drawString(0, -leading * row, line)
    canvas.save()
    assert texts_of(tmp_path) == ["Ann went on to London and to Baden-Baden by train."]


def test_scanned_pages_are_refused_or_reported(tmp_path, texts_of, caplog):
    for name, cover in ("scan.pdf", False), ("mixed.pdf", True):
        canvas = Canvas(str(tmp_path / name))
        if cover:
            canvas.drawString(50, 700, "Ann left")
            canvas.showPage()
        canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0, 590, 840)
        canvas.save()
    with pytest.raises(ProbnerError, match="run OCR"):
        texts_of(tmp_path / "scan.pdf")
    assert texts_of(tmp_path / "mixed.pdf") == ["Ann left"]
    assert "scanned pages [2]" in caplog.text


def test_encrypted_files_are_refused(saved, texts_of, tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"), encrypt="secret")
    canvas.drawString(50, 700, "Ann left")
    canvas.save()
    saved("a.eml", "Content-Type: multipart/encrypted; boundary=x\n\n--x\n\n--x--\n")
    for name in "a.docx", "a.xlsx":
        saved(name, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500))
    for path in tmp_path.iterdir():
        with pytest.raises(ProbnerError, match="it is encrypted"):
            texts_of(path)


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
def test_an_office_file_past_the_limit_is_refused(saved, texts_of, monkeypatch, name):
    monkeypatch.setattr(files, "FREE_EXPANSION_BYTES", 10**6)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2 * 10**6))
    with pytest.raises(ProbnerError, match="which is the limit"):
        texts_of(saved(name, content.getvalue()))


def test_a_workbooks_sheets_titles_and_dates(tmp_path, texts_of):
    book = openpyxl.Workbook()
    for name in "Trips", "Hidden":
        sheet = book.create_sheet(name)
        day = datetime.date(2020, 1, 2)
        for row in [None, "Our trips"], [], [None, "day", "note"], [None, day, f"{name} to Lima"]:
            sheet.append(row)
    book["Hidden"].sheet_state = "hidden"
    book.create_sheet("More").append(["Bo went on to Oslo."])
    book.save(tmp_path / "a.xlsx")
    first, second = read_documents(tmp_path)
    assert (first.text, second.text) == ("Trips to Lima", "Bo went on to Oslo.")
    assert first.fields.items() >= {"sheet": "Trips", "day": "2020-01-02"}.items()
    assert texts_of(tmp_path, sheet="hidden") == ["Hidden to Lima"]


def test_parquet_holds_labels_and_typed_fields(tmp_path):
    entities = [{"start": 0, "end": 3, "label": "PER"}]
    rows = [{"text": "Ann left", "entities": entities, "day": datetime.date(2020, 1, 2), "n": 7}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    (document,) = read_labelled(tmp_path)
    assert (document.entities[0].text, document.fields) == ("Ann", {"day": "2020-01-02", "n": 7})
