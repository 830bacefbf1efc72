// Keeping the answer up to date. Words come first; figures and advice follow on their own.

import { all, byId, on, setParts, setText } from "./dom.js";
import { clearProblems, goToProblem, notify, showProblems } from "./problems.js";
import { ask, latest } from "./server.js";
import { placeSliders } from "./sliders.js";
import { save, state } from "./state.js";

const main = byId("main");

function setState(name) {
  main.dataset.state = name;
  byId("stale").hidden = name !== "stale";
  byId("working").hidden = name !== "working";
}

function showWords(reply, fields) {
  setText("title", reply.title ?? (reply.progress ? "Working" : "To begin"));
  setText("sentence", reply.sentence ?? reply.invitation ?? reply.progress?.label ?? "");
  setParts(reply.parts ?? {});
  state.good = reply.parts ? fields : null;
  save();
}

function show(reply, { fields }, isNewest) {
  clearProblems();
  showWords(reply, fields);
  setState(reply.progress ? "working" : reply.parts ? "fresh" : "empty");
  if (isNewest) placeSliders(reply.sliders ?? {});
  if (reply.progress) showProgress(reply.progress);
  else if (isNewest) main.ariaBusy = "false";
  if (reply.parts) refreshFigure();
  if (reply.parts && isNewest && byId("advice")) askAdvice();
}

function showProgress({ done }) {
  byId("progress").value = done;
  refresh(); // The server holds each of these for a moment.
}

function refuse(error) {
  const hasAnswer = ["fresh", "stale"].includes(main.dataset.state);
  if (!hasAnswer) setText("sentence", "There is no answer yet: see what is marked.");
  setState(hasAnswer ? "stale" : "empty");
  main.ariaBusy = "false";
  showProblems(error.problems);
}

function showFigure({ kind, parts }, _, isNewest) {
  setParts(parts ?? {});
  if (!isNewest) return;
  for (const choice of all("[name=figure]")) {
    if (choice.type === "radio") choice.checked = choice.value === kind;
    else choice.value = kind;
  }
  Object.assign(byId("figure"), { ariaBusy: "false" }).dataset.kind = kind ?? "";
}

function refuseFigure(error) {
  showFigure({ parts: { figure: "", pinned: "" } }, null, true);
  if (state.good) notify(error);
}

function refuseAdvice(error) {
  setParts({ advice: "" });
  if (main.dataset.state === "fresh") showProblems(error.problems);
}

const now = () => ({ fields: { ...state.fields } });
const lastGood = () => ({ fields: state.good ?? {}, figure: state.figure });

const askAnswer = latest("answer", now, show, refuse);
const askFigure = latest("figure", lastGood, showFigure, refuseFigure);
const askAdvice = latest("advice", lastGood, (reply) => setParts(reply.parts), refuseAdvice);

function refreshFigure() {
  byId("figure").ariaBusy = "true";
  askFigure();
}

export function refresh() {
  main.ariaBusy = "true";
  askAnswer();
}

// An answer to another question should not stay on show, even as stale.
export function forget() {
  showWords({ title: byId("purpose").textContent }, null);
  setState("empty");
}

// After a reload in the middle of a mistake, the last good answer is shown again.
export async function recall() {
  const fields = state.good;
  if (!fields || JSON.stringify(fields) === JSON.stringify(state.fields)) return;
  const reply = await ask("answer", { fields }).catch(() => ({}));
  if (reply.parts) show(reply, { fields }, true);
  main.ariaBusy = "true";
}

on("click", "#stale", goToProblem);
on("change", "[name=figure]", (choice) => {
  state.figure = choice.value;
  save();
  refreshFigure();
});
