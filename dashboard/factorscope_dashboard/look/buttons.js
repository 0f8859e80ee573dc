// The buttons inside a card's HTML (plots/markup.py), and Play.

function handleButtons(page) {
  let stopPlaying = () => {}

  page.root.addEventListener("click", (event) => {
    const path = event.composedPath(), button = path.find((el) => el.localName == "button")
    if (!button) return
    const host = path.find((el) => el.classList?.contains("card"))
    const card = [...host?.classList ?? []].find((name) => name.startsWith("card-"))?.slice(5)
    const {set, pick, close, copy, play} = button.dataset
    const pausing = "playing" in button.dataset
    if (set || play) stopPlaying()
    if (set) page.request("set", {settings: JSON.parse(set)})
    if (set && button.closest(".tries")) plotsOf(page).forEach((plot) => plot.reset.emit())
    if (pick !== undefined) page.request("pick", {card, value: pick})
    if (close !== undefined) page.request("close", {card})
    if (copy !== undefined) copyCode(button)
    if (play && !pausing) stopPlaying = playSlider(page, button)
    // A FileDownload listens to the link inside its button, which Enter and Space do not press.
    if (path[0] == button) button.querySelector("a")?.click()
  })
}

// The clipboard's own API is withheld from a shared server's plain-HTTP pages.
function copyCode(button) {
  const text = element("textarea", {value: button.getRootNode().querySelector("pre").textContent})
  button.after(text)
  text.select()
  button.textContent = document.execCommand("copy") ? "Copied" : "Select the code to copy it"
  text.remove()
  button.focus()
}

// Moves a slider to its end, unless something else moves it first. Gives the function that stops it.
function playSlider(page, button) {
  const slider = [...page.document.all_models].find((model) => model.tags[0] == button.dataset.play)
  const first = slider.value == slider.end ? 0 : slider.value, began = performance.now()
  const seconds = Math.max(button.dataset.seconds, button.dataset.dwell * slider.end)
  let last = slider.value, next
  const stop = () => {
    cancelAnimationFrame(next)
    button.textContent = "Play"
    delete button.dataset.playing
  }
  const step = () => {
    if (slider.value != last || !button.isConnected) return stop()
    const share = (performance.now() - began) / 1000 / seconds
    slider.value = last = Math.min(slider.end, Math.round(first + share * slider.end))
    if (last == slider.end) return stop()
    next = requestAnimationFrame(step)
  }
  button.textContent = "Pause"
  button.dataset.playing = ""
  step()
  return stop
}
