// The tools, prompts and resources that the official conformance suite calls by name.
import { setTimeout as sleep } from "node:timers/promises";
import { text } from "./kit.mjs";
import { serveStdio } from "./transports.mjs";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const SILENCE = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAAAAA==";
const image = { type: "image", data: PIXEL, mimeType: "image/png" };
const words = (text) => ({ type: "text", text });
const embedded = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Embedded." },
});
const said = (...blocks) => ({ messages: blocks.map((content) => ({ role: "user", content })) });

const form = (properties, message = "Fill this in") => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties } },
});
const field = (name, type = "string") => form({ [name]: { type } });
const sample = (prompt) => ({
  method: "sampling/createMessage",
  params: { ...said(words(prompt)), maxTokens: 100 },
});
const roots = { method: "roots/list", params: {} };
const asking =
  (requests) =>
  async (_, { ask }) =>
    text(`state-ok: ${JSON.stringify(await ask(requests))}`);
const titled = ["value1", "value2"].map((value) => ({ const: value, title: value.toUpperCase() }));

const inSteps = (step) => async (_, context) => {
  for (const done of [0, 50, 100]) {
    step(context, done);
    await sleep(50);
  }
  return text("Done.");
};
const logging = inSteps(({ log }, done) => log(`${done} per cent`));
const changing =
  (list, added) =>
  (_, { connection }) => {
    offer[list][`added_${Object.keys(offer[list]).length}`] = added;
    connection.announce(list);
    return text("Changed.");
  };

const offer = {
  tools: {
    test_simple_text: () => text("This is a simple text response for testing."),
    test_image_content: () => ({ content: [image] }),
    test_audio_content: () => ({ content: [{ type: "audio", data: SILENCE, mimeType: "audio/wav" }] }),
    test_embedded_resource: () => ({ content: [embedded("test://embedded-resource")] }),
    test_multiple_content_types: () => ({
      content: [words("Three kinds:"), image, embedded("test://mixed")],
    }),
    test_error_handling: () => ({ isError: true, ...text("This always fails.") }),
    test_tool_with_logging: logging,
    test_logging_tool: logging,
    test_tool_with_progress: inSteps(({ progress }, done) => progress(done, 100)),
    test_sampling: ({ prompt }, context) => asking({ reply: sample(prompt) })({}, context),
    test_elicitation: ({ message }, context) =>
      asking({ user: form({ username: { type: "string" }, email: { type: "string" } }, message) })(
        {},
        context,
      ),
    test_elicitation_sep1034_defaults: asking({
      defaults: form({
        name: { type: "string", default: "John Doe" },
        age: { type: "integer", default: 30 },
        score: { type: "number", default: 95.5 },
        status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
        verified: { type: "boolean", default: true },
      }),
    }),
    test_elicitation_sep1330_enums: asking({
      enums: form({
        untitledSingle: { type: "string", enum: ["option1", "option2", "option3"] },
        titledSingle: { type: "string", oneOf: titled },
        legacyEnum: { type: "string", enum: ["opt1", "opt2"], enumNames: ["One", "Two"] },
        untitledMulti: { type: "array", items: { type: "string", enum: ["option1", "option2", "option3"] } },
        titledMulti: { type: "array", items: { anyOf: titled } },
      }),
    }),
    test_missing_capability: asking({ reply: sample("Hello") }),
    test_streaming_elicitation: asking({ user_name: field("name") }),
    test_trigger_tool_change: changing("tools", () => text("New.")),
    test_trigger_prompt_change: changing("prompts", () => said(words("New."))),
    test_input_required_result_elicitation: asking({ user_name: field("name") }),
    test_input_required_result_sampling: asking({
      capital_question: sample("What is the capital of France?"),
    }),
    test_input_required_result_list_roots: asking({ client_roots: roots }),
    test_input_required_result_request_state: asking({ confirm: field("ok", "boolean") }),
    test_input_required_result_tampered_state: asking({ confirm: field("ok", "boolean") }),
    test_input_required_result_multiple_inputs: asking({
      user_name: field("name"),
      greeting: sample("Greet"),
      client_roots: roots,
    }),
    async test_input_required_result_multi_round(_, context) {
      await context.ask({ step1: field("name") });
      return asking({ step2: field("color") })({}, context);
    },
    test_input_required_result_capabilities: (_, context) =>
      asking(context.capabilities.elicitation ? { user_name: field("name") } : { greeting: sample("Greet") })(
        {},
        context,
      ),
  },
  prompts: {
    test_simple_prompt: () => said(words("This is a simple prompt for testing.")),
    test_prompt_with_arguments: {
      listed: { arguments: ["arg1", "arg2"].map((name) => ({ name, required: true })) },
      run: ({ arg1, arg2 }) => said(words(`arg1='${arg1}', arg2='${arg2}'`)),
    },
    test_prompt_with_embedded_resource: ({ resourceUri }) => said(embedded(resourceUri), words("Read it.")),
    test_prompt_with_image: () => said(image, words("Describe it.")),
    test_input_required_result_prompt: async (_, { ask }) =>
      said(words(JSON.stringify(await ask({ user_context: field("context") })))),
  },
  resources: {
    "test://static-text": {
      mimeType: "text/plain",
      text: "This is the content of the static text resource.",
    },
    "test://static-binary": { mimeType: "image/png", blob: PIXEL },
    "test://watched-resource": { mimeType: "text/plain", text: "Watched." },
  },
  templates: [{ uriTemplate: "test://template/{id}/data", name: "template" }],
  read(uri) {
    const id = /^test:\/\/template\/(.+)\/data$/.exec(uri)?.[1];
    return id && { mimeType: "application/json", text: JSON.stringify({ id }) };
  },
};

await serveStdio(offer, { stateless: process.argv.includes("--stateless") });
