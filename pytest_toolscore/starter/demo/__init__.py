"""`toolscore demo`: two small studies of the sample server, and how they are shown."""
