"""The one way in for users' files: decoding, located errors, limits and redaction."""
