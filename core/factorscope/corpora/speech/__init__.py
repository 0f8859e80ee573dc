"""Recordings: their forms, audio, the front end, a public corpus and the synthesiser."""
