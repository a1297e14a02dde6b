import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SETTINGS = {
  // A browser editor saves by itself, which would leave no buffer unsaved.
  "files.autoSave": "off",
  // The browser says which theme, so that a screenshot can be taken in both.
  "window.autoDetectColorScheme": true,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  // A tooltip under the resting pointer would cover the next row.
  "workbench.hover.delay": 600_000,
  "security.workspace.trust.startupPrompt": "never",
  "terminal.integrated.gpuAcceleration": "off",
  "debug.openDebug": "neverOpen",
  "debug.internalConsoleOptions": "neverOpen",
  "typescript.disableAutomaticTypeAcquisition": true,
};

export function writeSettings(userData: string, more: object = {}): void {
  mkdirSync(join(userData, "User"), { recursive: true });
  writeFileSync(join(userData, "User/settings.json"), JSON.stringify({ ...SETTINGS, ...more }));
}
