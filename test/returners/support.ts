// Servers for returners to reach, and a host without a master to run them on.
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { TLSSocket } from "node:tls";
import { runSaltbox, Scratch } from "../support/binary.ts";

export const linesOf = (path) =>
  (existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : []).map((line) => JSON.parse(line));

export class LoneHost extends Scratch {
  /** `saltbox call --local` with these settings. */
  call(settings, ...words) {
    const roots = { file_roots: { base: [this.path("salt")] }, pillar_roots: { base: [this.path("pillar")] } };
    this.write("etc/minion", JSON.stringify({ id: "web1", root_dir: this.root, ...roots, ...settings }));
    return runSaltbox(["call", "--local", "-c", this.path("etc"), ...words]);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }
}

/** Keeps what it is sent. `/hang` answers when `release` is called, and `/NNN` with that status. */
export function webServer() {
  const posts = [];
  const held = Promise.withResolvers();
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const { pathname } = new URL(request.url);
      posts.push({ method: request.method, headers: request.headers.toJSON(), body: await request.json() });
      if (pathname === "/hang") await held.promise;
      return new Response("", { status: Number(/^\/(\d{3})/.exec(pathname)?.[1] ?? 200), headers: { location: "/" } });
    },
  });
  const url = `http://127.0.0.1:${server.port}`;
  return { posts, url, release: held.resolve, [Symbol.dispose]: () => void server.stop(true) };
}

/** It offers STARTTLS if it has a certificate. Its one user is `ann`, and it has no mailbox `nobody`. */
export async function mailServer(certificate?) {
  const commands = [];
  const mails = [];
  function serve(socket, isSecure) {
    let pending = "";
    let isData = false;
    const say = (text) => socket.write(`${text}\r\n`);
    function answer(line) {
      commands.push({ line, isSecure });
      if (line.startsWith("EHLO"))
        say(`250-mail\r\n${certificate && !isSecure ? "250-STARTTLS\r\n" : ""}250 AUTH PLAIN`);
      else if (line.startsWith("AUTH")) say(line.endsWith(btoa("\0ann\0hunter2")) ? "235 ok" : `535 not ${line}`);
      else if (line.includes("<nobody@")) say("550 no such user");
      else if (line === "STARTTLS" && certificate) {
        socket.removeAllListeners("data");
        say("220 go on");
        serve(new TLSSocket(socket, { isServer: true, ...certificate }), true);
      } else say({ DATA: "354 go on", STARTTLS: "502 no", QUIT: "221 bye" }[line] ?? "250 ok");
      isData = line === "DATA";
    }
    socket.on("error", () => {});
    socket.on("data", (bytes) => {
      pending += bytes;
      for (;;) {
        const mark = isData ? "\r\n.\r\n" : "\r\n";
        const end = pending.indexOf(mark);
        if (end < 0) return;
        const text = pending.slice(0, end);
        pending = pending.slice(end + mark.length);
        if (isData) mails.push(text);
        answer(isData ? "." : text);
      }
    });
  }
  const server = createServer((socket) => {
    serve(socket, false);
    socket.write("220 mail\r\n");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    commands,
    mails,
    address: `127.0.0.1:${server.address().port}`,
    [Symbol.dispose]: () => void server.close(),
  };
}
