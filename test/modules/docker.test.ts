// The docker states, against a mock that keeps containers and networks as the Engine's interface documents them.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { Running } from "../support/fleet.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion } from "./scratch-minion.ts";

const scratch = new ScratchMinion();
const socket = scratch.path("docker.sock");
scratch.context.config.options.set("docker.url", `unix://${socket}`);
let engine: Running;

beforeAll(async () => {
  expectRefusal(scratch, "docker_container.absent", { name: "web" }, "Docker is not running");
  // The mock writes all that it holds into `work`, where the convergence check looks.
  engine = new Running([process.execPath, `${import.meta.dir}/docker-engine.ts`, socket, scratch.path("work/engine")]);
  await engine.says("listening");
});

afterAll(async () => {
  await engine.stop();
  scratch[Symbol.dispose]();
});

const inspect = () => scratch.call("docker.inspect_container", ["web"]);

const web = {
  name: "web",
  image: "nginx",
  environment: [{ SECRET: "hunter2" }, "MODE=a=b"],
  port_bindings: ["127.0.0.1:8080:80", "53-54:53-54/udp"],
  binds: "/srv:/srv:ro",
  restart_policy: "on-failure:3",
  links: [{ db: "database" }],
  mem_limit: "1g",
};

test("a container is made, kept, replaced when it differs, stopped and removed", () => {
  const added = expect.any(String);
  const started = { state: { old: null, new: "running" }, container_id: { added } };
  expectConvergence(scratch, "docker_container.running", web, { reported: started });
  expect(inspect()).toMatchObject({
    Config: { Env: ["PATH=/bin", "SECRET=hunter2", "MODE=a=b"] },
    HostConfig: {
      Memory: 2 ** 30,
      PortBindings: { "80/tcp": [{ HostIp: "127.0.0.1", HostPort: "8080" }], "54/udp": [{ HostPort: "54" }] },
    },
  });

  const changed = { ...web, environment: { SECRET: "other" } };
  const container_id = { added, removed: [inspect().Id] };
  const reported = { container: { Config: { Env: { old: ["SECRET", "MODE"], new: ["SECRET"] } } }, container_id };
  expectConvergence(scratch, "docker_container.running", changed, { reported });

  const { Id } = inspect();
  expect(scratch.state("docker_container.running", { ...changed, user: "refused" })).toMatchObject({ result: false });
  expect(inspect()).toMatchObject({ Id, State: { Running: true } });
  expectRefusal(scratch, "docker_container.running", { ...changed, blkio_weight: 10 }, "no argument 'blkio_weight'");

  expectConvergence(scratch, "docker_network.present", { name: "back", subnet: "192.0.2.0/24" });
  expectConvergence(scratch, "docker_container.running", { ...changed, networks: [{ back: [{ aliases: ["www"] }] }] });
  expect(expectConvergence(scratch, "docker_network.present", { name: "back", internal: true }).changes).toMatchObject({
    recreated: true,
    reconnected: ["web"],
  });
  expectConvergence(scratch, "docker_network.absent", { name: "back" });

  expectRefusal(scratch, "docker_container.absent", { name: "web" }, "force: True");
  expectConvergence(scratch, "docker_container.stopped", { name: "web" });
  expectConvergence(scratch, "docker_container.absent", { name: "web" });
});

test("a name stays one part of the request's path", () => {
  expect(scratch.call("docker.exists", ["../images/nginx"])).toBe(false);
  expect(() => scratch.call("docker.exists", [".."])).toThrow("not the name");
});

test("an image that is there is kept, and removed on request", () => {
  expect(scratch.state("docker_image.present", { name: "nginx" })).toMatchObject({ result: true, changes: {} });
  expect(scratch.state("docker_image.present", { name: "redis", tag: 7 }, true)).toMatchObject({
    result: null,
    changes: { Image: "redis:7" },
  });
  expectConvergence(scratch, "docker_image.absent", { name: "nginx" });
});
