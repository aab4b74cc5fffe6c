export type MemoryComment = { id: number; author: string; body: string; createdAt: number };

export type MemoryIssue = {
  number: number;
  title: string;
  body: string;
  author: string;
  labels: string[];
  assignees: string[];
  comments: MemoryComment[];
  state: 'open' | 'closed';
  stateReason: string | null;
  locked: boolean;
  createdAt: number;
  updatedAt: number;
  closedAt: number | null;
  closing: Closing | null;
  /** Set on a PR. */
  pull?: { base: string; head?: string; mergedAs?: string };
  deleted?: boolean;
  movedTo?: { repo: string; number: number };
};

export type Closing = {
  by?: string;
  reason?: 'completed' | 'not_planned' | 'duplicate';
  commit?: string;
  pull?: number;
  /** The repository of `commit`, if it is another. */
  repo?: string;
  duplicateOf?: number;
};

/** Repositories that exist only in memory, and what people do in them. A repository exists once it is named. */
export function memoryRepos(clock: () => number = Date.now) {
  const repos = new Map<string, MemoryIssue[]>();
  const parents = new Map<string, string | null>();
  const files = new Map<string, string>();
  const heads = new Map<string, string>();
  /** A commit or a branch's head, and its ancestors, newest first. */
  const lineOf = (name: string | null | undefined): string[] => {
    const sha = heads.get(name ?? '') ?? name;
    return sha && parents.has(sha) ? [sha, ...lineOf(parents.get(sha))] : [];
  };
  let lastCommentId = 5_000_000_000;
  const now = () => Math.floor(clock() / 1000) * 1000;

  /** With PRs, and with what was deleted or transferred. */
  function numbered(repo: string): MemoryIssue[] {
    const all = repos.get(repo.toLowerCase()) ?? [];
    repos.set(repo.toLowerCase(), all);
    return all;
  }

  function issue(repo: string, number: number): MemoryIssue {
    const found = numbered(repo)[number - 1];
    if (!found) throw new Error(`${repo}#${number} does not exist`);
    return found;
  }

  /** It takes the first free number, unless it is given one. */
  function openIssue(repo: string, fields: Partial<MemoryIssue>, given?: number): MemoryIssue {
    const number = given ?? [...numbered(repo), undefined].indexOf(undefined) + 1;
    const created: MemoryIssue = {
      ...{ title: 'Untitled', body: '', author: 'reporter', labels: [], assignees: [], comments: [], locked: false },
      ...{ state: 'open', stateReason: null, createdAt: now(), updatedAt: now(), closedAt: null, closing: null },
      ...fields,
      number,
    };
    numbered(repo)[number - 1] = created;
    return created;
  }

  const editIssue = (repo: string, number: number, fields: Partial<MemoryIssue>) =>
    Object.assign(issue(repo, number), { updatedAt: now() }, fields);

  return {
    numbered,
    issue,
    openIssue,
    editIssue,
    /** Oldest first, without PRs. */
    issues: (repo: string) => numbered(repo).filter((each) => !each.pull && !each.deleted && !each.movedTo),

    comment(repo: string, number: number, body: string, author = 'maintainer') {
      const comment = { id: ++lastCommentId, author, body, createdAt: now() };
      editIssue(repo, number, {}).comments.push(comment);
      return comment;
    },
    closeIssue: (repo: string, number: number, closing: Closing = {}) =>
      editIssue(repo, number, {
        state: 'closed',
        stateReason: closing.reason ?? 'completed',
        closedAt: now(),
        closing: { by: 'maintainer', ...closing },
      }),
    /** It closes none of the issues that the PR cites. */
    mergePull: (repo: string, number: number, commit: string) =>
      editIssue(repo, number, {
        ...{ state: 'closed', closedAt: now() },
        pull: { base: 'main', ...issue(repo, number).pull, mergedAs: commit },
      }),
    reopenIssue: (repo: string, number: number) =>
      editIssue(repo, number, { state: 'open', stateReason: 'reopened', closedAt: null }),
    deleteIssue: (repo: string, number: number) => editIssue(repo, number, { deleted: true }),
    transferIssue(repo: string, number: number, to: string) {
      const moved = openIssue(to, structuredClone(issue(repo, number)));
      issue(repo, number).movedTo = { repo: to, number: moved.number };
      return moved;
    },

    /** Each commit is the parent of the next. The first may be known already, which makes a branch. */
    addCommits(...line: string[]) {
      for (const [index, sha] of line.entries()) if (!parents.has(sha)) parents.set(sha, line[index - 1] ?? null);
    },
    /** The default branch's files, by path. */
    files,
    /** Each branch's newest commit. As on GitHub, a comparison takes the branch's name for it. */
    heads,
    /** Those that `head` has and `base` lacks, newest first. */
    commitsBetween(base: string, head: string) {
      const known = new Set(lineOf(base));
      const gained = known.size > 0 ? lineOf(head).filter((sha) => !known.has(sha)) : [];
      return gained.map((id) => ({ id, title: `Commit ${id}` }));
    },
    /** Null if either commit is unknown. */
    compare(base: string, head: string) {
      const [from, to] = [lineOf(base), lineOf(head)];
      if (!from[0] || !to[0]) return null;
      if (from[0] === to[0]) return 'identical';
      return to.includes(from[0]) ? 'ahead' : from.includes(to[0]) ? 'behind' : 'diverged';
    },
  };
}

export type MemoryRepos = ReturnType<typeof memoryRepos>;
