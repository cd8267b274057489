// Serves the folder in argv over HTTPS on loopback, to one login, and prints its port. The tests' calls block, so it is a process.
import { join } from "node:path";

const [folder = "", login = ""] = process.argv.slice(2);
const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  tls: { cert: Bun.file(join(folder, "cert.pem")), key: Bun.file(join(folder, "key.pem")) },
  async fetch({ url, headers }) {
    if (headers.get("authorization") !== `Basic ${btoa(login)}`) {
      return new Response("", { status: 401, headers: { "www-authenticate": "Basic" } });
    }
    const file = Bun.file(join(folder, new URL(url).pathname));
    return (await file.exists()) ? new Response(file) : new Response("", { status: 404 });
  },
});
process.stdout.write(`${server.port}\n`);
