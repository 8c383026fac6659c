// The list of rows. Only those about the current one become elements, however many there are.
import { count, make } from "./cards.js";
import { act, byId } from "./messages.js";
import { allRows, changed, entryAt, groupOf, isCurrent, select, table } from "./table.js";

const SHOWN = 50;
const FILTERS = {
  unchecked: ({ verdict }) => !verdict,
  all: () => true,
  accepted: ({ verdict }) => verdict === "accepted",
  rejected: ({ verdict }) => verdict === "rejected",
};
const skipped = new WeakSet(); // entries, whose turn comes again when the others are done
let shown = [];
let shownCurrent;

// The current row stays in its place until it is left, even if it no longer belongs.
function listed() {
  const sought = byId("search").value.trim().toLowerCase();
  const filter = byId("filter").value;
  const holds = ({ file, entry: { label, reading } }) =>
    [file.name, label, reading.smiles, reading.inchi].some((text) => text.toLowerCase().includes(sought));
  const rows = allRows().filter((row) => isCurrent(row) || (sought ? holds(row) : FILTERS[filter](row.entry)));
  return filter === "unchecked" ? rows.sort((a, b) => a.entry.reading.confidence - b.entry.reading.confidence) : rows;
}

// Past either end it starts again from the other.
export function step(by) {
  const rows = listed();
  if (!rows.length) return;
  const at = rows.findIndex(isCurrent);
  if (at >= 0) skipped.add(rows[at].entry);
  select(rows.at((at + by) % rows.length));
}

// After a verdict. A page that has just been read may have put a row before the current one.
export function advance() {
  const isQueue = byId("filter").value === "unchecked";
  const next = isQueue && listed().find(({ entry }) => !entry.verdict && !skipped.has(entry));
  if (next) select(next);
  else step(1);
}

function item(row) {
  const { file, page, entry } = row;
  const button = make(
    "button", "",
    make("b", "", [entry.label, file.pageCount > 1 && `p. ${page.number}`, file.name].filter(Boolean).join(" · ")),
    make("span", "", entry.reading.confidence.toFixed(2)),
    make("code", "", entry.reading.smiles || entry.reading.error),
  );
  button.dataset.group = groupOf(entry);
  button.ariaCurrent = isCurrent(row);
  button.onclick = () => act(() => select(row));
  return make("li", "", button);
}

export function showQueue() {
  const rows = listed();
  if (!entryAt(table.current) && rows.length) {
    // A row that was removed gives way to another on its page, which stays in view.
    const near = rows.find(({ page }) => page === table.current?.page);
    if (near || !table.current) select(near ?? rows[0]);
  }
  const first = Math.floor(Math.max(rows.findIndex(isCurrent), 0) / SHOWN) * SHOWN;
  const part = rows.slice(first, first + SHOWN);
  byId("range").textContent = part.length ? `${count(first + 1)}–${count(first + part.length)} of ${count(rows.length)}` : "None";
  Object.assign(byId("earlier"), { disabled: !first, onclick: () => act(() => select(rows[first - SHOWN])) });
  Object.assign(byId("later"), { disabled: !rows[first + SHOWN], onclick: () => act(() => select(rows[first + SHOWN])) });

  const entries = part.map(({ entry }) => entry);
  const hasMoved = shownCurrent !== table.current;
  if (!hasMoved && entries.length === shown.length && entries.every((entry, at) => entry === shown[at])) return;
  [shown, shownCurrent] = [entries, table.current];
  const list = byId("list");
  list.replaceChildren(...part.map(item));
  const current = list.querySelector("[aria-current=true]");
  if (!hasMoved || !current) return;
  const [top, bottom] = [current.offsetTop, current.offsetTop + current.offsetHeight];
  list.scrollTop = Math.min(Math.max(list.scrollTop, bottom - list.clientHeight), top); // not the window
}

byId("search").oninput = byId("filter").onchange = () => {
  table.current = null;
  changed();
};
// Or it would take the keys that are meant for the rows.
byId("filter").addEventListener("change", ({ target }) => target.blur());
