// "Test": the drawer below the graph, with what a test starts from and how it has ended.

import { schemaForm } from "../../form/form.js";
import { call } from "../../lib/api.js";
import { fill, h, newID, set } from "../../lib/dom.js";
import { own, stringify } from "../../lib/json.js";
import { redraw } from "../../lib/live.js";
import { moment } from "../../lib/words.js";
import { look } from "../../parts/status.js";
import { attempt, button, choice } from "../../parts/widgets.js";
import { marksOf, resultKey, resultView } from "./result.js";

/** @import { Form } from "../../form/form.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Option } from "../../parts/widgets.js" */
/** @import { Origin, Start, Tester } from "./tester.js" */

/** @type {Record<Origin, string>} */
export const origins = { call: "from a real call", entered: "entered by you", answer: "your answer" };

/**
 * @param {Tester} tester
 * @returns {{toggle: HTMLElement, element: HTMLElement}} the toolbar's button, and the drawer that it opens
 */
export function testDrawer(tester) {
  const id = newID();
  const start = startForm(tester);
  const standIns = h("div");
  const result = h("div.stack.outcome", { tabindex: -1, "aria-live": "polite" });
  const title = h("h2", { tabindex: -1 }, "Test");
  /** @param {boolean} isOpen */
  const show = (isOpen) => {
    element.hidden = !isOpen;
    set(toggle, { "aria-expanded": String(isOpen) });
    (isOpen ? title : toggle).focus();
    mark();
    if (isOpen) start.open();
  };
  const toggle = set(
    button("Test", () => show(element.hidden !== false)),
    { "aria-expanded": "false", "aria-controls": id },
  );
  const close = button("Close", () => show(false), "small");
  const element = h(
    "section.drawer",
    { id, hidden: true, "aria-label": "Test" },
    h("header.row.spread", h("div.row", title, h("span.small.muted", "Nothing real is called.")), close),
    h("div.halves", h("div.start", start.element), h("div.stack", result, standIns)),
  );
  const mark = () => tester.draft.mark(element.hidden ? new Map() : marksOf(tester));
  const draw = () => {
    mark();
    const hadFocus = element.contains(document.activeElement);
    redraw(result, resultKey(tester), () => {
      result.parentElement?.scrollTo(0, 0);
      return resultView(tester);
    });
    redraw(standIns, tester.standIns, () => standInList(tester));
    if (hadFocus && !element.contains(document.activeElement)) result.focus({ preventScroll: true });
  };
  tester.on(draw, tester.draft.signal);
  draw();
  return { toggle, element };
}

/**
 * The form for what a test starts from: an earlier run or an input, and vars.
 * @param {Tester} tester
 * @returns {{element: HTMLElement, open: () => void}} open offers the latest runs, and tests if that needs no typing
 */
function startForm(tester) {
  const { draft } = tester;
  const input = followingForm(tester, "input_schema", "Input", "input");
  const vars = followingForm(tester, "vars_schema", "Settings", "vars");
  const source = h("div");
  const errors = h("div");
  const run = h("button.primary", "Run the test");
  let replay = "";
  let isDeployed = false;

  /** @param {Start} start */
  const testFrom = (start) => vars.submit((given) => tester.run({ ...start, vars: given }));
  const test = () => (replay ? testFrom({ replay }) : input.submit((given) => testFrom({ input: given })));
  /** @param {string} id of a run, or "" */
  const choose = (id) => {
    replay = id;
    input.element.hidden = replay !== "";
  };
  const open = async () => {
    const { deployment, runs } = await tester.past();
    const hasStart = Object.keys(tester.start).length > 0;
    const wanted = hasStart ? tester.start.replay : runs[0]?.id;
    choose(runs.some(({ id }) => id === wanted) ? (wanted ?? "") : "");
    /** @type {Option[]} */
    const options = [["", "An input that you enter"], ...runs.map(runOption)];
    fill(source, runs.length > 0 && h("label.field", "Start from", choice("Start from", options, replay, choose)));
    if (deployment && !isDeployed) vars.suggest(await deployedVars(deployment.id));
    isDeployed = deployment !== undefined;
    const hasNoFields = !draft.read("/input_schema") && !draft.read("/vars_schema");
    if (replay || hasStart || hasNoFields) await test();
  };
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    attempt(run, errors, test);
  };
  const fields = [source, input.element, vars.element];
  return {
    element: h("form.stack", { novalidate: true, submit }, fields, errors, h("div.row.go", run)),
    open: () => attempt(run, errors, open),
  };
}

/** @param {string} id */
const deployedVars = async (id) => (await call("deploy.inspect", { id, full: true })).vars;

/**
 * @param {wf.ListedRun} run
 * @returns {Option}
 */
const runOption = ({ id, title, status, started_at: at }) => [
  id,
  `${title || "The run"} of ${moment(at)} (${look(status).label.toLowerCase()})`,
];

/**
 * A form for one of the draft's schemas, which is made anew when that changes, with the values of the last test.
 * @param {Tester} tester
 * @param {"input_schema" | "vars_schema"} key
 * @param {string} label
 * @param {"input" | "vars"} parameter
 * @returns {Required<Form> & {suggest: (value: unknown) => void}} suggest gives the values for a first test
 */
function followingForm(tester, key, label, parameter) {
  const element = h("div");
  /** @type {Form | undefined} */
  let form;
  /** @type {unknown} */
  let suggested;
  let shown = "";
  const draw = () => {
    const schema = own(tester.draft.document, key);
    const wanted = stringify([schema, suggested]);
    if (wanted === shown) return;
    shown = wanted;
    const isAbsent = schema === undefined && parameter === "vars";
    const initial = tester.start[parameter] ?? suggested;
    form = isAbsent ? undefined : schemaForm(schema ?? {}, label, `/${parameter}`, true, initial);
    fill(element, form && h("div.stack.tight", h("h3", label), form.element));
  };
  tester.draft.on(["document"], draw);
  draw();
  return {
    element,
    async submit(send) {
      await (form ? form.submit(send) : send(undefined));
    },
    suggest(value) {
      suggested = value;
      draw();
    },
  };
}

/**
 * @param {Tester} tester
 * @returns {Child}
 */
function standInList(tester) {
  const items = tester.standIns.map(({ key, origin, mock }) => {
    const forget = () => tester.use(tester.standIns.filter((other) => other.key !== key));
    const remove = set(button("Remove", forget, "link"), { "aria-label": `Remove the result of ${key}` });
    const what = origin === "answer" ? `${origins.answer}, ${mock.outcome}` : origins[origin];
    return h("li.row.spread", h("span", h("strong", key), h("span.muted", ` ${what}`)), remove);
  });
  return items.length > 0 && h("div.stack.tight", h("h3", "Results that tests use"), h("ul.stand-ins", items));
}
