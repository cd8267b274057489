// A Salt minion's pillar. It is sealed to that minion's own key, whoever asks.
import { Encoded, encode } from "../../../value/codec.ts";
import { Failure } from "../../../value/failure.ts";
import { dict, type Value } from "../../../value/value.ts";
import { encodedField } from "../../../wire/checked.ts";
import { BoxKey } from "../boxes.ts";
import { choiceField, isFilled, textField } from "../fields.ts";
import { forSalt } from "../packing.ts";
import { type NamedRequest, ofMinion, Unsealed } from "../request.ts";
import { ENCRYPTIONS, encryptTo, SIGNATURES } from "../rsa.ts";

async function pillarFor({ load, session, isProved, isRepeat, environments, ask }: NamedRequest): Promise<Value> {
  const grains = encodedField(load, "grains");
  const override = isFilled(load, "pillar_override") ? encodedField(load, "pillar_override") : undefined;
  const choice = { saltenv: textField(load, "saltenv"), pillarenv: textField(load, "pillarenv") };
  // Targets match the standing pillar and grains: not one job's, nor old ones, nor what another minion may have sent.
  const isStanding = isProved && !isRepeat && !override && environments.isOwn(session.id, choice);
  try {
    if (isFilled(load, "ext")) throw new Failure("The master runs no external pillar that a minion names.");
    if (isStanding) await ask("grains.update", dict({ grains }));
    const pillar = await ask(isStanding ? "pillar.refresh" : "pillar.compile", dict({ grains, ...choice, override }));
    return new Encoded(forSalt(pillar));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // With these, a Salt minion refuses to run states.
    return dict({ _errors: [error.message] });
  }
}

export const _pillar = ofMinion({
  from: "names",
  repeat: "noted",
  isOnlyAsking: true,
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
