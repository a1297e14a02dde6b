/** What a person does in a window, by keyboard and mouse. Set SCREENSHOTS to a folder to keep pictures, in both themes. */
import { join } from "node:path";
import type { Page } from "playwright-core";
import { eventually } from "../support/waiting";

export const NOTICES = ".notifications-toasts";
export const SIDEBAR = ".part.sidebar";
export const STATUS_BAR = ".statusbar";
export const DIALOG = ".monaco-dialog-box";
export const EDITORS = ".part.editor";
/** How long a person looks for an effect before trying again. */
export const GLANCE_MS = 5000;

export function personAt(page: Page) {
  const picker = page.locator(".quick-input-widget");
  const input = picker.locator("input[type=text]");
  const item = (label: string | RegExp) =>
    picker.locator(".label-name").getByText(label, { exact: true }).first();
  const pick = (label: string) => item(label).click();
  /** Whatever takes the focus closes the palette, and a person then opens it again. */
  const viaPalette = (typed: string, label: string | RegExp) =>
    eventually(async () => {
      await page.keyboard.press("F1");
      await input.fill(typed, { timeout: GLANCE_MS });
      await item(label).click({ timeout: GLANCE_MS });
    });
  const row = (text: string | RegExp) =>
    page.locator(`${SIDEBAR} .monaco-list-row`).filter({ hasText: text }).first();
  return {
    pick,
    row,
    /** Opens a row that has children. A click is lost if it comes while the view redraws. */
    expands: (text: string | RegExp) =>
      eventually(async () => {
        if ((await row(text).getAttribute("aria-expanded")) !== "true") await row(text).click();
        await row(text).and(page.locator('[aria-expanded="true"]')).waitFor({ timeout: GLANCE_MS });
      }),
    /** Clicks one of the buttons that a row of the sidebar shows on hovering. */
    async presses(button: string, text: string | RegExp) {
      await row(text).hover();
      await row(text).getByRole("button", { name: button, exact: true }).click();
    },
    /** Opens a file, and puts the cursor at the start of a line. */
    async opens(file: string, line: number) {
      await viaPalette(`${file}:${line}`, new RegExp(`^${file}`));
      await page.locator(".tab.active").getByText(file).waitFor();
      await page.locator(`.monaco-editor.focused[data-uri$="/${file}"]`).waitFor();
      await page.locator(STATUS_BAR).getByText(`Ln ${line}, Col 1`).waitFor();
    },
    sees: (text: string | RegExp, within = "body") => page.locator(within).getByText(text).first().waitFor(),
    clicks: (text: string, within: string) =>
      page.locator(within).getByText(text, { exact: true }).first().click(),
    /** Types into the picker that shows `heading`, as its title or its prompt. */
    async answer(heading: string | RegExp, text: string) {
      await picker
        .locator(".quick-input-title, .quick-input-message")
        .getByText(heading, { exact: true })
        .waitFor();
      await input.fill(text);
    },
    enter: () => page.keyboard.press("Enter"),
    command: (title: string, category = "Patchbay") =>
      viaPalette(`>${category}: ${title}`, `${category}: ${title}`),
    async photograph(name: string) {
      const folder = process.env.SCREENSHOTS;
      if (!folder) return;
      for (const [colorScheme, themeClass] of [
        ["light", "vs"],
        ["dark", "vs-dark"],
      ] as const) {
        await page.emulateMedia({ colorScheme });
        await page.locator(`.monaco-workbench.${themeClass}`).waitFor();
        await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), animations: "disabled" });
      }
    },
  };
}
