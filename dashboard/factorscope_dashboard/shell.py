"""A visit: check who is asking, then put the page that the URL names inside the site's frame."""

from functools import cache
from typing import Any

import panel as pn
from bokeh.core.templates import get_env
from markupsafe import Markup

from factorscope_dashboard.look import look
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.serving.access import COOKIE, COOKIE_DAYS, refusal, visitor_of


def open_page(*, admitted: bool = False) -> Any:
    """Fill the current session's document. `panel serve` has not `admitted` the request yet."""
    document: Any = pn.state.curdoc
    request = document.session_context.request
    if not admitted and (refused := refusal(request)):
        document.template = get_env().from_string(refused)
        return pn.Spacer()
    visitor = visitor_of(request.cookies.get(COOKIE))
    if not admitted:  # an app under `panel serve` can set no header, so the page's script sets it
        document.template_variables["cookie"] = f"{COOKIE}={visitor}; max-age={COOKIE_DAYS * 86400}"

    pn.config.browser_info = False  # its probe of WebGL delays the first paint
    document.template = _template()
    variables = document.template_variables
    variables.update(style=Markup(look("tokens.css", "shell.css")), pages=PAGES)

    query = {key: values[-1].decode(errors="replace") for key, values in request.arguments.items()}
    asked = query.pop("page", "start")
    name = asked if asked in PAGES else "start"
    page = PAGES[name].load()(visitor=visitor)
    page.address = name
    page.follow_link(query)
    if asked != name:
        page.notices = [f"There is no page {asked[:40]!r}."]
    document.on_session_destroyed(lambda context: page.close())
    variables.update(current=name)
    return page.__panel__()


@cache
def _template() -> Any:
    return get_env().from_string(look("shell.html"))
