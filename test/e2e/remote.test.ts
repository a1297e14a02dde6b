/** Remote servers that restart, go down, or want to know who is asking. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text as readAll } from "node:stream/consumers";
import { test } from "node:test";
import { lab } from "../servers/lab.mjs";
import { httpHandler } from "../servers/transports.mjs";
import { failure, parsed, text } from "../support/agents";
import { Project } from "../support/project";
import { listen } from "../support/servers";
import { eventually } from "../support/waiting";

test("a server that has forgotten its session is greeted again, and runs the call once", async (t) => {
  const project = Project.for(t);
  const { handle, sessions } = httpHandler(lab());
  project.configure({ mcpServers: { lab: { url: `${(await listen(project, handle)).origin}/mcp` } } });
  const agent = await project.stdio();
  assert.deepEqual(await parsed(agent, "lab__note", { title: "a" }), { count: 1 });
  sessions.clear();
  assert.deepEqual(await parsed(agent, "lab__note", { title: "b" }), { count: 2 });
});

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
  assert.equal(await eventually(() => text(agent, "lab__echo", { text: "up" })), "up");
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

/** An authorization server, in front of the lab, whose refresh tokens are good for one use. */
function guarded() {
  const { handle } = httpHandler(lab());
  const grant = { access: "", refresh: "", refreshes: 0 };
  const listener: RequestListener = async (request, response) => {
    const { origin, pathname, searchParams } = new URL(request.url ?? "", `http://${request.headers.host}`);
    const reply = (value: object, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (pathname.includes("protected-resource"))
      return reply({ resource: `${origin}/mcp`, authorization_servers: [origin] });
    if (pathname.includes("authorization-server")) {
      const endpoints = {
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
      };
      return reply({
        issuer: origin,
        ...endpoints,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    }
    if (pathname === "/register")
      return reply({ ...JSON.parse(await readAll(request)), client_id: "client" }, 201);
    if (pathname === "/authorize") {
      return response
        .writeHead(302, {
          location: `${searchParams.get("redirect_uri")}?code=c&state=${searchParams.get("state")}`,
        })
        .end();
    }
    if (pathname === "/token") {
      const refresh = new URLSearchParams(await readAll(request)).get("refresh_token");
      if (refresh && refresh !== grant.refresh) return reply({ error: "invalid_grant" }, 400);
      Object.assign(grant, {
        access: randomUUID(),
        refresh: randomUUID(),
        refreshes: grant.refreshes + Number(Boolean(refresh)),
      });
      return reply({ access_token: grant.access, refresh_token: grant.refresh, token_type: "Bearer" });
    }
    if (request.headers.authorization === `Bearer ${grant.access}`) return handle(request, response);
    return response
      .writeHead(401, {
        "www-authenticate": `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource"`,
      })
      .end();
  };
  return { grant, listener };
}

test("one login serves every workspace, and their hubs refresh its token once", async (t) => {
  const project = Project.for(t);
  project.write({ "../other/main.py": "" });
  const { grant, listener } = guarded();
  project.configure({ mcpServers: { lab: { url: `${(await listen(project, listener)).origin}/mcp` } } });
  const agents = [
    await project.stdio(),
    await project.stdio({}, "--workspace", join(project.scratch, "other")),
  ];
  assert.match((await failure(agents[0], "lab__pid")).suggestedFixes.join(), /patchbay login lab/);

  const login = project.raw("login", "lab", "--no-browser");
  await fetch(await eventually(() => /Sign in at (\S+)\n/.exec(login.stderr)?.[1] ?? assert.fail()));
  assert.equal(await login.line(), "Signed in to lab.");
  const everyoneCalls = () =>
    Promise.all(agents.flatMap((agent) => [text(agent, "lab__pid"), text(agent, "lab__pid")]));
  await everyoneCalls();
  grant.access = "expired";
  await everyoneCalls();
  assert.equal(grant.refreshes, 1);
  assert.equal((await project.json("login", "lab", "--logout")).hadTokens, true);
});
