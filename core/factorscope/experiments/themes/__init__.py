"""Theme identification with c-vectors (Morchid et al. 2014)."""
