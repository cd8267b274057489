// `cp.push`: a Salt minion sends a file, piece by piece, into its own folder on the master.
import { constants } from "node:fs";
import { mkdir, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errorCode } from "../../../value/failure.ts";
import { itemsOf } from "../../../value/value.ts";
import { bytesField, field, Refused } from "../fields.ts";
import { ofMinion } from "../request.ts";

const MiB = 1024 * 1024;

const isName = (part: unknown): part is string => typeof part === "string" && /^(?!\.\.?$)[^/\0]+$/.test(part);

async function writePiece(path: string, offset: number, data: Uint8Array): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const { O_WRONLY, O_APPEND, O_NOFOLLOW, O_CREAT } = constants;
  await using file = await open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CREAT, 0o600);
  if ((await file.stat()).size < offset) throw new Refused("it would leave a gap in its file");
  // A piece that is sent again takes the place of its first copy.
  await file.truncate(offset);
  await file.appendFile(data);
}

export const _file_recv = ofMinion({
  from: "proves",
  refusal: false,
  async answer({ load, session, core: { config } }) {
    if (!config.file_recv) throw new Refused("file_recv is off");
    const [parts, offset, data] = [itemsOf(field(load, "path")), field(load, "loc"), bytesField(load, "data")];
    if (!parts?.length || !parts.every(isName)) throw new Refused("its path is not a list of plain names");
    if (typeof offset !== "number" || offset < 0 || !data) throw new Refused("its loc or data is malformed");
    // With its size, a file that is too large is refused before any of it is written.
    if (Math.max(Number(field(load, "size")) || 0, offset + data.length) > config.file_recv_max_size * MiB)
      throw new Refused(`its file exceeds file_recv_max_size, which is ${config.file_recv_max_size} MiB`);
    const path = join(config.cachedir, "minions", session.id, "files", ...parts);
    await writePiece(path, offset, data).catch((error) => {
      throw errorCode(error) ? new Refused(`${path} cannot be written (${errorCode(error)})`) : error;
    });
    return true;
  },
});
