// The scripts of this folder are joined into one module by board.py.

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties)
  made.append(...children)
  return made
}

// Writes a property only when the server's value has changed, so that the browser does no work.
function assign(target, property, value) {
  if (target[`last_${property}`] !== value) target[property] = target[`last_${property}`] = value
}

// Moving an element takes its focus, so leave alone those that are in place.
function arrange(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove()
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null)
  })
}

function save(name, blob) {
  const href = URL.createObjectURL(blob)
  element("a", {href, download: name}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60000)
}
