import { z } from 'zod';
import { type RepoConfig, trackerOf } from '../config/config.js';
import type { Environment } from '../config/environment.js';
import { GitHub } from './client.js';
import { hasCredentials } from './credentials.js';
import { GitHubError } from './errors.js';
import { listLabels, type Repository, readRepository } from './repository.js';

export type GitHubCheck = { ok: boolean; what: string; mend?: string };

const passed = (what: string): GitHubCheck => ({ ok: true, what });
const failed = (what: string, mend: string): GitHubCheck => ({ ok: false, what, mend });

const SET_CREDENTIALS = 'Set GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY of an App installed there.';

const MENDS: Record<GitHubError['trouble'], string> = {
  credentials: SET_CREDENTIALS,
  permission: "Grant that permission in the token's or the App's settings.",
  'rate-limit': 'Try again later.',
  unavailable: 'Check GITHUB_API_URL and the network, or try again later.',
  refused: "Check the repository's name, and that the token or App may see it.",
};

async function attempt(check: () => Promise<GitHubCheck[]>): Promise<GitHubCheck[]> {
  try {
    return await check();
  } catch (error) {
    if (error instanceof GitHubError) return [failed(error.message, MENDS[error.trouble])];
    throw error;
  }
}

async function checkReading(github: GitHub, repo: string, list: string, needs: string): Promise<GitHubCheck[]> {
  await github.get({ path: `/repos/${repo}/${list}?per_page=1`, needs, schema: z.unknown() });
  return [passed(`can read the ${list} of ${repo}`)];
}

/** Only an App's permissions can be seen without writing. */
async function checkAppMayWrite(github: GitHub, permission: string): Promise<GitHubCheck[]> {
  const granted = await github.app?.permissions();
  if (!granted) return [];
  if (granted[permission] === 'write') return [passed(`the App has ${permission}=write on ${github.repo}`)];
  return [failed(`the App lacks the permission ${permission}=write on ${github.repo}`, MENDS.permission)];
}

async function checkLabels(github: GitHub, { issues }: RepoConfig, tracker: Repository): Promise<GitHubCheck[]> {
  const existing = new Set((await listLabels(github)).map((name) => name.toLowerCase()));
  const byCommand = github.app === null && tracker.canPush === false;
  return [...new Set([...issues.labels, ...issues.broken_labels])].map((label) => {
    if (!existing.has(label.toLowerCase())) {
      return failed(
        `${github.repo} has no label ${label}`,
        'Create it, or change issues.labels or issues.broken_labels.',
      );
    }
    return passed(`label ${label} exists${byCommand ? '; without push access, only a Prow command can set it' : ''}`);
  });
}

/** Whether the credentials can do what the repo's configuration asks for. Reads only. */
export async function checkGitHub(env: Environment, repo: RepoConfig): Promise<GitHubCheck[]> {
  const files = repo.issues.mode === 'file';
  if (!hasCredentials(env)) {
    return files
      ? [failed(`${repo.repo} is in file mode, but there are no GitHub credentials`, SET_CREDENTIALS)]
      : [passed(`no GitHub credentials: drafts for ${repo.repo} take no account of existing issues`)];
  }
  const github = new GitHub(env, trackerOf(repo), Date.now);
  return attempt(async () => {
    const signedIn = passed(`signed in to GitHub as ${await github.login()}`);
    const tracker = await readRepository(github, github.repo);
    if (!tracker) return [signedIn, failed(`${github.repo} does not exist, or is hidden from us`, MENDS.refused)];
    if (!tracker.takesIssues) {
      return [signedIn, failed(`${github.repo} takes no issues`, 'Turn its issues on, or set issues.repo.')];
    }
    const checks = [
      () => checkReading(github, github.repo, 'issues', 'issues=read'),
      () => checkReading(github, repo.repo, 'pulls', 'pull_requests=read'),
      () => checkReading(github, repo.repo, 'commits', 'contents=read'),
      () => checkLabels(github, repo, tracker),
    ];
    if (files) checks.push(() => checkAppMayWrite(github, 'issues'));
    if (files && repo.issues.pr_comments) {
      checks.push(() => checkAppMayWrite(new GitHub(env, repo.repo, Date.now), 'pull_requests'));
    }
    const results = [signedIn];
    for (const check of checks) results.push(...(await attempt(check)));
    return results;
  });
}
