// Zip's traditional encryption, from section 6.1 of PKWARE's APPNOTE.

/** Random bytes that come before a member's content. */
export const CIPHER_HEADER_BYTES = 12;

const CRC_POLYNOMIAL = 0xedb88320;
const MULTIPLIER = 134775813;

function crcStep(crc: number, byte: number): number {
  let value = crc ^ byte;
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (-(value & 1) & CRC_POLYNOMIAL);
  return value;
}

/** Works in place. */
export function decipher(bytes: Uint8Array, password: string): void {
  let [first, second, third] = [0x12345678, 0x23456789, 0x34567890];
  const absorb = (byte: number) => {
    first = crcStep(first, byte);
    second = (Math.imul(second + (first & 0xff), MULTIPLIER) + 1) | 0;
    third = crcStep(third, second >>> 24);
  };
  for (const byte of Buffer.from(password)) absorb(byte);
  bytes.forEach((byte, index) => {
    const key = (third | 2) & 0xffff;
    const plain = byte ^ (((key * (key ^ 1)) >>> 8) & 0xff);
    bytes[index] = plain;
    absorb(plain);
  });
}
