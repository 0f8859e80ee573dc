// The frame of a page (ui/page_view.py): sidebar, tabs, progress and notices around the cards.

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties)
  made.append(...children)
  return made
}

export function render({model, view}) {
  const side = element("aside", {className: "side", ariaLabel: "Settings"}, model.get_child("sidebar"))
  const tabs = element("div", {role: "tablist", ariaLabel: "Views"})
  const stage = element("span"), progress = element("progress", {ariaLabel: "Progress"})
  const halt = element("button")
  const status = element("div", {className: "status"}, stage, progress, halt)
  const notices = element("div", {className: "notices", role: "alert"})
  const offline = element("p", {className: "offline", role: "alert", hidden: true})
  const bar = element("div", {className: model.tabs.length ? "bar" : "bar plain"}, tabs, status)
  const cards = element("div", {className: "cards"}, model.get_child("cards"))
  const columns = element("div", {className: "columns"}, side, element("main", {}, bar, notices, cards))
  const root = element("div", {className: "page"}, offline, columns, element("div", {hidden: true}, model.get_child("state")))
  const live = model.state.data  // FrameState

  const request = (action, details = {}) => {
    model.request = {id: `${Math.random()}`, do: action, ...details}
    return model.request.id
  }
  const page = {root, cards, model, live, document: view.model.document, request}

  tabs.hidden = !model.tabs.length
  for (const [tab, label] of model.tabs) {
    const onclick = () => request("set", {settings: {tab}})
    tabs.append(element("button", {role: "tab", value: tab, onclick}, label))
  }

  function showPage() {
    const {shown} = live
    side.hidden = !shown.sidebar
    cards.hidden = !shown.cards
    for (const tab of tabs.children) {
      tab.ariaSelected = `${tab.value == shown.tab}`
      tab.tabIndex = tab.value == shown.tab ? 0 : -1
    }
    notices.replaceChildren(...shown.notices.map((notice) => element("p", {}, notice)))
  }

  function showStatus() {
    const {state, stage: name, done, total} = live.status, busy = state == "computing"
    root.dataset.state = state
    status.hidden = state == "done" || state == "moving"
    progress.hidden = !busy
    halt.textContent = {computing: "Cancel", stopped: "Resume"}[state] ?? "Try again"
    halt.onclick = () => request(busy ? "cancel" : "resume")
    const doing = total > 1 ? `${name}: ${done} of ${total}` : name || "Computing"
    stage.textContent = busy ? doing : state == "stopped" ? "Cancelled" : "Failed"
    if (total > 1) progress.value = done / total
    else progress.removeAttribute("value")
    if (state != "moving") writeAddress(live.shown.address)
  }

  // Follow the dashboard's ground, or JupyterLab's. Bokeh reads its colours whenever it paints.
  function showTheme() {
    const inLab = document.body.dataset.jpThemeLight == "false" ? "dark" : "light"
    root.dataset.theme = document.documentElement.dataset.theme ?? inLab
    for (const plot of plotsOf(page)) plot.change.emit()
  }
  const themes = new MutationObserver(showTheme)
  for (const watched of [document.documentElement, document.body]) {
    themes.observe(watched, {attributeFilter: ["data-theme", "data-jp-theme-light"]})
  }

  const show = () => (showPage(), showStatus())
  view.on_change(live.properties.shown, show)
  view.on_change(live.properties.status, showStatus)
  model.on("remove", () => themes.disconnect())
  show()
  showTheme()
  handleKeyboard(page, tabs)
  handleButtons(page)
  keepFigureInView(page, side)
  connect(page, offline)
  return root
}

// On a phone the sidebar is a sheet below the cards, and what a control changes should be in view.
function keepFigureInView(page, side) {
  const reveal = (event) => {
    if (getComputedStyle(side).order == "0") return
    const top = page.root.querySelector(".bar").getBoundingClientRect().bottom
    const bottom = side.getBoundingClientRect().top
    const used = ([name]) => event.composedPath().some((el) => el.matches?.(`.control-${name}, [data-play=${name}]`))
    const own = Object.entries(page.live.shown.figure_of).find(used)?.[1]
    const figures = [...descendants(page.cards)].filter((el) => el.matches(own ? `.card-${own}` : ".card.figure") && el.offsetParent)
    const seen = (box) => Math.min(box.bottom, bottom) - Math.max(box.top, top) >= Math.min(box.height, 260)
    if (figures.length && !figures.some((card) => seen(card.getBoundingClientRect()))) figures[0].scrollIntoView()
  }
  for (const kind of ["pointerup", "keyup"]) side.addEventListener(kind, reveal, true)
}

const plotsOf = (page) => [...page.document.all_models].filter((model) => model.type == "Figure")
