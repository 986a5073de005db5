// The fields that depend on what the server has: the names that a step can refer to, and the input that they take.

import { plainName } from "../../compare/pins.js";
import { simplify } from "../../form/schema.js";
import { call, listAll, Refusal } from "../../lib/api.js";
import { fill, h, newID, set } from "../../lib/dom.js";
import { at, own, stringify, textAt } from "../../lib/json.js";
import { dependent, entry } from "./entry.js";
import { expressionMode, objectMode, valueField, withFallbacks } from "./modes.js";
import { schemaMode } from "./schema.js";
import { entriesOf } from "./slot.js";

/** @import { Draft } from "../draft.js" */
/** @import { Field, Mode, Spec } from "./entry.js" */
/** @import { FieldMaker } from "./group.js" */
/** @import { Slot } from "./slot.js" */

/** @typedef {{name: string, description?: string}} Suggestion */

const maxSuggestions = 30;

/**
 * Returns the mode for a name, which suggests those that exist.
 * @param {(typed: string, slot: Slot) => Promise<Suggestion[]>} suggest
 * @returns {Mode}
 */
function nameMode(suggest) {
  /** @type {Mode["draw"]} */
  const draw = ({ slot, value, change }) => {
    const list = h("datalist", { id: newID() });
    const input = h("input", { list: list.id, autocomplete: "off", spellcheck: "false", placeholder: "Choose…" });
    input.value = String(value ?? "");
    const refresh = async () => {
      const typed = input.value;
      const found = (await orNothing(suggest(typed, slot))) ?? [];
      const options = found.map(({ name, description }) => h("option", { value: name }, description));
      if (typed === input.value) fill(list, options);
    };
    set(input, { focus: refresh, input: refresh });
    input.addEventListener("input", () => change(input.value.trim() || undefined));
    return { element: h("div.named", input, list), input };
  };
  return { name: "Name", holds: (value) => typeof value === "string", draw };
}

/**
 * A field works without what it asks the server for, and the check tells of a name that doesn't exist.
 * @template T
 * @param {Promise<T>} asking
 * @returns {Promise<T | undefined>}
 */
async function orNothing(asking) {
  try {
    return await asking;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

const capabilityName = nameMode(async (query) => {
  const { items } = await call("cap.list", { query: query || undefined, limit: maxSuggestions });
  return items;
});

/**
 * A published workflow has each name in two parts. It is shown as one, and stays as it is until it is changed.
 * @type {Mode}
 */
export const capabilityMode = {
  ...capabilityName,
  holds: (value) => capabilityName.holds(plainName(value)),
  draw: (use) => capabilityName.draw({ ...use, value: plainName(use.value) }),
};

export const workflowMode = nameMode(async () => {
  const items = await listAll("artifact.list", {});
  return items.map(({ id, description }) => ({ name: id, description }));
});

export const deploymentMode = nameMode(async () => {
  const items = await listAll("deploy.list", {});
  return items.map(({ id }) => ({ name: id }));
});

export const modelMode = nameMode(async () => {
  const sources = await listAll("source.list", {});
  return sources.filter(({ kind }) => kind === "model").map(({ id, description }) => ({ name: id, description }));
});

/** A case jumps to a step of the block that its switch is in. */
export const targetMode = nameMode(async (_typed, slot) => {
  const block = slot.draft.read(slot.path.replace(/\/\d+\/switch\/\d+\/next$/, ""));
  const ids = Array.isArray(block) ? block.flatMap((step) => textAt(step, "/id") ?? []) : [];
  return [...ids.map((name) => ({ name })), { name: "$end", description: "The end of the block" }];
});

/** @typedef {{input: unknown, output?: unknown, description?: string}} Contract that of what is called */

/**
 * @param {Record<string, unknown>} callee the keys of a step or a tool that say what it calls
 * @returns {Promise<Contract>}
 */
async function fetchContract({ use, workflow, version, start }) {
  const name = typeof use === "string" ? use : textAt(use, "/capability");
  if (name) {
    const capability = await call("cap.inspect", { name, source: textAt(use, "/source"), full: true });
    return { input: capability.input_schema, output: capability.output_schema, description: capability.description };
  }
  if (typeof workflow === "string" && workflow) {
    const params = { id: workflow, version: typeof version === "number" ? version : undefined, full: true };
    return { input: at((await call("artifact.inspect", params)).workflow, "/input_schema") };
  }
  if (typeof start === "string" && start) {
    return { input: (await call("deploy.inspect", { id: start, full: true })).input_schema };
  }
  return { input: undefined };
}

/** @type {WeakMap<Draft, Map<string, Contract>>} those that were fetched while the page is open */
const contracts = new WeakMap();

/**
 * Makes a field from the contract of what a step or a tool calls, and again whenever that is something else.
 * @param {Slot} slot its input
 * @param {(contract: Contract) => Field} build
 * @returns {Field}
 */
function withContract(slot, build) {
  const known = contracts.get(slot.draft) ?? new Map();
  contracts.set(slot.draft, known);
  const calleeOf = () => {
    const owner = slot.parent?.read();
    return Object.fromEntries(["use", "workflow", "version", "start"].map((key) => [key, own(owner, key)]));
  };
  /** @param {Record<string, unknown>} callee */
  const fetchAndBuild = async (callee) => {
    const contract = await orNothing(fetchContract(callee));
    if (contract) known.set(stringify(callee), contract);
    return build(contract ?? { input: undefined });
  };
  return dependent(slot, calleeOf, (callee) => {
    const contract = known.get(stringify(callee));
    return contract ? build(contract) : fetchAndBuild(callee);
  });
}

/** No schema says that a text has several lines, so this goes by a field's name. */
const proseNames = /\/(prompt|system|message|text|body|content|html|description)$/;

/**
 * @param {Slot} slot
 * @param {Spec} spec
 * @param {Contract} contract
 * @returns {Spec} that of the input
 */
function inputSpec(slot, spec, { input: root, output, description }) {
  const schema = simplify(root, root);
  const typedBy = entriesOf(own(output, "properties")).flatMap(([, field]) => textAt(field, "/x-wf-typed-by") ?? []);
  /** @type {FieldMaker} */
  const fieldFor = (member, inner) => {
    const isSchema = typedBy.some((name) => slot.child(name).path === member.path);
    if (isSchema) return schemaEntry(member, { ...inner, label: "Fields of the answer", schema: {} });
    return valueField(member, { ...inner, isProse: inner.schema.type === "string" && proseNames.test(member.path) });
  };
  const type = schema.types || schema.variants || schema.enum ? schema.type : "object";
  return { ...spec, root, schema: { ...schema, type, description }, strings: "template", fieldFor };
}

/** @type {FieldMaker} */
export function schemaEntry(slot, spec) {
  const modes = spec.strings === "template" ? [schemaMode(), expressionMode] : [schemaMode()];
  return entry(slot, spec, withFallbacks(modes, spec));
}

/** @type {FieldMaker} */
export const inputField = (slot, spec) =>
  withContract(slot, (contract) => valueField(slot, { ...inputSpec(slot, spec, contract), isSection: true }));

/** @type {FieldMaker} */
export const fixedInputField = (slot, spec) =>
  withContract(slot, (contract) => {
    const input = inputSpec(slot, spec, contract);
    const schema = { ...input.schema, required: [], description: spec.schema.description };
    return entry(slot, { ...input, schema }, withFallbacks([objectMode(schema)], input));
  });

/** @type {FieldMaker} */
export function stateField(slot, spec) {
  const keys = () => entriesOf(slot.draft.read("/state_schema/properties")).map(([name]) => name);
  return dependent(slot, keys, (names) => {
    // What a write takes depends on the key's reducer, so each is open to any value, and the check decides.
    const schema = { ...spec.schema, properties: Object.fromEntries(names.map((name) => [name, { title: name }])) };
    /** @type {Spec} */
    const state = { ...spec, schema, strings: "template", fieldFor: undefined };
    return entry(slot, state, withFallbacks([objectMode(schema)], state));
  });
}
