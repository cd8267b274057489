// A small site with something for each of SaltGUI's pages to show.

export const files = {
  "salt/top.sls": "base:\n  '*': [motd]\n",
  "salt/motd.sls": "greeting:\n  test.succeed_with_changes\n",
  "salt/deploy.sls": "roll-out:\n  salt.state:\n    - tgt: web*\n    - sls: motd\n",
  "pillar/top.sls": "base:\n  '*': [common]\n",
  "pillar/common.sls": "pub_site: oslo\ndb_password: hunter2\n",
};

export const minion = {
  grains: { rack: "r12" },
  schedule: { nightly: { function: "test.echo", args: ["hello"], hours: 24, run_on_start: false } },
  beacons: { memusage: [{ percent: "1%" }, { interval: 2 }] },
  mine_functions: { "test.echo": ["mined"] },
};

export const master = {
  nodegroups: { front: "web*" },
  reactor: [{ "site/deploy": ["salt://motd.sls"] }],
  saltgui_full_return: true,
  saltgui_public_pillars: ["pub_.*"],
  saltgui_preview_grains: ["rack"],
  saltgui_templates: { uptime: { description: "How long it has been up", target: "*", command: "status.uptime" } },
};
