// Salt's request port. Every request that can be read is answered, since a minion that is left waiting returns no more.
import { limits } from "../../config/limits.ts";
import { encode } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { Budget } from "../../wire/budget.ts";
import { bodyFault, encodedField } from "../../wire/checked.ts";
import { NO_BODY } from "../../wire/frame.ts";
import type { Core } from "../core.ts";
import type { Gate } from "../operations/gate.ts";
import type { Connection } from "./connection.ts";
import type { Deliveries } from "./deliveries.ts";
import { field, Refused, textField } from "./fields.ts";
import { Listener } from "./listener.ts";
import { Unsealed } from "./request.ts";
import { REQUESTS } from "./requests/index.ts";
import type { MasterRsa } from "./rsa.ts";
import type { Opened, Sessions } from "./sessions.ts";
import { signInDesk } from "./sign-in.ts";
import { messageOf } from "./zmtp.ts";

interface ServerParts {
  readonly core: Core;
  readonly gate: Gate;
  readonly rsa: MasterRsa;
  readonly sessions: Sessions;
  readonly deliveries: Deliveries;
  readonly address: string;
}

/** It makes a minion sign in and ask again. */
const BAD_LOAD = "bad load";
/** No id has a space, so this shares nothing with any minion. */
const UNNAMED = "a Salt minion";
const FINISH_MS_MAX = 5000;

export class RequestServer {
  private readonly listener: Listener;
  private readonly memory = new Budget(limits.saltRequestsBytesMax);
  private readonly signIn: ReturnType<typeof signInDesk>;
  private readonly underWay = new Set<Promise<unknown>>();
  /** Where each minion's latest request came from. */
  private readonly addresses = new Map<string, string>();

  constructor(private readonly parts: ServerParts) {
    const { core, rsa, sessions, address } = parts;
    this.signIn = signInDesk(core, rsa, sessions);
    const serve = (connection: Connection) => this.serve(connection);
    this.listener = new Listener({ address, port: core.config.ret_port, socketType: "ROUTER", log: core.log, serve });
  }

  async close(): Promise<void> {
    const finished = async () => {
      while (this.underWay.size > 0) await Promise.allSettled(this.underWay);
    };
    await Promise.race([finished(), Bun.sleep(FINISH_MS_MAX)]);
    this.listener.close();
  }

  private async serve(connection: Connection): Promise<void> {
    for (;;) {
      const delimiter = await connection.nextFrame();
      const head = delimiter.bytes === 0 && delimiter.hasMore ? await connection.nextFrame() : undefined;
      if (!head || head.hasMore) throw new Failure("it sent a malformed request");
      const work = this.take(connection, head.bytes);
      this.underWay.add(work);
      await work.finally(() => this.underWay.delete(work));
    }
  }

  private async take(connection: Connection, bytes: number): Promise<void> {
    const isKnown = () => this.addresses.values().some((address) => address === connection.address);
    if (bytes > limits.bodyBytesMax || (bytes > limits.saltStrangerBytesMax && !isKnown()))
      throw new Failure(`its request of ${bytes} bytes is too large`);
    {
      using _memory =
        bytes > limits.saltSmallRequestBytes ? await this.memory.take(bytes, connection.signal) : undefined;
      const envelope = await connection.readSteadily(bytes);
      const answer = await this.answer(envelope, connection).catch((error) => {
        this.logRefusal(error, { address: connection.address });
        return BAD_LOAD;
      });
      connection.write(messageOf([NO_BODY, encode(answer)]));
    }
    await connection.drained();
  }

  private async answer(envelope: Uint8Array, connection: Connection): Promise<Value> {
    const { sessions, deliveries } = this.parts;
    const fault = bodyFault(envelope);
    if (fault !== undefined) throw new Refused(`it is malformed: ${fault}`);
    const version = field(envelope, "version");
    if (typeof version !== "number" || version < 2)
      throw new Refused("it is from a Salt release older than March 2022");
    if (textField(envelope, "enc") === "clear") {
      const load = encodedField(envelope, "load")?.bytes;
      if (!load || textField(load, "cmd") !== "_auth") throw new Refused("only a sign-in may come in the clear");
      return this.signIn(load, version, connection.signal);
    }
    const opened = await sessions.open(envelope, version);
    if (!opened) return BAD_LOAD;
    this.listener.trust(connection);
    if (opened.session) {
      this.addresses.set(opened.session.id, connection.address);
      deliveries.onRequest(opened.session);
    }
    const answer = await this.dispatch(envelope, opened, connection);
    return answer instanceof Unsealed ? answer.value : opened.key.seal(encode(answer), opened.nonce);
  }

  private async dispatch(envelope: Uint8Array, opened: Opened, connection: Connection): Promise<Value | Unsealed> {
    const { core, gate, rsa, deliveries } = this.parts;
    const { session, load, isRepeat, isProved } = opened;
    const minion = session?.id ?? UNNAMED;
    const name = textField(load, "cmd") ?? "";
    const kind = REQUESTS.get(name);
    const signal = session?.ended.signal ?? connection.signal;
    async function ask(operation: string, argument: Dict = new Map()): Promise<Uint8Array> {
      let answer = NO_BODY;
      await gate.forMinion(operation, {
        minion,
        body: encode(argument),
        signal,
        reply: async (body) => (answer = body),
      });
      return answer;
    }
    try {
      if (!kind) throw new Refused("the master does not serve it");
      if (kind.from === "proves" ? !isProved : kind.from === "names" && !session) throw new Refused("it proves no id");
      if (isRepeat && !kind.isRepeatable) throw new Refused("it has come before");
      return await kind.answer({ ...opened, core, rsa, deliveries, envelope, ask });
    } catch (error) {
      this.logRefusal(error, { minion, request: name.slice(0, 64) });
      return kind ? kind.refusal : dict();
    }
  }

  private logRefusal(error: unknown, fields: Record<string, string>): void {
    const { log } = this.parts.core;
    if (error instanceof Failure) log.warning(`Refused a Salt minion's request: ${error.message}`, fields);
    else log.error(explain(error), fields);
  }
}
