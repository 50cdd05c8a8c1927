import json

import pytest

from pytest_toolscore.errors import ToolscoreError
from pytest_toolscore.providers.base import Opening, ProviderError
from pytest_toolscore.records import Call

OLD, NEW = "0b1c2d3e-1111-4222-8333-444455556666", "9f8e7d6c-aaaa-4bbb-8ccc-ddddeeeeffff"
OTHER = "77777777-aaaa-4bbb-8ccc-ddddeeeeffff"


def call(tool, result, **args):
    text = result if isinstance(result, str) else json.dumps(result)
    return {"tool": tool, "args": args, "result": text, "status": "ok"}


def row(*calls, answer="Done.", prompt="Do it.", **fields):
    calls = [{"id": f"c{number}", **made} for number, made in enumerate(calls)]
    turns = [
        {"role": "user", "text": prompt},
        *({"role": "assistant", "call_ids": [made["id"]]} for made in calls),
        {"role": "assistant", "text": answer},
    ]
    cell = {"study": "s", "task_id": "t", "arm_id": "a", "repetition": 1, "outcome": "pass"}
    said = {"prompt": prompt, "final_answer": answer}
    return {**cell, **said, "turns": turns, "calls": calls, **fields}


@pytest.fixture
def replay(connect, tmp_path):
    """Play rows against a server that gives `results`: (arguments sent, answer, the check)."""

    async def replay(rows, *results, prompt="Do it.", mask=(), model=None, **opening):
        rows = rows if isinstance(rows, list) else [rows]
        (tmp_path / "runs.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows))
        provider = connect("replay", mask=mask, model=model, **{"from": "runs.jsonl"})
        chat = provider.start(Opening(**{"study": "s", "task_id": "t", "arm_id": "a", **opening}))
        chat.say(prompt)
        sent, results = [], iter(results)
        while (reply := await chat.reply(None)).requests:
            sent += [request.args for request in reply.requests]
            live = [(request, next(results)) for request in reply.requests]
            chat.give(
                [
                    r if isinstance(r, Call) else Call(id=q.id, **call(q.tool, r, **q.args))
                    for q, r in live
                ]
            )
        assert chat.bill.cost_usd == 0
        [check] = chat.checks()
        return sent, reply.text, check

    return replay


async def test_an_unchanged_server_passes(replay):
    sent, answer, check = await replay(row(call("add", "3", a=1, b=2)), "3")
    assert (sent, answer) == ([{"a": 1, "b": 2}], "Done.")
    assert (check.id, check.status) == ("replay", "pass")


async def test_a_difference_stops_the_run_and_is_shown(replay):
    recorded = row(call("list", "a"), call("read", "one\ntwo", head=0), call("delete", "gone"))
    sent, answer, check = await replay(recorded, "a", "")
    assert (len(sent), answer, check.status) == (2, "", "fail")
    assert check.detail.splitlines()[:4] == [
        'call 2, read({"head": 0}), is answered differently (- recorded, + now)',
        "- one",
        "- two",
        "+ (empty)",
    ]


async def test_the_same_words_as_an_error_are_a_difference(replay):
    failed = Call(id="c0", tool="add", result="3", status="error")
    *_, check = await replay(row(call("add", "3")), failed)
    assert "- [ok] 3\n+ [error] 3" in check.detail


async def test_a_change_in_structured_content_alone_is_a_difference(replay):
    live = Call(id="c0", tool="add", result="ok", structured={"sum": 4}, status="ok")
    *_, check = await replay(row({**call("add", "ok"), "structured": {"sum": 3}}), live)
    assert check.status == "fail"


async def test_a_change_far_along_one_line_is_shown(replay):
    *_, check = await replay(row(call("read", "word " * 5000 + "old")), "word " * 5000 + "new")
    assert "old" in check.detail and "new" in check.detail and len(check.detail) < 2000


@pytest.mark.parametrize(
    ("recorded", "live", "mask"),
    [
        ({"a": 1, "b": 2}, '{"b":2,"a":1}', []),
        (f"made {OLD}", f"made {NEW}", []),
        (["2026-01-01T10:00:00Z"] * 2, ["2026-02-02T10:00:00Z", "2026-02-02T10:00:01Z"], []),
        ({"took": 3, "n": 1}, {"took": 55, "n": 1}, ["took"]),
        ("done in 3 ms", "done in 55 ms", [r"/\d+ ms/"]),
        ("key [redacted] works", "key abc/def+1 works", []),
        ({"password": "[redacted]"}, {"password": "two words"}, []),
    ],
)
async def test_volatile_and_masked_values_may_differ(recorded, live, mask, replay):
    *_, check = await replay(row(call("get", recorded)), live, mask=mask)
    assert check.status == "pass", check.detail


@pytest.mark.parametrize(
    ("calls", "live"),
    [
        ([call("get", {"n": 1})], [{"n": True}]),
        ([call("get", [1, 2])], [[1, 2, 3]]),
        ([call("get", {"a": 1})], [{"a": 1, "b": 2}]),
        ([call("get", {"id": 1})], [{"id": 2}]),
        ([call("get", "key [redacted] works")], ["key x no longer works"]),
        ([call("get", "[redacted]")], ["no such thing"]),
        ([call("quote", {"price": 100}), call("pay", "ok", price=100)], [{"price": 200}]),
        ([call("get", {"id": 5}, id=5), call("put", "ok", id=5)], [{"id": 6}]),
        ([call("add", {"id": 1, "count": 1}), call("get", "ok", id=1)], [{"id": 7, "count": 7}]),
        (
            [call("add", {"id": OLD}), call("get", {"id": OLD}, id=OLD)],
            [{"id": NEW}, {"id": OTHER}],
        ),
        ([call("book", "at 2026-03-01T09:00", at="2026-03-01T09:00")], ["at 2026-03-01T08:00"]),
        ([call("a", {"took": 3}), call("b", {"n": 3})], [{"took": 5}, {"n": 5}]),
    ],
)
async def test_a_real_change_is_not_taken_for_a_volatile_one(calls, live, replay):
    *_, check = await replay(row(*calls), *live, mask=["took"])
    assert check.status == "fail"


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [
        ('{{"id": "{}"}}', OLD, NEW),
        ("Saved as notes/{}.txt", OLD, NEW),
        ('{{"noteId": {}}}', 1, 27),
        ("Created note {}.", 1, 27),
        ("Opened #{}", 1, 27),
        ("Your ticket: {}", "n-3fa9c1", "n-77b0e2"),
    ],
)
async def test_an_id_follows_the_new_result(form, old, new, replay):
    recorded = row(
        call("create", form.format(old)),
        call("get_note", {"id": old, "pages": 1}, id=old, limit=1, url=f"/notes/{old}"),
        answer=f"It is {old}.",
    )
    sent, answer, check = await replay(recorded, form.format(new), {"id": new, "pages": 1})
    assert check.status == "pass", check.detail
    assert sent[1] == {"id": new, "limit": 1, "url": f"/notes/{new}"}
    assert answer == f"It is {new}."


async def test_the_folder_and_saved_values_are_the_new_ones(replay):
    recorded = row(
        call("review", "read /tmp/run-1/a of 12", path="/tmp/run-1/a", pull_number=12, head=12),
        prompt="Review 12 in /tmp/run-1.",
        variables={"run_dir": "/tmp/run-1", "pr": {"number": 12}},
    )
    sent, _, check = await replay(
        recorded,
        "read /var/x/run-2/a of 13",
        prompt="Review 13 in /var/x/run-2.",
        variables={"run_dir": "/var/x/run-2", "pr": {"number": 13}},
    )
    assert check.status == "pass", check.detail
    assert sent == [{"path": "/var/x/run-2/a", "pull_number": 13, "head": 12}]


async def test_a_redacted_argument_follows_the_live_secret(replay):
    recorded = row(call("login", {"token": "[redacted]"}), call("me", "ada", token="[redacted]"))
    sent, _, check = await replay(recorded, {"token": "live-secret"}, "ada")
    assert (sent[1], check.status) == ({"token": "live-secret"}, "pass")


async def test_a_secret_that_is_lost_is_not_sent_and_the_run_is_unknown(replay):
    sent, _, check = await replay(row(call("login", "ok", password="[redacted]")))
    assert (sent, check.status) == ([], "unknown")


@pytest.mark.parametrize(
    ("recorded", "now", "what"),
    [
        ({}, {"prompt": "Do not."}, "the prompt has changed"),
        ({"prompt": "At 2026-03-01T09:00"}, {"prompt": "At 2026-03-01T10:00"}, "the prompt"),
        ({"turns": []}, {"prompt": "Do not."}, "the prompt has changed"),
        ({}, {"system": "Be brief."}, "the system prompt has changed"),
        ({"system": "Be brief."}, {}, "the system prompt has changed"),
        ({"model": "old"}, {"model": "new"}, 'the model is "new", and was "old"'),
        ({"turns": [{"role": "assistant", "call_ids": ["lost"]}]}, {}, "lacks the calls"),
    ],
)
async def test_a_recording_of_something_else_never_passes(recorded, now, what, replay):
    *_, check = await replay(row(**recorded), **now)
    assert check.status == "fail" and what in check.detail


async def test_a_recording_that_ended_at_a_limit_cannot_pass_under_a_higher_one(replay):
    recorded = row(call("add", "3"), status="limit_reached", outcome="fail")
    *_, check = await replay({**recorded, "turns": recorded["turns"][:-1]}, "3")
    assert check.status == "fail"


async def test_a_recording_played_in_part_is_unknown(replay):
    recorded = row()
    *_, check = await replay({**recorded, "turns": recorded["turns"] * 2})
    assert check.status == "unknown"


async def test_a_row_of_calls_and_an_answer_is_enough(replay):
    calls = [{"tool": "a", "args": {"n": 1}, "status": "ok"}, call("b", "2")]
    bare = {"task_id": "t", "arm_id": "x", "outcome": "pass", "calls": calls, "final_answer": "Hi"}
    sent, answer, check = await replay(bare, "anything", "2")
    assert (sent, answer, check.status) == ([{"n": 1}, {}], "Hi", "pass")


@pytest.mark.parametrize(
    "rows",
    [
        [row(), row(answer="Right"), row(outcome="error")],
        [row(answer="Right"), row(checks=[{"id": "replay", "status": "fail"}], outcome="fail")],
        [row(answer="Right"), row(repetition=2), row(arm_id="b"), row(study="other")],
        [row(answer="Right", arm_id="only", repetition=4, study="renamed")],
    ],
)
async def test_the_last_finished_attempt_or_the_only_candidate_is_played(rows, replay):
    assert (await replay(rows))[1] == "Right"


@pytest.mark.parametrize(
    "rows",
    [
        [row(task_id="other")],
        [row(arm_id="b"), row(arm_id="c")],
        [row(repetition=2), row(repetition=3)],
        [row(outcome="error"), row(arm_id="b")],
    ],
)
async def test_no_run_is_guessed(rows, replay):
    with pytest.raises(ProviderError, match=r'task "t", arm "a", repetition 1.*record the study'):
        await replay(rows)


async def test_a_file_with_nothing_to_play_is_refused(replay):
    with pytest.raises(ToolscoreError, match="holds no finished run"):
        await replay([])


@pytest.mark.parametrize(("create", "get"), [("create_note", "get_note"), ("addNote", "getNote")])
async def test_a_tool_named_in_any_style_shows_that_a_number_is_an_id(replay, create, get):
    recorded = row(call(create, "Saved note 1"), call(get, "milk", id=1))
    sent, _, check = await replay(recorded, "Saved note 2", "milk")
    assert (sent[1], check.status) == ({"id": 2}, "pass")
