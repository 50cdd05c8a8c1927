"""Personas: synthetic customers that use a service end to end, and report back."""

from pytest_toolscore.cast.actor import Actor
from pytest_toolscore.cast.clock import Clock
from pytest_toolscore.cast.journey import Journey
from pytest_toolscore.cast.personas import Persona, persona
from pytest_toolscore.cast.services import HttpService, McpService

__all__ = ["Actor", "Clock", "HttpService", "Journey", "McpService", "Persona", "persona"]
