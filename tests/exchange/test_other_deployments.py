"""The suite against exchanges that keep every promise, but not the way that ours does."""

from dataclasses import replace

from tests.support.exchange import run_suite


def test_an_exchange_with_other_content_names_and_habits_passes(monkeypatch, tmp_path):
    from harness.exchange import service
    from tests.support.exchange_defects import constant, replies

    def other_catalogue(start, load=service.load_catalogue):
        return [
            replace(
                article,
                id=f"doc {number}",
                publisher=article.publisher.model_copy(update={"id": f"p{number // 45}"}),
            )
            for number, article in enumerate(load(start))
        ]

    def rename_accounts(ledger):
        for entry in ledger["entries"]:
            entry["account"] = entry["account"].replace(":", "/").replace("publisher", "payable")

    def wrap_events(view):
        view["events"] = [{"received": 1, "event": event} for event in view["events"]]

    for seed in (
        constant(service, "load_catalogue", other_catalogue),
        replies("/ledger", rename_accounts),
        replies("/admin/telemetry", wrap_events),
        replies("/publishers/", wrap_events),
        replies("/v1/telemetry", lambda r: r.update(rejected=r.pop("rejections")), status=202),
        replies("/accept", lambda p: p.update(status=404, code="gone"), status=410, becomes=404),
        replies("/accept", lambda p: p.update(status=409, code="theirs"), status=403, becomes=409),
    ):
        seed(monkeypatch)
    outcome = run_suite(tmp_path)

    assert outcome.checks("fail") | outcome.checks("error") == set()
    assert outcome.checks("unknown") <= outcome.checks("pass")
    assert not any(one["id"] == "ranking" for one in outcome.report["judgements"])


def test_an_exchange_with_nothing_to_sell_is_unknown(monkeypatch, tmp_path):
    from harness.exchange.ranking import Ranker

    monkeypatch.setattr(Ranker, "rank", lambda *_: [])
    outcome = run_suite(tmp_path)

    assert outcome.code == 0
    assert outcome.checks("unknown") - outcome.checks("pass") >= {
        "test_offers_are_in_falling_relevance",
        "test_the_top_offer_is_inside_the_period",
        "test_no_offer_exceeds_max_price",
        "test_an_entitlement_verifies_offline",
        "test_content_is_refused_for",
        "test_valid_telemetry_is_accepted",
        "test_the_ledger_balances",
        "test_revenue_equals_ledger_credits",
    }
    assert "need-unmet" in {finding["id"] for finding in outcome.report["findings"]}


def test_a_vague_and_undocumented_exchange_passes_with_findings(monkeypatch, tmp_path):
    from tests.support.exchange_defects import replies

    def strip_descriptions(description):
        del description["paths"]["/v1/query"]["post"]["description"]

    replies("/v1/query", lambda problem: problem.update(detail="No."), status=422)(monkeypatch)
    replies("/openapi.json", strip_descriptions)(monkeypatch)
    outcome = run_suite(tmp_path, only="test_errors.py::test_errors_are_problem_json")

    assert outcome.code == 0
    assert {finding["id"] for finding in outcome.report["findings"]} >= {
        "error-does-not-name-the-field",
        "operations-not-described",
    }
