// Sends files a chunk at a time, each when the server has taken the last.

const CHUNK_BYTES = 2 ** 20

function asBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1))
    reader.onerror = reject
    reader.readAsDataURL(blob)
  })
}

function makeDropper(control, page) {
  const invitation = "Drop files here, or click to choose"
  const input = element("input", {type: "file", multiple: true})
  const words = element("span", {}, invitation)
  const progress = element("progress", {hidden: true, ariaLabel: "Upload"})
  const wantsMore = (action, details) => new Promise((resolve) => {
    page.onMore = resolve
    page.send(action, {control: control.name, ...details})
  })

  async function upload(files) {
    progress.max = files.reduce((sum, file) => sum + file.size, 0)
    progress.value = 0
    if (!await wantsMore("upload", {files: files.map((file) => [file.name, file.size])})) return
    for (const file of files) {
      for (let start = 0; start < file.size; start += CHUNK_BYTES) {
        words.textContent = `Uploading: ${Math.round(100 * progress.position)}%`
        const chunk = file.slice(start, start + CHUNK_BYTES)
        if (!await wantsMore("chunk", {content: await asBase64(chunk)})) return
        progress.value += chunk.size
      }
    }
  }
  input.onchange = async () => {
    if (!input.files.length) return
    progress.hidden = !(input.hidden = true)
    words.textContent = await upload([...input.files]).then(
      () => invitation, () => "That could not be read. To upload a folder, zip it first.")
    progress.hidden = !(input.hidden = false)
    input.value = ""
  }
  return {input, below: [element("div", {className: "drop"}, words, progress, input)]}
}
