// Keeps a file whose content is given in base64.
import { dirname } from "node:path";
import { blocked, defineState, unchanged } from "../../../declare/state.ts";
import { decodeBase64, hexDigest } from "../../../formats/digest.ts";
import { missingParents } from "../../../host/entry.ts";
import { arg } from "../../../value/arg.ts";
import { Failure } from "../../../value/failure.ts";
import { lookupPath } from "../../../value/path.ts";
import { dict } from "../../../value/value.ts";
import { ALGORITHMS, hashFile } from "../digest.ts";
import { changeReported } from "../plans.ts";
import { name } from "./arguments.ts";
import { locate } from "./editable.ts";

export const decode = defineState({
  doc: "Keep a file whose content is given in base64.",
  args: {
    name,
    encoded_data: arg.string("The encoded content.").optional(),
    contents_pillar: arg.string("The pillar key that holds it.").optional(),
    encoding_type: arg.oneOf("How it is encoded.", ["base64"]).default("base64"),
    checksum: arg.oneOf("The hash by which the old and new content are reported.", ALGORITHMS).default("md5"),
  },
  observe({ name, encoded_data, contents_pillar: key, checksum }, context) {
    if (Boolean(encoded_data) === Boolean(key)) throw new Failure("Give either encoded_data or contents_pillar.");
    const encoded = key ? lookupPath(context.pillar(), key) : encoded_data;
    if (typeof encoded !== "string") throw new Failure(`The pillar key '${key}' holds no text.`);
    const { path, entry } = locate(name);
    const old = entry ? hashFile(path, checksum) : null;
    return { path, old, content: decodeBase64(encoded), lacksFolder: missingParents(path).length > 0 };
  },
  plan({ name, checksum }, { path, old, content, lacksFolder }) {
    const fresh = hexDigest(content, checksum);
    if (fresh === old) return unchanged(`File ${name} is in the correct state`);
    if (lacksFolder) return blocked(`The folder ${dirname(path)} does not exist.`);
    const changes = dict({ old, new: fresh });
    return changeReported(
      [{ op: "write", path, content }],
      [`The file ${name} is set to be changed`, old ? changes : dict()],
      [`File ${name} updated`, changes],
    );
  },
});
