// Keys and certificates, checked with openssl.
import { expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { expectConvergence, expectRefusal } from "./convergence.ts";
import { ScratchMinion } from "./scratch-minion.ts";

const openssl = (...words) => Bun.spawnSync(["openssl", ...words]).stdout.toString();

test("an authority signs a host's certificate, which is renewed only when it must be", () => {
  using scratch = new ScratchMinion();
  const [caKey, ca, key, cert] = ["ca.key", "ca.crt", "www.key", "www.crt"].map((name) => scratch.path("work", name));
  expectConvergence(scratch, "x509.private_key_managed", { name: caKey, bits: 2048, passphrase: "secret" });
  expectConvergence(scratch, "x509.private_key_managed", { name: key, algo: "ec" });
  expect(statSync(key).mode & 0o777).toBe(0o600);

  const signer = { signing_private_key: caKey, signing_private_key_passphrase: "secret" };
  const identifiers = { subjectKeyIdentifier: "hash", authorityKeyIdentifier: "keyid,issuer:always" };
  const authority = { CN: "Test CA", basicConstraints: "critical CA:true", keyUsage: "critical cRLSign, keyCertSign" };
  expectConvergence(scratch, "x509.certificate_managed", { name: ca, ...signer, ...authority, ...identifiers });

  const www = {
    name: cert,
    ...signer,
    signing_cert: ca,
    public_key: key,
    CN: "www/O=$HOME",
    subjectAltName: "DNS:www, IP Address:192.0.2.1",
  };
  expectConvergence(scratch, "x509.certificate_managed", www);
  expect(openssl("verify", "-CAfile", ca, "-verify_ip", "192.0.2.1", cert)).toBe(`${cert}: OK\n`);
  expect(scratch.call("x509.read_certificate", [cert])).toMatchObject({
    Subject: { CN: "www/O=$HOME" },
    Issuer: { CN: "Test CA" },
  });
  expect(scratch.call("x509.verify_private_key", [key, cert])).toBe(true);

  const own = readFileSync(cert, "utf8");
  expectConvergence(scratch, "x509.certificate_managed", { ...www, append_certs: [ca] });
  expect(readFileSync(cert, "utf8")).toBe(own + readFileSync(ca, "utf8"));
  expectConvergence(scratch, "x509.certificate_managed", { ...www, subjectAltName: "DNS:other" });
  const renewed = expectConvergence(scratch, "x509.certificate_managed", {
    ...www,
    days_remaining: 400,
    days_valid: 500,
  });
  expect(renewed.changes).toEqual({ replaced: cert, expiration: true });

  expectRefusal(scratch, "x509.private_key_managed", { name: caKey, passphrase: "wrong" }, "overwrite: True");
  expectRefusal(scratch, "x509.certificate_managed", { ...www, nsComment: "a\nbasicConstraints=CA:true" }, "one line");
  expectRefusal(scratch, "x509.certificate_managed", { ...www, ca_server: "ca" }, "not supported");

  const copy = scratch.path("work/copy.pem");
  expectConvergence(
    scratch,
    "x509.pem_managed",
    { name: copy, text: own.replaceAll("\n", " ") },
    { reported: { diff: "New file" } },
  );
  expect(readFileSync(copy, "utf8")).toBe(own);
});
