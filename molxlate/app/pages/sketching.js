// Correcting a molecule by the marks on its drawing. They are in the order of its atoms and bonds.
import { byId } from "./messages.js";

const HINT = "Click an atom or a bond on the drawing to change it.";
const JOINING = "Click the other atom, or an empty place for a new carbon.";

function showTools(id, hint = "") {
  for (const tools of ["atom-tools", "bond-tools"]) byId(tools).hidden = tools !== id;
  byId("hint").textContent = hint;
}

function written({ text, symbol, charge }) {
  const size = Math.abs(charge) > 1 ? Math.abs(charge) : "";
  const isInText = /[⁺⁻]/.test(text);
  return (text || symbol) + (charge && !isInText ? (charge > 0 ? "+" : "-") + size : "");
}

// `correct` takes a `Change`, as in `workbench/corrections.py`.
export function makeEditable(overlay, reading, correct) {
  const [atoms, bonds] = ["circle", "path"].map((tag) => [...(overlay?.querySelectorAll(tag) ?? [])]);
  showTools(null, atoms.length ? HINT : "");
  if (!atoms.length) return;
  let index;

  function choose(mark) {
    overlay.querySelector(".chosen")?.classList.remove("chosen");
    if (mark === overlay) return showTools(null, HINT);
    mark.classList.add("chosen");
    const isAtom = atoms.includes(mark);
    index = (isAtom ? atoms : bonds).indexOf(mark);
    showTools(isAtom ? "atom-tools" : "bond-tools");
    if (!isAtom) return byId("bond-tools").elements[0].focus({ preventScroll: true });
    byId("atom").value = written(reading.atoms[index]);
    byId("atom").select();
  }

  function hit(event) {
    const mark = event.target.closest("circle, path") ?? overlay;
    if (!overlay.classList.contains("joining")) return choose(mark);
    overlay.classList.remove("joining");
    showTools(null, HINT);
    if (atoms.includes(mark)) return correct({ action: "join", index, other: atoms.indexOf(mark) });
    if (event.type !== "click") return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(overlay.getScreenCTM().inverse());
    correct({ action: "grow", index, point: [x, y] });
  }

  overlay.role = "group";
  for (const mark of [...atoms, ...bonds]) mark.tabIndex = 0;
  overlay.onclick = hit;
  overlay.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    hit(event);
  };
  for (const action of ["atom", "bond"]) {
    byId(`${action}-tools`).onsubmit = (event) => {
      event.preventDefault();
      document.activeElement.blur();
      correct({ action, index, text: event.submitter.value || byId("atom").value });
    };
    byId(`delete-${action}`).onclick = () => correct({ action: `delete ${action}`, index });
  }
  byId("join").onclick = () => {
    overlay.classList.add("joining");
    showTools(null, JOINING);
  };
}
