// The place to drop files (pages/upload_box.py). They go end to end, a chunk at a time.

const CHUNK_BYTES = 2 ** 21
const INVITATION = "Drop files here, or click to choose"

// Bokeh would turn bytes into base64 too, in a far slower loop.
const asBase64 = (blob) => new Promise((resolve, reject) => {
  const reader = new FileReader()
  reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1))
  reader.onerror = reject
  reader.readAsDataURL(blob)
})

export function render({model, el}) {
  el.innerHTML = `<label for="files"></label>
    <div class="drop">
      <span>${INVITATION}</span><progress hidden aria-label="Upload"></progress>
      <input id="files" type="file" multiple title="">
    </div>
    <button hidden>Stop uploading</button><p role="alert"></p>`
  const [label, words, progress, input, stop, alert] = el.querySelectorAll("label, span, progress, input, button, p")
  label.textContent = model.label
  model.on("focused", () => input.focus())

  let answer, stopped
  model.on("reply", () => answer?.(model.reply))
  stop.onclick = () => (stopped = true)
  const wantsMore = (message) => new Promise((resolve) => {
    const id = `${Math.random()}`
    answer = (reply) => {
      if (reply.id != id) return
      alert.textContent = reply.error
      resolve(reply.more)
    }
    model.send_msg({id, ...message})
  })

  async function upload(files) {
    const all = new Blob(files)
    let message = {files: files.map((file) => [file.name, file.size])}
    for (let start = 0; await wantsMore(message); start += CHUNK_BYTES) {
      progress.value = start / all.size
      words.textContent = `Uploading: ${Math.round(100 * progress.value)}%`
      // A message with neither files nor a chunk gives the upload up.
      message = stopped ? {} : {chunk: await asBase64(all.slice(start, start + CHUNK_BYTES))}
    }
  }

  input.onclick = input.ondrop = (event) => progress.hidden || event.preventDefault()
  input.onchange = async () => {
    if (!input.files.length || !progress.hidden) return
    progress.hidden = stop.hidden = stopped = false
    progress.value = 0
    try {
      await upload([...input.files])
    } catch {
      await wantsMore({})
      alert.textContent = "That could not be read. To upload a folder, zip it first."
    }
    if (stopped) input.focus()
    progress.hidden = stop.hidden = true
    words.textContent = INVITATION
    input.value = ""
  }
}
