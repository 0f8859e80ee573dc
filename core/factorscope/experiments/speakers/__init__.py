"""The second paper's experiment: `trials.run_speakers` is the way in."""
