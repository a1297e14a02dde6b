// Generated from the Rust code by `npm run generate`. Do not edit.

/** This editor window's part in one workspace. */
export declare class Window {
  /** Makes this window the owner, taking over from any other. */
  start(): Promise<void>;
  stop(): Promise<void>;
  restart(): Promise<void>;
  close(): Promise<void>;
  /** Records a file's unsaved text, or with none that the file on disk is current. */
  setBuffer(path: string, text?: string | undefined | null): void;
  /** The HTTP endpoint's URL, with its token. */
  url(): Promise<string>;
  tools(): Promise<Array<Tool>>;
  /** Calls a tool with arguments as a person types them. */
  call(tool: string, typed: Record<string, string>): Promise<ToolReply>;
}

export interface Diagnostic {
  place: Place;
  severity: "error" | "warning";
  message: string;
  source?: string;
  code?: string;
}

/** Sends the log of every hub in this process to `listener`. */
export declare function followLog(listener: (record: LogRecord) => void): void;

/** What the editor can be asked. */
export interface LanguageFeatures {
  references: (place: Place) => Promise<Place[]>;
  diagnostics: () => Promise<Diagnostic[]>;
}

export interface LogRecord {
  level: "error" | "warn" | "info" | "debug";
  message: string;
}

/** A stopped window on the workspace at `root`. `binary` is the `patchbay` program. */
export declare function openWindow(
  root: string,
  binary: string,
  features: LanguageFeatures,
  onChange: (state: WindowState) => void,
): Promise<Window>;

export interface Parameter {
  name: string;
  description: string;
  required: boolean;
  /** The values that it can take, if they are few. */
  choices: Array<string>;
}

/** A place in a file, counted as the editor does: from 0, in UTF-16 units. */
export interface Place {
  path: string;
  line: number;
  column: number;
}

export interface Tool {
  name: string;
  description: string;
  parameters: Array<Parameter>;
}

export interface ToolReply {
  text: string;
  /** The typed value, when the call said `format: "json"`. */
  value?: unknown;
  isError: boolean;
}

export interface WindowState {
  phase: "stopped" | "starting" | "owner" | "guest";
  /** The status of the workspace's hub, wherever it runs. */
  status?: Omit<import("./tools").status.Result, "backends">;
  /** Why the last attempt to start failed. */
  error?: string;
}

/** The workspace that a folder belongs to. */
export declare function workspaceRoot(folder: string): Promise<string>;
