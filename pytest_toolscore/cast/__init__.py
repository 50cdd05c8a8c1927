"""Personas: synthetic customers of a service."""
