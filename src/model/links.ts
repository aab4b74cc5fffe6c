/** Also escapes what `encodeURIComponent` leaves, so that the result is safe inside a Markdown link. */
export function encodePath(path: string): string {
  if (/^[\w./-]*$/.test(path)) return path;
  const encode = (segment: string): string =>
    encodeURIComponent(segment.toWellFormed()).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return path.split('/').map(encode).join('/');
}

/** Null for a location outside the checkout, such as Go's runtime or the module cache, or for a bare file name. */
export function sourceUrl(repo: string, commit: string, location: string): string | null {
  const [, file, line] = /^([^/:][^:]*):(\d+)$/.exec(location) ?? [];
  if (!file?.includes('/') || file.includes('@') || file.split('/').includes('..')) return null;
  return `https://github.com/${repo}/blob/${encodePath(commit)}/${encodePath(file)}#L${line}`;
}

/** The commits after `from`, up to `to`. */
export type CommitRange = { from: string; to: string };

export const compareUrl = (repo: string, { from, to }: CommitRange): string =>
  `https://github.com/${repo}/compare/${from}...${to}`;

export const isCommit = (text: string | null): text is string => /^[0-9a-f]{7,64}$/.test(text ?? '');

/** Null for text that is no commit's id. */
export function urlOfCommit(repo: string, commit: string): string | null {
  return isCommit(commit) ? `https://github.com/${repo}/commit/${commit}` : null;
}

export const shortCommit = (commit: string): string => commit.slice(0, 7);
