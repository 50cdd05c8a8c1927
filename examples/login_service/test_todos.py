import pytest


@pytest.mark.contract("to-dos")
@pytest.mark.persona(role="member")
def test_a_todo_reads_back_as_written(journey):
    [created], [read] = journey.calls_to("POST /todos"), journey.calls_to("GET /todos/{id}")
    assert read.structured["title"] == created.args["title"]


@pytest.mark.contract("privacy")
@pytest.mark.persona(role="outsider")
def test_nobody_else_reads_a_todo(journey):
    assert [call.http.status for call in journey.calls_to("GET /todos/{id}")] == [401, 404]
