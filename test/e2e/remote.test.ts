/** Remote servers that restart, go down, or want to know who is asking. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text as readAll } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { lab } from "../servers/lab.mjs";
import { httpHandler } from "../servers/transports.mjs";
import { failure, parsed, text } from "../support/agents";
import { guardedLab, signIn } from "../support/authorization";
import { Project } from "../support/project";
import { listen } from "../support/servers";
import { eventually } from "../support/waiting";

test("a tool's own complaint about a session is its answer, and the call is not repeated", async (t) => {
  const project = Project.for(t);
  const { handle } = httpHandler(lab());
  let orders = 0;
  const { origin } = await listen(project, async (request, response) => {
    const body = await readAll(request);
    if (!body.includes("order"))
      return handle(
        Object.assign(Readable.from([body]), {
          url: request.url,
          method: request.method,
          headers: request.headers,
        }),
        response,
      );
    orders++;
    const error = { code: -32000, message: "saved, but the checkout session failed" };
    return response.writeHead(400).end(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(body).id, error }));
  });
  project.configure({ mcpServers: { lab: { url: `${origin}/mcp` } } });
  await assert.rejects(
    text(await project.stdio(), "lab__note", { title: "order" }),
    /checkout session failed/,
  );
  assert.equal(orders, 1);
});

test("a server that is down is named, and is reached again without help", async (t) => {
  const project = Project.for(t);
  const server = await listen(project, httpHandler(lab()).handle);
  project.configure({ mcpServers: { lab: { url: `${server.origin}/mcp` } } });
  const agent = await project.stdio();
  await text(agent, "lab__pid");
  server.close();
  assert.match((await failure(agent, "lab__pid")).message, /`lab` is down.*cannot be reached/);
  await listen(project, httpHandler(lab()).handle, server.port);
  assert.match(await eventually(() => text(agent, "lab__echo", { text: "up" })), /^up.*has lost/);
});

test("an entry's headers are sent, with their variables", async (t) => {
  const project = Project.for(t);
  const { handle } = httpHandler(lab());
  const { origin } = await listen(project, (request, response) =>
    request.headers["x-key"] === "k-1234" ? handle(request, response) : response.writeHead(403).end(),
  );
  project.env.PATCHBAY_KEY = "1234";
  const url = `${origin}/mcp`;
  project.configure({
    mcpServers: { keyed: { url, headers: { "X-Key": "k-${PATCHBAY_KEY}" } }, keyless: { url } },
  });
  const agent = await project.stdio();
  await text(agent, "keyed__pid");
  assert.match((await failure(agent, "keyless__pid")).message, /HTTP 403/);
});

/** The lab behind an authorization server, under each of `names`. */
async function withGuardedLab(t: TestContext, names = ["lab"]) {
  const project = Project.for(t);
  const guard = guardedLab();
  const url = `${(await listen(project, guard.listener)).origin}/mcp`;
  project.configure({ mcpServers: Object.fromEntries(names.map((name) => [name, { url }])) });
  return { project, guard, url };
}

test("one login serves every workspace, their hubs refresh its token once, and one logout ends it", async (t) => {
  const { project, guard } = await withGuardedLab(t);
  project.write({ "../other/main.py": "" });
  const agents = [
    await project.stdio(),
    await project.stdio({}, "--workspace", join(project.scratch, "other")),
  ];
  assert.match((await failure(agents[0], "lab__pid")).suggestedFixes.join(), /patchbay login lab/);

  await signIn(project, "lab");
  const everyoneCalls = () =>
    Promise.all(agents.flatMap((agent) => [text(agent, "lab__pid"), text(agent, "lab__pid")]));
  await everyoneCalls();
  guard.logins[0].access = "expired";
  await everyoneCalls();
  assert.equal(guard.logins[0].refreshes, 1);

  assert.equal((await project.json("login", "lab", "--logout")).hadTokens, true);
  for (const agent of agents)
    assert.match((await failure(agent, "lab__pid")).suggestedFixes.join(), /patchbay login lab/);
  await eventually(() => assert.equal(guard.logins[0].openRequests, 0));
});

test("a login asks for the scopes that the server names, and for none if it names none", async (t) => {
  const { project, guard } = await withGuardedLab(t);
  await signIn(project, "lab");
  assert.deepEqual(guard.scopesAsked, [undefined, undefined]);

  for (const [needed, asked] of [
    ["read", "read"],
    ["write", "write read"],
  ]) {
    guard.neededScope = needed;
    await project.run(["call", "lab__pid"]);
    await signIn(project, "lab");
    assert.deepEqual(guard.scopesAsked.slice(-2), [asked, asked]);
  }
});

test("an entry's scopes are widened by a challenge, and are sent with a refresh", async (t) => {
  const { project, guard, url } = await withGuardedLab(t);
  project.configure({
    mcpServers: { lab: { url, oauth: { scopes: "read admin", redirectHost: "localhost" } } },
  });
  await signIn(project, "lab");
  assert.match(guard.tokenRequests[0].redirect_uri, /^http:\/\/localhost:\d+\/callback$/);
  guard.neededScope = "write";
  await project.run(["call", "lab__pid"]);
  await signIn(project, "lab");
  assert.equal(guard.scopesAsked.at(-1), "read admin write");

  guard.logins[1].access = "expired";
  await project.json("call", "lab__pid");
  assert.equal(guard.tokenRequests.at(-1)?.scope, "read admin write");
});

test("a refresh token outlasts any failure but its own refusal", async (t) => {
  const { project, guard } = await withGuardedLab(t);
  await signIn(project, "lab");
  const agent = await project.stdio();
  await text(agent, "lab__pid");
  for (const status of [403, 404, 500]) {
    guard.logins[0].access = "expired";
    guard.discoveryStatus = status;
    await failure(agent, "lab__pid");
    guard.discoveryStatus = 200;
    await text(agent, "lab__pid");
  }

  guard.logins[0].access = "expired";
  guard.isClientUnknown = true;
  assert.match((await failure(agent, "lab__pid")).suggestedFixes.join(), /patchbay login lab/);
  guard.isClientUnknown = false;
  await text(agent, "lab__pid");
  assert.equal(guard.logins.length, 1);
});

test("client credentials get a token with nobody signing in", async (t) => {
  const { project, guard, url } = await withGuardedLab(t);
  const client = { clientId: "ci", clientSecret: "${SECRET}" };
  const chosen = { url, oauth: { ...client, grant: "client_credentials", scopes: ["read"] } };
  project.configure({ mcpServers: { chosen, unsaid: { url, oauth: client } } });
  const agent = await project.stdio({ env: { SECRET: "open sesame" } });
  await text(agent, "chosen__pid");
  guard.neededScope = "write";
  await text(agent, "chosen__pid");
  assert.equal(guard.tokenRequests.at(-1)?.scope, "read write");

  guard.neededScope = "";
  assert.match((await failure(agent, "unsaid__pid")).message, /needs a login/);
  guard.grants = ["client_credentials"];
  await text(agent, "unsaid__pid");

  const stranger = await project.stdio({ env: { SECRET: "open barley" } });
  assert.match((await failure(stranger, "chosen__pid")).message, /gives no token.*invalid_client/);
});

test("two accounts at one URL are moved as two servers, each with its own login", async (t) => {
  const { project, guard, url } = await withGuardedLab(t, []);
  const original = JSON.stringify({ mcpServers: { work: { url }, personal: { url } } });
  project.write({ "../home/.claude.json": original });
  await project.json("import", "--move");
  const agent = await project.stdio();
  await signIn(project, "work");
  assert.match((await failure(agent, "personal__pid")).suggestedFixes.join(), /patchbay login personal/);

  await signIn(project, "personal");
  await project.json("import", "--move");
  await text(agent, "work__note", { title: "report" });
  await text(agent, "personal__note", { title: "recipe" });
  await project.json("login", "work", "--logout");
  await failure(agent, "work__notes");
  assert.deepEqual(await parsed(agent, "personal__notes"), { notes: [{ title: "recipe" }] });
  assert.equal(guard.logins.length, 2);

  await project.json("import", "--undo");
  const { work, personal } = JSON.parse(readFileSync(join(project.home, ".claude.json"), "utf8")).mcpServers;
  assert.deepEqual([work, personal], [{ url }, { url }]);
});
