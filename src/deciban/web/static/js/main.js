// Opens the view as this tab left it, or on a case that came by link or from another view.

import { recall } from "./answer.js";
import "./display.js";
import { takeLink } from "./files.js";
import { act } from "./form.js";
import { view } from "./server.js";
import { state, takeParcel } from "./state.js";

const open = (parcel) => parcel && act(parcel.action, { text: parcel.text });

await recall();
if (!(await act(""))) {
  state.fields = {};
  await act("");
}
if (view === "case") {
  addEventListener("hashchange", () => open(takeLink()));
  open(takeLink() ?? takeParcel());
}
