// third_party/editor.esm.js has the types of its source, which tsconfig.json names.

declare module "*/editor.esm.js" {
  export * from "editor-libraries";
}
