// A join token from a file or stdin, where other users cannot see it as they can an argument.
import { limits } from "../../config/limits.ts";
import { decodeText } from "../../host/text-file.ts";
import { errorCode, Failure } from "../../value/failure.ts";

export async function readToken(path: string): Promise<string> {
  const name = path === "-" ? "stdin" : path;
  const read = async () => {
    let bytes = Buffer.alloc(0);
    for await (const piece of (path === "-" ? Bun.stdin : Bun.file(path)).stream()) {
      bytes = Buffer.concat([bytes, piece]);
      if (bytes.length > limits.tokenInputBytesMax) throw new Failure(`${name} is too long to be a token.`);
      // At a terminal, the line is all that comes.
      if (path === "-" && /\S\s*\n/.test(bytes.toString())) break;
    }
    return decodeText(bytes, name).trim();
  };
  const token = await Promise.race([read(), Bun.sleep(limits.tokenInputMsMax)]).catch((error) => {
    throw errorCode(error) ? new Failure(`Cannot read the token from ${name} (${errorCode(error)}).`) : error;
  });
  if (!token) throw new Failure(`No token came from ${name}.`);
  return token;
}
