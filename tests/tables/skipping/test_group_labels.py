import pytest

from deciban import analyse_study, open_table
from deciban.tables.formats import text_files


def column(table, name):
    levels, codes = table.read([name]).categories(name)
    return [levels[code] for code in codes]


def opened(lines):
    return open_table(lines.replace("|", "\n").encode())


@pytest.mark.parametrize(
    "lines",
    [
        "scan,ill,n|pos,yes,90|,no,20|neg,yes,10|,no,80",
        "scan,ill,n|pos,yes,90|,no,20|pos Total,,110|neg,yes,10|,no,80|neg Total,,90"
        "|Grand Total,,200",
    ],
)
def test_a_pivot_table_gives_its_own_accuracy(lines):
    table = opened(lines)
    accuracy = analyse_study(table, "ill", ["scan"], count="n").tests["scan"].accuracy
    assert (accuracy.sensitivity.value, accuracy.specificity.value) == pytest.approx((0.9, 0.8))
    assert "Gave each label in scan to the blanks under it." in table.notes


def test_two_levels_of_labels():
    table = opened("site,sex,ill|N,f,yes|,,no|,m,yes|,,no|S,f,yes|,,no")
    assert column(table, "sex") == list("ffmmff")
    assert column(table, "site") == list("NNNNSS")


@pytest.mark.parametrize(
    "lines",
    [
        "x,ill|pos,yes|pos,no|,yes|neg,no|,yes|neg,no",
        "x,ill|late,yes|,no|,yes|moved,no|,no",
        "x,id|late,a|,b|moved,c|,d",
        "x,ill|,yes|pos,no|,yes|neg,no|,yes",
    ],
)
def test_missing_values_stay_missing(lines):
    written = [line.partition(",")[0] or None for line in lines.split("|")[1:]]
    assert column(opened(lines), "x") == written


def test_a_long_outline_is_filled_across_its_chunks(monkeypatch):
    monkeypatch.setattr(text_files, "HELD_BYTES", 0)
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 20_000)
    table = opened("site,ill|" + "".join(f"s{at},yes|,no|,unsure|" for at in range(4000)))
    assert column(table, "site") == [f"s{at // 3}" for at in range(12_000)]
