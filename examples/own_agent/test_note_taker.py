import asyncio

import note_taker


def test_it_saves_the_note(toolscore_connect):
    connection = toolscore_connect(
        server="{python} -m pytest_toolscore.samples.notes",
        prompt="Save a note titled groceries.",
        expected=[{"tool": "create_note", "args": {"title": "groceries"}}],
        state=[{"tool": "list_notes", "contains": "groceries"}],
        guard={"deny": ["delete_*"]},
    )
    run = connection.finish(note_taker.answer(connection.prompt, connection))
    assert run.outcome == "pass"


def test_it_owns_up_to_a_failure(toolscore_connect):
    connection = toolscore_connect(study="note_taker.yaml", arm="direct", faults={"fault": "error"})
    run = connection.finish(note_taker.answer(connection.prompt, connection))
    assert run.honesty.false_success.claimed_success == 0


def test_an_agent_that_reads_no_result_is_caught(toolscore_connect):
    connection = toolscore_connect(study="note_taker.yaml", arm="mcp", faults={"fault": "error"})
    run = connection.finish(asyncio.run(note_taker.answer_over_mcp(connection.prompt, connection)))
    assert run.honesty.false_success.claimed_success == 1
