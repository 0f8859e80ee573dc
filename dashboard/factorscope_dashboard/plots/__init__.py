"""Pure functions from results to HoloViews plots, shared by pages, notebooks, reports and print."""
