"""The small computations behind the lessons: toys that run at once, and traces of real runs."""
