// What the pages derive from the generated operations.d.ts.

declare namespace wf {
  type Operation = keyof Operations;
  type Params<Name extends Operation> = Operations[Name]["params"];
  type Reply<Name extends Operation> = Name extends keyof RunReplies ? RunReplies[Name] : Operations[Name]["reply"];

  /** The operations whose pages follow a cursor. */
  type Listing = Extract<Operation, `${string}.list`>;

  /** A reply with the type of one field replaced. An optional field stays optional. */
  type With<Base, Field extends keyof Base, Type> = { [Key in keyof Base]: Key extends Field ? Type : Base[Key] };

  /** In Go these two are optional, because the reply to a start that was refused has neither. */
  type Stored = Required<Pick<RunItem, "id" | "started_at">>;
  type Run = RunSummary & Stored;
  type ListedRun = RunRow & Stored;

  interface RunReplies {
    "run.inspect": Run;
    "run.list": With<Page, "items", ListedRun[]>;
  }

  type Interrupt = MachineInterrupt;
  type Omission = JournalOmission;
  type Tally = ReplayStepTally;
  type Usage = JournalUsage;

  /** A node of a graph that is a step. Its path is a JSON Pointer into the workflow. */
  type Step = GraphNode & { path: string };
  type Graph = Required<Pick<Reply<"artifact.graph">, "nodes" | "edges" | "kinds">>;
}
