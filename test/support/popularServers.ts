/**
 * Popular MCP servers that need no account, and what to ask each one.
 *
 * Each entry is the one in the server's README, with its placeholders filled in and its version pinned. A comment
 * gives the reason for anything more.
 */
import { existsSync } from "node:fs";
import type { RequestListener } from "node:http";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import versions from "../full/popularServers.json";
import { BROWSER_FLAGS, FULL_PATH, PROGRAMS } from "./programs";

/** What the placeholders in an entry stand for. */
export interface Surroundings {
  /** The workspace, which is a git repository. */
  root: string;
  /** A folder in the workspace that is emptied whenever the server is to start afresh. */
  data: string;
  /** The address of the front page of `serveShop`. */
  page: string;
  chromium: string;
}

export interface Call {
  tool: string;
  args: Record<string, unknown>;
  /** Matches the JSON of the right answer, so that two equal failures cannot pass. */
  shows: RegExp;
  fails?: true;
  /** The server forgives these arguments, as a model often needs. The type check rightly keeps them out of a script. */
  breaksSchema?: true;
}

export interface Example {
  entry: { command: string; args: string[]; env?: Record<string, string> };
  calls: Call[];
  prompts?: { name: string; arguments?: Record<string, string> }[];
  resources?: string[];
  /** Matches what differs between any two runs, such as the time. */
  varies?: RegExp;
}

export interface PopularServer {
  name: string;
  needsBrowser?: true;
  example(surroundings: Surroundings): Example;
}

const PAGE = `<!doctype html><title>Shop</title><link rel="icon" href="data:,">
<h1>Basket</h1><p>Three apples and a café crème.</p><button onclick="document.title = 'Paid'">Pay</button>`;

/** The web site that the servers visit. */
export const serveShop: RequestListener = ({ url }, response) => {
  if (url === "/") response.setHeader("content-type", "text/html; charset=utf-8").end(PAGE);
  else if (url === "/prices.txt") response.setHeader("content-type", "text/plain").end("Apples: 1.50");
  else response.writeHead(404).end();
};

const npm = (name: keyof typeof versions.npm) => `${name}@${versions.npm[name]}`;
const pypi = (name: keyof typeof versions.pypi) => `${name}@${versions.pypi[name]}`;

/** Chromium's sandbox does not start as root. */
const browserFlags = [...BROWSER_FLAGS, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];

export const POPULAR_SERVERS: PopularServer[] = [
  {
    name: "everything",
    example: () => ({
      entry: { command: "npx", args: ["-y", npm("@modelcontextprotocol/server-everything")] },
      calls: [
        { tool: "get-sum", args: { a: 2, b: 0.5 }, shows: /is 2\.5/ },
        { tool: "get-structured-content", args: { location: "Chicago" }, shows: /humidity/ },
        { tool: "get-annotated-message", args: { messageType: "error" }, shows: /"priority":1/ },
        { tool: "get-tiny-image", args: {}, shows: /image\/png/ },
        { tool: "get-resource-links", args: { count: 2 }, shows: /resource_link/ },
      ],
      prompts: [{ name: "simple-prompt" }, { name: "args-prompt", arguments: { city: "Oslo" } }],
      resources: ["demo://resource/static/document/features.md", "demo://resource/dynamic/text/7"],
      varies: /\d+:\d\d:\d\d\s[AP]M/g,
    }),
  },
  {
    name: "filesystem",
    example: ({ root, data }) => ({
      entry: { command: "npx", args: ["-y", npm("@modelcontextprotocol/server-filesystem"), root] },
      calls: [
        { tool: "write_file", args: { path: join(data, "a.txt"), content: "café 🍎\r\n" }, shows: /wrote/ },
        { tool: "read_text_file", args: { path: join(data, "a.txt") }, shows: /café 🍎\\r\\n/ },
        { tool: "directory_tree", args: { path: join(root, "src") }, shows: /checkout\.ts/ },
        { tool: "read_text_file", args: { path: join(data, "missing") }, shows: /ENOENT/, fails: true },
      ],
    }),
  },
  {
    name: "memory",
    example: ({ data }) => ({
      entry: {
        command: "npx",
        args: ["-y", npm("@modelcontextprotocol/server-memory")],
        env: { MEMORY_FILE_PATH: join(data, "memory.jsonl") },
      },
      calls: [
        {
          tool: "create_entities",
          args: { entities: [{ name: "Ada", entityType: "person", observations: ["Likes tea"] }] },
          shows: /Ada/,
        },
        { tool: "search_nodes", args: { query: "tea" }, shows: /Ada/ },
        {
          tool: "add_observations",
          args: { observations: [{ entityName: "Bob", contents: ["Is missing"] }] },
          shows: /Bob not found/,
          fails: true,
        },
      ],
      resources: ["memory://knowledge-graph"],
    }),
  },
  {
    name: "playwright",
    needsBrowser: true,
    example: ({ page, chromium, root }) => ({
      entry: {
        command: "npx",
        // There is no screen and no Google Chrome here. The config file holds `PLAYWRIGHT_CONFIG`.
        args: [
          npm("@playwright/mcp"),
          ...["--headless", "--executable-path", chromium, "--config", join(root, "playwright.json")],
        ],
      },
      calls: [
        { tool: "browser_navigate", args: { url: page }, shows: /Title: Shop/ },
        { tool: "browser_snapshot", args: {}, shows: /café crème/ },
        { tool: "browser_click", args: { target: "button" }, shows: /Title: Paid/ },
        {
          tool: "browser_console_messages",
          args: {},
          shows: /Total messages: 0/,
        },
        { tool: "browser_take_screenshot", args: { scale: "css" }, shows: /image\/png/ },
      ],
      varies: /\d{4}-\d\d-\d\dT[\d-]+Z/g,
    }),
  },
  {
    name: "chrome-devtools",
    needsBrowser: true,
    example: ({ page, chromium }) => ({
      entry: {
        command: "npx",
        args: [
          ...["-y", npm("chrome-devtools-mcp"), "--no-usage-statistics", "--no-performance-crux"],
          // There is no screen and no Google Chrome here.
          ...["--headless", "--executablePath", chromium],
          ...browserFlags.map((flag) => `--chromeArg=${flag}`),
        ],
        env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" },
      },
      calls: [
        { tool: "navigate_page", args: { pageId: 1, url: page }, shows: /Successfully navigated/ },
        { tool: "take_snapshot", args: { pageId: 1 }, shows: /café crème/ },
        { tool: "evaluate_script", args: { pageId: 1, function: "() => document.title" }, shows: /Shop/ },
      ],
    }),
  },
  {
    name: "git",
    example: ({ root }) => ({
      entry: { command: "uvx", args: [pypi("mcp-server-git"), "--repository", root] },
      calls: [
        { tool: "git_log", args: { repo_path: root }, shows: /Message: Change/ },
        {
          tool: "git_log",
          args: { repo_path: root, max_count: "1" },
          shows: /Message: Change/,
          breaksSchema: true,
        },
        { tool: "git_show", args: { repo_path: root, revision: "HEAD" }, shows: /class Cart/ },
        { tool: "git_show", args: { repo_path: root, revision: "missing" }, shows: /missing/, fails: true },
      ],
    }),
  },
  {
    name: "time",
    example: () => ({
      entry: { command: "uvx", args: [pypi("mcp-server-time")] },
      calls: [
        {
          tool: "convert_time",
          args: { source_timezone: "UTC", time: "09:00", target_timezone: "Asia/Kolkata" },
          shows: /14:30:00\+05:30/,
        },
        { tool: "get_current_time", args: { timezone: "Nowhere" }, shows: /Invalid timezone/, fails: true },
      ],
      varies: /\d{4}-\d\d-\d\d|[A-Z][a-z]+day/g,
    }),
  },
  {
    name: "fetch",
    example: ({ page }) => ({
      // Without the flag, it refuses a page on loopback.
      entry: { command: "uvx", args: [pypi("mcp-server-fetch"), "--allow-private-ips"] },
      calls: [
        // To turn HTML into Markdown it would run `npm install`, so it is asked for none.
        { tool: "fetch", args: { url: page, raw: true }, shows: /<h1>Basket.*café crème/ },
        { tool: "fetch", args: { url: `${page}missing` }, shows: /404/, fails: true },
      ],
      prompts: [{ name: "fetch", arguments: { url: `${page}prices.txt` } }],
    }),
  },
  {
    name: "duckdb",
    example: () => ({
      entry: {
        command: "uvx",
        args: [
          pypi("mcp-server-motherduck"),
          ...["--db-path", ":memory:", "--read-write", "--allow-switch-databases"],
        ],
        env: { FASTMCP_CHECK_FOR_UPDATES: "off" },
      },
      calls: [
        {
          tool: "execute_query",
          args: { sql: "CREATE TABLE prices AS FROM (VALUES ('apple', 1.5), ('pear', NULL)) t(name, price)" },
          shows: /success/,
        },
        { tool: "execute_query", args: { sql: "FROM prices ORDER BY name" }, shows: /apple.*1\.5.*pear/ },
        { tool: "list_columns", args: { table: "prices" }, shows: /DECIMAL/ },
        { tool: "execute_query", args: { sql: "FROM missing" }, shows: /does not exist/, fails: true },
      ],
    }),
  },
  {
    name: "excel",
    example({ data }) {
      const path = join(data, "prices.xlsx");
      const sheet = "Prices";
      return {
        entry: { command: "uvx", args: [pypi("excel-mcp-server"), "stdio", "--allow-dir", data] },
        calls: [
          { tool: "create_workbook", args: { path, sheets: [sheet] }, shows: /prices\.xlsx/ },
          {
            tool: "write_range",
            args: { path, sheet, at: "A1", rows: [["apple", 1.5, true]] },
            shows: /A1:C1/,
          },
          { tool: "read_range", args: { path, sheet }, shows: /"apple",1\.5,true/ },
          { tool: "read_range", args: { path, sheet: "Missing" }, shows: /Missing/, fails: true },
        ],
      };
    },
  },
];

/** Playwright's server takes flags for the browser only from a file. */
export const PLAYWRIGHT_CONFIG = JSON.stringify({ browser: { launchOptions: { args: browserFlags } } });

/** Variables with which npx and uvx start the servers offline, from the caches that `.ci/install` filled. */
export function offlineEnv(): Record<string, string> {
  // A cache is keyed by the registry's address, so the user's settings must outlast the move to a scratch home folder.
  const settings = Object.entries(process.env).filter(([name]) =>
    /^(npm_config_(@.*:)?registry|UV_.*INDEX.*)$/i.test(name),
  );
  const uvConfig =
    process.env.UV_CONFIG_FILE ??
    join(process.env.XDG_CONFIG_HOME ?? join(homedir(), ".config"), "uv/uv.toml");
  return {
    ...Object.fromEntries(settings),
    ...(existsSync(uvConfig) && { UV_CONFIG_FILE: uvConfig }),
    npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
    npm_config_cache: join(PROGRAMS, "servers/npm-cache"),
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
    UV_CACHE_DIR: join(PROGRAMS, "servers/uv-cache"),
    UV_OFFLINE: "1",
    UV_PYTHON: join(PROGRAMS, "python/bin/python"),
    PATH: [join(PROGRAMS, "servers/uv/bin"), FULL_PATH].join(delimiter),
  };
}
