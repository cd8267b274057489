// Runs a direct runner as the caller, in a process of its own: it may render templates, run an extension, or never end.

import { limits } from "../../config/limits.ts";
import { masterConfig } from "../../config/master.ts";
import { silentJob } from "../../declare/context.ts";
import { UnknownFunction } from "../../declare/function.ts";
import type { Arguments } from "../../formats/arguments.ts";
import { fromArgList, toArgList } from "../../formats/call.ts";
import { CHILD_FD, spawnConnected } from "../../host/child.ts";
import { Logger } from "../../host/log.ts";
import { addon } from "../../host/native/load.ts";
import { childExit, exitText, signalSession } from "../../host/processes.ts";
import { callRunner, checkArguments, unattendedContext } from "../../runners/execute.ts";
import { runnerNamed } from "../../runners/extensions.ts";
import { decode, decodeDict, encode } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import { asDict, dict, type Value } from "../../value/value.ts";
import { BlockingSocket, SocketEnded } from "../../wire/blocking-socket.ts";
import { Budget } from "../../wire/budget.ts";
import { type Frame, pack, unpack } from "../../wire/frame.ts";
import { type Credential, Denied, Unavailable } from "../../wire/local.ts";
import { LOCAL_LIMITS } from "../../wire/local-server.ts";
import { MasterClient } from "../../wire/master-client.ts";
import type { Call } from "../call.ts";
import { HttpFailure } from "../route.ts";

export interface Outcome {
  readonly value: Value;
  readonly retcode: number;
}

/** Body: the master's options and the arguments. */
interface Task {
  readonly name: string;
  readonly credential: Credential;
}

/** Body: the return, or the text of a failure. */
interface Reply {
  readonly isJob?: boolean;
  readonly retcode?: number;
  readonly refusal?: Denied["kind"] | "unavailable" | "unknown" | undefined;
}

const processes = new Budget(limits.apiLookUpsMax);
const processesByUser = new Map<string, Budget>();

async function placeFor({ session }: Call, signal: AbortSignal): Promise<Disposable> {
  const holder = `${session.identity.eauth} ${session.identity.user}`;
  const own = processesByUser.get(holder) ?? new Budget(limits.apiLookUpsPerUserMax);
  processesByUser.set(holder, own);
  using places = new DisposableStack();
  places.defer(() => own.inUse + own.waiting === 0 && void processesByUser.delete(holder));
  places.use(await own.take(1, signal));
  places.use(await processes.take(1, signal));
  return places.move();
}

/** Only after `runners.check`. Undefined means that the runner is one that makes a job. */
export async function runDirectly(call: Call, fun: string, given: Arguments, signal: AbortSignal) {
  using _place = await placeFor(call, signal);
  signal.throwIfAborted();
  const credential = { token: call.session.token, address: call.address, isInRunner: true };
  const task: Task = { name: fun.replace(/^runner\./, ""), credential };
  const request = pack(task, encode(dict({ options: call.config.options, arg: toArgList(given) })));
  const { pid, fd } = spawnConnected(["api-look-up", fun]);
  const exited = childExit(pid);
  const answered = Promise.withResolvers<Frame<Reply> | undefined>();
  const connection = addon().openFramed(fd, LOCAL_LIMITS, {
    onFrame: (bytes) => answered.resolve(unpack(bytes) as Frame<Reply>),
    onDrain() {},
    onClose: () => answered.resolve(undefined),
  });
  signal.addEventListener("abort", () => answered.resolve(undefined));
  connection.write(request);
  const frame = await answered.promise;
  connection.close();
  if (frame) return outcomeOf(frame);
  signalSession(pid, "SIGKILL");
  throw new HttpFailure(500, `The process for ${fun} ${exitText(await exited)}.`);
}

function outcomeOf({ message: { isJob, retcode = 1, refusal }, body }: Frame<Reply>): Outcome | undefined {
  if (isJob) return undefined;
  const value = decode(body);
  if (refusal === "unknown") throw new Failure(String(value));
  if (refusal) throw refusal === "unavailable" ? new Unavailable(String(value)) : new Denied(refusal, String(value));
  return { value, retcode };
}

/** Their whole purpose is to hand the caller a new secret. */
const KEY_MAKERS = ["wheel.key.gen", "wheel.key.gen_accept"];

async function perform({ name, credential }: Task, body: Uint8Array): Promise<[Reply, Uint8Array?]> {
  const request = decodeDict(body);
  const config = masterConfig(asDict(request.get("options")));
  const given = fromArgList(request.get("arg"));
  const runner = runnerNamed(config, name);
  checkArguments(name, runner, given);
  if (!runner.isDirect) return [{ isJob: true }];
  using master = new MasterClient(config.sock_dir, undefined, credential);
  const log = new Logger(config.log_level ?? "warning", config.log_format);
  const job = silentJob("");
  const context = unattendedContext({ config, master, log, job, isStored: !KEY_MAKERS.includes(name), notice() {} });
  const lines: string[] = [];
  let length = 0;
  context.printLine = (line) => {
    lines.push(line);
    length += line.length;
    return length < limits.apiBacklogBytesMax;
  };
  const value = await callRunner(name, runner, given, context);
  const answer = encode(value === undefined && lines.length > 0 ? lines.join("\n") : (value ?? null));
  if (answer.length > limits.bodyBytesMax) throw new Failure(`${name} returned over ${limits.bodyBytesMax} bytes.`);
  return [{ retcode: context.retcode }, answer];
}

/** As in Salt, any other failure is the function's return. */
function refusalIn(error: unknown, { name }: Task): Reply["refusal"] {
  if (error instanceof Denied) return error.kind;
  if (error instanceof Unavailable) return "unavailable";
  return error instanceof UnknownFunction && !name.startsWith("wheel.") ? "unknown" : undefined;
}

/** The child's side: one task and one reply. */
export const serveDirectRunner = (): Promise<void> =>
  answerTask(new BlockingSocket(CHILD_FD)).catch((error) => {
    if (!(error instanceof SocketEnded)) throw error;
  });

async function answerTask(socket: BlockingSocket): Promise<void> {
  const { message, body } = socket.receive(Number.POSITIVE_INFINITY);
  // Nothing more is sent, so this is the API going away.
  addon().watchReadable(CHILD_FD, () => signalSession(process.pid, "SIGKILL"));
  const [reply, answer] = await perform(message as Task, body).catch((error): [Reply, Uint8Array] => {
    const refusal = refusalIn(error, message as Task);
    return [{ refusal }, encode(refusal ? explain(error) : `ERROR: ${explain(error)}`)];
  });
  socket.send(reply, answer, Number.POSITIVE_INFINITY);
}
