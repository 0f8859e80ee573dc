"""From vectors to decisions, and from decisions to error rates."""
