// One card: its heading, figures, HTML, caption and downloads.

function makeCard(name, page) {
  const part = (className, tag = "div") => element(tag, {className})
  const [legend, own, figures, content] = ["legend", "own", "figures", "content"].map((c) => part(c))
  const [error, waiting, reading, source] = ["error", "waiting", "reading", "source"].map((c) => part(c, "p"))
  const title = element("h2"), badge = part("badge", "span")
  const tell = (event, ...values) => page.send(event, {card: name, with: values})
  const png = element("button", {title: "Download as an image"}, "PNG")
  const csv = element("button", {title: "Download the numbers", onclick: () => tell("csv")}, "CSV")
  const close = element("button", {onclick: () => tell("close")}, "✕ Close")
  const header = element("header", {}, title, badge, png, csv, close)
  const el = element("section", {tabIndex: -1}, header, own, error, waiting, legend, figures, content, reading, source)
  el.dataset.card = name
  error.role = "alert"
  const card = {el, own, views: [], sources: {}, mounted: Promise.resolve()}
  let drawn = "", script = "", follower = null, now = {}

  png.onclick = async () => save(`${name}.png`, await cardImage(el, card.views, page.theme(), page.css()))
  el.addEventListener("keydown", (event) => event.key == "Escape" && now.kind == "drawer" && tell("close"))
  content.onclick = (event) => {
    const button = event.target.closest("button")
    const {set, pick, copy} = button?.dataset ?? {}
    if (set) page.set(JSON.parse(set))
    if (pick !== undefined) tell("pick", pick)
    if (copy !== undefined) {
      // The clipboard's own API is withheld from a shared server's plain-HTTP pages.
      const text = element("textarea", {value: content.querySelector("pre").textContent})
      content.append(text)
      text.select()
      button.textContent = document.execCommand("copy") ? "Copied" : "Select the code to copy it"
      text.remove()
      button.focus()
    }
  }

  async function mount(ids) {
    card.views.forEach((view) => view.remove())
    const hosts = ids.map(() => element("div"))
    figures.replaceChildren(...hosts)
    const models = ids.map(page.model)
    // A newer update may already have dropped these figures, and will mount its own.
    card.views = models.every(Boolean) ? await Promise.all(models.map((m, i) => mountFigure(m, hosts[i]))) : []
    if (now.taps && card.views.length) onTap(card.views[0], hosts[0], (x, y) => tell("tap", x, y))
  }

  function listenToSelection({selected}) {
    let timer
    selected.properties.indices.change.connect(() => {
      clearTimeout(timer)
      timer = setTimeout(() => now.selects && tell("select", [...selected.indices]), 120)
    })
  }

  function showContent(html) {
    if (content.last_innerHTML === html) return
    const buttons = () => [...content.querySelectorAll("button")]
    const focused = buttons().indexOf(content.getRootNode().activeElement)
    assign(content, "innerHTML", html)
    buttons()[focused]?.focus({preventScroll: true})
  }

  card.follow = () => now.outdated || follower?.(card.sources, page.settings, content)
  card.show = (next) => {
    now = next
    const unfinished = next.state == "computing" || next.state == "stopped"
    assign(el, "className", `card ${next.kind}${next.outdated ? " outdated" : ""}`)
    assign(el, "style", `--span:${next.span}`)
    assign(el, "ariaLabel", next.title)
    el.dataset.state = next.state
    assign(title, "textContent", next.title)
    assign(badge, "textContent", next.outdated ? "outdated" : unfinished && next.drawn ? "partial" : "")
    assign(error, "textContent", next.error)
    const wait = next.state == "stopped" ? "Cancelled. Resume to compute this." : next.coming
    assign(waiting, "textContent", unfinished && !next.drawn ? wait : "")
    assign(legend, "innerHTML", next.legend ?? "")
    assign(reading, "textContent", next.reading ?? "")
    assign(source, "textContent", next.source ?? "")
    for (const button of [png, csv]) assign(button, "hidden", !next.downloads)
    assign(close, "hidden", next.kind != "drawer")
    showContent(next.html ?? "")
    const ids = JSON.stringify([next.figures, next.sources])
    if (drawn != ids) {
      drawn = ids
      const named = Object.entries(next.sources ?? {}).map(([key, id]) => [key, page.model(id)])
      card.sources = Object.fromEntries(named)
      if (named.length) listenToSelection(named[0][1])
      card.mounted = card.mounted.then(() => mount(next.figures ?? []))
    }
    if (script != (next.follow ?? "")) {
      script = next.follow ?? ""
      follower = script ? new Function("sources", "settings", "card", script) : null
    }
    card.follow()
  }
  return card
}
