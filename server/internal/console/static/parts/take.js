// Lets a person take a value away, to the clipboard or as a file. It is written from the value and never read from
// the page, which rounds fractions, cuts long texts and spells out control characters.

import { fill, h, set } from "../lib/dom.js";
import { readable } from "../lib/json.js";
import { attempt, button } from "./widgets.js";

/** How long "Copied" stays, in milliseconds. */
const receiptTime = 3000;

/** How long a browser has to begin a download, in milliseconds. */
const downloadTime = 60_000;

/**
 * Makes the buttons Copy and Download. A text is given as it is, and any other value as JSON.
 * @param {string} name what the value is called, which also names the file
 * @param {() => unknown} get gives the value, or a promise of it
 * @param {HTMLElement} errors
 * @param {() => boolean} [wantsJSON] whether a text too is to be given as JSON
 * @returns {HTMLElement[]}
 */
export function takeButtons(name, get, errors, wantsJSON = () => false) {
  const write = async () => {
    const value = await get();
    const isText = typeof value === "string" && !wantsJSON();
    return isText ? { content: value, extension: "txt" } : { content: readable(value ?? null), extension: "json" };
  };
  const receipt = h("span.muted", { "aria-live": "polite" });
  const copy = async () => {
    fill(receipt);
    const { content } = await write();
    if (await toClipboard(content)) {
      fill(receipt, "Copied");
      setTimeout(() => fill(receipt), receiptTime);
    } else {
      fill(errors, h("p.mistake", { role: "alert" }, "The browser has refused to copy. Try again, or use Download."));
    }
  };
  const download = async () => {
    const { content, extension } = await write();
    const words = name.toLowerCase().match(/[\p{L}\p{N}_']+/gu) ?? ["value"];
    save(`${words.join("-").replaceAll("'", "")}.${extension}`, content);
  };
  /**
   * It changes nothing on the server, and so has no guard.
   * @param {string} label
   * @param {() => Promise<void>} work
   */
  const tool = (label, work) => {
    const control = button(label, () => attempt(control, errors, work), "link");
    return set(control, { "aria-label": `${label}: ${name}` });
  };
  return [receipt, tool("Copy", copy), tool("Download", download)];
}

/**
 * @param {string} content
 * @returns {Promise<boolean>} whether the browser has allowed it
 */
async function toClipboard(content) {
  if (navigator.clipboard) {
    return navigator.clipboard.writeText(content).then(
      () => true,
      () => false,
    );
  }
  // A page on plain HTTP has only the old command. Its event takes the text as it is, whereas a selection in a text
  // field would have other line ends.
  let isCopied = false;
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", content);
    isCopied = event.clipboardData !== null;
  };
  document.addEventListener("copy", supply);
  document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return isCopied;
}

/**
 * @param {string} fileName
 * @param {string} content
 */
function save(fileName, content) {
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: address, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(address), downloadTime);
}
