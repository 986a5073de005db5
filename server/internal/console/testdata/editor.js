// Runs in a page of the console. It makes random edits to a draft, undoes them, and returns what went wrong.
async (id, seed, rounds) => {
  const load = (path) => import(new URL(path, document.querySelector("script").src));
  const [{ call }, { isObject, objectOf, below, stringify }, { isStep }, { openDraft, hasOwnID }, commandsModule, values, { merge }] =
    await Promise.all(
      ["lib/api", "lib/json", "graph/kinds", "editor/draft", "editor/commands", "editor/document", "editor/merge"].map(
        (name) => load(`${name}.js`),
      ),
    );
  const { equal, apply, stepsOf } = values;
  const random = (n) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return (seed >>> 8) % n;
  };
  const oneOf = (list) => list[random(list.length)];
  const anyValue = () =>
    oneOf([9007199254740993n, -9223372036854775808n, 0.1, null, "", "a/b~c", [1, [2]], objectOf([["404", 1], ["200", 2]])]);
  const pointersIn = (value, path = "") =>
    typeof value === "object" && value !== null
      ? Object.entries(value).flatMap(([key, member]) => [below(path, key), ...pointersIn(member, below(path, key))])
      : [];

  const left = new AbortController();
  const problems = [];
  const ask = async (clashes) => (problems.push(`a clash: ${stringify(clashes)}`), clashes.map(() => "mine"));
  const draft = await openDraft(id, ask, left.signal);
  window.kinds ??= (await call("draft.language", {})).kinds;
  const commands = new commandsModule.Commands(draft, kinds);
  const steps = () => draft.graph.nodes.filter(isStep).filter(hasOwnID);
  const spotOutside = (moved) => {
    const others = steps().filter((step) => !`${step.id}.`.startsWith(`${moved?.id}.`));
    if (others.length === 0 || random(5) === 0) return { list: "/steps", end: oneOf(["first", "last"]) };
    const step = oneOf(others);
    return { after: draft.pointerTo(step), outcome: oneOf(commands.successesOf(step)) };
  };
  const objectsIn = () => pointersIn(draft.document).filter((path) => isObject(draft.read(path)));
  const add = () => commands.insert(spotOutside(), commandsModule.stepOfKind(oneOf(kinds.filter((kind) => kind.starter))));
  const edits = [
    add,
    (step) => commands.remove(step),
    (step) => commands.move(step, spotOutside(step)),
    (step) => commands.shift(step, oneOf([-1, 1])),
    (step) => commands.duplicate(step),
    (step, round) => commands.rename(step, `renamed_${round}`),
    (step) => commands.route(step, "error", "$end"),
    () => draft.edit([{ op: "add", path: below(oneOf(objectsIn()), oneOf(["7", "x/y", "__proto__"])), value: anyValue() }], "Add"),
    () => draft.edit([{ op: "remove", path: oneOf(pointersIn(draft.document).filter((path) => !/\/(id|steps)$/.test(path))) }], "Remove"),
  ];
  const wantSaved = async (when) => {
    await draft.saved();
    const { workflow } = await call("draft.inspect", { id, full: true });
    if (!equal(workflow, draft.document)) problems.push(`${when}, the server has ${stringify(workflow)}`);
  };

  const documents = [draft.document];
  for (let round = 0; round < rounds; round++) {
    try {
      await (steps().length > 0 ? oneOf(edits) : add)(oneOf(steps()), round);
    } catch (error) {
      if (!/^Swapping| only (says|leads) /.test(error.message)) throw error;
    }
    if (draft.document !== documents.at(-1)) documents.push(draft.document);
    await draft.saved();
  }
  await wantSaved("after the edits");

  // Whatever I have done to a step, someone else's edit inside it survives with it, or is a clash.
  for (const [i, mine] of documents.slice(1).entries()) {
    const base = documents[i];
    for (const [stepID, { path }] of stepsOf(base)) {
      const theirs = apply(base, [{ op: "add", path: `${path}/noted`, value: stepID }]);
      for (const versions of [{ base, mine, theirs }, { base, mine: theirs, theirs: mine }]) {
        let clashes = 0;
        const merged = merge(versions, () => (clashes++, "mine"));
        const noted = [...stepsOf(merged).values()].filter(({ step }) => step.noted === stepID);
        const isRight = noted.length === 1 && equal(apply(merged, [{ op: "remove", path: `${noted[0].path}/noted` }]), mine);
        if (clashes > 0 ? stepsOf(mine).has(stepID) : !isRight) {
          problems.push(`${clashes} clashes at ${stepID} in ${stringify({ ...versions, merged })}`);
        }
      }
    }
  }

  for (const [way, expected] of [["undo", documents.toReversed()], ["redo", documents], ["undo", documents.toReversed()]]) {
    for (const document of expected.slice(1)) {
      await draft.travel(way);
      if (!equal(draft.document, document)) problems.push(`an ${way} gives ${stringify(draft.document)}`);
      if (random(4) === 0) await draft.saved();
    }
  }
  await wantSaved("after undoing all");
  left.abort();
  return problems;
};
