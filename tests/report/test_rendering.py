import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from deciban import Case, DecibanError, Finding, screen
from deciban.report import Document, TextTable
from deciban.report.images import to_svg
from deciban.report.terminal import to_text

MARKUP = '<script>alert("x")</script> [red]*a*|b\\ \x1b[2J'
SHOWN = '<script>alert("x")</script> [red]*a*|b\\'
KINDS = [
    "line",
    "square",
    "waterfall",
    "tree",
    "icons",
    "worth",
    "tornado",
    "prior",
    "orders",
    "nomogram",
    "overlap",
]


def ledger(name="ill", prior="1%", count=2, specificity="95%"):
    test = Finding.test(
        sensitivity="18 of 20", specificity=specificity, result="positive", cite=name
    )
    findings = {f"{name} {at}": test for at in range(count)}
    return Case(question=name, hypotheses=[name, "well"], prior=prior, findings=findings).weigh()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def texts(svg):
    return [
        element.text or ""
        for element in ElementTree.fromstring(svg).iter()
        if element.tag.endswith("text")
    ]


@pytest.mark.parametrize(
    "result",
    [
        ledger(MARKUP),
        ledger("a very long name " * 12, "1 in 1 million", 15),
        ledger(prior="-20000 db"),
        ledger(specificity="100%"),
        screen(prevalence="1e-7", sensitivity="99%", specificity="90%"),
    ],
    ids=["markup", "crowded", "extreme", "certain", "screening"],
)
def test_every_figure_is_sound_svg_with_a_description(result):
    for figure in result.describe().figures:
        svg = to_svg(figure)
        root = ElementTree.fromstring(svg)
        assert root.findtext("{*}desc") and root.get("role") == "img"
        assert root.find(".//{*}script") is None
        assert not re.search(r"\b(nan|NaN|inf|undefined)\b", svg), figure.kind


def test_figures_show_the_answer():
    result = ledger()
    assert sorted(figure.kind for figure in result.describe().figures) == sorted(KINDS)
    # 1:99 times 18 squared is 324:99, or 77%.
    for kind in set(KINDS) - {"worth", "icons", "overlap"}:
        assert any("77%" in text for text in texts(result.to_svg(kind))), kind


def test_the_nomogram_crosses_its_middle_scale_at_the_ratio():
    root = ElementTree.fromstring(
        Case(prior="1%", findings={"f": {"lr": 100}}).weigh().to_svg("nomogram")
    )
    middle = root.findall(".//{*}circle")[1]
    (tick,) = (
        t for t in root.iterfind(".//{*}text") if t.text == "100" and t.get("font-size") == "11"
    )
    assert float(tick.get("y")) - 0.35 * 11 == pytest.approx(float(middle.get("cy")), abs=0.1)


def test_users_text_stays_text():
    result = ledger(MARKUP)
    for html in (
        result.to_html(),
        result._repr_html_(),
        MarkdownIt("gfm-like", {"linkify": False}).render(result.to_markdown()),
    ):
        page = Page(html)
        assert "script" not in page.tags and "em" not in page.tags
        assert SHOWN in page.text
    assert "[red]*a*" in str(result) and "\x1b" not in str(result)


def test_a_report_needs_nothing_else():
    html = ledger().to_html()
    assert "<svg" in html
    assert not re.search(r"""(src|href)=|@import|url\((?!#)""", html)


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_image_formats(suffix, start, tmp_path):
    ledger().save_figure(tmp_path / f"a.{suffix}")
    assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)


def test_an_unknown_figure_lists_the_known():
    with pytest.raises(DecibanError, match="did you mean 'nomogram'"):
        ledger().to_svg("nomogrm")


def test_a_wide_table_keeps_its_numbers_whole_and_its_labels():
    rows = [[f"row {i}", *(f"+{i}{j:02}.5 db" for j in range(16))] for i in (1, 2)]
    text = to_text(Document("", "", [TextTable("", ["", *(f"bin {j}" for j in range(16))], rows)]))
    for row in rows:
        lines = [line for line in text.splitlines() if line.startswith(row[0])]
        assert re.findall(r"\+\S+ db", " ".join(lines)) == row[1:]
