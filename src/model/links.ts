import type { RunAddress } from './run.js';

/** The configuration's `prow` section, as far as links need it. */
export type ProwSite = { url: string; artifacts_url?: string | undefined };

type RunFolder = Pick<RunAddress, 'bucket' | 'path'>;

/** Also escapes what `encodeURIComponent` leaves, so that the result is safe inside a Markdown link. */
function encodePath(path: string): string {
  const encode = (segment: string): string =>
    encodeURIComponent(segment.toWellFormed()).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return path.split('/').map(encode).join('/');
}

const folderOf = ({ bucket, path }: RunFolder): string => encodePath(`${bucket}/${path}`);

export function spyglassUrl(prow: ProwSite, run: RunFolder): string {
  return `${prow.url}/view/gs/${folderOf(run)}`;
}

export function buildLogUrl(run: RunFolder): string {
  return `https://storage.googleapis.com/${folderOf(run)}/build-log.txt`;
}

export function artifactsUrl(prow: ProwSite, run: RunFolder): string {
  const browser = prow.artifacts_url ?? 'https://console.cloud.google.com/storage/browser';
  return `${browser}/${folderOf(run)}/artifacts/`;
}

/** Null for a location outside the checkout, such as Go's runtime or the module cache, or for a bare file name. */
export function sourceUrl(repo: string, commit: string, location: string): string | null {
  const [, file, line] = /^([^/:][^:]*):(\d+)$/.exec(location) ?? [];
  if (!file?.includes('/') || file.includes('@') || file.split('/').includes('..')) return null;
  return `https://github.com/${repo}/blob/${encodePath(commit)}/${encodePath(file)}#L${line}`;
}
