// Rows as cards, and a document's page with a box for each of its rows. A row is an object with the
// fields of `rows.py:Prediction`, and its `row` number, `group`, true `label` and `pictures`.
export const count = (number) => number.toLocaleString("en");

// Strings are appended as text, never as markup.
export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children.filter(Boolean));
  return element;
}

// An InChI, with the layers that another lacks picked out.
function compared(inchi, other) {
  const shared = other.split("/");
  return inchi.split(/(\/)/).map((part) => (part === "/" || shared.includes(part) ? part : make("mark", "", part)));
}

export function copyable(name, text, other) {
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

export function card(row) {
  const { place } = row;
  const badge = make("span", "group", row.group);
  badge.dataset.group = row.group;
  const title = place ? place.label || (place.structure ? "No label" : "Not read") : row.image_id;
  const where = place
    ? [place.structure && `structure ${place.structure}`, place.template && `made from structure ${place.template}`]
    : [row.path, row.frame > 1 && `frame ${row.frame}`];
  const pictures = make("div", "");
  pictures.innerHTML = row.pictures; // made and escaped by molxlate
  const hasGuess = row.group !== "failed" && row.confidence !== null;
  return make(
    "article", "card",
    make(
      "header", "", make("h3", "", title), row.group !== "read" && badge,
      make("span", "", [...where, `row ${count(row.row)}`].filter(Boolean).join(" · ")),
      make("b", "confidence", hasGuess && `confidence ${row.confidence.toFixed(3)}`),
    ),
    row.error && make("p", "error", row.error),
    row.warning && make("p", "warning", row.warning),
    pictures,
    copyable("InChI", row.inchi, row.label),
    copyable("Label", row.label, row.inchi),
    copyable("SMILES", row.smiles),
  );
}

export function box({ place, group }) {
  const [x0, y0, x1, y1] = place.box.map((corner) => 100 * Math.min(Math.max(corner, 0), 1));
  const button = make("button", "box", make("span", "", place.label || `#${place.structure}`));
  Object.assign(button.style, { left: `${x0}%`, top: `${y0}%`, width: `${x1 - x0}%`, height: `${y1 - y0}%` });
  button.dataset.group = group;
  button.title = button.ariaLabel = `Structure ${place.structure}${place.label && `: ${place.label}`}`;
  return button;
}

// `picture` is from the macro `page_picture`, and `rows` are all the page's. `cards` maps the numbers
// of those that are shown to their cards. A box and its card light up together.
function documentPage(picture, rows, cards, choose) {
  const [{ path, place }] = rows;
  const heading = make("h2", "", path, place.page && `, page ${place.page}`);
  const section = make("section", "page", heading, picture, make("div", "", ...cards.values()));
  const preview = section.querySelector(".preview");
  for (const row of rows.filter((row) => preview && row.place.box)) {
    const pair = [box(row), cards.get(row.row)].filter(Boolean);
    for (const element of pair) {
      element.onpointerenter = () => light(section, pair);
      element.addEventListener("focusin", () => light(section, pair));
    }
    pair[0].classList.toggle("left-out", pair.length === 1);
    pair[0].onclick = () => choose(row);
    preview.append(pair[0]);
  }
  return section;
}

function light(section, elements) {
  for (const element of section.querySelectorAll(".current")) element.classList.remove("current");
  for (const element of elements) element.classList.add("current");
}

