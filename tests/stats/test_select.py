import json

import pytest

from tests.support.stat_rows import arm

ROWS = [
    *arm("best", "P" * 10, cost_usd=1.0),
    *arm("cheap", "P" * 5 + "F" * 5, cost_usd=0.1),
    *arm("middle", "P" * 9 + "F", cost_usd=0.2),
    *arm("beaten", "P" * 8 + "FF", cost_usd=0.5),
    *arm("unpriced", "P" * 10),
]


@pytest.fixture
def select(cli, rows_file):
    def run(policy, *objectives, rows=ROWS):
        options = [word for objective in objectives for word in ("--objective", objective)]
        code, out, _ = cli(
            "select", "--runs", rows_file(rows), "--policy", policy, *options, "--json"
        )
        assert code == 0
        return json.loads(out)

    return run


def order(result):
    return [standing["variant"] for standing in result["ranking"]]


def test_lexicographic_breaks_ties_by_the_next_objective(select):
    result = select("lexicographic", "pass_rate:max", "cost:min")
    assert order(result) == ["best", "unpriced", "middle", "beaten", "cheap"]
    assert result["selected"] == "best"


@pytest.mark.parametrize("policy", ["lexicographic", "weighted", "pareto"])
@pytest.mark.parametrize("direction", ["min", "max"])
def test_unknown_ranks_last(select, policy, direction):
    result = select(policy, f"cost:{direction}")
    assert order(result)[-1] == "unpriced"
    assert result["ranking"][-1]["values"] == {"cost": None}


@pytest.mark.parametrize("policy", ["lexicographic", "weighted", "pareto"])
def test_every_policy_shows_the_front(select, policy):
    assert select(policy, "pass_rate", "cost")["pareto_front"] == ["best", "cheap", "middle"]


def test_weights_move_the_choice(select):
    even = select("weighted", "pass_rate:max", "cost:min")
    assert even["selected"] == "middle"
    assert even["ranking"][0]["score"] == pytest.approx((0.8 + 8 / 9) / 2)
    heavy = select("weighted", "pass_rate:max:10", "cost:min")
    assert (heavy["selected"], order(heavy)[-1]) == ("best", "unpriced")


def test_pareto_picks_only_a_variant_that_beats_all_others(select):
    assert select("pareto", "pass_rate", "cost")["selected"] is None
    assert select("pareto", "pass_rate", "cost", rows=ROWS[20:40])["selected"] == "middle"


def test_the_text_warns_of_a_lead_that_could_be_chance(cli, rows_file):
    _, out, _ = cli("select", "--runs", rows_file(ROWS[20:40]), "--objective", "pass_rate:max")
    assert "Pareto front: middle\nSelected (lexicographic): middle\n" in out
    assert "lead of middle over beaten in pass rate could be chance" in out


@pytest.mark.parametrize(
    ("objectives", "message"),
    [
        (["passrate:max"], 'did you mean "pass_rate"?'),
        (["cost:low"], "write cost:max or cost:min"),
        (["cost:min:-1"], "a weight above 0"),
        (["cost:min:x"], "a weight above 0"),
        (["cost:min", "cost:max"], "twice"),
    ],
)
def test_bad_objectives(cli, rows_file, objectives, message):
    code, _, err = cli("select", "--runs", rows_file(ROWS), "--objective", *objectives)
    assert code == 2
    assert message in err
