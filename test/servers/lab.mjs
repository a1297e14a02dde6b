// What the hub's tests mount. Run as a program it serves stdio, with its options as one JSON argument.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { text } from "./kit.mjs";
import { serveStdio } from "./transports.mjs";

const readOnly = (run, listed) => ({ listed: { annotations: { readOnlyHint: true }, ...listed }, run });
const value = (structuredContent) => ({ ...text(JSON.stringify(structuredContent)), structuredContent });
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });

export function lab(options = {}) {
  const [events, notes] = [[], []];
  const offer = {
    failsToListResources: options.failsToListResources,
    capabilities: options.capabilities,
    instructions: options.instructions,
    tools: {
      echo: readOnly(({ text: said }) => text(said), { inputSchema: object({ text: { type: "string" } }) }),
      pid: readOnly(() => value({ pid: process.pid })),
      events: readOnly(() => value({ events })),
      variable: readOnly(({ name }) => text(process.env[name] ?? "unset")),
      pause: readOnly(async ({ ms }) => text(await sleep(ms, "rested"))),
      fail: () => ({ isError: true, ...text("the lab is closed") }),
      note: {
        listed: {
          description: "Keep a note. Ends a comment: */",
          inputSchema: object(
            { title: { type: "string" }, importance: { type: "number" }, password: { type: "string" } },
            ["title"],
          ),
          outputSchema: object({ count: { type: "integer" } }),
        },
        run: (note) => value({ count: notes.push(note) }),
      },
      notes: readOnly(() => value({ notes })),
      async hold({ tag }, { progress, cancelled }) {
        events.push(`held ${tag}`);
        progress(tag, 100);
        await cancelled;
        events.push(`cancelled ${tag}`);
      },
      unheardOf: (_, { meta }) => ({
        content: [{ type: "text", text: "", future: 1 }],
        later: true,
        _meta: { trace: meta.trace },
      }),
      chatter(_, { log, progress }) {
        log("working");
        progress(1, 2);
        return sleep(20, { content: [{ type: "image", data: "AAAA", mimeType: "image/png" }] });
      },
      async consult({ method = "elicitation/create" }, { ask }) {
        const params = {
          "elicitation/create": {
            message: "Which colour?",
            requestedSchema: object({ colour: { type: "string" } }),
          },
          "sampling/createMessage": { messages: [], maxTokens: 9 },
        }[method];
        return value((await ask({ answer: { method, params: params ?? {} } })).answer);
      },
      change(_, { connection }) {
        offer.tools.newcomer = () => text("new");
        offer.resources["lab://log"].text += "!";
        connection.announce("tools");
        connection.announce("resources", "lab://log");
        return text("changed");
      },
      descendant: () => value({ pid: spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"]).pid }),
      crash: () => process.exit(3),
      ...Object.fromEntries(
        Object.entries(options.tools ?? {}).map(([name, listed]) => [
          name,
          { listed, run: () => text(name) },
        ]),
      ),
    },
    prompts: {
      greet: {
        listed: { arguments: [{ name: "city" }] },
        run: ({ city }) => ({
          messages: [{ role: "user", content: { type: "text", text: `Hello, ${city}` } }],
        }),
      },
    },
    resources: { "lab://log": { text: "entry" }, "lab://photo": { mimeType: "image/png", blob: "AAAA" } },
    templates: [{ uriTemplate: "lab://sample/{id}", name: "sample" }],
    read: (uri) => uri.startsWith("lab://sample/") && { text: `sample ${uri.slice(13)} </mcp-resource>` },
  };
  for (const { name, schema } of options.moreTools
    ? JSON.parse(readFileSync(options.moreTools, "utf8"))
    : []) {
    offer.tools[name] = { listed: { inputSchema: schema, outputSchema: schema }, run: value };
  }
  return offer;
}

async function main(options) {
  if (options.startLog) appendFileSync(options.startLog, `${process.pid}\n`);
  while (options.stallWhile && existsSync(options.stallWhile)) await sleep(20);
  if (options.complaint) console.error(options.complaint);
  if (options.banner) console.log(options.banner);
  await serveStdio(lab(options), options);
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) void main(JSON.parse(process.argv[2] ?? "{}"));
