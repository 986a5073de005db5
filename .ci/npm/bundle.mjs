// Builds the bundles that are committed, so that "go install" needs no Node: the editor's libraries, with the
// licence of each package, and the MCP App. The same sources and lock file give the same bytes.
// With --check it writes nothing, and fails if a committed file is out of date.

import { buildSync } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const here = import.meta.dirname;
const root = join(here, "../..");
const consoleFolder = "server/internal/console";
const common = { bundle: true, format: "esm", preserveSymlinks: true, write: false };

/** @returns {Record<string, string>} each file's text, by its path */
function editorFiles() {
  const { metafile, outputFiles } = buildSync({
    ...common,
    absWorkingDir: here,
    entryPoints: ["editor.js"],
    minify: true,
    metafile: true,
    banner: { js: "/*! Built by .ci/npm/bundle.mjs. For the licences, see editor.esm.js.LEGAL.txt. */" },
  });
  const packageFolder = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
  const packages = new Set(Object.keys(metafile.inputs).flatMap((file) => file.match(packageFolder)?.[0] ?? []));
  const licences = [...packages].sort().map((path) => {
    const { name, version } = JSON.parse(readFileSync(join(here, path, "package.json"), "utf8"));
    return `${name} ${version}\n\n${readFileSync(join(here, path, "LICENSE"), "utf8").trim()}\n`;
  });
  const path = `${consoleFolder}/static/third_party/editor.esm.js`;
  return { [path]: outputFiles[0].text, [`${path}.LEGAL.txt`]: licences.join("\n---\n\n") };
}

/** @returns {Record<string, string>} the app as one page, which loads nothing */
function appFiles() {
  /** @param {string} entry */
  const build = (entry) =>
    buildSync({
      ...common,
      absWorkingDir: join(root, consoleFolder),
      entryPoints: [entry],
      // Names stay, so that a change to code which the app leaves out doesn't change the bundle.
      minifyWhitespace: true,
      minifySyntax: true,
      legalComments: "none",
      // The page has no address from which the console's links could be made.
      define: { "import.meta.url": '"https://console.invalid/static/lib/"' },
    }).outputFiles[0].text;
  const licence = readFileSync(join(root, consoleFolder, "static/third_party/dagre.esm.js.LEGAL.txt"), "utf8");
  const page = `<!doctype html>
<!-- Built by .ci/npm/bundle.mjs from ${consoleFolder}/app. It includes dagre, whose licence follows.

${licence}-->
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>wf</title>
<style>${build("app/app.css")}</style>
<body>
<script type="module">${build("app/main.js")}</script>
`;
  return { "mcpfront/app.html": page };
}

for (const [path, text] of Object.entries({ ...editorFiles(), ...appFiles() })) {
  if (!process.argv.includes("--check")) {
    writeFileSync(join(root, path), text);
  } else if (readFileSync(join(root, path), "utf8") !== text) {
    console.error(`${path} is out of date. To build it again, run: node .ci/npm/bundle.mjs`);
    process.exitCode = 1;
  }
}
