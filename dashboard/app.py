"""`panel serve dashboard/app.py`. It serves this machine's browsers only: see docs/sharing.md."""

from factorscope_dashboard.shell import open_page

open_page().servable(location=False)
