import type { RepoConfig } from '../config/config.js';
import { GAP, MASK } from '../extract/clean-text.js';
import { groupBy } from '../model/group-by.js';
import { words } from '../model/phrases.js';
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

/** Enough to tell two containers apart, and far below the depth at which Go refuses a pattern. */
const MAX_ENDING = 40;

const inClass = (char: string): string => (/\w/.test(char) ? char : `\\x{${char.codePointAt(0)?.toString(16)}}`);

/** Matches the end of any text that has none of these endings, each given last character first. Go cannot look behind. */
function endingInNone(endings: string[][], alsoNot = ''): string {
  const byLast = [...groupBy(endings, ([last = '']) => last)];
  const longer = byLast
    .filter(([, all]) => all.every(({ length }) => length > 1))
    .map(([last, all]) => endingInNone(all.map((ending) => ending.slice(1))) + literalPattern(last));
  return `(?:${['^', `[^${byLast.map(([last]) => inClass(last)).join('')}${alsoNot}]`, ...longer].join('|')})`;
}

/** `lookalikes` are the known specs whose text ends in its name. They matter only when its suite is unknown. */
export type SpecToSkip = TestRef & { lookalikes?: string[] | undefined };

/**
 * Ginkgo matches `--skip` anywhere in "SUITE CONTAINERS TEXT" (version 1: "SUITE [Top Level] CONTAINERS TEXT").
 * Only the suite can anchor a name's start. Without it, the name must not follow what its lookalikes start with.
 */
function startPattern({ name, suite, lookalikes = [] }: SpecToSkip): string {
  if (suite !== null) return anySpacing(`^(?:${suitePattern(suite)} (?:\\[Top Level\\] )?)?`);
  if (lookalikes.length === 0) return '(?:^|\\s)';
  const endings = lookalikes.map((text) => [...text.slice(0, -name.length).trimEnd()].reverse().slice(0, MAX_ENDING));
  return `(?:^|${endingInNone(endings, '\\s').replaceAll(' ', '\\s')}\\s+)`;
}

/** A value for Ginkgo's `--skip` that matches these specs and no others. */
export function skipPattern(specs: readonly SpecToSkip[]): string {
  const namesByStart = new Map<string, Set<string>>();
  for (const spec of specs) {
    const start = startPattern(spec);
    namesByStart.set(start, (namesByStart.get(start) ?? new Set<string>()).add(anySpacing(namePattern(spec.name))));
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

/** A repo's `ginkgo_command` for a file: that of the deepest folder that holds it. `.` holds every file, known or not. */
export function templateFor(commands: RepoConfig['ginkgo_command'], file: string | null): string | undefined {
  if (typeof commands !== 'object') return commands;
  const holders = Object.entries(commands)
    .map(([folder, template]) => ({ template, parts: folder.split('/').filter((part) => !/^\.*$/.test(part)) }))
    .filter(({ parts }) => parts.every((part, depth) => file?.split('/')[depth] === part));
  return holders.sort((a, b) => b.parts.length - a.parts.length)[0]?.template;
}

/**
 * Runs Ginkgo with these arguments, which are quoted for a shell. A repo's `template` takes them as one word, in a
 * variable of make's. Make expands that into a shell's command line, and keeps one `$` of each two.
 */
export function ginkgoCommand(template: string | undefined, args: string, folder: string): string {
  if (template === undefined) return words('ginkgo', args, folder);
  const word = shellQuote(args.replaceAll('$', '$$$$'));
  // Quotes that the template puts around it would undo ours.
  return template.replace(/(['"]?)\{args\}\1|\{folder\}/g, (found) => (found === '{folder}' ? folder : word));
}

/** The flag alone, or the whole command of a repo that runs Ginkgo in its own way. */
export function howToSkip(pattern: string, template: string | null): string {
  const flag = `--skip=${shellQuote(pattern)}`;
  return template === null ? flag : ginkgoCommand(template, flag, './...');
}
