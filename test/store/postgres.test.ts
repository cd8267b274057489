// The store on PostgreSQL: the contract that the embedded one keeps too.
import { afterAll, beforeAll, describe } from "bun:test";
import { visitStore } from "../../src/store/open.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";
import { storeContract } from "./contract.ts";

describe.skipIf(Boolean(postgresObstacle))(`as any store${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());

  storeContract(async () => {
    const store = server.url(await server.newDatabase());
    return { open: () => visitStore({ store }), [Symbol.dispose]() {} };
  });
});
