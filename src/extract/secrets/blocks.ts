import type { Span } from './shapes.js';

/** The field, and what opens its value in JSON or in one of Go's ways to print a map. YAML has only the line's end. */
const DATA_FIELD =
  /(?<![\w.-])(?<plain>string_?)?data["']?[:=][ \t]{0,20}(?:<[^<>\n]{1,60}>:? ?)?(?:(?<bracket>(?:map\[string\][\w[\] ]{1,20}(?:\{\})?)?\{|map\[)|(?=\r?\n))/gi;
const SAYS_SECRET = /secret|\bOpaque\b|kubernetes\.io\/(?:tls|dockerc|basic-auth|ssh-auth|service-account-token)/i;
const BRACKET_OR_STRING = /"(?:[^"\\\n]|\\.){0,4000}"|[[\]{}]/g;
/** A diff's sign counts as indentation. */
const INDENT = /[+-]?[ \t]*/y;

/** The `data` and `stringData` of a Kubernetes Secret, whose keys can have any name. */
export function findSecretData(text: string): Span[] {
  const spans: Span[] = [];
  let isAboutSecrets: boolean | undefined;
  for (const { index, 0: field, groups = {} } of text.matchAll(DATA_FIELD)) {
    isAboutSecrets ??= SAYS_SECRET.test(text);
    if (index < (spans.at(-1)?.[1] ?? 0) || !(groups.plain || isAboutSecrets)) continue;
    const from = index + field.length;
    const span = groups.bracket ? bracketed(text, from) : indentedBelow(text, index);
    if (span && span[1] > span[0]) spans.push(span);
  }
  return spans;
}

/** Up to the bracket that closes the one before `from`, or to the end of a text that was cut short. */
function bracketed(text: string, from: number): Span {
  let depth = 1;
  for (const { 0: mark, index } of text.slice(from).matchAll(BRACKET_OR_STRING)) {
    if (mark.length === 1) depth += '[{'.includes(mark) ? 1 : -1;
    if (depth === 0) return [from, from + index];
  }
  return [from, text.length];
}

/** The lines that YAML puts under the key at `key`. */
export function indentedBelow(text: string, key: number): Span | undefined {
  const indentAt = (line: number): number => {
    INDENT.lastIndex = line;
    return INDENT.exec(text)?.[0].length ?? 0;
  };
  const endOfLine = (at: number): number => (text.includes('\n', at) ? text.indexOf('\n', at) : text.length);
  const depth = indentAt(text.lastIndexOf('\n', key) + 1);
  const first = endOfLine(key) + 1;
  let next = first;
  while (next < text.length && indentAt(next) > depth) next = endOfLine(next) + 1;
  return next > first ? [first + indentAt(first), next - 1] : undefined;
}
