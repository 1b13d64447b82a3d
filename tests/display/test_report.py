from html.parser import HTMLParser

from probner import Document, Entity, Recognizer
from probner.display import report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes = [], set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()


def test_the_report_is_self_contained_and_users_text_stays_text(saved_models, tmp_path):
    markup = '"><img src=x onerror=alert(1)></script><script>$x'
    ner = Recognizer.load(saved_models / "v1-fast").relabel({"PER": markup})
    ner.report(
        [Document(f"Marie Curie left Warsaw {markup}", fields={markup: markup}), ""],
        tmp_path / "r.html",
    )
    page = Page(tmp_path / "r.html")
    assert page.tags.count("script") == 1
    assert not page.attributes & {"src", "href", "onerror"}
    assert {"mark", "circle", "polyline", "input"} <= set(page.tags)


def test_a_corpus_without_entities_has_a_report(saved_models, tmp_path):
    Recognizer.load(saved_models / "v1-identifinder").report([""], tmp_path / "r.html")
    assert "0 entities in 1 document <" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_summary_counts_everything_and_keeps_the_least_certain(monkeypatch):
    monkeypatch.setattr(report, "SHOWN_CHARACTERS", 8)
    documents = [
        Document("Ann left", [Entity(0, 3, "Ann", "PER", (n * 37 % 100) / 100)]) for n in range(100)
    ]
    summary = report.Summary.of(documents, ["PER"])
    assert (summary.entities, len(summary.shown)) == ([("Ann", "PER", 100, 100, [])], 1)
    assert sorted(-score for score, *_ in summary.doubtful) == [
        n / 100 for n in range(report.DOUBTFUL)
    ]


def test_the_report_lists_entities_with_their_aliases(tmp_path):
    entities = [Entity(0, 7, "Ann Lee", "PER"), Entity(9, 12, "Lee", "PER")]
    summary = report.Summary.of([Document("Ann Lee. Lee", entities)], ["PER"])
    report.write_report(tmp_path / "r.html", summary, [], {})
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert 'PER<td>2<td>1<td class="name">Lee</table>' in page
    assert 'type="search"' in page
