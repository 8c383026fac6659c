// The forms of `studies.html`.
import { make } from "./cards.js";
import { act, ask, byId } from "./messages.js";

function valueOf(field) {
  if ("lines" in field.dataset) return field.value.split("\n").map((line) => line.trim()).filter(Boolean);
  return field.type === "number" ? field.valueAsNumber : field.value;
}

for (const form of document.querySelectorAll(".study form")) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    const body = Object.fromEntries([...form.querySelectorAll("[name]")].map((field) => [field.name, valueOf(field)]));
    const card = form.querySelector(".card");
    card.replaceChildren();
    try {
      card.innerHTML = await ask(form.action, body); // made and escaped by molxlate
    } catch (error) {
      card.replaceChildren(make("p", "error", error.message));
    }
  };
}

async function loadStory(form) {
  const sample = await ask("tabs/story", { task: form.task.value });
  [form.story.value, form.question.value] = [sample.story, sample.question];
  form.querySelector(".card").replaceChildren();
}

const form = byId("load-story")?.form;
if (form) {
  byId("load-story").onclick = form.task.onchange = () => act(() => loadStory(form));
  byId("load-story").click();
}
