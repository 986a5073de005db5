// The control for a file. What was chosen is uploaded when its form is sent.

import { upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { isFile } from "../lib/json.js";
import { sentence } from "../lib/words.js";
import { Mistake } from "./mistake.js";

/** @type {WeakMap<File, {value?: unknown, error?: Error}>} what came of each chosen file's last upload */
const uploads = new WeakMap();

/** @param {unknown} initial @returns {import("./controls.js").Control} */
export function fileChooser(initial) {
  const element = h("input", { type: "file" });
  const read = () => {
    const [chosen] = element.files;
    if (!chosen) return initial;
    const { value, error } = uploads.get(chosen) ?? {};
    if (!value) throw new Mistake(error ? sentence(error.message) : "This file has not been uploaded yet. Send the form again.");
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
  for (const input of form.querySelectorAll("input[type=file]")) {
    const [chosen] = input.files;
    if (!chosen || uploads.get(chosen)?.value) continue;
    uploads.set(chosen, await upload(chosen).then((value) => ({ value }), (error) => ({ error })));
  }
}
