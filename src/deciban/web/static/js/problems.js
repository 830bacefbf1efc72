// Mistakes, shown beside their fields.

import { all, byId, on, paragraph } from "./dom.js";

// A value that is half typed is often wrong, so the words wait for a pause.
const PAUSE_MS = 400;

let timer;
let first = null;
let areShown = false;

export function clearProblems() {
  clearTimeout(timer);
  if (!areShown) return; // Searching a large form would slow every edit.
  areShown = false;
  first = null;
  all(".problem").forEach((message) => message.remove());
  for (const control of all("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
  byId("trouble").replaceChildren();
}

export function showProblems(problems) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    clearProblems();
    areShown = true;
    // A mistake in a file is told in the answer's place too, as the field that mends it may be far off.
    const told = problems.filter((problem, at) => !place(problem, `problem-${at}`) || problem.in_file);
    byId("trouble").replaceChildren(...told.map((problem) => paragraph(problem.text)));
  }, PAUSE_MS);
}

function place({ field, text, blank }, id) {
  const named = `"${CSS.escape(field)}"`;
  const control = byId("form").querySelector(`[name=${named}]:not([type=radio])`);
  const isUnfilled = blank || control?.value === "";
  const anchor = control ?? byId("form").querySelector(`[data-field=${named}]`);
  if (!anchor) return false;
  const holder = anchor.closest(".field") ?? anchor.closest("[data-field], .card");
  const reminder = control?.matches("input, textarea") ? "Fill this in." : "Choose here.";
  const words = blank ? reminder : text;
  const repeated = all(":scope > .problem", holder).find((other) => other.textContent === words);
  const message = repeated ?? Object.assign(paragraph(words), { id, className: "problem" });
  message.classList.toggle("unfilled", isUnfilled);
  message.role = "alert";
  holder.append(message);
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-errormessage", message.id);
  const folded = anchor.closest("details");
  if (folded) folded.open = true;
  first ??= control ?? anchor.querySelector("input, select, button");
  return true;
}

export function goToProblem() {
  (first ?? byId("trouble")).scrollIntoView({ block: "center" });
  first?.focus();
}

// Something that was asked for could not be done. This goes with the next thing that is done.
export function notify(error) {
  const texts = error ? (error.problems?.map((problem) => problem.text) ?? [`${error}`]) : [];
  if (error || byId("notice").firstChild) byId("notice").replaceChildren(...texts.map(paragraph));
}

on("click", "#dismiss", () => notify(null));
