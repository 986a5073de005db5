// Makes random schemas with a value for each, fills a form from the value, and reads it back.
// It is evaluated in a page of the console, and gives a description of each value that came back changed.
async (/** @type {number} */ seed, /** @type {number} */ rounds) => {
  const { schemaForm } = await import("/ui/static/form/form.js");
  const { stringify } = await import("/ui/static/lib/json.js");

  /** @param {number} n */
  const below = (n) => {
    seed = (seed * 48271) % 2147483647;
    return seed % n;
  };
  /** @param {unknown[]} list */
  const pick = (list) => list[below(list.length)];

  const texts = ["", " ", "a", "12e3", "007", "null", "[x", "a\r\nb", "\u0092\u202e", "\ud800", "😀"];
  const integers = [0, -7, 1500, 9007199254740993n, -9223372036854775808n, 18446744073709551615n];
  const numbers = [...integers, 1.125, 12.299999999999999, 1.5e-9, 1e16, 1e300];
  const times = ["2030-01-31T09:00:00Z", "2030-03-31t02:30:15.123456789+05:30", "0000-01-01T00:00:00-00:00"];
  /** @type {[schema: object, values: unknown[]][]} */
  const leaves = [
    [{ type: "string" }, texts],
    [{ type: "string", format: "date" }, ["2028-02-29", "0000-01-01"]],
    [{ type: "string", format: "date-time" }, times],
    [{ type: "string", format: "email" }, ["Ann+x@example.com"]],
    [{ type: "string", format: "uri" }, ["urn:a:b", "https://example.com"]],
    [{ type: "integer" }, [...integers, 1e21]],
    [{ type: "number" }, numbers],
    [{ type: "boolean" }, [true, false]],
    [{ enum: ["a", 1, "1", null, [1]] }, ["a", 1, "1", null, [1]]],
    [{ oneOf: [{ const: "s", title: "Small" }, { enum: [2], title: "Two" }] }, ["s", 2]],
    [{ type: ["string", "number"] }, [...texts, ...numbers]],
    [{ type: "object" }, [{}, { a: [1e16, null] }]],
    [{}, [...texts, ...numbers, null, false, [], {}]],
  ];

  /** @typedef {{schema: object, value: () => unknown}} Sample */

  /** @type {(depth: number) => Sample} */
  const object = (depth) => {
    const names = ["a", "b/c", "constructor", "__proto__"].slice(below(4));
    const fields = names.map((name) => ({ name, isRequired: below(2) === 0, ...sample(depth + 1) }));
    const properties = Object.fromEntries(fields.map(({ name, schema }) => [name, schema]));
    const required = fields.filter(({ isRequired }) => isRequired).map(({ name }) => name);
    const present = () => fields.filter(({ isRequired }) => isRequired || below(3) > 0);
    return {
      schema: { type: "object", properties, required },
      value: () => Object.fromEntries(present().map(({ name, value }) => [name, value()])),
    };
  };

  /** @type {(depth: number) => Sample} */
  const list = (depth) => {
    const item = sample(depth + 1);
    const minItems = below(2);
    return {
      schema: { type: "array", items: item.schema, minItems },
      value: () => Array.from({ length: minItems + below(3) }, item.value),
    };
  };

  /** @type {(depth: number) => Sample} */
  const nullable = (depth) => {
    const { schema, value } = sample(depth + 1);
    return { schema: { anyOf: [schema, { type: "null" }] }, value: () => (below(2) ? value() : null) };
  };

  /** @type {(depth: number) => Sample} */
  const variants = (depth) => {
    const tagged = ["Card", "Bank"].map((title) => {
      const { schema, value } = sample(depth + 1);
      return {
        schema: { title, required: ["kind", "of"], properties: { kind: { const: title }, of: schema } },
        value: () => ({ kind: title, of: value() }),
      };
    });
    return { schema: { oneOf: tagged.map(({ schema }) => schema) }, value: () => pick(tagged).value() };
  };

  /** @type {(depth: number) => Sample} */
  const sample = (depth) => {
    if (depth < 5 && below(2) === 0) return pick([object, list, nullable, variants])(depth);
    const [schema, values] = pick(leaves);
    return { schema, value: () => pick(values) };
  };

  const changed = [];
  for (let round = 0; round < rounds; round++) {
    const { schema, value } = object(0);
    const given = value();
    let sent;
    await schemaForm(schema, "Input", "/input", true, given).submit(async (read) => {
      sent = read;
    });
    if (stringify(sent) !== stringify(given)) {
      changed.push(`${stringify(given)} came back as ${stringify(sent)} from ${stringify(schema)}`);
    }
  }
  return changed;
};
