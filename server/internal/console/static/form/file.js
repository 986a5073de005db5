// The control for a file. What was chosen is uploaded when its form is sent.

import { upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { isFile } from "../lib/json.js";
import { sentence } from "../lib/words.js";
import { Mistake } from "./mistake.js";

/** @import { Control } from "./controls.js" */

/** @type {WeakMap<File, {value?: unknown, error?: Error}>} what came of each chosen file's last upload */
const uploads = new WeakMap();

/**
 * Returns a control that keeps its first value unless a file is chosen.
 * @param {unknown} initial
 * @returns {Control}
 */
export function fileChooser(initial) {
  const element = h("input", { type: "file" });
  const read = () => {
    const chosen = element.files?.[0];
    if (!chosen) return initial;
    const { value, error } = uploads.get(chosen) ?? {};
    if (!value) {
      throw new Mistake(error ? sentence(error.message) : "This file has not been uploaded yet. Send the form again.");
    }
    return value;
  };
  return { element, read, hint: isFile(initial) ? `Unless you choose another: ${initial.name}.` : "" };
}

/**
 * Uploads the files that are chosen in a form, each only once. A field shows its own failure when it is read.
 * @param {HTMLElement} form
 * @returns {Promise<void>}
 */
export async function uploadChosen(form) {
  for (const input of form.querySelectorAll("input")) {
    const chosen = input.files?.[0];
    if (!chosen || uploads.get(chosen)?.value) continue;
    const outcome = await upload(chosen).then(
      (value) => ({ value }),
      (error) => ({ error }),
    );
    uploads.set(chosen, outcome);
  }
}
