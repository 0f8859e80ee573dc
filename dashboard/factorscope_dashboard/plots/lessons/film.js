// Shows the frame of a film (film.py) that a scrub slider points at. `control` and `blend` are given.
const {key: keys, ...captions} = sources.film.data, at = settings[control]
if (at === undefined) return // shown without its slider, as in a notebook's Figures
const after = Math.max(0, keys.findIndex((key, i) => key >= at || i == keys.length - 1))
const before = Math.max(0, after - 1)
const part = Math.min(1, Math.max(0, (at - keys[before]) / (keys[after] - keys[before] || 1)))
const weight = blend ? part : Math.round(part)
for (const [name, reel] of Object.entries(sources)) {
  if (!name.startsWith("film_")) continue
  const source = sources[name.slice(5)], data = {...source.data}
  for (const [column, frames] of Object.entries(reel.data)) {
    const size = frames.length / keys.length, frame = (data[column] = new Float64Array(size))
    for (let i = 0; i < size; i++) {
      frame[i] = (1 - weight) * frames[before * size + i] + weight * frames[after * size + i]
    }
  }
  const moved = (column) => data[column].some((value, i) => value != source.data[column][i])
  if (Object.keys(reel.data).some(moved)) source.data = data
}
for (const slot of card.querySelectorAll("[data-live]")) {
  const text = captions[slot.dataset.live][part < 0.5 ? before : after]
  if (slot.textContent != text) slot.textContent = text
}
