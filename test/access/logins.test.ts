// What a store must do with logins, and when one ends.
import { expect, test } from "bun:test";
import { Logins } from "../../src/master/access/logins.ts";
import { openStore } from "../../src/store/open.ts";
import { Scratch } from "../support/binary.ts";
import { refusal } from "./support.ts";

const ann = { eauth: "file", user: "ann", groups: ["ops"] };

const add = (id, createdAt, more = {}) => ({
  op: "addLogin",
  login: { ...ann, id, kind: "session", createdAt, ...more },
  sessionsMax: 2,
});

test("a store keeps logins across a restart, less the expired, the deleted and a user's oldest sessions", async () => {
  using scratch = new Scratch();
  let store = await openStore(scratch.root, 0);
  const api = add("api", 1, { kind: "api", note: "deploys" });
  await store.write([api, add("oldest", 2), add("bob", 3, { user: "bob" }), add("pam", 4, { eauth: "pam" })]);
  await store.write([add("expired", 5, { user: "cy", expiresAt: 7 }), add("second", 6), add("third", 7)]);
  await store.write([
    { op: "deleteLogin", id: "bob" },
    { op: "deleteLogin", id: "unknown" },
  ]);
  await store.close();
  store = await openStore(scratch.root, 0);
  expect((await store.logins()).map(({ id }) => id)).toEqual(["api", "pam", "second", "third"]);
  expect([await store.login("api"), await store.login("bob")]).toEqual([api.login, undefined]);
  await store.close();
});

test("a token is refused from the millisecond of its expiry, and the store never has it", async () => {
  using scratch = new Scratch();
  const store = await openStore(scratch.root, 0);
  let now = 1000;
  const logins = new Logins(store, { wallMs: () => now });
  const { token } = await logins.open(ann, "session", 500);
  expect(JSON.stringify(await store.logins())).not.toContain(token);
  now = 1499;
  expect(await refusal(logins.find(token))).toBe("allowed");
  now = 1500;
  expect(await refusal(logins.find(token))).toBe("unauthenticated");
  await store.close();
});
