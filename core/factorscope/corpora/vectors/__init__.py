"""Vectors by id that another program made: x-vectors, sentence embeddings and the like."""
