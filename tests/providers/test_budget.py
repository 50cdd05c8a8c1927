import asyncio
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_toolscore.errors import ToolscoreError
from pytest_toolscore.files.jsonl import AppendLog
from pytest_toolscore.providers.base import BudgetExhausted
from pytest_toolscore.providers.budget import Budget


async def waiting(budget, run, usd):
    task = asyncio.create_task(budget.reserve(run, usd))
    await asyncio.sleep(0)
    assert not task.done()
    return task


async def test_sums_are_exact():
    budget = Budget(0.3)
    for _ in range(3):
        budget.settle(await budget.reserve("a", 0.1), 0.1)
    assert budget.spent == 0.3
    with pytest.raises(BudgetExhausted, match=r"\$0.3 of \$0.3 is spent.*raise budget.max_usd"):
        await budget.reserve("a", 1e-9)


async def test_a_run_waits_while_only_reservations_are_in_the_way():
    budget = Budget(1)
    ticket = await budget.reserve("a", 0.8)
    second = await waiting(budget, "b", 0.8)
    budget.settle(ticket, 0.1)
    budget.release("a")
    assert await second


async def test_a_waiting_run_is_refused_once_the_money_is_really_gone():
    budget = Budget(1)
    ticket = await budget.reserve("a", 0.8)
    second = await waiting(budget, "b", 0.8)
    budget.settle(ticket, 0.5)
    with pytest.raises(BudgetExhausted):
        await second


async def test_a_started_run_goes_before_a_new_one_even_between_its_requests():
    budget = Budget(1)
    budget.settle(await budget.reserve("started", 0.5), 0.1)
    new = await waiting(budget, "new", 0.5)
    budget.settle(await budget.reserve("started", 0.5), 0.1)
    assert not new.done()
    budget.release("started")
    assert await new


async def test_a_released_runs_open_tickets_are_charged_in_full_and_once():
    budget = Budget(1)
    ticket = await budget.reserve("a", 0.4)
    budget.release("a")
    budget.settle(ticket, 0.1)
    budget.release("a")
    assert budget.spent == 0.4


@pytest.mark.parametrize("granted_first", [False, True])
async def test_a_cancelled_wait_holds_nothing(granted_first):
    budget = Budget(1)
    ticket = await budget.reserve("a", 1)
    second = await waiting(budget, "b", 1)
    if not granted_first:
        second.cancel()
    budget.settle(ticket, 0)
    budget.release("a")
    second.cancel()
    await asyncio.gather(second, return_exceptions=True)
    budget.release("b")
    assert budget.spent == 0
    assert await budget.reserve("c", 1)


async def test_requests_in_flight_at_a_kill_count_in_full_on_every_resume(tmp_path):
    path = tmp_path / "journal"
    for expected in (0, 0.3, 0.6):
        with AppendLog(path) as journal:
            budget = Budget(1, journal=journal, name="notes")
            assert budget.spent == expected
            budget.settle(await budget.reserve("a", 0.2), 0.1)
            await budget.reserve("a", 0.2)
        with path.open("a") as torn:
            torn.write('{"budget": "notes", "commi')
    with AppendLog(path) as journal:
        assert Budget(1, journal=journal, name="another study").spent == 0


async def test_the_rows_costs_are_carried_into_a_new_journal(tmp_path):
    with AppendLog(tmp_path / "journal") as journal:
        await Budget(1, journal=journal, already_spent=0.5).reserve("a", 0.2)
        assert Budget(1, journal=journal, already_spent=0.5).spent == 0.7


async def test_nothing_is_granted_that_the_journal_did_not_take(tmp_path):
    with AppendLog(tmp_path / "journal") as journal:
        budget = Budget(1, journal=journal)
        ticket = await budget.reserve("a", 0.2)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("os.write", _full_disk)
            budget.settle(ticket, 0.1)
            with pytest.raises(ToolscoreError, match="No space left"):
                await budget.reserve("a", 0.2)
    budget.release("a")
    assert budget.spent == 0.1


def _full_disk(*arguments):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize("line", ["[]", '{"budget": "", "committed": -1}', '{"budget": ""}'])
def test_a_damaged_journal_is_refused(line, tmp_path):
    (tmp_path / "journal").write_text(line + "\n")
    refused = pytest.raises(ToolscoreError, match="journal:1: not an entry")
    with AppendLog(tmp_path / "journal") as journal, refused:
        Budget(1, journal=journal)


async def test_scarce_money_finishes_long_runs_rather_than_starting_many():
    budget, slots = Budget(10), asyncio.Semaphore(8)

    async def run(name):
        async with slots:
            turns = 0
            try:
                while turns < 20:
                    ticket = await budget.reserve(name, 0.03 + 0.002 * turns)
                    await asyncio.sleep(0)
                    budget.settle(ticket, 0.015)
                    turns += 1
            except BudgetExhausted:
                pass
            budget.release(name)
            return turns

    turns = await asyncio.gather(*(run(str(number)) for number in range(66)))
    assert turns.count(20) == 33
    assert sum(0 < count < 20 for count in turns) <= 1


CENTS = st.integers(0, 40)
REQUEST = st.tuples(CENTS, st.none() | st.integers(0, 100), st.integers(0, 3))
RUN = st.tuples(st.lists(REQUEST, max_size=5), st.none() | st.integers(0, 12))


@given(cap=st.integers(0, 200), runs=st.lists(RUN, max_size=8))
def test_the_cap_holds_and_nobody_waits_for_ever(cap, runs):
    budget, billable = Budget(cap / 100), [Fraction(0)]

    async def pause(ticks):
        for _ in range(ticks):
            await asyncio.sleep(0)

    async def spend(name, requests):
        started = False
        try:
            for cents, percent, ticks in requests:
                ticket = await budget.reserve(name, cents / 100)
                started |= cents > 0
                billable[0] += cents
                assert billable[0] <= cap
                await pause(ticks)
                cost = cents if percent is None else Fraction(cents * percent, 100)
                billable[0] -= cents - cost
                budget.settle(ticket, None if percent is None else float(cost / 100))
                await pause(ticks)
        except BudgetExhausted:
            assert not started or round(budget.spent * 100, 6) + cents > cap
        finally:
            budget.release(name)

    async def live(name, requests, cancel_after):
        task = asyncio.create_task(spend(name, requests))
        if cancel_after is not None:
            await pause(cancel_after)
            task.cancel()
        await asyncio.wait([task])
        return task.cancelled() or task.result()

    async def study():
        async with asyncio.timeout(30):
            await asyncio.gather(*(live(str(n), *run) for n, run in enumerate(runs)))

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(study())
    assert budget.spent == float(billable[0] / 100)
