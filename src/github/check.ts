import { z } from 'zod';
import { type RepoConfig, trackerOf } from '../config/config.js';
import type { Environment } from '../config/environment.js';
import { readFlakeMarker } from '../issues/marker.js';
import { readLogin } from './account.js';
import { GitHub } from './client.js';
import { hasCredentials } from './credentials.js';
import { GitHubError } from './errors.js';
import { listLabels, type Repository, readRepository } from './repository.js';

export type GitHubCheck = { status: 'ok' | 'note' | 'failed'; what: string; mend: string | null };

const passed = (what: string): GitHubCheck => ({ status: 'ok', what, mend: null });
const noted = (what: string, mend: string): GitHubCheck => ({ status: 'note', what, mend });
const failed = (what: string, mend: string): GitHubCheck => ({ status: 'failed', what, mend });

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

async function checkTokenMayWrite(github: GitHub, permission: string): Promise<GitHubCheck> {
  const needed = (await readRepository(github, github.repo))?.isPrivate ? ['repo'] : ['public_repo', 'repo'];
  if (github.scopes === null) {
    const mend = `Make sure that it has ${permission}=write there. If not, the first write fails, and "sync" and /healthz say so.`;
    return noted(`whether this token may write ${permission} on ${github.repo} is unknown: GitHub does not tell`, mend);
  }
  const scope = needed.find((each) => github.scopes?.includes(each));
  if (scope) return passed(`the token has the scope ${scope}, which lets it write ${permission}`);
  return failed(`the token lacks the scope ${needed[0]}, so it cannot write ${permission}`, MENDS.permission);
}

/** An App's permissions and a classic token's scopes can be seen without writing. No other token's can. */
async function checkMayWrite(github: GitHub, permission: string): Promise<GitHubCheck[]> {
  const granted = await github.app?.permissions();
  if (!granted) return [await checkTokenMayWrite(github, permission)];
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

/** Looks through the newest issues for markers that would not count. A token without push access sets no label. */
async function checkAccount(github: GitHub, { issues }: RepoConfig, login: string | null): Promise<GitHubCheck[]> {
  const schema = z.array(z.object({ body: z.string().nullish(), user: z.object({ login: z.string() }).nullish() }));
  const authors = new Set<string>();
  for (const filter of ['', ...issues.labels.slice(0, 1).map((label) => `&labels=${encodeURIComponent(label)}`)]) {
    const path = `/repos/${github.repo}/issues?state=all&per_page=100${filter}`;
    for (const { body, user } of await github.get({ path, needs: 'issues=read', schema })) {
      if (user && readFlakeMarker(body ?? '')) authors.add(user.login);
    }
  }
  const ours = [login, ...issues.former_accounts].map((account) => account?.toLowerCase());
  return [...authors]
    .filter((author) => !ours.includes(author.toLowerCase()) && !(login === null && author.endsWith('[bot]')))
    .map((author) =>
      noted(
        `${github.repo} has issues with Flakehound's marker by another account, ${author}`,
        'If that was its former account, list it in issues.former_accounts.',
      ),
    );
}

async function checkNames(github: GitHub, repo: RepoConfig): Promise<GitHubCheck[]> {
  const checks: GitHubCheck[] = [];
  for (const configured of new Set([repo.repo, github.repo])) {
    const name = (await readRepository(github, configured))?.name ?? configured;
    if (name.toLowerCase() === configured.toLowerCase()) continue;
    const mend =
      configured === repo.repo
        ? `Set repo to ${name}, and list ${configured} in former_names.`
        : `Set issues.repo to ${name}.`;
    checks.push(failed(`${configured} has been renamed or moved to ${name}`, mend));
  }
  return checks;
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
    const login = await readLogin(github);
    const signedIn = passed(
      `signed in to GitHub ${login ? `as ${login}` : "with an App's installation token, whose account GitHub does not name"}`,
    );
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
      () => checkAccount(github, repo, login),
      () => checkNames(github, repo),
    ];
    if (files) checks.push(() => checkMayWrite(github, 'issues'));
    if (files && repo.issues.pr_comments) {
      checks.push(() => checkMayWrite(new GitHub(env, repo.repo, Date.now), 'pull_requests'));
    }
    const results = [signedIn];
    for (const check of checks) results.push(...(await attempt(check)));
    return results;
  });
}
