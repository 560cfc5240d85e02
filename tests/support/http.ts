import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders, request, type Server, type ServerResponse } from "node:http";
import { createServer as createSecureServer, type ServerOptions } from "node:https";
import { type AddressInfo, connect, type Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratch } from "./databases.ts";
import { program } from "./debian.ts";

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

async function listen(server: Server): Promise<number> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/** A loopback server that records its requests, closed when the test ends. */
export async function startHttp(
  answer: (response: ServerResponse, request: Received) => unknown = (response) => response.end("ok"),
  tls?: ServerOptions,
) {
  const requests: Received[] = [];
  const server: Server = tls ? createSecureServer(tls) : createServer();
  server.on("request", async (incoming, response) => {
    const { method = "", url = "", headers } = incoming;
    const received = { method, url, headers, body: await text(incoming).catch(() => "") };
    requests.push(received);
    answer(response, received);
  });
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${await listen(server)}`, requests };
}

/** A forward proxy for loopback servers. `seen` has a line for each request or tunnel. */
export async function startProxy() {
  const seen: string[] = [];
  const server = createServer((incoming, response) => {
    const { method, url = "", headers } = incoming;
    seen.push(`${method} ${url}`);
    const { port, pathname: path } = new URL(url);
    const forwarded = request({ host: "127.0.0.1", port, path, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(forwarded.on("error", () => response.destroy()));
  });
  server.on("connect", ({ url = "" }, client) => {
    seen.push(`CONNECT ${url}`);
    const target = connect(Number(url.split(":")[1]), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client.on("error", () => target.destroy()).pipe(target);
    target.on("error", () => client.destroy()).pipe(client);
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, seen };
}

/** A self-signed certificate for 127.0.0.1, which is its own authority. */
export function certificate() {
  const cwd = scratch();
  const options = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem -days 2";
  const names = "-subj /CN=tickwell-test -addext subjectAltName=IP:127.0.0.1";
  execFileSync(program("openssl", "openssl"), `req -x509 ${options} ${names}`.split(" "), { cwd, stdio: "pipe" });
  const path = join(cwd, "cert.pem");
  return { path, cert: readFileSync(path, "utf8"), key: readFileSync(join(cwd, "key.pem"), "utf8") };
}
