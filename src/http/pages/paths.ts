export type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(Object.fromEntries(given))}` : path;
}

const segment = (text: string): string => encodeURIComponent(text.toWellFormed());

export const FEED_PATH = '/feed.atom';

export const flakePath = (id: string): string => `/flakes/${segment(id)}`;
export const testPath = (id: number): string => `/tests/${id}`;
export const jobPath = (name: string): string => `/jobs/${segment(name)}`;
export const skipListPath = (job: string, repo: string | undefined): string => withQuery('/quarantine', { repo, job });
export const runPath = (id: number): string => `/runs/${id}`;
export const pullPath = (repo: string, number: number): string => `/pulls/${repo}/${number}`;

export const pullUrl = (repo: string, number: number): string => `https://github.com/${repo}/pull/${number}`;

export function commitUrl(repo: string, commit: string): string {
  return `https://github.com/${repo}/commit/${segment(commit)}`;
}
