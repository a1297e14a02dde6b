// Generated from the Rust code by `npm run generate`. Do not edit.

export namespace status {
  export type OwnerKind = "window" | "headless";
  export type Transport = "stdio" | "http" | "sse";
  export type IndexState = "indexing" | "ready";
  export type ServerState =
    | "idle"
    | "starting"
    | "running"
    | "restarting"
    | "stopped"
    | "failed"
    | "disabled"
    | "needsApproval"
    | "needsLogin";
  export type SessionState = "idle" | "busy" | "paused" | "running" | "lost";
  export type CallOutcome = "started" | "ok" | "error" | "denied" | "cancelled" | "inputRequired";

  export interface Result {
    workspace: string;
    owner: Owner;
    /**
     * The agents that are connected.
     */
    clients: ClientStatus[];
    index: IndexStatus | null;
    servers: ServerStatus[];
    sessions: SessionStatus[];
    /**
     * The edits that can still be undone, oldest first.
     */
    edits: PendingEdit[];
    /**
     * What is wrong in the config files.
     */
    problems: Problem[];
    /**
     * Calls that wait for the user's permission.
     */
    questions: Question[];
    /**
     * The latest calls, newest last.
     */
    recentCalls: RecentCall[];
    /**
     * The sources of answers about code, as `ast_index_status` gives them.
     */
    backends: {
      [k: string]: unknown;
    };
    /**
     * How many files there are in each language that has no parser.
     */
    unparsedLanguages: {
      [k: string]: number;
    };
  }
  /**
   * The process that serves a workspace.
   */
  export interface Owner {
    kind: OwnerKind;
    pid: number;
    version: string;
    socket: string;
    /**
     * The HTTP endpoint, without its token.
     */
    url: string | null;
  }
  export interface ClientStatus {
    id: number;
    name: string;
    version: string | null;
    transport: Transport;
    /**
     * The revision of MCP that it speaks.
     */
    protocol: string | null;
    /**
     * The servers of which it has a running copy of its own.
     */
    ownServers: string[];
  }
  export interface IndexStatus {
    state: IndexState;
    /**
     * Files read so far.
     */
    done: number;
    total: number;
  }
  /**
   * A supervised MCP server, with what it last said that it offers.
   */
  export interface ServerStatus {
    name: string;
    state: ServerState;
    /**
     * Where a server is defined.
     */
    origin: "builtin" | "user" | "project";
    /**
     * Its program, or its URL as far as the host.
     */
    target: string | null;
    /**
     * The revision of MCP that it speaks.
     */
    protocol: string | null;
    pid: number | null;
    restarts: number;
    /**
     * Why it last ended unasked.
     */
    lastError: string | null;
    capabilities: string[];
    tools: string[];
    /**
     * URIs and URI templates.
     */
    resources: string[];
    /**
     * What the server calls each of them, by URI. Only the user is told.
     */
    resourceNames?: {
      [k: string]: string;
    };
    prompts: string[];
    /**
     * Tools that were repaired or withheld, and why.
     */
    warnings: string[];
    approval: Approval | null;
    /**
     * Who has called it, and so may have state in it that would end with this hub.
     */
    usedBy: string[];
  }
  /**
   * A repository's entry that the user has yet to approve.
   */
  export interface Approval {
    /**
     * Names this exact entry, so that what is approved is what was shown.
     */
    fingerprint: string;
    /**
     * The entry as JSON, with its variables unexpanded.
     */
    entry: string;
    /**
     * The workspace's files that the entry names. A change to one needs approval again.
     */
    files: string[];
  }
  export interface SessionStatus {
    id: string;
    kind: string;
    state: SessionState;
    /**
     * It is the one that `"active"` names.
     */
    active: boolean;
    /**
     * `user`, or an agent's name.
     */
    startedBy: string;
    /**
     * The id, among `clients`, of the agent whose own it is.
     */
    clientId?: number | null;
    /**
     * Its program, where a debugger has stopped, or why its state was lost.
     */
    detail: string;
    /**
     * Grows whenever its transcript does.
     */
    evaluations: number;
    /**
     * It runs apart from the hub, and the next hub takes it up.
     */
    outlivesHub: boolean;
  }
  /**
   * An edit that can still be undone.
   */
  export interface PendingEdit {
    /**
     * What `undo_edit` takes.
     */
    editId: string;
    /**
     * What was done.
     */
    summary: string;
    /**
     * `user`, or an agent's name.
     */
    author: string;
    /**
     * In RFC 3339 form.
     */
    time: string;
    /**
     * The files that it changed, made or deleted.
     */
    files: string[];
    /**
     * Why it needs the user's attention.
     */
    problem?: string | null;
  }
  /**
   * Something in a config file that does not work as it is written.
   */
  export interface Problem {
    file: string;
    line: number | null;
    message: string;
  }
  /**
   * A call that waits for the user's permission.
   */
  export interface Question {
    id: number;
    client: string;
    /**
     * What `patchbay allow` would be given for it.
     */
    tool: string;
    /**
     * The same, as a list.
     */
    permissions: string[];
    /**
     * What the agent would be allowed to do, in words that follow "may it".
     */
    action: string;
    /**
     * The whole of the code that would run, or of the call's arguments as JSON.
     */
    arguments: string;
    /**
     * The language of `arguments`, as editors name it.
     */
    language: string;
  }
  export interface RecentCall {
    id: string;
    /**
     * When it began, in RFC 3339 form.
     */
    time: string;
    client: string;
    tool: string;
    outcome: CallOutcome;
    durationMs?: number | null;
  }
}

export namespace search_symbols {
  export type SymbolKind =
    | "module"
    | "class"
    | "interface"
    | "enum"
    | "type"
    | "function"
    | "method"
    | "field"
    | "constant"
    | "variable"
    | "macro";
  export type Visibility = ("public" | "protected" | "private") | "internal";

  export interface Result {
    symbols: Symbol[];
    total: number;
    note?: string | null;
    /**
     * With `unused`, when some files could not be read: those that nothing else uses. `symbols` is then empty.
     */
    unconfirmed?: Symbol[];
    /**
     * Files and folders that may hold more uses, and could not be searched. The first 100.
     */
    unread?: Skipped[];
    unreadTotal?: number;
    /**
     * Source files that were not searched, because the agent's own settings deny them. The first 100.
     */
    deniedFiles?: string[];
    truncated?: boolean;
    /**
     * Pass it back as `cursor` for the rest.
     */
    nextCursor?: string | null;
    /**
     * How to ask for less.
     */
    narrow?: string | null;
  }
  export interface Symbol {
    /**
     * Survives restarts, and edits elsewhere in the file.
     */
    stableId: string;
    name: string;
    qualifiedName: string;
    kind: SymbolKind;
    signature: string;
    location: Location;
    moduleId: string;
    visibility: Visibility;
    /**
     * The URLs that lead to it, such as `GET /items/{id}`. Given by search_symbols and get_symbol.
     */
    routes?: string[];
  }
  /**
   * At the name; `endLine` is where the definition ends.
   */
  export interface Location {
    /**
     * The path from the workspace's root, with forward slashes.
     */
    fileId: string;
    startLine: number;
    startColumn: number;
    endLine?: number | null;
  }
  /**
   * A file or folder that is not indexed, or could not be read at all.
   */
  export interface Skipped {
    fileId: string;
    reason: string;
  }
}

export namespace find_references {
  export type SymbolKind =
    | "module"
    | "class"
    | "interface"
    | "enum"
    | "type"
    | "function"
    | "method"
    | "field"
    | "constant"
    | "variable"
    | "macro";
  export type Visibility = ("public" | "protected" | "private") | "internal";
  export type ReferenceKind =
    ("call" | "read" | "write" | "import" | "reexport" | "type" | "extends") | "declaration";

  export interface Result {
    symbol: Symbol;
    /**
     * `builtin`, `names` (by scope and name, without types), `scip` or `editor`; several are joined by `+`.
     */
    backend: string;
    /**
     * Uses that are proven to mean the symbol.
     */
    references: Entry[];
    total: number;
    /**
     * Uses of its name whose receiver is unknown. A page holds them after all of `references`.
     */
    possible: Entry[];
    possibleTotal: number;
    /**
     * The name in strings, templates, configuration or any other text, where it is not shown to be another
     * symbol. Comments and prose come last. Up to `limit`.
     */
    mentions: MentionedLine[];
    mentionsTotal: number;
    /**
     * Files and folders that may hold more uses, and could not be searched. The first 100.
     */
    unread: Skipped[];
    unreadTotal: number;
    /**
     * The files with the most references, up to `limit`.
     */
    files: FileCount[];
    fileTotal: number;
    /**
     * What the possible uses hang on, the commonest first.
     */
    receivers: ReceiverCount[];
    truncated?: boolean;
    /**
     * Pass it back as `cursor` for the rest.
     */
    nextCursor?: string | null;
    /**
     * How to ask for less.
     */
    narrow?: string | null;
    drilldowns: Drilldown[];
    note?: string | null;
  }
  export interface Symbol {
    /**
     * Survives restarts, and edits elsewhere in the file.
     */
    stableId: string;
    name: string;
    qualifiedName: string;
    kind: SymbolKind;
    signature: string;
    location: Location;
    moduleId: string;
    visibility: Visibility;
    /**
     * The URLs that lead to it, such as `GET /items/{id}`. Given by search_symbols and get_symbol.
     */
    routes?: string[];
  }
  /**
   * At the name; `endLine` is where the definition ends.
   */
  export interface Location {
    /**
     * The path from the workspace's root, with forward slashes.
     */
    fileId: string;
    startLine: number;
    startColumn: number;
    endLine?: number | null;
  }
  export interface Entry {
    location: Location1;
    kind: ReferenceKind;
    /**
     * The definition that the use is in; empty at the top of a file.
     */
    container: string;
    /**
     * The line, or the whole call, capped.
     */
    text: string;
    /**
     * The overridden or overriding member that this use names.
     */
    via?: string | null;
    receiver?: string | null;
    /**
     * Numbered lines around it, if `context` was asked for.
     */
    context?: string | null;
  }
  /**
   * Lines and columns start at 1, and columns count characters.
   */
  export interface Location1 {
    /**
     * The path from the workspace's root, with forward slashes.
     */
    fileId: string;
    startLine: number;
    startColumn: number;
    endLine?: number | null;
  }
  export interface MentionedLine {
    location: Location1;
    /**
     * The line, capped.
     */
    text: string;
  }
  /**
   * A file or folder that is not indexed, or could not be read at all.
   */
  export interface Skipped {
    fileId: string;
    reason: string;
  }
  export interface FileCount {
    fileId: string;
    count: number;
  }
  export interface ReceiverCount {
    receiver: string;
    count: number;
  }
  /**
   * A call that is ready to make.
   */
  export interface Drilldown {
    tool: string;
    arguments: unknown;
  }
}

export namespace get_architecture {
  export type SymbolKind =
    | "module"
    | "class"
    | "interface"
    | "enum"
    | "type"
    | "function"
    | "method"
    | "field"
    | "constant"
    | "variable"
    | "macro";
  export type Visibility = ("public" | "protected" | "private") | "internal";

  export interface Result {
    modules: Module[];
    /**
     * The heaviest first.
     */
    dependencies: Dependency[];
    /**
     * Groups of modules that all reach each other.
     */
    cycles: string[][];
    entryPoints: string[];
    keySymbols: KeySymbol[];
    mermaid?: string | null;
    /**
     * Outside tests. The most changed first.
     */
    hotspots?: Hotspot[];
    /**
     * The latest commits, without merges and those of more than 30 files.
     */
    commitsRead?: number;
    /**
     * The date of the oldest.
     */
    since?: string;
    /**
     * The clone has no earlier commits.
     */
    isShallow?: boolean;
    /**
     * How many changed files were too many to look into.
     */
    filesNotRead?: number;
  }
  export interface Module {
    id: string;
    /**
     * The folder or file from the workspace's root; absent for a library.
     */
    path?: string | null;
    files: number;
    symbols: number;
  }
  export interface Dependency {
    from: string;
    to: string;
    /**
     * How many times a name of `to` is imported in `from`.
     */
    weight: number;
  }
  export interface KeySymbol {
    /**
     * Survives restarts, and edits elsewhere in the file.
     */
    stableId: string;
    name: string;
    qualifiedName: string;
    kind: SymbolKind;
    signature: string;
    location: Location;
    moduleId: string;
    visibility: Visibility;
    /**
     * The URLs that lead to it, such as `GET /items/{id}`. Given by search_symbols and get_symbol.
     */
    routes?: string[];
    /**
     * How many files import it.
     */
    importedBy: number;
  }
  /**
   * At the name; `endLine` is where the definition ends.
   */
  export interface Location {
    /**
     * The path from the workspace's root, with forward slashes.
     */
    fileId: string;
    startLine: number;
    startColumn: number;
    endLine?: number | null;
  }
  export interface Hotspot {
    symbol: Symbol;
    commits: number;
    /**
     * Those who made most of them.
     */
    authors: string[];
    changesWith: Companion[];
  }
  export interface Symbol {
    /**
     * Survives restarts, and edits elsewhere in the file.
     */
    stableId: string;
    name: string;
    qualifiedName: string;
    kind: SymbolKind;
    signature: string;
    location: Location1;
    moduleId: string;
    visibility: Visibility;
    /**
     * The URLs that lead to it, such as `GET /items/{id}`. Given by search_symbols and get_symbol.
     */
    routes?: string[];
  }
  /**
   * At the name; `endLine` is where the definition ends.
   */
  export interface Location1 {
    /**
     * The path from the workspace's root, with forward slashes.
     */
    fileId: string;
    startLine: number;
    startColumn: number;
    endLine?: number | null;
  }
  export interface Companion {
    fileId: string;
    commits: number;
  }
}

export namespace get_import_map {
  export interface Result {
    /**
     * Folders and files, each after its parent. A folder that holds only one folder is left out.
     */
    nodes: MapNode[];
    /**
     * Between files.
     */
    imports: MapImport[];
    /**
     * Between nodes with the same parent. The heaviest first.
     */
    dependencies: MapDependency[];
    /**
     * Groups of nodes with the same parent that all reach each other.
     */
    cycles: number[][];
  }
  export interface MapNode {
    /**
     * From the workspace's root, which is itself the empty path.
     */
    path: string;
    /**
     * Absent for the first node, which holds all the others.
     */
    parent?: number | null;
    isFile: boolean;
    files: number;
    symbols: number;
  }
  export interface MapImport {
    from: number;
    to: number;
    weight: number;
    /**
     * The first line of `from` that names `to`.
     */
    line: number;
  }
  export interface MapDependency {
    from: number;
    to: number;
    /**
     * How many times a name of `to` is imported in `from`.
     */
    weight: number;
  }
}

export namespace query_ast_context {
  export type SymbolKind =
    | "module"
    | "class"
    | "interface"
    | "enum"
    | "type"
    | "function"
    | "method"
    | "field"
    | "constant"
    | "variable"
    | "macro";
  export type Visibility = ("public" | "protected" | "private") | "internal";

  export interface Result {
    /**
     * The best first.
     */
    matches: Match[];
    total: number;
    /**
     * The budget left some definitions at their signature.
     */
    truncated?: boolean;
    /**
     * The report is over 64 KiB, so its middle was not read.
     */
    middleSkipped?: boolean;
    /**
     * Source files that were not searched, because the agent's own settings deny them. The first 100.
     */
    deniedFiles?: string[];
  }
  export interface Match {
    symbol: Symbol;
    /**
     * From 0 to 1.
     */
    score: number;
    /**
     * Why it is listed, in a few words.
     */
    why: string;
    /**
     * The whole definition as numbered lines; a long class as its members; else just the signature.
     */
    source: string;
  }
  export interface Symbol {
    /**
     * Survives restarts, and edits elsewhere in the file.
     */
    stableId: string;
    name: string;
    qualifiedName: string;
    kind: SymbolKind;
    signature: string;
    location: Location;
    moduleId: string;
    visibility: Visibility;
    /**
     * The URLs that lead to it, such as `GET /items/{id}`. Given by search_symbols and get_symbol.
     */
    routes?: string[];
  }
  /**
   * At the name; `endLine` is where the definition ends.
   */
  export interface Location {
    /**
     * The path from the workspace's root, with forward slashes.
     */
    fileId: string;
    startLine: number;
    startColumn: number;
    endLine?: number | null;
  }
}

export namespace expand_mentions {
  export interface Result {
    /**
     * The text as it was, followed by one block for each resource.
     */
    text: string;
    resources: Mention[];
    errors: Unexpanded[];
  }
  export interface Mention {
    server: string;
    uri: string;
  }
  export interface Unexpanded {
    mention: string;
    message: string;
  }
}

export namespace list_runtimes {
  export interface Result {
    runtimes: RuntimeReport[];
    sessionKinds: KindReport[];
    /**
     * The rule for all but the sandbox: `allow`, `ask` or `deny`.
     */
    hostPolicy: "allow" | "ask" | "deny";
    /**
     * The version of TypeScript that checks scripts, if there is one.
     */
    typescript: string | null;
  }
  export interface RuntimeReport {
    /**
     * What runs a script.
     */
    name: ("sandbox" | "node" | "deno" | "bun") | "quickjs";
    /**
     * It ran a script just now.
     */
    available: boolean;
    /**
     * Why it did not.
     */
    problem?: string | null;
    version?: string | null;
    /**
     * Whether a script has `tools`, `timers`, `files`, `network`, `environment` and `processes`.
     */
    capabilities: {
      [k: string]: boolean;
    };
    durationMs: number;
  }
  export interface KindReport {
    kind: string;
    available: boolean;
    /**
     * The program that it would run, or what is missing.
     */
    detail: string;
  }
}

export namespace diagnostics {
  export type Severity = "error" | "warning";

  export interface Result {
    /**
     * `changes` with `since`. Else `editor`, or `syntax` when there is none to ask.
     */
    backend: string;
    /**
     * Errors first.
     */
    diagnostics: Diagnostic[];
    /**
     * The number of files in each language that Patchbay does not check: with `since`, of the changed ones.
     */
    unchecked?: {
      [k: string]: number;
    };
    /**
     * With `since`, how many source files differ.
     */
    changedFiles?: number | null;
    /**
     * Changed files with syntax errors. What they break elsewhere is not known.
     */
    unparsable?: string[];
    /**
     * How many more problems are in files that you may not read.
     */
    hidden?: number | null;
    /**
     * For each changed or removed member, how many uses of its name have a receiver of unknown type.
     */
    unjudged?: {
      [k: string]: number;
    };
    /**
     * With `deep`, the commands that were run.
     */
    checkers?: string[];
    /**
     * With `deep`, why the others gave no answer.
     */
    checkersNotRun?: string[];
    total: number;
    truncated?: boolean;
    /**
     * Pass it back as `cursor` for the rest.
     */
    nextCursor?: string | null;
    /**
     * How to ask for less.
     */
    narrow?: string | null;
  }
  export interface Diagnostic {
    location: Location;
    severity: Severity;
    message: string;
    source?: string | null;
    code?: string | null;
    /**
     * With `since`, the change that broke it.
     */
    cause?: Cause | null;
  }
  /**
   * Lines and columns start at 1, and columns count characters.
   */
  export interface Location {
    /**
     * The path from the workspace's root, with forward slashes.
     */
    fileId: string;
    startLine: number;
    startColumn: number;
    endLine?: number | null;
  }
  /**
   * The change that broke a place.
   */
  export interface Cause {
    location: Location1;
    change: string;
  }
  /**
   * Lines and columns start at 1, and columns count characters.
   */
  export interface Location1 {
    /**
     * The path from the workspace's root, with forward slashes.
     */
    fileId: string;
    startLine: number;
    startColumn: number;
    endLine?: number | null;
  }
}
