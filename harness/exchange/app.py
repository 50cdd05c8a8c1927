"""The exchange's HTTP API."""

from collections.abc import Callable
from datetime import UTC, datetime
from hmac import compare_digest
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, Header, Path, Request, Response
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer
from starlette.types import Receive, Scope, Send

from harness.exchange import messages, spur
from harness.exchange.bodies import JsonRoute, vetted
from harness.exchange.problems import DOCUMENTED, answer_with_problems, unauthorized
from harness.exchange.service import ENTITLEMENT_TTL, OFFER_TTL, Exchange
from harness.exchange.signing import Grant

VERSION = "1.0.0"

_license_header = APIKeyHeader(
    name="Authorization",
    scheme_name="License",
    description="`License <entitlement>`",
    auto_error=False,
)
_admin_header = HTTPBearer(scheme_name="Admin", description="`ADMIN_TOKEN`", auto_error=False)


async def _exchange(request: Request) -> Exchange:
    exchange: Exchange = request.app.state.exchange
    return exchange


Service = Annotated[Exchange, Depends(_exchange)]


async def _entitled(
    exchange: Service,
    content_id: Annotated[str, Path(description="As in the offer.")],
    authorization: Annotated[str | None, Depends(_license_header)],
) -> Grant:
    scheme, _, entitlement = (authorization or "").partition(" ")
    if scheme.lower() != "license":
        detail = "Send the header Authorization: License <entitlement>."
        raise unauthorized("License", "missing_entitlement", detail)
    return exchange.admit(content_id, entitlement.strip())


async def _is_admin(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_admin_header)]
) -> None:
    token = request.app.state.admin_token
    sent = given.credentials.encode("latin-1") if given else b""
    if not (token and compare_digest(sent, token.encode())):
        detail = "Send the exchange's ADMIN_TOKEN in the Authorization header, after Bearer."
        raise unauthorized("Bearer", "admin_token_required", detail)


public = APIRouter(route_class=JsonRoute, responses=DOCUMENTED)
admin = APIRouter(prefix="/v1/admin", dependencies=[Depends(_is_admin)], responses=DOCUMENTED)


@public.get("/healthz")
async def health() -> dict[str, str]:
    """Say that the exchange is up."""
    return {"status": "ok"}


@public.get("/.well-known/jwks.json")
async def public_keys(exchange: Service) -> dict[str, Any]:
    """List the keys that verify entitlements offline."""
    return exchange.signer.jwks()


@public.post("/v1/query", response_model_exclude_none=True)
async def query(exchange: Service, query: messages.Query) -> messages.Answer:
    """Get offers for the articles that are most relevant to a query. Asking costs nothing."""
    return exchange.query(query)


@public.post("/v1/offers/{offer_id}/accept")
async def accept_offer(
    exchange: Service,
    offer_id: Annotated[str, Path(description="As in the reply to a query.")],
    acceptance: messages.Acceptance,
) -> messages.Purchase:
    """Buy what was offered. Accepting again returns the same entitlement and charges nothing."""
    return exchange.accept(offer_id, acceptance.agent_id)


@public.get("/v1/content/{content_id}")
async def get_content(
    exchange: Service,
    grant: Annotated[Grant, Depends(_entitled)],
    response: Response,
    content_telemetry_id: Annotated[
        spur.Uuid | None, Header(description="A UUID, to repeat in the retrieval event.")
    ] = None,
) -> messages.Content:
    """Fetch the article that an entitlement opens."""
    response.headers["Cache-Control"] = "no-store"
    if content_telemetry_id:
        response.headers["Content-Telemetry-ID"] = content_telemetry_id
    return exchange.deliver(grant, content_telemetry_id)


@public.post("/v1/telemetry", status_code=202)
async def report_usage(
    exchange: Service, document: Annotated[spur.Document, Body(examples=[spur.EXAMPLE])]
) -> messages.Receipt:
    """Report how content was used, in a SPUR 1.0 batch, event or session document."""
    return exchange.usage.receive(document)


@admin.get("/ledger")
async def ledger(exchange: Service) -> dict[str, list[messages.Entry]]:
    """List the `entries` of every sale."""
    return {"entries": exchange.ledger.entries}


@admin.get("/telemetry")
async def telemetry(exchange: Service) -> dict[str, list[dict[str, Any]]]:
    """List the `events` that were counted, and the exchange's own record of each fetch."""
    return {"events": exchange.usage.events}


@admin.get("/publishers")
async def publishers(exchange: Service) -> dict[str, list[messages.PublisherSummary]]:
    """List the `publishers`."""
    return {"publishers": [exchange.publisher_view(name) for name in exchange.publishers]}


@admin.get("/publishers/{id}")
async def publisher(
    exchange: Service, id: Annotated[str, Path(description="A `publisher_id`.")]
) -> messages.PublisherView:
    """Show one publisher its prices, its trade and its own events."""
    return exchange.publisher_view(id)


class _Mcp:
    """The `/mcp` route. The MCP SDK takes a second to import, so that waits for a request."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = await vetted(Request(scope, receive))
        from harness.exchange.mcp_tools import serve

        await serve(await _exchange(request), VERSION, request, send)


def create_app(
    *,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    admin_token: str | None = None,
    offer_ttl: int = OFFER_TTL,
    entitlement_ttl: int = ENTITLEMENT_TTL,
) -> FastAPI:
    """Make an exchange with empty books. Without `admin_token`, nobody is its admin."""
    app = FastAPI(
        title="Reference content exchange",
        description="Sells publishers' articles to AI agents. Money is in micro-dollars.",
        version=VERSION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.exchange = Exchange(clock, offer_ttl, entitlement_ttl)
    app.state.admin_token = admin_token
    app.include_router(public)
    app.include_router(admin)
    app.router.add_route("/mcp", _Mcp(), ["POST"], include_in_schema=False)  # type: ignore[arg-type]
    answer_with_problems(app)
    return app
