// The page: its tabs, and the ways in which files and keys arrive.
import { download } from "./exporting.js";
import { showFiles } from "./file_list.js";
import { act, byId, once, say } from "./messages.js";
import { showPage } from "./page_view.js";
import { showQueue, step } from "./queue.js";
import { readFiles, start } from "./reading.js";
import { chooseCandidate, judge, showRow } from "./row_card.js";
import "./studies.js";
import { files, load, table, undo } from "./table.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
for (const tab of tabs) {
  tab.onclick = () => {
    for (const other of tabs) {
      other.ariaSelected = other === tab;
      byId(other.getAttribute("aria-controls")).hidden = other !== tab;
    }
  };
}

const isTyping = (event) => event.target.closest?.("input:not([type=file]), textarea");
const isCovered = () => byId("workbench").hidden || document.querySelector("dialog[open]");

function take(event, transfer) {
  if (isCovered() || (isTyping(event) && !transfer.files.length)) return;
  event.preventDefault();
  if (transfer.files.length) readFiles([...transfer.files]);
  else say("That was text or a link. Copy the picture itself, or save it first.");
}

document.addEventListener("paste", (event) => take(event, event.clipboardData));
document.addEventListener("drop", (event) => take(event, event.dataTransfer));
document.addEventListener("dragover", (event) => event.preventDefault());
byId("choose").onchange = ({ target }) => {
  readFiles([...target.files]);
  target.value = ""; // so that the same file can be chosen again
};

byId("accept").onclick = once(() => judge("accepted"));
byId("reject").onclick = once(() => judge("rejected"));
byId("next").onclick = () => act(() => step(1));
byId("back").onclick = () => act(() => step(-1));
byId("undo").onclick = () => act(undo);
byId("export").onclick = () => act(download);

const BUTTONS = { a: "accept", r: "reject", j: "next", k: "back", u: "undo" };
const FIELDS = { s: "smiles", l: "label" };
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "escape") return document.activeElement.blur();
  if (isCovered() || isTyping(event) || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" || event.shiftKey) return; // with Shift it means redo
    act(undo);
  } else if (event.repeat && "ar".includes(key)) return; // a held key would judge rows unseen
  else if (key in BUTTONS) byId(BUTTONS[key]).onclick();
  else if (key in FIELDS) byId(FIELDS[key]).select();
  else if (/^[1-9]$/.test(key)) act(() => chooseCandidate(key - 1));
  else return;
  event.preventDefault();
});

table.show = () => {
  byId("panes").hidden = !files.some((file) => file.pages.size);
  for (const show of [showFiles, showQueue, showRow, showPage]) show();
};
act(async () => {
  await load();
  start();
});
