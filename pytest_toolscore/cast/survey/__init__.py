"""A survey of many synthetic customers."""

from pytest_toolscore.cast.survey.command import survey_command
from pytest_toolscore.cast.survey.design import Answers, Customer, Survey

__all__ = ["Answers", "Customer", "Survey", "survey_command"]
