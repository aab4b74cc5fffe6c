import type { Span } from './shapes.js';

/** Also where `base64` has wrapped it over lines. */
const ENCODED = /[A-Za-z\d+/]{24,}(?:(?<=[A-Za-z\d+/]{60})\r?\n[ \t]*[A-Za-z\d+/]+(?![^\s"'=]))*={0,2}/g;
const READABLE = /^[\t\n\r -~]{16}/;

/** Base64 of a PEM file, or of text in which `find` sees a secret, such as a kubeconfig. */
export function findEncoded(text: string, find: (text: string) => Span[]): Span[] {
  return [...text.matchAll(ENCODED)].flatMap(({ 0: encoded, index }): Span[] => {
    const decoded = Buffer.from(encoded, 'base64').toString('latin1');
    const isSecret = READABLE.test(decoded) && (decoded.includes('-----BEGIN') || find(decoded).length > 0);
    return isSecret ? [[index, index + encoded.length]] : [];
  });
}
