"""Vocabularies, the α sweep of topic spaces, and the views they give of a document."""
