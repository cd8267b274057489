// Runs under the watchdog. After the first probe it is stuck for ARGV[2] ms, and after two more it ends.
import { native } from "../support.ts";

const [stuckMs, fatalProbes] = process.argv.slice(2).map(Number);
const activity = new Int32Array(1);
const keepAlive = setInterval(() => {}, 60_000);
let probes = 0;

native.startWatchdog({
  probeMs: 20,
  stallProbes: 3,
  fatalProbes,
  exitCode: 70,
  stallLine: "%t stalled %ss in %a, 100%",
  fatalLine: "gave up in %a\n",
  activity,
  activityNames: ["idle", "sorting"],
  onProbe(delayMs) {
    console.log(delayMs);
    if (++probes === 1) setImmediate(getStuck);
    if (probes === 3) clearInterval(keepAlive);
  },
});

function getStuck() {
  activity[0] = 1;
  if (stuckMs === 0) process.kill(process.pid, "SIGSTOP");
  else native.poll([], [], stuckMs);
  activity[0] = 0;
}
