// Runs the command that it is given while a scratch PostgreSQL is up, with SALTBOX_TEST_STORE leading there.
import { Postgres } from "./postgres.ts";

async function run(argv) {
  // No test crashes this server, so it need not wait for the disk.
  await using server = await Postgres.start({ fsync: "off", full_page_writes: "off", max_connections: 500 });
  const env = { ...process.env, SALTBOX_TEST_STORE: server.url("postgres") };
  const child = Bun.spawn(argv, { env, stdio: ["inherit", "inherit", "inherit"] });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => child.kill(signal));
  return await child.exited;
}

process.exit(await run(process.argv.slice(2)));
