// Where the master gathers large bodies. However many arrive at once, they cost it a fixed amount of memory.
import { open, unlink } from "node:fs/promises";
import { join } from "node:path";
import { limits } from "../../config/limits.ts";
import { noteGarbage } from "../../host/garbage.ts";
import { Budget } from "../../wire/budget.ts";
import type { Intake } from "../../wire/channel.ts";

export class BodyIntake {
  readonly memory = new Budget(limits.intakeBytesMax);
  private readonly disk = new Budget(limits.stagingBytesMax);
  private readonly largeBodies = new Budget(limits.largeBodiesBytesMax);

  constructor(private readonly folder: string) {}

  readonly gather: Intake = (bytes, ...rest) =>
    bytes <= limits.memoryBodyBytesMax ? this.inMemory(bytes, ...rest) : this.onDisk(bytes, ...rest);

  private readonly inMemory: Intake = async (bytes, pull, use, signal) => {
    using _memory = await this.memory.take(bytes, signal);
    const body = Buffer.allocUnsafeSlow(bytes);
    await pull(body);
    await use(body);
    // It has no length if it was freed.
    noteGarbage(body.length);
  };

  private readonly onDisk: Intake = async (bytes, pull, use, signal) => {
    using _disk = await this.disk.take(bytes, signal);
    const path = join(this.folder, `incoming-${crypto.randomUUID()}`);
    await using file = await open(path, "wx+", 0o600);
    await unlink(path);
    for (let offset = 0; offset < bytes; offset += limits.creditBytes) {
      using _memory = await this.memory.take(limits.creditBytes, signal);
      const window = Buffer.allocUnsafeSlow(Math.min(limits.creditBytes, bytes - offset));
      await pull(window);
      for (let at = 0; at < window.length; )
        at += (await file.write(window, at, window.length - at, offset + at)).bytesWritten;
      noteGarbage(window.length);
    }
    using _whole = await this.largeBodies.take(bytes, signal);
    await use(await file.readFile());
    noteGarbage(bytes);
  };
}
