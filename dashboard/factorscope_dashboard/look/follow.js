// Shows the frame that a slider points at (plots/frames.py). It is a CustomJS of one card.
// `sliders` holds, for each: its name, keys, blend, log, [source, column, numbers] and [name, texts].
// `numbers` is all the frames end to end, or a list of whole columns, which need not be alike.
const follower = cb_obj
const slider = cb_data.slider ?? follower.lastSlider  // with none, the server has redrawn the card
const frames = sliders.find(([name]) => name == slider?.tags[0])
if (!frames) return
follower.lastSlider = slider

const [, keys, blend, log, columns, captions] = frames
const scale = log ? Math.log : (value) => value
const value = slider.format.args.stops[slider.value]
const after = keys.findIndex((key, i) => key >= value || i == keys.length - 1)
const before = Math.max(0, after - 1)
const gap = scale(keys[after]) - scale(keys[before]) || 1
const part = Math.min(1, Math.max(0, (scale(value) - scale(keys[before])) / gap))
const weight = blend ? part : Math.round(part)

const moved = new Map()
for (const [source, column, numbers] of columns) {
  if (Array.isArray(numbers)) {
    const whole = numbers[weight ? after : before]  // null if this frame does not show the source
    if (whole) moved.set(source, {...moved.get(source), [column]: whole})
    continue
  }
  const rows = numbers.length / keys.length, old = source.data[column]
  const frame = new Float64Array(rows)
  for (let i = 0; i < rows; i++) {
    const first = numbers[before * rows + i], second = numbers[after * rows + i]
    frame[i] = weight == 0 ? first : weight == 1 ? second : (1 - weight) * first + weight * second
  }
  if (frame.some((x, i) => x != old[i])) moved.set(source, {...moved.get(source), [column]: frame})
}
for (const [source, frame] of moved) source.data = {...source.data, ...frame}

if (!captions.length) return
// A static file gives the card's element; on a page it is a pane that has this script as a tag.
if (!cb_data.content && !follower.text?.el.isConnected) follower.text = cb_context.index.query_one((view) => view.model.tags?.includes(follower))
for (const slot of (cb_data.content ?? follower.text?.el.shadowRoot)?.querySelectorAll("[data-live]") ?? []) {
  const html = captions.find(([name]) => name == slot.dataset.live)?.[1][part < 0.5 ? before : after]
  if (html !== undefined && html != slot.shown) slot.innerHTML = slot.shown = html
}
