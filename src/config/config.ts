import { isPair, isScalar, LineCounter, parse, parseDocument, visit } from 'yaml';
import { z } from 'zod';
import { describeError, InputError } from '../model/errors.js';
import { type Config, configSchema, type ProwConfig, type RepoConfig } from './schema.js';

export type { ActionsConfig, Config, IssuesConfig, ProwConfig, RepoConfig } from './schema.js';

function describeIssue(issue: z.core.$ZodIssue): string[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => `${z.core.toDotPath([...issue.path, key])}: unknown key`);
  }
  return [`${z.core.toDotPath(issue.path) || 'the file'}: ${issue.message}`];
}

function parseYaml(text: string, source: string): unknown {
  try {
    // A key with nothing after it means its default.
    return parse(text, (_key, value) => value ?? undefined);
  } catch (error) {
    const hint = error instanceof ReferenceError ? '. Put quotes around a glob that starts with *.' : '';
    throw new InputError(`${source} is not valid YAML: ${describeError(error)}${hint}`);
  }
}

/** A rule that has lost a condition, or the end of one, applies to far more than its author meant. */
function lostInRules(text: string): string[] {
  const lineCounter = new LineCounter();
  const lost: string[] = [];
  visit(parseDocument(text, { lineCounter }), {
    Pair(_, { key, value }, path) {
      const isInRule = path.some((outer) => isPair(outer) && String(outer.key) === 'rules');
      if (!isInRule || !isScalar(key) || (value !== null && !isScalar(value))) return;
      const isCut = value?.type === 'PLAIN' && typeof value.value === 'string' && /^\d/.test(value.comment ?? '');
      if (!isCut && (value?.value ?? null) !== null) return;
      const { line } = lineCounter.linePos(key.range?.[0] ?? 0);
      const fault = isCut ? 'ends at its "#"' : 'is empty';
      lost.push(`line ${line}: the rule's ${key} ${fault}. In YAML a "#" begins a comment, unless it is in quotes.`);
    },
  });
  return lost;
}

/** `source` names the file in errors. */
export function parseConfig(given: string, source = 'flakehound.yaml'): Config {
  // YAML pasted from a web page has no-break spaces.
  const text = given.replaceAll('\u00a0', ' ');
  const result = configSchema.safeParse(parseYaml(text, source) ?? {}, {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  const faults = [...lostInRules(text), ...(result.error?.issues.flatMap(describeIssue) ?? [])];
  if (result.success && faults.length === 0) return result.data;
  throw new InputError([`${source} is not valid:`, ...faults].join('\n  '));
}

/** GitHub's names are case-insensitive. */
export function findRepo(config: Config, name: string): RepoConfig | undefined {
  return config.repos.find(({ repo }) => repo.toLowerCase() === name.toLowerCase());
}

/** The repository that holds a repo's issues. */
export function trackerOf(repo: RepoConfig): string {
  return repo.issues.repo ?? repo.repo;
}

/** The Prow that tests a repo. The one at the top is the default, but not for a repo that lists only workflows. */
export function prowOf(config: Config, repo: RepoConfig): ProwConfig | undefined {
  return repo.prow ?? (repo.actions && repo.jobs.length === 0 ? undefined : config.prow);
}

/** A tracker's name as it is stored. */
export const trackerKeyOf = (repo: RepoConfig): string => trackerOf(repo).toLowerCase();

/** Issues that a repo left behind in a former tracker no longer count. */
export function isInCurrentTracker(config: Config, linked: { repo: string; tracker: string }): boolean {
  const repo = findRepo(config, linked.repo);
  return repo !== undefined && trackerKeyOf(repo) === linked.tracker;
}
