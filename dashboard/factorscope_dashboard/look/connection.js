// The page's address, and its connection to Python.

const KEPT = "factorscope typed"

// Another tab is a step in the browser's history; a slider's move is not.
function writeAddress(address) {
  if (!address || address == location.search) return
  const tabOf = (query) => new URLSearchParams(query).get("tab")
  if (history.state && tabOf(address) != tabOf(location.search)) history.pushState({}, "", address)
  else history.replaceState({}, "", address)
}

function connect(page, offline) {
  const {live, root} = page
  const say = (words) => Object.assign(offline, {textContent: words, hidden: !words})
  if (!live.shown.address) return connectToKernel(page, say)

  history.replaceState({}, "")
  addEventListener("popstate", () => page.request("link", {query: location.search.slice(1)}))
  const settings = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}")
  sessionStorage.removeItem(KEPT)
  // Panel drops whatever changes before Bokeh has reported the document ready.
  const greet = () => page.request("connect", {settings})
  if (page.document.is_idle) greet()
  else page.document.idle.connect(greet)

  // Bokeh's own reconnection fails once its token is five minutes old, or the server has restarted.
  // The address holds the state, and jobs outlive a session, so loading it again loses nothing.
  page.document.on_event("connection_lost", async () => {
    say("The connection is lost. Trying again…")
    root.dataset.offline = ""
    const answers = () => fetch("static/js/bokeh.min.js", {method: "HEAD", cache: "no-store"})
    while (!await answers().then((response) => response.ok, () => false)) {
      await new Promise((resolve) => setTimeout(resolve, 2000))
    }
    const typed = [...page.document.all_models].filter((box) => box.value_input && box.tags.length)
    sessionStorage.setItem(KEPT, JSON.stringify(Object.fromEntries(typed.map((box) => [box.tags[0], box.value_input]))))
    location.reload()
  })
}

// A notebook's output may be a saved copy, with no kernel behind it. A busy kernel looks the same.
function connectToKernel({live, root, request}, say) {
  const note = (gone) => {
    const needed = live.shown.sidebar || live.status.state != "done"
    root.toggleAttribute("data-offline", gone)
    root.querySelector(".columns").inert = gone && needed
    say(gone && needed ? "This page is not connected to Python. Unless the kernel is busy, run its cell again." : "")
  }
  const waiting = setTimeout(note, 2500, true)
  live.properties.answered.change.connect(() => {
    clearTimeout(waiting)
    note(live.answered == "stale")
  })
  // JupyterLab would take a control's keys, such as Enter, for its own shortcuts.
  root.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.stopPropagation())
  request("connect")
}
