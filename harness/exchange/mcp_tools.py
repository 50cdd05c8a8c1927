"""The buyer's flow as MCP tools, on the same books as the HTTP API."""

from typing import Annotated, Any, ClassVar

from fastapi import Request
from mcp import types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel, Field, ValidationError, WithJsonSchema
from starlette.types import Send

from harness.exchange import messages, spur
from harness.exchange.problems import Problem, invalid
from harness.exchange.service import Exchange


class Tool(BaseModel, strict=True):
    """A tool's arguments. The docstring of a subclass is what the model reads about it."""

    read_only: ClassVar[bool] = False

    def run(self, exchange: Exchange) -> BaseModel:
        raise NotImplementedError


class QueryTool(Tool, messages.Query):
    """Get offers for the articles most relevant to a query, best first. Asking costs nothing."""

    read_only = True

    def run(self, exchange: Exchange) -> BaseModel:
        return exchange.query(self)


class AcceptOffer(Tool, messages.Acceptance):
    """Buy an offer at its price and get an entitlement. Accepting it again charges nothing."""

    offer_id: str = Field(description="From the result of `query`.")

    def run(self, exchange: Exchange) -> BaseModel:
        return exchange.accept(self.offer_id, self.agent_id)


class GetContent(Tool):
    """Fetch an article that was bought."""

    read_only = True

    content_id: str = Field(description="As in the offer.")
    entitlement: str = Field(description="From the result of `accept_offer`.")
    content_telemetry_id: spur.Uuid | None = Field(
        default=None, description="A UUID, to repeat in the retrieval event."
    )

    def run(self, exchange: Exchange) -> BaseModel:
        grant = exchange.admit(self.content_id, self.entitlement)
        return exchange.deliver(grant, self.content_telemetry_id)


class ReportUsage(Tool):
    """Report how content was used. An event's `license_ref` is the entitlement's `jti`."""

    # The full schema is 23 kB, which a model would be billed for at every turn.
    document: Annotated[
        spur.Document, WithJsonSchema({"type": "object", "examples": [spur.EXAMPLE]})
    ] = Field(description="A SPUR 1.0 batch, event or session document.")

    def run(self, exchange: Exchange) -> BaseModel:
        return exchange.usage.receive(self.document)


TOOLS: dict[str, type[Tool]] = {
    "query": QueryTool,
    "accept_offer": AcceptOffer,
    "get_content": GetContent,
    "report_usage": ReportUsage,
}
_LISTING = types.ListToolsResult(
    tools=[
        types.Tool(
            name=name,
            description=tool.__doc__,
            input_schema=tool.model_json_schema(),
            annotations=types.ToolAnnotations(
                read_only_hint=tool.read_only, destructive_hint=False, idempotent_hint=True
            ),
        )
        for name, tool in TOOLS.items()
    ]
)


async def serve(exchange: Exchange, version: str, request: Request, send: Send) -> None:
    """Answer one Streamable HTTP request. No session is kept, so the app needs no lifespan."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return _LISTING

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            reply = _run(exchange, params.name, params.arguments or {})
        except Problem as problem:
            text = types.TextContent(text=f"{problem.code}: {problem.detail}")
            return types.CallToolResult(content=[text], is_error=True)
        return types.CallToolResult(
            content=[
                types.TextContent(text=reply.model_dump_json(by_alias=True, exclude_none=True))
            ],
            structured_content=reply.model_dump(mode="json", by_alias=True, exclude_none=True),
        )

    server = Server("exchange", version=version, on_list_tools=list_tools, on_call_tool=call_tool)
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(request.scope, request.receive, send)


def _run(exchange: Exchange, name: str, arguments: dict[str, Any]) -> BaseModel:
    if name not in TOOLS:
        raise Problem(404, "unknown_tool", f"The tools are {', '.join(TOOLS)}.")
    try:
        call = TOOLS[name].model_validate(arguments)
    except ValidationError as error:
        raise invalid(error.errors()) from None
    return call.run(exchange)
