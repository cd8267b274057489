// The docker functions. The states make their changes through these.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, itemsOf, type Value } from "../../value/value.ts";
import {
  engineUrl,
  findContainer,
  findImage,
  findNetwork,
  request,
  route,
  stateOf,
  textAt,
  untested,
  withTag,
} from "./engine.ts";
import { creation, endpointArgs, settingArgs } from "./settings.ts";

const name = arg.string("The container's name or id.");
const image = arg.string("The image.");
const network = arg.string("The network.");
const force = arg.boolean("Even if it is in use.").default(false);
const timeout = arg.integer("Seconds before it is killed.", 0).optional();

function existing(found: Dict | undefined, what: string): Dict {
  if (!found) throw new Failure(`Docker has no ${what}.`);
  return found;
}

const container = (context: Context, name: string): Dict =>
  existing(findContainer(context, name), `container '${name}'`);
const listed = (context: Context, path: string): readonly Value[] => itemsOf(request(context, "GET", path)) ?? [];

function transition(context: Context, name: string, action: string): Dict {
  const old = stateOf(container(context, name));
  request(context, "POST", `${route`/containers/${name}`}/${action}`);
  // One that removes itself is gone as soon as it has stopped.
  const after = findContainer(context, name);
  return dict({ result: true, state: dict({ old, new: after ? stateOf(after) : null }) });
}

const timed = (action: string, doc: string) =>
  defineFunction({
    doc: untested(doc),
    example: "web",
    args: { name, timeout },
    run: ({ name, timeout }, context) =>
      transition(context, name, timeout === undefined ? action : `${action}?t=${timeout}`),
  });

const plain = (action: string, doc: string) =>
  defineFunction({
    doc: untested(doc),
    example: "web",
    args: { name },
    run: ({ name }, context) => transition(context, name, action),
  });

export const start = plain("start", "Start a container.");
export const pause = plain("pause", "Pause a container.");
export const unpause = plain("unpause", "Let a paused container go on.");
export const kill = plain("kill", "Kill a container.");
export const stop = timed("stop", "Stop a container.");
export const restart = timed("restart", "Restart a container.");

export const signal = defineFunction({
  doc: untested("Send a signal to a container."),
  example: "web SIGHUP",
  args: { name, signal: arg.string("Its name or number.") },
  run: ({ name, signal }, context) => transition(context, name, route`kill?signal=${signal}`).has("result"),
});

export const create = defineFunction({
  doc: untested("Make a container, and return its id and name."),
  example: "nginx name=web port_bindings=8080:80",
  args: {
    image,
    name: arg.string("Its name.").optional(),
    request: arg.dict("Fields of the Engine's request, which override the settings below.").default(new Map()),
    ...settingArgs,
  },
  run({ image, name, request: fields, ...settings }, context) {
    const body = new Map([...creation(image, settings), ...fields]);
    const path = name === undefined ? "/containers/create" : route`/containers/create?name=${name}`;
    return dict({ Id: textAt(request(context, "POST", path, body), "Id"), Name: name });
  },
});

export const rename = defineFunction({
  doc: untested("Rename a container."),
  args: { name, new_name: arg.string("The new name.") },
  run: ({ name, new_name }, context) =>
    request(context, "POST", route`/containers/${name}/rename?name=${new_name}`) === "",
});

export const rm = defineFunction({
  doc: untested("Remove a container, and return its id in a list."),
  example: "web force=True",
  args: { name, force, volumes: arg.boolean("Its anonymous volumes too.").default(false) },
  run({ name, force, volumes }, context) {
    const found = findContainer(context, name);
    if (found) request(context, "DELETE", route`/containers/${name}?force=${force}&v=${volumes}`);
    return found ? [textAt(found, "Id")] : [];
  },
});

export const exists = defineFunction({
  doc: untested("Say whether there is such a container."),
  args: { name },
  run: ({ name }, context) => findContainer(context, name) !== undefined,
});

export const state = defineFunction({
  doc: untested("Return running, paused or stopped."),
  args: { name },
  run: ({ name }, context) => stateOf(container(context, name)),
});

export const inspect_container = defineFunction({
  doc: untested("Describe a container."),
  args: { name },
  run: ({ name }, context) => container(context, name),
});

export const inspect_image = defineFunction({
  doc: untested("Describe an image."),
  args: { name: image },
  run: ({ name }, context) => existing(findImage(context, name), `image '${name}'`),
});

export const inspect_network = defineFunction({
  doc: untested("Describe a network."),
  args: { network_id: network },
  run: ({ network_id }, context) => existing(findNetwork(context, network_id), `network '${network_id}'`),
});

const all = arg.boolean("Stopped ones too.").default(false);

export const ps = defineFunction({
  doc: untested("Describe the containers, by id."),
  args: { all },
  run: ({ all }, context) =>
    new Map(listed(context, route`/containers/json?all=${all}`).map((each) => [textAt(each, "Id"), each])),
});

export const list_containers = defineFunction({
  doc: untested("List the containers' names."),
  args: { all },
  run: ({ all }, context) =>
    listed(context, route`/containers/json?all=${all}`)
      .map((each) => textAt(each, "Names:0").slice(1))
      .sort(),
});

export const list_tags = defineFunction({
  doc: untested("List the images' tags."),
  args: {},
  run: (_, context) =>
    listed(context, "/images/json")
      .flatMap((each) => itemsOf(lookupPath(each, "RepoTags"))?.map(str) ?? [])
      .sort(),
});

export const version = defineFunction({
  doc: untested("Describe the Engine's version."),
  args: {},
  run: (_, context) => request(context, "GET", "/version"),
});

/** These go through the `docker` command, since it is the one that has the registries' logins and packs a build's folder. */
function obtain(context: Context, image: string, ...words: string[]): Dict {
  runTool(["docker", ...words], { env: { DOCKER_HOST: engineUrl(context) } });
  return dict({ Id: textAt(existing(findImage(context, image), `image '${image}'`), "Id"), Image: image });
}

export const pull = defineFunction({
  doc: untested("Pull an image, with the logins that `docker login` has stored."),
  example: "nginx:stable",
  args: { image },
  run: ({ image }, context) => obtain(context, withTag(image), "pull", "--quiet", "--", withTag(image)),
});

export const build = defineFunction({
  doc: untested("Build an image from a folder."),
  example: "/srv/app repository=app tag=1.0",
  args: {
    path: arg.absolutePath("The folder."),
    repository: arg.string("The image's name."),
    tag: arg.string("Its tag.").optional(),
    dockerfile: arg.string("Another Dockerfile, relative to the folder.").optional(),
  },
  run({ path, repository, tag, dockerfile }, context) {
    const image = withTag(repository, tag);
    const file =
      dockerfile === undefined ? [] : [`--file=${dockerfile.startsWith("/") ? "" : `${path}/`}${dockerfile}`];
    return obtain(context, image, "build", "--quiet", `--tag=${image}`, ...file, "--", path);
  },
});

export const rmi = defineFunction({
  doc: untested("Remove an image, and return the tags and layers that went."),
  args: { name: image, force },
  run({ name, force }, context) {
    const gone = itemsOf(request(context, "DELETE", route`/images/${name}?force=${force}`)) ?? [];
    const under = (key: string) => gone.map((each) => textAt(each, key)).filter((text) => text !== "");
    return dict({ Layers: under("Deleted"), Tags: under("Untagged") });
  },
});

export const create_network = defineFunction({
  doc: untested("Make a network."),
  args: { name: network, settings: arg.extra("Fields of the Engine's request, such as Driver or IPAM.") },
  run: ({ name, settings }, context) =>
    request(context, "POST", "/networks/create", new Map(settings).set("Name", name)),
});

export const remove_network = defineFunction({
  doc: untested("Remove a network."),
  args: { network_id: network },
  run: ({ network_id }, context) => request(context, "DELETE", route`/networks/${network_id}`) === "",
});

export const connect_container_to_network = defineFunction({
  doc: untested("Connect a container to a network."),
  args: { container: name, net_id: network, ...endpointArgs },
  run({ container, net_id, aliases, ipv4_address, ipv6_address }, context) {
    const EndpointConfig = dict({
      Aliases: aliases,
      IPAMConfig: dict({ IPv4Address: ipv4_address, IPv6Address: ipv6_address }),
    });
    return (
      request(context, "POST", route`/networks/${net_id}/connect`, dict({ Container: container, EndpointConfig })) ===
      ""
    );
  },
});

export const disconnect_container_from_network = defineFunction({
  doc: untested("Disconnect a container from a network."),
  args: { container: name, network_id: network },
  run: ({ container, network_id }, context) =>
    request(context, "POST", route`/networks/${network_id}/disconnect`, dict({ Container: container })) === "",
});
