// Generated from the Rust code by `npm run generate`. Do not edit.

/** How this window uses one workspace's hub, whether it runs that itself or is its guest. */
export declare class HubHandle {
  /** Makes this window the owner, unless another has live sessions. */
  start(): Promise<void>;
  /** Becomes the owner at the cost of any other's sessions, and claims the default route. */
  takeOwnership(): Promise<void>;
  /** Restarts this window's hub if it runs with other settings. */
  configure(settings: WindowSettings): Promise<void>;
  stop(): Promise<void>;
  restart(): Promise<void>;
  close(): Promise<void>;
  /** Records a file's unsaved text, or with none that the file on disk is current. */
  setBuffer(path: string, text?: string | undefined | null): void;
  /** Takes the whole list, on every change. */
  setDebugSessions(sessions: Array<DebugSession>): void;
  /** Resolves with the session's id. `kernel` is the notebook that a Jupyter session joins. */
  startSession(kind: string, kernel?: string | undefined | null): Promise<string>;
  /** With no id, no session is active. */
  selectSession(id?: string | undefined | null): Promise<void>;
  transcript(id: string): Promise<string>;
  /** The HTTP endpoint's URL, with its token. */
  url(): Promise<string>;
  tools(): Promise<Array<Tool>>;
  /** Calls a tool with arguments as a person types them. The call is given up if `cancelled` resolves. */
  call(
    tool: string,
    typed: Record<string, string>,
    cancelled?: Promise<boolean> | undefined | null,
  ): Promise<ToolReply>;
  /** What each server offers, as a page to read. */
  describeServers(): Promise<string>;
  prompts(): Promise<Array<Tool>>;
  /** A prompt's messages, as text. */
  readPrompt(name: string, typed: Record<string, string>): Promise<string>;
  /** The commits that changed the symbol at a place in a file. Lines and columns count from 1. */
  symbolHistory(path: string, line: number, column: number): Promise<SymbolHistory>;
  /** A symbol's source at a git revision. */
  symbolSource(symbolId: string, revision: string): Promise<string>;
  /** The MCP result of reading one server's resource. */
  readResource(
    server: string,
    uri: string,
  ): Promise<{ contents: { uri: string; mimeType?: string; text?: string }[] }>;
  /** The servers as they are once the config files have been applied. */
  reload(): Promise<import("./tools").status.ServerStatus[]>;
  /** Resolves once the server runs or has stopped. */
  steer(server: string, action: "start" | "stop" | "restart" | "try"): Promise<void>;
  /** The other workspaces in which somebody has called this server of the user's config. */
  otherWorkspacesUsing(server: string): Promise<Array<string>>;
  /** The repository's servers and test commands that wait for approval, each with its name. */
  pendingApprovals(): Promise<[string, import("./tools").status.Approval][]>;
  /** Approves a repository's entry, unless it has changed since the status gave `fingerprint`. */
  approve(server: string, fingerprint: string): Promise<void>;
  /** Signs in to a remote server. `open` is given the page to show. */
  login(server: string, open: (page: string) => void): Promise<void>;
  /** Brings the declarations of `mcp` up to date in a file outside the workspace, and names it. */
  writeDeclarations(): Promise<string>;
  auditFile(): string;
  /** Answers one of the status's questions. */
  answer(id: number, answer: "once" | "always" | "deny"): Promise<void>;
  /** Lets an agent do these things from now on, as "Always Allow" does for a call that still waits. */
  allow(permissions: Array<string>, agent: string): Promise<void>;
  revokePermission(what: string, agent?: string | undefined | null): Promise<void>;
  revokeApproval(name: string): Promise<void>;
}

export interface Activation {
  outcomes: Array<Outcome>;
  /** The user has yet to be told that Patchbay registers by itself. */
  isFirst: boolean;
  /** The path of `patchbay` that outlasts updates. */
  binary: string;
}

/** Adds a server to the config of the workspace at `root`, or with none to the user's. */
export declare function addServer(
  name: string,
  text: string,
  root?: string | undefined | null,
): Promise<void>;

/** A server in an agent's file. */
export interface Candidate {
  agent: string;
  title: string;
  file: string;
  /** The one folder for which the user's own file has this server. */
  folder?: string;
  name: string;
  summary: string;
  /** Why it cannot be imported. */
  obstacle?: string;
}

export interface Candidates {
  found: Array<Candidate>;
  failures: Array<Outcome>;
}

/** The HTTPS endpoint's certificate, which is made if there is none. */
export declare function certificate(): Promise<Certificate>;

export interface Certificate {
  file: string;
  /** Makes this system trust it. For PowerShell on Windows, and else `sh`. */
  installCommand: string;
}

/** Why a text is no URL, command line or JSON entry, if it is none. */
export declare function checkServerEntry(text: string): string | null;

export interface Commit {
  id: string;
  author: string;
  date: string;
  subject: string;
  /** `changed`, `added`, or how it was renamed or moved. */
  change: string;
  /** What named the symbol once this commit was made. */
  symbolAfter: string;
  /** What named it before. Absent if this commit added it. */
  symbolBefore?: string;
}

/** What an agent asks of a debug session that the user has started. */
export interface DebugAction {
  key: string;
  action: "break" | "clear" | "continue" | "next" | "step_in" | "step_out" | "pause";
  breakpoints: Array<DebugBreakpoint>;
  /** How long to wait for a stop, in milliseconds. */
  timeout: number;
}

export interface DebugBreakpoint {
  path: string;
  /** From 1. */
  line: number;
  condition?: string;
}

export interface DebugEvaluation {
  value?: string;
  error?: string;
  output: string;
  /** Innermost first. Empty unless it is paused. */
  stack: Array<Frame>;
  /** The frame that ran the code, unless that is the innermost. */
  frame?: Frame;
  variables: Array<Variable>;
}

/** An agent's debugger, which the editor can join as a client of its adapter. */
export interface DebuggerAddress {
  name: string;
  port: number;
  token: string;
}

export interface DebugRequest {
  key: string;
  /** Blank code evaluates nothing. */
  code: string;
}

export interface DebugSession {
  /** Names it in a request to evaluate. */
  key: string;
  name: string;
  /** Where it has stopped, unless it is running. */
  pausedAt?: string;
}

/** Where clients with no folder of their own go. */
export interface DefaultRoute {
  /** The workspace, unless it is undecided. */
  root?: string;
  /** A window has claimed it, rather than being the only one. */
  claimed: boolean;
}

export interface Diagnostic {
  place: Place;
  severity: "error" | "warning";
  message: string;
  source?: string;
  code?: string;
}

/** Where a server's entry is written. */
export interface EntryPlace {
  file: string;
  /** From 1. */
  line: number;
}

export declare function findServerEntry(name: string, root?: string | undefined | null): Promise<EntryPlace>;

/** The servers in the files of the workspace at `root`, or with none in the user's. */
export declare function findServers(root?: string | undefined | null): Promise<Candidates>;

/** Sends the log of every hub in this process to `listener`. */
export declare function followLog(listener: (record: LogRecord) => void): void;

export interface Frame {
  name: string;
  path?: string;
  /** From 1. */
  line: number;
}

/**
 * Imports some of what `findServers` gave for the same `root`, if they start behind a hub.
 * The user's own servers are tried in the workspace at `openRoot`, or with none in an empty folder.
 */
export declare function importServers(
  chosen: Array<Candidate>,
  moving: boolean,
  binary: string,
  root?: string | undefined | null,
  openRoot?: string | undefined | null,
): Promise<Array<Outcome>>;

/** What the editor can be asked. */
export interface LanguageFeatures {
  references: (place: Place) => Promise<Place[]>;
  diagnostics: () => Promise<Diagnostic[]>;
  selection: () => Promise<Selection | undefined>;
  evaluate: (request: DebugRequest) => Promise<DebugEvaluation>;
  steerDebugger: (action: DebugAction) => Promise<"running" | "paused" | "ended">;
  showDebugger: (address: DebuggerAddress) => Promise<boolean>;
}

export interface LogRecord {
  level: "error" | "warn" | "info" | "debug";
  message: string;
}

/** The text that stands for a server's resource in a prompt. */
export declare function mentionOf(server: string, uri: string): string;

/** Joins this window to the workspace at `root`, without starting a hub. `binary` is the `patchbay` program. */
export declare function openWindow(
  root: string,
  binary: string,
  settings: WindowSettings,
  features: LanguageFeatures,
  onChange: (state: WindowState) => void,
): Promise<HubHandle>;

/** What was done to one entry. */
export interface Outcome {
  agent: string;
  title: string;
  server: string;
  effect:
    | "registered"
    | "updated"
    | "unchanged"
    | "unregistered"
    | "hooked"
    | "unhooked"
    | "imported"
    | "moved"
    | "waiting"
    | "handedBack"
    | "skipped"
    | "failed";
  /** All of it, in a line. */
  text: string;
}

export interface Parameter {
  name: string;
  description: string;
  required: boolean;
  /** The values that it can take, if they are few. */
  choices: Array<string>;
}

/** A standing yes. */
export interface Permission {
  /** As `patchbay allow` takes it. */
  what: string;
  /** Absent if it holds for every agent. */
  agent?: string;
  /** In words that follow "may". */
  action: string;
}

/** A place in a file, counted as the editor does: from 0, in UTF-16 units. */
export interface Place {
  path: string;
  line: number;
  column: number;
}

export declare function register(agents: Array<string>, binary: string): Promise<Array<Outcome>>;

export declare function registerHooks(agents: Array<string>, binary: string): Promise<Array<Outcome>>;

/** Brings the stable binary up to `binary`, and registers with those of `agents` that are installed. */
export declare function registerUnasked(agents: Array<string>, binary: string): Promise<Activation>;

export declare function removeServer(name: string, root?: string | undefined | null): Promise<void>;

export interface Selection {
  place: Place;
  endLine: number;
  text: string;
  /** When the user was last there, in milliseconds since 1970. Of several windows, the latest counts. */
  time: number;
}

export declare function setServerDisabled(
  name: string,
  isDisabled: boolean,
  root?: string | undefined | null,
): Promise<void>;

/** Where Patchbay stands with one agent. */
export interface Standing {
  agent: string;
  title: string;
  file: string;
  installed: boolean;
  registered: boolean;
  /** Whether it has Patchbay's hooks. Absent if it can have none. */
  hooked?: boolean;
}

export declare function surveyAgents(): Promise<Array<Standing>>;

export interface SymbolHistory {
  qualifiedName: string;
  /** Newest first. */
  commits: Array<Commit>;
  /** Why the list is not whole, such as a shallow clone. */
  notes: Array<string>;
}

/** The registered agents to offer hooks for. Once it has named any, it names none again. */
export declare function takeHooksOffer(): Promise<Array<string>>;

/** A tool or a prompt. */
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

export declare function undoMove(agent: string, server: string): Promise<Array<Outcome>>;

export declare function unregister(agents: Array<string>): Promise<Array<Outcome>>;

export declare function unregisterHooks(agents: Array<string>): Promise<Array<Outcome>>;

export interface Variable {
  scope: string;
  name: string;
  value: string;
}

export interface WindowSettings {
  httpPort?: number;
  /** The user has not trusted the workspace. */
  restricted: boolean;
}

export interface WindowState {
  phase: "stopped" | "starting" | "owner" | "guest";
  /** The status of the workspace's hub, wherever it runs. */
  status?: Omit<import("./tools").status.Result, "backends" | "unparsedLanguages">;
  /** Why the last attempt to start failed. */
  error?: string;
  /** The pid of an owner that holds the workspace and does not answer. */
  stuckOwner?: number;
  defaultRoute?: DefaultRoute;
  /** What agents may do in this workspace without asking. */
  permissions?: Array<Permission>;
  /** The entries of `.patchbay.json` that the user has approved. */
  approved?: Array<string>;
}

/** The workspace that a folder belongs to. */
export declare function workspaceRoot(folder: string): Promise<string>;
