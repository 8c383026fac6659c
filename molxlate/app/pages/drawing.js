// Gradio runs this once, with `element` set to the component.
const [input, status, cards] = ["input", ".status", ".cards"].map((s) => element.querySelector(s));
let latest = 0;

async function read(files) {
  const turn = ++latest;
  const problems = [];
  cards.replaceChildren();
  for (const file of files) {
    status.textContent = `Reading ${file.name}…`;
    try {
      const address = `api/cards?name=${encodeURIComponent(file.name)}`;
      const response = await fetch(address, { method: "POST", body: file });
      const text = await response.text();
      if (turn !== latest) return; // a newer drawing has taken this one's place
      if (response.ok) cards.insertAdjacentHTML("beforeend", text);
      else problems.push(`${file.name}: ${response.status < 500 ? JSON.parse(text).detail : text}`);
    } catch {
      if (turn !== latest) return;
      problems.push(`${file.name} could not be sent: is it a file, and is the app still running?`);
    }
  }
  status.textContent = problems.join("\n");
}

function take(event, transfer) {
  if (!element.checkVisibility()) return; // another tab is open
  event.preventDefault();
  if (transfer.files.length) read([...transfer.files]);
  else status.textContent = "That was text or a link. Copy the picture itself, or save it first.";
}

input.addEventListener("change", () => {
  read([...input.files]);
  input.value = ""; // so that the same file can be chosen again
});
document.addEventListener("paste", (event) => take(event, event.clipboardData));
document.addEventListener("drop", (event) => take(event, event.dataTransfer));
document.addEventListener("dragover", (event) => event.preventDefault());
