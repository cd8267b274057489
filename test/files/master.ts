// The master's services in this process, reached through the codec as over a link.
import { masterConfig } from "../../src/config/master.ts";
import { loadYaml } from "../../src/formats/yaml/load.ts";
import { Logger } from "../../src/host/log.ts";
import { createServices } from "../../src/master/workers/services.ts";
import { decode, decodeDict, encode } from "../../src/value/codec.ts";
import { type Dict, dict, type Value } from "../../src/value/value.ts";
import type { Scratch } from "../support/binary.ts";

export class TestMaster {
  readonly logged: string[] = [];
  readonly operations: string[] = [];
  replyBytes = 0;
  minion = { id: "web1", labels: dict() };
  /** Runs before each request. */
  intercept: (operation: string, request: Dict) => void = () => undefined;
  private readonly services;

  /** It serves the scratch folder's `salt` and `pillar`. In `settings`, `@` stands for that folder. */
  constructor(scratch: Scratch, settings = "{}") {
    const yaml = (text: string) => loadYaml(text.replaceAll("@/", `${scratch.root}/`), "master") as Dict;
    const roots = yaml("{root_dir: @/, file_roots: {base: [@/salt]}, pillar_roots: {base: [@/pillar]}}");
    const log = new Logger("warning", "text", (_line, _level, message) => this.logged.push(message));
    this.services = createServices(masterConfig(new Map([...roots, ...yaml(settings)])), log);
  }

  request(operation: string, request: Dict = dict()): Value {
    this.intercept(operation, request);
    this.operations.push(operation);
    const service = this.services.get(operation);
    if (!service) throw new Error(`no operation ${operation}`);
    const reply = encode(service(decodeDict(encode(request)), this.minion));
    this.replyBytes += reply.length;
    return decode(reply);
  }
}
