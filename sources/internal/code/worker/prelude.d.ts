// The globals that prelude.js finds in an engine, and the one that it adds.

/** Logs a line, and reports whether the log takes more. */
declare var wfLog: (line: string) => boolean;

/** Ends the call with its result or its error. */
declare var wfEnd: (how: "returned" | "threw" | "unfit", text: string, stack: string) => void;

declare var console: Record<string, (...values: unknown[]) => void>;
