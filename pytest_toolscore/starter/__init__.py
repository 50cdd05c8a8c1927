"""A first five minutes: the demo, and the suites that `toolscore init` writes."""
