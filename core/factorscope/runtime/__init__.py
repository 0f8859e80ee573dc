"""What every stage runs on: progress, workers and storage."""
