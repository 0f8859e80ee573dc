"""Pure functions from results to `Plot`s, shared by pages, notebooks and reports."""
