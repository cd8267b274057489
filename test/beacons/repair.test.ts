// A file edit fires a beacon, and the reactor repairs the file, once.
import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { runProcess } from "../support/binary.ts";
import { Fleet, until } from "../support/fleet.ts";
import { listen } from "./support.ts";

test("each edit is repaired once, and a repair triggers nothing", async () => {
  await using fleet = await Fleet.start({ minions: [], files: { motd: "good\n", mark: "" } });
  const { scratch, master } = fleet;
  const [path, mark] = [scratch.path("motd"), scratch.path("mark")];
  scratch.write("salt/motd.sls", `${path}: {file.managed: [contents: good]}`);
  const reaction = scratch.write(
    "repair.sls",
    "repair: {local.state.apply: [tgt: {{ data['id'] }}, args: [mods: motd]]}",
  );
  master.configure({ reactor: [{ [`salt/beacon/*/inotify/${path}`]: [reaction] }] });
  await master.stop();
  await master.start();
  const files = { [path]: { mask: ["modify"] }, [mark]: {} };
  const minion = fleet.addMinion("web1", { beacons: { inotify: [{ files }, { disable_during_state_run: true }] } });
  await minion.start();
  // It answers once the beacon is in place.
  await fleet.run("web1", "beacons.list");
  const events = await listen(fleet);
  const runs = (stage) => events("salt/job/").filter(({ tag, fun }) => fun === "state.apply" && tag.includes(stage));

  const edits = ["echo bad > motd", "sed -i s/good/bad/ motd", "rm motd; echo bad > motd", "echo bad >> motd"];
  for (const [done, edit] of edits.entries()) {
    await runProcess(["sh", "-ec", edit], { cwd: scratch.root });
    await until(
      () => `the repair of '${edit}':\n${master.process.stderr}`,
      () => runs("/ret/").length > done,
    );
    expect(readFileSync(path, "utf8")).toBe("good\n");
  }
  scratch.write("salt/motd.sls", `${path}: {file.managed: [contents: better]}`);
  expect((await minion.call("state.sls", "motd")).status).toBe(0);

  // Events keep their order, so any that a run had caused would come before this one.
  writeFileSync(mark, "x");
  await until("the mark", () => events(`salt/beacon/web1/inotify/${mark}`).length > 0);
  expect(events(`salt/beacon/web1/inotify/${path}`).map(({ change }) => change)).toEqual(edits.map(() => "IN_MODIFY"));
  expect(runs("/new")).toHaveLength(edits.length);
});
