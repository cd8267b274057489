// The functions that a template may call while a tree is linted. None runs a command, writes or uses the network.
import type { Context, Registry } from "../../declare/context.ts";
import { unchanged } from "../../declare/state.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { arg } from "../../value/arg.ts";
import type { Value } from "../../value/value.ts";

/** Listing what is safe, not what is unsafe, keeps a new function from running until someone has looked at it. */
const HARMLESS = `
  config.* defaults.* hashutil.* log.* match.* netaddress.* random.* slsutil.* sys.*
  cp.envs cp.list_* cp.get_file_str cp.hash_file cp.stat_file environ.get environ.item environ.items environ.has_value
  file.basename file.dirname file.join file.normpath file.*_exists file.is_* file.get_[ghmu]* file.read
  file.readdir file.readlink file.search file.contains* file.stats file.check_hash
  file.access file.lstat file.statvfs file.diskusage file.get_sum file.get_devmm file.path_exists_glob file.*_to_* acl.getfacl
  grains.get grains.item grains.items grains.ls grains.filter_by grains.has_value grains.equals grains.fetch
  pillar.get pillar.fetch pillar.item pillar.items pillar.data pillar.keys pillar.ls pillar.raw pillar.filter_by
  network.calc_net network.convert_cidr network.*subnet* network.is_* network.ip*addrs* network.interface*
  network.reverse_ip cmd.which cmd.which_bin cmd.has_exec cmd.shells service.masked service.offline pkg.version_cmp pkg.normalize_name alternatives.show_*
  aliases.get_target aliases.has_target aliases.list_aliases hosts.get_* hosts.has_pair hosts.list_hosts ini.get_*
  user.info user.list_* user.primary_group group.info sysctl.get timezone.get_zone mount.is_mounted mount.fstab
  apache.check_*_enabled
  dnsutil.check_ip dnsutil.parse_hosts ps.num_cpus ps.*_memory ps.boot_time system.get_*
  status.cpuinfo status.loadavg status.meminfo status.nproc status.version
  status.time test.arg test.echo test.false test.ping test.true test.version
`;

/** These are harmless only for a local or `salt://` path. */
const READS_ADDRESSES = /^(cp\.|slsutil\.renderer$)/;
const isRemote = (value: Value): boolean => typeof value === "string" && /^(?!salt:|file:)\w+:\/\//.test(value);

/** What a call that is not made gives, so that the template can go on. */
const STAND_IN: Value = "";

/** Extensions are not run, so one is taken to have every function or state of its module, with any arguments. */
export function withStandInExtensions(
  { registry, files }: Pick<Context, "registry" | "files">,
  saltenv: string,
): Registry {
  const paths = new Set(files.list(saltenv, "_").files);
  const isExtended = (kind: string, name: string) => paths.has(`_${kind}/${name.split(".")[0]}.ts`);
  const standIn = {
    doc: "",
    args: { kwargs: arg.extra("") },
    reacts: true,
    call: () => STAND_IN,
    prepare: () => unchanged(""),
  };
  return {
    ...registry,
    hasModule: (name) => registry.hasModule(name) || isExtended("modules", name),
    findFunction: (name) => registry.findFunction(name) ?? (isExtended("modules", name) ? standIn : undefined),
    findState: (name) => registry.findState(name) ?? (isExtended("states", name) ? standIn : undefined),
  };
}

export function offlineRegistry(registry: Registry, onSkipped: (name: string) => void): Registry {
  const patterns = HARMLESS.trim().split(/\s+/).map(compileFnmatch);
  return {
    ...registry,
    findFunction(name) {
      const definition = registry.findFunction(name);
      if (!definition) return undefined;
      return {
        ...definition,
        call(positional, keywords, context) {
          const fetches = READS_ADDRESSES.test(name) && [...positional, ...keywords.values()].some(isRemote);
          if (!fetches && patterns.some((fits) => fits(name))) return definition.call(positional, keywords, context);
          onSkipped(name);
          return STAND_IN;
        },
      };
    },
  };
}
