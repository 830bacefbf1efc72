// A slider steps through values that the server wrote out, and types them into its field.

import { byId, on } from "./dom.js";

export function placeSliders(stops) {
  for (const [name, stop] of Object.entries(stops)) {
    const slider = byId(`${name}-slider`);
    if (slider) Object.assign(slider, { value: stop, ariaValueText: byId(name).value });
  }
}

on("input", "[data-slides]", (slider) => {
  const field = byId(slider.dataset.slides);
  field.value = slider.ariaValueText = slider.dataset.stops.split("|")[slider.value];
  field.dispatchEvent(new Event("input", { bubbles: true }));
});
