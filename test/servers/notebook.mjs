// A server with resources, links and an MCP App. Two of these behind one hub share every URI and name.
import { text } from "./kit.mjs";
import { serveStdio } from "./transports.mjs";

const owner = process.argv[2];
const PAGE = "ui://notes/editor.html";
const showsApps = (capabilities) => Boolean(capabilities.extensions?.["io.modelcontextprotocol/ui"]);

const tools = {
  link: ({ uri }) => ({ content: [{ type: "resource_link", uri, name: "a note" }] }),
  embed: ({ uri }) => ({ content: [{ type: "resource", resource: { uri, text: owner } }] }),
  declared: (_, { capabilities }) => text(JSON.stringify(capabilities)),
  touch(_, { connection }) {
    connection.announce("resources", "notes://today");
    return text("touched");
  },
};
const appTools = {
  open: { listed: { _meta: { ui: { resourceUri: PAGE } } }, run: () => text(`${owner} opened`) },
  save: { listed: { _meta: { ui: { visibility: ["app"] } } }, run: () => text(`${owner} saved`) },
  // Patchbay has a tool of this name too.
  abort: () => text(`${owner} aborted`),
  peek: { listed: { annotations: { readOnlyHint: true } }, run: () => text(`${owner} peeked`) },
};
const offer = {
  tools,
  resources: {
    "notes://today": { text: `${owner} today` },
    "notes://to do\u001b[2J": { text: `${owner} with a space` },
    "notes://to": { text: "another" },
    [PAGE]: { text: `${owner} page` },
  },
  templates: [{ uriTemplate: "notes://day/{date}", name: "day" }],
  read: (uri) => /^(notes:\/\/day\/|draft:)/.test(uri) && { text: `${owner} ${uri}` },
  // As the SDK's examples do, it offers its app only to a client that shows apps.
  onHandshake: (capabilities) => showsApps(capabilities) && Object.assign(tools, appTools),
};
await serveStdio(offer, {});
