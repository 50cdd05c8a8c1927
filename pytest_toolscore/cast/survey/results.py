"""Scores and themes, from the respondents' rows alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pytest_toolscore.cast.survey.design import SCALE, Survey
from pytest_toolscore.cast.survey.fieldwork import ANSWERS
from pytest_toolscore.records import Record, Run
from pytest_toolscore.stats.intervals import wilson

_QUOTES = 3
_ALPHA = 0.05


class Score(Record):
    """One question among one segment; `dimension` is null for everybody."""

    question: str
    dimension: str | None
    segment: str | None
    n: int
    mean: float | None
    interval: tuple[float, float] | None


class Quote(Record):
    customer: str
    segments: dict[str, str]
    text: str


class Theme(Record):
    id: str
    title: str
    customers: int
    share: float
    quotes: list[Quote]


class Results(Record):
    """It holds no times, so the same answers always give the same report."""

    format: int = 1
    title: str
    synthetic: bool = True
    notice: str
    seed: int
    customers: int
    answered: int
    errors: dict[str, int]
    """Why customers did not get to the questionnaire, and how many for each reason."""
    missing: int
    stopped: str | None
    model: str | None
    spent_usd: float | None
    decisions: dict[str, int]
    """How many the model made, and how many fell back to the rules for each reason."""
    questions: dict[str, str]
    scores: list[Score]
    themes: list[Theme]


def results_of(
    survey: Survey,
    rows: Sequence[Run],
    *,
    customers: int,
    seed: int,
    stopped: str | None,
    model: str | None,
    spent_usd: float | None,
) -> Results:
    """`rows` holds each customer's last attempt, in the order of the draw."""
    answered = [(row, j.values) for row in rows for j in row.judgements if j.id == ANSWERS]
    errors = Counter((r.error or "").partition("\n")[0] for r in rows if r.status == "error")
    decisions = Counter(d.reason or "model" for row, _ in answered for d in row.decisions)
    groups = [(None, None), *((name, s) for name, v in survey.dimensions.items() for s in v)]
    scores = [
        _score(
            question,
            dimension,
            segment,
            [
                score
                for row, said in answered
                if (score := said["scores"].get(question))
                and (dimension is None or row.tags.get(dimension) == segment)
            ],
        )
        for question in survey.questions
        for dimension, segment in groups
    ]
    who = f"played by the model {model}" if model else "played by fixed rules"
    if fell_back := decisions.total() - decisions["model"]:
        who += f" (by fixed rules in {fell_back} of {decisions.total()} decisions)"
    return Results(
        title=survey.title,
        notice=f"The respondents are synthetic: they are {who}, and are not people. "
        "Their answers show how the service treats these customers, not what real ones think.",
        seed=seed,
        customers=customers,
        answered=len(answered),
        errors=dict(errors.most_common()),
        missing=customers - len(answered) - errors.total(),
        stopped=stopped,
        model=model,
        spent_usd=spent_usd,
        decisions=dict(sorted(decisions.items())),
        questions=dict(survey.questions),
        scores=scores,
        themes=_themes(survey, answered),
    )


def _score(question: str, dimension: str | None, segment: str | None, given: list[int]) -> Score:
    mean = interval = None
    if given:
        # Nothing on a bounded scale varies more than a coin with the same mean, so Wilson's
        # interval is on the safe side, and keeps a width where all gave the same score.
        least, span = SCALE[0], SCALE[-1] - SCALE[0]
        low, high = wilson(sum(score - least for score in given) / span, len(given), _ALPHA)
        interval = round(least + span * low, 3), round(least + span * high, 3)
        mean = round(sum(given) / len(given), 3)
    return Score(
        question=question,
        dimension=dimension,
        segment=segment,
        n=len(given),
        mean=mean,
        interval=interval,
    )


def _themes(survey: Survey, answered: list[tuple[Run, dict[str, Any]]]) -> list[Theme]:
    themes = []
    for theme, title in survey.themes.items():
        raised = [
            (row, said["comments"][theme]) for row, said in answered if said["comments"].get(theme)
        ]
        quotes: dict[str, Quote] = {}
        for row, text in raised:
            if len(quotes) < _QUOTES:
                quotes.setdefault(text, Quote(customer=row.task_id, segments=row.tags, text=text))
        if raised:
            share = round(len(raised) / len(answered), 4)
            themes.append(
                Theme(
                    id=theme,
                    title=title,
                    customers=len(raised),
                    share=share,
                    quotes=[*quotes.values()],
                )
            )
    return sorted(themes, key=lambda theme: -theme.customers)
