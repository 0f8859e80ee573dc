// Native inputs for controls.py's controls. Each builder gives {row, below, input, show}.

function makeSlider(control, page) {
  const {stops} = control
  const scale = (value) => Math.log(value / stops[0]) / Math.log(stops.at(-1) / stops[0])
  const places = stops.map((stop, i) => (control.log ? scale(stop) : i / (stops.length - 1)) || 0)
  const nearest = (list, x) =>
    list.reduce((best, y, i) => (Math.abs(y - x) < Math.abs(list[best] - x) ? i : best), 0)
  const input = element("input", {type: "range", min: 0, max: 1, step: "any"})
  const output = element("output", {ariaLive: "off"})
  let at = 0, playing = 0, held = false

  function show(value) {
    at = nearest(stops, value)
    input.value = places[at]
    const text = control.percent ? `${+(100 * value).toFixed(1)}%`
      : `${Number.isInteger(value) ? value : +value.toPrecision(3)}`
    output.textContent = input.ariaValueText = control.caption || text
  }
  function move(stop) {
    const value = stops[Math.max(0, Math.min(stops.length - 1, stop))]
    show(value)
    if (held && value === page.settings[control.name]) return
    held = true
    page.hold(control, value)
  }
  function release() {
    cancelAnimationFrame(playing)
    playing = 0
    play.textContent = "Play"
    if (held) page.set({[control.name]: page.settings[control.name]})
    held = false
  }
  input.oninput = () => move(nearest(places, +input.value))
  input.onchange = input.onpointerup = input.onblur = input.onkeyup = release
  input.onkeydown = (event) => {
    const all = stops.length, leap = Math.ceil(all / 10)
    const steps = {ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1}
    const step = {...steps, PageUp: leap, PageDown: -leap, End: all, Home: -all}[event.key]
    if (!step) return
    event.preventDefault()
    move(at + step)
  }
  const play = element("button", {className: "play", hidden: !control.play}, "Play")
  play.onclick = () => {
    if (playing) return release()
    const from = at == stops.length - 1 ? 0 : places[at], began = performance.now()
    play.textContent = "Pause"
    const frame = () => {
      const place = from + (performance.now() - began) / 1000 / control.play
      move(nearest(places, place))
      if (place < 1 && input.isConnected) playing = requestAnimationFrame(frame)
      else release()
    }
    frame()
  }
  return {input, show, row: [output], below: [element("div", {className: "row"}, input, play)]}
}

function makeChoice(control, page) {
  const options = control.options.map(([value, label]) => element("option", {value}, label))
  const input = element("select", {}, ...options)
  input.onchange = () => page.set({[control.name]: input.value})
  return {input, below: [input], show: (value) => (input.value = value)}
}

function makeChoices(control, page) {
  const boxes = control.options.map(([value]) => element("input", {type: "checkbox", value}))
  const labels = control.options.map(([, label], i) => element("label", {}, boxes[i], label))
  const input = element("div", {className: "ticks", role: "group", ariaLabel: control.label}, ...labels)
  input.onchange = () =>
    page.set({[control.name]: boxes.filter((box) => box.checked).map((box) => box.value).join()})
  const show = (value) => boxes.forEach((box) => (box.checked = value.split(",").includes(box.value)))
  return {input, show, below: [input]}
}

function makeToggle(control, page) {
  const input = element("input", {type: "checkbox"})
  input.onchange = () => page.set({[control.name]: input.checked})
  return {input, before: [input], show: (value) => (input.checked = value)}
}

// Shows the server's value when it is new or the box is left, never over what is being typed.
function typedInto(input) {
  return (value) => {
    if (input.getRootNode().activeElement !== input || !input.typing) input.value = value
  }
}

function makeNumber(control, page) {
  const [min, max] = control.limits
  const input = element("input", {type: "number", min, max, step: "any"})
  input.oninput = () => (input.typing = true)
  input.onchange = () => {
    input.typing = false
    page.set({[control.name]: input.value})
  }
  return {input, row: [input], show: typedInto(input)}
}

function makeText(control, page) {
  // One character past the limit gets the server's message, and keeps the message small.
  const input = element("textarea", {placeholder: control.placeholder})
  const send = () => {
    clearTimeout(input.typing)
    if (input.typing) page.set({[control.name]: input.value.slice(0, control.max_length + 1)})
    input.typing = 0
  }
  input.oninput = () => {
    clearTimeout(input.typing)
    input.typing = setTimeout(send, 300)
  }
  input.onblur = send
  const show = typedInto(input)
  return {input, below: [input], show: (value) => input.value.length > control.max_length || show(value)}
}

function makeButton(control, page) {
  const input = element("button", {}, control.label)
  input.onclick = () => page.send("press", {control: control.name})
  return {input, before: [input], labelled: true}
}

function makeControl(control, page) {
  const builders = {
    Slider: makeSlider, Choice: makeChoice, Choices: makeChoices, Toggle: makeToggle,
    Number: makeNumber, Text: makeText, Button: makeButton, Dropper: makeDropper,
  }
  const {input, show, labelled, before = [], row = [], below = []} = builders[control.kind](control, page)
  Object.assign(input, {id: control.name, disabled: control.disabled})
  input.setAttribute("aria-describedby", `${control.name}-help`)
  const label = labelled ? [] : [element("label", {htmlFor: control.name}, control.label)]
  const ask = element("button", {className: "ask", ariaLabel: "Help"}, "?")
  ask.setAttribute("aria-describedby", `${control.name}-help`)
  const help = element("div", {className: "help", id: `${control.name}-help`, role: "tooltip"}, control.help)
  const top = element("div", {className: "row"}, ...before, ...label, ask, ...row)
  return {show, el: element("div", {className: `control ${control.kind}`}, top, ...below, help)}
}
