// The `virtual` grains: which container or hypervisor, if any, the host runs in.
import type { ReadFile } from "./distribution.ts";

type Virtual = { readonly virtual: string; readonly virtual_subtype?: string };

/** By the firmware's vendor and product names. */
const HYPERVISORS: readonly (readonly [RegExp, string])[] = [
  [/VMware/, "VMware"],
  [/VirtualBox|innotek/, "VirtualBox"],
  [/Microsoft.*Virtual Machine/, "HyperV"],
  [/Parallels/, "Parallels"],
  [/Xen/, "xen"],
  [/Amazon EC2(?!.*metal)/, "Nitro"],
  [/Google/, "gce"],
  [/BHYVE/, "bhyve"],
  [/KVM|QEMU|OpenStack|oVirt|RHEV/, "kvm"],
];

export function virtualGrains(read: ReadFile, hasHypervisorFlag: boolean): Virtual {
  const container = containerGrains(read);
  if (container) return container;
  const firmware = `${read("/sys/class/dmi/id/sys_vendor")} ${read("/sys/class/dmi/id/product_name")}`;
  const virtual = HYPERVISORS.find(([pattern]) => pattern.test(firmware))?.[1];
  if (virtual === "Nitro") return { virtual, virtual_subtype: "Amazon EC2" };
  if (virtual) return { virtual };
  if (read("/sys/hypervisor/type") === "xen") return { virtual: "xen" };
  // Cloud providers put their own names in the firmware of what is, nearly always, KVM.
  return { virtual: hasHypervisorFlag ? "kvm" : "physical" };
}

function containerGrains(read: ReadFile): Virtual | undefined {
  const manager = read("/run/systemd/container") ?? read("/proc/1/environ")?.match(/(?:^|\0)container=([^\0]+)/)?.[1];
  const groups = read("/proc/1/cgroup") ?? "";
  const container = (virtual_subtype: string) => ({ virtual: "container", virtual_subtype });
  if (manager === "podman" || read("/run/.containerenv") !== undefined) return container("Podman");
  if (groups.includes(":/kubepods")) return container("kubernetes");
  if (manager === "docker" || read("/.dockerenv") !== undefined || /:\/(system\.slice\/)?docker/.test(groups)) {
    return container("Docker");
  }
  if (manager?.startsWith("lxc") || groups.includes(":/lxc/")) return container("LXC");
  return manager ? { virtual: "container" } : undefined;
}
