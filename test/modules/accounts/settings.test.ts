// Kernel parameters, time zone, locales, modules and mounts. Modules and swap are stubs, since the kernel is shared.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { ROOT_START_MS, rootObstacle, type ThrowawayRoot } from "../../support/root.ts";
import { expectConvergence, expectRefusal } from "../convergence.ts";
import { startRoot, titled } from "./image.ts";

const STUBS = {
  lsmod: "echo 'Module Size Used by'; cat /run/modules",
  modprobe: `printf '%s 1 0\\nhelper 1 1 %s\\n' "$2" "$2" | tr - _ >>/run/modules`,
  rmmod: 'sed -i "/^$2 /d" /run/modules',
  swapon: 'echo "$2 file 1024 0 -2" >>/run/swaps',
};

describe.skipIf(Boolean(rootObstacle))(titled("system settings"), () => {
  let host: ThrowawayRoot;
  beforeAll(async () => {
    host = await startRoot();
    for (const [name, script] of Object.entries(STUBS))
      host.write(`/usr/local/sbin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
    host.sh(": >/run/modules; echo Filename >/run/swaps; mount --bind /run/swaps /proc/swaps; : >/etc/fstab");
  }, ROOT_START_MS);
  afterAll(() => host?.[Symbol.asyncDispose]());

  const mounts = () => host.sh("grep ' /mnt' /proc/mounts || true");

  test("a kernel parameter is set and stored, unless the kernel refuses it", () => {
    const name = "net.ipv4.ip_local_port_range";
    const config = host.write("/etc/sysctl.d/ports.conf", "# ports\r\nnet/ipv4/ip_local_port_range=1 2");
    const observe = () => host.sh(`sysctl -n ${name}`);
    const value = "2000 60000";
    expectConvergence(host, "sysctl.present", { name, value, config }, { reported: { [name]: value }, observe });
    expect([observe(), host.sh(`cat ${config}`)]).toEqual(["2000\t60000", `# ports\n${name} = ${value}`]);
    expectRefusal(host, "sysctl.present", { name, value: "many" }, "refused");
    expectRefusal(host, "sysctl.present", { name: "net/../../../etc/hosts", value: 1 }, "no parameter");
  });

  test("the time zone is set", () => {
    const name = "Asia/Tokyo";
    expectConvergence(host, "timezone.system", { name }, { reported: { timezone: name } });
    expect(host.sh("date +%Z; cat /etc/timezone")).toBe(`JST\n${name}`);
    expect(host.call("timezone.get_zone")).toBe(name);
    expectRefusal(host, "timezone.system", { name: "Asia/Nowhere" }, "no time zone");
  });

  test("a locale is generated and made the default", () => {
    const name = "de_DE@euro";
    expectConvergence(host, "locale.present", { name }, { reported: { locale: name } });
    expectConvergence(host, "locale.system", { name }, { reported: { locale: name } });
    expect(host.sh(". /etc/default/locale; locale charmap")).toBe("ISO-8859-15");
    expectRefusal(host, "locale.system", { name: "$(id)" }, "'name' must be");
  });

  test("a module is loaded and unloaded, and the boot list follows", () => {
    const args = { name: "br_netfilter", persist: true };
    expectConvergence(host, "kmod.present", args, { reported: { br_netfilter: "loaded", helper: "loaded" } });
    expect(host.call("kmod.mod_list", [true])).toEqual([args.name]);
    expectConvergence(host, "kmod.absent", args, { reported: { br_netfilter: "removed" } });
    expectRefusal(host, "kmod.present", { mods: ["-r"] }, "'mods' must be");
  });

  test("a tmpfs is mounted, remounted when an option goes, and unmounted", () => {
    const name = "/mnt/a b;$(id)";
    const args = { name, device: "tmpfs", fstype: "tmpfs", mkmnt: true, opts: "size=1M,mode=0750,noexec,nofail" };
    expectConvergence(host, "mount.mounted", args, { reported: { mount: true, persist: "new" }, observe: mounts });
    expect(host.sh("findmnt --fstab -n -o TARGET")).toBe(name);
    expect(host.state("mount.mounted", { ...args, opts: "size=2m,mode=0750" }).changes).toEqual({
      umount: "Forced remount because options (noexec,size=2m) changed",
      persist: "update",
    });
    expect(mounts()).toSatisfy((line) => line.includes("size=2048k") && !line.includes("noexec"));
    const reported = { umount: true, persist: "purged" };
    expectConvergence(host, "mount.unmounted", { name, persist: true }, { reported, observe: mounts });
  });

  test("a bind settles, and moves to a new source", () => {
    const args = { name: "/mnt", device: "/srv", fstype: "none", opts: ["bind", "ro"], persist: false };
    expectConvergence(host, "mount.mounted", args, { reported: { mount: true }, observe: mounts });
    expect(host.state("mount.mounted", { ...args, device: "/usr" }).changes).toMatchObject({ mount: true });
    host.sh("test -d /mnt/bin; umount /mnt");
  });

  test("a share's password reaches its helper outside the argument list", () => {
    host.write("/sbin/mount.cifs", '#!/bin/sh\necho "$PASSWD $*" >/tmp/words\n', 0o755);
    host.call("mount.mount", ["/mnt", "//127.0.0.1/share"], { fstype: "cifs", opts: "username=a,password=marker" });
    expect(host.sh("cat /tmp/words")).toBe("marker //127.0.0.1/share /mnt -o rw,username=a");
  });

  test("a mount that fails stays out of fstab", () => {
    expectRefusal(
      host,
      "mount.mounted",
      { name: "/mnt", device: "tmpfs", fstype: "tmpfs", opts: "size=lots" },
      "mount exited",
    );
    expectRefusal(host, "mount.mounted", { name: "/mnt", device: "-a", fstype: "tmpfs" }, "'device' must be");
  });

  test("lines of fstab are added and removed, and swap is turned on", () => {
    const line = { name: "/dev/vdz", fs_file: "/data" };
    const added = { ...line, fs_vfstype: "ext4", mount: false };
    expectConvergence(host, "mount.fstab_present", added, { reported: { persist: "new" } });
    expectConvergence(host, "mount.fstab_absent", line, { reported: { persist: "removed" } });
    const reported = { type: "file", size: "1024", used: "0", priority: "-2", persist: "new" };
    expectConvergence(host, "mount.swap", { name: "/swapfile" }, { reported });
    expect(host.sh("cat /etc/fstab")).toBe("/swapfile\t\tnone\tswap\tdefaults\t0 0");
  });
});
