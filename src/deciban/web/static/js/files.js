// Files in and out, and fields on their way to a link or to another view.

import { isFresh } from "./answer.js";
import { byId, on } from "./dom.js";
import { inTurn, reshape } from "./form.js";
import { notify } from "./problems.js";
import { ask, post, refusal, request } from "./server.js";
import { handOver, state } from "./state.js";

// What leaves the page is of the form as it stands, so it needs an answer to that.
function onAnswered(selector, work) {
  const attempt = (button) => {
    if (isFresh()) return work(button.dataset);
    const isWorking = byId("main").dataset.state === "working";
    const remedy = isWorking ? "Wait for the new one" : "Mend what is marked";
    throw refusal(`The answer is out of date. ${remedy}, then try again.`);
  };
  on("click", selector, (button) => inTurn(() => attempt(button)));
}

const awaited = new Set(); // The downloads that are being made, until they come or are cancelled.

// The server answers with its progress until the file is ready.
async function fetchFile(body) {
  awaited.add(body);
  try {
    while (awaited.has(body)) {
      const response = await request("file", body);
      if (response.status !== 202) return awaited.has(body) ? response : null;
      const { done } = (await response.json()).progress;
      if (done) byId("made").value = done;
      else byId("made").removeAttribute("value");
      byId("saving").hidden = !awaited.size;
    }
    return null;
  } finally {
    awaited.delete(body);
    if (!awaited.size) byId("saving").hidden = true;
  }
}

async function download(action) {
  const figure = byId("figure").dataset.kind ?? "";
  const response = await fetchFile({ fields: { ...state.fields }, action, figure });
  if (!response) return;
  const name = response.headers.get("Content-Disposition").split("''")[1];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
  URL.revokeObjectURL(href);
}

async function upload(input, file) {
  const holder = input.closest(".drop") ?? input;
  holder.classList.add("uploading");
  await inTurn(async () => {
    const response = await post(`/upload?${new URLSearchParams({ name: file.name })}`, file);
    await reshape(`uploaded ${input.id}`, { [input.id]: (await response.json()).token });
  });
  holder.classList.remove("uploading");
  input.value = "";
}

async function showLink() {
  const fields = await ask("link", { fields: state.fields });
  byId("link-text").value = `${location.origin}${location.pathname}#${new URLSearchParams(fields)}`;
  byId("link").showModal();
  byId("link-text").select();
}

async function send(action) {
  const [view, fields] = await ask("parcel", { fields: state.fields, action });
  handOver(fields);
  location.assign(`/${view}`);
}

// The fields in this page's address, which is then wiped so that it is not bookmarked by accident.
export function takeLink() {
  const text = location.hash.slice(1);
  if (!text.includes("=")) return null;
  history.replaceState(null, "", location.pathname);
  return Object.fromEntries(new URLSearchParams(text));
}

// The form stays in use while a file is made, so its turn ends once the request is sent.
const startDownload = (name) => void download(name).catch(notify);

on("click", "[data-save]", (button) => inTurn(() => startDownload(button.dataset.save)));
onAnswered("[data-download]", (data) => startDownload(data.download));
onAnswered("[data-send]", (data) => send(data.send));
onAnswered("#print", () => print());
on("click", "#cancel", () => awaited.clear());
on("click", "#make-link", () => inTurn(showLink));
on("click", "#copy", () => {
  navigator.clipboard.writeText(byId("link-text").value).catch(notify);
  byId("link").close();
});
on("change", "[data-upload]", (input) => input.files.length && upload(input, input.files[0]));
on("dragover", "body", (_, event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
on("drop", "body", (body, event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  const inputs = (event.target.closest(".drop") ?? body).querySelectorAll("[data-upload]");
  if (inputs.length) upload(inputs[inputs.length - 1], file);
});
