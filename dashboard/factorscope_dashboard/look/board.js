// The page: a sidebar of controls, tabs, progress and a grid of cards, kept equal to the server's.

export function render({model, view, el}) {
  const sidebar = element("div"), heading = element("h1")
  const more = element("details"), moreTitle = element("summary", {}, "More settings")
  const side = element("aside", {className: "side", ariaLabel: "Settings"}, sidebar)
  const tabs = element("div", {role: "tablist"})
  const stage = element("span"), progress = element("progress", {ariaLabel: "Progress"})
  const halt = element("button")
  const status = element("div", {className: "status", hidden: true}, stage, progress, halt)
  const bar = element("div", {className: "bar"}, tabs, status)
  const notices = element("div", {className: "notices", role: "alert"})
  const failure = element("p", {className: "error", role: "alert"})
  const grid = element("div", {className: "cards"})
  const columns = element("div", {className: "columns"}, side, element("main", {}, bar, notices, failure, grid))
  const root = element("div", {className: "page"}, columns)
  const controls = new Map(), cards = new Map()
  let frame = {controls: []}, shown = [], sent = JSON.parse(model.view).heard, holding = null

  const page = root.page = {
    cards,
    settings: {},
    model: (id) => view.model.document.get_model_by_id(id),
    theme: () => root.dataset.theme,
    css: () => view.model.stylesheets.filter((sheet) => typeof sheet == "string").join("\n"),
    send(action, details = {}) {
      root.dataset.state = "asking"
      model.send_msg({do: action, number: ++sent, ...details})
    },
    set(settings) {
      holding = null
      page.send("set", {settings})
    },
    hold(control, value) {
      holding = control.name
      page.settings[holding] = value
      shown.forEach((card) => card.follow())
      if (!control.scrub) page.send("set", {settings: {[holding]: value}, held: true})
    },
  }

  function showFrame() {
    frame = JSON.parse(model.frame)
    heading.textContent = frame.title
    const old = new Map(controls)
    controls.clear()
    for (const control of frame.controls) {
      const json = JSON.stringify(control), kept = old.get(control.name)
      controls.set(control.name, kept?.json == json ? kept : {json, ...makeControl(control, page)})
    }
    const placed = (place) => frame.controls.filter((c) => c.place == place).flatMap((c, i, all) => {
      const titled = c.group && c.group != all[i - 1]?.group, made = controls.get(c.name)
      return titled ? [made.heading ??= element("h3", {}, c.group), made.el] : [made.el]
    })
    arrange(more, [moreTitle, ...placed("more")])
    arrange(sidebar, [heading, ...placed("side"), more])
    more.hidden = more.children.length == 1
    side.hidden = more.hidden && sidebar.children.length == 2
    bar.classList.toggle("plain", !frame.tabs.length)
    if (!tabs.children.length) {
      const tab = ([value, label]) =>
        element("button", {role: "tab", value, onclick: () => page.set({tab: value})}, label)
      tabs.append(...frame.tabs.map(tab))
    }
  }

  function showView(next) {
    // An answer to an older message must not pull a control back from under the hand.
    if (next.heard >= sent) {
      page.settings = {...next.settings, ...(holding && {[holding]: page.settings[holding]})}
      if (next.url && !holding && next.url != location.search) history.replaceState(null, "", next.url)
    }
    for (const [name, control] of controls) {
      if (next.heard >= sent && name in page.settings) control.show?.(page.settings[name])
    }
    for (const tab of tabs.children) assign(tab, "ariaSelected", `${tab.value == next.settings.tab}`)
    notices.replaceChildren(...next.notices.map((notice) => element("p", {}, notice)))
    const before = shown
    shown = next.cards.map(({name}) => cards.get(name) ?? cards.set(name, makeCard(name, page)).get(name))
    arrange(grid, shown.map((card) => card.el))
    next.cards.forEach((described, i) => {
      const own = frame.controls.filter((control) => control.place == described.name)
      arrange(shown[i].own, own.map((control) => controls.get(control.name).el))
      shown[i].show(described)
      if (described.kind == "drawer" && !before.includes(shown[i])) shown[i].el.focus({preventScroll: true})
    })
  }

  function showStatus({state, stage: name, done, total, error}) {
    const busy = state == "computing"
    assign(status, "hidden", state == "done")
    assign(progress, "hidden", !busy)
    assign(halt, "textContent", {computing: "Cancel", stopped: "Resume"}[state] ?? "Try again")
    const doing = total > 1 ? `${name}: ${done} of ${total}` : name || "Computing"
    assign(stage, "textContent", busy ? doing : state == "stopped" ? "Cancelled" : "Failed")
    // A failure that no card in view explains.
    const unexplained = error && !grid.textContent.includes(error)
    assign(failure, "textContent", unexplained ? error : "")
    if (total > 1) progress.value = done / total
    else progress.removeAttribute("value")
    halt.onclick = () => page.send(busy ? "cancel" : "resume")
  }

  // Runs once a batch of changes is whole. `data-state` says when the page has caught up.
  const last = {}
  let described, due = false
  async function update() {
    due = false
    const reframed = last.frame != model.frame
    const focused = root.getRootNode().activeElement
    if (reframed) showFrame()
    if (reframed || last.view != model.view) showView(described = JSON.parse(model.view))
    if (focused?.id && !focused.isConnected) root.getRootNode().getElementById(focused.id)?.focus()
    showStatus(JSON.parse(model.status))
    Object.assign(last, {frame: model.frame, view: model.view})
    await Promise.all(shown.map((card) => card.mounted))
    root.dataset.state = described.heard < sent ? "asking" : JSON.parse(model.status).state
  }
  model.on(["frame", "view", "status"], () => {
    if (!due) queueMicrotask(update)
    due = true
  })
  model.on("msg:custom", (message) => {
    if ("more" in message) page.onMore?.(message.more)
    else save(message.file, new Blob([Uint8Array.from(atob(message.content), (c) => c.charCodeAt(0))]))
  })

  // Follow the dashboard's ground, or JupyterLab's.
  function showTheme() {
    const inLab = document.body.dataset.jpThemeLight == "false" ? "dark" : "light"
    root.dataset.theme = document.documentElement.dataset.theme ?? inLab
    for (const card of cards.values()) card.views.forEach((figure) => figure.restyle())
  }
  const observer = new MutationObserver(showTheme)
  for (const watched of [document.documentElement, document.body]) {
    observer.observe(watched, {attributeFilter: ["data-theme", "data-jp-theme-light"]})
  }
  addEventListener("resize", showTheme)  // a large screen has larger type
  model.on("remove", () => {
    observer.disconnect()
    removeEventListener("resize", showTheme)
    for (const card of cards.values()) card.views.forEach((figure) => figure.remove())
  })
  view.model.document.on_event("connection_lost", () => {
    notices.replaceChildren(element("p", {}, "The server has gone. Reload the page once it is back."))
  })

  showTheme()
  el.append(root)
  update()
  if (!document.documentElement.dataset.theme) page.send("hello")  // only in a notebook
}
