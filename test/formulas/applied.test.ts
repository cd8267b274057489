// Five real formulas, applied to one fresh system by Salt and to another by saltbox.
import { beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { ROOT_START_MS, rootObstacle } from "../support/root.ts";
import { PACKAGES, provision } from "./server.ts";

const { SALT_BIN, SALTBOX_FORMULAS } = process.env;
const obstacle = SALT_BIN && SALTBOX_FORMULAS ? rootObstacle : "set SALT_BIN and SALTBOX_FORMULAS to run these";

/** Both systems have these, with the same owners and modes but other content. */
const UNLIKE_CONTENT = [
  // Generated at random.
  /^\/etc\/ssh\/ssh_host_\w+_key(\.pub)?$/,
  /^\/etc\/nginx\/ssl\/mydhparam2\.pem$/,
  // The host's name is hashed with a random salt.
  /^\/custom\/buser\/\.ssh\/known_hosts$/,
  // The copy from before the last edit. Salt fills in a new account's details with further commands.
  /^\/etc\/passwd-$/,
];

/** Salt edits known_hosts with ssh-keygen, which leaves this behind. */
const ONLY_WITH_SALT = "/custom/buser/.ssh/known_hosts.old";

const filtered = (table: object, keeps: (key: string, value) => boolean) =>
  Object.fromEntries(Object.entries(table).filter(([key, value]) => keeps(key, value)));

const mapped = (table: object, convert: (value) => unknown) =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [key, convert(value)]));

const system = ({ entries, hashes, accounts, packages, services }) => ({
  entries: filtered(entries, (path) => path !== ONLY_WITH_SALT),
  hashes: filtered(hashes, (path) => path !== ONLY_WITH_SALT && !UNLIKE_CONTENT.some((unlike) => unlike.test(path))),
  accounts,
  packages,
  services,
});

/** A command's process id and output vary from run to run. */
const outcomes = (results: object) =>
  mapped(results, ({ result, changes }) => ({
    result,
    changes: "pid" in changes ? { retcode: changes.retcode } : changes,
  }));

const failures = (results: object) => filtered(results, (_, { result }) => result === false);
const changedIn = (results: object) =>
  Object.keys(filtered(results, (_, { changes }) => Object.keys(changes).length > 0));

describe.skipIf(Boolean(obstacle))(`formulas applied for real${obstacle ? ` (${obstacle})` : ""}`, () => {
  let salt: Awaited<ReturnType<typeof provision>>;
  let ours: typeof salt;
  beforeAll(async () => {
    ours = await provision(["saltbox", "call"], SALT_BIN, SALTBOX_FORMULAS);
    salt = await provision([join(SALT_BIN, "salt-call")], SALT_BIN, SALTBOX_FORMULAS);
    console.log(
      `The second run took ${Math.round(salt.second.ms)} ms with Salt, ${Math.round(ours.second.ms)} with saltbox.`,
    );
  }, 2 * ROOT_START_MS);

  test("the formulas install their own packages", () => {
    expect(ours.fresh.packages.filter((name) => PACKAGES.includes(name))).toEqual([]);
    expect(ours.first.packages.map((line) => line.split("\t")[0])).toEqual(expect.arrayContaining(PACKAGES));
  });

  test("a dry run fails no state, and touches nothing but apt's lists, which Salt refreshes too", () => {
    const withoutLists = (snapshot: string[]) => snapshot.filter((line) => !/^var\/lib\/apt( |\/lists)/.test(line));
    expect(failures(ours.dry.results)).toEqual({});
    expect(withoutLists(ours.dry.snapshot)).toEqual(withoutLists(ours.fresh.snapshot));
  });

  test("each state succeeds, in Salt's order and with Salt's changes", () => {
    expect(failures(ours.first.results)).toEqual({});
    expect(Object.keys(ours.first.results)).toEqual(Object.keys(salt.first.results));
    expect(outcomes(ours.first.results)).toEqual(outcomes(salt.first.results));
  });

  test.each(["first", "second"])("the systems are alike after the %s run", (run) => {
    expect(system(ours[run])).toEqual(system(salt[run]));
  });

  test("nginx serves a page", () => {
    expect(ours.page).toMatch(/^HTTP\/1.1 200 OK.*Welcome to nginx/s);
  });

  test("a second run changes nothing that Salt's does not", () => {
    expect(failures(ours.second.results)).toEqual({});
    expect(changedIn(salt.second.results)).toEqual(expect.arrayContaining(changedIn(ours.second.results)));
  });
});
