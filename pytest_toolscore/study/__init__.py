"""Planning and running a study."""
