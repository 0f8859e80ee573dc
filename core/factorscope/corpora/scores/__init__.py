"""Score and trial files."""
