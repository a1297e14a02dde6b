// Messages to and from Patchbay. A paused thread cannot read a socket, so another thread, `relay.cjs`, does.
const path = require("node:path");
const { MessageChannel, Worker, isMainThread, receiveMessageOnPort } = require("node:worker_threads");

/** The relay calls the function under this key of `process`, where the event loop is too busy for a message. */
const INTERRUPT = "patchbay.interrupt";
const EXIT_WAIT_MS = 200;

class Link {
  /** How many messages the relay has passed on, and how many this thread has taken. */
  #passed = new Int32Array(new SharedArrayBuffer(4));
  #taken = new Int32Array(new SharedArrayBuffer(4));
  #port;
  #onRequest;
  #isWaiting = false;

  constructor(address, onRequest) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    this.#onRequest = onRequest;
    const interrupt = isMainThread && `process[Symbol.for("${INTERRUPT}")]()`;
    const workerData = { address, interrupt, port: port2, passed: this.#passed, taken: this.#taken };
    // Without the options and variables, it loads no preload of its own.
    const options = { workerData, transferList: [port2], execArgv: [], env: {} };
    new Worker(path.join(__dirname, "relay.cjs"), options).unref();
    port1.on("message", (request) => this.#take(request));
    port1.unref();
    process[Symbol.for(INTERRUPT)] = () => {
      while (!this.#isWaiting && this.#takeNext());
    };
  }

  send(message) {
    this.#port.postMessage(message);
  }

  /** Blocks the thread, and answers requests. */
  serveUntil(isDone, limitMs) {
    this.#isWaiting = true;
    while (!isDone()) {
      const passed = Atomics.load(this.#passed, 0);
      if (!this.#takeNext() && Atomics.wait(this.#passed, 0, passed, limitMs) === "timed-out") break;
    }
    this.#isWaiting = false;
  }

  /** The relay ends with this thread, and would lose what it has not yet written. */
  flush() {
    const taken = Atomics.load(this.#taken, 0);
    this.send({ type: "flush" });
    this.serveUntil(() => Atomics.load(this.#taken, 0) > taken, EXIT_WAIT_MS);
  }

  #takeNext() {
    const received = receiveMessageOnPort(this.#port);
    if (received) this.#take(received.message);
    return received !== undefined;
  }

  #take(message) {
    Atomics.add(this.#taken, 0, 1);
    if (message.command) this.#onRequest(message);
  }
}

module.exports = { Link };
