// Sessions, their cookies, and the one-time link.
import { expect, test } from "bun:test";
import { Fleet } from "../support/fleet.ts";
import { ApiClient, restartWithWeb, startApiFleet } from "./support.ts";

test("a session lasts until its logout", async () => {
  await using fleet = await startApiFleet({ minions: [] });
  await expect(fleet.api.logIn("admin", "wrong")).rejects.toThrow("401");
  const admin = await fleet.api.logIn();
  expect((await admin.post("/logout")).status).toBe(200);
  expect((await admin.post("/logout")).status).toBe(401);
});

test("--web prints a link that works once", async () => {
  await using fleet = await Fleet.start({ minions: [] });
  const { origin, pathname, hash } = new URL(await restartWithWeb(fleet));
  const api = new ApiClient(origin);
  expect((await api.get(pathname)).status).toBe(200);
  const enter = () => api.request(pathname, { method: "POST", body: hash.slice(1) });
  const Cookie = (await enter()).headers.get("Set-Cookie").split(";")[0];
  expect((await enter()).status).toBe(401);
  expect((await api.post("/logout", {}, { Cookie })).status).toBe(200);
});
