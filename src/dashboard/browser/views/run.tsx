// The form that starts a job. It runs nothing until it has shown the hosts that the target matches.
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Confirm } from "../components/confirm.tsx";
import { Options } from "../components/filters.tsx";
import { Alert, Empty, Heading } from "../components/page.tsx";
import { TargetPreview } from "../components/target-preview.tsx";
import { asFailure, newRequestId, type Preview, RequestFailure, request } from "../data/api.ts";
import { type Draft, draft } from "../data/draft.ts";
import { streamCount } from "../data/live.ts";
import { go, link, oneOf } from "../data/location.ts";
import { useObserved } from "../data/observable.ts";
import { useAction } from "../data/use-data.ts";
import { plural } from "../format.ts";
import type { ViewProps } from "./view.ts";

const TYPING_PAUSE_MS = 200;
const UNCONFIRMED_HOSTS_MAX = 10;
const SUGGESTIONS = ["state.apply", "test.ping", "cmd.run uptime", "pkg.list_upgrades", "runner.state.orchestrate"];

/** Each with an example. */
const TARGET_TYPES: Record<Draft["targetType"], string> = {
  glob: "web*",
  list: "web1,web2",
  label: "role:db",
  grain: "os:Debian",
  pillar: "tier:live",
  compound: "web* and G@os:Debian",
  nodegroup: "frontends",
  ipcidr: "10.0.0.0/24",
  pcre: "web\\d+",
  grain_pcre: "os:(Debian|Ubuntu)",
  pillar_pcre: "tier:(live|test)",
};
const TYPE_CHOICES = Object.fromEntries(Object.keys(TARGET_TYPES).map((type) => [type, type]));

/** Empty until the master has answered for exactly this target. */
function usePreview(target: string, targetType: Draft["targetType"]): { preview?: Preview; error?: string } {
  const key = `${targetType} ${target}`;
  const [answer, setAnswer] = useState<{ key?: string; preview?: Preview; error?: string }>({});
  const stream = useObserved(streamCount);
  useEffect(() => {
    if (target === "") return;
    let isWanted = true;
    const timer = setTimeout(async () => {
      const outcome = await request("POST preview", { target, targetType }).then(
        (preview) => ({ preview }),
        (error) => ({ error: asFailure(error).message }),
      );
      if (isWanted) setAnswer({ key, ...outcome });
    }, TYPING_PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, stream]);
  return answer.key === key ? answer : {};
}

function RunForm() {
  const form = useObserved(draft);
  const command = form.command.trim();
  const isRunner = command.startsWith("runner.");
  const target = isRunner ? "" : form.target.trim();
  const { preview, error: targetError } = usePreview(target, form.targetType);
  const { isBusy, error, perform } = useAction();
  const [isAsking, setAsking] = useState(false);
  // The same form sent twice, as after a lost answer, is one job.
  const requestId = useMemo(newRequestId, [form]);
  const matched = preview?.matched ?? 0;
  const isReady = command !== "" && (isRunner || matched > 0) && !isBusy;
  const runLabel = isRunner ? "Run on the master" : matched > 0 ? `Run on ${plural(matched, "host")}` : "Run";

  const start = async (isDryRun: boolean) => {
    const batch = (!isRunner && form.batch.trim()) || undefined;
    const { jid, warnings } = await request("POST run", {
      target,
      targetType: form.targetType,
      command,
      isDryRun,
      batch,
      failuresMax: batch && form.failuresMax ? Number(form.failuresMax) : undefined,
      requestId: `${requestId}-${isDryRun ? "dry" : "real"}`,
    });
    if (!jid) throw new RequestFailure(409, warnings.join("\n") || "No host matches the target.");
    draft.set({ ...form, dryRunJid: isDryRun ? jid : undefined });
    go(link(["jobs", jid]));
  };
  const submit = (event: Event) => {
    event.preventDefault();
    if (!isReady) return;
    if (matched > UNCONFIRMED_HOSTS_MAX) setAsking(true);
    else perform(() => start(false));
  };
  const field = (name: Exclude<keyof Draft, "dryRunJid">) => ({
    value: form[name],
    spellcheck: false,
    autocomplete: "off",
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      draft.set({ ...draft.value, [name]: currentTarget.value, dryRunJid: undefined }),
  });

  return (
    <div class="halves">
      <form class="card form" onSubmit={submit}>
        <div class="fields">
          <label class="grows">
            Target
            <input class="mono" placeholder={TARGET_TYPES[form.targetType]} disabled={isRunner} {...field("target")} />
          </label>
          <label>
            Match by
            <select disabled={isRunner} {...field("targetType")}>
              <Options choices={TYPE_CHOICES} />
            </select>
          </label>
        </div>
        <label>
          Command
          <input
            class="mono"
            placeholder="state.apply nginx"
            list="commands"
            aria-describedby="how"
            {...field("command")}
          />
        </label>
        <datalist id="commands">
          <Options choices={Object.fromEntries(SUGGESTIONS.map((each) => [each, each]))} />
        </datalist>
        <p id="how" class="muted">
          A function and its arguments, quoted as in a shell. <code>runner.NAME</code> runs on the master.
        </p>
        <div class="fields">
          <label class="grows">
            Batch size
            <input placeholder="All, 10 or 25%" disabled={isRunner} {...field("batch")} />
          </label>
          <label class="grows">
            Stop after failures
            <input
              type="number"
              min="1"
              placeholder="Never"
              disabled={isRunner || !form.batch}
              {...field("failuresMax")}
            />
          </label>
        </div>
        <Alert text={error} />
        <div class="actions">
          <button type="button" disabled={!isReady} onClick={() => perform(() => start(true))}>
            Dry run
          </button>
          <button type="submit" class="primary" disabled={!isReady}>
            {runLabel}
          </button>
        </div>
      </form>
      <section class="card form" aria-labelledby="preview">
        <h2 id="preview">Where it will run</h2>
        {preview && <TargetPreview preview={preview} />}
        <Alert text={targetError} />
        {!preview && !targetError && (
          <p class="muted">{isRunner ? "On the master." : target ? "Matching…" : "Type a target to see its hosts."}</p>
        )}
      </section>
      {isAsking && (
        <Confirm title={`${runLabel}?`} verb="Run" action={() => start(false)} onClose={() => setAsking(false)}>
          <pre>{command}</pre>
        </Confirm>
      )}
    </div>
  );
}

export function RunView({ me, query: { target, type } }: ViewProps) {
  // A link may give the target, but never the command.
  useLayoutEffect(() => {
    if (target === undefined) return;
    draft.set({ ...draft.value, target, targetType: oneOf(TARGET_TYPES, type) ?? "glob", dryRunJid: undefined });
  }, [target, type]);
  return (
    <>
      <Heading title="Run" />
      {me.may.run || me.may.runRunners ? (
        <RunForm />
      ) : (
        <Empty title="You may not run anything">The master's configuration gives you no function to run.</Empty>
      )}
    </>
  );
}
