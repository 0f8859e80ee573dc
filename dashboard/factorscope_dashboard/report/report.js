// A section's slider runs its plots' `follow` scripts, as on the dashboard.

if (matchMedia("screen and (prefers-color-scheme: dark)").matches) {
  document.documentElement.dataset.theme = "dark"
}

for (const input of document.querySelectorAll("[data-stops]")) {
  const stops = JSON.parse(input.dataset.stops)
  const followers = [...input.closest("article").querySelectorAll("[data-follow]")].map((card) => {
    const follow = new Function("sources", "settings", "card", card.dataset.follow)
    const ids = Object.entries(JSON.parse(card.dataset.sources))
    return (settings) => {
      const sources = ids.map(([name, id]) => [name, Bokeh.documents[0].get_model_by_id(id)])
      follow(Object.fromEntries(sources), settings, card.querySelector(".content"))
    }
  })
  input.autocomplete = "off"
  input.oninput = () => {
    const value = stops[input.value]
    input.nextElementSibling.textContent = input.ariaValueText = +value.toPrecision(3)
    followers.forEach((follow) => follow({[input.name]: value}))
  }
}
