// In a file with no server, a section's controls run its cards' followers (follow.js).
// A lesson has a state for each mix of its settings' stops, and a card has a version in each state.

const all = (selector, parent = document) => [...parent.querySelectorAll(selector)]
const controls = all("[data-stops]"), query = new URLSearchParams(location.search)
const named = (name) => controls.find((control) => control.name == name)
for (const control of controls) control.stops = JSON.parse(control.dataset.stops)

async function follow(card, id, name, stops, value) {
  const follower = Bokeh.documents[0]?.get_model_by_id(id)
  const slider = {tags: [name], value, format: {args: {stops}}}  // as Panel's
  await follower?.execute(follower, {slider, content: card})
}

async function showCard(card, state, own) {
  const [chooser, versionIn, versions] = JSON.parse(card.dataset.frames)
  const version = versionIn[state], [follower, drawing] = versions[version]
  if (card.version !== version) {
    card.version = version
    all(".figures", card).forEach((figures, n) => (figures.hidden = n != drawing))
    await follow(card, chooser, "version", [version], 0)
  }
  for (const control of own) {
    if (card.version === version) await follow(card, follower, control.name, control.stops, control.value)
  }
}

function show(article) {
  const own = all("[data-stops]", article), settings = article.dataset.settings?.split(" ") ?? []
  const state = settings.map(named).reduce((n, control) => n * control.stops.length + +control.value, 0)
  for (const slider of all("[data-texts]", article)) {
    slider.nextElementSibling.textContent = slider.ariaValueText = JSON.parse(slider.dataset.texts)[slider.value]
  }
  for (const row of all("[data-shown]", article)) row.hidden = !JSON.parse(row.dataset.shown)[state]
  const values = Object.fromEntries(own.map((control) => [control.name, control.stops[control.value]]))
  for (const button of all(".tries button", article)) {
    const wanted = Object.entries(JSON.parse(button.dataset.set))
    button.ariaPressed = wanted.every(([name, value]) => (values[name] ?? value) == value)
  }
  for (const card of all("[data-frames]", article)) {
    const link = card.querySelector("a[href*='?embed']")
    if (link) link.search = new URLSearchParams({embed: card.dataset.card, ...values})
    if (!card.hidden) showCard(card, state, own)
  }
}

// Each control goes to its nearest stop. A setting that has no control keeps its default.
function set(settings) {
  for (const [name, value] of Object.entries(settings)) {
    const gaps = named(name)?.stops.map((stop) => stop == value ? 0 : Math.abs(stop - value)) ?? []
    const nearest = gaps.indexOf(Math.min(...gaps.filter(isFinite)))
    if (nearest >= 0) named(name).value = nearest
  }
  all("article").forEach(show)
}

// `?embed` leaves one card, with the controls that move it.
function embed(article) {
  const cards = all(".card", article), called = (name) => cards.find((card) => card.dataset.card == name)
  const kept = called(query.get("embed")) ?? called(article.dataset.embed)
  document.body.classList.add("embed")
  for (const card of cards) card.hidden = card != kept
  for (const control of controls) {
    control.closest(".slider").hidden = !kept.dataset.sliders.split(" ").includes(control.name)
  }
}

// What keyboard.js and buttons.js need of a page, and of its sliders.
const plotsOf = () => [...Bokeh.documents[0]?.all_models ?? []].filter((model) => model.type == "Figure")
const sliders = controls.map((control) => ({
  tags: [control.name],
  end: control.stops.length - 1,
  get value() { return +control.value },
  set value(stop) { if (stop != control.value) set({[control.name]: control.stops[stop]}) },
}))
const page = {root: document.body, document: {all_models: sliders}, request: (_, {settings}) => set(settings)}
handleKeyboard(page, document.createElement("div"))
handleButtons(page)

for (const control of controls) control.oninput = () => show(control.closest("article"))
for (const button of all("[data-step]")) {
  const slider = sliders.find(({tags}) => tags[0] == button.dataset.step)
  button.onclick = () => (slider.value = (slider.value + 1) % (slider.end + 1))
}
if (query.has("embed")) all("article[data-embed]").forEach(embed)
const starting = setInterval(() => {
  if (!Bokeh.documents[0]) return
  clearInterval(starting)
  for (const card of all("[data-frames]")) delete card.version
  set(Object.fromEntries(query))
}, 10)
