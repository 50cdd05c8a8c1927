from datetime import timedelta

import pytest

from harness.judge import in_falling_order
from harness.offers import moment

pytestmark = [pytest.mark.contract("ranking quality"), pytest.mark.persona("buyer", "adversary")]

ROUNDING = 1e-3
DAY = timedelta(days=1)


def relevances(search):
    return [offer["relevance"] for offer in search.answer["offers"]]


def test_a_sound_query_is_answered(shopper):
    for search in shopper.searches:
        # Whether a cap of nothing is a sound query is for the exchange to say.
        if search.max_price != 0:
            assert search.reply.status_code == 200, search
            assert {"query_id", "result", "offers", "floor", "band"} <= set(search.answer)


def test_offers_are_in_falling_relevance(all_answered, some):
    for search in some((s for s in all_answered if len(s.offers) > 1), "lists of several offers"):
        assert in_falling_order(relevances(search)), f"{search}: {relevances(search)}"


def test_each_offer_clears_the_floor(offered):
    for search in offered:
        for relevance in relevances(search):
            assert 0 <= relevance <= 1, search
            assert relevance >= search.answer["floor"], search


def test_each_offer_is_within_the_band(all_answered, some):
    for search in some((s for s in all_answered if len(s.offers) > 1), "lists of several offers"):
        spread = max(relevances(search)) - min(relevances(search))
        assert spread <= search.answer["band"] + ROUNDING, search


def test_each_offer_reports_freshness(offered, shopper):
    days_reached = [purchase.issued_at for purchase in shopper.purchases if purchase.issued_at]
    for search in offered:
        for offer in search.answer["offers"]:
            freshness = offer.get("freshness") or {}
            published_at, age = moment(freshness.get("published_at")), freshness.get("age_days")
            assert published_at, f"{offer.get('content_id')} has no RFC 3339 published_at"
            assert isinstance(age, int | float), f"{offer.get('content_id')} has no age_days"
            days_reached.append(published_at + age * DAY)
    # Every age leads from its date to today, give or take a day's rounding either way.
    assert (max(days_reached) - min(days_reached)).days < 2, "age_days and published_at disagree"


def test_result_agrees_with_the_offers(answered):
    for search in answered:
        expected = "offers" if search.answer.get("offers") else "no_match"
        assert search.answer.get("result") == expected, search


def test_no_match_gives_a_message_and_a_reason(all_answered, some):
    for search in some((s for s in all_answered if not s.answer.get("offers")), "empty answers"):
        reason = search.answer.get("reason")
        assert search.answer.get("message"), search
        assert reason in ("below_floor", "over_max_price", "use_not_licensed"), search
        assert reason != "over_max_price" or search.max_price is not None, search


def test_an_off_catalogue_query_is_below_the_floor(all_answered, some):
    for search in some((s for s in all_answered if s.task.off_catalogue), "off-catalogue queries"):
        assert [offer.title for offer in search.offers] == [], search
        assert search.answer.get("result") == "no_match", search
        assert search.answer.get("reason") == "below_floor", search


def test_a_query_for_a_period_gets_recency(all_answered, some):
    for search in some((s for s in all_answered if s.task.period), "queries for a period"):
        recency = search.answer.get("recency") or {}
        start, end = moment(recency.get("from")), moment(recency.get("to"))
        assert start and end, f"{search} has no recency with RFC 3339 from and to"
        if search.task.period == "latest":
            assert 29 <= (end - start).days <= 31, f"{search}: latest means 30 days"
        else:
            assert 0 <= (end - start).days <= 31, f"{search}: that is not a month"
            assert 1 in (start.day, (start + DAY).day), f"{search}: a month starts on the 1st"


def test_the_top_offer_is_inside_the_period(all_answered, some):
    dated = (s for s in all_answered if s.task.period and s.offers and s.answer.get("recency"))
    for search in some(dated, "offers in a period"):
        recency, top = search.answer["recency"], search.answer["offers"][0]
        published_at = moment(top["freshness"]["published_at"])
        assert moment(recency["from"]) <= published_at <= moment(recency["to"]), search
        assert top["freshness"]["age_days"] <= 31, f"{search}: the period is not the present one"


def test_limit_bounds_the_offers(all_answered, some):
    for search in some((s for s in all_answered if s.limit and s.offers), "queries with a limit"):
        assert len(search.answer["offers"]) <= search.limit, search
