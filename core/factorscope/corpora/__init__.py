"""Transcripts and recordings in: readers, public corpora, generators and splits."""
