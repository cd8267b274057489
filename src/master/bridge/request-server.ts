// Salt's request port. Every request that can be read is answered, since a minion that is left waiting returns no more.
// Only a master that has lost its database answers none, since any answer would pass for an acknowledgement.

import { limits } from "../../config/limits.ts";
import { within } from "../../host/clock.ts";
import { noteGarbage } from "../../host/garbage.ts";
import { encode } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import { dict, type Value } from "../../value/value.ts";
import { Budget } from "../../wire/budget.ts";
import { bodyFault, encodedField } from "../../wire/checked.ts";
import { NO_BODY } from "../../wire/frame.ts";
import type { Core } from "../core.ts";
import type { Gate } from "../operations/gate.ts";
import type { Connection } from "./connection.ts";
import type { Copies } from "./copies.ts";
import type { Deliveries } from "./deliveries.ts";
import type { Environments } from "./environments.ts";
import { field, Refused, textField } from "./fields.ts";
import { GateCalls } from "./gate-calls.ts";
import { CLOSED_BY_PEER, Listener } from "./listener.ts";
import { forSalt } from "./packing.ts";
import { patiently } from "./patiently.ts";
import { BAD_LOAD, Unsealed } from "./request.ts";
import { REQUESTS } from "./requests/index.ts";
import type { MasterRsa } from "./rsa.ts";
import type { Opened, Sessions } from "./sessions.ts";
import type { SignIn } from "./sign-in.ts";
import { multipart } from "./zmtp.ts";

interface ServerParts {
  readonly core: Core;
  readonly gate: Gate;
  readonly rsa: MasterRsa;
  readonly sessions: Sessions;
  readonly deliveries: Deliveries;
  readonly environments: Environments;
  readonly copies: Copies;
  readonly signIn: SignIn;
  readonly address: string;
}

const FINISH_MS_MAX = 5000;
const UNOPENED_LOG_MS = 20;

export class RequestServer {
  private readonly listener: Listener;
  private readonly memory = new Budget(limits.saltRequestsBytesMax);
  private readonly strangersMemory = new Budget(limits.saltStrangersBytesMax);
  private readonly underWay = new Set<Promise<unknown>>();
  /** Where each minion's latest request came from. */
  private readonly addresses = new Map<string, string>();
  private unopenedLoggedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly parts: ServerParts) {
    const { core, address } = parts;
    const serve = (connection: Connection) => this.serve(connection);
    this.listener = new Listener({ address, port: core.config.ret_port, socketType: "ROUTER", log: core.log, serve });
  }

  forget(id: string): void {
    this.addresses.delete(id);
  }

  async close(): Promise<void> {
    const finished = async () => {
      while (this.underWay.size > 0) await Promise.allSettled(this.underWay);
    };
    await within(FINISH_MS_MAX, finished(), () => {});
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
    const { address, signal } = connection;
    const isSmall = bytes <= limits.saltSmallRequestBytes;
    const isKnown = !isSmall && this.addresses.values().some((known) => known === address);
    const bytesMax = isKnown ? limits.bodyBytesMax : limits.saltStrangerBytesMax;
    await using calls = new GateCalls(this.parts.gate);
    let answer: Value = BAD_LOAD.value;
    if (bytes > bytesMax) {
      this.logRefusal(new Refused(`it has ${bytes} bytes; the limit is ${bytesMax}`), { address });
      await connection.discard(bytes);
    } else {
      using _memory = isSmall ? undefined : await (isKnown ? this.memory : this.strangersMemory).take(bytes, signal);
      const envelope = await connection.readSteadily(bytes);
      try {
        answer = await this.answer(envelope, connection, calls);
      } catch (error) {
        if (!signal.aborted || error !== signal.reason) this.logRefusal(error, { address });
      }
    }
    if (this.parts.core.cluster?.trouble) return connection.close(CLOSED_BY_PEER);
    const reply = encode(answer);
    connection.write(multipart([NO_BODY, reply]));
    await connection.drained();
    // Each is copied on its way: as it is received or sent, opened or sealed, and handed on.
    noteGarbage(4 * (bytes + reply.length));
  }

  private async answer(envelope: Uint8Array, connection: Connection, calls: GateCalls): Promise<Value> {
    const { sessions, deliveries, signIn } = this.parts;
    requireSound(envelope);
    const version = field(envelope, "version");
    if (typeof version !== "number" || version < 2)
      throw new Refused("it has no version, as from a Salt release older than March 2022");
    if (textField(envelope, "enc") === "clear") {
      const load = encodedField(envelope, "load")?.bytes;
      if (!load || textField(load, "cmd") !== "_auth") throw new Refused("only a sign-in may come in the clear");
      return signIn(load, version, connection);
    }
    const opened = await sessions.open(envelope, version);
    if (opened) await this.catchUp(opened);
    if (!opened || opened.session?.ended.signal.aborted) {
      this.logUnopened(envelope, connection);
      return BAD_LOAD.value;
    }
    this.listener.trust(connection);
    if (opened.session) {
      this.addresses.set(opened.session.id, connection.address);
      deliveries.onRequest(opened.session);
    }
    const answer = await this.dispatch(envelope, opened, connection, calls);
    return answer instanceof Unsealed ? answer.value : opened.key.seal(forSalt(encode(answer)), opened.nonce);
  }

  /** Only a return waits for a database that is away. */
  private async catchUp({ load, session }: Opened): Promise<void> {
    const { cluster } = this.parts.core;
    if (!cluster) return;
    const isReturn = session !== undefined && textField(load, "cmd") === "_return";
    await (isReturn ? patiently(() => cluster.catchUp()) : cluster.catchUp());
  }

  private async dispatch(envelope: Uint8Array, opened: Opened, connection: Connection, calls: GateCalls) {
    const { session, load, nonce, time, isProved } = opened;
    // No id has a space, so this shares nothing with any minion.
    const minion = session?.id ?? `a Salt minion at ${connection.address}`;
    const name = textField(load, "cmd") ?? "";
    const kind = REQUESTS.get(name);
    const ask = (operation: string, argument = dict()) => calls.ask(minion, operation, argument);
    const refuse = (error: unknown) => this.logRefusal(error, { minion, request: name.slice(0, 64) });
    if (session) calls.endWith(session.ended.signal);
    if (kind?.isOnlyAsking) calls.endWith(connection.signal);
    try {
      if (!kind) throw new Refused("the master does not serve it");
      if (kind.from === "proves" ? !isProved : kind.from === "names" && !session) throw new Refused("it proves no id");
      if (!kind.isUnchecked) requireSound(load);
      const age = kind.repeat === "harmless" || !isProved ? "new" : session?.nonces.note(nonce, time);
      if (age === "stale") {
        // If it was only the minion's clock that went back, it asks again under the new key.
        session?.renewKey();
        refuse(new Refused("it is older than the requests that are remembered"));
        return BAD_LOAD;
      }
      if (age === "repeat" && !kind.repeat) throw new Refused("it has come before");
      return await kind.answer({ ...this.parts, ...opened, envelope, isRepeat: age === "repeat", ask, refuse });
    } catch (error) {
      if (!connection.signal.aborted || error !== connection.signal.reason) refuse(error);
      return kind ? kind.refusal : dict();
    }
  }

  /** Every minion sends one after a restart of the master, so it is no warning. Anybody can, so few are logged. */
  private logUnopened(envelope: Uint8Array, { address }: Connection): void {
    const { clock, log } = this.parts.core;
    if (clock.steadyMs() - this.unopenedLoggedAt < UNOPENED_LOG_MS) return;
    this.unopenedLoggedAt = clock.steadyMs();
    const claimed = textField(envelope, "id")?.slice(0, 255);
    log.info("A Salt request does not open. Its sender must sign in.", { claimed, address });
  }

  private logRefusal(error: unknown, fields: Record<string, string>): void {
    const { log, cluster } = this.parts.core;
    if (cluster?.trouble) return;
    if (error instanceof Failure) log.warning(`Refused a Salt minion's request: ${error.message}`, fields);
    else log.error(explain(error), fields);
  }
}

function requireSound(message: Uint8Array): void {
  const fault = bodyFault(message);
  if (fault !== undefined) throw new Refused(`it is malformed: ${fault}`);
}
