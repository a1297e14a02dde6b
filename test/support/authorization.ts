/** OAuth on loopback: an authorization server in front of the lab, and a user who signs in. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { RequestListener } from "node:http";
import { text as readAll } from "node:stream/consumers";
import { binary } from "../../extension/scripts/common.mjs";
import { lab } from "../servers/lab.mjs";
import { httpHandler } from "../servers/transports.mjs";
import type { Project } from "./project";
import { RawClient } from "./rawClient";
import { eventually } from "./waiting";

/** Each login is an account with a lab of its own. Its refresh token is good for one use. */
export function newLogin(scope = "") {
  const [access, refresh]: string[] = [randomUUID(), randomUUID()];
  return { access, refresh, scope, refreshes: 0, openRequests: 0, handle: httpHandler(lab()).handle };
}

export function guardedLab() {
  const logins: ReturnType<typeof newLogin>[] = [];
  /** What each registration and each sign-in asked for. */
  const scopesAsked: (string | undefined)[] = [];

  const listener: RequestListener = async (request, response) => {
    const { origin, pathname, searchParams } = new URL(request.url ?? "", `http://${request.headers.host}`);
    const reply = (value: object, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (pathname.includes(".well-known") && guard.discoveryStatus !== 200)
      return reply({}, guard.discoveryStatus);
    if (pathname.includes("protected-resource"))
      return reply({ resource: `${origin}/mcp`, authorization_servers: [origin] });
    if (pathname.includes("authorization-server")) {
      return reply({
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        grant_types_supported: guard.grants,
        scopes_supported: ["read", "write", "admin"],
      });
    }
    if (pathname === "/register") {
      const client = JSON.parse(await readAll(request));
      scopesAsked.push(client.scope ?? undefined);
      return reply({ ...client, client_id: "client" }, 201);
    }
    if (pathname === "/authorize") {
      scopesAsked.push(searchParams.get("scope") ?? undefined);
      const location = `${searchParams.get("redirect_uri")}?code=c&state=${searchParams.get("state")}`;
      return response.writeHead(302, { location }).end();
    }
    if (pathname === "/token") {
      const form = new URLSearchParams(await readAll(request));
      guard.tokenRequests.push(Object.fromEntries(form));
      const isProgram = form.get("grant_type") === "client_credentials";
      if (guard.isClientUnknown || (isProgram && form.get("client_secret") !== "open sesame"))
        return reply({ error: "invalid_client" }, 401);
      const refresh = form.get("refresh_token");
      if (!refresh) logins.push(newLogin(isProgram ? (form.get("scope") ?? "") : scopesAsked.at(-1)));
      const login = refresh ? logins.find((it) => it.refresh === refresh) : logins.at(-1);
      if (!login) return reply({ error: "invalid_grant" }, 400);
      if (refresh)
        Object.assign(login, { access: randomUUID(), refresh: randomUUID(), refreshes: login.refreshes + 1 });
      return reply({ access_token: login.access, refresh_token: login.refresh, token_type: "Bearer" });
    }

    const challenge = `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource"`;
    const login = logins.find(({ access }) => request.headers.authorization === `Bearer ${access}`);
    if (!login) return response.writeHead(401, { "www-authenticate": challenge }).end();
    if (!login.scope.includes(guard.neededScope)) {
      const wider = `${challenge}, error="insufficient_scope", scope="${guard.neededScope}"`;
      return response.writeHead(403, { "www-authenticate": wider }).end();
    }
    login.openRequests++;
    response.on("close", () => login.openRequests--);
    return login.handle(request, response);
  };
  const guard = {
    logins,
    scopesAsked,
    tokenRequests: [] as Record<string, string>[],
    neededScope: "",
    discoveryStatus: 200,
    isClientUnknown: false,
    grants: ["authorization_code", "refresh_token", "client_credentials"],
    listener,
  };
  return guard;
}

export async function signIn(project: Project, server: string, program = binary): Promise<void> {
  const options = { cwd: project.root, env: project.env };
  const login = project.closing(new RawClient(program, ["login", server, "--no-browser"], options));
  await fetch(
    await eventually(() => /Sign in at (\S+)\n/.exec(login.stderr)?.[1] ?? assert.fail(login.stderr)),
  );
  assert.equal(await login.line(), `Signed in to ${server}.`);
}
