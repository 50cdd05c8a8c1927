"""The one way in and out for files: decoding, located errors, limits, redaction, safe writing."""
