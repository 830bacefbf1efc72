// The form. Typing changes a field; a button asks the server for a form of another shape.

import { forget, refresh } from "./answer.js";
import { all, byId, on } from "./dom.js";
import { notify } from "./problems.js";
import { ask } from "./server.js";
import { canUndo, checkpoint, save, state, undo } from "./state.js";

const REPLACES_ALL = /^(new|open|example|uploaded|changed (mode|source))\b/;

const form = byId("form");
let queue = Promise.resolve();

const valueOf = (control) =>
  control.type === "checkbox" ? (control.checked ? "yes" : "") : control.value;

function edit(control) {
  state.fields[control.name] = valueOf(control);
  for (const echo of all(`[data-echo="${CSS.escape(control.name)}"]`, form)) {
    echo.textContent = control.value;
    if (echo.selected) state.fields[echo.parentNode.name] = echo.parentNode.value;
  }
  save();
}

function draw(html, focus, keepsFolds) {
  const active = document.activeElement;
  const open = keepsFolds ? all("details[open]", form).map((details) => details.id) : [];
  const wasInside = form.contains(active);
  form.innerHTML = html;
  for (const id of open) byId(id)?.setAttribute("open", "");
  if (byId("undo")) byId("undo").hidden = !canUndo();
  const target = byId(focus ?? "") ?? (wasInside ? byId(active.id) : null);
  if (target) {
    target.focus({ preventScroll: !focus });
    if (focus) target.select?.();
    else if (active.selectionEnd) target.setSelectionRange(active.selectionStart, active.selectionEnd);
  } else if (wasInside) {
    form.querySelector("button, input")?.focus({ preventScroll: true });
  }
}

async function reshape(action, { text = "", fields = {} }) {
  // Whatever is typed while the server is answering must not be lost, so then ask again.
  let before, reply;
  const isUpload = action.startsWith("uploaded");
  do {
    before = JSON.stringify(state.fields);
    reply = await ask("form", { fields: { ...state.fields, ...fields }, action, text });
  } while (!isUpload && before !== JSON.stringify(state.fields));
  if (action && !action.startsWith("changed") && before !== "{}") checkpoint(JSON.parse(before));
  state.fields = reply.fields;
  save();
  notify(null);
  if (REPLACES_ALL.test(action)) forget();
  draw(reply.html, reply.focus, !REPLACES_ALL.test(action));
  refresh();
}

// Resolves to whether it was done. Actions run in the order they were asked for.
export function act(action, extras = {}) {
  byId("main").ariaBusy = "true";
  const refused = (error) => {
    notify(error);
    byId("main").ariaBusy = "false";
    return false;
  };
  return (queue = queue.then(() => reshape(action, extras)).then(() => true, refused));
}

on("input", "#form [name]", (control) => {
  edit(control);
  if ("reshape" in control.dataset) act(`changed ${control.name}`);
  else refresh();
});
on("click", "[data-action]", (button) => {
  button.closest("dialog")?.close();
  act(button.dataset.action);
});
on("click", "[data-undo]", () => {
  state.fields = undo() ?? state.fields;
  forget();
  act("");
});
on("submit", "#form", (_, event) => event.preventDefault());
