// The docker_image states.
import { change, defineState, unchanged } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";
import { dict, isDict } from "../../value/value.ts";
import { call, findImage, textAt, untested, withTag } from "./engine.ts";

const name = arg.string("The image.");

export const present = defineState({
  doc: untested("Keep an image, pulling or building it if it is not there, or when a watched state changes."),
  args: {
    name,
    tag: arg.string("Its tag.").optional(),
    build: arg.absolutePath("A folder to build it from.").optional(),
    load: arg.unsupported("Run `docker load` from a cmd.run state.", null),
    force: arg.boolean("Pull or build it on every run.").default(false),
    insecure_registry: arg.unsupported("That is a setting of the Engine."),
    dockerfile: arg.string("Another Dockerfile, relative to the folder.").optional(),
    sls: arg.unsupported("Build the image from a Dockerfile.", null),
  },
  reacts: true,
  refusesStrays: true,
  observe: ({ name, tag }, context) => ({
    id: textAt(findImage(context, withTag(name, tag)), "Id"),
    isTriggered: context.triggered,
  }),
  plan({ name, tag, build, dockerfile, force }, { id, isTriggered }) {
    const image = withTag(name, tag);
    if (id !== "" && !force && !isTriggered) return unchanged(`The image ${image} is present`);
    const verb = build ? "built" : "pulled";
    return {
      kind: "change",
      steps: [build ? call("build", { path: build, repository: image, dockerfile }) : call("pull", { image })],
      predicted: { result: null, comment: `The image ${image} would be ${verb}`, changes: dict({ Image: image }) },
      applied([step]) {
        const isNew = textAt(step?.returned, "Id") !== id;
        const changes = isNew && isDict(step?.returned) ? step.returned : new Map();
        return { result: true, comment: `The image ${image} was ${verb}${isNew ? "" : ", and is the same"}`, changes };
      },
    };
  },
});

export const absent = defineState({
  doc: untested("Remove images."),
  args: {
    name,
    images: arg.strings("Several images, in place of `name`.").optional(),
    force: arg.boolean("Even if a stopped container uses one.").default(false),
  },
  observe: ({ name, images = [name] }, context) =>
    images.map((image) => withTag(image)).filter((image) => findImage(context, image)),
  plan: ({ force }, Tags) =>
    Tags.length === 0
      ? unchanged("No image needs removing")
      : change(
          Tags.map((name) => call("rmi", { name, force })),
          dict({ Tags }),
          { pending: `Would remove ${Tags.join(", ")}`, done: `Removed ${Tags.join(", ")}` },
        ),
});
