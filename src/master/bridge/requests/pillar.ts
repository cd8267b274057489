// A Salt minion's pillar. It is sealed to that minion's own key, whoever asks.
import { Encoded, encode } from "../../../value/codec.ts";
import { Failure } from "../../../value/failure.ts";
import { dict, isTruthy, type Value } from "../../../value/value.ts";
import { decodedField, encodedField } from "../../../wire/checked.ts";
import { BoxKey } from "../boxes.ts";
import { choiceField, textField } from "../fields.ts";
import { type NamedRequest, ofMinion, Unsealed } from "../request.ts";
import { ENCRYPTIONS, encryptTo, SIGNATURES } from "../rsa.ts";

async function pillarFor({ load, isProved, ask }: NamedRequest): Promise<Value> {
  const grains = encodedField(load, "grains");
  const override = isTruthy(decodedField(load, "pillar_override")) ? encodedField(load, "pillar_override") : undefined;
  const argument = dict({
    grains,
    saltenv: textField(load, "saltenv"),
    pillarenv: textField(load, "pillarenv"),
    override,
  });
  // Grains that may be another minion's must not steer targets.
  const isStanding = isProved && !override;
  try {
    if (isStanding) await ask("grains.update", dict({ grains }));
    return new Encoded(await ask(isStanding ? "pillar.refresh" : "pillar.compile", argument));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // With these, a Salt minion refuses to run states.
    return dict({ _errors: [error.message] });
  }
}

export const _pillar = ofMinion({
  from: "names",
  isRepeatable: true,
  refusal: dict(),
  async answer(request) {
    const { envelope, session, nonce, rsa } = request;
    const boxKey = new BoxKey();
    const key = await encryptTo(
      session.publicKey,
      Buffer.from(boxKey.text),
      choiceField(envelope, "enc_algo", ENCRYPTIONS),
    );
    const data = encode(dict({ key, pillar: await pillarFor(request), nonce }));
    const sig = await rsa.sign(data, choiceField(envelope, "sig_algo", SIGNATURES));
    return new Unsealed(dict({ key, pillar: boxKey.seal(encode(dict({ data, sig }))) }));
  },
});
