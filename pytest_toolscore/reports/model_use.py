"""What a model did for the personas: its decisions, and its reviews."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pytest_toolscore.records import Run
from pytest_toolscore.reports.model import Decisions, Fallback, PersonaReview
from pytest_toolscore.reports.tables import Table

REVIEW_NOTICE = (
    "A model's opinion, and non-deterministic: it may differ on every run, and it changes no check."
)


def decisions_of(personas: Sequence[Run]) -> Decisions | None:
    made = [(run.task_id, decision) for run in personas for decision in run.decisions]
    if not made:
        return None
    fell = [(name, d.id, d.reason or "failed", d.detail) for name, d in made if d.by == "rules"]
    return Decisions(
        total=len(made),
        by_model=len(made) - len(fell),
        reasons=dict(Counter(reason for _, _, reason, _ in fell).most_common()),
        fallbacks=[
            Fallback(persona=name, id=id, reason=reason, detail=detail, count=count)
            for (name, id, reason, detail), count in Counter(fell).items()
        ],
    )


def reviews_of(personas: Sequence[Run]) -> list[PersonaReview]:
    return [
        PersonaReview.model_validate({**run.review.to_dict(), "persona": run.task_id})
        for run in personas
        if run.review
    ]


def fallbacks_table(decisions: Decisions) -> Table:
    rows = [[f.persona, f.id, f.reason, str(f.count), f.detail] for f in decisions.fallbacks]
    return Table(["Persona", "Decision", "Reason", "Times", "Detail"], rows)
