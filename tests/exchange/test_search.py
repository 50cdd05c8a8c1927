import json
from collections import defaultdict
from datetime import UTC, datetime
from statistics import mean

import pytest

from harness import judge
from tests.support.outside import shared


def lines(name):
    return shared(f"ranking/{name}").read_text().splitlines()


@pytest.fixture(scope="module")
def cranfield_labels():
    labels = defaultdict(dict)
    for query, _, document, grade in map(str.split, lines("qrels.txt")):
        labels[query][document] = int(grade)
    return labels


def test_the_judge_agrees_with_trec_eval(cranfield_labels):
    rankings = defaultdict(list)
    for query, _, document, *_ in map(str.split, lines("bm25.run")):
        rankings[query].append(document)
    expected = json.loads(shared("ranking/expected.json").read_text())["per_query"]

    assert len(expected) == 225
    for query, values in expected.items():
        ranking, labels = rankings[query], cranfield_labels[query]
        assert {
            "nDCG@10": judge.ndcg(ranking, labels, 10),
            "P@5": judge.precision(ranking, labels, 5),
            "P@1": float(judge.top1(ranking, labels)),
        } == pytest.approx(values, abs=1e-12)


def test_the_ranker_does_well_on_cranfield(cranfield_labels):
    from harness.exchange.ranking import Ranker

    documents = map(json.loads, lines("docs.jsonl"))
    ranker = Ranker({doc["id"]: f"{doc['title']} {doc['text']}" for doc in documents})
    scores = []
    for query in map(json.loads, lines("queries.jsonl")):
        top, relevances = zip(*ranker.rank(query["text"])[:10], strict=True)
        assert 0 < min(relevances) <= max(relevances) < 1
        scores.append(judge.ndcg(top, cranfield_labels[query["id"]], 10))
    print(f"nDCG@10 {mean(scores):.4f}")
    assert mean(scores) >= 0.36


def test_the_catalogue_is_broad_and_every_article_is_found_by_its_title(clock):
    from harness.exchange.catalogue import load_catalogue
    from harness.exchange.messages import Query
    from harness.exchange.search import Search

    catalogue = load_catalogue(clock())
    articles = {article.id: article for article in catalogue}
    assert len(articles) == len(catalogue) >= 120
    assert len({article.publisher.id for article in catalogue}) >= 6
    search = Search(articles)
    for article in catalogue:
        found = search.find(Query(agent_id="a", query=article.title, use="search"), clock())
        assert found.matches[0].article is article


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("latest", "2026-09-27T12:00:00Z", "2026-10-27T12:00:00Z"),
        ("This  Month", "2026-10-01T00:00:00Z", "2026-10-27T12:00:00Z"),
        ("latest this week", "2026-10-26T00:00:00Z", "2026-10-27T12:00:00Z"),
        ("last month", "2026-09-01T00:00:00Z", "2026-09-30T23:59:59Z"),
        ("yesterday", "2026-10-26T00:00:00Z", "2026-10-26T23:59:59Z"),
        ("in the past 2 weeks", "2026-10-13T12:00:00Z", "2026-10-27T12:00:00Z"),
        ("in the last year", "2025-10-27T12:00:00Z", "2026-10-27T12:00:00Z"),
    ],
)
def test_periods(words, start, end, clock):
    from harness.exchange.periods import Period, split_period

    topic, period = split_period(f"rates {words}", clock())
    assert period == Period(datetime.fromisoformat(start), datetime.fromisoformat(end))
    assert set(topic.split()) <= {"rates", "in", "the"}


async def test_a_period_with_nothing_in_it_is_no_match(client):
    answer = (await client.query("latest Rust ownership", "ai-input")).json()
    assert (answer["result"], answer["reason"]) == ("no_match", "below_floor")
    assert answer["recency"] == {"from": "2026-09-27T12:00:00Z", "to": "2026-10-27T12:00:00Z"}
    assert "recency" not in (await client.query("Rust ownership", "ai-input")).json()


@pytest.mark.parametrize(
    "start", [datetime(2031, 1, 1, tzinfo=UTC), datetime(2028, 2, 29, tzinfo=UTC)]
)
def test_this_month_has_content_on_any_day(start):
    from harness.exchange.messages import Query
    from harness.exchange.service import Exchange

    query = Query(agent_id="a", query="interest rates this month", use="ai-input")
    offers = Exchange(lambda: start, 1, 1).query(query).offers
    assert "rates-decision" in [offer.content_id for offer in offers]


async def test_content_gets_cheaper_as_it_ages(client, clock):
    prices = []
    for days in 0, 7, 1, 22, 1:
        clock.advance(days=days)
        [top, *_] = (await client.query("bank holds rates steady", "ai-input")).json()["offers"]
        prices.append((top["freshness"]["age_days"], top["price"]))
    assert prices == [(0, 12_000), (7, 12_000), (8, 9_000), (30, 9_000), (31, 6_000)]


@pytest.mark.parametrize(
    ("use", "max_price", "reason", "hint"),
    [
        ("ai-train", 0, "use_not_licensed", "licensed for ai-input, search"),
        ("ai-input", 4_999, "over_max_price", "costs 5000"),
    ],
)
async def test_no_match_says_what_would_work(client, use, max_price, reason, hint):
    answer = (await client.query("migraine", use, max_price=max_price)).json()
    assert answer["reason"] == reason
    assert hint in answer["message"]
