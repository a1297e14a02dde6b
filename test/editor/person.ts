/** What a person does in a window, by keyboard and mouse. Set SCREENSHOTS to a folder to keep pictures. */
import { join } from "node:path";
import type { Page } from "playwright-core";

export function personAt(page: Page) {
  const picker = page.locator(".quick-input-widget");
  const input = picker.locator("input[type=text]");
  const pick = (label: string) =>
    picker.locator(".label-name").getByText(label, { exact: true }).first().click();
  return {
    pick,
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
    async command(title: string, category = "Patchbay") {
      await page.keyboard.press("F1");
      await input.fill(`>${category}: ${title}`);
      await pick(`${category}: ${title}`);
    },
    async photograph(name: string) {
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    },
  };
}
