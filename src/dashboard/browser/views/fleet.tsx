// Every host, with its presence and its last state run.
import { Ago } from "../components/ago.tsx";
import { Chips, Choice, Pager, Search } from "../components/filters.tsx";
import { Kind, Labels, LastResult, systemOf } from "../components/host-parts.tsx";
import { Empty, Heading, Table, Waiting } from "../components/page.tsx";
import { HEALTHS, PRESENCES, Status } from "../components/status.tsx";
import type { FleetPage, Host } from "../data/api.ts";
import { link, offsetOf, oneOf } from "../data/location.ts";
import { useData } from "../data/use-data.ts";
import { number, plural } from "../format.ts";
import type { ViewProps } from "./view.ts";

const PAGE_SIZE = 100;
const SORTS = { health: "Worst first", presence: "By presence", version: "By version", lastRun: "Latest run first" };

function HostRow({ host }: { host: Host }) {
  return (
    <tr>
      <td class="clipped wide" title={host.id}>
        <a href={link(["fleet", host.id])}>
          <b>{host.id}</b>
        </a>{" "}
        <Kind of={host} />
      </td>
      <td class="whole" title={host.closeReason}>
        <Status look={PRESENCES[host.presence]} />{" "}
        {host.presence === "disconnected" && host.lastSeenAt !== undefined && <Ago at={host.lastSeenAt} />}
      </td>
      <td>
        <LastResult host={host} />
      </td>
      <td>{host.lastRun && <Ago at={host.lastRun.at} />}</td>
      <td>
        <Labels host={host} />
      </td>
      <td class="clipped muted">{systemOf(host)}</td>
      <td class="clipped muted">{host.version}</td>
    </tr>
  );
}

function Hosts({ page: { hosts, total, matched } }: { page: FleetPage }) {
  if (total === 0)
    return (
      <Empty title="No hosts yet">
        Start <code>saltbox minion --master ADDRESS</code> on a host, then <a href={link(["keys"])}>accept its key</a>.
      </Empty>
    );
  if (matched === 0)
    return (
      <Empty title="No host matches">
        <a href={link(["fleet"])}>Show all hosts</a>
      </Empty>
    );
  return (
    <>
      <Table label="Hosts" columns={["Host", "Presence", "Last state run", "Ran", "Labels", "System", "Version"]}>
        {hosts.map((host) => (
          <HostRow key={host.id} host={host} />
        ))}
      </Table>
      <Pager total={matched} size={PAGE_SIZE} />
    </>
  );
}

export function FleetView({ query }: ViewProps) {
  const fields = {
    search: query.search,
    presence: oneOf(PRESENCES, query.presence),
    health: oneOf(HEALTHS, query.health),
    sort: oneOf(SORTS, query.sort),
    offset: offsetOf(query),
    limit: PAGE_SIZE,
  };
  const loaded = useData("GET fleet", fields, ({ stale }) => stale.includes("fleet"));
  const page = loaded.data;
  const count =
    page && `${page.matched < page.total ? `${number(page.matched)} of ` : ""}${plural(page.total, "host")}`;
  return (
    <>
      <Heading title="Fleet" badge={<span class="muted">{count}</span>} />
      <div class="toolbar">
        <Search label="Search hosts" hint="Search id, label, system or version" />
        <Chips label="Filter by presence" name="presence" looks={PRESENCES} counts={page?.byPresence ?? {}} />
        <Chips label="Filter by last state run" name="health" looks={HEALTHS} counts={page?.byHealth ?? {}} />
        <Choice label="Order" name="sort" choices={{ "": "By name", ...SORTS }} />
      </div>
      {page ? <Hosts page={page} /> : <Waiting loaded={loaded} />}
    </>
  );
}
