import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import type { Fingerprint } from './fingerprint.js';

/** 64 bits as lower-case hex. */
export function digest(text: string): string {
  return bytesToHex(sha256(text).subarray(0, 8));
}

export function hashOf(fingerprint: Fingerprint): string {
  return digest(JSON.stringify(fingerprint));
}

/** The id of a flake that starts from this fingerprint. */
export function flakeIdFor(repo: string, hash: string): string {
  return digest(`${repo.toLowerCase()} ${hash}`);
}
