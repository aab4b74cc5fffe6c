/** A joiner that follows a letter of another script, or an emoji, belongs to the text. */
const INVISIBLE = /(?![\u200c\u200d])\p{Cf}|(?<!\P{ASCII})[\u200c\u200d]/gu;

/** What a person meant by a paste. Copies from our own issues hold zero-width spaces, and web pages add no-break ones. */
export function asTyped(text: string): string {
  return text.replace(INVISIBLE, '').replaceAll('\u00a0', ' ');
}

/** Such as `dock_test.go:41`, with or without its folders. `example.org:443` is none. */
export function isSourceLine(text: string): boolean {
  return /^[^\s\0:]+\.(?:go|java|kt|scala|py|rb|rs|[jt]sx?|sh|cc?|cpp):\d+$/.test(text);
}
