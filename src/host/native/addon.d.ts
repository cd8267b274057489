// The addon's interface. It is mechanism only. A failed system call throws an Error whose `code` is the errno's name.

export type CloseReason =
  | "closed" // by this side
  | "peer-closed"
  | "peer-closed-mid-frame"
  | "frame-too-large"
  | "read-deadline"
  | "write-deadline"
  | "outbox-full"
  | "io-error";

export interface FrameLimits {
  /** The largest frame accepted. It is checked before anything is allocated. */
  readonly frameBytesMax: number;
  /** A write closes the connection if bytes are still waiting and the new frame would take them past this. */
  readonly outboxBytesMax: number;
  /** A frame that has begun must arrive whole within this time. A pause of this process uses up a quarter at most. */
  readonly readMsMax: number;
  /** Waiting bytes must make some progress within this time. */
  readonly writeMsMax: number;
}

export interface FrameHandlers {
  /** The frame is JavaScript's to keep. A large one is the very memory that it was read into. */
  onFrame(frame: Uint8Array): void;
  /** The outbox, which had to wait, is empty again. */
  onDrain(): void;
  /** Called exactly once, and never from inside `write` or `close`. */
  onClose(reason: CloseReason): void;
}

/** Frames over a stream socket: a 32-bit big-endian length, then that many bytes. Nothing here blocks. */
export interface FramedConnection {
  /** Sends the parts as one frame. They are held, not copied, until written, so they must not change. */
  write(parts: readonly Uint8Array[]): "queued" | "closed";
  /** Headers included. */
  pendingBytes(): number;
  /** They apply from the next frame on, even if set from `onFrame`. */
  setLimits(limits: FrameLimits): void;
  /** Drops whatever is still waiting. Closing twice is harmless. */
  close(): void;
}

export interface Watch {
  /** A watch holds a copy of the descriptor, so the file stays open until this is called. */
  stop(): void;
}

export interface ZmqMessage {
  /** A large frame is libzmq's own buffer, not a copy. It is freed only between turns of the event loop. */
  readonly frames: Uint8Array[];
  /** The `User-Id` that the ZAP handler gave the connection, if the message carries one. */
  readonly userId: string | undefined;
  /** `ZMQ_SRCFD`, or -1. */
  readonly sourceFd: number;
}

export interface ZmqSocket {
  /** A number is set as a C int, a bigint as an int64, and bytes as they are. */
  setOption(option: number, value: number | bigint | Uint8Array): void;
  getIntOption(option: number): number;
  bind(endpoint: string): void;
  connect(endpoint: string): void;
  /** `zmq_socket_monitor`. */
  monitor(endpoint: string, events: number): void;
  /** Never blocks. Each frame is its parts joined. "full" is EAGAIN and "unroutable" is EHOSTUNREACH. */
  send(frames: readonly (readonly Uint8Array[])[]): "sent" | "full" | "unroutable";
  /** Never blocks. Frames past the sixteenth are discarded. */
  receive(): ZmqMessage | undefined;
  /** An `inproc` name is free at once, but a port only a little later. Closing twice is harmless. */
  close(): void;
}

export interface SocketIdentity {
  /** The kernel never gives two sockets the same cookie, whereas it reuses descriptors. */
  readonly cookie: bigint;
  readonly localPort: number;
  readonly peerAddress: string;
  readonly peerPort: number;
}

export interface SpawnRequest {
  /** The program's path. No search is made. */
  readonly path: string;
  readonly argv: readonly string[];
  /** `NAME=value` texts. */
  readonly env: readonly string[];
  /** Descriptor `i` of the child is `fds[i]` of the parent. It inherits no others, and default signal handling. */
  readonly fds: readonly number[];
  readonly isolation: "none" | "group" | "session";
  readonly cwd?: string | undefined;
  readonly umask?: number | undefined;
  readonly user?: { readonly uid: number; readonly gid: number; readonly groups: readonly number[] } | undefined;
  /** The child writes its pid here as a line, while it still holds a copy of each of our descriptors. */
  readonly announceFd?: number | undefined;
}

/** One of the two is set. */
export interface ExitStatus {
  readonly code: number | undefined;
  readonly signal: number | undefined;
}

export interface Account {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly gecos: string;
  readonly home: string;
  readonly shell: string;
}

export interface Group {
  readonly name: string;
  readonly gid: number;
  readonly members: readonly string[];
}

export interface WatchdogOptions {
  /** How often the event loop is probed. */
  readonly probeMs: number;
  /** Unanswered probes before a line goes to stderr, and before the process is ended with `exitCode`. */
  readonly stallProbes: number;
  readonly fatalProbes: number;
  readonly exitCode: number;
  /** The lines to write. `%t` becomes the ISO time, `%s` the seconds stuck and `%a` the activity. */
  readonly stallLine: string;
  readonly fatalLine: string;
  /** Memory in which JavaScript keeps the index, into `activityNames`, of what it is doing. */
  readonly activity: Int32Array;
  readonly activityNames: readonly string[];
  /** Runs on the event loop for each probe, with the time that the probe waited. */
  onProbe(delayMs: number): void;
}

export interface Addon {
  // Event loop. Handlers run on the JavaScript thread. A live watch or connection keeps the process alive.

  /** Level-triggered: `onReadable` is called again for as long as the descriptor stays readable. */
  watchReadable(fd: number, onReadable: () => void): Watch;
  /** Takes ownership of a connected stream socket. */
  openFramed(fd: number, limits: FrameLimits, handlers: FrameHandlers): FramedConnection;
  /** Counts probes, not time, so a process that was stopped and continued is not ended for it. */
  startWatchdog(options: WatchdogOptions): void;

  // Local sockets. Every descriptor that the addon makes is close-on-exec; sockets are nonblocking.

  listenUnix(path: string): number;
  /** Undefined when nobody is waiting. */
  acceptUnix(listener: number): number | undefined;
  connectUnix(path: string): number;
  socketPair(): [number, number];
  /** Never blocks: a full queue is EAGAIN. An address that starts with `@` is abstract. */
  sendDatagram(address: string, text: string): void;
  peerCredentials(fd: number): { readonly pid: number; readonly uid: number; readonly gid: number };

  // msgpack, without building values.

  /** Undefined if `bytes` is exactly one value, nested at most `depthMax` deep and within `valuesMax`; else why not. */
  checkMsgpack(bytes: Uint8Array, depthMax: number, valuesMax?: number): string | undefined;
  /** Where the value of a text key (the last, if repeated) starts and ends in a map. Safe on any bytes. */
  findMsgpackField(bytes: Uint8Array, key: string): [number, number] | undefined;

  // libzmq. There is one context for the process.

  loadZmq(path: string): void;
  zmqSocket(type: number): ZmqSocket;
  /** Z85 texts. */
  curveKeyPair(): { readonly publicKey: string; readonly secretKey: string };
  /** Undefined unless `fd` is a connected TCP socket. The first call sets descriptors aside, for `shutdownSocket` too. */
  socketIdentity(fd: number): SocketIdentity | undefined;
  /** Shuts the socket down if `fd` still has this cookie, and says whether it did. */
  shutdownSocket(fd: number, cookie: bigint): boolean;

  // Files. Each call follows a link at `path`. A file system without extended attributes has none to list or get.

  listXattrs(path: string): string[];
  getXattr(path: string, name: string): Buffer | undefined;
  setXattr(path: string, name: string, value: Uint8Array): void;
  /** Removing one that is not there is harmless. */
  removeXattr(path: string, name: string): void;
  /** `mode` includes the type bits. */
  mknod(path: string, mode: number, major: number, minor: number): void;
  /** The fields of `struct statvfs`, by their C names. */
  statvfs(path: string): Record<string, number>;

  // inotify.

  /** A nonblocking descriptor, from which `struct inotify_event` records are read. */
  openInotify(): number;
  /** Gives the watch's number, which is the same for every path to one inode. */
  addInotifyWatch(fd: number, path: string, mask: number): number;
  /** Removing one that the kernel has dropped is harmless. */
  removeInotifyWatch(fd: number, watch: number): void;

  // Processes, descriptors and accounts.

  /** Returns once the program has started. An error's `syscall` says which step failed (`chdir`, `execve`...). */
  spawn(request: SpawnRequest): number;
  /** Collects a child, or gives undefined if it still runs. Never blocks. */
  reap(pid: number): ExitStatus | undefined;
  /** A descriptor that becomes readable when the process ends. Undefined if the kernel has no pidfd. */
  openPidfd(pid: number): number | undefined;
  /** How a process that is not our child ended, where the kernel keeps that (Linux 6.15 and later). */
  pidfdExitStatus(pidfd: number): ExitStatus | undefined;
  /** The read end and the write end, both blocking. */
  pipe(): [number, number];
  setNonblocking(fd: number): void;
  setCloseOnExec(fd: number): void;
  /** `poll(2)`, which blocks: for job processes only. Gives each descriptor's `revents`; all zero at the timeout. */
  poll(fds: readonly number[], events: readonly number[], timeoutMs: number): number[];
  /** `flock(LOCK_EX | LOCK_NB)`. */
  tryLock(fd: number): boolean;
  /** Milliseconds on a clock that never steps and that counts suspend. All processes of one boot share it. */
  bootClockMs(): number;
  /** `CLOCK_MONOTONIC`, which does not count suspend. */
  monotonicClockMs(): number;
  findAccount(nameOrUid: string | number): Account | undefined;
  findGroup(nameOrGid: string | number): Group | undefined;
  /** Every group of the account, its own first. */
  groupsOf(name: string, gid: number): number[];
}
