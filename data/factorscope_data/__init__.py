"""What the generators draw on, and the addresses and checksums of the public corpora."""
