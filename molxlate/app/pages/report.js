// The rows are one gzipped object of columns. Only the rows of the present page become elements.
const byId = (id) => document.getElementById(id);
const packed = atob(byId("data").textContent);
const bytes = new Uint8Array(packed.length);
for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const columns = await new Response(stream).json();

const size = Number(byId("cards").dataset.size);
const everyRow = [...columns.row.keys()];
const rowAt = (at) => Object.fromEntries(Object.entries(columns).map(([name, all]) => [name, all[at]]));
const searched = ["image_id", "path", "inchi", "smiles", "error", "warning", "label"];
const shown = new Map(); // the cards, by their rows' numbers
let texts, chosen, group = everyRow;

function groupBy(ats, keyOf) {
  const groups = new Map();
  for (const at of ats) {
    const key = keyOf(at);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(at);
  }
  return groups;
}

const isOfDocuments = columns.place.every(Boolean);
const pageOf = (at) => `${columns.place[at].page} ${columns.path[at]}`;
const rowsByPage = groupBy(isOfDocuments ? everyRow : [], pageOf);
const pagePictures = new Map(
  [...document.querySelectorAll("template")].map(({ dataset, content }) => [
    `${dataset.page} ${JSON.parse(dataset.path)}`,
    content,
  ]),
);

function pagesOf(ats) {
  return [...groupBy(ats, pageOf)].map(([key, own]) => {
    const cards = new Map(own.map((at) => [columns.row[at], shown.get(columns.row[at])]));
    const picture = pagePictures.get(key)?.cloneNode(true);
    return documentPage(picture, rowsByPage.get(key).map(rowAt), cards, goTo);
  });
}

// Its card may be among other rows than those shown, or left out by the filters.
function goTo({ row }) {
  const at = columns.row.indexOf(row);
  if (!chosen.includes(at)) {
    byId("search").value = "";
    clearFilters();
  }
  if (!shown.has(row)) show(Math.floor(chosen.indexOf(at) / size) + 1);
  shown.get(row).tabIndex = -1;
  shown.get(row).focus({ preventScroll: true });
  shown.get(row).scrollIntoView({ block: "nearest" });
}

function show(wanted) {
  const pages = Math.max(1, Math.ceil(chosen.length / size));
  const page = Math.min(Math.max(1, Math.floor(wanted) || 1), pages);
  const rows = chosen.slice((page - 1) * size, page * size);
  const first = (page - 1) * size + 1;
  shown.clear();
  for (const at of rows) shown.set(columns.row[at], card(rowAt(at)));
  byId("cards").replaceChildren(...(isOfDocuments ? pagesOf(rows) : shown.values()));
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
  const textOf = (at) => [columns.place[at]?.label, ...searched.map((name) => columns[name][at])].join("\n");
  if (sought) texts ??= everyRow.map((at) => fold(textOf(at)));
  const needsPictures = byId("pictured").checked;
  chosen = group.filter(
    (at) => (!needsPictures || columns.pictures[at]) && (!sought || texts[at].includes(sought)),
  );
  show(1);
}

function clearFilters() {
  byId("pictured").checked = false;
  byId("groups").firstChild.click();
}

const kinds = groupBy(everyRow, (at) => columns.group[at]);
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

// A search is of all the rows. A filter that is chosen afterwards narrows it.
byId("search").oninput = clearFilters;
byId("pictured").onchange = filter;
byId("page").onchange = () => show(byId("page").valueAsNumber);
byId("previous").onclick = () => show(byId("page").valueAsNumber - 1);
byId("next").onclick = () => show(byId("page").valueAsNumber + 1);
byId("cards").onclick = (event) => event.target.closest("svg, img")?.parentNode.classList.toggle("large");
// After --skip, the rows with pictures are not the first ones.
byId("pictured").checked = !isOfDocuments && !columns.pictures[0] && columns.pictures.some(Boolean);
filter();
