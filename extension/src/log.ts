/** The hub's log: all of it in an output channel, and its latest lines by server. */
import type * as vscode from "./vscode";
import type { Addon } from "./addon";

const KEPT_LINES = 2000;

export interface Log {
  channel: vscode.LogOutputChannel;
  linesAbout: (server: string) => string[];
}

export function followLog(addon: Addon, channel: vscode.LogOutputChannel): Log {
  const recent: { time: Date; level: string; message: string }[] = [];
  addon.followLog(({ level, message }) => {
    channel[level](message);
    if (level !== "debug" && recent.push({ time: new Date(), level, message }) > KEPT_LINES) recent.shift();
  });
  const linesAbout = (server: string) =>
    recent
      .filter(({ message }) => message.startsWith(`${server}: `) || message.startsWith(`${server} `))
      .map(({ time, level, message }) => `${time.toTimeString().slice(0, 8)} [${level}] ${message}`);
  return { channel, linesAbout };
}
