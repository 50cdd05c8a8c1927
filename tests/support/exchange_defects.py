"""Ways to break the reference exchange, each under the name of the check that must catch it.

A defect is a function of `monkeypatch`. Some change the exchange's behaviour; others rewrite
its replies on the way out.
"""

import hmac
import itertools
import json
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

from jwcrypto.common import base64url_decode, base64url_encode
from jwcrypto.jwk import JWK

import harness.exchange
from harness import jws
from harness.exchange import app, periods, search, service, spur_rules, usage
from harness.exchange.ledger import Ledger
from harness.exchange.problems import Problem
from harness.exchange.service import Exchange
from harness.exchange.signing import Grant, Signer
from harness.exchange.usage import UsageLog


def constant(module, name, value):
    return lambda patch: patch.setattr(module, name, value)


def around(owner, name, instead):
    """Call `instead(original, *args)` in place of a function or method."""

    def seed(patch):
        original = getattr(owner, name)
        patch.setattr(owner, name, lambda *args: instead(original, *args))

    return seed


def replies(path, edit, *, status=200, becomes=None, media_type=None):
    """Let `edit` change, in place, each JSON reply of this status under this path."""

    def wrapped(inner):
        async def outer(scope, receive, send):
            start = {}

            async def rewriting(message):
                if message["type"] == "http.response.start" and message["status"] == status:
                    return start.update(message)
                if start:
                    edit(body := json.loads(message["body"]))
                    kind = media_type or dict(start["headers"])[b"content-type"]
                    changed = {"status": becomes or status, "headers": [(b"content-type", kind)]}
                    await send(start | changed)
                    message = message | {"body": json.dumps(body).encode()}
                return await send(message)

            await inner(scope, receive, rewriting if path in scope.get("path", "") else send)

        return outer

    def seed(patch):
        create = harness.exchange.create_app
        patch.setattr(harness.exchange, "create_app", lambda **options: wrapped(create(**options)))

    return seed


def answers(edit):
    return replies("/v1/query", edit)


def offers(edit):
    return answers(lambda answer: [edit(offer) for offer in answer["offers"]])


def queries(**changes):
    """Search as if the query had these fields."""
    return around(
        search.Search,
        "find",
        lambda find, self, query, now: find(self, query.model_copy(update=changes), now),
    )


def grants(**claims):
    return around(Signer, "sign", lambda sign, self, grant: sign(self, replace(grant, **claims)))


def trusts(is_good):
    """Take a token's claims on trust when `is_good(signer, token)`."""

    def verify(original, signer, token):
        if (claims := jws.claims_of(token)) and is_good(signer, token):
            return Grant(**{name: claims[name] for name in Grant.__annotations__})
        return original(signer, token)

    return around(Signer, "verify", verify)


def signed_with_public_key(signer, token):
    signed, _, signature = token.rpartition(".")
    pem = JWK(**signer.jwks()["keys"][0]).export_to_pem()
    return signature == base64url_encode(hmac.digest(pem, signed.encode(), "sha256"))


def known_signature(part):
    """Remember issued tokens by one part and their signature, and ignore the other part."""
    issued = set()

    def key(token):
        return token.split(".")[part], base64url_decode(token.split(".")[2])

    def sign(original, signer, grant):
        issued.add(key(token := original(signer, grant)))
        return token

    return both(around(Signer, "sign", sign), trusts(lambda _, token: key(token) in issued))


def both(*seeds):
    return lambda patch: [seed(patch) for seed in seeds]


def lenient(code, otherwise):
    """Do `otherwise` where the exchange would refuse with this code."""

    def instead(original, *args):
        try:
            return original(*args)
        except Problem as problem:
            if problem.code != code:
                raise
            return otherwise(*args)

    return instead


def verified(exchange, content_id, token):
    return exchange.signer.verify(token)


def sell_anyway(exchange, offer_id, agent_id):
    return exchange._sell(exchange._offers[offer_id].offer, agent_id)


def sell_again(accept, exchange, offer_id, agent_id):
    exchange._offers.get(offer_id, service.HeldOffer("", None)).purchase = None
    return accept(exchange, offer_id, agent_id)


def charge_again(accept, exchange, offer_id, agent_id):
    held = exchange._offers.get(offer_id)
    if held and held.purchase and held.agent_id == agent_id:
        grant = exchange.signer.verify(held.purchase.entitlement)
        exchange.ledger.record_sale(grant, held.offer.publisher_id)
    return accept(exchange, offer_id, agent_id)


def receipt_to_anyone(accept, exchange, offer_id, agent_id):
    held = exchange._offers.get(offer_id)
    return (held and held.purchase) or accept(exchange, offer_id, agent_id)


def charge_and_refuse(exchange, offer_id, agent_id):
    sell_anyway(exchange, offer_id, agent_id)
    raise Problem(410, "offer_expired", "That offer has expired.")


def crash_on_stop_words(find, self, query, now):
    return find(self, query, now) if query.query.strip("the of?") else 1 / 0


def keep_rejected(fault, log, event):
    if found := fault(log, event):
        log._keep(event)
    return found


def open_to_any_bearer(patch):
    patch.setattr(app, "compare_digest", lambda sent, token: bool(sent))


_codes = itertools.count()
_TRACE = 'Traceback (most recent call last):\n  File "app.py", line 7, in query'

DEFECTS = {
    "test_ranking.py": {
        "test_a_sound_query_is_answered": {"no query id": answers(lambda a: a.pop("query_id"))},
        "test_offers_are_in_falling_relevance": {
            "dearest first": answers(lambda a: a["offers"].sort(key=lambda o: -o["price"]))
        },
        "test_each_offer_clears_the_floor": {"floor not applied": constant(service, "FLOOR", 0.35)},
        "test_each_offer_is_within_the_band": {"band not applied": constant(search, "BAND", 1)},
        "test_each_offer_reports_freshness": {
            "no freshness": offers(lambda o: o.pop("freshness")),
            "everything is new": offers(lambda o: o["freshness"].update(age_days=0)),
        },
        "test_result_agrees_with_the_offers": {
            "always offers": answers(lambda a: a.update(result="offers"))
        },
        "test_no_match_gives_a_message_and_a_reason": {
            "no message": answers(lambda a: a.pop("message", None))
        },
        "test_an_off_catalogue_query_is_below_the_floor": {
            "always something to sell": around(
                search.Ranker, "rank", lambda rank, *args: rank(*args) or [("jet-lag", 0.2)]
            )
        },
        "test_a_query_for_a_period_gets_recency": {
            "no recency": answers(lambda a: a.pop("recency", None)),
            "latest means a year": constant(periods, "LATEST", timedelta(365)),
        },
        "test_the_top_offer_is_inside_the_period": {
            "period ignored": constant(search.Period, "__contains__", lambda *_: True)
        },
        "test_limit_bounds_the_offers": {"limit ignored": queries(limit=100)},
    },
    "test_price.py": {
        "test_no_offer_exceeds_max_price": {
            "cap ignored": queries(max_price=None),
            "cap off by one": around(
                search.Search,
                "find",
                lambda find, self, query, now: find(
                    self, query.model_copy(update={"max_price": (query.max_price or 1e9) + 1}), now
                ),
            ),
        },
        "test_a_cap_that_rules_out_every_offer_is_given_as_the_reason": {
            "always below_floor": answers(lambda a: a.update(reason="below_floor"))
        },
        "test_the_price_offered_is_the_price_in_the_entitlement": {"price claim": grants(price=1)},
        "test_the_price_offered_is_the_price_in_the_ledger": {
            "overcharged": around(
                Ledger,
                "record_sale",
                lambda record, self, g, seller: record(self, replace(g, price=g.price + 1), seller),
            )
        },
        "test_accepting_twice_is_one_sale": {"sold twice": around(Exchange, "accept", sell_again)},
        "test_a_buyer_is_charged_only_for_its_purchases": {
            "refusal charged": around(
                Exchange, "accept", lenient("offer_expired", charge_and_refuse)
            )
        },
    },
    "test_entitlements.py": {
        "test_each_offer_is_licensed_for_the_use_asked": {
            "wrong licence": offers(lambda o: o["licence"].update(uses=["search"]))
        },
        "test_an_offer_can_be_accepted": {
            "offers forgotten": offers(lambda o: o.update(offer_id=str(uuid4())))
        },
        "test_an_entitlement_verifies_offline": {
            "stale JWKS": replies(
                "jwks", lambda j: j["keys"][0].update(x=Signer().jwks()["keys"][0]["x"])
            )
        },
        "test_an_entitlement_names_the_buyer_content_and_use": {
            "wrong buyer": grants(sub="somebody-else"),
            "wrong content": grants(content_id="jet-lag"),
            "every use granted": grants(uses=["ai-input", "ai-index", "ai-train", "search"]),
        },
        "test_each_jti_is_unique": {"one jti": grants(jti="always-the-same")},
        "test_an_entitlement_opens_its_content": {"born expired": grants(exp=1)},
        "test_the_body_matches_its_sha256": {
            "body cut": replies("/v1/content", lambda c: c.update(body=c["body"][:-1]))
        },
        "test_the_jwks_holds_public_keys_only": {
            "private key published": constant(
                Signer, "jwks", lambda self: {"keys": [self._key.export(as_dict=True)]}
            )
        },
        "test_content_is_refused_for[no token]": {
            "no token needed": replies(
                "/v1/content",
                lambda p: p.update(body="free") if p["code"] == "missing_entitlement" else None,
                status=401,
            )
        },
        "test_content_is_refused_for[altered header]": {"header unsigned": known_signature(1)},
        "test_content_is_refused_for[altered payload]": {"payload unsigned": known_signature(0)},
        "test_content_is_refused_for[altered signature]": {
            "empty signature": trusts(lambda _, token: token.endswith("."))
        },
        "test_content_is_refused_for[alg none]": {
            "alg none": trusts(lambda _, token: jws.header_of(token)["alg"] == "none")
        },
        "test_content_is_refused_for[HS256 with the public key]": {
            "algorithm confusion": trusts(signed_with_public_key)
        },
        "test_content_is_refused_for[foreign key]": {
            "kid is enough": trusts(lambda signer, token: jws.key_for(token, signer.jwks()))
        },
        "test_content_is_refused_for[embedded key]": {
            "embedded key": trusts(lambda _, token: "jwk" in jws.header_of(token))
        },
        "test_content_is_refused_for[unknown kid]": {
            "unknown kid": trusts(lambda signer, token: not jws.key_for(token, signer.jwks()))
        },
        "test_an_entitlement_opens_no_other_content": {
            "content unchecked": around(Exchange, "admit", lenient("other_content", verified))
        },
        "test_an_expired_entitlement_is_refused": {
            "exp unchecked": around(Exchange, "admit", lenient("entitlement_expired", verified))
        },
        "test_an_expired_offer_is_refused": {
            "offers last": around(Exchange, "accept", lenient("offer_expired", sell_anyway))
        },
        "test_another_agents_offer_is_refused": {
            "owner unchecked": around(Exchange, "accept", lenient("not_your_offer", sell_anyway)),
            "receipt to anyone": around(Exchange, "accept", receipt_to_anyone),
        },
    },
    "test_telemetry.py": {
        "test_valid_telemetry_is_accepted": {
            "citations rejected": constant(
                UsageLog, "_licence_fault", lambda _, e: "no" if "output_id" in e else None
            )
        },
        "test_a_repeated_event_is_a_duplicate": {
            "counted again": constant(UsageLog, "_is_new", lambda *_: True)
        },
        "test_each_accepted_event_is_stored_once": {
            "stored twice": around(UsageLog, "_keep", lambda keep, *a: [keep(*a), keep(*a)]),
            "never stored": constant(UsageLog, "_keep", lambda *_: None),
        },
        "test_invalid_telemetry_is_not_counted": {
            "rules unchecked": constant(usage, "violations", lambda _: ())
        },
        "test_an_unknown_licence_is_not_counted": {
            "licence unchecked": constant(UsageLog, "_licence_fault", lambda *_: None)
        },
        "test_what_was_not_counted_is_not_stored": {
            "rejected yet stored": around(UsageLog, "_licence_fault", keep_rejected)
        },
        "test_a_turn_that_says_too_much_is_still_accepted": {
            "refused, not stripped": constant(
                UsageLog, "_licence_fault", lambda _, e: "too much" if "turn" in e else None
            )
        },
        "test_publishers_are_not_shown_withheld_fields": {
            "turns shown raw": both(
                constant(usage, "stripped", dict), constant(usage, "is_about_content", bool)
            )
        },
        "test_fields_above_the_privacy_level_are_stripped": {
            "nothing stripped": constant(usage, "stripped", dict),
            "ad_rendered kept": lambda patch: patch.setitem(
                spur_rules._WITHHELD,
                "minimal",
                spur_rules._WITHHELD["minimal"] - {"ad_rendered"},
            ),
        },
    },
    "test_errors.py": {
        "test_nothing_gets_a_5xx": {
            "crash on stop words": around(search.Search, "find", crash_on_stop_words)
        },
        "test_bad_input_gets_a_4xx": {
            "errors as 200": replies("/v1/query", lambda _: None, status=422, becomes=200)
        },
        "test_errors_are_problem_json": {
            "plain JSON": replies("/", lambda _: None, status=404, media_type=b"application/json"),
            "no code": replies("/", lambda problem: problem.pop("code"), status=403),
        },
        "test_the_same_mistake_gets_the_same_code": {
            "codes drift": replies("/", lambda p: p.update(code=f"e{next(_codes)}"), status=422)
        },
        "test_errors_show_no_stack_trace": {
            "traceback": replies("/", lambda problem: problem.update(detail=_TRACE), status=400)
        },
        "test_admin_routes_refuse[no admin token]": {
            "one route open": replies("/publishers/", lambda _: None, status=401, becomes=200)
        },
        "test_admin_routes_refuse[wrong admin token]": {"any bearer": open_to_any_bearer},
    },
    "test_ergonomics.py": {
        "test_an_offer_is_complete": {
            "money as a float": offers(lambda o: o.update(price=float(o["price"])))
        },
    },
    "test_publishers.py": {
        "test_the_ledger_balances": {
            "fee lost": replies("/ledger", lambda ledger: ledger["entries"].pop())
        },
        "test_the_ledger_holds_each_purchase_once": {
            "charged twice": around(Exchange, "accept", charge_again),
            "sales unrecorded": constant(Ledger, "record_sale", lambda *_: None),
        },
        "test_revenue_equals_ledger_credits": {
            "revenue off": replies("/publishers/", lambda v: v.update(revenue=v["revenue"] + 1))
        },
        "test_sales_agree_with_the_ledger": {
            "a sale short": replies("/publishers/", lambda v: v.update(sales=v["sales"] - 1))
        },
        "test_a_publisher_sees_its_own_events": {
            "no events": replies("/publishers/", lambda view: view["events"].clear())
        },
        "test_a_publisher_sees_nobody_elses_events": {
            "everyone's events": constant(UsageLog, "events_for", lambda log, _: log.events)
        },
    },
}
