// Grains for processors, memory, disks and firmware.
import { existsSync, readFileSync } from "node:fs";
import { systemFolder, systemText, unlessRefused } from "../system-file.ts";

const EFI_VARIABLES = "/sys/firmware/efi/efivars";
const SECURE_BOOT_VARIABLE = `${EFI_VARIABLES}/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c`;

export function hardwareGrains() {
  const processors = systemText("/proc/cpuinfo") ?? "";
  const memory = systemText("/proc/meminfo") ?? "";
  const mebibytes = (key: string) => Math.floor(Number.parseInt(field(memory, key) ?? "0", 10) / 1024);
  const hasDmi = existsSync("/sys/class/dmi/id");
  const dmi = (name: string) => (hasDmi ? systemText(`/sys/class/dmi/id/${name}`) : undefined);
  // A disk, unlike a loop or mapper device, has hardware behind it.
  const drives = systemFolder("/sys/block").filter((name) => existsSync(`/sys/block/${name}/device`));
  const disks = drives.filter((name) => systemText(`/sys/block/${name}/queue/rotational`) === "1");
  const efi = existsSync(EFI_VARIABLES);
  return {
    num_cpus: processors.match(/^processor\s*:/gm)?.length ?? 0,
    cpu_model: field(processors, "model name") ?? field(processors, "vendor_id") ?? "Unknown",
    cpu_flags: (field(processors, "flags") ?? field(processors, "Features"))?.split(" ") ?? [],
    mem_total: mebibytes("MemTotal"),
    swap_total: mebibytes("SwapTotal"),
    disks,
    ssds: drives.filter((name) => !disks.includes(name)),
    efi,
    "efi-secure-boot": efi && unlessRefused(() => readFileSync(SECURE_BOOT_VARIABLE).at(-1)) === 1,
    biosreleasedate: dmi("bios_date"),
    biosvendor: dmi("bios_vendor"),
    biosversion: dmi("bios_version"),
    boardname: dmi("board_name"),
    manufacturer: dmi("sys_vendor"),
    productname: dmi("product_name"),
    serialnumber: dmi("product_serial"),
    uuid: dmi("product_uuid")?.toLowerCase(),
  };
}

/** The value on the first `key: value` line. */
const field = (text: string, key: string): string | undefined =>
  text.match(new RegExp(`^${key}[ \\t]*:(.*)`, "m"))?.[1]?.trim();
