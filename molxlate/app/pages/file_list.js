// How far each file has come, what went wrong in it, and the sum of it all.
import { count, make } from "./cards.js";
import { act, byId } from "./messages.js";
import { goOn, isReading, isUnfinished, stop } from "./reading.js";
import { allRows, changed, files, pagesOf, removeFiles, select, table } from "./table.js";

const MOST_ERRORS = 3; // that are shown of one file. An export has them all.
const items = new Map(); // kept from one showing to the next, or a click on one could be lost
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function remove(removed) {
  for (const file of removed) stop(file);
  removeFiles(removed);
}

function view(file) {
  const page = pagesOf(file).find(({ structures }) => structures.length);
  if (page) return select({ page, number: page.structures[0].number });
  if (file.pageCount) table.viewed = { file, number: 1 };
  changed();
}

function newItem(file) {
  const parts = {
    name: make("button", "name", file.name),
    progress: make("progress", ""),
    facts: make("span", ""),
    toggle: make("button", ""),
    remove: make("button", "", "Remove"),
    errors: make("p", "error"),
  };
  parts.name.onclick = () => act(() => view(file));
  parts.toggle.onclick = () => (isReading(file) ? stop(file) : goOn(file));
  parts.remove.onclick = () => act(() => files.includes(file) && remove([file]));
  const item = make("li", "", ...Object.values(parts));
  byId("files").prepend(item);
  return { item, ...parts };
}

function showFile(file) {
  if (!items.has(file)) items.set(file, newItem(file));
  const { progress, facts, toggle, errors } = items.get(file);
  const pages = pagesOf(file);
  const failures = pages.filter(({ error }) => error).map(({ number, error }) => `page ${number}: ${error}`);
  const more = failures.length - MOST_ERRORS;
  const found = counted(pages.reduce((sum, { structures }) => sum + structures.length, 0), "structure");
  const read = `${isUnfinished(file) ? `${count(pages.length)} of ` : ""}${counted(file.pageCount, "page")}`;
  Object.assign(progress, { hidden: !isReading(file), max: file.pageCount || 1, value: pages.length });
  facts.textContent = file.pageCount ? `${read}, ${found}` : isReading(file) ? "waiting" : "not read";
  toggle.hidden = !file.blob || !(isUnfinished(file) || failures.length);
  toggle.textContent = isReading(file) ? "Cancel" : file.error || !isUnfinished(file) ? "Try again" : "Go on";
  const lines = [file.error, ...failures.slice(0, MOST_ERRORS), more > 0 && `and ${counted(more, "more page")}`];
  errors.textContent = lines.filter(Boolean).join("\n");
  errors.hidden = !errors.textContent;
}

export function showFiles() {
  for (const [file, { item }] of items) {
    if (!files.includes(file) && items.delete(file)) item.remove();
  }
  files.forEach(showFile);
  const verdicts = allRows().map(({ entry }) => entry.verdict);
  const having = (verdict) => count(verdicts.filter((own) => own === verdict).length);
  const busy = files.filter(isReading).length;
  const faulty = files.filter((file) => file.error || pagesOf(file).some(({ error }) => error)).length;
  byId("summary").textContent = [
    `${counted(verdicts.length, "structure")} in ${counted(files.length, "file")}:`,
    `${having("")} to check, ${having("accepted")} accepted, ${having("rejected")} rejected.`,
    faulty && `${counted(faulty, "file")} with errors.`,
    busy && `Reading ${counted(busy, "file")}…`,
  ].filter(Boolean).join(" ");
  byId("toolbar").hidden = !files.length && !table.undos.length;
  byId("cancel").hidden = !busy;
  byId("undo").disabled = !table.undos.length;
  byId("clear").disabled = byId("export").disabled = !files.length;
}

byId("cancel").onclick = () => files.forEach((file) => stop(file));
byId("clear").onclick = () => act(() => remove([...files]));
