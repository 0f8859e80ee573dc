// In a file with no server, a section's sliders run its cards' followers (follow.js).

if (matchMedia("screen and (prefers-color-scheme: dark)").matches) {
  document.documentElement.dataset.theme = "dark"
}

for (const input of document.querySelectorAll("[data-stops]")) {
  const stops = JSON.parse(input.dataset.stops), texts = JSON.parse(input.dataset.texts)
  input.oninput = () => {
    input.nextElementSibling.textContent = input.ariaValueText = texts[input.value]
    const slider = {tags: [input.name], value: input.value, format: {args: {stops}}}  // as Panel's
    for (const card of input.closest("article").querySelectorAll("[data-follower]")) {
      const follower = Bokeh.documents[0]?.get_model_by_id(card.dataset.follower)
      follower?.execute(follower, {slider, content: card})
    }
  }
}
