// A CURVE client that shares no code of ours: the zeromq package under Node. It prints the reply, or the refusal.
const { Dealer } = require("zeromq");

const { endpoint, serverKey, publicKey, secretKey } = JSON.parse(process.argv[2]);

async function main() {
  const dealer = new Dealer({ curveServerKey: serverKey, curvePublicKey: publicKey, curveSecretKey: secretKey });
  dealer.events.on("handshake:error:auth", ({ error }) => {
    console.log(`refused with ${error.status}`);
    process.exit(0);
  });
  dealer.connect(endpoint);
  await dealer.send(["hello", Buffer.alloc(300000, 7)]);
  console.log((await dealer.receive()).join(" "));
  process.exit(0);
}

main();
