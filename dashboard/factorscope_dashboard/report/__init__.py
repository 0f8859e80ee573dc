"""One offline HTML file, made of the same plots as the pages."""
