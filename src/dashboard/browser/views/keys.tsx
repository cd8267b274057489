// Minions' keys. A decision names the fingerprint that was shown, so a key that has changed since is not touched.
import { useState } from "preact/hooks";
import { Confirm } from "../components/confirm.tsx";
import { Chips, Pager, Search } from "../components/filters.tsx";
import { Kind } from "../components/host-parts.tsx";
import { Empty, Heading, Table, Waiting } from "../components/page.tsx";
import { KEY_STATES, Status } from "../components/status.tsx";
import { type Key, type KeyAction, type KeyState, request } from "../data/api.ts";
import { link, offsetOf, oneOf } from "../data/location.ts";
import { useData } from "../data/use-data.ts";
import type { ViewProps } from "./view.ts";

const PAGE_SIZE = 100;

const ACTIONS = {
  accept: {
    verb: "Accept",
    right: "acceptKeys",
    effect:
      "Compare this with the fingerprint in the minion's log. Whoever holds the key gets this id's jobs and pillar.",
  },
  reject: {
    verb: "Reject",
    right: "rejectKeys",
    effect: "The minion is refused until this key is accepted or deleted.",
  },
  delete: { verb: "Delete", right: "deleteKeys", effect: "A minion that is still running will offer its key again." },
} as const;

const OFFERED: Record<KeyState, readonly KeyAction[]> = {
  pending: ["accept", "reject"],
  denied: ["delete"],
  rejected: ["accept", "delete"],
  accepted: ["delete"],
};

type Decision = Key & { action: KeyAction };

function Question({ decision, onClose }: { decision: Decision; onClose: () => void }) {
  const { verb, effect } = ACTIONS[decision.action];
  return (
    <Confirm
      title={`${verb} the key of ${decision.id}?`}
      verb={`${verb} key`}
      isDestructive={decision.action !== "accept"}
      action={() => request("POST key", decision)}
      onClose={onClose}
    >
      <pre class="fingerprint">{decision.fingerprint}</pre>
      {decision.state === "accepted" && <p>The host is disconnected, and its unfinished jobs are cancelled.</p>}
      <p>{effect}</p>
    </Confirm>
  );
}

export function KeysView({ me, query }: ViewProps) {
  const filters = { state: oneOf(KEY_STATES, query.state), search: query.search?.trim() };
  const loaded = useData("GET keys", { ...filters, offset: offsetOf(query), limit: PAGE_SIZE }, ({ stale }) =>
    stale.includes("keys"),
  );
  const [decision, decide] = useState<Decision>();
  const page = loaded.data;
  const row = (key: Key) => (
    <tr key={`${key.state} ${key.id}`}>
      <td class="clipped wide" title={key.id}>
        <b>{key.state === "accepted" ? <a href={link(["fleet", key.id])}>{key.id}</a> : key.id}</b> <Kind of={key} />
      </td>
      <td title={key.state === "denied" ? "It was offered under an id that has another key." : undefined}>
        <Status look={KEY_STATES[key.state]} />
      </td>
      <td class="fingerprint">
        <code>{key.fingerprint}</code>
      </td>
      <td class="row-actions">
        {OFFERED[key.state]
          .filter((action) => me.may[ACTIONS[action].right])
          .map((action) => (
            <button
              key={action}
              type="button"
              class={action === "accept" && key.state === "pending" ? "primary" : undefined}
              aria-label={`${ACTIONS[action].verb} ${key.id}`}
              onClick={() => decide({ ...key, action })}
            >
              {ACTIONS[action].verb}
            </button>
          ))}
      </td>
    </tr>
  );
  const empty =
    filters.state || filters.search ? (
      <Empty title="No key matches">
        <a href={link(["keys"])}>Show all keys</a>
      </Empty>
    ) : (
      <Empty title="No keys yet">A minion offers its key when it first starts. The key then waits here for you.</Empty>
    );
  return (
    <>
      <Heading title="Keys" />
      <div class="toolbar">
        <Search label="Search keys" hint="Search id, or paste a fingerprint" />
        <Chips label="Filter by state" name="state" looks={KEY_STATES} counts={page?.byState ?? {}} />
      </div>
      {!page && <Waiting loaded={loaded} />}
      {page?.matched === 0 && empty}
      {page && page.matched > 0 && (
        <Table label="Keys" columns={["Host", "State", "Fingerprint", "Actions"]}>
          {page.keys.map(row)}
        </Table>
      )}
      {page && <Pager total={page.matched} size={PAGE_SIZE} />}
      {decision && (
        <Question
          decision={decision}
          onClose={() => {
            decide(undefined);
            loaded.refresh();
          }}
        />
      )}
    </>
  );
}
