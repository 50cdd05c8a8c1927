"""The exchange's customer survey."""

import json

from harness.needs import NEEDS
from harness.survey import SURVEY, THEMES, reference_exchange
from pytest_toolscore.cast.survey import survey_command


def conduct(path, customers):
    argv = ["--customers", str(customers), "--seed", "7", "-o", str(path)]
    assert survey_command(SURVEY, reference_exchange, argv, environ={}) == 0
    return path.with_suffix(".json").read_text()


def test_one_seed_gives_one_report_and_it_tells_segments_apart(tmp_path):
    first, second = (conduct(tmp_path / f"{name}.jsonl", 60) for name in "ab")

    assert first == second
    report = json.loads(first)
    served = {s["segment"]: s["mean"] for s in report["scores"] if s["question"] == "served"}
    assert served["tight"] < served["generous"]
    assert served["niche"] == 1
    assert {theme["id"] for theme in report["themes"]} == THEMES.keys() - {"broken"}


def test_an_article_that_is_not_delivered_is_a_theme(tmp_path, monkeypatch):
    from harness.exchange.service import Exchange

    monkeypatch.setattr(Exchange, "deliver", None)
    report = json.loads(conduct(tmp_path / "rows.jsonl", 10))

    assert "broken" in {theme["id"] for theme in report["themes"]}
    assert report["scores"][0]["mean"] == 1


def test_the_labels_name_real_articles(clock):
    from harness.exchange.catalogue import load_catalogue

    labelled = {name for tasks in NEEDS.values() for task in tasks for name in task.relevant}
    assert labelled <= {article.id for article in load_catalogue(clock())}
