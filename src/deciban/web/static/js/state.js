// What this tab remembers of its view. Session storage goes when the tab is closed.

import { view } from "./server.js";

const MOST_UNDONE = 20;

const read = (key) => JSON.parse(sessionStorage.getItem(key));

// `good` is the last set of fields that gave an answer.
export const state = { fields: {}, good: null, figure: "", concealed: false, ...read(view) };

const earlier = [];

export function save() {
  try {
    sessionStorage.setItem(view, JSON.stringify(state));
  } catch {
    sessionStorage.removeItem(view); // Storage is full: better no memory than an old one.
  }
}

export function checkpoint(fields) {
  earlier.push(fields);
  earlier.splice(0, earlier.length - MOST_UNDONE);
}

export const canUndo = () => earlier.length > 0;

export const undo = () => earlier.pop();

// A case on its way from another view to the Case view.
export const handOver = (parcel) => sessionStorage.setItem("parcel", JSON.stringify(parcel));

export function takeParcel() {
  const parcel = read("parcel");
  sessionStorage.removeItem("parcel");
  return parcel;
}
