// Takes a fresh Debian system through five formulas, with Salt or with saltbox, and records what happens.
import { dirname, join } from "node:path";
import { ThrowawayRoot } from "../support/root.ts";

/** What the formulas install. The image only offers these, in a local repository. */
export const PACKAGES = [
  "bind9-dnsutils",
  "libpam-google-authenticator",
  "logrotate",
  "nginx",
  "openssh-client",
  "openssh-server",
  "sudo",
];

const IMAGE = {
  // The logrotate formula leaves cron to another, and the users formula configures git only where it finds it.
  packages: ["apt-utils", "cron", "git"],
  setup: `apt-get clean; apt-get install -qq -y --no-install-recommends --download-only ${PACKAGES.join(" ")}
mkdir /srv/apt; cd /srv/apt; mv /var/cache/apt/archives/*.deb .; apt-ftparchive packages . >Packages
echo 'deb [trusted=yes] file:/srv/apt ./' >/etc/apt/sources.list; apt-get update -qq`,
};

const FILE_ROOTS = [
  ...["nginx", "openssh", "users", "sudoers", "logrotate"].map((name) => `${name}-formula`),
  "nginx-formula/test/salt/default/states",
];

const HIGHSTATE = [
  ["test_dep.create_dependency_file", "nginx"],
  ["openssh.config", "openssh.client", "openssh.banner", "openssh.moduli", "openssh.known_hosts"],
  ["sudoers", "sudoers.included", "logrotate"],
].flat();

const PILLARS = {
  nginx: "nginx-formula/test/salt/default/pillar/nginx.sls",
  openssh: "openssh-formula/test/salt/pillar/default.sls",
  users: "users-formula/test/salt/pillar/default.sls",
  sudoers: "sudoers-formula/test/salt/pillar/default.sls",
  logrotate: "logrotate-formula/pillar.example",
};

const PILLAR_OVERRIDES = {
  // These would be looked up in the DNS.
  openssh: { known_hosts: { aliases: [], omit_ip_address: true } },
  // Finding a prime of 2048 bits can take minutes.
  nginx: { dh_param: { "mydhparam2.pem": { keysize: 512 } } },
};

/** Logs, caches, and what the kernel and systemd keep. */
const UNLISTED = "/run /tmp /var/cache /var/log /var/tmp /var/lib/systemd/timers /var/lib/apt/lists /srv/config";

function layOut(root: ThrowawayRoot, formulas: string) {
  const settings = {
    id: "web1",
    root_dir: "/var/tmp/agent",
    file_client: "local",
    enable_fqdns_grains: false,
    file_roots: { base: ["/srv/salt", ...FILE_ROOTS.map((folder) => join(formulas, folder))] },
    pillar_roots: { base: ["/srv/pillar"] },
  };
  root.write("/srv/config/minion", JSON.stringify(settings));
  root.write("/srv/salt/top.sls", JSON.stringify({ base: { "*": HIGHSTATE } }));
  root.write("/srv/pillar/top.sls", JSON.stringify({ base: { "*": [...Object.keys(PILLARS), "overrides"] } }));
  root.write("/srv/pillar/overrides.sls", `#!json\n${JSON.stringify(PILLAR_OVERRIDES)}`);
  for (const [name, path] of Object.entries(PILLARS))
    root.exec(["cp", join(formulas, path), `/srv/pillar/${name}.sls`]);
}

/** Maps the first field of each line to the rest. */
const table = (text: string) => Object.fromEntries(text.split("\n").map((line) => line.split(/\t(.*)/, 2)));

function inventory(root: ThrowawayRoot) {
  const pruned = UNLISTED.split(" ").map((path) => `-path ${path} -prune -o`);
  const find = `find / -xdev ${pruned.join(" ")}`;
  return {
    entries: table(root.sh(`${find} -printf '%p\\t%y %m %u:%g %l\\n'`)),
    hashes: table(
      root.sh(`${find} -type f -cnewer /srv/config/minion -exec md5sum {} + | sed -E 's/(\\S+)  (.*)/\\2\\t\\1/'`),
    ),
    accounts: root.sh("cat /etc/passwd /etc/shadow /etc/group /etc/gshadow").split("\n"),
    packages: root.sh("dpkg-query --show; apt-mark showmanual").split("\n"),
    services: root.sh(
      "for unit in nginx ssh cron; do systemctl is-active $unit; systemctl is-enabled $unit; done || :",
    ),
  };
}

/** A fresh system with the formulas, their pillar, and a configuration in /srv/config. */
export async function startServer(saltBin: string | undefined, formulas: string) {
  const shared = saltBin ? [dirname(saltBin), formulas] : [formulas];
  const root = await ThrowawayRoot.start({ ...IMAGE, boot: true, shared });
  try {
    layOut(root, formulas);
    return root;
  } catch (error) {
    await root[Symbol.asyncDispose]();
    throw error;
  }
}

/** `command` is `salt-call` or its like, as the system finds it. */
export async function provision(command: string[], saltBin: string, formulas: string) {
  await using root = await startServer(saltBin, formulas);
  const run = (...words: string[]) => {
    const { stdout, stderr } = root.exec([
      ...command,
      "-c",
      "/srv/config",
      "--local",
      "--out=json",
      "state.apply",
      ...words,
    ]);
    if (!stdout.includes("__run_num__")) throw new Error(`${command[0]} ran no state:\n${stdout}${stderr}`);
    return Object.fromEntries(
      Object.entries(JSON.parse(stdout).local).sort(([, a], [, b]) => a.__run_num__ - b.__run_num__),
    );
  };
  // In one run, the requisites of the users and sudoers formulas form a cycle.
  const apply = (...words: string[]) => ({ ...run(...words), ...run("users", ...words) });

  const fresh = { snapshot: root.snapshot(), packages: Object.keys(table(root.sh("dpkg-query --show"))) };
  const dry = { results: apply("test=True"), snapshot: root.snapshot() };
  const first = { results: apply(), ...inventory(root) };
  const page = root.exec([
    "bash",
    "-c",
    "exec 3<>/dev/tcp/127.0.0.1/80; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3",
  ]);
  const started = performance.now();
  const second = { results: apply(), ms: performance.now() - started, ...inventory(root) };
  return { fresh, dry, first, page: page.stdout + page.stderr, second };
}
