import type { IssueAddress, IssueComment, RemoteIssue } from '../model/issue.js';
import type { Instant } from '../model/time.js';
import { type CodeHost, type Forge, type Tracker, TrackerError } from '../model/tracker.js';
import type { MemoryComment, MemoryIssue, MemoryRepos } from './memory-repos.js';

/** What may be changed while it is in use. */
export type ForgeSettings = {
  /** Our account. */
  login: string;
  /** Whether that account may push. If not, its labels are dropped, and it cannot reopen what others closed. */
  push: boolean;
  collaborators: string[];
  /** Repositories that we may not see. */
  hiddenRepos: string[];
  pageSize: number;
  /** Leaves issues out of the listing, as one that runs behind does. */
  isListed: (issue: MemoryIssue) => boolean;
};

export const defaultSettings = (): ForgeSettings => ({
  login: 'flakehound-bot',
  push: true,
  collaborators: ['maintainer'],
  hiddenRepos: [],
  pageSize: 100,
  isListed: () => true,
});

function refuse(why: string): never {
  throw new TrackerError('refused', why);
}

function shown(repo: string, issue: MemoryIssue): RemoteIssue {
  const { number, title, body, author, state, stateReason, locked, createdAt, updatedAt, closedAt } = issue;
  return {
    ...{ repo, number, title, body, author, state, stateReason, locked, createdAt, updatedAt, closedAt },
    closedBy: issue.closing?.by ?? null,
    labels: [...issue.labels],
    assignees: [...issue.assignees],
    comments: issue.comments.length,
    isPull: issue.pull !== undefined,
  };
}

function memoryTracker(repos: MemoryRepos, settings: ForgeSettings, home: string): Tracker {
  type Found = { repo: string; issue: MemoryIssue };
  function locate({ repo, number }: IssueAddress): Found | 'deleted' | 'hidden' {
    const issue = settings.hiddenRepos.includes(repo) ? undefined : repos.numbered(repo)[number - 1];
    if (!issue) return 'hidden';
    if (issue.deleted) return 'deleted';
    return issue.movedTo ? locate(issue.movedTo) : { repo, issue };
  }
  function find(address: IssueAddress): Found {
    const found = locate(address);
    return typeof found === 'string' ? refuse(`${address.repo}#${address.number} is ${found}`) : found;
  }
  const showComment = (comment: MemoryComment): IssueComment => ({
    ...comment,
    byCollaborator: settings.collaborators.includes(comment.author),
  });

  return {
    requests: () => 0,
    login: async () => settings.login,
    describe: async () => ({ canSetLabels: settings.push, isPrivate: false }),
    comments: async (address) => find(address).issue.comments.map(showComment),

    async list(since: Instant | null, page = '0') {
      const listed = repos
        .numbered(home)
        .filter(
          (issue) => !issue.deleted && !issue.movedTo && settings.isListed(issue) && issue.updatedAt >= (since ?? 0),
        );
      const end = Number(page) + settings.pageSize;
      const issues = listed.slice(Number(page), end).map((issue) => ({ ...shown(home, issue), closedBy: null }));
      return { issues, next: listed.length > end ? String(end) : null };
    },
    async read(address) {
      const found = locate(address);
      return typeof found === 'string' ? found : shown(found.repo, found.issue);
    },
    async closer(address) {
      const { repo, issue } = find(address);
      const { commit, pull = null, duplicateOf, repo: of = repo } = issue.closing ?? {};
      return {
        commit: commit ? { commit, pull, repo: of } : null,
        duplicateUrl: duplicateOf ? `https://github.com/${of}/issues/${duplicateOf}` : null,
      };
    },
    async create({ labels, ...text }) {
      if (settings.hiddenRepos.includes(home)) throw new TrackerError('permission', `${home} is hidden`);
      return shown(
        home,
        repos.openIssue(home, { ...text, author: settings.login, labels: settings.push ? labels : [] }),
      );
    },
    async edit(address, { state, stateReason, labels, ...text }) {
      const { repo, issue } = find(address);
      const { login, push } = settings;
      const reopens = state === 'open' && issue.state === 'closed';
      if (!push && (issue.author !== login || (reopens && issue.closing?.by !== login)))
        refuse('that takes push access');
      if (reopens) repos.reopenIssue(repo, issue.number);
      if (state === 'closed' && issue.state === 'open') {
        repos.closeIssue(repo, issue.number, {
          by: login,
          reason: stateReason === 'not_planned' ? stateReason : 'completed',
        });
      }
      return shown(repo, repos.editIssue(repo, issue.number, { ...text, ...(labels && push && { labels }) }));
    },
    async comment(address, body) {
      const { repo, issue } = find(address);
      return issue.locked
        ? refuse('the issue is locked')
        : showComment(repos.comment(repo, issue.number, body, settings.login));
    },
    async editComment(address, id, body) {
      const { repo, issue } = find(address);
      const comment = repos.editIssue(repo, issue.number, {}).comments.find((each) => each.id === id);
      return comment ? showComment(Object.assign(comment, { body })) : null;
    },
  };
}

function memoryCodeHost(repos: MemoryRepos, repo: string): CodeHost {
  return {
    requests: () => 0,
    defaultBranch: async () => 'main',
    readFile: async (path) => repos.files.get(path) ?? null,
    async commitsBetween(base, head) {
      const commits = repos.commitsBetween(base, head);
      return commits.length > 0 ? { total: commits.length, latest: commits.slice(0, 10) } : null;
    },
    async readPull(number) {
      const found = repos.numbered(repo)[number - 1];
      if (!found) return null;
      const { title, body, state, pull, closedAt, updatedAt } = found;
      const merge = pull?.mergedAs ? { commit: pull.mergedAs, at: closedAt ?? updatedAt, branch: pull.base } : null;
      return { title, body, isClosed: state === 'closed', head: pull?.head ?? null, merge };
    },
    contains: async (base, commit) =>
      ['ahead', 'identical'].includes(repos.compare(commit, base) ?? refuse('no such commit')),
    branchPulls: async (branch) =>
      repos
        .numbered(repo)
        .filter(({ pull, state }) => pull?.base === branch && (state === 'open' || pull.mergedAs))
        .map(({ title, body, pull }) => ({ text: `${title}\n${body}`, mergedAs: pull?.mergedAs ?? null })),
  };
}

/** Trackers and code hosts that live in `repos`, where people act through that object's methods. */
export function memoryForge(repos: MemoryRepos, settings: ForgeSettings = defaultSettings()): Forge {
  return {
    hasCredentials: true,
    tracker: (repo) => memoryTracker(repos, settings, repo),
    codeHost: (repo) => memoryCodeHost(repos, repo),
  };
}
