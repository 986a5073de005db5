// Asks which step to add: a search of the kinds of step and of the capabilities.

import { call } from "../lib/api.js";
import { fill, h, newID, set, svg } from "../lib/dom.js";
import { empty, refusal } from "../parts/widgets.js";
import { stepOfKind, stepThatCalls } from "./commands.js";
import { showDialog } from "./dialogs.js";

/** @import { Commands, NewStep } from "./commands.js" */

/** @typedef {{title: string, text: string, icon?: string, make: () => NewStep | Promise<NewStep>}} Choice */

const maxCapabilities = 40;

/**
 * @param {Commands} commands
 * @param {string} where such as "after fetch"
 * @param {(added: NewStep) => void} add
 */
export function pickStep({ draft, kinds }, where, add) {
  const list = h("div.step-choices", { id: newID(), role: "listbox", "aria-label": "Steps", tabindex: -1 });
  const errors = h("div");
  const field = h("input", {
    type: "search",
    role: "combobox",
    placeholder: "Search steps and capabilities",
    "aria-label": "Search steps and capabilities",
    "aria-controls": list.id,
    "aria-expanded": "true",
    autocomplete: "off",
  });
  /** @type {{choice: Choice, element: HTMLElement}[]} */
  let options = [];
  let active = 0;
  let searching = Promise.resolve();

  /** @param {number} i */
  const activate = (i) => {
    active = Math.max(Math.min(i, options.length - 1), 0);
    for (const [j, { element }] of options.entries()) element.ariaSelected = String(j === active);
    set(field, { "aria-activedescendant": options[active]?.element.id });
    options[active]?.element.scrollIntoView({ block: "nearest" });
  };
  /** @param {Choice} choice */
  const choose = async (choice) => {
    try {
      const added = await choice.make();
      if (!dialog.open) return;
      add(added);
      dialog.close();
    } catch (error) {
      fill(errors, refusal(error));
    }
  };
  /** @param {[heading: string, Choice[]][]} groups */
  const show = (groups) => {
    options = [];
    const drawn = groups.map(([heading, choices]) => {
      const elements = choices.map((choice) => set(drawChoice(choice), { click: () => choose(choice) }));
      options.push(...choices.map((choice, i) => ({ choice, element: elements[i] })));
      return choices.length > 0 && h("div", { role: "group", "aria-label": heading }, h("h3", heading), elements);
    });
    fill(list, options.length > 0 ? drawn : empty("Nothing matches", "Try another word."));
    activate(active);
  };
  const search = async () => {
    const query = field.value.trim();
    const ofKinds = matchingKinds(kinds, query);
    active = 0;
    if (ofKinds.length > 0) show([["Steps", ofKinds]]);
    const icon = kinds.find((kind) => kind.name === "use")?.icon;
    /** @type {wf.CapItem[]} */
    let items = [];
    try {
      ({ items } = await call("cap.list", { query, limit: maxCapabilities }));
      fill(errors);
    } catch (error) {
      fill(errors, refusal(error));
    }
    if (field.value.trim() !== query) return;
    const calls = items.map(({ name, description }) => {
      return { title: name, text: description, icon, make: () => stepThatCalls(name, draft.document) };
    });
    show([["Steps", ofKinds], ["Capabilities", calls]]);
  };
  /** @param {KeyboardEvent} event */
  const handleKey = async (event) => {
    if (!["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Escape") return dialog.close();
    if (event.key !== "Enter") return activate(active + (event.key === "ArrowDown" ? 1 : -1));
    if (event.repeat) return;
    await searching;
    if (options[active]) choose(options[active].choice);
  };

  set(field, { input: () => (searching = search()), keydown: handleKey });
  const dialog = showDialog(draft.signal, `Add a step ${where}`, h("div", field), errors, list);
  dialog.classList.add("picker");
  searching = search();
}

/**
 * @param {wf.StepKind[]} kinds
 * @param {string} query
 * @returns {Choice[]} those with the words in their title first
 */
function matchingKinds(kinds, query) {
  const words = query.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const matches = (text) => words.every((word) => ` ${text.toLowerCase()}`.includes(` ${word}`));
  // The first kind is the step that has none, which is seldom wanted.
  const offered = [...kinds.slice(1), kinds[0]].filter((kind) => kind.starter !== undefined);
  const byTitle = offered.filter((kind) => matches(`${kind.title} ${kind.name}`));
  const byPurpose = offered.filter((kind) => matches(`${kind.title} ${kind.name} ${kind.purpose}`));
  return [...new Set([...byTitle, ...byPurpose])].map((kind) => {
    return { title: kind.title, text: kind.purpose, icon: kind.icon, make: () => stepOfKind(kind) };
  });
}

/**
 * @param {Choice} choice
 * @returns {HTMLElement}
 */
function drawChoice({ title, text, icon = "M3 3h10v10H3z" }) {
  return h(
    "div.choice",
    { id: newID(), role: "option" },
    svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: icon })),
    h("div", h("strong", title), h("span.clamp", text)),
  );
}
