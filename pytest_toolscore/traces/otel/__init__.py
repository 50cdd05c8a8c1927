"""OpenTelemetry spans that follow the GenAI semantic conventions."""
