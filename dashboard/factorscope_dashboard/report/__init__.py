"""An experiment as files: one offline HTML report, or a paper's figures and tables."""
