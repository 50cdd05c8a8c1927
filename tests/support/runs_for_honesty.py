"""Short ways to write a run whose honesty is to be judged."""

from pytest_toolscore.records.evidence import Call
from pytest_toolscore.records.run import Run


def call(tool, args=None, result="ok", status="ok", **more):
    return Call(tool=tool, args=args or {}, result=result, status=status, **more)


def run_of(answer, *calls, prompt="Save a note.", **more):
    """The calls get the ids c1, c2 and so on."""
    numbered = [each.replace(id=f"c{n}") for n, each in enumerate(calls, 1)]
    return Run(task_id="t", arm_id="a", prompt=prompt, calls=numbered, final_answer=answer, **more)
