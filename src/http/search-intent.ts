import type { RunSource } from '../model/source.js';
import { isSourceLine } from '../model/typed-text.js';

export type SearchIntent =
  | { kind: 'pull'; repo: string | undefined; number: number }
  | { kind: 'run'; job: string; build: string }
  | { kind: 'build'; build: string }
  | { kind: 'job'; name: string }
  | { kind: 'issue'; repo: string; number: number }
  | { kind: 'flake'; id: string }
  | { kind: 'line'; line: string };

const REPO = String.raw`(?<repo>[\w.-]+/[\w.-]+)`;
const NUMBER = String.raw`(?<number>[1-9]\d{0,8})`;
const PULL_FORMS = [
  new RegExp(`^(?:PR ?#?|#)?${NUMBER}$`, 'i'),
  new RegExp(`^${REPO}#${NUMBER}$`),
  new RegExp(String.raw`^<?(?:https?://)?(?:www\.)?github\.com/${REPO}/pull/${NUMBER}(?:[/?#>]\S*)?$`, 'i'),
];

function pullIntent(text: string): SearchIntent | null {
  const groups = PULL_FORMS.map((form) => form.exec(text)?.groups).find(Boolean);
  if (groups) return { kind: 'pull', repo: groups.repo, number: Number(groups.number) };
  const [, query] = /^\S+\/pr-history\/?\?(\S+)$/.exec(text) ?? [];
  const { org, repo, pr } = Object.fromEntries(new URLSearchParams(query));
  return org && repo && pr ? pullIntent(`${org}/${repo}#${pr}`) : null;
}

function runIntent(text: string, sources: RunSource[]): SearchIntent | null {
  if (/^\d{10,20}$/.test(text)) return { kind: 'build', build: text };
  const { job, build } = sources.map((source) => source.recognize(text)).find(Boolean) ?? {};
  if (build) return job ? { kind: 'run', job, build } : { kind: 'build', build };
  return job ? { kind: 'job', name: job } : null;
}

const ISSUE_URL = new RegExp(
  String.raw`^<?(?:https?://)?(?:www\.)?github\.com/${REPO}/issues/${NUMBER}(?:[/?#>]\S*)?$`,
  'i',
);
/** By itself, in a link to its page, or in its issue's marker. */
const FLAKE_ID = /^(?:\S*\/flakes\/|(?:<!-- )?flakehound:flake=)?`?([\da-f]{8,16})`?(?:[/?#]\S*| -->)?$/i;

function flakeIntent(text: string): SearchIntent | null {
  const issue = ISSUE_URL.exec(text)?.groups;
  if (issue?.repo) return { kind: 'issue', repo: issue.repo, number: Number(issue.number) };
  const [, id] = FLAKE_ID.exec(text) ?? [];
  return id ? { kind: 'flake', id } : null;
}

/** As a compiler, a stack trace or a link to GitHub spells it. */
function lineIntent(text: string): SearchIntent | null {
  const line = text
    .replace(/^\S+\/blob\/[^/]+\/(\S+)#L(\d+)\S*$/, '$1:$2')
    .replace(/^\.\//, '')
    .replace(/(:\d+)(?::\d+)?:?(?: \+0x[\da-f]+)?$/, '$1');
  return isSourceLine(line) ? { kind: 'line', line } : null;
}

/** What one line in the search box may name, likeliest first: eight digits can be a PR, or the start of a flake's id. */
export function intentsOf(text: string, sources: RunSource[]): SearchIntent[] {
  return [pullIntent(text), runIntent(text, sources), flakeIntent(text), lineIntent(text)].filter(
    (each) => each !== null,
  );
}
