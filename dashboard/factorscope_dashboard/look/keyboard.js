// Keyboard, touch and screen readers. Every Panel component is a shadow root of its own.

function* descendants(parent) {
  for (const child of [...parent.shadowRoot?.children ?? [], ...parent.children]) {
    yield child
    yield* descendants(child)
  }
}

// Calls `added` with each element that is ever inside `root`, and `changed` after each change.
function watchElements(root, added, changed) {
  const observer = new MutationObserver((records) => {
    for (const {addedNodes} of records) addedNodes.forEach((node) => node.children && visit(node))
    changed()
  })
  function visit(top) {
    for (const el of [top, ...descendants(top)]) {
      if (el.shadowRoot) observer.observe(el.shadowRoot, {childList: true, subtree: true})
      added(el)
    }
  }
  observer.observe(root, {childList: true, subtree: true})
  visit(root)
}

function handleKeyboard({root}, tabs) {
  tabs.addEventListener("keydown", (event) => {
    const all = [...tabs.children], at = all.indexOf(event.target)
    const next = all.at({ArrowRight: (at + 1) % all.length, ArrowLeft: at - 1, Home: 0, End: -1}[event.key] ?? at)
    if (next == event.target) return
    event.preventDefault()
    next.focus()
    next.click()
  })

  // A pane's HTML is replaced whole, so a button is remembered by its pane and its place there.
  const buttonsIn = (pane) => [...pane.querySelectorAll("button")]
  const placeOf = (el) => ({el, pane: el.getRootNode(), at: buttonsIn(el.getRootNode()).indexOf(el)})
  const focus = (place) => (place?.el.isConnected ? place.el : buttonsIn(place?.pane ?? root)[place?.at])?.focus({preventScroll: true})
  const focused = (el = document.activeElement) => el.shadowRoot?.activeElement ? focused(el.shadowRoot.activeElement) : el
  let last = null, drawer = null, opener = null
  for (const kind of ["keydown", "keyup", "click"]) {
    root.addEventListener(kind, () => (last = focused() == document.body ? null : placeOf(focused())), true)
  }
  document.addEventListener("pointerdown", () => (last = null), true)

  const closeButton = () => [...descendants(drawer)].find((el) => el.matches("[data-close]"))
  root.addEventListener("keydown", (event) => event.key == "Escape" && drawer && closeButton().click())

  watchElements(root, (el) => {
    nameControls(el)
    // Bokeh takes every swipe for a drag. A vertical one should scroll the page.
    if (el.matches(".bk-events")) el.style.touchAction = "pan-y pinch-zoom"
    if (el.matches(".card.drawer") && el != drawer) {
      opener = drawer?.isConnected ? opener : last
      drawer = Object.assign(el, {tabIndex: -1, role: "dialog", ariaLabel: "Details"})
      drawer.focus({preventScroll: true})
      last = placeOf(drawer)
    }
  }, () => {
    if (drawer && !drawer.isConnected) [drawer, last] = [null, opener]
    if (last && document.activeElement == document.body) focus(last)
  })
}

// Bokeh leaves a tick box and a slider's handle without a name, and tells a slider's position in
// place of its value.
function nameControls(el) {
  if (el.matches(".bk-slider-value, .noUi-handle")) {
    const title = el.getRootNode().querySelector(".bk-slider-title")
    const handle = el.getRootNode().querySelector(".noUi-handle")
    if (!title || !handle) return
    handle.ariaLabel = title.firstChild.textContent.replace(/: $/, "")
    requestAnimationFrame(() => (handle.ariaValueText = title.lastChild.textContent))
  }
  if (el.matches("[type=checkbox]") && !el.labels.length) {
    const label = el.nextElementSibling
    el.ariaLabel = label?.textContent
    if (label) label.onclick = () => el.click()
  }
  if (el.matches(".bk-spin-btn")) Object.assign(el, {tabIndex: -1, ariaHidden: "true"})
  if (el.matches(".scrolls")) el.tabIndex = 0
}
