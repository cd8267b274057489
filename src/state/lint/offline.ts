// The functions that a template may call while a tree is linted. None runs a command, writes or uses the network.
import type { Registry } from "../../declare/context.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import type { Value } from "../../value/value.ts";

/** Listing what is safe, not what is unsafe, keeps a new function from running until someone has looked at it. */
const HARMLESS = `
  config.* defaults.* hashutil.* log.* match.* slsutil.* sys.*
  cp.list_* cp.get_file_str cp.hash_file environ.get environ.item environ.items environ.has_value
  file.basename file.dirname file.join file.normpath file.*_exists file.is_* file.get_[gmu]* file.read file.readdir
  file.readlink file.search file.contains* file.stats
  grains.get grains.item grains.items grains.ls grains.filter_by grains.has_value grains.equals grains.fetch
  pillar.get pillar.fetch pillar.item pillar.items pillar.keys pillar.ls pillar.raw pillar.filter_by pillar.obfuscate
  network.calc_net network.convert_cidr network.*in_subnet network.is_* network.ip_addrs* network.interface*
  cmd.which cmd.which_bin cmd.has_exec group.info user.info user.list_* pkg.version_cmp random.* status.time
  test.arg test.echo test.false test.ping test.true test.version
`;

export function harmlessFunctions(): (name: string) => boolean {
  const patterns = HARMLESS.trim().split(/\s+/).map(compileFnmatch);
  return (name) => patterns.some((fits) => fits(name));
}

/** What a call that is not made gives, so that the template can go on. */
const STAND_IN: Value = "";

export function offlineRegistry(registry: Registry, onSkipped: (name: string) => void): Registry {
  const isHarmless = harmlessFunctions();
  return {
    ...registry,
    findFunction(name) {
      const definition = registry.findFunction(name);
      if (!definition || isHarmless(name)) return definition;
      const call = () => {
        onSkipped(name);
        return STAND_IN;
      };
      return { ...definition, call };
    },
  };
}
