"""Transcripts: their forms, tokens and splits, and the public corpora."""
