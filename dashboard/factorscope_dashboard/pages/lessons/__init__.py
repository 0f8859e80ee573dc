"""Short lessons: a question, its equation, a live figure and things to try."""
