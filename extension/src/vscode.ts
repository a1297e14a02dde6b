/** The editor's API, imported once. The bundle copies all of it for each import, which slows activation. */
export * from "vscode";
