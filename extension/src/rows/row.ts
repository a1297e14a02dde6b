/** What the sidebar's views show, as plain data. */

export interface Row {
  /** Tells a row from its siblings, where the label does not. */
  key?: string;
  label: string;
  description?: string | undefined;
  /** Shown on hovering, in place of the label and description. */
  tooltip?: string;
  icon?: string;
  tone?: Tone | undefined;
  /** A command's id and arguments, run on a click. */
  command?: [string, ...string[]] | undefined;
  /** The buttons that it has, and the arguments of their commands. */
  actions?: { offered: string[]; root?: string; subjects?: string[] };
  children?: Row[];
  expanded?: boolean;
}

/** The colour of an icon. */
export type Tone = "good" | "warning" | "error";

export function group(label: string, icon: string, children: Row[]): Row {
  return { label, icon, children, description: children.length > 0 ? String(children.length) : "none" };
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Who did something, which the hub gives as an agent's name, or else "user" or "operator". */
export function describeActor(actor: string): string {
  return actor === "user" || actor === "operator" ? "you" : actor;
}

/** A row has room for few words, and what a process printed as it ended says the most. */
export function lastWords(error: string): string {
  return /after printing "(.+)"/.exec(error)?.[1] ?? error;
}
