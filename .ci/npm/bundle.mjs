// Builds editor.js into the console's third_party folder, or into the folder that is given, with the
// licence of each package in it. The same lock file gives the same bytes.

import { buildSync } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const here = import.meta.dirname;
const folder = resolve(process.argv[2] ?? join(here, "../../server/internal/console/static/third_party"));
const outfile = join(folder, "editor.esm.js");

const { metafile } = buildSync({
  absWorkingDir: here,
  entryPoints: ["editor.js"],
  outfile,
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  preserveSymlinks: true,
  banner: { js: "/*! Built by .ci/npm/bundle.mjs. For the licences, see editor.esm.js.LEGAL.txt. */" },
});

const packageFolder = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const packages = new Set(Object.keys(metafile.inputs).flatMap((file) => file.match(packageFolder)?.[0] ?? []));
const licences = [...packages].sort().map((path) => {
  const { name, version } = JSON.parse(readFileSync(join(here, path, "package.json"), "utf8"));
  return `${name} ${version}\n\n${readFileSync(join(here, path, "LICENSE"), "utf8").trim()}\n`;
});
writeFileSync(`${outfile}.LEGAL.txt`, licences.join("\n---\n\n"));
