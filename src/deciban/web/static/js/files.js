// Files in and out, and a case on its way to a link or to the Case view.

import { byId, on } from "./dom.js";
import { act } from "./form.js";
import { notify } from "./problems.js";
import { post, request } from "./server.js";
import { handOver, state } from "./state.js";

// A case is saved as it stands, mistakes and all. Reports and figures are of the answer on show.
function fetchFile(action) {
  const fields = action.startsWith(".") ? state.good : state.fields;
  return request("file", { fields, action, figure: byId("figure").dataset.kind ?? "" });
}

const caseText = async () => (await fetchFile("case")).text();

async function download(action) {
  const response = await fetchFile(action);
  if (response.status === 202) return;
  const name = response.headers.get("Content-Disposition").split("''")[1];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
  URL.revokeObjectURL(href);
}

async function upload(field, file) {
  byId("main").ariaBusy = "true";
  document.body.classList.add("uploading");
  try {
    const response = await post(`/upload?${new URLSearchParams({ name: file.name })}`, file);
    await act(`uploaded ${field}`, { fields: { [field]: (await response.json()).token } });
  } finally {
    document.body.classList.remove("uploading");
  }
}

async function showLink() {
  const fragment = new URLSearchParams({ case: await caseText() });
  byId("link-text").value = `${location.origin}/#${fragment}`;
  byId("link").showModal();
  byId("link-text").select();
}

async function send(action) {
  handOver({ action, text: await caseText() });
  location.assign("/");
}

// The case in this page's address, which is then wiped so that it is not bookmarked by accident.
export function takeLink() {
  const text = new URLSearchParams(location.hash.slice(1)).get("case");
  if (text) history.replaceState(null, "", location.pathname);
  return text ? { action: "open", text } : null;
}

function attempt(work) {
  notify(null);
  work.catch((error) => {
    notify(error);
    byId("main").ariaBusy = "false";
  });
}

on("click", "[data-download]", (button) => attempt(download(button.dataset.download)));
on("click", "[data-send]", (button) => attempt(send(button.dataset.send)));
on("click", "[data-link]", () => attempt(showLink()));
on("click", "#copy", () => {
  attempt(navigator.clipboard.writeText(byId("link-text").value));
  byId("link").close();
});
on("change", "[data-upload]", (input) => {
  const [file] = input.files;
  if (file) attempt(upload(input.id, file).finally(() => (input.value = "")));
});
on("dragover", "body", (_, event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
on("drop", "body", (body, event) => {
  const [file] = event.dataTransfer.files;
  const input = body.querySelector("[data-upload]");
  if (file) event.preventDefault();
  if (file && input) attempt(upload(input.id, file));
});
