// Bokeh figures, each the root of its own layout, and a card as an image.

async function mountFigure(model, host) {
  // The host takes over the height, so that the stylesheet can raise it on a large screen.
  host.style.height = `calc(${model.height}px * var(--figure-scale, 1))`
  model.setv({sizing_mode: "stretch_both"}, {sync: false})
  // The server has no use for ranges and sizes, and would answer every change of them.
  for (const part of model.references()) part.setv({syncable: false}, {sync: false})
  const view = await Bokeh.require("core/build_views").build_view(model, {parent: null})
  rememberStyles(view, host)
  paintEveryFrame(view)
  // Bokeh lets glyphs on the overlay spill over the axes.
  for (const part of view.renderer_views.values()) {
    if (part.model.type == "GlyphRenderer") Object.defineProperty(part, "needs_clip", {value: true})
  }
  view.build(host)
  host.ondblclick = () => view.reset()
  return view
}

// At every paint Bokeh rewrites each renderer's stylesheet and reads its styles back for each label.
// Both are skipped here while nothing changes, which takes a third off a repaint.
function rememberStyles(view, host) {
  const known = new Map()
  for (const part of [view, ...view.views.all_views()]) {
    if (part.position?.replace) {
      const replace = part.position.replace.bind(part.position)
      let written
      part.position.replace = (css) => css === written || replace(written = css)
    }
    for (const visual of part.visuals ?? []) {
      visual._get_css_value = (name) => {
        const variable = visual.css_prefix + name
        if (!host.isConnected) return ""
        if (!known.has(variable)) known.set(variable, getComputedStyle(host).getPropertyValue(variable))
        return known.get(variable)
      }
    }
  }
  view.restyle = () => {
    known.clear()
    view.request_repaint()
  }
}

// Bokeh's own throttle skips every other frame of a drag.
function paintEveryFrame(view) {
  let due = null
  view.throttled_paint = () => due ??= new Promise(requestAnimationFrame).then(() => {
    due = null
    if (!view.is_destroyed) view.repaint()
  })
  view.throttled_paint.stop = () => {}
}

// Calls back with a click's place in the data, unless the click ends a drag or starts a double one.
function onTap(view, host, callback) {
  let down, timer
  host.onpointerdown = (event) => (down = event)
  host.onclick = (event) => {
    clearTimeout(timer)
    if (event.detail > 1 || Math.hypot(event.x - down.x, event.y - down.y) > 4) return
    const box = view.canvas_view.el.getBoundingClientRect()
    const x = event.x - box.left, y = event.y - box.top
    if (!view.frame.bbox.contains(x, y)) return
    timer = setTimeout(callback, 200, view.frame.x_scale.invert(x), view.frame.y_scale.invert(y))
  }
  host.style.cursor = "pointer"
}

// Twice the page's resolution, whatever the screen's.
function sharpPicture(view) {
  const real = Object.getOwnPropertyDescriptor(window, "devicePixelRatio")
  Object.defineProperty(window, "devicePixelRatio", {value: 2, configurable: true})
  try {
    return view.export("png").canvas.toDataURL()
  } finally {
    Object.defineProperty(window, "devicePixelRatio", real)
  }
}

// The browser draws a copy of the card, caption and all, with pictures in place of its figures.
async function cardImage(card, views, theme, css) {
  const copy = card.cloneNode(true)
  copy.querySelectorAll(".figures > div").forEach((host, i) => {
    const src = sharpPicture(views[i])
    host.replaceChildren(element("img", {src, style: "display:block;width:100%"}))
  })
  copy.querySelectorAll("header button, .own").forEach((part) => part.remove())
  const width = card.offsetWidth + Math.max(0, ...[...card.children].map((c) => c.scrollWidth - c.clientWidth))
  copy.style.cssText = `position:static;width:${width}px;box-shadow:none`
  const sheet = element("div", {}, element("style", {}, css), copy)
  sheet.dataset.theme = theme
  sheet.style.cssText = "position:fixed;top:0;visibility:hidden"
  card.getRootNode().append(sheet)
  await Promise.all([...copy.querySelectorAll("img")].map((picture) => picture.decode()))
  const height = Math.ceil(copy.getBoundingClientRect().height)
  sheet.remove()
  sheet.style.cssText = `height:${height}px`
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">`
    + `<foreignObject width="100%" height="100%">${new XMLSerializer().serializeToString(sheet)}`
    + "</foreignObject></svg>"
  const legal = svg.replace(/[\0-\b\v\f\x0e-\x1f]/g, " ").toWellFormed()
  const image = element("img", {src: `data:image/svg+xml,${encodeURIComponent(legal)}`})
  await image.decode()
  const canvas = element("canvas", {width: 2 * width, height: 2 * height})
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  return new Promise((resolve) => canvas.toBlob(resolve))
}
