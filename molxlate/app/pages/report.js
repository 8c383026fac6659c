// The rows are one gzipped object of columns. Only the rows of the present page become elements.
const byId = (id) => document.getElementById(id);
const packed = atob(byId("data").textContent);
const bytes = new Uint8Array(packed.length);
for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const columns = await new Response(stream).json();

const size = Number(byId("cards").dataset.size);
const everyRow = [...columns.row.keys()];
const searched = ["image_id", "path", "inchi", "smiles", "error", "warning", "label"];
const count = (number) => number.toLocaleString("en");
let texts, chosen, group = everyRow;

// Strings are appended as text, never as markup.
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children.filter(Boolean));
  return element;
}

// An InChI, with the layers that another lacks picked out.
function compared(inchi, other) {
  const shared = other.split("/");
  return inchi.split(/(\/)/).map((part) => (part === "/" || shared.includes(part) ? part : make("mark", "", part)));
}

function copyable(name, text, other) {
  if (!text) return null;
  const code = make("code", "", ...(other ? compared(text, other) : [text]));
  const button = make("button", "", "Copy");
  button.ariaLabel = `Copy the ${name}`;
  button.onclick = () => {
    getSelection().selectAllChildren(code);
    document.execCommand("copy");
  };
  return make("div", "text", make("span", "", name), code, button);
}

function card(at) {
  const row = Object.fromEntries(Object.entries(columns).map(([name, all]) => [name, all[at]]));
  const badge = make("span", "group", row.group);
  badge.dataset.group = row.group;
  const where = [row.path, row.frame > 1 && `frame ${row.frame}`, `row ${count(row.row)}`];
  const pictures = make("div", "");
  pictures.innerHTML = row.pictures; // made and escaped by molxlate
  const hasGuess = row.inchi || row.group === "withheld";
  const confidence = hasGuess && row.confidence !== null && `confidence ${row.confidence.toFixed(3)}`;
  return make(
    "article", "card",
    make(
      "header", "", make("h3", "", row.image_id), row.group !== "read" && badge,
      make("span", "", where.filter(Boolean).join(" · ")), make("b", "confidence", confidence),
    ),
    row.error && make("p", "error", row.error),
    row.warning && make("p", "warning", row.warning),
    pictures,
    copyable("InChI", row.inchi, row.label),
    copyable("Label", row.label, row.inchi),
    copyable("SMILES", row.smiles),
  );
}

function show(wanted) {
  const pages = Math.max(1, Math.ceil(chosen.length / size));
  const page = Math.min(Math.max(1, Math.floor(wanted) || 1), pages);
  const rows = chosen.slice((page - 1) * size, page * size);
  const first = (page - 1) * size + 1;
  byId("cards").replaceChildren(...rows.map(card));
  byId("range").textContent = rows.length
    ? `${count(first)} to ${count(first + rows.length - 1)} of ${count(chosen.length)}`
    : "No row matches";
  Object.assign(byId("page"), { value: page, max: pages });
  byId("previous").disabled = page === 1;
  byId("next").disabled = page === pages;
  if (byId("cards").getBoundingClientRect().top < 0) byId("cards").firstChild?.scrollIntoView();
}

function filter() {
  const fold = (text) => text.normalize().toLowerCase();
  const sought = fold(byId("search").value.trim());
  if (sought) texts ??= everyRow.map((at) => fold(searched.map((name) => columns[name][at]).join("\n")));
  const needsPictures = byId("pictured").checked;
  chosen = group.filter(
    (at) => (!needsPictures || columns.pictures[at]) && (!sought || texts[at].includes(sought)),
  );
  show(1);
}

const kinds = new Map();
for (const at of everyRow) {
  if (!kinds.has(columns.group[at])) kinds.set(columns.group[at], []);
  kinds.get(columns.group[at]).push(at);
}
const bySize = [...kinds].sort((one, other) => other[1].length - one[1].length);
const isWrong = (name) => name.startsWith("wrong");
const groups = [
  ["all", everyRow],
  ...bySize.filter(([name]) => !isWrong(name)),
  ["with a warning", everyRow.filter((at) => columns.warning[at])],
  ["wrong", everyRow.filter((at) => isWrong(columns.group[at]))],
  ...bySize.filter(([name]) => isWrong(name)),
];
for (const [name, rows] of groups.filter(([, rows]) => rows.length)) {
  const button = make("button", "", `${name} `, make("b", "", count(rows.length)));
  button.ariaPressed = rows === group;
  button.onclick = () => {
    for (const other of byId("groups").children) other.ariaPressed = other === button;
    group = rows;
    filter();
  };
  byId("groups").append(button);
}

byId("search").oninput = byId("pictured").onchange = filter;
byId("page").onchange = () => show(byId("page").valueAsNumber);
byId("previous").onclick = () => show(byId("page").valueAsNumber - 1);
byId("next").onclick = () => show(byId("page").valueAsNumber + 1);
byId("cards").onclick = (event) => event.target.closest("svg, img")?.parentNode.classList.toggle("large");
// After --skip, the rows with pictures are not the first ones.
byId("pictured").checked = !columns.pictures[0] && columns.pictures.some(Boolean);
filter();
