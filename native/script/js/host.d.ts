// What Node, Deno or Bun may add. None of it is checked.
declare module "*";
declare const process: any, require: any, Buffer: any, global: any, Deno: any, Bun: any, navigator: any;
declare const fetch: any, Request: any, Response: any, Headers: any, FormData: any, WebSocket: any;
declare const URL: any, URLSearchParams: any, Blob: any, File: any, TextEncoder: any, TextDecoder: any;
declare const AbortController: any, AbortSignal: any, Event: any, EventTarget: any, MessageChannel: any;
declare const ReadableStream: any, WritableStream: any, TransformStream: any, WebAssembly: any;
declare const crypto: any, structuredClone: any, setImmediate: any, clearImmediate: any;
declare const __dirname: string, __filename: string, __meta: any;
type Buffer = any;
type URL = any;
type Request = any;
type Response = any;
