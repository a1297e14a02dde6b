// Loads the adapter into a process that runs with `--inspect`, and leaves. Its argument is that process's port.
const path = require("node:path");

async function attach(port) {
  const [{ id }] = await (await fetch(`http://127.0.0.1:${port}/json/list`)).json();
  const socket = new WebSocket(`ws://127.0.0.1:${port}/${id}`);
  await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
  const ask = (method, params) => {
    socket.send(JSON.stringify({ id: 1, method, params }));
    return new Promise((resolve) => (socket.onmessage = ({ data }) => resolve(JSON.parse(data))));
  };
  const adapter = JSON.stringify(path.join(__dirname, "adapter.cjs"));
  const load = `process.getBuiltinModule("node:module").createRequire(${adapter})(${adapter})`;
  const expression = `${load}.start(${JSON.stringify(process.env.PATCHBAY_DEBUGGER)})`;
  const { result, error } = await ask("Runtime.evaluate", { expression });
  if (error || result.exceptionDetails) throw new Error(error?.message ?? result.result.description);
  await ask("Runtime.runIfWaitingForDebugger");
}

attach(process.argv[2]).then(
  () => process.exit(0),
  (error) => {
    console.error(error.cause?.message ?? error.message);
    process.exit(1);
  },
);
