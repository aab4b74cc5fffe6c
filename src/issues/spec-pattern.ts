import { GAP, MASK } from '../extract/clean-text.js';
import type { TestRef } from '../model/test.js';

/** Ginkgo puts a space before every spec's text, so this matches none. An empty `--skip` beside another skips all. */
const NO_SPEC = '^$';

const METACHARACTER = /[\\.+*?()|[\]{}^$]/g;
/** What would be unsafe or invisible in an issue or a terminal: see text/inert.ts. */
const SPELLED_OUT = /[@<`\p{Cc}\p{Cf}\p{Zl}\p{Zp}]|(?<=[A-Z][A-Z\d])-(?=\d)|(?<=[Ff]lakehound):/gu;

/** A regular expression, by Go's rules, that matches this very text. It is one line, and inert wherever we print it. */
function literalPattern(text: string): string {
  return text.replace(METACHARACTER, '\\$&').replace(SPELLED_OUT, (char) => {
    const hex = (char.codePointAt(0) ?? 0).toString(16).padStart(2, '0');
    return hex.length === 2 ? `\\x${hex}` : `\\x{${hex}}`;
  });
}

/** A stored name may have lost a token or its middle. */
function namePattern(name: string): string {
  return literalPattern(name).replaceAll(literalPattern(MASK), '\\S+').replaceAll(literalPattern(GAP), '(?s:.*)');
}

/** Names are stored with single spaces, whereas a spec's text may have several, or a newline. */
const anySpacing = (pattern: string): string => pattern.replaceAll(' ', '\\s+');

/** A word that holds a version or a run's id matches any word, since the next run may have another. */
function suitePattern(suite: string): string {
  return suite
    .split(' ')
    .map((word) => (/\d\.\d|(?:\d\D*){4}/.test(word) ? '\\S+' : literalPattern(word)))
    .join(' ');
}

/**
 * Ginkgo matches `--skip` anywhere in "SUITE CONTAINERS TEXT" (version 1: "SUITE [Top Level] CONTAINERS TEXT").
 * Only the suite can anchor a name's start; without it, a spec whose name ends in this one would be skipped too.
 */
function startPattern(suite: string | null): string {
  return suite === null ? '(?:^|\\s)' : anySpacing(`^(?:${suitePattern(suite)} (?:\\[Top Level\\] )?)?`);
}

/** A value for Ginkgo's `--skip` that matches these specs and no others. */
export function skipPattern(specs: readonly TestRef[]): string {
  const namesByStart = new Map<string, Set<string>>();
  for (const { name, suite } of specs) {
    const start = startPattern(suite);
    namesByStart.set(start, (namesByStart.get(start) ?? new Set<string>()).add(anySpacing(namePattern(name))));
  }
  const alternatives = [...namesByStart].map(([start, names]) => `${start}(?:${[...names].sort().join('|')})\\s*$`);
  return alternatives.sort().join('|') || NO_SPEC;
}

/** A value for `--focus`. People read it, so it stays plain where it can; a namesake that also runs does no harm. */
export function focusPattern(name: string, { respaced = false } = {}): string {
  return respaced ? `${anySpacing(namePattern(name))}\\s*$` : `${namePattern(name)}$`;
}

/** `go test -run` matches each level of a name by itself. */
export function goRunPattern(name: string): string {
  return name
    .split('/')
    .map((level) => `^${namePattern(level)}$`)
    .join('/');
}

export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
