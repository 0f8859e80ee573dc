"""The Themes page, and what the lessons on themes share with it."""
