import pytest

from deciban import DecibanError, load_case

WEIGHTS = {1: "-10 db", 4: "0 db (-2 to 2)", 20: "12 db (8 to 18)"}
TEST = {"sensitivity": "80%", "specificity": "80%"}
ADDITIVE = {
    "base": "1 db",
    "weights": {"x": {0: "0 db", 10: "10 db"}, "b": {"+": "2 db", "-": "-3 db"}},
}


def case(curve=None, **additive):
    data = {"prior": "50%", "findings": {"x": {"curve": curve or {"weights": WEIGHTS}}, "b": TEST}}
    if additive:
        data["together"] = [{"findings": ["x", "b"], "additive": ADDITIVE | additive}]
    return load_case(data)


@pytest.mark.parametrize(
    ("value", "db"), [(-5, -10), ("<0.5", -10), (2.5, -5), ("12", 6), (1e9, 12)]
)
def test_the_weight_is_straight_between_points_and_level_beyond(value, db):
    assert case().weigh({"x": value}).db == pytest.approx(db)


def test_the_band_is_the_answers_interval():
    assert case().weigh({"x": 12}).to_dict()["posterior"]["interval_db"] == pytest.approx(
        [3, 10], abs=0.1
    )


def test_a_limit_that_spans_different_weights_is_refused():
    with pytest.raises(DecibanError, match="differ in weight"):
        case().weigh({"x": "<4"})


def test_fitted_weights_add_within_their_bounds_and_one_alone_keeps_its_own():
    fitted = case(bounds=["-5 db", "10 db"])
    found = [fitted.weigh(r).db for r in ({"x": 5, "b": "-"}, {"x": 10, "b": "+"}, {"x": 20})]
    assert found == pytest.approx([3, 10, 12])


@pytest.mark.parametrize(("bound", "ends"), [(20, [9, 17]), (12, [9, 17]), (5, [5, 17])])
def test_past_a_bound_the_interval_reaches_from_it_to_the_whole_sum(bound, ends):
    weights = ADDITIVE["weights"] | {"x": {0: "0 db", 10: "10 db (6 to 14)"}}
    weighing = case(weights=weights, bounds=["-5 db", f"{bound} db"]).weigh({"x": 10, "b": "+"})
    assert (weighing.db, *weighing.interval_db) == pytest.approx([min(13, bound), *ends], abs=0.01)


def test_a_measured_result_is_varied_only_when_it_is_named():
    assert "x.result" not in [s.dial.name for s in case().vary("all", {"x": 12}).swings]
    assert case().vary("x.result=4 to 20", {"x": 12}).sweep.points[-1].db == pytest.approx(12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"curve": {"weights": {1: "0 db"}}}, "from 2 to"),
        ({"curve": {"weights": {1: "0 db", "1.0": "1 db"}}}, "each given once"),
        ({"curve": {"weights": {1: "0 db", 2: "inf db"}}}, "must be finite"),
        ({"curve": {"spread": [1]}}, "needs weights"),
        ({"weights": ADDITIVE["weights"] | {"b": {"+": "2 db"}}}, "needs one weight"),
        ({"bounds": ["1 db", "2 db"]}, "below 0"),
        ({"covariance": [[1, 2], [2, 1]]}, "no weights can have"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(DecibanError, match=message):
        case(**options)
