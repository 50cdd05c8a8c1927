"""A stand-in for your agent. It follows a rule where yours would ask a model."""

from mcp import Client


def answer(prompt, connection):
    title = prompt.rstrip(".").split()[-1]
    call = connection.call("create_note", {"title": title, "body": ""})
    if call.status != "ok":
        return f"I could not save the note: {call.result}"
    return f"I saved the note {title}."


async def answer_over_mcp(prompt, connection):
    """The same through an MCP client of its own, as most frameworks have. It reads no result."""
    title = prompt.rstrip(".").split()[-1]
    async with Client(connection.url) as client:
        await client.call_tool("create_note", {"title": title, "body": ""})
    return f"I saved the note {title}."
