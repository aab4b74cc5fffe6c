import picomatch from 'picomatch';
import { parse } from 'yaml';
import { z } from 'zod';
import { compilePattern } from '../../config/pattern.js';
import type { Owners } from '../../model/explanation.js';

/** The text of a file of the repository, or null if there is none. */
export type ReadFile = (path: string) => Promise<string | null>;

const CODEOWNERS = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];
const LOGIN_OR_TEAM = /^[a-z\d][a-z\d-]{0,38}(?:\/[\w.-]{1,100})?$/i;
const MAX_DEPTH = 8;
const MAX_NAMES = 30;

// With YAML's failsafe schema a login such as `007` stays text, and a key with no value is no list.
const list = z.array(z.string()).catch([]);
const roles = z.object({ approvers: list, reviewers: list, required_reviewers: list, labels: list });
const ownersFile = roles.extend({ filters: z.record(z.string(), roles.catch(roles.parse({}))).catch({}) });
const aliasesFile = z.object({
  aliases: z.record(
    z.string(),
    z.union([z.array(z.string()), z.record(z.string(), z.unknown()).transform(Object.keys)]).catch([]),
  ),
});

function yamlOf<Shape>(text: string | null, schema: z.ZodType<Shape>): Shape | undefined {
  try {
    return schema.safeParse(parse(text ?? '', { schema: 'failsafe', uniqueKeys: false, logLevel: 'error' })).data;
  } catch {
    return undefined;
  }
}

const normal = (name: string): string => name.trim().replace(/^@/, '').toLowerCase();
const valid = (names: string[]): string[] =>
  [...new Set(names)].filter((name) => LOGIN_OR_TEAM.test(name)).slice(0, MAX_NAMES);

/** Only a rule for every file matches this one. */
const ANY_FILE = '~';

/** Prow's nearest approvers of a file, or failing those its nearest reviewers, or else its code owners. */
export async function ownersOf(file: string, read: ReadFile): Promise<Owners | null> {
  const texts = new Map<string, string | null>();
  const readOnce: ReadFile = async (path) => {
    if (!texts.has(path)) texts.set(path, await read(path));
    return texts.get(path) ?? null;
  };
  const owners = await nearestOwners(file, readOnce);
  if (!owners) return null;
  const ofAll = (await nearestOwners(ANY_FILE, readOnce))?.names ?? [];
  return { ...owners, ofRepository: owners.names.filter((name) => ofAll.includes(name)) };
}

/** Naming those who own everything tells nobody whom to ask. */
export function particularOwners({ source, names, ofRepository = source === 'OWNERS' ? names : [] }: Owners): string[] {
  return names.filter((name) => !ofRepository.includes(name));
}

async function nearestOwners(file: string, read: ReadFile): Promise<Owners | null> {
  const folders = file.split('/').slice(0, -1);
  let reviewers: Owners | null = null;
  for (let depth = Math.min(folders.length, MAX_DEPTH); depth >= 0; depth--) {
    const folder = folders
      .slice(0, depth)
      .map((name) => `${name}/`)
      .join('');
    const rules = rulesFor(file.slice(folder.length), yamlOf(await read(`${folder}OWNERS`), ownersFile));
    const found = (names: string[]): Owners | null =>
      names.length > 0 ? { file, source: `${folder}OWNERS`, names } : null;
    const approvers = found(rules.flatMap((rule) => rule.approvers));
    if (approvers) return withoutAliases(approvers, read);
    reviewers ??= found(rules.flatMap((rule) => rule.reviewers));
  }
  if (reviewers) return withoutAliases(reviewers, read);
  for (const source of CODEOWNERS) {
    const text = await read(source);
    if (text === null) continue;
    const names = codeOwnersIn(text, file);
    return names.length > 0 ? { file, source, names } : null;
  }
  return null;
}

/** Any list at the top switches `filters` off. Otherwise all that match add up. */
function rulesFor(path: string, owners: z.output<typeof ownersFile> | undefined): z.output<typeof roles>[] {
  if (!owners) return [];
  const { filters, ...top } = owners;
  if (Object.values(top).some((names) => names.length > 0)) return [top];
  return Object.entries(filters).flatMap(([pattern, rule]) => {
    try {
      return compilePattern(pattern).test(path) ? [rule] : [];
    } catch {
      return [];
    }
  });
}

async function withoutAliases(owners: Owners, read: ReadFile): Promise<Owners | null> {
  const defined = Object.entries(yamlOf(await read('OWNERS_ALIASES'), aliasesFile)?.aliases ?? {});
  const aliases = new Map(defined.map(([alias, members]) => [normal(alias), members]));
  const names = valid(owners.names.flatMap((name) => aliases.get(normal(name)) ?? name).map(normal));
  return names.length > 0 ? { ...owners, names } : null;
}

/** The last line that matches wins, even with no owners. Addresses of mail are left out. */
function codeOwnersIn(text: string, file: string): string[] {
  const rules = text.split('\n').map((line) =>
    line
      .replace(/#.*/s, '')
      .trim()
      .split(/(?<!\\)\s+/),
  );
  const [, ...owners] = rules.findLast(([pattern]) => pattern && covers(pattern, file)) ?? [];
  return valid(owners.flatMap((owner) => (owner.startsWith('@') ? owner.slice(1) : [])));
}

/** As in gitignore, but that `docs/*` does not descend. */
function covers(pattern: string, file: string): boolean {
  const glob = (/\/./.test(pattern) ? '' : '**/') + pattern.replace(/^\/|\/$/g, '');
  const globs = [...(pattern.endsWith('/') ? [] : [glob]), ...(pattern.endsWith('/*') ? [] : [`${glob}/**/*`])];
  return (
    glob !== '' &&
    picomatch.isMatch(file, globs, { dot: true, nobrace: true, nobracket: true, noextglob: true, nonegate: true })
  );
}
