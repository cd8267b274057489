// Functions for the keys that servers are known by.
import { defineFunction } from "../../declare/function.ts";
import { applySteps } from "../../declare/steps.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { saveStep } from "./keys.ts";
import {
  decide,
  described,
  doubtsAbout,
  entriesFor,
  isPinned,
  knownHostArgs,
  readKnownHosts,
  scan,
  withHashedNames,
  withoutServer,
} from "./known-hosts.ts";

const { user, hostname, key, fingerprint, config, port, enc, timeout, fingerprint_hash_type } = knownHostArgs;

export const get_known_host_entries = defineFunction({
  doc: "Return the keys that a server is known by, or None.",
  example: "root git.example.com",
  args: { user, hostname, config, port, fingerprint_hash_type },
  run: (args) => described(entriesFor(args, readKnownHosts(args)), args.fingerprint_hash_type),
});

export const recv_known_host_entries = defineFunction({
  doc: "Ask a server for its keys. Returns None if it does not answer.",
  example: "git.example.com",
  args: { hostname, enc, port, hash_known_hosts: knownHostArgs.hash_known_hosts, timeout, fingerprint_hash_type },
  run: (args) => described(scan(args), args.fingerprint_hash_type),
});

export const check_known_host = defineFunction({
  doc: "Return what a server's entry needs: `add`, `update` or `exists`. The server is not asked.",
  example: "root git.example.com key=AAAA...",
  args: { user, hostname, key, fingerprint, config, port, fingerprint_hash_type },
  run(args) {
    const stored = entriesFor(args, readKnownHosts(args));
    if (stored.length === 0) return "add";
    return (args.key || args.fingerprint) && !stored.some((entry) => isPinned(entry, args)) ? "update" : "exists";
  },
});

export const set_known_host = defineFunction({
  doc: "Save a server's key in a known_hosts file.",
  example: "root git.example.com fingerprint=SHA256:...",
  args: knownHostArgs,
  run(args, context) {
    const decision = decide(args);
    for (const doubt of doubtsAbout(args)) context.log.warning(doubt);
    if (decision.status === "unanswered") throw new Failure(decision.reason);
    if (decision.status === "exists") return dict({ status: decision.status, keys: decision.keys });
    applySteps([decision.step], context);
    return new Map([["status", decision.status], ...decision.changes]);
  },
});

export const rm_known_host = defineFunction({
  doc: "Remove a server's keys from a known_hosts file.",
  example: "root git.example.com",
  args: { user, hostname, config, port },
  run(args, context) {
    const file = readKnownHosts(args);
    const lines = withoutServer(args, file);
    if (lines.length < file.lines.length) applySteps([saveStep(file, lines)], context);
    return dict({
      status: "removed",
      comment: `Removed ${file.lines.length - lines.length} line(s) from ${file.path}.`,
    });
  },
});

export const hash_known_hosts = defineFunction({
  doc: "Replace every name in a known_hosts file with its hash.",
  example: "root",
  args: { user, config },
  run(args, context) {
    const file = readKnownHosts(args);
    if (file.lines.length > 0) applySteps([saveStep(file, withHashedNames(file.lines))], context);
    return dict({ status: "updated", comment: `The names in ${file.path} are hashed.` });
  },
});
