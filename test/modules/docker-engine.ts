// A mock of the Docker Engine, as a process of its own, since the states under test block. Usage: SOCKET RECORD_FILE
import { writeFileSync } from "node:fs";

const [unix, recordPath] = process.argv.slice(2);
const containers = {};
const networks = {};
const images = {
  "nginx:latest": { Id: "sha256:1", Config: { Env: ["PATH=/bin"], Cmd: ["nginx"], ExposedPorts: { "80/tcp": {} } } },
};

const imageNamed = (name) => images[name] ?? images[`${name}:latest`];
const status = (code) => Response.json({ message: `status ${code}` }, { status: code });
const found = (thing) => (thing ? Response.json(thing) : status(404));

function create(name, { Image, HostConfig, ...given }) {
  const image = imageNamed(Image);
  if (given.User === "refused" || containers[name]) return status(400);
  const Env = [...image.Config.Env, ...(given.Env ?? [])];
  const Config = {
    Hostname: "0123",
    Labels: {},
    ...image.Config,
    ...given,
    Env,
    ExposedPorts: { ...image.Config.ExposedPorts, ...given.ExposedPorts },
  };
  const Links = HostConfig.Links?.map((link) => `/${link.replace(":", `:/${name}/`)}`) ?? null;
  const defaults = {
    NetworkMode: "bridge",
    ShmSize: 2 ** 26,
    RestartPolicy: { Name: "no", MaximumRetryCount: 0 },
    Privileged: false,
  };
  const rest = { State: { Running: false }, NetworkSettings: { Networks: {} } };
  containers[name] = {
    Id: crypto.randomUUID(),
    Image: image.Id,
    Config,
    HostConfig: { ...defaults, ...HostConfig, Links },
    ...rest,
  };
  return Response.json({ Id: containers[name].Id });
}

function change(method, kind, name, action, query, body) {
  if (method === "DELETE") {
    delete { containers, networks, images }[kind][name];
  } else if (name === "create") {
    if (kind === "containers") return create(query.get("name"), body);
    networks[body.Name] = { Driver: "bridge", Internal: false, Containers: {}, ...body };
  } else if (action === "rename") {
    containers[query.get("name")] = containers[name];
    delete containers[name];
  } else if (action === "connect") {
    containers[body.Container].NetworkSettings.Networks[name] = body.EndpointConfig;
    networks[name].Containers[body.Container] = { Name: body.Container };
  } else if (action === "disconnect") {
    delete containers[body.Container].NetworkSettings.Networks[name];
    delete networks[name].Containers[body.Container];
  } else {
    containers[name].State.Running = action === "start";
  }
  return new Response(null, { status: 204 });
}

Bun.serve({
  unix,
  async fetch(request) {
    const url = new URL(request.url);
    const [, kind, name, action] = url.pathname.split("/").map(decodeURIComponent);
    if (request.method === "GET")
      return found(kind === "images" ? imageNamed(name) : { containers, networks }[kind][name]);
    const response = change(
      request.method,
      kind,
      name,
      action,
      url.searchParams,
      await request.json().catch(() => undefined),
    );
    writeFileSync(recordPath, JSON.stringify({ containers, networks, images }));
    return response;
  },
});
console.error("listening");
