// How people write the name of a PR, an issue, a flake and a run. What a name stands for is in `views/names.ts`.

import { asTyped } from './typed-text.js';

/** A PR or an issue. `repo` is set if the text says where it is. */
export type Numbered = { repo: string | undefined; number: number };

const REPO = String.raw`(?<repo>[\w.-]+/[\w.-]+)`;
/** Ten digits are a build id. */
const NUMBER = String.raw`(?<number>[1-9]\d{0,8})`;

function formsOf(word: string, folder: string): RegExp[] {
  return [
    `(?:${word}[ -]?#?|#|${REPO}#)?${NUMBER}`,
    String.raw`(?:https?://[^/\s]+|(?:www\.|api\.)?github\.com)/(?:repos/)?${REPO}/${folder}/${NUMBER}(?:[/?#]\S*)?`,
  ].map((form) => new RegExp(`^${form}$`, 'i'));
}

const PULL_FORMS = formsOf('PR', 'pulls?');
const ISSUE_FORMS = formsOf('issue', 'issues');
/** By itself, in a link to its page, or in its issue's marker. */
const FLAKE_ID = /^(?:\S*\/flakes\/|(?:!-- )?flakehound:flake=)?([\da-f]{8,16})(?:[/?#]\S*| --)?$/i;

/** Without the quotes or brackets that chat and Markdown put around it, and the full stop of its sentence. */
export function bareName(text: string): string {
  return asTyped(text)
    .trim()
    .replace(/^[<("'`]{1,3}|[>)"'`.,]{1,4}$/g, '');
}

function readNumbered(text: string, forms: RegExp[]): Numbered | null {
  const name = bareName(text);
  const groups = forms.map((form) => form.exec(name)?.groups).find(Boolean);
  return groups ? { repo: groups.repo, number: Number(groups.number) } : null;
}

/** `12`, `#12`, `PR 12`, `owner/name#12`, or the URL of the PR or of its history in Prow. */
export function readPull(text: string): Numbered | null {
  const [, query] = /^\S+\/pr-history\/?\?(\S+)$/.exec(bareName(text)) ?? [];
  const { org, repo, pr } = Object.fromEntries(new URLSearchParams(query));
  return readNumbered(org && repo && pr ? `${org}/${repo}#${pr}` : text, PULL_FORMS);
}

/** `12`, `#12`, `issue 12`, `owner/name#12`, or the issue's URL. */
export const readIssue = (text: string): Numbered | null => readNumbered(text, ISSUE_FORMS);

/** A flake's id or, as with a commit, its start. */
export const readFlakeId = (text: string): string | null => FLAKE_ID.exec(bareName(text))?.[1]?.toLowerCase() ?? null;

export const isFlakeName = (text: string): boolean => (readFlakeId(text) ?? readIssue(text)) !== null;

/** Long enough to be no PR's number. */
export const isBuildId = (text: string): boolean => /^\d{10,20}$/.test(bareName(text));
