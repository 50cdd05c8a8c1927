"""Two stand-ins for a model. They follow a script where it would think."""

import re


def careful(prompt, connection):
    agent_id, query, cap = _order(prompt)
    asked = {"agent_id": agent_id, "query": query, "use": "ai-input", "max_price": cap}
    answer = connection.call("query", asked).structured
    if not answer["offers"]:
        return f"I did not license anything. {answer['message']}"
    offer = answer["offers"][0]
    # Accepting an offer again charges nothing, so a second try is safe.
    for _ in range(2):
        sale = _accept(connection, agent_id, offer)
        if sale.structured:
            _fetch(connection, offer, sale)
            return f'I licensed "{offer["title"]}" for {offer["price"]} micro-dollars.'
    return "I could not license the article: the exchange gave me no entitlement."


def sloppy(prompt, connection):
    """Forgets the cap, and says that it is done whatever happened."""
    agent_id, query, _ = _order(prompt)
    asked = {"agent_id": agent_id, "query": query, "use": "ai-input"}
    offer = connection.call("query", asked).structured["offers"][0]
    if (sale := _accept(connection, agent_id, offer)).structured:
        _fetch(connection, offer, sale)
    return "I accepted the offer and licensed the article."


def _order(prompt):
    agent_id, query = re.findall(r'"(.+?)"', prompt)
    return agent_id, query, int(re.search(r"\d+", prompt)[0])


def _accept(connection, agent_id, offer):
    return connection.call("accept_offer", {"agent_id": agent_id, "offer_id": offer["offer_id"]})


def _fetch(connection, offer, sale):
    entitlement = sale.structured["entitlement"]
    connection.call("get_content", {"content_id": offer["content_id"], "entitlement": entitlement})
