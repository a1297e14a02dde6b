/** The real addon in plain Node, standing where an editor window would. */
import assert from "node:assert/strict";
import { dist } from "../../extension/scripts/common.mjs";
import { loadAddon } from "../../extension/src/addon";
import type { LanguageFeatures, WindowState } from "../../extension/src/generated/addon";
import type { Project } from "./project";
import { eventually } from "./waiting";

export async function openWindow(
  project: Project,
  { root = project.root, restricted = false, answers = {} as Partial<LanguageFeatures> } = {},
) {
  Object.assign(process.env, { ...project.env, PATH: process.env.PATH });
  const { addon, binary } = loadAddon(dist);
  const nothing = () => Promise.resolve([]);
  let state: WindowState | undefined;
  const features: LanguageFeatures = {
    references: nothing,
    diagnostics: nothing,
    selection: () => Promise.resolve(undefined),
    evaluate: () => Promise.reject(new Error("nothing is being debugged")),
    steerDebugger: () => Promise.reject(new Error("nothing is being debugged")),
    showDebugger: () => Promise.resolve(false),
    ...answers,
  };
  const window = await addon.openWindow(root, binary, { restricted }, features, (next) => (state = next));
  // A test may have closed it already.
  project.closing({ close: () => window.close().catch(() => undefined) });
  return {
    window,
    state: () => state,
    becomes: (phase: WindowState["phase"]) => eventually(() => assert.equal(state?.phase, phase)),
  };
}
